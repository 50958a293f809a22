"""A graph's Overview: the findings, every rollout, the routes to each answer, and the flow."""

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, findings, links, mosaic, page
from cotgraph.dashboard.components.asking import Asked
from cotgraph.dashboard.controls import LABELS
from cotgraph.data.tables import to_rows
from cotgraph.findings.groups import group_figures, main_grouping
from cotgraph.findings.wording import words
from cotgraph.findings.wording.ideas import ROUTES
from cotgraph.graph import Graph
from cotgraph.plotting.charts import answers_scene
from cotgraph.plotting.flows import paint
from cotgraph.progress import quietly
from cotgraph.report.parts import part
from cotgraph.text import counted, percent

_FINDINGS = 4
_MOST_PROMPTS = 20


def show(graph: Graph) -> None:
    traces = graph.traces()
    by = main_grouping(traces)
    problem(graph)
    heading, choice = st.columns([4, 1], vertical_alignment="bottom")
    heading.subheader("What goes with the outcome")
    with choice:
        targets = {"": "right, then the answer"} | {
            name: name for name in choosers.outcomes(traces)
        }
        target = address.select(LABELS["target"], "target", targets)
    with page.notes_after():
        asked = Asked("why", target) if target else Asked("findings")
        findings.cards(graph, asked, asked.table(graph).records[:_FINDINGS], "why")
    mosaic.show(traces)
    _leanings(graph, by)
    has_answers = "answer" in traces.properties
    if has_answers:
        _routes(graph)
    if by:
        page.say(f"Differences by {by}", "title")
        findings.differences(graph, Asked("compare", by), _FINDINGS)
    if has_answers or "correct" in traces.properties:
        charts.show(answers_scene(traces, by), "answers", links.to_answer)
    st.subheader("How the reasoning flows")
    st.caption(
        "A theme is a group of like steps, named by its key phrases. "
        "Its count is of the rollouts that dwell on it. Click to read them."
    )
    flow = session.kept(graph, "flow", max_answers=3, max_edges=36)
    charts.flow(flow, paint(traces, flow), graph.name, "themes")
    page.report_download(graph)


def problem(graph: Graph) -> None:
    """The question, and how the rollouts end. It needs no clusters."""
    traces = graph.labels()
    prompts = traces.rollouts["prompt"].dropna().value_counts()
    if len(prompts):
        page.say(prompts.index[0], "quote prompt")
    if len(prompts) > 1:
        with st.expander(f"The other prompts ({len(prompts) - 1})"):
            for prompt in prompts.index[1:_MOST_PROMPTS]:
                page.say(prompt, "quote")
    whole = group_figures(traces, None).iloc[0]
    facts = [f"{counted(whole['rollouts'], 'rollout')}, with {whole['steps']:.0f} steps on average"]
    if graph.expected:
        facts.append(f"the right answer is {graph.expected}")
    if whole["graded"]:
        facts.append(f"{percent(whole['accuracy'])} right, of {whole['graded']:,} graded")
    if whole["unanswered"]:
        facts.append(f"{whole['unanswered']:,} with no short answer found")
    if whole["truncated"]:
        facts.append(f"{whole['truncated']:,} cut off")
    page.say(" · ".join(facts), "plain")


def _leanings(graph: Graph, by: str | None) -> None:
    asked = Asked("leanings", by)
    with quietly():
        records = asked.table(graph).records
    for at, finding in enumerate(records):
        with st.container(horizontal=True, vertical_alignment="center", key=f"leaning-{at}"):
            page.say(" ".join(words(finding).lines), "plain")
            findings.read_button(asked, finding, f"leaning-{at}")


def _routes(graph: Graph) -> None:
    st.subheader("Routes to each answer")
    st.caption(ROUTES)
    table = session.kept(graph, "routes")
    for at, (route, row) in enumerate(zip(table.records, to_rows(table), strict=True)):
        if at % 2 == 0:
            columns = st.columns(2, gap="medium")
        with columns[at % 2], st.container(gap="xsmall"):
            st.html(part("route", row))
            st.button(
                f"Read the {counted(len(route.side), 'rollout')}",
                key=f"route-{at}",
                type="tertiary",
                icon=":material/arrow_forward:",
                on_click=links.to_rollouts,
                args=(route.side.rollouts, words(route).claim),
                kwargs={"rollout": row["ordinal"]},
            )
