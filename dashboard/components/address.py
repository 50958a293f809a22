"""Widgets whose state lives in the page's address, so that a link brings a view back."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

N = TypeVar("N", int, float)


def get(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def number(name: str, below: int) -> int | None:
    """A whole number from the address, if it holds one in range."""
    text = get(name)
    return int(text) if text.isdecimal() and len(text) < 12 and int(text) < below else None


def put(**values: Any) -> None:
    """Change the address. None, and an empty text or list, take a name out of it."""
    st.session_state["moves"] = moves() + 1
    st.query_params.update(_given(values))
    for name in values.keys() - _given(values):
        st.query_params.pop(name, None)


def go(view: str, **values: Any) -> None:
    """Open a view of the same graph, once the page runs again."""
    st.session_state["moves"] = moves() + 1
    st.session_state["destination"] = view, _given({"graph": get("graph")} | values)


def follow() -> None:
    """In a fragment, a click that leads to another view must run the whole page."""
    if "destination" in st.session_state:
        st.rerun()


def moves() -> int:
    """Grows with each change of address. In a key, it clears a selection that has been acted on."""
    return int(st.session_state.get("moves", 0))


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if not _is_empty(value)}


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | list) and not value)


def select(
    label: str, name: str, options: Sequence[str] | Mapping[str, str], default: str | None = None
) -> str:
    """One of the options, which a mapping gives with their labels. Those are shown as plain text."""
    value = get(name) if get(name) in options else default or next(iter(options))
    st.selectbox(label, list(options), **_bound_by_value(name, value, options))
    return value


def select_many(label: str, name: str, options: Sequence[str] | Mapping[str, str]) -> list[str]:
    values = [each for each in dict.fromkeys(st.query_params.get_all(name)) if each in options]
    st.multiselect(label, list(options), **_bound_by_value(name, values, options))
    return values


def _bound_by_value(
    name: str, value: object, options: Sequence[str] | Mapping[str, str]
) -> dict[str, Any]:
    """Streamlit would put a choice's label in the address, and labels hold counts that change."""
    key = f"choice:{name}"
    st.session_state[key] = value
    return {
        "key": key,
        "on_change": lambda: put(**{name: st.session_state[key]}),
        "format_func": options.__getitem__ if isinstance(options, Mapping) else str,
    }


def text(label: str, name: str, hint: str | None = None) -> str:
    return st.text_input(label, key=name, placeholder=hint, bind="query-params")


def toggle(label: str, name: str, meaning: str | None = None) -> bool:
    return st.toggle(label, key=name, help=meaning, bind="query-params")


def amount(label: str, name: str, most: int, default: int) -> int:
    hint = str(default)
    return (
        st.number_input(label, 1, most, None, key=name, placeholder=hint, bind="query-params")
        or default
    )


def between(label: str, name: str, low: N, high: N) -> tuple[N, N] | None:
    """A range, or None while it is the whole range."""
    if low >= high:
        return None
    value = st.slider(label, low, high, (low, high), key=name, bind="query-params")
    return None if value == (low, high) else value
