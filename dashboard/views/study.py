"""A study's Overview: its findings on one question, beside a search box, the groups and the leads."""

import streamlit as st

from cotgraph.dashboard import controls, session
from cotgraph.dashboard.components import address, charts, choosers, findings, grid, page, search
from cotgraph.dashboard.components.asking import Asked
from cotgraph.dashboard.views import run
from cotgraph.data.arrays import Traces
from cotgraph.findings.groups import groupings, main_grouping
from cotgraph.findings.study.stored import varied_properties
from cotgraph.findings.trend.runs import is_training_run
from cotgraph.findings.wording.notes import difference_counts
from cotgraph.plotting.charts import shares_scene
from cotgraph.study import Study
from cotgraph.text import counted

_MOST_FINDINGS = 8
_MOST_GROUPS = 20
_QUESTIONS = {
    "trend": "What changed over the run",
    "compare": "How groups differ",
    "why": "What goes with an outcome",
}
_PROPERTY_CHOICES = {"compare": ("Compare by", "by"), "why": (controls.LABELS["target"], "target")}


def show(study: Study) -> None:
    rollouts = study.traces().rollouts
    subjects = session.derived(study, _subjects)
    title, question, subject, switches = st.columns([5, 3, 3, 3], vertical_alignment="bottom")
    with title:
        problems = counted(rollouts["graph"].nunique(), "problem")
        page.say(f"{problems}, {counted(len(rollouts), 'rollout')}", "title")
    if not subjects:
        page.say("These rollouts differ in no property, so there is nothing to compare.", "quote")
        search.show(study, None)
        return
    with question:
        options = {method: _QUESTIONS[method] for method in subjects}
        by_link = "compare" if address.get("by") and "compare" in subjects else None
        method = address.select("Question", "ask", options, by_link)
    if method == "trend":
        run.show(study, "checkpoint")
    else:
        with subject:
            about = address.select(*_PROPERTY_CHOICES[method], subjects[method])
        with switches, st.container(horizontal=True):
            pool = choosers.pool()
            unpaired = method == "compare" and address.toggle(
                controls.LABELS["unpaired"], "unpaired", "Compare groups that share no problems."
            )
        by = about if method == "compare" else session.derived(study, main_grouping)
        _answer(study, Asked(method, about, pool=pool, unpaired=unpaired), by)
    page.report_download(study)


def _subjects(traces: Traces) -> dict[str, list[str]]:
    """The questions that can be asked, each with the properties that it takes, likeliest first."""
    usable = [name for name in groupings(traces) if name not in ("answer", "prompt")]
    varied = varied_properties(traces)
    outcomes = choosers.outcomes(traces)
    subjects = {
        "trend": ["checkpoint"] if is_training_run(traces) else [],
        "compare": list(dict.fromkeys([*varied, *usable])),
        "why": outcomes,
    }
    order = ["trend", "compare", "why"]
    if not varied and "correct" in outcomes:
        order = ["trend", "why", "compare"]
    return {method: subjects[method] for method in order if subjects[method]}


def _answer(study: Study, asked: Asked, by: str | None) -> None:
    main, beside = st.columns([3, 2], gap="large")
    with beside:
        search.show(study, by)
        _accuracy(study, by)
    with main, page.notes_after():
        table = asked.table(study)
        leading = table.leading
        findings.cards(study, asked, leading[:_MOST_FINDINGS], "differs")
        rest = leading[_MOST_FINDINGS:]
        if not table.records:
            page.say("Nothing could be tested.", "title")
        elif not leading:
            page.say("Nothing of substance stands out by more than chance would.", "title")
        elif rest and address.toggle(f"Show {counted(len(rest), 'more finding')}", "more"):
            findings.cards(study, asked, rest, "more")
        page.say(difference_counts(table.records), "plain")
    if leads := [each for each in table.records if each.columns.get("lead")]:
        with beside:
            st.subheader("Leads")
            findings.cards(study, asked, leads, "lead")
    if by:
        st.subheader("The groups")
        grid.groups(session.kept(study, "groups", by=by), by)
    findings.every_test(asked, table)


def _accuracy(study: Study, by: str | None) -> None:
    groups = session.kept(study, "groups", by=by)
    graded = groups[groups["graded"] > 0]
    if graded.empty or by == "correct" or len(graded) > _MOST_GROUPS:
        return
    right = (graded["accuracy"] * graded["graded"]).round().astype(int)
    shares = graded.assign(hits=right, rollouts=graded["graded"])
    scene = shares_scene("Right answers, among the graded rollouts", shares, by)
    charts.show(
        scene,
        "accuracy",
        lambda bar: address.go("Rollouts", by=by, value=by and bar["group"], grade="true"),
    )
