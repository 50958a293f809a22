"""Changing a stored graph's levels, labels, tags, ideas and prefixes: each wholly or not at all."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, Literal

from cotgraph.data.arrays import Labelling, Leanings, Mark, RaggedArray
from cotgraph.data.settings import BuildSettings
from cotgraph.progress import stage
from cotgraph.store import graphs, rows
from cotgraph.store.database import Database, Rows, Transaction
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.hidden import Hidden, Work


def write_level(
    database: Database,
    graph: StoredGraph,
    paths: RaggedArray,
    level: Labelling,
    settings: BuildSettings,
    **edits: object,
) -> None:
    """Replace a graph's themes or strategies."""
    spans = [dict(rows.spans(level, at)) for at in range(len(paths))]
    fields: dict[str, Any] = {
        "settings": json.dumps(asdict(settings)),
        "edits": _edits(graph, edits),
    }
    fields |= rows.level_count(level)
    record = partial(graphs.revision, graph=graph, **fields)
    _swap(database, graph, paths, lambda hidden: hidden.level(level), record, spans)


def write_roles(
    database: Database,
    graph: StoredGraph,
    paths: RaggedArray,
    roles: Labelling,
    leanings: Leanings,
    of_clusters: Sequence[str] | None,
    /,
    **edits: object,
) -> None:
    """Give every step its role and leaning. If this is killed, the graph's next use does it again."""
    lengths = paths.lengths.tolist()

    def write(transaction: Transaction, ordinals: list[int]) -> None:
        graphs.lock_unchanged(transaction, graph)
        transaction.run("unmark_filled", build=graph.build)
        steps = [
            {"ordinal": at, "steps": rows.step_labels(roles, leanings, at, lengths[at])}
            for at in ordinals
        ]
        transaction.run("update_steps", build=graph.build, rows=steps)

    def record(transaction: Transaction) -> None:
        graphs.filling(transaction, graph, "roles", edits=_edits(graph, edits))
        if of_clusters is not None:
            changes = [{"role": role} for role in of_clusters]
            transaction.run("update_clusters", build=graph.build, rows=changes)
            graphs.revision(transaction, graph)

    with stage("Storing roles and leanings", len(paths)) as advance:
        for ordinals in rows.rollout_batches(paths.lengths):
            database.write(partial(write, ordinals=ordinals))
            advance(len(ordinals))
    fields = [
        dict(rows.spans(roles, at)) | rows.leaning_fields(leanings, at, length)
        for at, length in enumerate(lengths)
    ]
    _swap(database, graph, paths, lambda hidden: hidden.level(roles), record, fields)


def write_tag(
    database: Database, graph: StoredGraph, paths: RaggedArray, name: str, tag: Mark | None
) -> None:
    """Put a tag in place of the one with its name, or with None remove that one."""
    values = [None] * len(paths) if tag is None else (tag.steps.lengths > 0).tolist()
    _swap(
        database,
        graph,
        paths,
        lambda hidden: hidden.marks("Tag", [tag] if tag else [], [name]),
        partial(graphs.revision, graph=graph, filled=["roles"]),  # A tag can displace an idea.
        [{name: value} for value in values],
    )


def write_ideas(
    database: Database,
    graph: StoredGraph,
    paths: RaggedArray,
    ideas: Sequence[Mark],
    **fields: Any,
) -> None:
    """Replace all of a graph's ideas, and set `fields` on the graph."""
    record = partial(graphs.filling, graph=graph, part="ideas", **fields)
    _swap(database, graph, paths, lambda hidden: hidden.marks("Idea", ideas), record, None)


def write_prefixes(database: Database, graph: StoredGraph, prefixes: Rows) -> None:
    """Add resampled prefixes. Each has its rollout's `ordinal`, and `end`, `model` and `drawn`."""
    graphs.revise(
        database, graph, lambda tx: tx.run("create_prefixes", build=graph.build, rows=prefixes)
    )


def update_nodes(
    database: Database,
    graph: StoredGraph,
    kind: Literal["rollouts", "themes"],
    changes: Sequence[Mapping[str, object]],
    **edits: object,
) -> None:
    """Set properties on every node of a kind: one row for each, in order."""
    graphs.revise(
        database,
        graph,
        lambda transaction: transaction.run(f"update_{kind}", build=graph.build, rows=changes),
        edits=_edits(graph, edits),
    )


def _edits(graph: StoredGraph, edits: Mapping[str, object]) -> str:
    return json.dumps({name: each for name, each in (graph.edits | dict(edits)).items() if each})


def _swap(
    database: Database,
    graph: StoredGraph,
    paths: RaggedArray,
    prepare: Callable[[Hidden], Work],
    record: Work,
    rollouts: Sequence[Mapping[str, object]] | None,
) -> None:
    """Write nodes out of sight. Then one transaction shows them, and sets the rollouts' properties."""
    database.require_space(len(paths.items) // 10, 0)
    with graphs.drafting(database) as draft:
        show = prepare(Hidden(draft, graph.build, graph.name, paths))

        def swap(transaction: Transaction) -> None:
            record(transaction)
            show(transaction)
            if rollouts is not None:
                transaction.run("update_rollouts", build=graph.build, rows=rollouts)

        draft.write(swap)
