"""Compare: two groups, and only those: what differs, their flows, and every test."""

from functools import partial

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, findings, grid, links, page
from cotgraph.findings import sentences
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
        pool = address.toggle(
            "Pool", "pool", "Mix all models and prompts, in place of testing within each."
        )
    where = {by: names}
    st.subheader("What differs")
    with page.notes_after():
        effects = session.kept(graph, "compare", by=by, where=where, pool=pool)
        findings.of_groups(graph, effects, by, names, _FINDINGS)
    grid.table(
        grid.with_group_names(graph.groups(by, where=where), by),
        "groups",
        on_row=lambda row: address.go("Rollouts", by=by, value=row["value"]),
        columns=[
            "group",
            "rollouts",
            "graded",
            "accuracy",
            "low",
            "high",
            "unanswered",
            "truncated",
            "steps",
        ],
    )
    with st.columns(4)[0]:
        level = address.select("Draw the", "level", choosers.levels(traces))
    flow = session.kept(
        graph, "flow", level=level, where=where, max_nodes=20, max_answers=3, max_edges=36
    )
    parts = {sentences.group(by, name): flow.of(traces.members({by: name})) for name in names}
    charts.side_by_side(parts, partial(paint, traces))
    charts.flow(flow, paint_difference(parts), " against ".join(parts), "difference")
    st.subheader("Every test")
    every = address.toggle("Also those that are not significant", "every")
    page.say(
        "An effect is the named group's rate less the other's. Click a row to read its passages."
    )
    rates = [column for name in names if (column := f"rate_{name}") in effects]
    shown = effects[(effects["significant"] | every) & (effects["measure"] == "presence")]
    grid.table(
        shown,
        "effects",
        on_row=lambda row: links.to_item(
            "whole idea" if row["level"] == "idea" else row["level"],
            row["item"],
            row["text"],
            by=by,
            value=names,
        ),
        columns=["kind", "level", "text", *rates, "group", "effect", "low", "high", "q"],
        rows=12,
    )
