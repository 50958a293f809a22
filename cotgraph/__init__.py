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
    from cotgraph.causes.resample import resample
    from cotgraph.graph import Graph
    from cotgraph.ingest.preview import preview
    from cotgraph.sampling.run import sample
    from cotgraph.sampling.settings import Sampling
    from cotgraph.store.querying import named_queries
    from cotgraph.study import Study
    from cotgraph.workspace import Workspace, connect

__all__ = [
    "CotgraphError",
    "Endpoint",
    "Graph",
    "Rollout",
    "Sampling",
    "Study",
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
    "Sampling": "sampling.settings",
    "Study": "study",
    "Workspace": "workspace",
    "connect": "workspace",
    "named_queries": "store.querying",
    "preview": "ingest.preview",
    "resample": "causes.resample",
    "sample": "sampling.run",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'cotgraph' has no attribute {name!r}")
    return getattr(importlib.import_module(f"cotgraph.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
