"""Text, downloads and progress on the page. Users' text never passes through Markdown."""

import html
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from cotgraph.graph import Graph
from cotgraph.notes import worded
from cotgraph.plotting.scene import Key
from cotgraph.progress import Advance, collecting, quietly
from cotgraph.report import parts
from cotgraph.study import Study

STYLE = f"<style>{Path(__file__).with_name('style.css').read_text('utf-8')}{parts.STYLE}</style>"

SCRIPT = f"<script>{Path(__file__).with_name('history.js').read_text('utf-8')}</script>"

Row = Mapping[Any, Any]
Kind = Literal["note", "plain", "finding", "title", "heading", "quote", "quote prompt", "problem"]


def say(text: object, kind: Kind = "note") -> None:
    st.html(f'<div class="cot {kind}">{html.escape(str(text))}</div>')


def legend(keys: Sequence[Key]) -> None:
    st.html(parts.part("legend", keys))


@contextmanager
def notes_after() -> Iterator[None]:
    """The API's notes qualify a result, so they are shown under it."""
    with quietly(), collecting() as notes:
        yield
    if notes:
        say(" ".join(worded(notes)))


def report_download(opened: Graph | Study) -> None:
    def content() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            opened.report(path := Path(folder, "report.html"))
            return path.read_bytes()

    download("All this as a report that opens offline", content, "report.html")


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
