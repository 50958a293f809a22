"""The community detection that a build calls. It runs in the database, so the caller passes it in."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeAlias

from cotgraph.data.arrays import Floats, Ints

Leiden: TypeAlias = Callable[
    [int, Ints, Ints, Floats], AbstractContextManager[Callable[[float], Ints]]
]
"""Takes a node count and undirected edges (sources, targets, weights). Gives, for as long as the
context lasts, a function from a resolution to each node's community, numbered from 0."""
