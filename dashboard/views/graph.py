"""Graph: themes, the clusters of one theme, or all clusters; coloured, filtered and traced."""

from typing import Any

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, grid, links, page
from cotgraph.data.arrays import GraphTraces
from cotgraph.findings.finding import Group
from cotgraph.findings.groups import groupings
from cotgraph.findings.wording import terms
from cotgraph.graph import Graph
from cotgraph.levels import CLUSTER, ROLE, THEME
from cotgraph.plotting.flow_tables import Flow
from cotgraph.plotting.flows import Paint, paint, paint_difference, paint_share
from cotgraph.text import shorten

_MODES = {
    "all": "all rollouts",
    "one": "one group",
    "two": "two groups",
    "difference": "their difference",
}
_FILTERS = {"size", "nodes", "edges", "entropy", "length", "text", "plain", "loopless", "trace"}


def show(graph: Graph) -> None:
    traces = graph.traces()
    boxes = st.columns([2, 4, 2, 2])
    group_boxes = st.container()
    with boxes[0]:
        level = address.select("Draw the", "level", choosers.drawn_levels(traces), THEME.name)
    with boxes[1]:
        themes = dict(zip(traces.ids(THEME.name), traces.captions(THEME.name), strict=True))
        theme = (
            address.select("Theme", "theme", {"": "all"} | themes) if level == CLUSTER.name else ""
        )
    with boxes[2]:
        colouring = address.select("Colour by", "colour", _colourings(traces, level))
    with boxes[3]:
        mode = address.select("Show", "mode", _MODES) if groupings(traces) else "all"
    with st.expander("Filter and trace", expanded=bool(_FILTERS & set(st.query_params))):
        filters = _filters(traces, level, theme)
        picked = address.select_many(
            "Trace rollouts", "trace", choosers.rollout_names(traces.rollouts)
        )
    members = None
    if filters["length"]:
        members = traces.rollouts["steps"].between(*filters["length"]).to_numpy()
    by = ""
    groups: list[str] = []
    if mode != "all":
        with group_boxes:
            by, groups = choosers.groups(traces, 1 if mode == "one" else 2, members)
    traced = list(map(int, picked))
    flow = session.kept(
        graph, "flow", level=level, where={by: groups} if groups else None, **filters
    )
    parts = choosers.parts_of(flow, traces, by, groups)
    subject = " against ".join(parts) or graph.name
    if mode == "two":
        charts.side_by_side(parts, lambda part: _paint(traces, part, colouring), traced)
    else:
        painted = (
            paint_difference(parts) if mode == "difference" else _paint(traces, flow, colouring)
        )
        charts.flow(flow, painted, subject, "graph", traced=traced)
    tables = parts if len(parts) == 2 else {subject: flow}
    for column, (name, part), key in zip(
        st.columns(len(tables)), tables.items(), ("nodes", "others"), strict=False
    ):
        with column:
            _nodes(part, name, key, 1 / len(tables))


def _nodes(flow: Flow, subject: str, key: str, width: float) -> None:
    page.say(f"{terms.capital(subject)} ({flow.members.sum():,})", "heading")
    inner = flow.nodes.assign(node=flow.nodes.index)[flow.nodes["kind"] == flow.level]
    grid.table(
        inner.sort_values("rollouts", ascending=False, kind="stable"),
        key,
        on_row=lambda row: links.from_flow(flow, subject, {"nodes": [row["node"]]}),
        columns=["text", "rollouts", "share", "accuracy"],
        part=width,
    )


def _filters(traces: GraphTraces, level: str, theme: str) -> dict[str, Any]:
    wide = level == CLUSTER.name and not theme
    left, middle, right = st.columns(3, gap="large")
    with left:
        size = address.amount("Fewest rollouts through a node", "size", len(traces.paths), 1)
        usual = 16 if theme else 60
        nodes = address.amount("Most nodes", "nodes", 5000, 150 if wide else usual)
        edges = address.amount("Most edges", "edges", 20_000, nodes * 2 if wide else 36)
    with middle:
        graded = "correct" in traces.properties
        entropy = (
            address.between("How mixed a node's outcomes are (entropy)", "entropy", 0.0, 1.0)
            if graded
            else None
        )
        lengths = traces.paths.lengths
        length = address.between(
            "Steps in a rollout", "length", int(lengths.min()), int(lengths.max())
        )
    with right:
        text = address.text("Node text contains", "text")
        plain = level == CLUSTER.name and address.toggle("Hide restatements of the prompt", "plain")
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


def _colourings(traces: GraphTraces, level: str) -> dict[str, str]:
    names = ["accuracy", "entropy"] if "correct" in groupings(traces) else []
    names += [THEME.name, ROLE.name] if level == CLUSTER.name else [level]
    shares = {key: f"share of {_named(group)}" for key, group in _groups(traces).items()}
    return {name: name for name in names} | shares


def _groups(traces: GraphTraces) -> dict[str, Group]:
    """The groups whose share can colour a node, by their names in an address."""
    return {
        f"{name}={value}": Group(name, value)
        for name in groupings(traces)
        for value in list(choosers.values(traces, name))[:12]
    }


def _named(group: Group) -> str:
    return terms.group(Group(group.property, shorten(str(group.value), 40)))


def _paint(traces: GraphTraces, flow: Flow, colouring: str) -> Paint:
    group = _groups(traces).get(colouring)
    if group is None:
        return paint(traces, flow, colouring)
    part = flow.of(traces.members({group.property: group.value}))
    return paint_share(flow, part, _named(group))
