"""Labels: the researcher's own tags, and the names of themes."""

from functools import partial

import streamlit as st

from cotgraph.dashboard.components import grid, links, page
from cotgraph.data.tables import to_rows
from cotgraph.errors import CotgraphError
from cotgraph.graph import Graph
from cotgraph.study import Study


def show(opened: Graph | Study) -> None:
    _tags(opened)
    if isinstance(opened, Graph):
        _themes(opened)


def _tags(opened: Graph | Study) -> None:
    st.subheader("Tags")
    st.caption(
        "A tag marks the steps that you ask about. It can then be compared, filtered and drawn."
    )
    boxes = st.columns([1, 1, 2, 2])
    name = boxes[0].text_input("Name of the tag", key="tag", persist_state="session")
    regex = boxes[1].text_input("A regular expression", key="regex", persist_state="session")
    like, unlike = (
        [
            line
            for line in box.text_area(label, key=label, persist_state="session").splitlines()
            if line.strip()
        ]
        for box, label in zip(
            boxes[2:],
            ("Or sentences like those meant, one a line", "But not like these"),
            strict=True,
        )
    )
    if name in opened.traces().tags:
        page.say(f"There is a tag named {name}. This replaces it.", "problem")
    if st.button("Tag the steps", type="primary"):
        try:
            grid.table(opened.tag(name, regex=regex or None, like=like, unlike=unlike), "matches")
        except CotgraphError as error:
            page.say(error, "problem")
    for at, (each, steps) in enumerate(opened.traces().tags.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            count = int((steps.lengths > 0).sum())
            page.say(f"{each}: {len(steps.items):,} steps in {count:,} rollouts", "plain")
            if isinstance(opened, Graph):
                st.button(
                    f"Read the {count:,} passages",
                    key=f"read-{at}",
                    on_click=links.to_item,
                    args=("tag", each, each),
                )
            with st.popover("Remove"):
                st.button(
                    "Remove it for good",
                    key=f"remove-{at}",
                    on_click=partial(_remove, opened, each),
                )


def _themes(graph: Graph) -> None:
    st.subheader("Names of the themes")
    st.caption(
        "A new name is stored at once, shows in every figure, and is kept when rollouts are appended."
    )
    themes = to_rows(graph.themes())
    for theme in themes:
        left, right = st.columns(2, vertical_alignment="center")
        key = f"theme:{graph.name}:{theme['theme']}:{theme['label']}"
        left.text_input(
            f"Theme {theme['theme']}",
            theme["label"],
            key=key,
            on_change=_rename,
            args=(graph, theme["theme"], key),
        )
        with right:
            page.say(
                f"{theme['rollouts']:,} rollouts dwell on it. Its words: {', '.join(theme['keywords'])}"
            )
    names = {theme["theme"]: f"{theme['theme']} · {theme['label']}" for theme in themes}
    joined = st.multiselect(
        "Themes to join into one",
        list(names),
        format_func=names.__getitem__,
        key=f"join:{graph.version}",
    )
    if st.button("Join them", disabled=len(joined) < 2):
        graph.themes(join=joined)
        st.rerun()


def _remove(opened: Graph | Study, tag: str) -> None:
    opened.tag(tag, remove=True)


def _rename(graph: Graph, theme: int, key: str) -> None:
    if name := st.session_state[key].strip():
        graph.themes(rename={theme: name})
