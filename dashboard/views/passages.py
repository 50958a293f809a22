"""Passages: the text behind a finding, a phrase or a tag, with each side in a column."""

from dataclasses import replace

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import (
    address,
    charts,
    choosers,
    findings,
    links,
    page,
    rollout_html,
    selection,
    text_view,
)
from cotgraph.dashboard.components.asking import Asked
from cotgraph.dashboard.components.selection import Selection
from cotgraph.dashboard.session import Opened
from cotgraph.data.tables import to_rows
from cotgraph.findings import reading
from cotgraph.findings.finding import Finding, Measure
from cotgraph.findings.reading import Pile
from cotgraph.findings.wording import words
from cotgraph.plotting.charts import effects_scene
from cotgraph.study import Study
from cotgraph.text import counted, shorten

A_PAGE = 8


def show(opened: Opened) -> None:
    chosen = selection.in_address(opened)
    finding = chosen.finding
    with st.container(key="finding-open", gap="xsmall"):
        if finding:
            findings.say(words(finding))
        else:
            page.say(chosen.title or opened.name, "title")
        with st.container(horizontal=True):
            if chosen.phrase is not None:
                findings.keep_button(opened, chosen.phrase, chosen.part, "open")
            st.button(
                f"List the {counted(len(chosen.rows), 'rollout')}",
                on_click=address.go,
                args=("Rollouts",),
                kwargs=selection.state(),
            )
            if finding and not finding.outcome and finding.feature.measure is Measure.PRESENCE:
                without = None if address.get("without") else "true"
                st.button(
                    "Read those that do not" if without else "Read those that do",
                    on_click=address.go,
                    args=("Passages",),
                    kwargs=selection.state() | {"without": without},
                )
            for at, along in enumerate(finding.along if finding and finding.period else ()):
                st.button(
                    page.label(f"Meanwhile: {shorten(along.feature.title, 40)}"),
                    key=f"along-{at}",
                    type="tertiary",
                    icon=":material/arrow_forward:",
                    on_click=findings.read,
                    args=(Asked.in_address(), along),
                )
    if finding and finding.period and not address.get("without"):
        _before_and_after(opened, finding, chosen)
    has_places = chosen.places is not None or chosen.phrase is not None
    st.subheader("The passages" if has_places else "The rollouts, and how each ends")
    sizes = [2 if len(pile.rows) else 1 for pile in chosen.piles]
    for at, (column, pile) in enumerate(
        zip(st.columns(sizes, gap="large"), chosen.piles, strict=True)
    ):
        with column, st.container(key=f"pile-{at}"):
            _pile(opened, chosen, pile, at)
    if finding and finding.by_problem and isinstance(opened, Study):
        _effects(opened, finding)


def _pile(opened: Opened, chosen: Selection, pile: Pile, side: int) -> None:
    page.say(pile.heading, "heading")
    if not len(pile.rows):
        return
    traces = session.labels(opened)
    cards = st.container(gap="small")
    number = 1
    if len(pile.rows) > A_PAGE:
        pages = -(-len(pile.rows) // A_PAGE)
        number = st.pagination(pages, key=f"page{side}", bind="query-params")
    first = (number - 1) * A_PAGE
    rows = reading.across_problems(pile.rows, traces)[first : first + A_PAGE].tolist()
    shared = session.derived(opened, reading.shared_lines)
    described = to_rows(traces.rollouts.iloc[rows])
    for row, fields, (record, steps) in zip(rows, described, opened.texts(rows), strict=True):
        with cards, st.container(key=f"passage-{side}-{row}", gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                page.say(choosers.rollout_name(fields))
                st.button(
                    "Read it all",
                    key=f"open-{side}-{row}",
                    type="tertiary",
                    on_click=address.go,
                    args=("Rollouts",),
                    kwargs=selection.state() | links.naming(fields),
                )
            if record.prompt and isinstance(opened, Study):
                page.say(f"Asked: {shorten(reading.question(record.prompt, shared), 130)}")
            st.html(rollout_html.passage(record, steps, chosen.marks(row, record)))


def _before_and_after(opened: Opened, change: Finding, chosen: Selection) -> None:
    period = change.period
    assert period
    traces = session.labels(opened)
    pairs = reading.pairs(change, traces)
    if pairs.empty:
        page.say("No problem has rollouts on both sides of this change.", "quote")
        return
    pair = pairs.iloc[0]
    if not period.has_same_problems:
        st.subheader("One rollout from each side")
        page.say(
            "The problems differ from one checkpoint to the next, so these two answer different "
            "questions. Each was picked to show the change."
        )
    else:
        st.subheader("The same problem before and after")
        if isinstance(opened, Study):
            options = {
                problem: problem if shows else f"{problem} (does not show it)"
                for problem, shows in pairs[["problem", "shows"]].to_numpy()
            }
            with st.columns(3)[0]:
                problem = address.select("Problem", "pair", options)
            pair = pairs[pairs["problem"] == problem].iloc[0]
        page.say("The two are picked to show the change, and lie as near to it as such a pair can.")
    for column, side in zip(st.columns(2, gap="large"), ("before", "after"), strict=True):
        row = int(pair[side])
        with column, st.container(key=f"pair-{side}", gap="xsmall"):
            when = choosers.plain_number(traces.rollouts[period.over].iloc[row])
            page.say(f"{side.capitalize()}: {period.over} {when}", "heading")
            text_view.rollout(opened, row, chosen, key=side)


def _effects(study: Study, finding: Finding) -> None:
    rollouts = study.traces().rollouts
    graphs = dict(zip(rollouts["graph"], rollouts["graph"], strict=True))
    if "problem" in rollouts:
        graphs |= dict(zip(rollouts["problem"].astype(str), rollouts["graph"], strict=True))
    scene = effects_scene(finding)
    scene = replace(scene, notes=[*scene.notes, "Click a dot to open its problem."])
    charts.show(scene, "effects", lambda dot: links.to_problem(graphs[dot["problem"]]))
