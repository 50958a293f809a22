"""The search box of a study: any phrase, counted by group or over checkpoints as it is typed."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from cotgraph import levels
from cotgraph.dashboard.components import address, charts, findings, page
from cotgraph.findings.finding import Feature
from cotgraph.findings.phrases.corpus import REASONING
from cotgraph.findings.wording import terms
from cotgraph.plotting.charts import shares_scene
from cotgraph.plotting.trend import series_scene
from cotgraph.progress import quietly
from cotgraph.study import Study
from cotgraph.text import counted

_MOST_GROUPS = 20


@st.fragment
def show(study: Study, by: str | None, *, is_ordered: bool = False) -> None:
    """With `is_ordered`, the counts are a curve over `by`."""
    address.follow()
    phrase = st.text_input(
        "Count a phrase",
        key="search",
        type="search",
        placeholder="any words, such as: let me check",
        live="150ms",
        bind="query-params",
    ).strip()
    if not phrase:
        return
    with page.attempt(), quietly():
        table = study.count(phrase, over=by) if is_ordered else study.count(phrase, by)
        totals = table.groupby("part", sort=False)[["hits", "rollouts"]].sum()
        if not totals["hits"].any():
            page.say(
                f'No rollout has "{phrase}". Whole words and punctuation must match; '
                "letter case need not.",
                "plain",
            )
            return
        labels = {str(name): f"{name}: {terms.counts(*own)}" for name, own in totals.iterrows()}
        part = st.segmented_control(
            "Rollouts that have it in their",
            labels,
            default=str(totals["hits"].idxmax()),
            format_func=labels.__getitem__,
            required=True,
            key=f"part of {phrase}",
        )
        _counts(study, phrase, part, table[table["part"] == part], by, is_ordered)
        page.say("These are plain counts, and no test. Click one to read its passages.")


def _counts(
    study: Study, phrase: str, part: str, table: pd.DataFrame, by: str | None, is_ordered: bool
) -> None:
    read = partial(address.go, "Passages", words=phrase, part=part, split=by)
    saying = terms.predicate(Feature(level=levels.PHRASE, item=phrase, text=phrase, part=part))
    title = f"Rollouts that {saying}" + (" in the reasoning" if part == REASONING else "")
    if by and is_ordered:
        scene = replace(series_scene(table, {}, by), title=title)
        charts.show(
            scene, f"count-{part}", lambda point: read(only=point["checkpoint"], run=point["model"])
        )
    else:
        largest = table.loc[table["rollouts"].nlargest(_MOST_GROUPS).index.sort_values()]
        scene = shares_scene(title, largest, by)
        if len(largest) < len(table):
            left_out = f"These are {len(largest)} of {len(table):,} groups."
            scene = replace(scene, notes=[*scene.notes, left_out])
        charts.show(scene, f"count-{part}", lambda bar: read(only=bar["group"]))
    if not table["hits"].any():
        return
    with st.container(horizontal=True):
        label = f"Read the {counted(table['hits'].sum(), 'passage')}"
        st.button(label, key=f"read-count-{part}", on_click=read)
        findings.keep_button(study, phrase, part, f"count-{part}")
