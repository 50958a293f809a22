"""Reading a stored graph back into memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import pandas as pd

from cotgraph.data.arrays import LevelName, RaggedArray, Spans, Traces
from cotgraph.data.records import STORED_NAMES, Rollout, Step, Strategy
from cotgraph.data.tables import from_rows
from cotgraph.store import graphs
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

_FIELDS = [field.name for field in fields(Rollout) if field.name != "properties"]
_FIRST_COLUMNS = ["ordinal", "id", "model", "answer", "correct", "truncated", "steps", "prompt"]
_HIDDEN = STORED_NAMES | {"reasoning", "response", "problem", "expected"}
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
_SPAN_FIELDS: dict[LevelName, tuple[str, str]] = {
    "theme": ("theme_path", "theme_starts"),
    "strategy": ("algorithm", "algorithm_starts"),
}


def load_traces(database: Database, graph: StoredGraph) -> Traces:
    with _unchanged(database, graph):
        rollouts = [
            row["fields"] for row in database.read("load_rollouts", build=graph.build, whole=False)
        ]
        pages = database.read("load_clusters", build=graph.build)
        levels = database.read("load_levels", build=graph.build)
    clusters = [cluster for page in pages for cluster in page["clusters"]]
    properties = sorted({name for row in rollouts for name in row} - _HIDDEN - set(_FIRST_COLUMNS))
    nodes = {
        level: _table(rows).drop(columns=["graph", "cotgraph_build", "ordinal"], errors="ignore")
        for level in _SPAN_FIELDS
        if (rows := [row["fields"] for row in levels if row["level"] == level])
    }
    figures = dict.fromkeys(["p_correct", "entropy", "answer_entropy"], float)
    return Traces(
        from_rows(rollouts, [*_FIRST_COLUMNS, *properties]),
        RaggedArray.of(row["cluster_path"] for row in rollouts),
        pd.DataFrame(clusters, columns=_CLUSTER_COLUMNS).astype(figures),
        nodes,
        {level: _spans(rollouts, level, nodes[level]) for level in nodes},
    )


def load_rollouts(database: Database, graph: StoredGraph) -> list[Rollout]:
    with _unchanged(database, graph):
        rows = [
            row["fields"] for row in database.read("load_rollouts", build=graph.build, whole=True)
        ]
    return [
        Rollout(
            **{name: row[name] for name in _FIELDS if name in row},
            properties={name: row[name] for name in sorted(row.keys() - _FIELDS - STORED_NAMES)},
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


def _spans(rollouts: list[dict[str, Any]], level: LevelName, nodes: pd.DataFrame) -> Spans:
    labels, starts = _SPAN_FIELDS[level]
    row_of = {name: row for row, name in enumerate(nodes["id"])}
    return Spans(
        RaggedArray.of([row_of[name] for name in rollout[labels]] for rollout in rollouts),
        RaggedArray.of(rollout[starts] for rollout in rollouts),
    )
