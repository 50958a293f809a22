"""Overview: the findings, every rollout, the routes to each answer, and the flow."""

import numpy as np
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import charts, findings, links, mosaic, page
from cotgraph.data.tables import to_rows
from cotgraph.findings import sentences
from cotgraph.findings.groups import main_grouping
from cotgraph.graph import Graph
from cotgraph.plotting.charts import answers_scene
from cotgraph.plotting.flows import paint
from cotgraph.report.parts import part
from cotgraph.text import percent

_FINDINGS = 4


def show(graph: Graph) -> None:
    traces = graph.traces()
    by = main_grouping(traces)
    _problem(graph)
    st.subheader("What goes with the outcome")
    with page.notes_after():
        findings.of_outcome(graph, session.kept(graph, "findings").head(_FINDINGS))
    mosaic.show(traces)
    for text in session.quietly_kept(graph, "leanings", by=by).attrs["findings"]:
        page.say(text, "plain")
    _routes(graph)
    if by:
        page.say(f"Differences by {by}", "title")
        with page.notes_after():
            findings.of_groups(graph, session.kept(graph, "compare", by=by), by, None, _FINDINGS)
    charts.show(answers_scene(traces, by), "answers", links.to_answer)
    st.subheader("How the reasoning flows")
    st.caption(
        "A theme is a group of like steps. Its count is of the rollouts that dwell on it. Click to read them."
    )
    flow = session.kept(graph, "flow", max_answers=3, max_edges=36)
    charts.flow(flow, paint(traces, flow), graph.name, "themes")
    page.report_download(graph)


def _problem(graph: Graph) -> None:
    prompts = graph.traces().rollouts["prompt"].dropna().value_counts()
    if len(prompts):
        page.say(prompts.index[0], "quote prompt")
    if len(prompts) > 1:
        with st.expander(f"The other prompts ({len(prompts) - 1})"):
            for prompt in prompts.index[1:20]:
                page.say(prompt, "quote")
    whole = graph.groups().iloc[0]
    said = [f"{whole['rollouts']:,} rollouts of {whole['steps']:.0f} steps on average"]
    said += [f"the right answer is {graph.expected}"] * bool(graph.expected)
    if whole["graded"]:
        said.append(f"{percent(whole['accuracy'])} of the {whole['graded']:,} graded are right")
    said += [f"{whole['unanswered']:,} give no answer"] * bool(whole["unanswered"])
    said += [f"{whole['truncated']:,} were cut off"] * bool(whole["truncated"])
    page.say(" · ".join(said), "plain")


def _routes(graph: Graph) -> None:
    st.subheader("Routes to each answer")
    st.caption(sentences.ROUTES)
    for at, route in enumerate(to_rows(session.kept(graph, "routes"))):
        if at % 2 == 0:
            columns = st.columns(2, gap="medium")
        with columns[at % 2], st.container(gap="xsmall"):
            st.html(part("route", route))
            st.button(
                f"Read the {route['rollouts']:,} rollouts",
                key=f"route-{at}",
                type="tertiary",
                icon=":material/arrow_forward:",
                on_click=links.to_rollouts,
                args=(np.array(route["ordinals"]), sentences.route_title(route)),
                kwargs={"rollout": route["ordinal"]},
            )
