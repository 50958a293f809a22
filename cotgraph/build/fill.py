"""Giving a graph of store format 1 what later graphs get when they are built."""

from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import change, graphs
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import shorten, unlisted


def filled(database: Database, stored: StoredGraph) -> StoredGraph:
    """The graph, once its steps have roles and leanings. No label that it had is changed."""
    if "roles" in stored.filled:
        return stored
    from cotgraph.ingest.build import InheritedLabels, roles_and_leanings
    from cotgraph.ingest.roles import role_level

    note(f"Adding roles and leanings to {stored.name} (once).")
    graph = Snapshot(database, stored)
    _mark_named_themes(graph)
    graph = graph.succeeded_by(graphs.get(database, stored.name))
    roles, leanings = roles_and_leanings(
        graph.records, graph.steps, graph.records, InheritedLabels()
    )
    change.write_roles(
        database, graph.stored, graph.traces.paths, role_level(roles), leanings, None
    )
    return graphs.get(database, stored.name)


def _mark_named_themes(graph: Snapshot) -> None:
    """Format 1 named a theme after its first example, so any other name was paid for."""
    themes = graph.traces.nodes["theme"]
    if "named" in themes:
        return
    of_steps = graph.traces.paths.map(graph.traces.clusters["theme"].to_numpy()).visits()[1]
    rows = [
        {
            "named": label != shorten(unlisted(examples[0]), 90),
            "rollouts_with_step": int((of_steps == at).sum()),
        }
        for at, (label, examples) in enumerate(
            zip(themes["label"], themes["examples"], strict=True)
        )
    ]
    change.update_nodes(
        graph.database, graph.stored, "themes", rows, themes=any(row["named"] for row in rows)
    )
