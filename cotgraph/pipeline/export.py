"""A stored graph as a file: its rollouts, one of its levels, or a figure."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from cotgraph.analysis import exports
from cotgraph.analysis.flows import Flow, FlowFilter, make_flow
from cotgraph.analysis.snapshot import Snapshot
from cotgraph.data.files import check_writable, write_file
from cotgraph.data.filter import Where
from cotgraph.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = (".jsonl", ".parquet", ".graphml", ".svg", ".png")


def flow(graph: Snapshot, level: str, where: Where, wanted: FlowFilter) -> Flow:
    return make_flow(graph.traces, level, graph.traces.members(where), wanted)


def figure(graph: Snapshot, level: str, where: Where, wanted: FlowFilter) -> "Figure":
    from cotgraph.plotting.figures import flow_figure

    if wanted.max_edges is None:
        wanted = dataclasses.replace(wanted, max_edges=300 if level == "cluster" else 36)
    return flow_figure(flow(graph, level, where, wanted))


def export(graph: Snapshot, path: Path, level: str | None, where: Where, replace: bool) -> None:
    if (kind := path.suffix.lower()) not in _KINDS:
        raise InputError(f"{path} must end in one of: {' '.join(_KINDS)}.")
    check_writable(path, replace=replace)
    write_file(path, content(graph, kind, level, where), replace=replace)


def content(graph: Snapshot, kind: str, level: str | None, where: Where) -> bytes:
    if kind == ".graphml":
        whole = flow(graph, level or "cluster", where, FlowFilter())
        return exports.as_graphml(exports.to_networkx(whole))
    if kind in (".svg", ".png"):
        from cotgraph.plotting.figures import render

        readable = FlowFilter(max_nodes=150, max_answers=4)
        return render(figure(graph, level or "theme", where, readable), kind[1:])
    rows = exports.labelled_rows(graph.records, graph.steps, graph.traces.only(where))
    return exports.as_json_lines(rows) if kind == ".jsonl" else exports.as_parquet(list(rows))
