"""Tables on the page: how cells look, clicks on rows, and the download."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cotgraph.dashboard.components import address, choosers
from cotgraph.dashboard.components.page import Row, download, say
from cotgraph.data import tables
from cotgraph.text import places_needed

_ESTIMATES = {"estimate", "change", "effect"}
_BOUNDS = {"low", "high"}
_PERCENT = {"accuracy", "share", "p_correct", "shared", "changed", "model_gap", "settled"}
_PERCENT |= {"unanswered_share", *_ESTIMATES}
_LABELS = {
    "ordinal": "rollout",
    "index": "step",
    "q": "false discovery rate",
    "low": "95% interval from",
    "high": "to",
    "accuracy": "right",
    "p_correct": "right",
    "truncated": "cut off",
    "changes": "changes of mind",
    "settled": "settles after",
    "changed": "change their mind",
    "model_gap": "gap between models",
    "entropy": "how mixed its outcomes are",
    "algorithm": "sequence",
    "before": "the step before",
    "back": "against the usual order",
    "returns": "times back to an earlier one",
}
_PAGE_WIDTH, _COLUMN_WIDTH, _CHARACTER_WIDTH = 1300, 95, 6.5


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    on_row: Callable[[Row], None] | None = None,
    columns: Sequence[str] | None = None,
    rows: int = 10,
    part: float = 1,
    own_names: bool = False,
) -> None:
    """A table with a download, `part` of the page wide. With `on_row`, a click acts on its row."""
    if frame.empty:
        say("No rows.")
        return
    key = f"table:{name}:{address.moves()}"

    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            if on_row and row < len(frame):
                on_row(tables.to_rows(frame.iloc[[row]])[0])

    shown, looks = _for_display(frame if columns is None else frame[list(columns)], part, own_names)
    clicks: dict[str, Any] = {"key": key, "on_select": clicked, "selection_mode": "single-cell"}
    with st.container(key=f"table-{name}"):
        height = 35 * (min(len(frame), rows) + 1) + 3
        st.dataframe(
            shown,
            hide_index=True,
            height=height,
            column_config=looks,
            placeholder="",
            **(clicks if on_row else {}),
        )
        download_table(frame, name)


def with_group_names(groups: pd.DataFrame, by: str) -> pd.DataFrame:
    """Rows of `groups`, with each group named in words and its own `value` beside that."""
    return groups.assign(
        value=groups["group"], group=[choosers.value_name(by, each) for each in groups["group"]]
    )


def download_table(frame: pd.DataFrame, name: str) -> None:
    download("CSV", lambda: tables.to_csv(frame).encode("utf-8-sig"), f"{name}.csv")


def _for_display(
    frame: pd.DataFrame, part: float, own_names: bool = False
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The cells as they are shown, and each column's label, format and width."""
    shown = pd.DataFrame({str(name): _cells(frame[name]) for name in frame})
    texts: list[str] = [name for name in map(str, shown) if shown[name].dtype.kind == "O"]
    needs = {
        name: _CHARACTER_WIDTH * max(map(len, shown[name].head(50).fillna("").tolist())) + 20
        for name in texts
    }
    long = {name: need for name, need in needs.items() if need > 3 * _COLUMN_WIDTH}
    others = sum(
        max(needs.get(name, 0), _COLUMN_WIDTH) for name in shown.columns if name not in long
    )
    room = max((_PAGE_WIDTH * part - others) / max(len(long), 1), 3 * _COLUMN_WIDTH)
    looks = {}
    for name in map(str, shown):
        label = _LABELS.get(name) or re.sub("^rate_", "rate for ", name).replace("_", " ")
        label = name if own_names else label
        if shown[name].dtype.kind != "f":
            looks[name] = st.column_config.Column(
                label, width=int(min(long[name], room)) if name in long else None
            )
        elif _is_share(name, frame):
            counted = name not in _ESTIMATES | _BOUNDS
            places = places_needed(shown[name].dropna(), 3) - 2 if counted else 1
            shown[name] *= 100
            looks[name] = st.column_config.NumberColumn(label, format=f"%.{places}f%%")
        else:
            style = "%.4g" if shown[name].abs().max() < 1000 else "%.1f"
            looks[name] = st.column_config.NumberColumn(label, format=style)
    return shown, looks


def _cells(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Nested and mixed cells as text; right and wrong as words, where a box could not show a gap."""
    if column.name == "correct" and set(column.dropna().map(type)) <= {bool}:
        return column.map({True: "✓ right", False: "✗ wrong"}).astype("string")
    return column.map(tables.cell_text).astype("string") if column.dtype.kind == "O" else column


def _is_share(name: str, frame: pd.DataFrame) -> bool:
    """By the names of cotgraph's own columns. A user's `learning_rate` is no share."""
    of_effect = "effect" in frame and (name.startswith("rate_") or name in _BOUNDS)
    of_accuracy = "accuracy" in frame and name in _BOUNDS
    return (name in _PERCENT or of_effect or of_accuracy) and not (frame[name].abs() > 1).any()
