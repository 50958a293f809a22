"""The seat of Leiden. It runs in the database, so the pipeline hands it in."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeAlias

from cotgraph.structure import Floats, Ints

Leiden: TypeAlias = Callable[
    [int, Ints, Ints, Floats], AbstractContextManager[Callable[[float], Ints]]
]
"""Takes a node count and undirected edges (sources, targets, weights). Gives, for as long as the
context lasts, a function from a resolution to each node's community, numbered from 0."""
