"""Overview: the problem, how it was answered, the theme flow, and what stands out."""

import pandas as pd
import streamlit as st

from cotgraph.analysis.flows import main_answers
from cotgraph.analysis.strata import OUTCOMES
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, flow_chart, grid, links, page
from cotgraph.data import tables
from cotgraph.data.records import NO_ANSWER
from cotgraph.graph import Graph
from cotgraph.plotting import colours
from cotgraph.text import percent, shorten

_FINDINGS = 6
_ANSWERS = 6


def show(graph: Graph) -> None:
    traces = graph.traces()
    prompts = traces.rollouts["prompt"].dropna().value_counts()
    if len(prompts):
        page.say(prompts.index[0], "quote")
    if len(prompts) > 1:
        with st.expander(f"The other prompts ({len(prompts) - 1})"):
            for prompt in prompts.index[1:20]:
                page.say(prompt, "quote")
    _figures(graph)
    st.subheader("How the reasoning flows")
    st.caption(
        "Themes, each named by a typical step, with the rollouts that spend a while in it. "
        "Click one to see its steps."
    )
    flow = session.kept(graph, "flow", max_answers=3, max_edges=34)
    flow_chart.draw(flow, flow_chart.by_outcome(flow, traces), "themes", on_edge=links.to_edge)
    flow_chart.hidden(flow)
    by = next((name for name in choosers.groupings(traces) if name not in OUTCOMES), None)
    _groups(graph, by)
    st.subheader("Strongest forks")
    if {"correct", "answer"} & set(traces.properties):
        forks = session.kept(
            graph, "forks", target="correct" if "correct" in traces.properties else "answer"
        )
        columns = [
            "text",
            "way_text",
            "outcome",
            "way_rollouts",
            "way_rate",
            "other_rollouts",
            "other_rate",
            "q",
        ]
        _findings(
            forks, "forks", columns, "No step has ways out that end differently beyond chance."
        )
    else:
        st.caption("No rollout has an answer, so there is no outcome to fork on.")
    if by:
        st.subheader("Strongest differences")
        effects = session.kept(graph, "compare", by=by, pool=False)
        columns = ["level", "text", "group", "effect", "low", "high", "q", "length_explains"]
        _findings(
            effects[effects["significant"]],
            "differences",
            columns,
            "The groups differ in nothing beyond chance.",
        )


def _figures(graph: Graph) -> None:
    whole = graph.groups().iloc[0]
    figures = {
        "Rollouts": f"{whole['rollouts']:,}",
        "Right, of the graded": percent(whole["accuracy"]) if whole["graded"] else "not graded",
        "Unanswered": f"{whole['unanswered']:,}",
        "Cut off": f"{whole['truncated']:,}",
        "Steps in a rollout": f"{whole['steps']:.1f}",
        "Clusters": f"{len(graph.traces().clusters):,}",
    }
    for column, (label, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(label, value)
    if not whole["graded"]:
        page.say(
            "No rollout is graded. To see accuracy, ingest again with --expected ANSWER.", "problem"
        )
        return
    expected = f"The expected answer is {graph.expected}. " if graph.expected else ""
    page.say(
        f"{expected}Accuracy has a 95% interval of {percent(whole['low'])} to {percent(whole['high'])}."
    )


def _groups(graph: Graph, by: str | None) -> None:
    st.subheader("Answers")
    groups = graph.groups(by)
    answers = graph.query("answers", max_rows=None)
    _answer_bars(graph, by, groups["group"].tolist(), answers)
    grid.table(
        groups,
        "groups",
        on_row=lambda row: address.go("Rollouts", by=by, value=by and row["group"]),
        columns=[
            "group",
            "rollouts",
            "accuracy",
            "low",
            "high",
            "graded",
            "unanswered",
            "truncated",
            "steps",
            "too_small",
        ],
    )


def _answer_bars(graph: Graph, by: str | None, groups: list[str], answers: pd.DataFrame) -> None:
    traces = graph.traces()
    shown = tables.to_rows(main_answers(answers, "answer", _ANSWERS))
    given = traces.rollouts["answer"].fillna(NO_ANSWER)
    counts = pd.crosstab(traces.values(by).fillna(NO_ANSWER) if by else ["all"] * len(given), given)
    counts = counts.loc[groups]
    bars = [(row["answer"], row["correct"], counts[row["answer"]]) for row in shown]
    if len(shown) < len(answers):
        rest = answers[~answers["answer"].isin([row["answer"] for row in shown])]
        wrong = False if rest["correct"].eq(False).all() else None
        bars.append(("others", wrong, counts[rest["answer"]].sum(axis=1)))
    series = [
        {
            "type": "bar",
            "stack": "answers",
            "selectedMode": "single",
            "itemStyle": {
                "color": colours.outcome(correct),
                "borderColor": "#fff8",
                "borderWidth": 1,
            },
            "data": [
                {
                    "name": shorten(str(answer), 14) + " ✓" * (correct is True),
                    "value": count / total,
                    "label": {"show": count / total > 0.04, "formatter": "{b}", "color": "#000"},
                    "tooltip": charts.tooltip(
                        f"Answer: {answer}", f"{count:,} of {total:,} rollouts"
                    ),
                }
                for count, total in zip(column.tolist(), counts.sum(axis=1).tolist(), strict=True)
            ],
        }
        for answer, correct, column in bars
    ]
    spec = {
        "grid": {"left": 0, "right": 25, "top": 0, "bottom": 25},
        "xAxis": {"type": "value", "max": 1, "axisLabel": {"formatter": "percent"}},
        "yAxis": {
            "type": "category",
            "inverse": True,
            "data": [shorten(name, 36) for name in groups],
        },
        "series": series,
    }

    def clicked(kind: str, bar: int, group: int) -> None:
        address.go(
            "Rollouts",
            by=by,
            value=by and groups[group],
            answer=bars[bar][0] if bar < len(shown) else None,
        )

    charts.show(spec, "answers", 45 + 38 * len(groups), clicked)


def _findings(found: pd.DataFrame, name: str, columns: list[str], nothing: str) -> None:
    if found.empty:
        st.caption(nothing)
        return
    st.caption(
        f"The first {min(len(found), _FINDINGS)} of {len(found):,}. Click a row to read its text."
    )
    grid.table(found.head(_FINDINGS), name, on_row=links.to_finding, columns=columns)
