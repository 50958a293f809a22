"""A `graphdatascience` client on the store, with a projection of one graph."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from graphdatascience import Graph, GraphDataScience

from cotgraph.data.filter import Filter, Where
from cotgraph.store import projections
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph


@contextmanager
def client_with_projection(
    database: Database, graph: StoredGraph, level: str, direction: str, where: Where
) -> Iterator[tuple[GraphDataScience, Graph]]:
    with projections.projection_name(database) as name:
        projections.project_level(database, graph, name, level, direction, Filter.of(where))
        client = GraphDataScience(
            database.driver,
            aura_ds=False,
            database=database.connection.database,
            arrow=False,
            show_progress=False,
        )
        with closing(client):
            yield client, client.graph.get(name)
