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
[data-testid=stMainBlockContainer] {padding: .8rem 2.2rem 3rem}
[data-testid=stHeader] {background: none; left: auto; width: 11rem}
[class*=st-key-table-] {gap: 0}
h3 {font-size: 1.35rem !important; padding-bottom: 0 !important}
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

_PERCENT = {"accuracy", "share", "p_correct", "shared", "estimate", "change", "effect", "skill"}
_PAGE_WIDTH, _COLUMN_WIDTH, _CHARACTER_WIDTH = 1300, 95, 6.5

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
    part: float = 1,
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

    shown, looks = _for_display(frame if columns is None else frame[list(columns)], part)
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


def download_table(frame: pd.DataFrame, name: str) -> None:
    download("CSV", lambda: tables.to_csv(frame).encode("utf-8-sig"), f"{name}.csv")


def download(label: str, make: Callable[[], bytes], file_name: str) -> None:
    looks: dict[str, Any] = {"type": "tertiary", "icon": ":material/download:"}
    st.download_button(
        label, make, file_name, key=f"download:{file_name}", on_click="ignore", **looks
    )


def _for_display(frame: pd.DataFrame, part: float) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The cells as they are shown, and each column's label, format and width."""
    shown = pd.DataFrame({str(name): _cells(frame[name]) for name in frame})
    needs = {
        name: shown[name].head(50).str.len().fillna(0).max() * _CHARACTER_WIDTH + 20
        for name in shown.select_dtypes("string")
    }
    long = {name: need for name, need in needs.items() if need > 3 * _COLUMN_WIDTH}
    others = sum(max(needs.get(name, 0), _COLUMN_WIDTH) for name in shown if name not in long)
    room = max((_PAGE_WIDTH * part - others) / max(len(long), 1), 3 * _COLUMN_WIDTH)
    looks = {}
    for name in map(str, shown):
        label = name.replace("_", " ")
        if shown[name].dtype.kind != "f":
            looks[name] = st.column_config.Column(
                label, width=int(min(long[name], room)) if name in long else None
            )
        elif _is_share(name, frame):
            shown[name] *= 100
            looks[name] = st.column_config.NumberColumn(label, format="%.1f%%")
        else:
            style = "%.2g" if name == "q" else "%.1f" if shown[name].abs().min() >= 5 else "%.3f"
            looks[name] = st.column_config.NumberColumn(label, format=style)
    return shown, looks


def _cells(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Nested and mixed cells as text; right and wrong as words, where a box could not show a gap."""
    if column.name == "correct" and set(column.dropna().map(type)) <= {bool}:
        return column.map({True: "✓ right", False: "✗ wrong"}).astype("string")
    return column.map(tables.cell_text).astype("string") if column.dtype.kind == "O" else column


def _is_share(name: str, frame: pd.DataFrame) -> bool:
    named = name in _PERCENT or name.startswith("rate_") or name.endswith(("_rate", "_share"))
    bound = name in ("low", "high") and ("accuracy" in frame or "effect" in frame)
    return (named or bound) and not (frame[name].abs() > 1).any()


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
