"""Cypher: a read-only console, with the named queries as starting points."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pandas as pd
import streamlit as st

from cotgraph.dashboard.components import address, charts, grid, page
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS
from cotgraph.errors import QueryError
from cotgraph.graph import Graph
from cotgraph.plotting.charts import result_scene
from cotgraph.store import querying
from cotgraph.study import Study
from cotgraph.text import shorten

_FIRST = """\
MATCH (a:Cluster {graph: $graph})-[edge:NEXT]->(b:Cluster)
RETURN a, edge, b ORDER BY edge.count DESC LIMIT 25"""
_FIRST_OF_A_STUDY = """\
MATCH (:Study {name: $study})-[:INCLUDES]->(g:Graph)
RETURN g.name AS graph, g.rollouts AS rollouts, g.steps AS steps ORDER BY graph"""
_MODEL = """\
(:Rollout {graph, ordinal, id, model, prompt, reasoning,
  response, answer, correct, truncated, steps,
  cluster_path, theme_path, algorithm, ...properties})
(:Step {index, text, start, end, role, leaning, turn})
(:Cluster {graph, id, text, steps, rollouts,
  graded, p_correct, entropy, answer_entropy, role})
(:Theme {graph, id, label})
(:Strategy {graph, id, description, cues})
(:Role {graph, id, description})
(:Idea {graph, id, text})
(:Tag {graph, name, rule})
(:Start {graph})
(:Answer {graph, value, correct, rollouts})

(Rollout)-[:HAS_STEP]->(Step)-[:THEN]->(Step)
(Rollout)-[:ANSWERED]->(Answer)
(Step)-[:IN_CLUSTER]->(Cluster)-[:IN_THEME]->(Theme)
(Step)-[:USES]->(Strategy)
(Step)-[:SAYS]->(Idea)
(Step)-[:TAGGED]->(Tag)
(Rollout)-[:RESAMPLED]->(:Prefix)
(:Study {name})-[:INCLUDES]->(:Graph {name})
(Start|Cluster)-[:NEXT {count, rollouts,
  probability}]->(Cluster|Answer)
(Strategy|Theme|Role)-[:SWITCH {count, rollouts,
  back}]->(Strategy|Theme|Role)
(Cluster)-[:JUDGED {same, judge}]->(Cluster)"""


def show(opened: Graph | Study) -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        st.caption(f"The graph model. `${type(opened).__name__.lower()}` is the one chosen above.")
        st.code(_MODEL, "cypher", height=400)
    with left:
        cypher, parameters, seconds, rows = _form(
            _FIRST if isinstance(opened, Graph) else _FIRST_OF_A_STUDY
        )
    values = _parsed(parameters)
    table = opened.query(cypher, values, timeout=seconds, max_rows=rows)
    found = [
        item for cell in table.select_dtypes(object).to_numpy().ravel() for item in _elements(cell)
    ]
    if not found and isinstance(opened, Graph):
        found = list(_named_elements(opened, table, str(values.get("level", "strategy"))))
    shape = "table"
    if any("_node" in item for item in found):
        with st.columns(4)[0]:
            shape = address.select("Show the result as a", "shape", ["graph", "table"])
    if shape == "graph":
        charts.show(result_scene(found), "result", _to_cluster)
        grid.download_table(table, "result")
    else:
        page.say(f"Rows: {len(table):,}.")
        grid.table(table, "result", rows=14, own_names=True)


def _form(first: str) -> tuple[str, str, int, int]:
    """The boxes keep what was typed in any view and for any graph. The address holds what last ran."""
    queries, state = querying.named_queries().set_index("name"), st.session_state
    st.selectbox(
        "Start from a named query",
        queries.index,
        index=None,
        key="named",
        format_func=lambda name: f"{name}: {shorten(str(queries['description'][name]), 80)}",
        on_change=_start_from,
    )
    ran = address.get("cypher", first), address.get("parameters", "{}")
    untouched = state.get("typed") in (None, _FIRST, _FIRST_OF_A_STUDY)
    if untouched or (address.get("cypher") and state.get("loaded") != ran):
        state["typed"], state["typed-parameters"] = state["loaded"] = ran
    cypher = st.text_area("Cypher", key="typed", height=200, persist_state="session")
    boxes = st.columns([3, 1, 1])
    parameters = boxes[0].text_input(
        "Parameters, as JSON", key="typed-parameters", persist_state="session"
    )
    limits = (
        address.number("seconds", 3601) or int(QUERY_SECONDS),
        address.number("rows", 10**6 + 1) or QUERY_ROWS,
    )
    seconds, rows = (
        boxes[1].number_input("Seconds", 1, 3600, limits[0]),
        boxes[2].number_input("Rows", 1, 10**6, limits[1]),
    )
    if st.button("Run", type="primary"):
        address.put(cypher=cypher, parameters=parameters, seconds=seconds, rows=rows)
        st.rerun()
    if (cypher, parameters) != ran:
        page.say("The result below is of an earlier query. Press Run for this one.")
    return *ran, *limits


def _start_from() -> None:
    if name := st.session_state["named"]:
        query = querying.read_query(name)
        defaults = {each.name: json.loads(each.default or "null") for each in query.parameters}
        given = {name: value for name, value in defaults.items() if name not in ("graph", "study")}
        address.go("Cypher", cypher=query.cypher, parameters=json.dumps(given))


def _named_elements(graph: Graph, table: pd.DataFrame, level: str) -> Iterator[dict[str, Any]]:
    """The named queries give ids: a `path` of clusters, or a `source` and a `target`."""
    traces = graph.traces()
    if {"path", "texts"} <= set(table):
        level, paths = "cluster", table["path"].tolist()
    elif {"source", "target", "rollouts"} <= set(table):
        level, paths = (
            "cluster" if "source_text" in table else level,
            table[["source", "target"]].to_numpy().tolist(),
        )
    else:
        return
    known = level in ("cluster", *traces.spans)
    names = dict(zip(traces.ids(level), traces.names(level), strict=True)) if known else {}
    for path in paths:
        ids = [str(each) for each in path] if isinstance(path, list) else []
        if set(ids) <= set(names):
            yield from (
                {
                    "_node": each,
                    "_labels": [level.title()],
                    "id": each,
                    "text": names[each],
                    "graph": graph.name,
                }
                for each in ids
            )
            kind = "NEXT" if level == "cluster" else "SWITCH"
            yield from ({"_type": kind, "_source": a, "_target": b} for a, b in pairwise(ids))


def _parsed(text: str) -> dict[str, Any]:
    try:
        parameters = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        parameters = None
    if not isinstance(parameters, dict):
        raise QueryError('The parameters are one JSON object, such as {"cluster": 3}.')
    return {name: value for name, value in parameters.items() if name not in ("graph", "study")}


def _elements(cell: object) -> Iterator[dict[str, Any]]:
    """The nodes and edges in a cell, however deep."""
    if isinstance(cell, dict) and (
        {"_node", "_labels"} <= set(cell) or {"_type", "_source", "_target"} <= set(cell)
    ):
        yield cell
    elif isinstance(cell, dict | list):
        for item in cell.values() if isinstance(cell, dict) else cell:
            yield from _elements(item)


def _to_cluster(node: page.Row) -> None:
    if node["_labels"] == ["Cluster"]:
        address.go("Cluster", graph=node.get("graph"), cluster=node.get("id"))
