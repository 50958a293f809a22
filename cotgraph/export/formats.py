"""A graph in the forms that other tools read."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import networkx as nx
import pandas as pd

from cotgraph.data.arrays import GraphTraces, Steps
from cotgraph.data.records import ROLES, Rollout
from cotgraph.data.tables import from_rows, to_rows
from cotgraph.ingest.read.rollouts import LABELS
from cotgraph.plotting.flow_tables import Flow
from cotgraph.text import as_text

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def labelled_rows(
    rollouts: Sequence[Rollout], steps: Steps, traces: GraphTraces
) -> Iterator[dict[str, Any]]:
    """Each rollout of `traces` in the input format, with the labels of its steps under one more key."""
    themes = traces.paths.map(traces.clusters["theme"].to_numpy())
    labelled = "strategy" in traces.spans
    names: list[str | None] = [*(traces.ids("strategy") if labelled else []), None]
    strategies = traces.labels("strategy") if labelled else None
    roles, leanings = traces.labels("role"), traces.leanings.spans.of_steps(traces.paths)
    leaning_names = [*traces.leanings.values, None]
    for row, ordinal in enumerate(traces.rollouts["ordinal"].tolist()):
        labels = {
            "ordinal": ordinal,
            "starts": steps.starts[ordinal].tolist(),
            "ends": steps.ends[ordinal].tolist(),
            "clusters": traces.paths[row].tolist(),
            "themes": themes[row].tolist(),
        }
        labels["roles"] = [ROLES[at] for at in roles[row]]
        labels["leanings"] = [leaning_names[at] for at in leanings[row]]
        labels |= {"parts": json.dumps(rollouts[ordinal].parts)} if rollouts[ordinal].parts else {}
        labels |= (
            {"tags": {name: each[row].tolist() for name, each in traces.tags.items()}}
            if traces.tags
            else {}
        )
        if strategies is not None:
            labels["strategies"] = [names[at] for at in strategies[row]]
            labels["algorithm"] = [names[at] for at in traces.spans["strategy"].labels[row]]
        yield {**rollouts[ordinal].flat(), LABELS: labels}


def as_json_lines(rows: Iterator[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def as_parquet(rows: list[dict[str, Any]]) -> bytes:
    """A Parquet column has one type, so a property that mixes several is written as text."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    for name in names:
        kinds = {type(row[name]) for row in rows if row.get(name) is not None}
        if len(kinds) > 1 and kinds != {int, float}:
            rows = [
                row | {name: as_text(row[name])} if row.get(name) is not None else row
                for row in rows
            ]
    return from_rows(rows, names).to_parquet(index=False)


def to_networkx(flow: Flow) -> "nx.DiGraph[str]":
    """Nodes are named `start`, `<level>:<id>` and `answer:<value>`."""
    graph: nx.DiGraph[str] = nx.DiGraph(level=flow.level)
    nodes = flow.nodes.astype({"theme": "Int64"} if "theme" in flow.nodes else {})
    keys = ["start", *(nodes["kind"] + ":" + nodes["id"])[1:]]
    graph.add_nodes_from(zip(keys, _attributes(nodes.drop(columns="id")), strict=True))
    ends = flow.edges[["source", "target"]]
    for (source, target), fields in zip(
        ends.to_numpy(), _attributes(flow.edges.drop(columns=list(ends))), strict=True
    ):
        graph.add_edge(keys[source], keys[target], **fields)
    return graph


def as_graphml(graph: "nx.DiGraph[str]") -> bytes:
    """XML cannot hold most control characters, so those are spelled out."""
    text = "\n".join(nx.generate_graphml(graph, prettyprint=False))
    text = _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _attributes(table: pd.DataFrame) -> list[dict[str, object]]:
    return [
        {name: cell for name, cell in row.items() if cell is not None} for row in to_rows(table)
    ]
