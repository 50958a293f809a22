"""Reading a stored graph back into memory."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces, Leanings, Mark, RaggedArray, Spans, Traces
from cotgraph.data.records import FIELDS, STORED_NAMES, Part, Rollout, Step, Strategy
from cotgraph.data.spans import SPAN_FIELDS
from cotgraph.data.tables import from_rows
from cotgraph.store import graphs
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import StoredGraph

_FIRST_COLUMNS = ["ordinal", "id", "model", "answer", "correct", "truncated", "steps", "prompt"]
_HIDDEN = STORED_NAMES | {"reasoning", "response"}
_CLUSTER_COLUMNS = [
    "id",
    "text",
    "steps",
    "rollouts",
    "graded",
    "p_correct",
    "entropy",
    "answer_entropy",
    "role",
    "theme",
    "neighbours",
]


def load_traces(database: Database, graph: StoredGraph) -> GraphTraces:
    with _unchanged(database, graph):
        rollouts = [
            row["fields"] for row in database.read("load_rollouts", build=graph.build, whole=False)
        ]
        pages = database.read("load_clusters", build=graph.build)
        levels = database.read("load_levels", build=graph.build)
    clusters = [cluster for page in pages for cluster in page["clusters"]]
    nodes = {
        level: _table(rows).drop(columns=["graph", "cotgraph_build", "ordinal"], errors="ignore")
        for level in SPAN_FIELDS
        if (rows := [row["fields"] for row in levels if row["level"] == level])
    }
    figures = dict.fromkeys(["p_correct", "entropy", "answer_entropy"], float)
    tags = {tag.fields["name"]: tag.steps for tag in load_marks(database, graph, "Tag")}
    return GraphTraces(
        **vars(as_traces(rollouts, nodes, tags)),
        paths=RaggedArray.of(row["cluster_path"] for row in rollouts),
        clusters=pd.DataFrame(clusters, columns=_CLUSTER_COLUMNS).astype(figures),
    )


def as_traces(
    rollouts: Rows, nodes: dict[str, pd.DataFrame], tags: dict[str, RaggedArray]
) -> Traces:
    """`rollouts` are the properties of stored rollouts."""
    properties = sorted({name for row in rollouts for name in row} - _HIDDEN - set(_FIRST_COLUMNS))
    answers = list(dict.fromkeys(each for row in rollouts for each in row.get("leaning_path", ())))
    calls = [[p.tool for p in _parts(row) if p.kind == "action"] for row in rollouts]
    return Traces(
        rollouts=from_rows(rollouts, [*_FIRST_COLUMNS, *properties, "changes", "settled"]),
        rows=np.arange(len(rollouts)),
        nodes=nodes,
        spans={
            level: _spans(rollouts, SPAN_FIELDS[level], nodes[level]["id"].tolist())
            for level in nodes
        },
        leanings=Leanings(answers, _spans(rollouts, ("leaning_path", "leaning_starts"), answers)),
        tags=tags,
        calls=calls if any(calls) else (),
    )


def load_rollouts(database: Database, graph: StoredGraph) -> list[Rollout]:
    with _unchanged(database, graph):
        rows = [
            row["fields"] for row in database.read("load_rollouts", build=graph.build, whole=True)
        ]
    return [
        Rollout(
            **{name: row[name] for name in FIELDS if name in row},
            properties={name: row[name] for name in sorted(row.keys() - FIELDS - STORED_NAMES)},
            parts=_parts(row),
        )
        for row in rows
    ]


def load_strategies(database: Database, graph: StoredGraph) -> list[Strategy]:
    rows = database.read("load_levels", build=graph.build)
    nodes = [row["fields"] for row in rows if row["level"] == "strategy"]
    return [Strategy(node["id"], node["description"], tuple(node["cues"])) for node in nodes]


def load_steps(database: Database, graph: StoredGraph) -> Iterator[list[Step]]:
    """Each rollout's steps as they were stored, whatever the splitter would make of it now."""
    with _unchanged(database, graph):
        rows = database.read("load_offsets", build=graph.build)
    for row in rows:
        offsets = zip(row["starts"], row["ends"], strict=True)
        yield [Step(row["reasoning"][start:end], start, end) for start, end in offsets]


def load_marks(database: Database, graph: StoredGraph, label: Literal["Idea", "Tag"]) -> list[Mark]:
    with _unchanged(database, graph):
        rows = database.read("load_marks", build=graph.build, label=label)
    ordinals = np.arange(graph.fields["rollouts"] + 1)
    return [
        Mark(
            {name: value for name, value in row["fields"].items() if value is not None},
            RaggedArray(
                np.array(row["indices"], np.int64), np.searchsorted(row["ordinals"], ordinals)
            ),
        )
        for row in rows
    ]


def load_prefixes(database: Database, graph: StoredGraph) -> Rows:
    """The properties of each resampled prefix, with its rollout's `ordinal`."""
    with _unchanged(database, graph):
        return [row["fields"] for row in database.read("load_prefixes", build=graph.build)]


@contextmanager
def _unchanged(database: Database, graph: StoredGraph) -> Iterator[None]:
    """Neo4j shows each commit at once, even to a read that is under way."""
    yield
    current = graphs.find(database, graph.name)
    if current is None or current.version != graph.version:
        raise graphs.changed_meanwhile(graph.name)


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return from_rows(
        rows, ["id", *sorted({"position", *(name for row in rows for name in row)} - {"id"})]
    )


def _spans(rollouts: Rows, fields: tuple[str, str], ids: Sequence[object]) -> Spans:
    labels, starts = fields
    row_of = {name: row for row, name in enumerate(ids)}
    return Spans(
        RaggedArray.of([row_of[name] for name in rollout.get(labels, ())] for rollout in rollouts),
        RaggedArray.of(rollout.get(starts, ()) for rollout in rollouts),
    )


def _parts(row: Mapping[str, Any]) -> tuple[Part, ...]:
    return tuple(Part(*each) for each in json.loads(row.get("cotgraph_parts", "[]")))
