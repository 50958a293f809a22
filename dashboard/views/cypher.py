"""Cypher: a read-only console, with the named queries as starting points."""

import json
from collections.abc import Iterator
from typing import Any

import streamlit as st

from cotgraph.dashboard.components import address, charts, flow_chart, grid, page
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS
from cotgraph.errors import QueryError
from cotgraph.graph import Graph
from cotgraph.plotting import colours, layout
from cotgraph.store import querying
from cotgraph.text import shorten

_MOST_NODES = 300
_FIRST = """\
MATCH (a:Cluster {graph: $graph})-[edge:NEXT]->(b:Cluster)
RETURN a, edge, b ORDER BY edge.count DESC LIMIT 25"""
_MODEL = """\
(:Rollout {graph, ordinal, id, model, prompt, reasoning,
  response, answer, correct, truncated, steps,
  cluster_path, theme_path, algorithm, ...properties})
(:Step {index, text, start, end})
(:Cluster {graph, id, text, steps, rollouts,
  graded, p_correct, entropy, answer_entropy, role})
(:Theme {graph, id, label})
(:Strategy {graph, id, description, cues})
(:Start {graph})
(:Answer {graph, value, correct, rollouts})

(Rollout)-[:HAS_STEP]->(Step)-[:THEN]->(Step)
(Rollout)-[:ANSWERED]->(Answer)
(Step)-[:IN_CLUSTER]->(Cluster)-[:IN_THEME]->(Theme)
(Step)-[:USES]->(Strategy)
(Start|Cluster)-[:NEXT {count, rollouts,
  probability}]->(Cluster|Answer)
(Strategy|Theme)-[:SWITCH {count, rollouts,
  back}]->(Strategy|Theme)
(Cluster)-[:JUDGED {same, judge}]->(Cluster)"""


def show(graph: Graph) -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        st.caption("The graph model. `$graph` is the chosen graph.")
        st.code(_MODEL, "cypher")
    with left:
        cypher, parameters, seconds, rows = _form()
    table = graph.query(
        querying.name_of(cypher) or cypher, _parsed(parameters), timeout=seconds, max_rows=rows
    )
    found = [
        item for cell in table.select_dtypes(object).to_numpy().ravel() for item in _elements(cell)
    ]
    shape = "table"
    if any("_node" in item for item in found):
        with st.columns(4)[0]:
            shape = address.select("Show the result as a", "shape", ["graph", "table"])
    if shape == "graph":
        _picture(found)
        grid.download_table(table, "result")
    else:
        page.say(f"Rows: {len(table):,}.")
        grid.table(table, "result", rows=14)


def _form() -> tuple[str, str, int, int]:
    queries = querying.named_queries().set_index("name")
    st.selectbox(
        "Start from a named query",
        queries.index,
        index=None,
        key="named",
        format_func=lambda name: f"{name}: {shorten(str(queries['description'][name]), 80)}",
        on_change=_start_from,
    )
    with st.form(f"console-{address.moves()}"):
        cypher = st.text_area("Cypher", address.get("cypher", _FIRST), height=200)
        boxes = st.columns([3, 1, 1])
        parameters = boxes[0].text_input("Parameters, as JSON", address.get("parameters", "{}"))
        seconds = boxes[1].number_input(
            "Seconds", 1, 3600, address.number("seconds", 3601) or int(QUERY_SECONDS)
        )
        rows = boxes[2].number_input(
            "Rows", 1, 10**6, address.number("rows", 10**6 + 1) or QUERY_ROWS
        )
        if st.form_submit_button("Run", type="primary"):
            address.put(cypher=cypher, parameters=parameters, seconds=seconds, rows=rows)
            st.rerun()
    return cypher, parameters, seconds, rows


def _start_from() -> None:
    if name := st.session_state["named"]:
        query = querying.find(name)
        defaults = {each.name: json.loads(each.default or "null") for each in query.parameters}
        address.go("Cypher", cypher=query.cypher, parameters=json.dumps(defaults))


def _parsed(text: str) -> dict[str, Any]:
    try:
        parameters = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        parameters = None
    if not isinstance(parameters, dict):
        raise QueryError('The parameters are one JSON object, such as {"cluster": 3}.')
    return {name: value for name, value in parameters.items() if name != "graph"}


def _elements(cell: object) -> Iterator[dict[str, Any]]:
    """The nodes and edges in a cell, however deep."""
    if isinstance(cell, dict) and (
        {"_node", "_labels"} <= set(cell) or {"_type", "_source", "_target"} <= set(cell)
    ):
        yield cell
    elif isinstance(cell, dict | list):
        for item in cell.values() if isinstance(cell, dict) else cell:
            yield from _elements(item)


def _picture(found: list[dict[str, Any]]) -> None:
    every = list({item["_node"]: item for item in found if "_node" in item}.values())
    nodes = every[:_MOST_NODES]
    if len(nodes) < len(every):
        page.say(f"The picture shows the first {len(nodes)} of {len(every):,} nodes.")
    row = {node["_node"]: at for at, node in enumerate(nodes)}
    kinds = sorted({"".join(node["_labels"]) for node in nodes})
    edges = sorted(
        {
            (row[e["_source"]], row[e["_target"]], e["_type"])
            for e in found
            if e.get("_source") in row and e["_target"] in row
        }
    )
    points = layout.sfdp(len(nodes), [[source, target] for source, target, _ in edges])
    data: list[charts.Spec] = []
    for node, point in zip(nodes, points.tolist(), strict=True):
        kind = "".join(node["_labels"])
        text = str(
            next(
                (node[name] for name in ("text", "label", "value", "name", "id") if name in node),
                kind,
            )
        )
        colour = colours.category(kinds.index(kind))
        data.append(
            {
                "id": f"node {len(data)}",
                "name": shorten(text, 40),
                "value": point,
                "itemStyle": {"color": colour},
                "tooltip": charts.tooltip(kind or "Node", shorten(text, 400)),
            }
        )
    lines = [{"source": a, "target": b, "tooltip": charts.tooltip(kind)} for a, b, kind in edges]

    def clicked(kind: str, series: int, at: int) -> None:
        if kind != "edge" and nodes[at]["_labels"] == ["Cluster"]:
            address.go("Cluster", graph=nodes[at].get("graph"), cluster=nodes[at].get("id"))

    charts.show(
        flow_chart.network(data, lines, in_rows=False, symbolSize=14), "result", 520, clicked
    )
    page.legend([(colours.category(at), kind) for at, kind in enumerate(kinds)])
