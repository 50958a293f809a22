"""Compare: two groups on one layout, their difference, and the table of effects."""

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, choosers, flow_chart, grid, links, page
from cotgraph.graph import Graph


def show(graph: Graph) -> None:
    traces = graph.traces()
    if not choosers.groupings(traces):
        page.say(
            "These rollouts differ in no property, so there are no groups. Add another model's with "
            "cotgraph ingest --append, or a judged property with cotgraph label.",
            "quote",
        )
        return
    left, right = st.columns([3, 1])
    with left:
        by, names = choosers.groups(traces, 2)
    with right:
        level = address.select("Level", "level", [*sorted(traces.spans), "cluster"])
    flow = session.kept(graph, "flow", level=level, max_nodes=20, max_answers=3, max_edges=36)
    parts = [flow.of(traces.members({by: name})) for name in names]
    flow_chart.side_by_side(names, parts, lambda part: flow_chart.by_outcome(part, traces))
    st.caption(
        "Both pictures share one order, that of all rollouts, and back edges run against it."
    )
    st.subheader("Their difference")
    flow_chart.draw(
        flow,
        flow_chart.by_difference(flow, parts[0], parts[1], names),
        "difference",
        on_edge=links.to_edge,
    )
    flow_chart.hidden(flow)
    st.subheader("Groups")
    grid.table(
        graph.groups(by),
        "groups",
        on_row=lambda row: address.go("Rollouts", by=by, value=row["group"]),
    )
    _effects(graph, by, names)


def _effects(graph: Graph, by: str, names: list[str]) -> None:
    st.subheader("Effects")
    with st.container(horizontal=True):
        every = address.toggle("Also those that are not significant", "every")
        pool = address.toggle("Pool all models and prompts", "pool")
    effects = session.kept(graph, "compare", by=by, pool=pool)
    page.say(
        f"{effects['significant'].sum():,} of {effects['q'].count():,} tests are significant. An effect is "
        "the named group's rate less that of all other groups. Click a row to read its text."
    )
    rates = [column for name in dict.fromkeys(names) if (column := f"rate_{name}") in effects]
    grid.table(
        effects if every else effects[effects["significant"]],
        "effects",
        on_row=links.to_finding,
        columns=["level", "text", *rates, "group", "effect", "low", "high", "q", "length_explains"],
        rows=12,
    )
