"""Rollouts to a graph in memory: steps, clusters, leanings, roles, themes and strategies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cotgraph.data.arrays import (
    BuiltGraph,
    GraphTraces,
    Ints,
    Labelling,
    Leanings,
    RaggedArray,
    Spans,
    Steps,
)
from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import BuildSettings
from cotgraph.data.transitions import next_edges
from cotgraph.embeddings import Encoder, Vectors
from cotgraph.embeddings.inferred import basis_for, embed_steps
from cotgraph.embeddings.local import release_models
from cotgraph.embeddings.threshold import check_threshold
from cotgraph.ingest.clusters import cluster_texts, counts
from cotgraph.ingest.clusters.communities import Leiden
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.clusters.judges import Judge
from cotgraph.ingest.clusters.merging import VERDICT_COLUMNS, merge_clusters
from cotgraph.ingest.clusters.opposite_steps import separate_opposites
from cotgraph.ingest.clusters.placing import place
from cotgraph.ingest.clusters.similarity import mean_by_label, nearest_others
from cotgraph.ingest.leanings import find_leanings, put_forward
from cotgraph.ingest.roles import cluster_roles, label_roles, role_level
from cotgraph.ingest.steps import extended, kinds_of, split_all
from cotgraph.ingest.strategies import label_strategies
from cotgraph.ingest.themes import CORE, NEIGHBOURS, extend_themes, find_themes, theme_level
from cotgraph.levels import STRATEGY
from cotgraph.progress import note, stage

_MANY_TEXTS = 20_000
"""From here on, the models' memory matters more than the time to load them again."""


@dataclass(frozen=True)
class Services:
    """What a build asks of models and of the database."""

    encoder: Encoder
    judge: Judge | None
    leiden: Leiden


@dataclass(frozen=True)
class InheritedLabels:
    """What a user chose or paid for in an earlier graph, by the text of a step."""

    themes: Mapping[str, int] = field(default_factory=dict)
    theme_names: Mapping[int, str] = field(default_factory=dict)
    roles: Mapping[str, int] = field(default_factory=dict)


def build_graph(
    rollouts: Sequence[Rollout],
    strategies: Sequence[Strategy],
    settings: BuildSettings,
    services: Services,
    kept: InheritedLabels = InheritedLabels(),
) -> BuiltGraph:
    steps = split_all(rollouts, settings.split)
    basis = basis_for(steps.texts, settings)
    vectors = embed_steps(steps.texts, np.bincount(steps.wordings.items), services.encoder, basis)
    check_threshold(vectors, services.encoder, settings.threshold)
    _make_room(steps)
    labels, verdicts = _cluster(steps, vectors, kinds_of(rollouts), settings, services)
    _make_room(steps)
    paths = steps.wordings.map(labels)
    roles, leanings = roles_and_leanings(rollouts, steps, rollouts, kept)
    with stage("Describing clusters"):
        clusters = counts.cluster_figures(rollouts, steps, vectors, labels)
        clusters["role"] = cluster_roles(roles, paths)
        clusters["neighbours"] = list(
            nearest_others(mean_by_label(vectors, labels), NEIGHBOURS, CORE)
        )
        del vectors
        answers, transitions = _ends(rollouts, paths, len(clusters), 0)
    with stage("Finding themes"):
        if (known := _kept_themes(steps, labels, kept)).max() < 0:
            themes = find_themes(
                paths, clusters, settings.themes, settings.min_span, services.leiden
            )
        else:
            known = extend_themes(paths, clusters, known)
            themes = theme_level(paths, clusters, known, settings.min_span, kept.theme_names)
    levels = [themes, *shared_levels(steps, roles, strategies, settings)]
    _warn_of_idle_cues(levels)
    return BuiltGraph(
        rollouts,
        steps,
        paths,
        clusters,
        answers,
        transitions,
        verdicts,
        levels,
        leanings,
        basis=basis,
    )


def extend_graph(
    old: GraphTraces,
    old_steps: Steps,
    basis: str | None,
    rollouts: Sequence[Rollout],
    strategies: Sequence[Strategy],
    settings: BuildSettings,
    encoder: Encoder,
    kept: InheritedLabels,
) -> BuiltGraph:
    """A stored graph with more rollouts, in which every old step keeps its labels.

    `rollouts` are the old ones and then the new. The result has only the new ones' transitions.
    """
    first = len(old.paths)
    count = len(old.clusters)
    added = split_all(rollouts[first:], settings.split)
    steps = extended(old_steps, added)
    vectors = embed_steps(steps.texts, np.bincount(steps.wordings.items), encoder, basis)
    labels = place(
        steps.texts, vectors, old_steps.of_texts(old.paths), kinds_of(rollouts), settings
    )
    paths = steps.wordings.map(labels)
    roles, leanings = roles_and_leanings(rollouts[first:], added, rollouts, kept)
    roles = old.labels("role") + roles
    clusters = counts.cluster_figures(rollouts, steps, vectors, labels)
    clusters["role"] = cluster_roles(roles, paths)
    nearest = nearest_others(mean_by_label(vectors, labels), NEIGHBOURS, CORE, count)
    clusters["neighbours"] = [*old.clusters["neighbours"], *nearest]
    answers, transitions = _ends(rollouts, paths, len(clusters), first)
    known = np.concatenate([old.clusters["theme"], np.full(len(clusters) - count, -1)])
    themes = theme_level(
        paths, clusters, extend_themes(paths, clusters, known), settings.min_span, kept.theme_names
    )
    levels = [themes, *shared_levels(steps, roles, strategies, settings)]
    verdicts = pd.DataFrame(columns=VERDICT_COLUMNS)
    leanings = _joined(old.leanings, leanings)
    return BuiltGraph(
        rollouts,
        steps,
        paths,
        clusters,
        answers,
        transitions,
        verdicts,
        levels,
        leanings,
        basis=basis,
    )


def shared_levels(
    steps: Steps, roles: RaggedArray, strategies: Sequence[Strategy], settings: BuildSettings
) -> list[Labelling]:
    """The levels that need no clusters. The steps may be of one problem or of many."""
    levels = [role_level(roles)]
    if strategies:
        levels.append(label_strategies(steps, (), strategies, settings.min_span)[0])
    return levels


def roles_and_leanings(
    rollouts: Sequence[Rollout], steps: Steps, graph: Sequence[Rollout], kept: InheritedLabels
) -> tuple[RaggedArray, Leanings]:
    """Of `rollouts`, which are all or some of those of the `graph`."""
    with stage("Finding roles and leanings"):
        answers, stated = put_forward(rollouts, steps, [rollout.answer for rollout in graph])
        roles = label_roles(rollouts, steps, stated)
    if kept.roles:
        given = np.array([kept.roles.get(text, -1) for text in steps.texts])[steps.wordings.items]
        roles.items[given >= 0] = given[given >= 0]
    return roles, find_leanings(answers, stated)


def _make_room(steps: Steps) -> None:
    if len(steps.texts) >= _MANY_TEXTS:
        release_models()


def _cluster(
    steps: Steps,
    vectors: Vectors,
    kinds: Mapping[str, str],
    settings: BuildSettings,
    services: Services,
) -> tuple[Ints, pd.DataFrame]:
    """The final cluster of each distinct text, and the verdicts between those clusters."""
    with stage("Reading what each step claims"):
        conflicts = Conflicts.among(steps.texts, check=settings.conflict_check, kinds=kinds)
    labels = cluster_texts(vectors, conflicts, settings.threshold, settings.memory_gb)
    labels, conflicts = separate_opposites(steps.texts, vectors, conflicts, labels, kinds, settings)
    verdicts = pd.DataFrame(columns=VERDICT_COLUMNS)
    if services.judge:
        labels, verdicts = merge_clusters(
            steps, vectors, conflicts, labels, services.judge, services.leiden, settings
        )
    labels = counts.by_use(labels, steps.wordings)
    for end in ("source", "target"):
        verdicts[end] = labels[verdicts[end].to_numpy(np.int64)]
    return labels, verdicts.assign(judge=settings.judge)


def _ends(
    rollouts: Sequence[Rollout], paths: RaggedArray, clusters: int, first: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers of all rollouts, and the `NEXT` edges of those from `first` on."""
    answers = counts.answer_figures(rollouts)
    given = pd.Index([rollout.answer_node for rollout in rollouts[first:]])
    ends = clusters + pd.Index(answers["value"]).get_indexer(given)
    return answers, next_edges(paths.take(range(first, len(paths))), ends)


def _kept_themes(steps: Steps, labels: Ints, kept: InheritedLabels) -> Ints:
    """For each cluster, the earlier theme of its commonest text that had one, or -1."""
    known = np.full(labels.max() + 1, -1)
    if kept.themes:
        for text, cluster in zip(steps.texts[::-1], labels[::-1], strict=True):
            known[cluster] = kept.themes.get(text, known[cluster])
    return known


def _warn_of_idle_cues(levels: Sequence[Labelling]) -> None:
    if any(each.name == STRATEGY.name and not len(each.spans.labels.items) for each in levels):
        note("No step matches exactly one strategy. See why with: cotgraph strategies GRAPH")


def _joined(old: Leanings, new: Leanings) -> Leanings:
    shifted = new.spans.labels.map(len(old.values) + np.arange(len(new.values)))
    spans = Spans(old.spans.labels + shifted, old.spans.starts + new.spans.starts)
    return Leanings([*old.values, *new.values], spans)
