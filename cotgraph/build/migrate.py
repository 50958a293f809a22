"""Opening a store, and the part of its migration that reads the rollouts' texts."""

from cotgraph.data.settings import Connection
from cotgraph.errors import InputError
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import change, graphs
from cotgraph.store.database import Database
from cotgraph.text import shorten, unlisted


def open_database(connection: Connection) -> Database:
    """Connect. A store of an earlier format is migrated first."""
    return Database(connection, _complete)


def _complete(database: Database) -> None:
    for row in database.read("migrations/3_without_roles"):
        try:
            _add_roles(database, row["name"])
        except InputError:
            # Another process is migrating too, and has changed the graph.
            _add_roles(database, row["name"])


def _add_roles(database: Database, name: str) -> None:
    """Give a graph's steps their roles and leanings. No label that it had is changed."""
    from cotgraph.ingest.build import InheritedLabels, roles_and_leanings
    from cotgraph.ingest.roles import role_level

    stored = graphs.find(database, name)
    if stored is None or "roles" in stored.filled:
        return
    note(f"Adding roles and leanings to {name}.")
    graph = Snapshot(database, stored)
    _mark_named_themes(graph)
    graph = graph.succeeded_by(graphs.get(database, name))
    roles, leanings = roles_and_leanings(
        graph.records, graph.steps, graph.records, InheritedLabels()
    )
    change.write_roles(
        database, graph.stored, graph.traces.paths, role_level(roles), leanings, None
    )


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
