"""What outlives one run of the page: the connection, and results that take a while."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from cotgraph import progress
from cotgraph.graph import Graph
from cotgraph.study import Study
from cotgraph.workspace import Workspace, connect


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    return connect()


def kept(opened: Graph | Study, method: str, /, **arguments: Any) -> Any:
    """What a method returns, computed once for each version of the graph or the study."""
    result = quietly_kept(opened, method, **arguments)
    for text in getattr(result, "attrs", {}).get("notes", []):
        progress.note(text)
    return result


def quietly_kept(opened: Graph | Study, method: str, /, **arguments: Any) -> Any:
    return _call(opened, opened.name, opened.version, method, repr(arguments), arguments)


@st.cache_resource(max_entries=96, show_spinner="Working…")
def _call(
    _opened: Graph | Study,
    name: str,
    version: str,
    method: str,
    key: str,
    _arguments: dict[str, Any],
) -> Any:
    with progress.reporting(_Silent()), progress.quietly():
        return getattr(_opened, method)(**_arguments)


class _Silent:
    """Streamlit would replay whatever a cached call drew."""

    def note(self, text: str) -> None:
        pass

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        yield lambda units: None
