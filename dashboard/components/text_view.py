"""A rollout's text, with each step in the colour of its theme or strategy, and a link to its cluster."""

import html
from urllib.parse import urlencode

import streamlit as st

from cotgraph.dashboard.components import choosers, page
from cotgraph.data import tables
from cotgraph.graph import Graph
from cotgraph.plotting import colours
from cotgraph.text import shorten


def rollout(graph: Graph, ordinal: int, level: str, marked: int | None = None) -> None:
    traces = graph.traces()
    [fields] = tables.to_rows(graph.query("rollout", ordinal=ordinal))
    steps = graph.query("rollout_steps", ordinal=ordinal, max_rows=None)
    index = {name: at for at, name in enumerate(traces.ids(level))}
    names, reasoning = traces.captions(level), str(fields["reasoning"])
    page.say(choosers.rollout_name(fields), "title")
    page.say(
        f"id {fields['rollout']} · {len(steps):,} steps" + " · cut off" * bool(fields["truncated"])
    )
    parts, position, used = [], 0, set()
    for step in steps.to_dict("records"):
        label = index.get(str(step[level]), -1)
        used.add(label)
        link = urlencode({"graph": graph.name, "view": "Cluster", "cluster": step["cluster"]})
        parts.append(
            f'{html.escape(reasoning[position : step["start"]])}<a href="?{html.escape(link)}" '
            f'class="{"marked" * (step["index"] == marked)}" '
            f'title="{html.escape(names[label] if label >= 0 else "unlabelled")}" '
            f'style="background:{colours.category(label)}{"40" if label >= 0 else "00"}">'
            f"{html.escape(step['text'])}</a>"
        )
        position = step["end"]
    page.legend([(colours.category(at), shorten(names[at], 60)) for at in sorted(used - {-1})])
    if marked is not None and marked < len(steps):
        page.say(f"Step {marked}, outlined below: {steps['text'][marked]}", "quote")
    st.html(f'<div class="cot trace">{"".join(parts).strip()}</div>')
    if fields["response"] and str(fields["response"]).strip() != reasoning.strip():
        st.caption("Response")
        page.say(str(fields["response"]).strip(), "quote")
