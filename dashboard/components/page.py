"""Text, downloads and progress on the page. Users' text never passes through Markdown."""

import html
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from cotgraph.errors import CotgraphError, DatabaseError
from cotgraph.graph import Graph
from cotgraph.notes import worded
from cotgraph.plotting.scene import Key
from cotgraph.progress import Advance, collecting, quietly
from cotgraph.report import parts
from cotgraph.study import Study

STYLE = f"<style>{parts.STYLE}{Path(__file__).with_name('style.css').read_text('utf-8')}</style>"

SCRIPT = "".join(
    f"<script>{Path(__file__).with_name(name).read_text('utf-8')}</script>"
    for name in ("history.js", "marks.js")
)

Row = Mapping[Any, Any]
Kind = Literal["note", "plain", "title", "heading", "quote", "quote prompt", "problem"]


def say(text: object, kind: Kind = "note") -> None:
    st.html(f'<div class="cot {kind}">{html.escape(str(text))}</div>')


def label(text: str) -> str:
    """Users' text for a button or a link, whose labels are Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


@contextmanager
def attempt() -> Iterator[None]:
    """Show a refusal where it arises, and go on with the page.

    Whatever writes or may be refused runs under this, and never in a callback: an error there
    would replace the page.
    """
    try:
        yield
    except DatabaseError:
        raise
    except CotgraphError as error:
        say(error, "problem")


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
        bar = st.progress(0.0, title)
        done = 0

        def advance(units: int) -> None:
            nonlocal done
            before = done
            done += units
            if total and before * 100 // total < done * 100 // total:
                bar.progress(min(done / total, 1.0), f"{title}: {done:,} of {total:,}")

        try:
            yield advance
        finally:
            bar.empty()
