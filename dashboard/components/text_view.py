"""A rollout's text with each step in its colour, beside its leanings, ideas and measured curve."""

import html
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, findings, page
from cotgraph.data import tables
from cotgraph.data.records import Rollout
from cotgraph.findings import pivots, sentences
from cotgraph.graph import Graph
from cotgraph.plotting.charts import curve_scene
from cotgraph.plotting.mosaic import step_colours
from cotgraph.text import shorten

_MOST_LEANINGS = 12
_SHOW_MARKED = """<script data-for="{}">
setTimeout(() => document.querySelector(".trace .marked")?.scrollIntoView({{block: "center"}}), 150)
</script>"""


def rollout(
    graph: Graph, ordinal: int, colouring: str, marked: int | None = None, *, narrow: bool = False
) -> None:
    [fields] = tables.to_rows(graph.query("rollout", ordinal=ordinal))
    steps = graph.query("rollout_steps", ordinal=ordinal, max_rows=None)
    page.say(choosers.rollout_name(fields), "title")
    page.say(
        f"id {fields['rollout']} · {len(steps):,} steps" + " · cut off" * bool(fields["truncated"])
    )
    text, margin = (st.container(), st.container()) if narrow else st.columns([5, 3], gap="large")
    with text:
        _trace(graph, fields, steps, colouring, marked)
    with margin:
        _leanings(steps, ordinal)
        _ideas(graph, ordinal)
        _curve(graph, fields, narrow)


def _trace(
    graph: Graph, fields: page.Row, steps: pd.DataFrame, colouring: str, marked: int | None
) -> None:
    labels, keys = step_colours(graph.traces(), colouring)
    own, reasoning = labels[fields["ordinal"]].tolist(), str(fields["reasoning"])
    parts, position = [], 0
    for step, label in zip(steps.to_dict("records"), own, strict=True):
        link = urlencode({"graph": graph.name, "cluster": step["cluster"]})
        tip = " · ".join([f"Step {step['index']}", keys[label].text, *step["tags"]])
        classes = [
            step["role"],
            "marked" * (step["index"] == marked),
            "tagged" * bool(step["tags"]),
        ]
        parts.append(
            f'{html.escape(reasoning[position : step["start"]])}<a href="cluster?{html.escape(link)}" '
            f'class="{html.escape(" ".join(classes))}" title="{html.escape(tip)}" '
            f'style="background:{keys[label].colour}{"00" if label == len(keys) - 1 else "40"}">'
            f"{html.escape(step['text'])}</a>"
        )
        position = step["end"]
    page.legend([keys[at] for at in sorted(set(own) - {len(keys) - 1})])
    st.html(f'<div class="cot trace">{"".join(parts).strip()}</div>')
    if marked is not None and address.get("step"):
        st.html(_SHOW_MARKED.format(f"{fields['ordinal']}-{marked}"), unsafe_allow_javascript=True)
    if fields["response"] and str(fields["response"]).strip() != reasoning.strip():
        st.caption("Response")
        page.say(str(fields["response"]).strip(), "quote")


def _to_step(label: str, ordinal: int, index: int, key: str) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        step = {"rollout": ordinal, "step": index}
        st.button(
            f"Step {index}",
            key=f"{key}-{ordinal}",
            type="tertiary",
            on_click=address.put,
            kwargs=step,
        )
        page.say(label, "plain")


def _leanings(steps: pd.DataFrame, ordinal: int) -> None:
    turns = steps[steps["leaning"].notna() & (steps["leaning"] != steps["leaning"].shift())]
    if len(turns):
        page.say("The answer that it leans to", "heading")
    for at, step in enumerate(turns.tail(_MOST_LEANINGS).to_dict("records")):
        said = f"{shorten(step['leaning'], 40)}: {sentences.quoted(shorten(step['text'], 110))}"
        _to_step(said, ordinal, step["index"], f"leaning-{at}")
    if len(turns) > _MOST_LEANINGS:
        page.say(f"These are the last {_MOST_LEANINGS} of {len(turns)}.")


def _ideas(graph: Graph, ordinal: int) -> None:
    rows = tables.to_rows(session.quietly_kept(graph, "findings").dropna(subset="idea"))
    places = [findings.steps_of(graph, "idea", str(row["idea"])) for row in rows]
    own = [
        (row, int(at[ordinal]))
        for row, at in zip(rows, places, strict=True)
        if at is not None and at[ordinal] >= 0
    ]
    if own:
        page.say("The findings that it has", "heading")
    for row, index in own:
        outcome = sentences.outcome(*row["outcome"].split(" = ", 1))
        said = f"Rollouts that {sentences.saying(row['text'], row['idea'])} {outcome}"
        _to_step(
            f"{said} {'more' if row['effect'] > 0 else 'less'} often.",
            ordinal,
            index,
            f"idea-{row['idea']}",
        )


def _curve(graph: Graph, fields: page.Row, narrow: bool) -> None:
    ordinal = fields["ordinal"]
    if not len(curve := session.kept(graph, "curve", rollout=ordinal)):
        return
    found = session.kept(graph, "pivots", rollout=ordinal)
    outcome = pivots.outcome_of(Rollout(expected=graph.expected, answer=fields["answer"]))
    scene = curve_scene(curve, outcome, ordinal, found["step"][found["confirmed"]].tolist())
    name = f"curve-{ordinal}" if narrow else "curve"
    charts.show(scene, name, lambda mark: address.put(rollout=ordinal, step=mark["index"]))
    for text in found["finding"]:
        page.say(text, "plain")
