"""The scene of a flow: its colours, its labels, and the rollouts traced on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces
from cotgraph.findings.sentences import counts as counted
from cotgraph.plotting import colours, layout
from cotgraph.plotting.flow_tables import Flow
from cotgraph.plotting.scene import Dot, Key, Link, Scene
from cotgraph.text import caption, percent, printable, shorten

MOST_ROWS = 36
"""A flow with no more nodes than this gives each a row of its own."""

_LONGEST_LABEL = 400
_PLURAL = {"theme": "Themes", "strategy": "Strategies", "cluster": "Clusters", "role": "Roles"}


class Paint(NamedTuple):
    """A colour for each node and what the colours mean.

    A difference also has a remark in place of each node's count, and a colour for each edge.
    """

    fills: Sequence[str]
    legend: Sequence[Key]
    remarks: Sequence[str] = ()
    strokes: Sequence[str] = ()


def paint(traces: GraphTraces, flow: Flow, colouring: str | None = None) -> Paint:
    """By `accuracy`, `entropy`, `role` or the level's name. By default, accuracy if it varies."""
    colouring = colouring or ("accuracy" if flow.correct.nunique() > 1 else flow.level)
    if colouring == "accuracy":
        usual = float(np.clip(flow.correct.mean(), 0.01, 0.99))
        texts = [
            "none of its rollouts end right",
            f"{percent(usual)} do, as in the whole graph",
            "all do",
        ]
        return _scaled(flow.nodes["accuracy"], colours.ACCURACY, texts, (0, usual, 1))
    if colouring == "entropy":
        texts = ["its rollouts end alike (entropy 0)", "0.5", "half of them end right (1)"]
        return _scaled(flow.nodes["entropy"], colours.AMOUNT, texts)
    if colouring == "role" and flow.level == "cluster":
        return _named(
            flow.nodes["role"], dict(zip(traces.ids("role"), traces.names("role"), strict=True))
        )
    level = "theme" if flow.level == "cluster" else flow.level
    names = dict(zip(traces.ids(level), traces.captions(level), strict=True))
    if level == flow.level:
        return _named(flow.nodes["id"], names)._replace(legend=[])
    return _named(flow.nodes["theme"].astype("Int64").astype(str), names)


def paint_share(flow: Flow, part: Flow, group: str) -> Paint:
    """By the share of each node's rollouts that are in a group."""
    texts = [f"none of its rollouts are {group}", "half are", "all are"]
    return _scaled(part.nodes["rollouts"] / flow.nodes["rollouts"], colours.AMOUNT, texts)


def paint_difference(parts: Mapping[str, Flow]) -> Paint:
    """By which of two named groups passes each node and edge more often."""
    (one, first), (other, second) = parts.items()
    scale, at = colours.DIFFERENCE[::-1], (-0.5, 0, 0.5)
    texts = [f"more in {one}, by 50 points or more", "alike", f"more in {other}"]
    counts = [
        [counted(size, part.members.sum()) for size in part.nodes["rollouts"]]
        for part in (first, second)
    ]
    return _scaled(second.nodes["share"] - first.nodes["share"], scale, texts, at)._replace(
        remarks=[f"{a} against {b}" for a, b in zip(*counts, strict=True)],
        strokes=colours.shades(second.edges["share"] - first.edges["share"], scale, at),
    )


def _scaled(
    values: "pd.Series[float]",
    scale: Sequence[str],
    texts: Sequence[str],
    at: Sequence[float] = (0, 0.5, 1),
) -> Paint:
    return Paint(colours.shades(values, scale, at), list(map(Key, scale, texts)))


def _named(keys: "pd.Series[str]", names: Mapping[str, str]) -> Paint:
    shade = {key: colours.category(at) for at, key in enumerate(names)}
    legend = [Key(shade[key], name) for key, name in names.items() if key in set(keys)]
    return Paint([shade.get(key, colours.NEUTRAL) for key in keys], legend)


def flow_scene(
    flow: Flow, painted: Paint, subject: str, *, traced: Sequence[int] = (), paired: bool = False
) -> Scene:
    """A node's size and an edge's width show the share of rollouts.

    Args:
        flow: What to draw.
        painted: Its colours.
        subject: Whose flow it is, for the title.
        traced: The ordinals of rollouts whose paths are drawn on it.
        paired: It is one of two side by side, which are narrow and share one scale.
    """
    rows = len(flow.nodes) <= MOST_ROWS
    traced = [each for each in traced if flow.members[each]]
    dots = _dots(flow, painted)
    links, keys = _links(flow, painted, dots, rows, paired)
    if traced:
        links = [link._replace(opacity=0.15) for link in links]
    for at, ordinal in enumerate(traced):
        looks = ([f"Rollout {ordinal}"], 2.5, colours.category(at), 0.9, -0.2 - 0.07 * at)
        moves = dict.fromkeys(pairwise(flow.ways[ordinal].tolist()))
        links += [Link(a, b, *looks, about={"ordinal": ordinal}) for a, b in moves if a != b]
        keys.append(Key(colours.category(at), f"rollout {ordinal}", 2.5))
    title = f"{_PLURAL[flow.level]} of {subject}: {flow.members.sum():,} rollouts"
    scene = (layout.staircase if rows else layout.network)(
        title, dots, links, 640 if paired else 960
    )
    notes = [f"Not shown: {'; '.join(flow.hidden)}."] if flow.hidden else []
    return replace(scene, legend=[*painted.legend, *keys], notes=notes)


def _dots(flow: Flow, painted: Paint) -> list[Dot]:
    dots = []
    for at, node in enumerate(flow.nodes.to_dict("records")):
        inner, text = node["kind"] == flow.level, shorten(node["text"], _LONGEST_LABEL)
        remark = painted.remarks[at] if painted.remarks else ""
        tip = [text, f"{node['rollouts']:,} rollouts ({percent(node['share'])})", remark]
        if inner and node["graded"]:
            tip.append(f"{percent(node['accuracy'])} of {node['graded']:,} graded are right")
        if node["kind"] in ("theme", "strategy"):
            text = caption(node["id"], text)
        elif not inner:
            mark = {True: "✓ ", False: "✗ "}.get(node["correct"], "")
            text = mark + "Answer: " * (node["kind"] == "answer") + text
        label = f"{printable(text)}  ({remark or format(node['rollouts'], ',')})"
        colour = painted.fills[at] if inner or remark else colours.outcome(node["correct"])
        size, opacity = round(8 + 22 * node["share"] ** 0.5, 1), 1 if node["rollouts"] else 0.25
        dots.append(Dot(0, 0, size, colour, tip, label, not inner, opacity, {"nodes": [at]}))
    return dots


def _links(
    flow: Flow, painted: Paint, dots: Sequence[Dot], rows: bool, paired: bool
) -> tuple[list[Link], list[Key]]:
    """The edges that are taken, and the legend of their widths."""
    edges = flow.edges.assign(colour=painted.strokes or None).query("count > 0 & source != target")
    heaviest, links = 1.0 if paired else edges["share"].max(), []
    for edge in edges.to_dict("records"):
        ends, weight = [edge["source"], edge["target"]], edge["share"] / heaviest
        back = bool(edge["back"] and rows)
        link = Link(
            edge["source"],
            edge["target"],
            tip=[
                " → ".join(shorten(dots[end].tip[0], 60) for end in ends),
                f"{edge['rollouts']:,} rollouts, {edge['count']:,} times in all",
            ],
            width=_width(weight),
            colour=edge["colour"] or (colours.BACK_EDGE if back else colours.EDGE),
            opacity=round((0.45 if rows else 0.3) + 0.45 * weight, 2),
            bend=(0.55 if back else -0.28) if rows else 0.1,
            dashed=back,
            about={"nodes": ends},
        )
        links.append(link)
    keys = [
        Key(colours.EDGE, f"taken by {percent(heaviest * weight)} of the rollouts", _width(weight))
        for weight in (1, 0.25)
    ]
    if any(link.dashed for link in links):
        colour = colours.EDGE if painted.strokes else colours.BACK_EDGE
        keys.append(Key(colour, "back edge: against the usual order", 2, dashed=True))
    return links, keys


def _width(weight: float) -> float:
    return round(0.7 + 6 * weight, 2)
