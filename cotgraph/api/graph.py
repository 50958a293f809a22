"""A stored graph, and all that can be asked of it."""

from cotgraph.api.exporting import Exporting
from cotgraph.api.judging import Judging
from cotgraph.api.levels import Levels
from cotgraph.api.predicting import Predicting
from cotgraph.api.statistics import Statistics


class Graph(Levels, Statistics, Predicting, Judging, Exporting):
    """The rollouts of one problem, as a graph in Neo4j. Get one from a `Workspace`."""
