"""A built graph's parts as the rows that the store's statements take."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cotgraph.data.arrays import (
    BuiltGraph,
    Ints,
    Labelling,
    Leanings,
    Mark,
    RaggedArray,
    Spans,
    Steps,
)
from cotgraph.data.records import ROLES, Rollout
from cotgraph.data.settings import COUNTS, BuildSettings
from cotgraph.data.spans import SPAN_FIELDS
from cotgraph.levels import ROLE, SPAN_LEVELS
from cotgraph.store.database import Rows
from cotgraph.store.migrations import FORMAT

STEPS_A_BATCH = 10_000
_ROWS_A_BATCH = 10_000


def batches(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table.iloc[at : at + _ROWS_A_BATCH] for at in range(0, len(table), _ROWS_A_BATCH))


def rollout_batches(lengths: Ints, first: int = 0) -> list[list[int]]:
    batch = np.cumsum(lengths[first:] + 5) // STEPS_A_BATCH
    parts = np.split(np.arange(first, len(lengths)), np.flatnonzero(np.diff(batch)) + 1)
    return [part.tolist() for part in parts]


@dataclass(frozen=True)
class Labelled:
    """Rollouts, of one problem or of many, with the labels that need no clusters."""

    rollouts: Sequence[Rollout]
    steps: Steps
    levels: Sequence[Labelling]
    leanings: Leanings


class RolloutRows:
    """Rollouts with their steps, as `create_rollouts` takes them."""

    def __init__(self, labelled: Labelled | BuiltGraph) -> None:
        self._labelled = labelled
        steps = labelled.steps
        roles = next(level for level in labelled.levels if level.name == ROLE.name)
        self._offsets = np.stack([steps.starts.items, steps.ends.items], axis=1)
        self._texts = np.array(steps.texts, object)[steps.wordings.items]
        self._roles = names_of_steps(ROLES, roles.spans, steps.wordings)
        self._leanings = names_of_steps(*labelled.leanings, steps.wordings)

    def row(self, at: int, answer: str, **fields: object) -> dict[str, Any]:
        """Of the rollout `at`. `answer` is an element id, and `fields` place it in its graph."""
        labelled = self._labelled
        rollout = labelled.rollouts[at]
        own = slice(*labelled.steps.wordings.bounds[at : at + 2].tolist())
        length = own.stop - own.start
        # Parts are loaded with the labels, so their long texts are stored apart.
        bounds = [(p.start, p.end, p.kind, p.turn, p.tool) for p in rollout.parts]
        uncut = [part.whole for part in rollout.parts]
        row: dict[str, Any] = {
            "answer": answer,
            "texts": self._texts[own].tolist(),
            "roles": self._roles[own].tolist(),
            "leanings": self._leanings[own].tolist(),
            "fields": {
                **rollout.flat(),
                **fields,
                **leaning_fields(labelled.leanings, at, length),
                **{name: each for level in labelled.levels for name, each in spans(level, at)},
                "steps": length,
                "cotgraph_offsets": self._offsets[own].ravel().tolist(),
                "cotgraph_parts": json.dumps(bounds) if bounds else None,
                "cotgraph_whole": uncut if any(uncut) else None,
                "cotgraph_results": list(rollout.results) or None,
            },
        }
        if rollout.parts:
            ends = [part.end for part in rollout.parts]
            inside = np.searchsorted(ends, self._offsets[own, 0], "right").tolist()
            row["turns"] = [rollout.parts[part].turn for part in inside]
            row["tools"] = [rollout.parts[part].tool or None for part in inside]
            results = [at for at, p in enumerate(rollout.parts) if p.kind in ("result", "error")]
            whole = dict(zip(results, rollout.results, strict=False))
            row["results"] = [whole.get(part) for part in inside]
        return row


def clustered_rollout_rows(
    built: BuiltGraph,
    first: int,
    clusters: Mapping[int, str] | Sequence[str],
    answers: Mapping[str, str],
    **fields: object,
) -> Iterator[Rows]:
    """The rollouts from `first` on, in batches. `clusters` and `answers` give element ids."""
    maker = RolloutRows(built)
    for ordinals in rollout_batches(built.paths.lengths, first):
        batch = []
        for ordinal in ordinals:
            path = built.paths[ordinal].tolist()
            answer = answers[built.rollouts[ordinal].answer_node]
            row = maker.row(ordinal, answer, ordinal=ordinal, cluster_path=path, **fields)
            batch.append(row | {"clusters": [clusters[at] for at in path]})
        yield batch


def names_of_steps(names: Sequence[str], spans: Spans, steps: RaggedArray) -> NDArray[np.object_]:
    """For each step, the name of its span's label, or None before the first span."""
    return np.array([*names, None], object)[spans.of_steps(steps).items]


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
        if targets:
            rows.append({"ordinal": ordinal, "targets": targets})
    return rows


def steps_of_nodes(level: Labelling, paths: RaggedArray) -> list[Mark]:
    labels = level.spans.of_steps(paths)
    return [
        Mark({}, RaggedArray.where(labels.items == at, paths)) for at in range(len(level.nodes))
    ]


def level_count(level: Labelling) -> dict[str, int]:
    [name] = [each.plural for each in SPAN_LEVELS if each.name == level.name]
    return {name: len(level.nodes)} if name in COUNTS else {}


def rollout_counts(rollouts: Sequence[Rollout], steps: int) -> dict[str, int]:
    return {
        "rollouts": len(rollouts),
        "unanswered": sum(rollout.unanswered for rollout in rollouts),
        "truncated": sum(rollout.truncated for rollout in rollouts),
        "steps": steps,
        "text_bytes": sum(len(rollout.reasoning.encode()) for rollout in rollouts),
    }


def graph_counts(built: BuiltGraph, settings: BuildSettings) -> dict[str, Any]:
    return {
        **rollout_counts(built.rollouts, len(built.paths.items)),
        **label_counts(built.levels, settings),
        "clustered": True,
        "clusters": len(built.clusters),
    }


def label_counts(levels: Sequence[Labelling], settings: BuildSettings) -> dict[str, Any]:
    """What a `Graph` node says of its labels, if it has no clusters."""
    return {
        "filled": ["roles"],
        "finding": None,
        "settings": json.dumps(asdict(settings)),
        "clustered": False,
        "clusters": 0,
        "themes": 0,
        "strategies": 0,
        **{name: count for level in levels for name, count in level_count(level).items()},
    }


def new_graph_fields() -> dict[str, Any]:
    return {"format": FORMAT, "created": datetime.now(UTC).isoformat(timespec="seconds")}
