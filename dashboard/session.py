"""What outlives one run of the page: the connection, and results that take a while."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar, cast

import streamlit as st

from cotgraph import progress
from cotgraph.data.arrays import Traces
from cotgraph.graph import Graph
from cotgraph.study import Study
from cotgraph.workspace import Workspace, connect

T = TypeVar("T")
Opened: TypeAlias = Graph | Study


@st.cache_resource(show_spinner=False)
def workspace() -> Workspace:
    return connect()


def labels(opened: Opened) -> Traces:
    """The rollouts with the labels that they have now. It starts no clustering."""
    return opened.labels() if isinstance(opened, Graph) else opened.traces()


def kept(opened: Opened, method: str, /, **arguments: Any) -> Any:
    """What a method returns, computed once for each version of the graph or the study."""
    result = quietly_kept(opened, method, **arguments)
    for text in getattr(result, "attrs", {}).get("notes", []):
        progress.note(text)
    return result


def quietly_kept(opened: Opened, method: str, /, **arguments: Any) -> Any:
    key = (opened.name, opened.version, method, repr(arguments))
    return _made_once(key, lambda: getattr(opened, method)(**arguments))


def derived(opened: Opened, function: Callable[[Traces], T]) -> T:
    """A function of the labels, computed once for each version."""
    key = (opened.name, opened.version, function.__module__, function.__qualname__)
    return cast(T, _made_once(key, lambda: function(labels(opened))))


@st.cache_resource(max_entries=128, show_spinner="Working…")
def _made_once(key: tuple[str, ...], _make: Callable[[], Any]) -> Any:
    with silently():
        return _make()


@contextmanager
def silently() -> Iterator[None]:
    """Draw no note and no progress. Streamlit would replay whatever a cached call drew."""
    with progress.reporting(_Silent()), progress.quietly():
        yield


class _Silent:
    def note(self, text: str) -> None:
        pass

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        yield lambda units: None
