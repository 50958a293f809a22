"""Strategies: switches and back edges, the commonest sequences, and the cues."""

from typing import Any

import streamlit as st
import yaml

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, choosers, grid, links, model_form, page
from cotgraph.graph import Graph
from cotgraph.ingest.strategies.cues import parse_cues
from cotgraph.levels import STRATEGY
from cotgraph.plotting.flows import paint

_TEMPLATE = {"my-strategy": {"description": "What the model does", "cues": ["a telling phrase"]}}


def show(graph: Graph) -> None:
    traces = graph.traces()
    left, right = st.columns([1, 3])
    with left:
        level = choosers.coarse_level(traces, "Switches between", "level")
    with right:
        where = choosers.group(traces)
    if STRATEGY.name not in traces.spans:
        st.caption(
            "This graph has no cues, so it has no strategies. Add cues at the foot of the page."
        )
    chosen: dict[str, Any] = {"level": level, "where": where}
    group = next(({"by": name, "value": values} for name, values in where.items()), {})
    names = dict(zip(traces.ids(level), traces.captions(level), strict=True))
    flow = session.kept(graph, "flow", **chosen, max_answers=2, max_edges=40)
    st.caption("Click a node or an edge, or open a row, to read the passages where it happens.")
    charts.flow(flow, paint(traces, flow, level), choosers.subject(where, graph.name), "switches")
    st.subheader("Switches")
    switches = graph.query("strategy_switches", **chosen).astype({"source": str, "target": str})
    grid.table(
        switches.assign(
            **{"from": switches["source"].map(names), "to": switches["target"].map(names)}
        ),
        "switches",
        on_row=lambda row: links.to_item(
            level, row["source"], f"{row['from']} → {row['to']}", then=row["target"], **group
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
    """A draft remembers the cues that it began from, so that it cannot silently replace newer ones."""
    st.subheader("Cues")
    state = st.session_state
    key = f"cues:{graph.name}"
    origin = f"origin of {key}"
    stored = _as_yaml(graph.cues() or _TEMPLATE)
    if key not in state or state[key] == state[origin]:
        state[key] = stored
        state[origin] = stored
    with st.expander("Have a language model propose them"):
        if proposed := model_form.discover(graph):
            earlier = "".join(f"# {line}\n" for line in state[key].splitlines())
            state[key] = f"{_as_yaml(proposed)}\n{earlier}"
    label = "The cue dictionary, in YAML or JSON"
    text = st.text_area(label, key=key, height=280, persist_state="session")
    drafts = state.setdefault("drafts", {})  # A download is made outside of any run of the page.
    drafts[key] = text
    may_save = True
    if state[origin] != stored:
        page.say("Other cues were saved while you edited these. The graph now has:", "problem")
        page.say(stored, "quote")
        may_save = st.checkbox("Replace those with mine", key=f"replace {key} {graph.version}")
    with st.container(horizontal=True):
        checking = st.button("See the matches")
        saving = st.button("Relabel", type="primary", disabled=not may_save)
        page.download("The cues", lambda: drafts[key].encode(), "cues.yaml")
    with page.attempt():
        if saving and may_save:
            graph.strategies(parse_cues(text, "The cue dictionary"))
            state[origin] = _as_yaml(graph.cues())
            address.put(level=None)
            st.rerun()
        if checking:
            check = graph.check_cues(parse_cues(text, "The cue dictionary"))
            page.say("\n".join(map(str, check.findings())), "quote")
            grid.table(check.cues, "matches")


def _as_yaml(cues: dict[str, Any]) -> str:
    return yaml.safe_dump(cues, allow_unicode=True, sort_keys=False, width=200)
