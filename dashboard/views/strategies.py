"""Strategies: switches and back edges, the commonest sequences, and the cues."""

from typing import Any

import streamlit as st
import yaml

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, grid, links, model_form, page
from cotgraph.graph import Graph
from cotgraph.ingest.strategies.cues import parse_cues
from cotgraph.plotting.flows import paint

_TEMPLATE = {"my-strategy": {"description": "What the model does", "cues": ["a telling phrase"]}}


def show(graph: Graph) -> None:
    traces = graph.traces()
    left, right = st.columns([1, 3])
    with left:
        level = choosers.coarse_level(traces, "Switches between", "level")
    with right:
        where = choosers.group(traces)
    if "strategy" not in traces.spans:
        st.caption(
            "This graph has no cues, so it has no strategies. Add cues at the foot of the page."
        )
    chosen: dict[str, Any] = {"level": level, "where": where}
    group = next(({"by": name, "value": values} for name, values in where.items()), {})
    names = dict(zip(traces.ids(level), traces.captions(level), strict=True))
    flow = session.kept(graph, "flow", **chosen, max_answers=2, max_edges=40)
    st.caption("Click a node, an edge or a row to read the passages where it happens.")
    charts.flow(flow, paint(traces, flow, level), choosers.subject(where, graph.name), "switches")
    st.subheader("Switches")
    switches = graph.query("strategy_switches", **chosen).astype({"source": str, "target": str})
    grid.table(
        switches.assign(
            **{"from": switches["source"].map(names), "to": switches["target"].map(names)}
        ),
        "switches",
        on_row=lambda row: links.to_item(
            level, f"{row['source']} > {row['target']}", f"{row['from']} → {row['to']}", **group
        ),
        columns=["from", "to", "rollouts", "count", "returns", "back"],
        rows=7,
    )
    st.subheader("Commonest sequences")
    grid.table(
        graph.query("algorithms", **chosen, limit=100),
        "algorithms",
        columns=["rollouts", "accuracy", "unanswered", "algorithm"],
        on_row=lambda row: address.go(
            "Rollouts",
            of=level,
            level=level,
            pattern=row["algorithm"].replace("(none)", "[]"),
            exact="true",
            **group,
        ),
        rows=7,
    )
    st.subheader("Use")
    grid.table(
        graph.query("strategy_usage", **chosen),
        "usage",
        on_row=lambda row: links.to_item(
            level, row["strategy"], names[str(row["strategy"])], **group
        ),
    )
    _editor(graph)


def _editor(graph: Graph) -> None:
    st.subheader("Cues")
    key, drafts = f"cues:{graph.name}", st.session_state.setdefault("drafts", {})
    with st.expander("Have a language model propose them"):
        if proposed := model_form.discover(graph):
            earlier = "".join(f"# {line}\n" for line in st.session_state.get(key, "").splitlines())
            st.session_state[key] = f"{_as_yaml(proposed)}\n{earlier}"
    st.session_state.setdefault(key, _as_yaml(graph.cues() or _TEMPLATE))
    label = "The cue dictionary, in YAML or JSON"
    drafts[key] = text = st.text_area(label, key=key, height=280, persist_state="session")
    with st.container(horizontal=True):
        checking, saving = st.button("See the matches"), st.button("Relabel", type="primary")
        page.download("The cues", lambda: drafts[key].encode(), "cues.yaml")
    if saving:
        graph.strategies(parse_cues(text, "The cue dictionary"))
        address.put(level=None)
        st.rerun()
    if checking:
        check = graph.check_cues(parse_cues(text, "The cue dictionary"))
        page.say("\n".join(check.findings()), "quote")
        grid.table(check.cues, "matches")


def _as_yaml(cues: dict[str, Any]) -> str:
    return yaml.safe_dump(cues, allow_unicode=True, sort_keys=False, width=200)
