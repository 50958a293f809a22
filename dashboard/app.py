"""The page: choose a graph and a view, and turn every failure into a helpful screen."""

import json
import sys
from collections.abc import Callable
from functools import partial

import streamlit as st

from cotgraph import interface, progress
from cotgraph.dashboard import controls, session
from cotgraph.dashboard.components import address, building, clustering, page
from cotgraph.dashboard.views import (
    cluster,
    compare,
    cypher,
    graph,
    importing,
    labels,
    overview,
    passages,
    predict,
    problems,
    rollouts,
    strategies,
    study,
)
from cotgraph.errors import CotgraphError, DatabaseError, InputError
from cotgraph.graph import Graph
from cotgraph.store import querying
from cotgraph.study import Study

GRAPH_VIEWS: dict[str, Callable[[Graph], None]] = {
    "Overview": overview.show,
    "Graph": graph.show,
    "Cluster": cluster.show,
    "Rollouts": rollouts.show,
    "Strategies": strategies.show,
    "Compare": compare.show,
    "Predict": predict.show,
    "Labels": labels.show,
    "Cypher": cypher.show,
    "Import": lambda graph: importing.show(session.workspace()),
    "Passages": passages.show,
}
STUDY_VIEWS: dict[str, Callable[[Study], None]] = {
    "Overview": study.show,
    "Problems": problems.show,
    "Rollouts": rollouts.show,
    "Labels": labels.show,
    "Cypher": cypher.show,
    "Import": lambda study: importing.show(session.workspace()),
    "Passages": passages.show,
}
_OPENED_BY_A_CLICK = "Passages"
_SWITCHES = ("plain", "loopless", "exact", "every", "pool", "unpaired", "evaluate")


def connect_early() -> None:
    interface.use("dashboard")
    session.workspace().studies()


def main() -> None:
    interface.use("dashboard")
    interface.name_controls(controls.in_words)
    st.set_page_config("cotgraph", layout="wide")
    st.html(page.STYLE)
    pages = {
        view: st.Page(partial(_show, view), title=view, url_path=view.lower())
        for view in GRAPH_VIEWS | STUDY_VIEWS
    }
    current = st.navigation(list(pages.values()), position="hidden")
    if view := address.get("view"):  # A link may also name its view so, and set a switch by 1.
        state = {name: st.query_params.get_all(name) for name in st.query_params if name != "view"}
        state |= {name: ["true"] for name in _SWITCHES if address.get(name) == "1"}
        st.switch_page(pages.get(view, pages["Overview"]), query_params=state)
    if destination := st.session_state.pop("destination", None):
        st.switch_page(pages[destination[0]], query_params=destination[1])
    try:
        with progress.reporting(page.Reporter()):
            if _header(pages, current.title):
                current.run()
    except DatabaseError as error:
        st.subheader("The database cannot be reached")
        page.say(error, "problem")
        st.button("Start it, or connect again", on_click=session.workspace().close, type="primary")
    except CotgraphError as error:
        page.say(error, "problem")
    # Tells a program that drives the page how many runs have been drawn to their end.
    runs = st.session_state.get("runs", 0) + 1
    st.session_state["runs"] = runs
    st.html(page.SCRIPT, unsafe_allow_javascript=True)
    st.html(f'<span data-runs="{runs}"></span>')


def _header(pages: dict[str, st.Page], view: str) -> bool:
    """The choice of a graph and a view; or, with no graph to choose, the ways to make one."""
    workspace = session.workspace()
    studies = workspace.studies()["name"].tolist()
    names = [*studies, *workspace.graphs(problems=False)["name"]]
    if not names:
        _welcome()
        return False
    wanted = address.get("graph")
    name = next(
        each for each in [wanted, *sys.argv[1:], names[0]] if each in names or _exists(each)
    )
    if name != wanted:
        address.put(graph=name)
    st.session_state["graph_box"] = name
    next_view = "Overview" if view == _OPENED_BY_A_CLICK else view
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for each in [] if name in studies else workspace.graph(name).studies:
            st.page_link(
                pages["Overview"],
                label=page.label(f"Study {each}"),
                icon=":material/arrow_back:",
                query_params={"graph": each},
            )
        st.selectbox(
            "Graph to show",
            names if name in names else [name, *names],
            key="graph_box",
            format_func=lambda each: f"{each} (a study)" if each in studies else each,
            label_visibility="collapsed",
            width=240,
            on_change=lambda: address.go(next_view, graph=st.session_state["graph_box"]),
        )
        for each in STUDY_VIEWS if name in studies else GRAPH_VIEWS:
            if each != _OPENED_BY_A_CLICK:
                st.page_link(pages[each], query_params={"graph": name})
    building.show()
    if wanted and name != wanted:
        page.say(f"There is no graph named {wanted}. This is {name}.", "problem")
    return True


def _exists(name: str) -> bool:
    """A study's problems are too many to offer, but a link may name one."""
    try:
        return bool(name and session.workspace().graph(name))
    except InputError:
        return False


def _welcome() -> None:
    building.show()
    st.subheader("There is no graph yet")
    if st.button("Load the bundled example", type="primary"):
        session.workspace().example()
        st.rerun()
    importing.show(session.workspace())


def _show(view: str) -> None:
    opened = session.workspace().open(address.get("graph"))
    with querying.recording() as ran:
        if isinstance(opened, Study):
            STUDY_VIEWS.get(view, study.show)(opened)
        elif opened.clustered or view == "Import":
            GRAPH_VIEWS.get(view, overview.show)(opened)
        elif view == "Rollouts":
            clustering.show(opened)
            rollouts.show(opened)
        else:
            overview.problem(opened)
            clustering.show(opened)
            st.button("Read its rollouts meanwhile", on_click=address.go, args=("Rollouts",))
    if ran and view not in ("Cypher", "Import"):
        _show_queries(ran)


def _show_queries(ran: list[querying.Ran]) -> None:
    with st.expander("The Cypher behind this view"):
        for number, query in enumerate({repr(each): each for each in ran}.values()):
            parameters = json.dumps(query.parameters, ensure_ascii=False)
            st.code(f"{query.cypher}// {parameters}", "cypher", wrap_lines=True)
            st.button(
                "Open in the console",
                key=f"console-{number}",
                on_click=address.go,
                args=("Cypher",),
                kwargs={"cypher": query.cypher, "parameters": parameters},
            )
