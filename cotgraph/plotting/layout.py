"""Where dots and their labels go, so that no label is cut or covers another."""

import os
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from cotgraph.data.arrays import Floats
from cotgraph.data.cache import Cache, digest
from cotgraph.plotting.scene import CHARACTER, LINE, Dot, Link, Scene

_BESIDE = 34
"""The most characters on a line of a label in a network."""
_MOST_LABELS = 25
_graphviz = threading.Lock()


def network(title: str, dots: Sequence[Dot], links: Sequence[Link], width: int) -> Scene:
    """The dots spread out by Graphviz. The largest keep their labels, where those find room."""
    points = sfdp(len(dots), [[link.source, link.target] for link in links])
    height = 680
    room = 30 + CHARACTER * _BESIDE
    pixels = points * (width - 25 - room, height - 70)
    labels: dict[int, str] = {}
    taken = np.empty((0, 4))
    for at in sorted(range(len(dots)), key=lambda at: (not dots[at].square, -dots[at].size)):
        lines = textwrap.wrap(dots[at].label, _BESIDE)
        half = LINE * len(lines) / 2 + 3
        across = dots[at].size + 12 + 1.1 * CHARACTER * max(map(len, lines), default=0)
        box = np.array([*(pixels[at] - (0, half)), *(pixels[at] + (across, half))])
        clear = ((taken[:, :2] > box[2:]) | (taken[:, 2:] < box[:2])).any(axis=1).all()
        if clear and len(lines) <= 4 and len(labels) < _MOST_LABELS:
            labels[at] = "\n".join(lines)
            taken = np.vstack([taken, box])
    placed = [
        dot._replace(x=x, y=y, size=0.65 * dot.size, label=labels.get(at, ""))
        for at, (dot, (x, y)) in enumerate(zip(dots, points.round(5).tolist(), strict=True))
    ]
    frame = Scene(title=title, height=height, width=width, margins=(25, 35, room, 35))
    return replace(frame, dots=placed, links=links, crowded=True)


def staircase(title: str, dots: Sequence[Dot], links: Sequence[Link], width: int) -> Scene:
    """A row for each dot, as high as its label. The closing squares stand one under the other."""
    fit = min(int((width - 300) / CHARACTER), 80)
    labels = [textwrap.wrap(dot.label, fit) for dot in dots]
    heights = np.array([max(36, LINE * len(lines) + 12) for lines in labels])
    middles = heights.cumsum() - heights / 2 - heights[0] / 2
    stairs = 1 + sum(not dot.square for dot in dots)
    placed = [
        dot._replace(x=min(at / stairs, 1), y=middles[at] / middles[-1], label="\n".join(lines))
        for at, (dot, lines) in enumerate(zip(dots, labels, strict=True))
    ]
    bottom = 10 + heights[-1] / 2
    frame = Scene(title=title, height=int(22 + middles[-1] + bottom), width=width)
    return replace(frame, dots=placed, links=links, margins=(45, 22, 42 + CHARACTER * fit, bottom))


def sfdp(count: int, edges: list[list[int]]) -> Floats:
    cache = Cache("layouts", "sfdp")
    key = digest(count, edges)
    if (kept := cache.get(key)) is None:
        import pygraphviz

        # Coarsening in levels draws on a random state that the seed does not reach.
        graph = pygraphviz.AGraph(start=42, overlap="scale", levels=0, repulsiveforce=1.5)
        graph.add_nodes_from(range(count), shape="point")
        graph.add_edges_from(edges)
        with _graphviz_alone():
            graph.layout("sfdp")
        points = np.array([graph.get_node(n).attr["pos"].split(",") for n in range(count)], float)
        kept = _start_on_the_left(points).tobytes()
        cache.put(key, kept)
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
