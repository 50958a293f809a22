"""The page: choose a graph and a view, and turn every failure into a helpful screen."""

import json
import sys

import streamlit as st

from cotgraph import progress
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, page
from cotgraph.dashboard.views import (
    cluster,
    compare,
    cypher,
    graph,
    importing,
    overview,
    predict,
    rollouts,
    strategies,
)
from cotgraph.errors import CotgraphError, DatabaseError
from cotgraph.store import querying

VIEWS = {
    "Overview": overview.show,
    "Graph": graph.show,
    "Cluster": cluster.show,
    "Rollouts": rollouts.show,
    "Strategies": strategies.show,
    "Compare": compare.show,
    "Predict": predict.show,
    "Cypher": cypher.show,
}
IMPORT = "Import"


def main() -> None:
    st.set_page_config("cotgraph", layout="wide")
    st.html(page.STYLE)
    try:
        with progress.reporting(page.Reporter()), querying.recording() as ran:
            _show()
        _show_queries(ran)
    except DatabaseError as error:
        st.subheader("The database cannot be reached")
        page.say(error, "problem")
        st.button("Start it, or connect again", on_click=session.workspace().close, type="primary")
    except CotgraphError as error:
        page.say(error, "problem")
    # Tells a program that drives the page which change of address has been drawn to its end.
    st.html(f'<span data-moves="{address.moves()}"></span>')


def _show() -> None:
    workspace = session.workspace()
    names = workspace.graphs()["name"].tolist()
    if not names:
        st.subheader("There is no graph yet")
        if st.button("Load the bundled example", type="primary"):
            workspace.example()
            st.rerun()
        importing.show(workspace)
        return
    name, view = _header(names)
    if view == IMPORT:
        importing.show(workspace)
    else:
        VIEWS[view](workspace.graph(name))


def _header(names: list[str]) -> tuple[str, str]:
    """The chosen graph and view."""
    wanted = address.get("graph")
    name = next(each for each in [wanted, *sys.argv[1:], names[0]] if each in names)
    if name != wanted:
        address.put(graph=name)
    view = address.get("view") if address.get("view") in [*VIEWS, IMPORT] else "Overview"
    st.session_state.update(graph_box=name, view_bar=view)
    left, right = st.columns([1, 4], vertical_alignment="center")
    left.selectbox(
        "Graph to show",
        names,
        key="graph_box",
        label_visibility="collapsed",
        on_change=lambda: address.go(view, graph=st.session_state["graph_box"]),
    )
    right.segmented_control(
        "View",
        [*VIEWS, IMPORT],
        key="view_bar",
        label_visibility="collapsed",
        on_change=lambda: address.go(st.session_state["view_bar"] or view),
    )
    if wanted and name != wanted:
        page.say(f"There is no graph named {wanted}. This is {name}.", "problem")
    return name, view


def _show_queries(ran: list[querying.Ran]) -> None:
    if not ran or address.get("view") == "Cypher":
        return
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
