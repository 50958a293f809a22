"""Widgets whose state lives in the page's address, so that a link brings a view back."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

N = TypeVar("N", int, float)


def get(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def number(name: str, below: int) -> int | None:
    """A whole number from the address, if it holds one in range."""
    text = get(name)
    return int(text) if text.isdecimal() and len(text) < 12 and int(text) < below else None


def put(**values: object) -> None:
    """Change the address. None, and an empty text or list, take a name out of it."""
    _go_to({name: st.query_params.get_all(name) for name in st.query_params} | values)


def go(view: str, **values: object) -> None:
    """Open another view of the same graph."""
    _go_to({"graph": get("graph"), "view": view} | values)


def moves() -> int:
    """Grows with each change of address. In a key, it clears a selection that has been acted on."""
    return int(st.session_state.get("moves", 0))


def _go_to(values: Mapping[str, object]) -> None:
    st.session_state["moves"] = moves() + 1
    st.query_params.from_dict(
        {
            name: [str(each) for each in value] if isinstance(value, list | tuple) else str(value)
            for name, value in values.items()
            if value not in (None, "", [], ())
        }
    )


def _bind(name: str, value: object, default: object) -> dict[str, Any]:
    """Show `value` in a widget, and write whatever the user makes of it to the address."""
    key = f"address:{name}"
    st.session_state[key] = value

    def changed() -> None:
        new = st.session_state[key]
        put(**{name: None if new == default else int(new) if isinstance(new, bool) else new})

    return {"key": key, "on_change": changed}


def select(
    label: str, name: str, options: Sequence[str] | Mapping[str, str], default: str | None = None
) -> str:
    """One of the options, which a mapping gives with their labels. Those are shown as plain text."""
    default = next(iter(options)) if default is None else default
    value = get(name) if name in st.query_params and get(name) in options else default
    st.selectbox(label, list(options), format_func=_labels(options), **_bind(name, value, default))
    return value


def select_many(label: str, name: str, options: Sequence[str] | Mapping[str, str]) -> list[str]:
    values = [each for each in dict.fromkeys(st.query_params.get_all(name)) if each in options]
    st.multiselect(label, list(options), format_func=_labels(options), **_bind(name, values, []))
    return values


def text(label: str, name: str, *, lines: int = 1, default: str = "") -> str:
    value = get(name, default)
    if lines == 1:
        st.text_input(label, **_bind(name, value, default))
    else:
        st.text_area(label, height=26 * lines + 20, **_bind(name, value, default))
    return value


def toggle(label: str, name: str) -> bool:
    value = get(name) == "1"
    st.toggle(label, **_bind(name, value, False))
    return value


def amount(label: str, name: str, low: int, high: int, default: int) -> int:
    given = number(name, high + 1)
    value = default if given is None else max(given, low)
    st.number_input(label, low, high, **_bind(name, value, default))
    return value


def between(label: str, name: str, low: N, high: N) -> tuple[N, N] | None:
    """A range, or None while it is the whole range."""
    try:
        first, last = sorted(type(low)(each) for each in st.query_params.get_all(name))
    except ValueError:
        first, last = low, high
    value = (first, last) if low <= first <= last <= high else (low, high)
    if low < high:
        st.slider(label, low, high, **_bind(name, value, (low, high)))
    return None if value == (low, high) else value


def _labels(options: Sequence[str] | Mapping[str, str]) -> Callable[[str], str]:
    return options.__getitem__ if isinstance(options, Mapping) else str
