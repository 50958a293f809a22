"""Writing a built graph, and changing the labels of a stored one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from cotgraph.data.arrays import BuiltGraph, Level, RaggedArray
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.data.tables import to_rows
from cotgraph.progress import stage
from cotgraph.store import graphs
from cotgraph.store.database import Database, Transaction
from cotgraph.store.graphs import Draft, StoredGraph

_ROWS_A_BATCH = 10_000
_STEPS_A_BATCH = 10_000


def write_graph(
    database: Database,
    built: BuiltGraph,
    header: Mapping[str, str | None],
    settings: BuildSettings,
    replace: bool | StoredGraph,
) -> None:
    """Store a graph whole or not at all. `header` has its name, expected answer and grader."""
    total = len(built.paths.items) + len(built.transitions)
    with graphs.drafting(database) as draft, stage("Writing to Neo4j", total) as advance:
        clusters = _create(draft, "create_cluster", built.clusters)
        answers = _create(draft, "create_answer", built.answers)
        nodes = [*clusters, *answers, draft.run("create_start")[0]["node"]]
        by_value = dict(zip(built.answers["value"], answers, strict=True))
        for ordinals in _rollout_batches(built.paths):
            rows = [_rollout_row(built, ordinal, clusters, by_value) for ordinal in ordinals]
            draft.run("create_rollouts", rows=rows)
            advance(int(built.paths.lengths[ordinals].sum()))
        for edges in _batches(built.transitions):
            draft.run("create_next", rows=_edge_rows(edges, nodes))
            advance(len(edges))
        for edges in _batches(built.verdicts):
            draft.run("create_judged", rows=_edge_rows(edges, nodes))
        for level in built.levels:
            draft.write(partial(_write_level, build=draft.build, level=level))
        draft.publish({**header, **_graph_fields(built, settings)}, replace)


def write_level(
    database: Database, graph: StoredGraph, level: Level, settings: BuildSettings
) -> None:
    """Replace a graph's themes or strategies."""

    def replace(transaction: Transaction) -> None:
        transaction.run(f"delete_{level.name}", build=graph.build)
        _write_level(transaction, graph.build, level)
        transaction.run("name_level", build=graph.build, name=graph.name)

    fields = {"settings": json.dumps(asdict(settings)), **_level_count(level)}
    graphs.revise(database, graph, replace, **fields)


def update_nodes(
    database: Database,
    graph: StoredGraph,
    kind: Literal["rollouts", "clusters", "themes"],
    rows: Sequence[Mapping[str, object]],
) -> None:
    """Set properties on every node of a kind: one row for each, in order."""
    graphs.revise(
        database, graph, lambda tx: tx.run(f"update_{kind}", build=graph.build, rows=rows)
    )


def _create(draft: Draft, statement: str, table: pd.DataFrame) -> list[str]:
    return [
        row["node"]
        for batch in _batches(table)
        for row in draft.run(statement, rows=to_rows(batch))
    ]


def _batches(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (table.iloc[at : at + _ROWS_A_BATCH] for at in range(0, len(table), _ROWS_A_BATCH))


def _rollout_batches(paths: RaggedArray) -> list[list[int]]:
    batch = np.cumsum(paths.lengths + 5) // _STEPS_A_BATCH
    parts = np.split(np.arange(len(paths)), np.flatnonzero(np.diff(batch)) + 1)
    return [part.tolist() for part in parts]


def _rollout_row(
    built: BuiltGraph, ordinal: int, clusters: list[str], answers: dict[str, str]
) -> dict[str, Any]:
    rollout, steps, path = built.rollouts[ordinal], built.steps, built.paths[ordinal].tolist()
    fields = {**rollout.flat(), "ordinal": ordinal, "steps": len(path), "cluster_path": path}
    return {
        "fields": fields,
        "answer": answers[rollout.answer_node],
        "clusters": [clusters[cluster] for cluster in path],
        "texts": [steps.texts[text] for text in steps.wordings[ordinal].tolist()],
        "starts": steps.starts[ordinal].tolist(),
        "ends": steps.ends[ordinal].tolist(),
    }


def _edge_rows(edges: pd.DataFrame, nodes: list[str]) -> list[dict[str, Any]]:
    fields = edges.drop(columns=["source", "target"]).to_dict("records")
    return [
        {"source": nodes[source], "target": nodes[target], "fields": row}
        for source, target, row in zip(edges["source"], edges["target"], fields, strict=True)
    ]


def _write_level(transaction: Transaction, build: str, level: Level) -> None:
    created = transaction.run(f"create_{level.name}", build=build, rows=to_rows(level.nodes))
    nodes = [row["node"] for row in created]
    transaction.run("create_switch", rows=_edge_rows(level.switches, nodes))
    transaction.run(
        f"link_{level.name}",
        build=build,
        labels=[row.tolist() for row in level.spans.labels],
        starts=[row.tolist() for row in level.spans.starts],
        of_cluster=None if level.of_cluster is None else level.of_cluster.tolist(),
    )


def _level_count(level: Level) -> dict[str, int]:
    return {"themes" if level.name == "theme" else "strategies": len(level.nodes)}


def _graph_fields(built: BuiltGraph, settings: BuildSettings) -> dict[str, object]:
    rollouts: Sequence[Rollout] = built.rollouts
    return {
        "settings": json.dumps(asdict(settings)),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "rollouts": len(rollouts),
        "unanswered": sum(rollout.answer is None for rollout in rollouts),
        "truncated": sum(rollout.truncated for rollout in rollouts),
        "steps": len(built.paths.items),
        "clusters": len(built.clusters),
        "text_bytes": sum(len(rollout.reasoning.encode()) for rollout in rollouts),
        "strategies": 0,
        **{name: count for level in built.levels for name, count in _level_count(level).items()},
    }
