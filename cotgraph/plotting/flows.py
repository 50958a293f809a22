"""The scene of a flow: its colours, its labels, and the rollouts traced on it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import GraphTraces
from cotgraph.findings.wording import terms
from cotgraph.plotting import colours, layout
from cotgraph.plotting.flow_tables import Flow
from cotgraph.plotting.scene import Dot, Key, Link, Scene, link_width
from cotgraph.text import caption, counted, percent, printable, shorten

MOST_ROWS = 36
"""A flow with no more nodes than this gives each a row of its own."""

_LONGEST_LABEL = 400
_MOST_NUMBERS = 4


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
    has_clusters = flow.level == levels.CLUSTER.name
    if colouring == levels.ROLE.name and has_clusters:
        names = dict(zip(traces.ids(colouring), traces.names(colouring), strict=True))
        return _named(flow.nodes["role"], names)
    level = levels.THEME.name if has_clusters else flow.level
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
    scale = colours.DIFFERENCE[::-1]
    at = (-0.5, 0, 0.5)
    texts = [f"more in {one}, by 50 points or more", "alike", f"more in {other}"]
    counts = [
        [terms.counts(size, part.members.sum()) for size in part.nodes["rollouts"]]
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
    is_staircase = len(flow.nodes) <= MOST_ROWS
    dots = _dots(flow, painted)
    links, keys = _links(flow, painted, dots, is_staircase, paired)
    notes = [f"Not shown: {'; '.join(flow.hidden)}."] if flow.hidden else []
    if flow.members[list(traced)].any():
        links = [link._replace(opacity=0.15) for link in links]
        notes.append("A traced rollout's moves are numbered in their order.")
    for at, ordinal in enumerate(traced):
        if flow.members[ordinal]:
            colour = colours.category(at + 2)  # The first two are much like right and wrong.
            links += _trace(flow, ordinal, colour, -0.2 - 0.12 * at)
            keys.append(Key(colour, f"rollout {ordinal}", 2.5))
        else:
            notes.append(f"Rollout {ordinal} is not among these rollouts, so it is not traced.")
    plural = terms.capital(levels.LEVELS[flow.level].plural)
    title = f"{plural} of {subject}: {counted(flow.members.sum(), 'rollout')}"
    arrange = layout.staircase if is_staircase else layout.network
    scene = arrange(title, dots, links, 640 if paired else 960)
    return replace(scene, legend=[*painted.legend, *keys], notes=notes)


def _trace(flow: Flow, ordinal: int, colour: str, bend: float) -> list[Link]:
    """A link for each move of a rollout, with the turns at which it is taken."""
    moves = [move for move in pairwise(flow.ways[ordinal].tolist()) if move[0] != move[1]]
    turns = defaultdict(list)
    for number, move in enumerate(moves, 1):
        turns[move].append(str(number))
    links = []
    for (source, target), numbers in turns.items():
        label = ", ".join(numbers[:_MOST_NUMBERS]) + ("…" if len(numbers) > _MOST_NUMBERS else "")
        tip = [f"Rollout {ordinal}", f"move {', '.join(numbers)} of {len(moves):,}"]
        about = {"ordinal": ordinal}
        links.append(Link(source, target, tip, 2.5, colour, bend=bend, about=about, label=label))
    return links


def _dots(flow: Flow, painted: Paint) -> list[Dot]:
    dots = []
    for at, node in enumerate(flow.nodes.to_dict("records")):
        is_inner = node["kind"] == flow.level
        text = shorten(node["text"], _LONGEST_LABEL)
        remark = painted.remarks[at] if painted.remarks else ""
        tip = [text, f"{counted(node['rollouts'], 'rollout')} ({percent(node['share'])})", remark]
        if is_inner and node["graded"]:
            tip.append(f"{percent(node['accuracy'])} right, of {node['graded']:,} graded")
        if node["kind"] in (levels.THEME.name, levels.STRATEGY.name):
            text = caption(node["id"], text)
        elif not is_inner:
            if node["kind"] == "answer":
                text = f"Answer: {text}"
            text = {True: "✓ ", False: "✗ "}.get(node["correct"], "") + text
        dot = Dot(
            x=0,
            y=0,
            size=round(8 + 22 * node["share"] ** 0.5, 1),
            colour=painted.fills[at] if is_inner or remark else colours.outcome(node["correct"]),
            tip=tip,
            label=f"{printable(text)}  ({remark or format(node['rollouts'], ',')})",
            square=not is_inner,
            opacity=1 if node["rollouts"] else 0.25,
            about={"nodes": [at]},
        )
        dots.append(dot)
    return dots


def _links(
    flow: Flow, painted: Paint, dots: Sequence[Dot], is_staircase: bool, paired: bool
) -> tuple[list[Link], list[Key]]:
    """The edges that are taken, and the legend of their widths."""
    edges = flow.edges.assign(colour=painted.strokes or None).query("count > 0 & source != target")
    heaviest = 1.0 if paired else edges["share"].max()
    links = []
    for edge in edges.to_dict("records"):
        ends = [edge["source"], edge["target"]]
        weight = edge["share"] / heaviest
        back = bool(edge["back"] and is_staircase)
        bend = 0.1
        if is_staircase:
            bend = 0.55 if back else -0.28
        link = Link(
            edge["source"],
            edge["target"],
            tip=[
                " → ".join(shorten(dots[end].tip[0], 60) for end in ends),
                f"{counted(edge['rollouts'], 'rollout')}, {counted(edge['count'], 'time')} in all",
            ],
            width=link_width(weight),
            colour=edge["colour"] or (colours.BACK_EDGE if back else colours.EDGE),
            opacity=round((0.45 if is_staircase else 0.3) + 0.45 * weight, 2),
            bend=bend,
            dashed=back,
            about={"nodes": ends},
        )
        links.append(link)
    keys = [
        Key(
            colours.EDGE,
            f"taken by {percent(heaviest * weight)} of the rollouts",
            link_width(weight),
        )
        for weight in (1, 0.25)
    ]
    if any(link.dashed for link in links):
        colour = colours.EDGE if painted.strokes else colours.BACK_EDGE
        keys.append(Key(colour, "back edge: against the usual order", 2, dashed=True))
    return links, keys
