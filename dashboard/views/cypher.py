"""Cypher: a read-only console, with the named queries as starting points."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pandas as pd
import streamlit as st

from cotgraph.dashboard.components import address, charts, grid, page
from cotgraph.dashboard.controls import LABELS
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS
from cotgraph.data.tables import to_rows
from cotgraph.errors import QueryError
from cotgraph.graph import Graph
from cotgraph.levels import CLUSTER, STRATEGY, drawn_level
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
(:Rollout {graph, ordinal, id, model, checkpoint, prompt,
  reasoning, response, answer, correct, truncated, steps,
  cluster_path, theme_path, algorithm, ...properties})
(:Step {index, text, start, end, role, leaning, turn})
(:Cluster {graph, id, text, steps, rollouts,
  graded, p_correct, entropy, answer_entropy, role})
(:Theme {graph, id, label})
(:Strategy {graph, id, description, cues})
(:Role {graph, id, description})
(:Idea {graph, id, text, agreement})
(:Tag {graph, name, rule, part})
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
        found = list(_named_elements(opened, table, str(values.get("level", STRATEGY.name))))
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
    queries = querying.named_queries().set_index("name")
    state = st.session_state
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
        state["loaded"] = ran
        state["typed"], state["typed-parameters"] = ran
    cypher = st.text_area("Cypher", key="typed", height=200, persist_state="session")
    boxes = st.columns([3, 1, 1])
    parameters = boxes[0].text_input(
        "Parameters, as JSON", key="typed-parameters", persist_state="session"
    )
    most_seconds = address.number("seconds", 3601) or int(QUERY_SECONDS)
    most_rows = address.number("rows", 10**6 + 1) or QUERY_ROWS
    seconds = boxes[1].number_input(LABELS["timeout"], 1, 3600, most_seconds)
    rows = boxes[2].number_input(LABELS["max_rows"], 1, 10**6, most_rows)
    if st.button("Run", type="primary"):
        if cypher != ran[0] and parameters == ran[1]:
            parameters = _named_in(cypher, parameters)
        address.put(cypher=cypher, parameters=parameters, seconds=seconds, rows=rows)
        st.rerun()
    if (cypher, parameters) != ran:
        page.say("The result below is of an earlier query. Press Run for this one.")
    return *ran, most_seconds, most_rows


def _named_in(cypher: str, parameters: str) -> str:
    """Of an earlier query's parameters, a new one keeps only those that its own text names."""
    named = set(re.findall(r"\$(\w+)", cypher))
    if "projection" in named:
        named |= {"level", "direction"}
    try:
        earlier = _parsed(parameters)
    except QueryError:
        return "{}"
    return json.dumps(
        {name: earlier[name] for name in earlier if name in named}, ensure_ascii=False
    )


def _start_from() -> None:
    name = st.session_state["named"]
    st.session_state["named"] = None
    if name:
        query = querying.read_query(name)
        defaults = {each.name: json.loads(each.default or "null") for each in query.parameters}
        given = {name: value for name, value in defaults.items() if name not in ("graph", "study")}
        address.go("Cypher", cypher=query.cypher, parameters=json.dumps(given))


def _named_elements(graph: Graph, table: pd.DataFrame, level: str) -> Iterator[dict[str, Any]]:
    """The named queries give ids: a `path` of clusters, or a `source` and a `target`."""
    traces = graph.traces()
    rows = to_rows(table)
    paths: list[tuple[list[Any], page.Row]]
    if {"path", "texts"} <= set(table):
        level = CLUSTER.name
        paths = [(row["path"], {}) for row in rows if isinstance(row["path"], list)]
    elif {"source", "target", "rollouts"} <= set(table):
        if "source_text" in table:
            level = CLUSTER.name
        paths = [([row["source"], row["target"]], row) for row in rows]
    else:
        return
    if level not in (CLUSTER.name, *traces.spans):
        return
    names = dict(zip(traces.ids(level), traces.names(level), strict=True))
    labels = [drawn_level(level).label]
    kind = "NEXT" if level == CLUSTER.name else "SWITCH"
    for path, figures in paths:
        ids = [str(each) for each in path]
        if not set(ids) <= set(names):
            continue
        for each in ids:
            yield {
                "_node": each,
                "_labels": labels,
                "id": each,
                "text": names[each],
                "graph": graph.name,
            }
        for source, target in pairwise(ids):
            yield {**figures, "_type": kind, "_source": source, "_target": target}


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
    if node["_labels"] == [CLUSTER.label]:
        address.go("Cluster", graph=node.get("graph"), cluster=node.get("id"))
