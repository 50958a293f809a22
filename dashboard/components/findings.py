"""A finding as a card: its words, each problem's effect, and the ways to its passages and to a tag."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
import streamlit as st

from cotgraph import levels
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, grid, page
from cotgraph.dashboard.components.asking import Asked
from cotgraph.dashboard.session import Opened
from cotgraph.findings import reading
from cotgraph.findings.finding import Finding, Measure
from cotgraph.findings.phrases.corpus import REASONING
from cotgraph.findings.table import FindingTable
from cotgraph.findings.wording import Words, terms, words
from cotgraph.findings.wording.notes import difference_counts
from cotgraph.ingest.tags import Rule, TagPart
from cotgraph.plotting import colours
from cotgraph.plotting.charts import group_label
from cotgraph.report.parts import part
from cotgraph.text import counted

_MOST_BARS = 60
_REACH = 16
"""The pixels of the largest effect in a strip."""


def cards(opened: Opened, asked: Asked, findings: Sequence[Finding], name: str) -> None:
    for at, finding in enumerate(findings):
        card(opened, asked, finding, f"{name}-{at}")


def differences(opened: Opened, asked: Asked, most: int) -> FindingTable:
    """The leading findings of a comparison, over what was tested."""
    with page.notes_after():
        table = asked.table(opened)
        cards(opened, asked, table.leading[:most], "differs")
        page.say(difference_counts(table.records), "plain")
    return table


def card(
    opened: Opened, asked: Asked, finding: Finding, key: str, number: int | None = None
) -> None:
    with st.container(key=f"finding-{key}", gap="xsmall"):
        said = words(finding)
        if number is not None:
            said = said._replace(claim=f"{number}. {said.claim}")
        say(said)
        with st.container(horizontal=True, vertical_alignment="center"):
            read_button(asked, finding, key)
            if finding.feature.level is levels.PHRASE:
                keep_button(opened, finding.feature.item, finding.feature.part, key)
            if finding.by_problem:
                st.html(_strip(finding), width="content")


def say(said: Words) -> None:
    st.html(part("finding", said))


def read_button(asked: Asked, finding: Finding, key: str) -> None:
    """Where the claim has a count for each side, the button has both."""
    counts = [len(pile.rows) for pile in reading.piles(finding) if len(pile.rows)]
    if not counts:
        return
    noun = "rollout" if finding.places is None else "passage"
    what = counted(sum(counts), noun)
    if len(counts) > 1 and finding.outcome is None:
        what = f"{counts[0]:,} + {counts[1]:,} {noun}s"
    label = f"See before and after, and the {what}" if finding.period else f"Read the {what}"
    st.button(label, key=f"read-{key}", on_click=read, args=(asked, finding))


def read(asked: Asked, finding: Finding) -> None:
    address.go("Passages", **asked.address_of(finding))


def keep_button(opened: Opened, phrase: str, part: str | None, key: str) -> None:
    """It never replaces a tag."""
    name, exists = _tag_for(opened, phrase, part)
    if exists:
        st.button("See its tag", key=f"kept-{key}", on_click=address.go, args=("Labels",))
    elif st.button("Keep as a tag", key=f"keep-{key}"):
        with page.attempt():
            opened.tag(name, phrase=phrase, part=cast(TagPart, part))
            address.go("Labels", kept=name)
            st.rerun()


def _tag_for(opened: Opened, phrase: str, part: str | None) -> tuple[str, bool]:
    """A name for a phrase's tag, and whether that is stored already. Another tag's name is passed over."""
    own = re.findall(r"[^\W_]+", phrase.lower())[:4]
    where = [] if part in (None, REASONING) else ["in", str(part)]
    first = "_".join(["says", *own, *where])
    name = first
    number = 1
    while name in session.labels(opened).tag_names:
        tags = session.kept(opened, "tags")
        rule = Rule(phrases=[phrase], part=cast(TagPart, part)).in_words()
        if tags["rule"][tags["tag"] == name].eq(rule).all():
            return name, True
        number += 1
        name = f"{first}_{number}"
    return name, False


def _strip(finding: Finding) -> str:
    """A bar for each problem, in order: up where it agrees with the claim, and down where it does not."""
    effects = np.sort(
        np.fromiter(finding.by_problem.values(), float) * (1 if finding.rises else -1)
    )
    picks = np.linspace(len(effects) - 1, 0, min(len(effects), _MOST_BARS)).round().astype(int)
    largest = np.abs(effects[picks]).max() or 1
    bars = []
    for effect in effects[picks]:
        height = max(_REACH * abs(effect) / largest, 1)
        top = _REACH - height if effect > 0 else _REACH
        colour = colours.agreement(effect, 1)
        bars.append(
            f'<i style="height:{height:.1f}px;margin-top:{top:.1f}px;background:{colour}"></i>'
        )
    return (
        f'<div class="cot strip"><span class="bars">{"".join(bars)}</span>'
        "<span>A bar for each problem: up if it agrees</span></div>"
    )


def every_test(asked: Asked, table: FindingTable) -> None:
    st.subheader("Every test")
    every = address.toggle("Also those that are not significant", "every")
    page.say(
        "An effect is the named group's figure less the other's, or that of the rollouts "
        "with the feature less those without. Shares differ in points. "
        "Each q allows for the number of tests."
    )
    chosen = [
        at
        for at, each in enumerate(table.records)
        if each.significant or (every and each.effect and not np.isnan(each.effect.value))
    ]
    rows = [_test_row(table.records[at]) | {"record": at} for at in chosen]
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    grid.table(
        frame,
        "effects",
        on_row=lambda row: read(asked, table.records[row["record"]]),
        columns=[name for name in frame.columns if name != "record"],
        rows=12,
        export=table.iloc[chosen],
    )


def _test_row(finding: Finding) -> dict[str, object]:
    feature = finding.feature
    side, other = finding.sides
    outcome = finding.outcome
    if outcome:
        in_points = outcome.value is not None
        measured = replace(
            feature, measure=Measure.PRESENCE if in_points else Measure.MEAN, unit=""
        )
    else:
        in_points = feature.measure is Measure.PRESENCE
        measured = feature
    interval = finding.effect
    assert interval
    if finding.is_turned:
        side, other = other, side
        interval = interval.reversed()
    effect, low, high = np.array(interval) * (100 if in_points else 1)
    return {
        "what": feature.title,
        "level": feature.level_name.replace("_", " "),
        "part": feature.part,
        "kind": feature.kind.value,
        "group": side.group and group_label(side.group.property, str(side.group.value)),
        "outcome": outcome and (terms.outcome(outcome) if outcome.value else outcome.property),
        "figure": terms.figure(measured, side),
        "against": terms.figure(measured, other, with_unit=False),
        "difference": f"{terms.signed(effect)} ({terms.signed(low)} to {terms.signed(high)})",
        "q": finding.q,
        "significant": finding.significant,
    }
