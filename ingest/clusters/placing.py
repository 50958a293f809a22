"""Putting new texts into the clusters that a graph has, whose ids stay as they are."""

from collections.abc import Mapping, Sequence

import numpy as np

from cotgraph.data.arrays import Ints
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.assignment import assign
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.clusters.formatting_variants import bare_form
from cotgraph.ingest.clusters.opposite_steps import find_opposites
from cotgraph.ingest.clusters.similarity import mean_by_label, row_blocks
from cotgraph.ingest.language import parse

_NEAREST = 12


def place(
    texts: Sequence[str],
    vectors: Vectors,
    known: Ints,
    kinds: Mapping[str, str],
    settings: BuildSettings,
) -> Ints:
    """Extend `known`, the clusters of the first texts, to all.

    A new text joins the nearest cluster whose every member it matches, or founds one.
    """
    labels = np.concatenate([known, np.full(len(texts) - len(known), -1)])
    if settings.judge != "none":
        _join_twins(texts, labels, len(known))
    if not len(new := np.flatnonzero(labels < 0)):
        return labels
    # Only a cluster with a mean near enough can take a text, so no other's claims are read.
    means = mean_by_label(vectors[: len(known)], known)
    near = [0]
    for block in row_blocks(len(new), len(means)):
        for row in vectors[new[block]] @ means.T:
            reached = np.flatnonzero(row >= settings.threshold - 1e-4)
            near += reached[np.argsort(-row[reached])[:_NEAREST]].tolist()
    members = np.flatnonzero(np.isin(labels, near))
    ids, local = np.unique(labels[members], return_inverse=True)
    both = np.concatenate([members, new])
    found = _assign_apart([texts[at] for at in both], vectors[both], local, kinds, settings)
    labels[new] = np.concatenate([ids, len(means) + np.arange(len(new))])[found[len(members) :]]
    return labels


def _assign_apart(
    texts: Sequence[str],
    vectors: Vectors,
    known: Ints,
    kinds: Mapping[str, str],
    settings: BuildSettings,
) -> Ints:
    """Assign the new texts, and do so again if that put one beside its opposite."""
    conflicts = Conflicts.among(texts, check=settings.conflict_check, kinds=kinds)
    labels = assign(vectors, conflicts, settings.threshold, known)
    unchanged = np.flatnonzero(~np.isin(labels, labels[len(known) :]))
    skipped = {*kinds, *(texts[at] for at in unchanged.tolist())}
    conflicts, mixed = find_opposites(texts, conflicts, labels, skipped, settings)
    return assign(vectors, conflicts, settings.threshold, known) if len(mixed) else labels


def _join_twins(texts: Sequence[str], labels: Ints, count: int) -> None:
    """A text that differs from a known one only in its typography goes where that one is."""
    new = {at: bare_form(texts[at]) for at in range(count, len(texts))}
    wanted = set(new.values())
    twins = {form: at for at in range(count) if (form := bare_form(texts[at])) in wanted}
    for at, form in new.items():
        if form in twins and parse(texts[at]).claim == parse(texts[twins[form]]).claim:
            labels[at] = labels[twins[form]]
