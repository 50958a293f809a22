"""Rollouts: filter them, and read one, or two side by side."""

from typing import Any

import pandas as pd
import streamlit as st

from cotgraph.dashboard.components import address, choosers, grid, text_view
from cotgraph.data.arrays import Traces
from cotgraph.graph import Graph
from cotgraph.text import shorten

_CLUSTERS_OFFERED = 1000


def show(graph: Graph) -> None:
    traces = graph.traces()
    first, marked = address.number("rollout", len(traces.rollouts)), address.number("step", 10**9)
    finder = st.expander("Find a rollout", expanded=marked is None)
    left, right = st.columns(2, gap="large")
    with left:
        level = choosers.coarse_level(traces, "Colour steps by")
    with right:
        other = address.select(
            "Beside it", "beside", {"": "no other rollout"} | choosers.rollout_names(traces)
        )
    with finder:
        chosen = _finder(graph, level)
    if first is None and chosen.empty:
        return
    columns = st.columns(2 if other else 1, gap="large")
    with columns[0]:
        text_view.rollout(
            graph, int(chosen["ordinal"].iloc[0]) if first is None else first, level, marked
        )
    if other:
        with columns[1]:
            text_view.rollout(graph, int(other), level)


def _finder(graph: Graph, level: str) -> pd.DataFrame:
    traces = graph.traces()
    left, right = st.columns([1, 3])
    with right:
        members = traces.members(choosers.group(traces))
    if "answer" in traces.properties:
        with left:
            answer = address.select(
                "Answer", "answer", {"": "any"} | choosers.values(traces, "answer")
            )
        members &= traces.members({"answer": answer} if answer else None)
    chosen = _filtered(graph, traces.rollouts[members], level)
    st.caption(f"{len(chosen):,} of {len(traces.rollouts):,} rollouts. Click one to read it.")
    grid.table(
        chosen.drop(columns="prompt"),
        "rollouts",
        on_row=lambda row: address.put(rollout=row["ordinal"], step=None),
        rows=5,
    )
    return chosen


def _filtered(graph: Graph, rollouts: pd.DataFrame, level: str) -> pd.DataFrame:
    left, right = st.columns([1, 3])
    with left:
        pattern = address.text("Algorithm contains, as in 1 > 0 > 1", "pattern")
    with right:
        through = address.select_many(
            "Passes through these clusters, in order", "through", _offered(graph.traces())
        )
    everything: dict[str, Any] = {"limit": len(graph.traces().rollouts), "max_rows": None}
    if pattern:
        matching = graph.query(
            "rollouts_matching",
            pattern=pattern,
            exact=address.get("exact") == "1",
            level=level,
            **everything,
        )
        rollouts = rollouts[rollouts["ordinal"].isin(matching["ordinal"])]
        with left:
            address.toggle("It is the whole algorithm", "exact")
    if through:
        passing = graph.query("rollouts_through", clusters=through, **everything)
        rollouts = rollouts[rollouts["ordinal"].isin(passing["ordinal"])]
    return rollouts


def _offered(traces: Traces) -> dict[str, str]:
    """The largest clusters, and any that the address names."""
    clusters = traces.clusters
    offered = (clusters.index < _CLUSTERS_OFFERED) | clusters["id"].astype(str).isin(
        st.query_params.get_all("through")
    )
    return {
        str(at): f"{at} · {shorten(text, 90)}" for at, text in clusters.loc[offered, "text"].items()
    }
