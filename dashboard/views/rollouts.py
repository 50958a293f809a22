"""Rollouts: those that a click or a filter picks, with their passages, and one or two in full."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cotgraph.dashboard.components import address, choosers, findings, grid, links, page, text_view
from cotgraph.data.arrays import Bools, GraphTraces, Ints
from cotgraph.graph import Graph
from cotgraph.plotting.mosaic import colourings
from cotgraph.text import shorten

_CLUSTERS_OFFERED, _MOST_PASSAGES = 1000, 500
_FILTERS = {"answer", "by", "pattern", "through"}


def show(graph: Graph) -> None:
    traces = graph.traces()
    count, head = len(traces.rollouts), st.container()
    members, steps = links.picked(count), _places(graph)
    if steps is not None and not address.get("picked"):
        members = steps >= 0
    with st.expander("Filter", expanded=bool(_FILTERS & set(st.query_params))):
        chosen = traces.rollouts[members & _filter(graph)]
    with head:
        _heading(len(chosen), count)
    _list(graph, chosen, steps)
    first = address.number("rollout", count)
    if first is None and address.get("rollout"):
        page.say(
            f"There is no rollout {address.get('rollout')}. They run from 0 to {count - 1}.",
            "problem",
        )
    elif first is not None or len(chosen):
        _read(graph, int(chosen["ordinal"].iloc[0]) if first is None else first, chosen, steps)


def _places(graph: Graph) -> Ints | None:
    """Where each rollout has the item of the address. An edge may bridge other nodes on its way."""
    kind, item = address.get("kind"), address.get("item")
    if (steps := findings.steps_of(graph, kind, item)) is None or not address.get("picked"):
        return steps
    later = findings.steps_of(graph, kind, item.rpartition(" > ")[2])
    return steps if later is None else np.where(steps < 0, later, steps)


def _heading(shown: int, count: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        title = address.get("title")
        page.say(f"{shown:,} of {count:,} rollouts" + f": {title}" * bool(title), "title")
        kind, item = address.get("kind"), address.get("item")
        if kind == "theme" and item.isdecimal():
            st.button(
                "Draw its clusters",
                on_click=address.go,
                args=("Graph",),
                kwargs={"level": "cluster", "theme": item},
            )
        if kind == "cluster" and item.isdecimal():
            st.button("Open the cluster", on_click=links.to_cluster, args=({"cluster": item},))
        if shown < count:
            st.button("Show all", on_click=address.go, args=("Rollouts",))


def _list(graph: Graph, chosen: pd.DataFrame, steps: Ints | None) -> None:
    table = chosen.drop(columns=["prompt", "expected", "problem"], errors="ignore").dropna(
        axis=1, how="all"
    )
    columns = None
    if steps is not None and len(chosen):
        first = chosen["ordinal"][:_MOST_PASSAGES].tolist()
        found = graph.query("steps_at", ordinals=first, indices=steps[first].tolist())
        table = table.merge(
            found.astype({"ordinal": int, "index": "Int64"}),
            "left",
            "ordinal",
            suffixes=("_property", ""),
        )
        columns = [
            name
            for name in ("ordinal", "answer", "correct", "before", "text", "model")
            if name in table
        ]
    more = f" The first {_MOST_PASSAGES} show their passage." * bool(
        columns and len(chosen) > _MOST_PASSAGES
    )
    st.caption(f"Click a row to read that rollout below.{more}")
    grid.table(
        table,
        "rollouts",
        on_row=lambda row: address.put(rollout=row["ordinal"], step=_step(steps, row["ordinal"])),
        columns=columns,
        rows=7 if columns else 4,
    )


def _step(steps: Ints | None, ordinal: int) -> int | None:
    return None if steps is None or steps[ordinal] < 0 else int(steps[ordinal])


def _read(graph: Graph, ordinal: int, chosen: pd.DataFrame, steps: Ints | None) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        colouring = address.select("Colour steps by", "level", colourings(graph.traces()))
    with right:
        others = choosers.rollout_names(chosen[chosen["ordinal"] != ordinal])
        other = address.select(
            "Beside it, from this list", "beside", {"": "no other rollout"} | others
        )
    marked = address.number("step", 10**9)
    columns = st.columns(2 if other else 1, gap="large")
    with columns[0]:
        marked = _step(steps, ordinal) if marked is None else marked
        text_view.rollout(graph, ordinal, colouring, marked, narrow=bool(other))
    if other:
        with columns[1]:
            text_view.rollout(graph, int(other), colouring, _step(steps, int(other)), narrow=True)


def _filter(graph: Graph) -> Bools:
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
    boxes = st.columns([1, 2, 3])
    with boxes[0]:
        level = choosers.coarse_level(traces, "A sequence of", "of")
    with boxes[1]:
        longest = max(traces.spans[level].labels, key=len)
        example = " > ".join(traces.ids(level)[at] for at in longest[:2])
        pattern = address.text("that it goes through, in a row", "pattern", f"such as {example}")
        exact = bool(pattern) and address.toggle("And through no others", "exact")
    with boxes[2]:
        through = address.select_many(
            "Passes through these clusters, in order", "through", _offered(traces)
        )
    everything: dict[str, Any] = {"limit": len(traces.rollouts) + 1, "max_rows": None}
    ordinals = traces.rollouts["ordinal"].to_numpy()
    if pattern:
        matching = graph.query(
            "rollouts_matching", pattern=pattern, exact=exact, level=level, **everything
        )
        members &= np.isin(ordinals, matching["ordinal"])
    if through:
        members &= np.isin(
            ordinals, graph.query("rollouts_through", clusters=through, **everything)["ordinal"]
        )
    return members


def _offered(traces: GraphTraces) -> dict[str, str]:
    """The largest clusters, and any that the address names."""
    clusters = traces.clusters
    named = [
        int(each)
        for each in st.query_params.get_all("through")
        if each.isdecimal() and len(each) < 12
    ]
    offered = (clusters.index < _CLUSTERS_OFFERED) | clusters.index.isin(named)
    return {
        str(at): f"{at} · {shorten(text, 90)}" for at, text in clusters.loc[offered, "text"].items()
    }
