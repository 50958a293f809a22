"""Opening a store, and the parts of its migration that read the rollouts' texts."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from cotgraph.data.records import Rollout
from cotgraph.data.settings import Connection
from cotgraph.errors import InputError
from cotgraph.progress import note, stage
from cotgraph.snapshot import Snapshot
from cotgraph.store import change, graphs, read, studies
from cotgraph.store.database import Database, Transaction
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import counted, shorten, unlisted

_CHECKPOINT_NAMES = ("checkpoint", "input_checkpoint")


def open_database(connection: Connection) -> Database:
    """Connect. A store of an earlier format is migrated first."""
    return Database(connection, _complete)


def renew_labels(database: Database, stored: Sequence[StoredGraph]) -> None:
    """Find the roles and leanings of an earlier version's graphs anew, before they are appended to.

    Otherwise the old and the new rollouts would seem to differ, where only their labellers do.
    """
    earlier = [graph for graph in stored if graph.earlier_labels]
    if not earlier:
        return
    note(
        f"Finding the roles and leanings of {counted(len(earlier), 'graph')} anew (once), so that "
        "stored and new rollouts are labelled alike."
    )
    with stage("Labelling", len(earlier)) as advance:
        for graph in earlier:
            _label(Snapshot(database, graph), with_clusters=True)
            now = graphs.get(database, graph.name)
            database.write(partial(graphs.revision, graph=now, earlier_labels=None))
            advance(1)


def _complete(database: Database) -> None:
    for row in database.read("migrations/3_without_roles"):
        try:
            _add_roles(database, row["name"])
        except InputError:
            # Another process is migrating too, and has changed the graph.
            _add_roles(database, row["name"])
    # A property that varies only between problems shows what it is only in their whole study.
    for study in studies.all_studies(database):
        _add_checkpoints(database, study.first_graphs(None))
    for graph in graphs.all_graphs(database):
        _add_checkpoints(database, [graph])


def _add_checkpoints(database: Database, stored: Sequence[StoredGraph]) -> None:
    """Read checkpoints from properties such as `step`, as an ingest now does.

    A checkpoint is part of what tells rollouts apart, so an append would otherwise store them twice.
    """
    from cotgraph.ingest.read.checkpoints import checkpoint_property, with_checkpoint

    by_graph = [list(map(Rollout.from_flat, rows)) for rows in read.label_rows(database, stored)]
    rollouts = list(chain.from_iterable(by_graph))
    if any(rollout.checkpoint is not None for rollout in rollouts):
        return
    name = checkpoint_property(rollouts)
    if name is None or all(with_checkpoint(each, name) is each for each in rollouts):
        return

    def write(transaction: Transaction) -> None:
        transaction.run("lock")
        for graph, own in zip(stored, by_graph, strict=True):
            flat = [with_checkpoint(rollout, name).flat() for rollout in own]
            rows = [{key: row.get(key) for key in _CHECKPOINT_NAMES} for row in flat]
            transaction.run("update_rollouts", build=graph.build, rows=rows)
        transaction.run(
            "revise_graphs", rows=[{"build": each.build, "fields": {}} for each in stored]
        )

    database.write(write)


def _add_roles(database: Database, name: str) -> None:
    """Give a graph's steps their roles and leanings. No label that it had is changed."""
    stored = graphs.find(database, name)
    if stored is None or "roles" in stored.filled:
        return
    note(f"Adding roles and leanings to {name}.")
    graph = Snapshot(database, stored)
    _mark_named_themes(graph)
    _label(graph.succeeded_by(graphs.get(database, name)), with_clusters=False)


def _label(graph: Snapshot, *, with_clusters: bool) -> None:
    """Store the roles and leanings of its steps. Roles that a language model gave stay."""
    from cotgraph.build.inherit import work_of
    from cotgraph.ingest.build import InheritedLabels, roles_and_leanings
    from cotgraph.ingest.roles import cluster_roles, role_level

    kept = InheritedLabels(roles=work_of(graph).roles if graph.stored.edits.get("roles") else {})
    roles, leanings = roles_and_leanings(graph.records, graph.steps, graph.records, kept)
    paths = graph.traces.paths
    of_clusters = cluster_roles(roles, paths) if with_clusters else None
    change.write_roles(
        graph.database, graph.stored, paths, role_level(roles), leanings, of_clusters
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
