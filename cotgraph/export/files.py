"""A stored graph as a file: its rollouts, one of its levels, or a figure."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotgraph.data.arrays import Traces
from cotgraph.data.files import check_writable, write_file
from cotgraph.data.filter import Filter, Where
from cotgraph.errors import InputError
from cotgraph.export import formats as exports
from cotgraph.plotting.flow_tables import Flow, FlowFilter, make_flow
from cotgraph.snapshot import Snapshot

if TYPE_CHECKING:
    from cotgraph.plotting.scene import Scene

_KINDS = (".jsonl", ".parquet", ".graphml", ".svg", ".png", ".pdf")


def flow(graph: Snapshot, level: str, where: Where, wanted: FlowFilter) -> Flow:
    return make_flow(graph.traces, level, graph.traces.members(where), wanted)


def scene(graph: Snapshot, level: str, where: Where, wanted: FlowFilter) -> "Scene":
    from cotgraph.plotting.flows import flow_scene, paint

    if wanted.max_edges is None:
        wanted = dataclasses.replace(wanted, max_edges=300 if level == "cluster" else 36)
    drawn, chosen = flow(graph, level, where, wanted), Filter.of(where)
    subject = graph.stored.name + f" with {chosen}" * bool(chosen)
    return flow_scene(drawn, paint(graph.traces, drawn), subject)


def export(graph: Snapshot, path: Path, level: str | None, where: Where, replace: bool) -> None:
    if (kind := path.suffix.lower()) not in _KINDS:
        raise InputError(f"{path} must end in one of: {' '.join(_KINDS)}.")
    check_writable(path, replace=replace)
    write_file(path, content(graph, kind, level, where), replace=replace)


def export_study(graphs: Sequence[Snapshot], chosen: Traces, path: Path, replace: bool) -> None:
    """Each rollout names its problem, so that the file gives the same graphs again."""
    if (kind := path.suffix.lower()) not in _KINDS[:2]:
        raise InputError(
            f"A study is exported as its rollouts, so {path} must end in .jsonl or .parquet."
        )
    check_writable(path, replace=replace)
    wanted = set(zip(chosen.rollouts["graph"], chosen.rollouts["ordinal"], strict=True))
    rows = (
        row | {"problem": row["problem"] or graph.stored.name}
        for graph in graphs
        for ordinal, row in enumerate(
            exports.labelled_rows(graph.records, graph.steps, graph.traces)
        )
        if (graph.stored.name, ordinal) in wanted
    )
    write_file(path, _rollouts(rows, kind), replace=replace)


def _rollouts(rows: Iterator[dict[str, Any]], kind: str) -> bytes:
    return exports.as_json_lines(rows) if kind == ".jsonl" else exports.as_parquet(list(rows))


def content(graph: Snapshot, kind: str, level: str | None, where: Where) -> bytes:
    if kind == ".graphml":
        whole = flow(graph, level or "cluster", where, FlowFilter())
        return exports.as_graphml(exports.to_networkx(whole))
    if kind in _KINDS[3:]:
        from cotgraph.plotting.figures import draw, render

        readable = FlowFilter(max_nodes=150, max_answers=4)
        return render(draw(scene(graph, level or "theme", where, readable)), kind[1:])
    return _rollouts(
        exports.labelled_rows(graph.records, graph.steps, graph.traces.only(where)), kind
    )
