"""Rollouts: those that a click or a filter picks, with their passages, and one or two in full."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cotgraph import levels
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, choosers, grid, links, page, selection, text_view
from cotgraph.dashboard.components.selection import Selection
from cotgraph.dashboard.session import Opened
from cotgraph.data.arrays import Bools, GraphTraces, Traces
from cotgraph.graph import Graph
from cotgraph.plotting.mosaic import colourings
from cotgraph.text import counted, shorten

_CLUSTERS_OFFERED = 1000
_MOST_PASSAGES = 500
_FILTERS = {"answer", "grade", "by", "pattern", "through"}
_GRADES = {"": "any", "true": "right", "false": "wrong"}
_PASSAGE_COLUMNS = ("ordinal", "answer", "correct", "before", "text", "model")


def show(opened: Opened) -> None:
    traces = session.labels(opened)
    chosen = selection.in_address(opened)
    head = st.container()
    with st.expander("Filter", expanded=bool(_FILTERS & set(st.query_params))):
        passes = _filter(opened, traces)
    listed = traces.rollouts[passes & np.isin(traces.rows, chosen.rows)]
    with head:
        _heading(chosen.title, len(listed), len(traces.rows))
    _list(opened, traces, listed, chosen)
    row = _named_row(traces)
    if row is None and address.get("rollout"):
        page.say(f"There is no rollout {address.get('rollout')}.", "problem")
    elif row is not None:
        _read(opened, traces, row, listed, chosen)
    elif len(listed):
        _read(opened, traces, int(listed.index[0]), listed, chosen)


def _named_row(traces: Traces) -> int | None:
    """A study's rows move when rollouts are appended, so a link names the problem and the ordinal."""
    rollouts = traces.rollouts
    is_named = rollouts["ordinal"] == address.number("rollout", len(rollouts))
    if "graph" in rollouts:
        is_named &= rollouts["graph"] == address.get("problem")
    return int(is_named.argmax()) if is_named.any() else None


def _heading(title: str, shown: int, count: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        page.say(f"{shown:,} of {counted(count, 'rollout')}", "title")
        kind = address.get("kind")
        item = address.get("item")
        is_node = item.isdecimal() and not address.get("then")
        if kind == levels.THEME.name and is_node:
            st.button(
                "Draw its clusters",
                on_click=address.go,
                args=("Graph",),
                kwargs={"level": levels.CLUSTER.name, "theme": item},
            )
        if kind == levels.CLUSTER.name and is_node:
            st.button("Open the cluster", on_click=links.to_cluster, args=({"cluster": item},))
        if shown < count:
            st.button("Show all", on_click=address.go, args=("Rollouts",))
    if title:
        page.say(title, "heading")


def _list(opened: Opened, traces: Traces, listed: pd.DataFrame, chosen: Selection) -> None:
    table = listed.drop(columns=["prompt", "expected", "problem"], errors="ignore")
    table = table.dropna(axis=1, how="all")
    if not isinstance(opened, Graph):  # Of a study, this only says whether a problem has cues.
        table = table.drop(columns="algorithm", errors="ignore")
    columns = [name for name in ("graph", "ordinal") if name in table]
    columns += [name for name in table.columns if name not in columns]
    places = chosen.places and chosen.places.among(listed.index[:_MOST_PASSAGES].to_numpy())
    has_clusters = isinstance(traces, GraphTraces)
    if places and places.steps is not None and len(listed) and has_clusters:
        found = opened.query(
            "steps_at", ordinals=places.rollouts.tolist(), indices=places.steps.tolist()
        )
        found = found.astype({"ordinal": int}).drop(columns="index")
        table = table.merge(found, "left", "ordinal", suffixes=("_property", ""))
        columns = [name for name in _PASSAGE_COLUMNS if name in table]
        if len(listed) > _MOST_PASSAGES:
            st.caption(f"The first {_MOST_PASSAGES} show their passage.")
    grid.table(
        table,
        "rollouts",
        on_row=lambda row: address.put(**links.naming(row), step=None),
        columns=columns,
        rows=7,
    )


def _read(
    opened: Opened, traces: Traces, row: int, listed: pd.DataFrame, chosen: Selection
) -> None:
    others = listed.drop(index=row, errors="ignore")
    label = "Beside it, from this list"
    if "graph" in others:
        rollouts = traces.rollouts
        others = rollouts[rollouts["graph"] == rollouts["graph"][row]].drop(index=row)
        label = "Beside it, from its problem"
    left, right = st.columns(2, gap="large")
    with left:
        options = {name: name for name in session.derived(opened, colourings)} | {"-": "nothing"}
        is_plain = chosen.phrase is not None or not isinstance(opened, Graph)
        colouring = address.select("Colour steps by", "level", options, "-" if is_plain else None)
    with right:
        names = {"": "no other rollout"} | choosers.rollout_names(others)
        other = address.select(label, "beside", names)
    # Each of the two has its own name in the address for its marked step.
    shown = {"step": row, "beside_step": int(other)} if other else {"step": row}
    for column, (name, own) in zip(st.columns(len(shown), gap="large"), shown.items(), strict=True):
        with column, st.container(gap="xsmall"):
            text_view.rollout(
                opened,
                own,
                chosen,
                key=name,
                colouring=None if colouring == "-" else colouring,
                step=address.number(name, int(traces.lengths[own])),
                to_step=partial(_mark, name),
                narrow=bool(other),
            )


def _mark(name: str, index: int) -> None:
    address.put(**{name: index})


def _filter(opened: Opened, traces: Traces) -> Bools:
    answers, grades, groups = st.columns([2, 1, 5])
    with groups:
        members = traces.members(choosers.group(traces))
    if "answer" in traces.properties and isinstance(opened, Graph):
        with answers:
            options = {"": "any"} | choosers.values(traces, "answer")
            if answer := address.select("Answer", "answer", options):
                members &= traces.members({"answer": answer})
    if "correct" in traces.properties:
        with grades:
            if grade := address.select("Grade", "grade", _GRADES):
                members &= (traces.values("correct") == grade).to_numpy()
    if isinstance(opened, Graph) and isinstance(traces, GraphTraces):
        members &= _on_a_path(opened, traces)
    return members


def _on_a_path(graph: Graph, traces: GraphTraces) -> Bools:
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
    members = np.ones(len(traces.rows), bool)
    if pattern:
        found = graph.query(
            "rollouts_matching", pattern=pattern, exact=exact, level=level, **everything
        )
        members &= np.isin(traces.rows, found["ordinal"])
    if through:
        found = graph.query("rollouts_through", clusters=through, **everything)
        members &= np.isin(traces.rows, found["ordinal"])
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
