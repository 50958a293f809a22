"""Cluster: its wordings, its outcomes, its neighbours, its rollouts, and why it was merged."""

from functools import partial

import numpy as np
import streamlit as st

from cotgraph.dashboard.components import address, grid, links, page
from cotgraph.data.records import NO_ANSWER
from cotgraph.graph import Graph
from cotgraph.levels import CLUSTER
from cotgraph.text import percent

_MOST_STEPS = 500


def show(graph: Graph) -> None:
    clusters = graph.traces().clusters
    chosen = address.number("cluster", len(clusters))
    if chosen is not None:
        st.button(
            "Search the clusters",
            on_click=address.go,
            args=("Cluster",),
            type="tertiary",
            icon=":material/search:",
        )
        _detail(graph, chosen)
    else:
        if address.get("cluster"):
            page.say(f"There is no cluster {address.get('cluster')}.", "problem")
        _search(graph)


def _search(graph: Graph) -> None:
    left, middle, right = st.columns([3, 2, 2])
    with left:
        text = address.text("Steps that contain", "search")
    if text:
        found = graph.query("search", text=text, limit=200)
    else:
        orders = {"size": "most rollouts", "low": "surest outcome", "high": "most mixed outcome"}
        with middle:
            is_graded = "correct" in graph.traces().properties
            order = address.select("Sort by", "order", orders) if is_graded else "size"
        if order == "size":
            found = graph.query("top_clusters", limit=200)
        else:
            with right:
                least = address.amount("Fewest graded rollouts", "least", 100_000, 5)
            found = graph.query("clusters_by_entropy", order=order, min_rollouts=least, limit=200)
    st.caption("The first 200 at most.")
    grid.table(found, "clusters", on_row=links.to_cluster, rows=18)


def _detail(graph: Graph, chosen: int) -> None:
    traces = graph.traces()
    cluster = traces.clusters.iloc[chosen]
    page.say(cluster["text"], "title")
    page.say(
        f"Cluster {chosen} · role: {cluster['role']} · theme: {traces.names('theme')[cluster['theme']]}"
    )
    figures = {"Rollouts": f"{cluster['rollouts']:,}", "Steps": f"{cluster['steps']:,}"}
    if cluster["graded"]:
        figures |= {
            f"Right, of {cluster['graded']:,} graded": percent(cluster["p_correct"]),
            "Not graded": f"{cluster['rollouts'] - cluster['graded']:,}",
        }
    for column, (label, value) in zip(st.columns(5), figures.items(), strict=False):
        column.metric(label, value)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        st.subheader("Wordings")
        grid.table(
            graph.query("cluster_wordings", cluster=chosen, limit=_MOST_STEPS),
            "wordings",
            rows=7,
            part=0.65,
        )
    with right:
        st.subheader("Outcomes")
        grid.table(
            graph.query("answers", cluster=chosen),
            "outcomes",
            on_row=lambda row: links.to_item(
                CLUSTER.name, chosen, cluster["text"], answer=row["answer"]
            ),
            rows=7,
        )
    st.subheader("Rollouts through it")
    if cluster["steps"] > _MOST_STEPS:
        st.caption(f"These are {_MOST_STEPS} of its {cluster['steps']:,} steps.")
    steps = graph.query("cluster_steps", cluster=chosen, limit=_MOST_STEPS)
    grid.table(
        steps,
        "steps",
        on_row=links.to_rollout,
        columns=["ordinal", "model", "index", "text", "answer", "correct"],
        rows=7,
    )
    for column, side in zip(st.columns(2, gap="medium"), ("before", "after"), strict=True):
        with column:
            st.subheader(f"What comes {side}")
            near = graph.query(f"{side}_cluster", cluster=chosen, limit=50)
            grid.table(
                near,
                side,
                on_row=partial(_to_neighbour, graph, chosen, side),
                columns=["rollouts", "share", "text"],
                rows=7,
                part=0.48,
            )
    verdicts = graph.query("verdicts", cluster=chosen, limit=_MOST_STEPS)
    if len(verdicts):
        st.subheader("The judge's verdicts")
        grid.table(
            verdicts,
            "verdicts",
            on_row=lambda row: address.go("Cluster", cluster=row["other_cluster"]),
            rows=7,
        )


def _to_neighbour(graph: Graph, chosen: int, side: str, row: page.Row) -> None:
    """To the rollouts that take that step, also from the start or to an answer."""
    traces = graph.traces()
    texts = [traces.clusters["text"][chosen], row["text"]]
    after = side == "after"
    title = " → ".join(texts if after else texts[::-1])
    if row["cluster"] is not None:
        ends = [chosen, int(row["cluster"])]
        source, target = ends if after else ends[::-1]
        links.to_item(CLUSTER.name, source, title, then=target)
        return
    taking = np.array(
        [len(path) > 0 and path[-1 if after else 0] == chosen for path in traces.paths]
    )
    if after and "answer" in traces.properties:
        answers = traces.values("answer").fillna(NO_ANSWER)
        taking &= np.array([f"Answer: {each}" == row["text"] for each in answers])
    links.to_rollouts(np.flatnonzero(taking), title, kind=CLUSTER.name, item=chosen)
