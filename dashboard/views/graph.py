"""Graph: themes, the clusters of one theme, or all clusters; coloured, filtered and traced."""

from typing import Any

import streamlit as st

from cotgraph.analysis.flows import Flow
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, choosers, flow_chart, grid, links
from cotgraph.dashboard.components.flow_chart import Paint
from cotgraph.data.arrays import Traces
from cotgraph.graph import Graph
from cotgraph.plotting import colours
from cotgraph.text import shorten

_ROLES = {
    "restatement": "restates the prompt",
    "answer": "states an answer",
    "check": "checks",
    "other": "other",
}
_MODES = {
    "all": "all rollouts",
    "one": "one group",
    "two": "two groups",
    "difference": "their difference",
}


def show(graph: Graph) -> None:
    traces = graph.traces()
    boxes = st.columns([2, 4, 2, 2])
    with boxes[0]:
        level = address.select(
            "Level",
            "level",
            {"theme": "themes", "cluster": "clusters"}
            | ({"strategy": "strategies"} if "strategy" in traces.spans else {}),
        )
    with boxes[1]:
        themes = dict(zip(traces.ids("theme"), traces.captions("theme"), strict=True))
        theme = address.select("Theme", "theme", {"": "all"} | themes) if level == "cluster" else ""
    with boxes[2]:
        colouring = address.select("Colour by", "colour", _colourings(traces, level))
    with boxes[3]:
        mode = address.select("Show", "mode", _MODES) if choosers.groupings(traces) else "all"
    by, groups = _groups(traces, mode)
    with st.expander(
        "Filter and trace", expanded=any(name in st.query_params for name in _FILTER_NAMES)
    ):
        filters = _filters(traces, level, theme)
        traced = [
            int(each)
            for each in address.select_many(
                "Trace rollouts", "trace", choosers.rollout_names(traces)
            )
        ]
    where = {by: groups[0]} if mode == "one" else None
    flow = session.kept(graph, "flow", level=level, where=where, **filters)
    parts = [flow.of(traces.members({by: name})) for name in groups]
    if mode == "two":
        flow_chart.side_by_side(groups, parts, lambda part: _paint(traces, part, colouring), traced)
    else:
        paint = (
            flow_chart.by_difference(flow, parts[0], parts[1], groups)
            if mode == "difference"
            else _paint(traces, flow, colouring)
        )
        flow_chart.draw(flow, paint, "graph", traced=traced, on_edge=links.to_edge)
    flow_chart.hidden(flow)
    inner = flow.nodes[flow.nodes["kind"] == level].sort_values(
        "rollouts", ascending=False, kind="stable"
    )
    grid.table(
        inner,
        "nodes",
        on_row=links.to_node,
        columns=["text", "rollouts", "share", "graded", "accuracy", "entropy"],
    )


_FILTER_NAMES = (
    "size",
    "nodes",
    "edges",
    "entropy",
    "length",
    "text",
    "plain",
    "loopless",
    "trace",
)


def _filters(traces: Traces, level: str, theme: str) -> dict[str, Any]:
    wide = level == "cluster" and not theme
    left, middle, right = st.columns(3, gap="large")
    with left:
        size = address.amount("Fewest rollouts through a node", "size", 1, len(traces.paths), 1)
        nodes = address.amount("Most nodes", "nodes", 1, 5000, 150 if wide else 16 if theme else 60)
        edges = address.amount("Most edges", "edges", 1, 20_000, nodes * 2 if wide else 36)
    with middle:
        entropy = (
            address.between("Entropy", "entropy", 0.0, 1.0)
            if "correct" in traces.properties
            else None
        )
        lengths = traces.paths.lengths
        length = address.between(
            "Steps in a rollout", "length", int(lengths.min()), int(lengths.max())
        )
    with right:
        text = address.text("Node text contains", "text")
        plain = (
            address.toggle("Hide restatements of the prompt", "plain")
            if level == "cluster"
            else False
        )
        loopless = address.toggle("Collapse loops", "loopless")
    return {
        "theme": int(theme) if theme else None,
        "min_rollouts": size,
        "max_nodes": nodes,
        "max_edges": edges,
        "max_answers": 3,
        "entropy": entropy,
        "length": length,
        "text": text,
        "hide_restatements": plain,
        "collapse_loops": loopless,
    }


def _groups(traces: Traces, mode: str) -> tuple[str, list[str]]:
    if mode == "all":
        return "", []
    return choosers.groups(traces, 1 if mode == "one" else 2)


def _colourings(traces: Traces, level: str) -> dict[str, str]:
    graded = ["accuracy", "entropy"] * ("correct" in choosers.groupings(traces))
    own = ["theme", "role"] if level == "cluster" else [level]
    groups = {
        f"{name}={value}": f"share with {name} = {label}"
        for name in choosers.groupings(traces)
        for value, label in list(choosers.values(traces, name).items())[:12]
    }
    return {name: name for name in [*graded, *own]} | groups


def _paint(traces: Traces, flow: Flow, colouring: str) -> Paint:
    if colouring == "accuracy":
        return flow_chart.by_accuracy(flow)
    if colouring == "entropy":
        return flow_chart.by_scale(
            flow, flow.nodes["entropy"], colours.AMOUNT, "its rollouts end alike", "half end right"
        )
    if colouring == "role":
        shade = {
            role: colours.category(at if role != "other" else -1) for at, role in enumerate(_ROLES)
        }
        fills = [shade.get(role, colours.NEUTRAL) for role in flow.nodes["role"]]
        return Paint(
            colours.with_answers(flow.nodes, fills),
            [(shade[role], text) for role, text in _ROLES.items()],
        )
    if "=" not in colouring:
        return flow_chart.by_identity(flow, traces)
    name = next(name for name in choosers.groupings(traces) if colouring.startswith(f"{name}="))
    value = colouring.removeprefix(f"{name}=")
    share = flow.of(traces.members({name: value})).nodes["rollouts"] / flow.nodes["rollouts"]
    return flow_chart.by_scale(
        flow,
        share,
        colours.AMOUNT,
        f"none of its rollouts have {name} = {shorten(value, 40)}",
        "all do",
    )
