"""Changing a stored graph's levels, labels, tags and prefixes: each wholly or not at all."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Labelling, Leanings, Mark, RaggedArray
from cotgraph.data.records import ROLES
from cotgraph.data.settings import BuildSettings
from cotgraph.progress import stage
from cotgraph.store import graphs, rows, studies, tags
from cotgraph.store.database import Database, Rows, Transaction
from cotgraph.store.graphs import Draft, StoredGraph
from cotgraph.store.hidden import Hidden, Work, create
from cotgraph.store.studies import StoredStudy

T = TypeVar("T")
Stored: TypeAlias = StoredGraph | StoredStudy
Changes: TypeAlias = Sequence[Mapping[str, object]]
"""The properties to set on each of some nodes, in their order."""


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


def change_roles(
    database: Database,
    graph: StoredGraph,
    before: RaggedArray,
    roles: Labelling,
    of_clusters: Sequence[str],
    /,
    **edits: object,
) -> None:
    """Put other roles in the place of those that the steps had `before`."""
    after = roles.spans.of_steps(before)
    changed = RaggedArray.where(after.items != before.items, before)
    steps = [
        {"ordinal": at, "roles": {str(index): ROLES[after[at][index]] for index in changed[at]}}
        for at in np.flatnonzero(changed.lengths).tolist()
    ]

    def record(transaction: Transaction) -> None:
        graphs.revision(transaction, graph, edits=_edits(graph, edits))
        transaction.run("update_roles", build=graph.build, rows=steps)
        clusters = [{"role": role} for role in of_clusters]
        transaction.run("update_clusters", build=graph.build, rows=clusters)

    spans = [dict(rows.spans(roles, at)) for at in range(len(before))]
    _swap(database, graph, before, lambda hidden: hidden.level(roles), record, spans)


def graphs_of(stored: Stored) -> Sequence[StoredGraph]:
    return stored.graphs if isinstance(stored, StoredStudy) else [stored]


def by_graph(stored: Stored, items: Sequence[T]) -> list[tuple[StoredGraph, Sequence[T]]]:
    """An item for each rollout of a graph or study, divided among its graphs."""
    members = graphs_of(stored)
    bounds = pairwise([0, *accumulate(graph.fields["rollouts"] for graph in members)])
    return [(graph, items[start:end]) for graph, (start, end) in zip(members, bounds, strict=True)]


def write_tag(database: Database, stored: Stored, tag: Mark) -> None:
    """Give every graph a tag, in place of any with its name. `tag` covers all their rollouts."""
    members = graphs_of(stored)
    name = tag.fields["name"]
    values = by_graph(stored, [{name: count > 0} for count in tag.counts.tolist()])
    places = [(at, ordinal) for at, (_, own) in enumerate(values) for ordinal in range(len(own))]
    database.require_space((int(tag.counts.sum()) + len(places)) // 10, 0)
    with graphs.drafting(database) as draft:
        nodes = create(draft, "create_hidden", pd.DataFrame([tag.fields] * len(members)))
        links = []
        for row, marked in tags.marked_rollouts(tag):
            at, ordinal = places[row]
            links.append(
                {"build": members[at].build, "ordinal": ordinal, "node": nodes[at], **marked}
            )
        with stage("Storing the tag", len(links)) as advance:
            for batch in tags.link_batches(links):
                draft.run("link_tags", rows=batch)
                advance(len(batch))
        _swap_tags(draft, stored, name, values, nodes)


def remove_tag(
    database: Database, stored: Stored, name: str, having: Sequence[StoredGraph]
) -> None:
    """Take a tag from the graphs `having` it. In another, the name may be a property's."""
    values = [(graph, [{name: None}] * graph.fields["rollouts"]) for graph in having]
    with graphs.drafting(database) as draft:
        _swap_tags(draft, stored, name, values, [None] * len(having))


def set_properties(database: Database, stored: Stored, changes: Changes) -> None:
    """Set properties on the rollouts of a graph or study: a row for each. None removes one."""
    values = [(graph, own) for graph, own in by_graph(stored, changes) if any(own)]
    database.require_space(len(changes) // 10, 0)
    database.write(partial(_set_properties, stored=stored, values=values))


def _swap_tags(
    draft: Draft,
    stored: Stored,
    name: str,
    values: Sequence[tuple[StoredGraph, Changes]],
    nodes: Sequence[str | None],
) -> None:
    revealed = [
        {"build": graph.build, "node": node} for (graph, _), node in zip(values, nodes, strict=True)
    ]

    def swap(transaction: Transaction) -> None:
        _set_properties(transaction, stored, values)
        transaction.run("reveal_tags", build=draft.build, name=name, rows=revealed)

    draft.write(swap)


def _set_properties(
    transaction: Transaction, stored: Stored, values: Sequence[tuple[StoredGraph, Changes]]
) -> None:
    if isinstance(stored, StoredStudy):
        studies.lock_unchanged(transaction, stored)
    else:
        graphs.lock_unchanged(transaction, stored)
    changes = [{"build": graph.build, "changes": own} for graph, own in values]
    transaction.run("update_properties", rows=changes)


def write_prefixes(database: Database, graph: StoredGraph, prefixes: Rows) -> None:
    """Add resampled prefixes. Each has its rollout's `ordinal`, and `end`, `model` and `drawn`."""
    graphs.revise(
        database, graph, lambda tx: tx.run("create_prefixes", build=graph.build, rows=prefixes)
    )


def update_nodes(
    database: Database,
    graph: StoredGraph,
    kind: Literal["rollouts", "themes"],
    changes: Changes,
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
    rollouts: Changes | None,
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
