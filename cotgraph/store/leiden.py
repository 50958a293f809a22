"""Leiden, run by Neo4j Graph Data Science."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Floats, Ints
from cotgraph.errors import DatabaseError
from cotgraph.store.database import Database
from cotgraph.store.projections import projection_name


@contextmanager
def leiden(
    database: Database, count: int, sources: Ints, targets: Ints, weights: Floats
) -> Iterator[Callable[[float], Ints]]:
    """Project an undirected graph, and yield a function from a resolution to its communities."""
    if not len(sources):
        yield lambda resolution: np.arange(count)
        return
    degrees = np.bincount(sources, weights, count) + np.bincount(targets, weights, count)
    # Above this resolution, joining two lone nodes never raises the modularity.
    highest = (weights * degrees.sum() / (degrees[sources] * degrees[targets])).max()
    edges = {"sources": sources.tolist(), "targets": targets.tolist(), "weights": weights.tolist()}
    with projection_name(database) as name:
        database.read("project_links", projection=name, count=count, **edges)

        def communities(resolution: float) -> Ints:
            try:
                [row] = database.read("leiden", projection=name, resolution=resolution)
            except DatabaseError as error:
                # GDS throws this when its first pass moves no node.
                if "NullPointerException" in str(error) and resolution >= highest * (1 - 1e-9):
                    return np.arange(count)
                raise
            return pd.factorize(np.array(row["communities"]))[0]

        yield communities
