"""A stored graph, and all that can be asked of it."""

from cotgraph.api.levels import Levels
from cotgraph.api.statistics import Statistics


class Graph(Levels, Statistics):
    """The rollouts of one problem, as a graph in Neo4j. Get one from a `Workspace`."""
