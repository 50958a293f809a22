"""What outlives one run of the page: the connection, and results that take a while."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from cotgraph import progress
from cotgraph.dashboard.components import page
from cotgraph.graph import Graph
from cotgraph.workspace import Workspace, connect


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    return connect()


def kept(graph: Graph, method: str, /, **arguments: Any) -> Any:
    """What a method of the graph returns, computed once for each version of the graph."""
    result, notes = _call(graph, graph.version, method, repr(arguments), arguments)
    for text in notes:
        page.say(text)
    return result


@st.cache_resource(max_entries=48, show_spinner="Working…")
def _call(
    _graph: Graph, version: str, method: str, key: str, _arguments: dict[str, Any]
) -> tuple[Any, list[str]]:
    collector = _Collector()
    with progress.reporting(collector):
        return getattr(_graph, method)(**_arguments), collector.notes


class _Collector:
    def __init__(self) -> None:
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        self.notes.append(text)

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        yield lambda units: None
