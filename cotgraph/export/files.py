"""A stored graph as a file: its rollouts, one of its levels, or a figure."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from cotgraph.data.files import check_writable, write_file
from cotgraph.data.filter import Filter, Where
from cotgraph.errors import InputError
from cotgraph.export import formats
from cotgraph.levels import CLUSTER, THEME, drawn_level
from cotgraph.plotting.flow_tables import Flow, FlowFilter, make_flow
from cotgraph.snapshot import Snapshot, StudySnapshot

if TYPE_CHECKING:
    from cotgraph.plotting.scene import Scene

_TABLES = (".jsonl", ".parquet")
_FIGURES = (".svg", ".png", ".pdf")
_KINDS = (*_TABLES, ".graphml", *_FIGURES)


def flow(graph: Snapshot, level: str, where: Where, wanted: FlowFilter) -> Flow:
    return make_flow(graph.traces, level, graph.traces.members(where), wanted)


def scene(graph: Snapshot, level: str, where: Where, wanted: FlowFilter) -> "Scene":
    from cotgraph.plotting.flows import flow_scene, paint

    if wanted.max_edges is None:
        wanted = dataclasses.replace(wanted, max_edges=300 if level == CLUSTER.name else 36)
    drawn = flow(graph, level, where, wanted)
    subject = graph.stored.name
    if chosen := Filter.of(where):
        subject += f" with {chosen}"
    return flow_scene(drawn, paint(graph.traces, drawn), subject)


def export(graph: Snapshot, path: Path, level: str | None, where: Where, replace: bool) -> None:
    if (kind := path.suffix.lower()) not in _KINDS:
        raise InputError(f"{path} must end in one of: {' '.join(_KINDS)}.")
    if level is not None:
        drawn_level(level)
    check_writable(path, replace=replace)
    write_file(path, content(graph, kind, level, where), replace=replace)


def export_study(study: StudySnapshot, path: Path, where: Where, replace: bool) -> None:
    if (kind := path.suffix.lower()) not in _TABLES:
        raise InputError(
            f"A study is exported as its rollouts, so {path} must end in .jsonl or .parquet."
        )
    check_writable(path, replace=replace)
    write_file(path, rollouts(study, kind, where), replace=replace)


def rollouts(opened: Snapshot | StudySnapshot, kind: str, where: Where) -> bytes:
    from cotgraph.export.rollouts import as_json_lines, as_parquet, labelled_rows

    rows = labelled_rows(opened, where)
    return as_json_lines(rows) if kind == ".jsonl" else as_parquet(list(rows))


def content(graph: Snapshot, kind: str, level: str | None, where: Where) -> bytes:
    if kind in _TABLES:
        return rollouts(graph, kind, where)
    if kind in _FIGURES:
        from cotgraph.plotting.figures import draw, render

        readable = FlowFilter(max_nodes=150, max_answers=4)
        return render(draw(scene(graph, level or THEME.name, where, readable)), kind[1:])
    whole = flow(graph, level or CLUSTER.name, where, FlowFilter())
    return formats.as_graphml(formats.to_networkx(whole))
