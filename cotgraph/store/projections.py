"""GDS projections, which lie in the server's memory until someone drops them."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from cotgraph.data.arrays import RaggedArray
from cotgraph.data.filter import Filter
from cotgraph.data.transitions import count_pairs
from cotgraph.errors import DatabaseError
from cotgraph.store import read, writers
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

_ABANDONED_AFTER_SECONDS = 3600


@contextmanager
def projection_name(database: Database) -> Iterator[str]:
    """A name to project under. What has it is dropped at the end, or by a later command."""
    database.require_gds()
    drop_abandoned(database)
    name = f"cotgraph-{uuid.uuid4().hex}-{writers.this_process().encode().hex()}"
    writers.in_use.add(name)
    try:
        yield name
    finally:
        writers.in_use.discard(name)
        with suppress(DatabaseError):  # A server that is gone has no projections.
            if not database.lost:
                database.read("drop_projection", projection=name)


def drop_abandoned(database: Database) -> None:
    """Drop the projections of commands that were killed."""
    for row in database.read("projections"):
        writer = bytes.fromhex("".join(row["name"].split("-")[2:3])).decode()
        old = row["age"] > _ABANDONED_AFTER_SECONDS and row["name"] not in writers.in_use
        if old or (writer and not writers.may_live(writer, row["name"])):
            database.read("drop_projection", projection=row["name"])


def project_level(
    database: Database, graph: StoredGraph, name: str, level: str, direction: str, where: Filter
) -> None:
    """Project the nodes of a level that some rollouts meet, and the moves that they make."""
    traces = read.load_traces(database, graph).only(where)
    paths = traces.paths if level == "cluster" else traces.spans[level].labels
    met, items = np.unique(paths.items, return_inverse=True)
    edges = count_pairs(RaggedArray(items, paths.bounds))
    edges["probability"] = edges["count"] / np.bincount(items)[edges["source"]]
    edges["cost"] = 1e-9 - np.log(edges["probability"])
    if direction == "backward":
        edges = edges.rename(columns={"source": "target", "target": "source"})
    nodes = traces.clusters if level == "cluster" else traces.nodes[level]
    database.read(
        "project_level",
        projection=name,
        graph=graph.name,
        level=level,
        ids=nodes["id"].iloc[met].tolist(),
        edges=edges[edges["source"] != edges["target"]].to_dict("records"),
        undirected=direction == "both",
    )
