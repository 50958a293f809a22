"""What an export needs of many graphs, beyond their rollouts and tags, in one read."""

from collections.abc import Sequence
from typing import NamedTuple

from cotgraph.data.records import Strategy
from cotgraph.data.settings import LOCAL_JUDGES
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import StoredGraph


class GraphLabels(NamedTuple):
    strategies: list[Strategy]
    theme_names: dict[int, str]
    """Only those that a user or a language model gave."""
    cluster_themes: list[int]
    cluster_paths: list[list[int]]
    """Empty if the graph is not clustered."""
    prefixes: Rows
    verdicts: list[tuple[str, str, bool]]
    """Two texts, and whether they mean the same. Only those that a language model was paid for."""


def load_for_export(database: Database, graphs: Sequence[StoredGraph]) -> list[GraphLabels]:
    return [
        GraphLabels(
            [
                Strategy(each["id"], each["description"], tuple(each["cues"]))
                for each in row["strategies"]
            ],
            dict(row["theme_names"]),
            row["cluster_themes"],
            row["cluster_paths"],
            row["prefixes"],
            row["verdicts"],
        )
        for row in database.read(
            "load_for_export", builds=[graph.build for graph in graphs], local=LOCAL_JUDGES
        )
    ]
