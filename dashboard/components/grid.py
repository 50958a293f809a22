"""Tables on the page: how cells look, clicks on rows, and the download."""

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
    "graph": "problem",
    "ordinal": "rollout",
    "difference": "effect (95% interval)",
    "index": "step",
    "low": "95% interval from",
    "high": "to",
    "accuracy": "right",
    "p_correct": "right",
    "truncated": "cut off",
    "unanswered": "no short answer found",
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
_GROUP_COLUMNS = ["group", "rollouts", "graded", "accuracy", "low", "high"]
_GROUP_COLUMNS += ["unanswered", "truncated", "steps"]
RIGHT_IN = "right: "
"""Begins the name of a column with one group's accuracy."""
_BUTTONS = "cotgraph_open"
_PAGE_WIDTH = 1230
_COLUMN_WIDTH = 95
_CHARACTER_WIDTH = 6.5


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    on_row: Callable[[Row], None] | None = None,
    columns: Sequence[str] | None = None,
    rows: int = 10,
    part: float = 1,
    own_names: bool = False,
    export: pd.DataFrame | None = None,
) -> None:
    """A table `part` of the page wide, with a download of it or of `export`.

    With `on_row`, each row has a button. A selected cell would not do: the keyboard selects one too.
    """
    if frame.empty:
        say("No rows.")
        return
    key = f"table:{name}:{address.moves()}"

    def clicked() -> None:
        click = st.session_state.get(key)
        if on_row and click and click.row < len(frame):
            on_row(tables.to_rows(frame.iloc[[click.row]])[0])

    shown, looks = _for_display(frame if columns is None else frame[list(columns)], part, own_names)
    if on_row:
        shown.insert(0, _BUTTONS, "Open")
        looks[_BUTTONS] = st.column_config.ButtonColumn(
            "", width=70, pinned=True, on_click=clicked, key=key
        )
    with st.container(key=f"table-{name}"):
        height = 35 * (min(len(frame), rows) + 1) + 3
        st.dataframe(shown, hide_index=True, height=height, column_config=looks, placeholder="")
        download_table(frame if export is None else export, name)


def groups(figures: pd.DataFrame, by: str) -> None:
    """The rows of `groups`, each of which opens its rollouts."""
    names = [choosers.value_name(by, each) for each in figures["group"]]
    table(
        figures.assign(value=figures["group"], group=names),
        "groups",
        on_row=lambda row: address.go("Rollouts", by=by, value=row["value"]),
        columns=[name for name in _GROUP_COLUMNS if figures[name].notna().any()],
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
        label = name if own_names else _LABELS.get(name, name.replace("_", " "))
        if shown[name].dtype.kind != "f":
            looks[name] = st.column_config.Column(
                label, width=int(min(long[name], room)) if name in long else None
            )
        elif _is_share(name, frame):
            is_exact = name not in _ESTIMATES | _BOUNDS
            places = places_needed(shown[name].dropna(), 3) - 2 if is_exact else 1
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
    if column.dtype.kind != "O":
        return column
    is_text = pd.api.types.infer_dtype(column, skipna=True) == "string"
    return (column if is_text else column.map(tables.cell_text)).astype("string")


def _is_share(name: str, frame: pd.DataFrame) -> bool:
    """By the names of cotgraph's own columns. A user's `learning_rate` is no share."""
    of_effect = "effect" in frame and (name.startswith("rate_") or name in _BOUNDS)
    of_accuracy = "accuracy" in frame and name in _BOUNDS
    of_group = name.startswith(RIGHT_IN)
    return (name in _PERCENT or of_effect or of_accuracy or of_group) and not (
        frame[name].abs() > 1
    ).any()
