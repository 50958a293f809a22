"""The page: choose a graph and a view, and turn every failure into a helpful screen."""

import json
import sys
from collections.abc import Callable
from functools import partial

import streamlit as st

from cotgraph import interface, progress
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, building, page
from cotgraph.dashboard.views import (
    cluster,
    compare,
    cypher,
    graph,
    importing,
    labels,
    overview,
    predict,
    rollouts,
    strategies,
    study,
)
from cotgraph.errors import CotgraphError, DatabaseError
from cotgraph.graph import Graph
from cotgraph.store import querying
from cotgraph.study import Study

VIEWS: dict[str, Callable[[Graph], None]] = {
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
}
STUDY_VIEWS: dict[str, Callable[[Study], None]] = {
    "Overview": study.show,
    "Labels": labels.show,
    "Cypher": cypher.show,
    "Import": lambda study: importing.show(session.workspace()),
}
_SWITCHES = ("plain", "loopless", "exact", "every", "pool", "evaluate")


def main() -> None:
    interface.use("dashboard")
    st.set_page_config("cotgraph", layout="wide")
    st.html(page.STYLE)
    pages = {
        view: st.Page(partial(_show, view), title=view, url_path=view.lower()) for view in VIEWS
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
    st.session_state["runs"] = runs = st.session_state.get("runs", 0) + 1
    st.html(page.SCRIPT, unsafe_allow_javascript=True)
    st.html(f'<span data-runs="{runs}"></span>')


def _header(pages: dict[str, st.Page], view: str) -> bool:
    """The choice of a graph and a view; or, with no graph to choose, the ways to make one."""
    workspace, wanted = session.workspace(), address.get("graph")
    studies = workspace.studies()["name"].tolist()
    if not (names := [*studies, *workspace.graphs()["name"]]):
        building.show()
        st.subheader("There is no graph yet")
        if st.button("Load the bundled example", type="primary"):
            workspace.example()
            st.rerun()
        importing.show(workspace)
        return False
    name = next(each for each in [wanted, *sys.argv[1:], names[0]] if each in names)
    if name != wanted:
        address.put(graph=name)
    st.session_state["graph_box"] = name
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.selectbox(
            "Graph to show",
            names,
            key="graph_box",
            format_func=lambda each: f"{each} (a study)" if each in studies else each,
            label_visibility="collapsed",
            width=260,
            on_change=lambda: address.go(view, graph=st.session_state["graph_box"]),
        )
        for each in STUDY_VIEWS if name in studies else VIEWS:
            st.page_link(pages[each], query_params={"graph": name})
    building.show()
    if wanted and name != wanted:
        page.say(f"There is no graph named {wanted}. This is {name}.", "problem")
    return True


def _show(view: str) -> None:
    with querying.recording() as ran:
        if isinstance(opened := session.workspace().open(address.get("graph")), Graph):
            VIEWS[view](opened)
        else:
            STUDY_VIEWS.get(view, study.show)(opened)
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


if __name__ == "__main__":
    main()
