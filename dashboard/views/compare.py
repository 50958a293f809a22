"""Compare: two groups, and only those: what differs, their flows, and every test."""

from functools import partial

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, findings, grid, page
from cotgraph.dashboard.components.asking import Asked
from cotgraph.findings.groups import groupings
from cotgraph.graph import Graph
from cotgraph.plotting.flows import paint, paint_difference

_FINDINGS = 6


def show(graph: Graph) -> None:
    traces = graph.traces()
    if not groupings(traces):
        page.say(
            "These rollouts differ in no property, so there are no groups. "
            "Import can append another model's rollouts to this graph.",
            "quote",
        )
        return
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        by, names = choosers.groups(traces, 2)
    with right:
        asked = Asked("compare", by, tuple(names), pool=choosers.pool())
    where = {by: names}
    st.subheader("What differs")
    table = findings.differences(graph, asked, _FINDINGS)
    grid.groups(graph.groups(by, where=where), by)
    with st.columns(4)[0]:
        level = address.select("Draw the", "level", choosers.drawn_levels(traces))
    flow = session.kept(
        graph, "flow", level=level, where=where, max_nodes=20, max_answers=3, max_edges=36
    )
    parts = choosers.parts_of(flow, traces, by, names)
    charts.side_by_side(parts, partial(paint, traces))
    charts.flow(flow, paint_difference(parts), " against ".join(parts), "difference")
    findings.every_test(asked, table)
