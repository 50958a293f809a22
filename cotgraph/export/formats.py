"""A level of a graph in the forms that other tools read."""

import re

import networkx as nx
import pandas as pd

from cotgraph.data.tables import to_rows
from cotgraph.plotting.flow_tables import Flow

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(flow: Flow) -> "nx.DiGraph[str]":
    """Nodes are named `start`, `<level>:<id>` and `answer:<value>`."""
    graph: nx.DiGraph[str] = nx.DiGraph(level=flow.level)
    nodes = flow.nodes.astype({"theme": "Int64"} if "theme" in flow.nodes else {})
    keys = ["start", *(nodes["kind"] + ":" + nodes["id"])[1:]]
    graph.add_nodes_from(zip(keys, _attributes(nodes.drop(columns="id")), strict=True))
    ends = flow.edges[["source", "target"]]
    for (source, target), fields in zip(
        ends.to_numpy(), _attributes(flow.edges.drop(columns=list(ends))), strict=True
    ):
        graph.add_edge(keys[source], keys[target], **fields)
    return graph


def as_graphml(graph: "nx.DiGraph[str]") -> bytes:
    """XML cannot hold most control characters, so those are spelled out."""
    text = "\n".join(nx.generate_graphml(graph, prettyprint=False))
    text = _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _attributes(table: pd.DataFrame) -> list[dict[str, object]]:
    return [
        {name: cell for name, cell in row.items() if cell is not None} for row in to_rows(table)
    ]
