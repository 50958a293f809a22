"""A problem's clusters are built beside the page, so that its rollouts can be read meanwhile."""

from concurrent.futures import Future, ThreadPoolExecutor

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import page
from cotgraph.errors import CotgraphError
from cotgraph.graph import Graph

_worker = ThreadPoolExecutor(1)
_jobs: dict[tuple[str, str], Future[None]] = {}
"""By the name and the version of a graph."""


def show(graph: Graph) -> None:
    """Start on a graph that has no clusters, and run the page again once it has."""
    key = (graph.name, graph.version)
    if key not in _jobs:
        _jobs[key] = _worker.submit(_cluster, graph)
    job = _jobs[key]
    error = job.exception() if job.done() else None
    if error is None:
        _wait_for(job)
        return
    if not isinstance(error, CotgraphError):
        del _jobs[key]
        raise error
    page.say(error, "problem")
    if st.button("Try to cluster it again"):
        _jobs.pop(key, None)
        st.rerun()


def _cluster(graph: Graph) -> None:
    with session.silently():
        graph.traces()


@st.fragment(run_every=1)
def _wait_for(job: Future[None]) -> None:
    if job.done():
        st.rerun()
    page.say(
        "This problem's clusters are being built, which is done once. "
        "Its findings and pictures will then be under Overview.",
        "quote",
    )
