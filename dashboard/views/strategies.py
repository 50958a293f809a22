"""Strategies: switches and back edges, each rollout's spans, the commonest algorithms, and the cues."""

from typing import Any, cast

import numpy as np
import streamlit as st
import yaml

from cotgraph.dashboard import session
from cotgraph.dashboard.components import (
    address,
    charts,
    choosers,
    flow_chart,
    grid,
    links,
    model_form,
    page,
)
from cotgraph.data.arrays import LevelName, Traces
from cotgraph.data.spans import span_ends
from cotgraph.graph import Graph
from cotgraph.ingest.strategies.cues import parse_cues
from cotgraph.plotting import colours
from cotgraph.text import shorten

_STRIPS = 60
_TEMPLATE = {"my-strategy": {"description": "What the model does", "cues": ["a telling phrase"]}}


def show(graph: Graph) -> None:
    traces = graph.traces()
    left, right = st.columns([1, 3])
    with left:
        level = choosers.coarse_level(traces)
    with right:
        where = choosers.group(traces)
    if "strategy" not in traces.spans:
        st.caption(
            "This graph has no cues, so these are its themes. Add cues at the foot of the page."
        )
    chosen = {"level": level, **choosers.as_parameters(where)}
    flow = session.kept(graph, "flow", level=level, where=where, max_answers=2, max_edges=40)
    st.caption("Click an edge, or a row of the switches, to read the passages where it happens.")
    flow_chart.draw(flow, flow_chart.by_identity(flow, traces), "switches", on_edge=links.to_edge)
    flow_chart.hidden(flow)
    _passages(graph, chosen)
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Switches")
        switches = graph.query("strategy_switches", chosen)
        grid.table(
            switches,
            "switches",
            on_row=lambda row: address.put(source=row["source"], target=row["target"]),
            rows=7,
        )
    with right:
        st.subheader("Commonest algorithms")
        group = {"by": chosen.get("property"), "value": chosen.get("value")}
        grid.table(
            graph.query("algorithms", chosen, limit=100),
            "algorithms",
            columns=["rollouts", "accuracy", "unanswered", "algorithm"],
            part=0.48,
            on_row=lambda row: address.go(
                "Rollouts",
                level=level,
                pattern=row["algorithm"].replace("(none)", "[]"),
                exact=1,
                **group,
            ),
            rows=7,
        )
    grid.table(
        graph.query("strategy_usage", chosen),
        "usage",
        on_row=lambda row: address.go("Rollouts", level=level, pattern=row["strategy"], **group),
    )
    _strips(traces, level, where)
    _editor(graph)


def _passages(graph: Graph, chosen: dict[str, Any]) -> None:
    source, target = address.get("source"), address.get("target")
    names = dict(
        zip(graph.traces().ids(chosen["level"]), graph.traces().names(chosen["level"]), strict=True)
    )
    if source in names and target in names:
        page.say(f"From “{shorten(names[source], 70)}” to “{shorten(names[target], 70)}”", "title")
        passages = graph.query("switch_passages", chosen, source=source, target=target, limit=200)
        st.caption(
            "The step before the switch, and the step after, in the first 200 places at most."
        )
        grid.table(
            passages,
            "passages",
            on_row=links.to_rollout,
            columns=["ordinal", "before", "after", "model"],
            rows=7,
        )


def _strips(traces: Traces, level: str, where: dict[str, str]) -> None:
    st.subheader("Spans, rollout by rollout")
    members = np.flatnonzero(traces.members(where))
    pages = -(-len(members) // _STRIPS)
    with st.columns(4)[0]:
        number = address.amount(f"Page, of {pages}", "page", 1, pages, 1) if pages > 1 else 1
    shown = members[(number - 1) * _STRIPS : number * _STRIPS]
    spans, names = traces.spans[cast(LevelName, level)], traces.captions(level)
    ends = span_ends(spans, traces.paths.lengths)
    drawn = np.flatnonzero(np.isin(spans.labels.owners, shown))
    ordinals, starts = spans.labels.owners[drawn].tolist(), spans.starts.items[drawn].tolist()
    lines = [
        {
            "coords": [[start, row], [end, row]],
            "lineStyle": {"color": colours.category(label)},
            "tooltip": charts.tooltip(f"Rollout {ordinal}", shorten(names[label], 90)),
        }
        for ordinal, row, start, end, label in zip(
            ordinals,
            np.searchsorted(shown, ordinals).tolist(),
            starts,
            ends[drawn].tolist(),
            spans.labels.items[drawn].tolist(),
            strict=True,
        )
    ]
    spec = {
        "grid": {"left": 10, "right": 20, "top": 5, "bottom": 40},
        "xAxis": {
            "type": "value",
            "min": 0,
            "max": max(int(traces.paths.lengths[shown].max()), 1),
            "name": "step",
            "nameLocation": "middle",
        },
        "yAxis": {
            "type": "category",
            "inverse": True,
            "data": [str(each) for each in shown],
            "name": "rollout",
            "nameLocation": "middle",
        },
        "series": [
            {
                "type": "lines",
                "coordinateSystem": "cartesian2d",
                "selectedMode": "single",
                "progressive": 0,
                "lineStyle": {"width": 7, "opacity": 1},
                "data": lines,
            }
        ],
    }
    charts.show(
        spec,
        "spans",
        60 + 9 * len(shown),
        lambda kind, series, at: address.go(
            "Rollouts", level=level, rollout=ordinals[at], step=starts[at]
        ),
    )
    page.legend([(colours.category(at), shorten(name, 60)) for at, name in enumerate(names)])


def _editor(graph: Graph) -> None:
    st.subheader("Cues")
    key = f"cues:{graph.version}"
    with st.expander("Have a language model propose them"):
        if proposed := model_form.discover(graph):
            st.session_state[key] = _as_yaml(proposed)
    st.session_state.setdefault(key, _as_yaml(graph.cues() or _TEMPLATE))
    with st.form("cues"):
        text = st.text_area("The cue dictionary, in YAML or JSON", key=key, height=280)
        with st.container(horizontal=True):
            checking, saving = (
                st.form_submit_button("See the matches"),
                st.form_submit_button("Relabel", type="primary"),
            )
    page.download("The cues", text.encode, "cues.yaml")
    if saving:
        graph.strategies(parse_cues(text, "The cue dictionary"))
        address.put(level=None, source=None, target=None)
        st.rerun()
    if checking:
        check = graph.check_cues(parse_cues(text, "The cue dictionary"))
        page.say("\n".join(check.findings()), "quote")
        grid.table(check.cues, "matches")


def _as_yaml(cues: dict[str, Any]) -> str:
    return yaml.safe_dump(cues, allow_unicode=True, sort_keys=False, width=200)
