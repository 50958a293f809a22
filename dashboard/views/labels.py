"""Labels: the researcher's own tags, and the names of themes."""

from typing import Any

import streamlit as st

from cotgraph import levels
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, grid, page
from cotgraph.dashboard.controls import LABELS
from cotgraph.dashboard.session import Opened
from cotgraph.data.settings import TAG_THRESHOLD
from cotgraph.data.tables import to_rows
from cotgraph.findings.phrases.corpus import PARTS
from cotgraph.graph import Graph
from cotgraph.text import counted

_MOST_SHOWN = 500


def show(opened: Opened) -> None:
    st.subheader("Your tags")
    st.caption(
        "A tag marks the text that you ask about. It can then be compared, filtered and drawn."
    )
    listing = st.container()
    page.say("A new tag", "heading")
    _new_tag(opened)
    with listing:
        _tags(opened)
    if isinstance(opened, Graph):
        _themes(opened)


def _tags(opened: Opened) -> None:
    """Each control is keyed by its tag's name, so that a late click cannot reach another tag."""
    traces = session.labels(opened)
    for name, rows in session.kept(opened, "tags").groupby("tag"):
        count = int((traces.tag_counts(name) > 0).sum())
        key = f"{opened.name}:{name}"
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                steps = f"{counted(rows['steps'].sum(), 'step')} in " if rows["steps"].any() else ""
                page.say(f"{name}: {steps}{counted(count, 'rollout')}", "heading")
                st.button(
                    f"Read the {counted(count, 'passage')}",
                    key=f"read:{key}",
                    disabled=not count,
                    on_click=address.go,
                    args=("Passages",),
                    kwargs={"kind": levels.TAG.name, "item": name, "title": f"The tag {name}"},
                )
                if st.button("Remove", key=f"remove:{key}"):
                    st.session_state["removing"] = key
            page.say("\n".join(rows["rule"]), "plain")
            if name == address.get("kept"):
                page.say(
                    "Just kept. It marks the phrase in every rollout, so it can have more than a "
                    "finding, which counts only those that it compares."
                )
            if st.session_state.get("removing") == key:
                _confirm_removal(opened, name, key)


def _confirm_removal(opened: Opened, name: str, key: str) -> None:
    with st.container(horizontal=True):
        is_sure = st.button("Remove it for good", key=f"removed:{key}", type="primary")
        is_kept = st.button("Keep it", key=f"kept:{key}")
    if is_sure or is_kept:
        del st.session_state["removing"]
        with page.attempt():
            if is_sure:
                opened.tag(name, remove=True)
            st.rerun()


def _new_tag(opened: Opened) -> None:
    """Nothing is stored but the rule whose preview is on the screen."""
    name = st.text_input("Name of the tag", key="tag", persist_state="session", width=320).strip()
    rule = _rule()
    wanted = (opened.name, opened.version, repr(rule))
    if st.button("See what it would mark"):
        st.session_state["previewed"] = wanted
    if st.session_state.get("previewed") != wanted:
        return
    with page.attempt():
        matches = session.kept(opened, "tag", name=name or "new_tag", dry_run=True, **rule)
        columns = ["text", "steps", "rollouts"]
        if "like" in rule:
            page.say("The least alike come first, with the nearest that are not marked.")
            matches = matches.sort_values("score")
            columns = ["tagged", "score", *columns]
        grid.table(matches.head(_MOST_SHOWN), "matches", columns=columns, export=matches)
        is_agreed = True
        if name in session.labels(opened).tag_names:
            page.say(f"There is a tag named {name}.", "problem")
            is_agreed = st.checkbox("Replace it", key=f"replace:{name}:{opened.version}")
        if not name:
            page.say("Give the tag a name to store it.")
        if st.button("Store the tag", type="primary", disabled=not (name and is_agreed)):
            opened.tag(name, **rule)
            st.rerun()


def _rule() -> dict[str, Any]:
    literal, by_example = st.columns(2, gap="large")
    with literal:
        phrase = st.text_input(LABELS["phrase"], key="tag-phrase", persist_state="session")
        regex = st.text_input(LABELS["regex"], key="tag-regex", persist_state="session")
        part = st.selectbox(
            LABELS["part"],
            PARTS,
            index=None,
            placeholder="in every step",
            key="tag-part",
            persist_state="session",
        )
    with by_example:
        like = _lines("like")
        unlike = _lines("unlike")
        threshold = st.slider(
            LABELS["threshold"],
            0.05,
            1.0,
            TAG_THRESHOLD,
            0.01,
            key="tag-threshold",
            persist_state="session",
        )
    rule = {"phrase": phrase.strip(), "regex": regex, "part": part, "like": like, "unlike": unlike}
    return {name: value for name, value in rule.items() if value} | {"threshold": threshold}


def _lines(option: str) -> list[str]:
    text = st.text_area(
        LABELS[option],
        key=f"tag-{option}",
        placeholder="one a line",
        height=68,
        persist_state="session",
    )
    return [line for line in text.splitlines() if line.strip()]


def _themes(graph: Graph) -> None:
    st.subheader("Names of the themes")
    st.caption(
        "A new name is stored at once, shows in every figure, and is kept when rollouts are appended."
    )
    themes = to_rows(graph.themes())
    for theme in themes:
        left, right = st.columns(2, vertical_alignment="center")
        with left:
            _rename(graph, theme["theme"], theme["label"])
        with right:
            page.say(
                f"In {counted(theme['rollouts'], 'rollout')}. Its words: {', '.join(theme['keywords'])}"
            )
            if theme["example"]:
                page.say(f'One of its steps, as an example: "{theme["example"]}"')
    names = {theme["theme"]: f"{theme['theme']} · {theme['label']}" for theme in themes}
    joined = st.multiselect(
        "Themes to join into one",
        list(names),
        format_func=names.__getitem__,
        key=f"join:{graph.version}",
    )
    if st.button("Join them", disabled=len(joined) < 2):
        with page.attempt():
            graph.themes(join=joined)
            st.rerun()


def _rename(graph: Graph, theme: int, label: str) -> None:
    """The key holds the stored name, so a box that another tab has outdated changes nothing."""
    key = f"theme:{graph.name}:{theme}:{label}"
    typed = st.text_input(f"Theme {theme}", label, key=key)
    name = " ".join(typed.split())
    if name and typed != label and name != label:
        with page.attempt():
            graph.themes(rename={theme: name})
            st.rerun()
