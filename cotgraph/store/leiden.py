"""Leiden, run by Neo4j Graph Data Science."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
from neo4j import exceptions

from cotgraph.data.arrays import Floats, Ints
from cotgraph.store.database import Database

_SEED = 42


@contextmanager
def leiden(
    database: Database, count: int, sources: Ints, targets: Ints, weights: Floats
) -> Iterator[Callable[[float], Ints]]:
    """Project an undirected graph, and yield a function from a resolution to its communities."""
    if not len(sources):
        yield lambda resolution: np.arange(count)
        return
    from graphdatascience import GraphDataScience

    database.require_gds()
    edges = pd.DataFrame({"sourceNodeId": sources, "targetNodeId": targets, "weight": weights})
    with database.explained():
        gds = GraphDataScience(
            database.driver,
            aura_ds=False,
            database=database.connection.database,
            arrow=False,
            show_progress=False,
        )
        # One thread, a seed and a fixed order of nodes make the result repeat.
        with gds.graph.construct(
            f"cotgraph-{uuid.uuid4().hex}",
            pd.DataFrame({"nodeId": np.arange(count)}),
            edges.assign(relationshipType="LINK"),
            concurrency=1,
            undirected_relationship_types=["LINK"],
        ) as projection:

            def communities(resolution: float) -> Ints:
                try:
                    found = gds.leiden.stream(
                        projection,
                        gamma=resolution,
                        relationship_weight_property="weight",
                        random_seed=_SEED,
                        concurrency=1,
                        log_progress=False,
                    )
                except exceptions.Neo4jError as error:
                    # GDS throws this when its first pass moves no node.
                    if "NullPointerException" not in str(error):
                        raise
                    return np.arange(count)
                return pd.factorize(found.sort_values("nodeId")["communityId"])[0]

            yield communities
