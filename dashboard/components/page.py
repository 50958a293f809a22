"""Text, downloads and progress on the page. Users' text never passes through Markdown."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from cotgraph.progress import Advance

STYLE = Path(__file__).with_name("style.css")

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


def download(label: str, make: Callable[[], bytes], file_name: str) -> None:
    looks: dict[str, Any] = {"type": "tertiary", "icon": ":material/download:"}
    st.download_button(
        label, make, file_name, key=f"download:{file_name}", on_click="ignore", **looks
    )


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
