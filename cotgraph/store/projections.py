"""GDS projections, which lie in the server's memory until someone drops them."""

import json
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from cotgraph.data.arrays import RaggedArray
from cotgraph.data.filter import Filter
from cotgraph.data.transitions import count_pairs
from cotgraph.errors import DatabaseError
from cotgraph.levels import CLUSTER, DRAWN_LEVELS, LEVELS, STRATEGY
from cotgraph.queries.catalog import Parameter
from cotgraph.store import parameters, read, writers
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

_ABANDONED_AFTER_SECONDS = 3600
_LEVEL = Parameter("level", "|".join(each.name for each in DRAWN_LEVELS), None, "what to project")
_DIRECTION = Parameter("direction", "forward|backward|both", None, "how its edges point")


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
        # A notebook may hold one for hours, so age counts only where its process cannot be seen.
        if writer and json.loads(writer)[0] == socket.gethostname():
            abandoned = not writers.may_live(writer, row["name"])
        else:
            abandoned = row["age"] > _ABANDONED_AFTER_SECONDS
        if abandoned:
            database.read("drop_projection", projection=row["name"])


def project_level(
    database: Database,
    graph: StoredGraph,
    name: str,
    level_name: object,
    direction: object,
    where: Filter,
) -> None:
    """Project the nodes of a level that some rollouts meet, and the moves that they make."""
    level = LEVELS[str(_LEVEL.convert(level_name))]
    _DIRECTION.convert(direction)
    if level is STRATEGY:
        parameters.require_strategies(graph)
    if level is CLUSTER:
        clustered = read.load_traces(database, graph).only(where)
        paths = clustered.paths
        nodes = clustered.clusters
    else:
        traces = read.load_labels(database, graph).only(where)
        paths = traces.spans[level.name].labels
        nodes = traces.nodes[level.name]
    met, items = np.unique(paths.items, return_inverse=True)
    edges = count_pairs(RaggedArray(items, paths.bounds))
    edges["probability"] = edges["count"] / np.bincount(items)[edges["source"]]
    edges["cost"] = 1e-9 - np.log(edges["probability"])
    if direction == "backward":
        edges = edges.rename(columns={"source": "target", "target": "source"})
    database.read(
        "project_level",
        projection=name,
        graph=graph.name,
        level=level.name,
        ids=nodes["id"].iloc[met].tolist(),
        edges=edges[edges["source"] != edges["target"]].to_dict("records"),
        undirected=direction == "both",
    )
