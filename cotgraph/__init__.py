"""Global chain-of-thought analysis: many rollouts of one prompt, as a graph in Neo4j.

with cotgraph.connect() as workspace:
    graph = workspace.ingest("cubes.jsonl")
    graph.query("top_clusters")
"""

import importlib
from typing import TYPE_CHECKING

from cotgraph.data.records import Rollout
from cotgraph.errors import CotgraphError
from cotgraph.llm.endpoint import Endpoint

if TYPE_CHECKING:
    from cotgraph.api.graph import Graph
    from cotgraph.api.previewing import preview
    from cotgraph.api.querying import named_queries
    from cotgraph.api.sampling import Sampling, resample, sample
    from cotgraph.api.workspace import Workspace, connect

__all__ = [
    "CotgraphError",
    "Endpoint",
    "Graph",
    "Rollout",
    "Sampling",
    "Workspace",
    "connect",
    "named_queries",
    "preview",
    "resample",
    "sample",
]

# Imported on first use, so that the command line can show its help without loading pandas.
_MODULES = {
    "Graph": "graph",
    "Sampling": "sampling",
    "Workspace": "workspace",
    "connect": "workspace",
    "named_queries": "querying",
    "preview": "previewing",
    "resample": "sampling",
    "sample": "sampling",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'cotgraph' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cotgraph.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
