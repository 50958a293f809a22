"""A built graph's parts as the rows that the store's statements take."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import BuiltGraph, Ints, Labelling, Leanings, Mark, RaggedArray
from cotgraph.data.records import ROLES, Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.data.spans import SPAN_FIELDS
from cotgraph.store.database import Rows

STEPS_A_BATCH = 10_000
_ROWS_A_BATCH = 10_000


def batches(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table.iloc[at : at + _ROWS_A_BATCH] for at in range(0, len(table), _ROWS_A_BATCH))


def rollout_batches(lengths: Ints, first: int = 0) -> list[list[int]]:
    batch = np.cumsum(lengths[first:] + 5) // STEPS_A_BATCH
    parts = np.split(np.arange(first, len(lengths)), np.flatnonzero(np.diff(batch)) + 1)
    return [part.tolist() for part in parts]


def rollout_rows(
    built: BuiltGraph,
    ordinals: Sequence[int],
    clusters: Mapping[int, str] | Sequence[str],
    answers: Mapping[str, str],
    graph: str | None = None,
) -> Rows:
    """Rollouts with their steps. `clusters` and `answers` give element ids."""
    steps, rows = built.steps, []
    roles = next(level for level in built.levels if level.name == "role")
    for ordinal in ordinals:
        rollout, path = built.rollouts[ordinal], built.paths[ordinal].tolist()
        fields = {**rollout.flat(), "ordinal": ordinal, "steps": len(path), "cluster_path": path}
        fields |= {"graph": graph, "cotgraph_parts": _parts(rollout)}
        fields |= leaning_fields(built.leanings, ordinal, len(path))
        fields |= {name: each for level in built.levels for name, each in spans(level, ordinal)}
        own = step_labels(roles, built.leanings, ordinal, len(path))
        columns = (steps.wordings[ordinal], steps.starts[ordinal], steps.ends[ordinal])
        for index, (text, start, end) in enumerate(np.stack(columns, 1).tolist()):
            own[index] |= {"index": index, "text": steps.texts[text], "start": start, "end": end}
        if rollout.parts:
            inside = np.searchsorted([p.end for p in rollout.parts], steps.starts[ordinal], "right")
            for step, part in zip(own, (rollout.parts[at] for at in inside), strict=True):
                step |= {"turn": part.turn, "tool": part.tool or None}
        ends = {"answer": answers[rollout.answer_node], "clusters": [clusters[at] for at in path]}
        rows.append({"fields": fields, "steps": own, **ends})
    return rows


def spans(level: Labelling, ordinal: int) -> list[tuple[str, Any]]:
    """The two properties in which a rollout keeps its spans of a level."""
    labels = level.ids[level.spans.labels[ordinal]].tolist()
    return list(
        zip(SPAN_FIELDS[level.name], (labels, level.spans.starts[ordinal].tolist()), strict=True)
    )


def leaning_fields(leanings: Leanings, ordinal: int, length: int) -> dict[str, Any]:
    starts = leanings.spans.starts[ordinal].tolist()
    return {
        "leaning_path": [leanings.values[at] for at in leanings.spans.labels[ordinal]],
        "leaning_starts": starts,
        "changes": max(len(starts) - 1, 0),
        "settled": (starts[-1] + 1) / length if starts else None,
    }


def step_labels(roles: Labelling, leanings: Leanings, ordinal: int, length: int) -> Rows:
    columns = []
    for names, (labels, starts) in ((ROLES, roles.spans), leanings):
        sizes = np.diff([0, *starts[ordinal], length])
        columns.append(np.repeat(np.array([None, *(names[at] for at in labels[ordinal])]), sizes))
    return [{"role": role, "leaning": leaning} for role, leaning in zip(*columns, strict=True)]


def edge_rows(edges: pd.DataFrame, nodes: Mapping[int, str] | Sequence[str]) -> Rows:
    fields = edges.drop(columns=["source", "target"]).to_dict("records")
    return [
        {"source": nodes[source], "target": nodes[target], "fields": row}
        for source, target, row in zip(edges["source"], edges["target"], fields, strict=True)
    ]


def link_rows(marks: Sequence[RaggedArray], ordinals: Sequence[int]) -> Rows:
    """For each rollout that has any: for each of its steps, the indices of the marks on it."""
    rows = []
    for ordinal in ordinals:
        targets: list[list[int]] = []
        for target, steps in enumerate(marks):
            for index in steps[ordinal].tolist():
                targets.extend([] for _ in range(index + 1 - len(targets)))
                targets[index].append(target)
        rows += [{"ordinal": ordinal, "targets": targets}] * bool(targets)
    return rows


def steps_of_nodes(level: Labelling, paths: RaggedArray) -> list[Mark]:
    labels = level.spans.of_steps(paths)
    return [
        Mark({}, RaggedArray.where(labels.items == at, paths)) for at in range(len(level.nodes))
    ]


def level_count(level: Labelling) -> dict[str, int]:
    name = {"theme": "themes", "strategy": "strategies"}.get(level.name)
    return {name: len(level.nodes)} if name else {}


def graph_counts(built: BuiltGraph, settings: BuildSettings) -> dict[str, Any]:
    return {
        "filled": ["roles"],
        "finding": None,
        "settings": json.dumps(asdict(settings)),
        "rollouts": len(built.rollouts),
        "unanswered": sum(rollout.unanswered for rollout in built.rollouts),
        "truncated": sum(rollout.truncated for rollout in built.rollouts),
        "steps": len(built.paths.items),
        "clusters": len(built.clusters),
        "text_bytes": sum(len(rollout.reasoning.encode()) for rollout in built.rollouts),
        "strategies": 0,
        **{name: count for level in built.levels for name, count in level_count(level).items()},
    }


def _parts(rollout: Rollout) -> str | None:
    return json.dumps(rollout.parts) if rollout.parts else None
