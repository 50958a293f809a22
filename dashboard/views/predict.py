"""Predict: the estimate step by step along a prefix or a rollout, beside the evaluation."""

import pandas as pd
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, grid, links, page
from cotgraph.dashboard.controls import LABELS
from cotgraph.findings.finding import Group
from cotgraph.findings.groups import groupings
from cotgraph.findings.wording import terms
from cotgraph.graph import Graph
from cotgraph.plotting.charts import estimate_scene
from cotgraph.text import percent, shorten

_METHODS = ["calibrated", "window-lcs", "chunk-window"]


def show(graph: Graph) -> None:
    traces = graph.traces()
    targets = sorted(groupings(traces), key=lambda name: name not in ("correct", "answer"))
    if not targets:
        page.say("Every rollout ends alike, so there is nothing to predict.", "quote")
        return
    boxes = st.columns([1, 1, 2])
    with boxes[0]:
        target = address.select(LABELS["target"], "target", targets)
    with boxes[1]:
        method = address.select(LABELS["method"], "method", _METHODS)
    with boxes[2]:
        where = choosers.group(traces)
    left, right = st.columns([3, 2], gap="large")
    with left:
        picked = address.select(
            "Follow a rollout",
            "rollout",
            {"": "none: type a prefix"} | choosers.rollout_names(traces.rollouts),
        )
        prefix = ""
        if not picked:
            prefix = st.text_area("The reasoning so far", key="prefix", bind="query-params")
        options = {"method": method, "target": target, "where": where}
        if picked:
            prefix = graph.query("rollout", ordinal=picked)["reasoning"][0]
            st.caption("This rollout's own outcome is left out of what is learnt.")
            _steps(
                session.kept(graph, "explain", prefix=prefix, without=int(picked), **options),
                target,
            )
        elif prefix:
            [row] = session.kept(graph, "predict", prefix=prefix, **options).to_dict("records")
            _steps(session.kept(graph, "explain", prefix=prefix, **options), target)
            st.subheader("Most similar rollouts")
            grid.table(pd.DataFrame(row["similar"]), "similar", on_row=links.to_rollout)
        else:
            st.caption(
                "Type the start of a reasoning, or choose a rollout, to see how it will end."
            )
    with right:
        _evaluation(graph, method, target, where)


def _steps(steps: pd.DataFrame, target: str) -> None:
    if steps.empty:
        st.caption("There are no steps.")
        return
    last = steps.iloc[-1]
    outcome = f"such rollouts {terms.outcome(Group(target, shorten(last['value'], 60)))}"
    interval = (
        f" (95% interval {percent(last['low'])} to {percent(last['high'])})"
        if pd.notna(last["low"])
        else ""
    )
    page.say(f"{percent(last['estimate'])} chance that {outcome}{interval}", "title")
    base = steps["estimate"].iloc[0] - steps["change"].iloc[0]
    page.say(
        f"The base rate is {percent(base)}. "
        f"Steps that match no cluster: {steps['cluster'].isna().sum()} of {len(steps)}."
    )
    charts.show(estimate_scene(steps, outcome, base), "estimate")
    grid.table(
        steps,
        "steps",
        on_row=links.to_cluster,
        columns=["index", "estimate", "change", "text"],
        part=0.58,
    )


def _evaluation(graph: Graph, method: str, target: str, where: dict[str, list[str]]) -> None:
    st.subheader("How far to trust it")
    st.caption(
        "This predictor is scored on rollouts that it has not learnt from. "
        "On a large graph that takes minutes."
    )
    if not address.toggle("Evaluate", "evaluate"):
        return
    evaluation = session.kept(
        graph,
        "evaluation",
        target=target,
        where=where,
        methods=[method, "base-rate"],
    )
    st.caption(
        "Brier score: lower is better. Skill is the share of the base rate's error that is gone."
    )
    grid.table(evaluation.scores, "scores", columns=["method", "score", "low", "high", "skill"])
    from cotgraph.plotting.figures import evaluation_figure, render

    st.image(render(evaluation_figure(evaluation), "png"))
    with st.container(horizontal=True):
        charts.downloads(lambda: evaluation_figure(evaluation), "evaluation")
