"""A build runs beside the page, so that leaving the view or closing the tab does not end it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from cotgraph import progress
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, grid, page
from cotgraph.errors import CotgraphError


class Build:
    def __init__(self, work: Callable[[], pd.DataFrame]) -> None:
        self.notes: list[str] = []
        self.doing = "Starting"
        self.result: Future[pd.DataFrame] = ThreadPoolExecutor(1).submit(self._run, work)

    def _run(self, work: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        with progress.reporting(self):
            return work()

    def note(self, text: str) -> None:
        self.notes.append(text)

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        self.doing = title
        done = 0

        def advance(units: int) -> None:
            nonlocal done
            done += units
            self.doing = f"{title}: {done:,} of {total:,}" if total else title

        yield advance


@st.cache_resource(show_spinner=False)
def _builds() -> list[Build]:
    """At most one: it runs, or its outcome has not been dismissed."""
    return []


def is_running() -> bool:
    return any(not build.result.done() for build in _builds())


def start(work: Callable[[], pd.DataFrame]) -> None:
    if not is_running():
        _builds()[:] = [Build(work)]


def show() -> None:
    for build in _builds():
        with st.container(border=True):
            if build.result.done():
                _outcome(build)
            else:
                _progress(build)


@st.fragment(run_every=1)
def _progress(build: Build) -> None:
    if build.result.done():
        st.rerun()
    page.say(f"Building. {build.doing}. You can look at other views meanwhile.", "plain")


def _outcome(build: Build) -> None:
    page.say("\n".join(build.notes))
    if isinstance(error := build.result.exception(), CotgraphError | OSError):
        page.say(error, "problem")
    elif error:
        st.exception(error)
    else:
        counts = build.result.result()
        grid.table(counts, "counts", rows=4)
        studies = session.workspace().graph(counts["graph"].iloc[0]).studies
        if len(counts) > 1 and studies:
            st.button("Open the study", on_click=_open, args=(studies[0],), type="primary")
        else:
            st.button(
                "Open the graph", on_click=_open, args=(counts["graph"].iloc[0],), type="primary"
            )
    st.button("Dismiss", on_click=_builds().clear, type="tertiary")


def _open(name: str) -> None:
    _builds().clear()
    address.go("Overview", graph=name)
