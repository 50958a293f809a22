"""Where the nodes of a flow go, and what they are called. Both axes run from 0 to 1, y downward."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cotgraph.analysis.flows import Flow
from cotgraph.data.arrays import Floats
from cotgraph.data.cache import Cache, digest
from cotgraph.text import caption, printable, shorten

MOST_ROWS = 36
"""A flow with no more nodes than this gives each a row of its own, so that labels never overlap."""

_graphviz = threading.Lock()


def in_rows(flow: Flow) -> bool:
    return len(flow.nodes) <= MOST_ROWS


def place(flow: Flow) -> Floats:
    """Down a staircase from the start to the answers; a larger flow by Graphviz's sfdp."""
    if not in_rows(flow):
        return sfdp(len(flow.nodes), flow.edges[["source", "target"]].to_numpy().tolist())
    rows = np.arange(len(flow.nodes))
    first_answer = int((~flow.nodes["kind"].str.startswith("answer")).sum())
    return np.column_stack([np.minimum(rows / first_answer, 1), rows / rows[-1]])


def labels(flow: Flow, width: int) -> list[str]:
    found = []
    for node in flow.nodes.to_dict("records"):
        text = node["text"]
        if node["kind"].startswith("answer"):
            mark = {True: "✓ ", False: "✗ "}.get(node["correct"], "")
            text = mark + (text if node["kind"] == "answers" else f"Answer: {text}")
        elif node["kind"] in ("theme", "strategy"):
            text = caption(node["id"], text)
        found.append(printable(shorten(text, width)))
    return found


def sfdp(count: int, edges: list[list[int]]) -> Floats:
    cache, key = Cache("layouts", "sfdp"), digest(count, edges)
    if (kept := cache.get(key)) is None:
        import pygraphviz

        # Coarsening in levels draws on a random state that the seed does not reach.
        graph = pygraphviz.AGraph(start=42, overlap="scale", levels=0, repulsiveforce=1.5)
        graph.add_nodes_from(range(count), shape="point")
        graph.add_edges_from(edges)
        with _graphviz_alone():
            graph.layout("sfdp")
        points = np.array([graph.get_node(n).attr["pos"].split(",") for n in range(count)], float)
        cache.put(key, kept := _start_on_the_left(points).tobytes())
    return np.frombuffer(kept).reshape(-1, 2)


@contextmanager
def _graphviz_alone() -> Iterator[None]:
    """Graphviz is not safe in threads, and its wheel reports a missing optional library as an error."""
    with _graphviz, Path(os.devnull).open("w") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)


def _start_on_the_left(points: Floats) -> Floats:
    """Turned so that the last node, an answer, lies to the right of the first."""
    plane = points[:, 0] + 1j * points[:, 1]
    plane = plane * np.exp(-1j * np.angle(plane[-1] - plane[0]))
    turned = np.column_stack([plane.real, plane.imag])
    return np.asarray((turned - turned.min(axis=0)) / np.maximum(np.ptp(turned, axis=0), 1e-9))
