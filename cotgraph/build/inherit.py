"""What a user made or paid for, carried from stored graphs to the graph that is built from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from cotgraph.data.arrays import Bools, BuiltGraph, Ints, Mark, RaggedArray
from cotgraph.data.records import Rollout
from cotgraph.embeddings import Encoder, embed
from cotgraph.embeddings.inferred import embed_steps
from cotgraph.ingest.build import InheritedLabels
from cotgraph.ingest.tags import Rule
from cotgraph.ingest.themes import given_names
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import read
from cotgraph.store.database import Rows


def edits_of(sources: Sequence[Snapshot]) -> dict[str, Any]:
    return {name: each for source in sources[::-1] for name, each in source.stored.edits.items()}


def kept_labels(sources: Sequence[Snapshot], *, themes: bool) -> InheritedLabels:
    """The themes of the first source whose themes were edited, and the roles that a model gave."""
    kept = InheritedLabels()
    for source in sources[::-1]:
        edits = source.stored.edits
        if edits.get("themes") and not themes:
            note(f"The edits to the themes of {source.stored.name} go, as themes are found anew.")
        elif edits.get("themes"):
            traces, nodes = source.traces, source.traces.nodes["theme"]
            of_texts = source.steps.of_texts(traces.paths.map(traces.clusters["theme"].to_numpy()))
            names = given_names(nodes)
            kept = replace(
                kept, themes=dict(zip(source.steps.texts, of_texts, strict=True)), theme_names=names
            )
        if least := edits.get("roles"):
            traces = source.traces
            asked = source.steps.of_texts(
                traces.paths.map((traces.clusters["rollouts"] >= least).to_numpy())
            )
            rows = zip(
                source.steps.texts, source.steps.of_texts(traces.labels("role")), asked, strict=True
            )
            kept = replace(
                kept, roles={**kept.roles, **{text: role for text, role, own in rows if own}}
            )
    return kept


def kept_prefixes(sources: Sequence[Snapshot], rollouts: Sequence[Rollout]) -> Rows:
    kept = []
    for source in sources:
        if prefixes := read.load_prefixes(source.database, source.stored):
            ordinals = _new_ordinals(source, rollouts)
            kept += [row | {"ordinal": ordinals[row["ordinal"]]} for row in prefixes]
    return kept


def with_tags(built: BuiltGraph, sources: Sequence[Snapshot], encoder: Encoder) -> BuiltGraph:
    """A rule is applied to all rollouts. Marks from a function or a table stay where they were."""
    wordings, texts = built.steps.wordings, built.steps.texts
    vectors = cache(lambda: embed_steps(texts, np.bincount(wordings.items), encoder, built.basis))
    tags: dict[str, tuple[str, Bools, Bools]] = {}
    for source in sources:
        for fields, steps in read.load_marks(source.database, source.stored, "Tag"):
            name, rule = fields["name"], Rule.read(fields["rule"])
            while name in tags and tags[name][0] != fields["rule"]:
                note(
                    f"The tag {name} has another rule in {source.stored.name}, and is kept as {name}_2."
                )
                name += "_2"
            empty = (
                fields["rule"],
                np.zeros(len(wordings.items), bool),
                np.zeros(len(wordings), bool),
            )
            _, marked, known = tags.setdefault(name, empty)
            if rule.source is None:
                scores = rule.scores(texts, vectors, partial(embed, encoder=encoder))
                marked[:], known[:] = (scores >= rule.threshold)[wordings.items], True
            else:
                ordinals = np.array(_new_ordinals(source, built.rollouts))
                marked[_overlapping(built, source, steps, ordinals)] = True
                known[ordinals[source.traces.rollouts[fields["name"]].notna()]] = True
    marks, rollouts = [], list(built.rollouts)
    for name, (written, marked, known) in tags.items():
        marks.append(Mark({"name": name, "rule": written}, RaggedArray.where(marked, wordings)))
        for at, (rollout, count) in enumerate(
            zip(rollouts, marks[-1].steps.lengths.tolist(), strict=True)
        ):
            others = {key: each for key, each in rollout.properties.items() if key != name}
            rollouts[at] = replace(
                rollout, properties=others | ({name: count > 0} if known[at] else {})
            )
        if not known.all():
            note(
                f"The tag {name} came from {Rule.read(written).source}, "
                f"so {(~known).sum():,} rollouts have no value for it."
            )
    return replace(built, rollouts=rollouts, tags=marks)


def _new_ordinals(source: Snapshot, new: Sequence[Rollout]) -> list[int]:
    """Each old rollout is found by its texts, and among equal ones by its id, as a merge spells it."""
    equal: dict[object, dict[str | None, int]] = defaultdict(dict)
    for ordinal, rollout in enumerate(new):
        equal[rollout.texts][rollout.id] = ordinal
    return [
        ids.get(f"{source.stored.name}/{rollout.id}", ids.get(rollout.id, next(iter(ids.values()))))
        for rollout in source.records
        for ids in [equal[rollout.texts]]
    ]


def _overlapping(
    built: BuiltGraph, source: Snapshot, steps: RaggedArray, ordinals: Ints
) -> list[int]:
    """The new steps that share text with some old ones, as the new split may differ."""
    found = []
    for old, index in zip(steps.owners.tolist(), steps.items.tolist(), strict=True):
        new, start, end = (
            ordinals[old],
            source.steps.starts[old][index],
            source.steps.ends[old][index],
        )
        inside = (built.steps.starts[new] < end) & (built.steps.ends[new] > start)
        found += (built.paths.bounds[new] + np.flatnonzero(inside)).tolist()
    return found
