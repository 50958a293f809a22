"""Text, tables and progress on the page. Users' text never passes through Markdown."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import pandas as pd
import streamlit as st

from cotgraph import tables
from cotgraph.dashboard import address
from cotgraph.progress import Advance

STYLE = """<style>
[data-testid=stMainBlockContainer] {padding: 3.2rem 2.2rem 3rem}
.cot {white-space: pre-wrap; overflow-wrap: anywhere}
.cot.note {opacity: .72; font-size: .86rem}
.cot.title {font-size: 1.3rem; font-weight: 600; line-height: 1.35}
.cot.quote, .cot.problem {padding: .6rem .9rem; border-radius: .4rem; max-height: 15rem; overflow: auto}
.cot.quote {background: #8882}
.cot.problem {background: #e07b1826; border-left: 4px solid #e07b18}
.cot.trace {line-height: 1.75}
.cot.trace a {color: inherit; text-decoration: none; border-radius: .2rem; padding: .1rem 0}
.cot.trace a.marked {outline: 2px solid currentColor; font-weight: 600}
.cot-legend {display: flex; flex-wrap: wrap; gap: .15rem 1rem; font-size: .86rem}
.cot-legend i {display: inline-block; width: .75rem; height: .75rem; border-radius: 50%; margin-right: .35rem}
</style>"""

_PERCENT = {
    "accuracy",
    "share",
    "p_correct",
    "unanswered_share",
    "way_rate",
    "other_rate",
    "shared",
}
_LONG = {"text", "description", "label", "before", "after", "example", "evidence"}

Row = Mapping[Any, Any]


def say(text: object, kind: Literal["note", "title", "quote", "problem"] = "note") -> None:
    st.html(f'<div class="cot {kind}">{html.escape(str(text))}</div>')


def legend(entries: Sequence[tuple[str, str]]) -> None:
    """Each entry is a colour of ours and any text."""
    items = (
        f'<span><i style="background:{colour}"></i>{html.escape(text)}</span>'
        for colour, text in entries
    )
    st.html(f'<div class="cot-legend">{"".join(items)}</div>')


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    on_row: Callable[[Row], None] | None = None,
    columns: Sequence[str] | None = None,
    rows: int = 10,
) -> None:
    """A table with a download. With `on_row`, a click on any cell acts on its row."""
    if frame.empty:
        say("No rows.")
        return
    key = f"table:{name}:{address.moves()}"

    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            if on_row and row < len(frame):
                on_row(tables.to_rows(frame.iloc[[row]])[0])

    shown = _for_display(frame if columns is None else frame[list(columns)])
    st.dataframe(
        shown,
        hide_index=True,
        height=35 * (min(len(frame), rows) + 1) + 3,
        column_config={str(column): _column(shown, str(column)) for column in shown},
        placeholder="",
        **(
            {"key": key, "on_select": clicked, "selection_mode": "single-cell"}
            if on_row
            else dict[str, Any]()
        ),
    )
    download("CSV", lambda: tables.to_csv(frame).encode("utf-8-sig"), f"{name}.csv")


def download(label: str, make: Callable[[], bytes], file_name: str) -> None:
    st.download_button(
        label,
        make,
        file_name,
        key=f"download:{file_name}",
        on_click="ignore",
        type="tertiary",
        icon="⬇️",
    )


def _for_display(frame: pd.DataFrame) -> pd.DataFrame:
    """Nested and mixed cells as text; right and wrong as words, where a box could not show a gap."""
    shown = frame.copy()
    for column in shown:
        if column == "correct" and set(shown[column].dropna().map(type)) <= {bool}:
            shown[column] = shown[column].map({True: "✓ right", False: "✗ wrong"})
        elif shown[column].dtype == object:
            shown[column] = shown[column].map(tables.cell_text)
    return shown


def _column(frame: pd.DataFrame, name: str) -> Any:
    label = name.replace("_", " ")
    if frame[name].dtype.kind != "f":
        return st.column_config.Column(label, width="large" if name in _LONG else None)
    if name in _PERCENT or name.startswith("rate_"):
        return st.column_config.NumberColumn(label, format="percent", step=0.001)
    return st.column_config.NumberColumn(label, format="%.2g" if name == "q" else "%.3f")


class Reporter:
    """Shows the API's notes and progress where they arise."""

    def note(self, text: str) -> None:
        say(text)

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[Advance]:
        bar, done = st.progress(0.0, title), 0

        def advance(units: int) -> None:
            nonlocal done
            before, done = done, done + units
            if total and before * 100 // total < done * 100 // total:
                bar.progress(min(done / total, 1.0), f"{title}: {done:,} of {total:,}")

        try:
            yield advance
        finally:
            bar.empty()
