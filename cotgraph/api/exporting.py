"""A graph as flows, pictures, files and other libraries' objects."""

import os
import uuid
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotgraph.api.core import GraphCore, Where
from cotgraph.errors import InputError
from cotgraph.store.py2neo_graph import py2neo_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from cotgraph.analysis.flows import Flow


_KINDS = (".jsonl", ".parquet", ".graphml", ".svg", ".png")


class Exporting(GraphCore):
    def flow(self, level: str = "theme", *, where: Where = None, **filters: Any) -> "Flow":
        """The nodes and edges of a level. `filters` are the fields of `FlowFilter`."""
        from cotgraph.analysis.flows import FlowFilter, make_flow

        traces = self.traces()
        return make_flow(traces, level, traces.members(where), FlowFilter(**filters))

    def figure(self, level: str = "theme", *, where: Where = None, **filters: Any) -> "Figure":
        """A Matplotlib figure of a level, which says what it leaves out to stay readable."""
        from cotgraph.plotting.figures import flow_figure

        readable = {
            "max_answers": 4,
            "max_nodes": 150,
            "max_edges": 300 if level == "cluster" else 36,
        }
        return flow_figure(self.flow(level, where=where, **readable | filters))

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        from cotgraph.plotting.figures import render

        return render(self.figure(), "svg").decode()

    def to_networkx(self, level: str = "cluster", *, where: Where = None) -> "nx.DiGraph[str]":
        """All of one level, from the start to the answers."""
        from cotgraph.analysis.exports import to_networkx

        return to_networkx(self.flow(level, where=where))

    def to_py2neo(self) -> Any:
        """A `py2neo.Graph` on the database that holds this graph. Unlike `query`, it can write."""
        return py2neo_graph(self._database.connection)

    def export(
        self, out: str | os.PathLike[str], *, level: str | None = None, where: Where = None
    ) -> None:
        """Write rollouts (.jsonl, .parquet), a level (.graphml) or its figure (.svg, .png).

        The file appears whole or not at all.
        """
        path = Path(out)
        if (kind := path.suffix.lower()) not in _KINDS:
            raise InputError(f"{path} must end in one of: {' '.join(_KINDS)}.")
        if not path.parent.is_dir():
            raise InputError(f"The folder {path.parent} does not exist.")
        draft = path.with_name(f".{uuid.uuid4().hex}{kind}")
        try:
            draft.write_bytes(self._exported(kind, level, where))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _exported(self, kind: str, level: str | None, where: Where) -> bytes:
        from cotgraph.analysis import exports

        if kind == ".graphml":
            return exports.as_graphml(self.to_networkx(level or "cluster", where=where))
        if kind in (".svg", ".png"):
            from cotgraph.plotting.figures import render

            return render(self.figure(level or "theme", where=where), kind[1:])
        traces = self.traces()
        rows = compress(
            exports.labelled_rows(self.records(), self._steps(), traces), traces.members(where)
        )
        return exports.as_json_lines(rows) if kind == ".jsonl" else exports.as_parquet(list(rows))
