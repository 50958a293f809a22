"""Predict: the estimate step by step along a prefix or a rollout, beside the evaluation."""

import pandas as pd
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, grid, links, page
from cotgraph.graph import Graph
from cotgraph.plotting import colours
from cotgraph.text import percent, shorten

_METHODS = ["calibrated", "window-lcs", "chunk-window"]


def show(graph: Graph) -> None:
    traces = graph.traces()
    if not (
        targets := sorted(
            choosers.groupings(traces), key=lambda name: name not in ("correct", "answer")
        )
    ):
        page.say("Every rollout ends alike, so there is nothing to predict.", "quote")
        return
    boxes = st.columns([1, 1, 2])
    with boxes[0]:
        target = address.select("Predict", "target", targets)
    with boxes[1]:
        method = address.select("Method", "method", _METHODS)
    with boxes[2]:
        where = choosers.group(traces)
    left, right = st.columns([3, 2], gap="large")
    with left:
        picked = address.select(
            "Follow a rollout",
            "rollout",
            {"": "none: type a prefix"} | choosers.rollout_names(traces),
        )
        prefix = "" if picked else address.text("The reasoning so far", "prefix", lines=4)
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
    with right:
        _evaluation(graph, target, where)


def _steps(steps: pd.DataFrame, target: str) -> None:
    if steps.empty:
        st.caption("There are no steps.")
        return
    last = steps.iloc[-1]
    page.say(
        f"{percent(last['estimate'])} chance that {target} = {shorten(last['value'], 60)}", "title"
    )
    base = steps["estimate"].iloc[0] - steps["change"].iloc[0]
    page.say(
        f"The base rate is {percent(base)}. "
        f"{steps['cluster'].isna().sum()} of {len(steps)} steps match no cluster."
    )
    points = [
        {
            "value": [step["index"], step["estimate"]],
            "tooltip": charts.tooltip(
                f"{percent(step['estimate'])} after", shorten(step["text"], 300)
            ),
        }
        for step in steps.to_dict("records")
    ]
    line = {"type": "line", "data": points, "symbolSize": 6, "itemStyle": {"color": colours.RIGHT}}
    line["markLine"] = {
        "symbol": "none",
        "silent": True,
        "label": {"show": False},
        "data": [{"yAxis": base}],
        "lineStyle": {"color": colours.NEUTRAL},
    }
    spec = {
        "grid": {"left": 10, "right": 15, "top": 10, "bottom": 40},
        "xAxis": {
            "type": "value",
            "name": "step",
            "nameLocation": "middle",
            "minInterval": 1,
            "max": "dataMax",
        },
        "yAxis": {"type": "value", "min": 0, "max": 1, "axisLabel": {"formatter": "percent"}},
        "series": [line],
    }
    charts.show(spec, "estimate", 280)
    grid.table(
        steps,
        "steps",
        on_row=links.to_cluster,
        columns=["index", "estimate", "change", "text"],
        part=0.58,
    )


def _evaluation(graph: Graph, target: str, where: dict[str, str]) -> None:
    st.subheader("How far to trust it")
    st.caption(
        "Each method is scored on rollouts that it has not learnt from. On a large graph this takes minutes."
    )
    if not address.toggle("Evaluate", "evaluate"):
        return
    evaluation = session.kept(
        graph,
        "evaluation",
        target=target,
        where=where,
        methods=["calibrated", "window-lcs", "constant"],
    )
    st.caption(
        "Brier score: lower is better. Skill is the share of the base rate's error that is gone."
    )
    grid.table(evaluation.scores, "scores", columns=["method", "score", "low", "high", "skill"])

    def picture(kind: str) -> bytes:
        from cotgraph.plotting.figures import evaluation_figure, render

        return render(evaluation_figure(evaluation), kind)

    st.image(picture("png"))
    page.download("SVG", lambda: picture("svg"), "evaluation.svg")
