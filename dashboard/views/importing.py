"""Import: upload files, see how they were read, and build."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cotgraph.dashboard.components import building, grid, page
from cotgraph.data.settings import BuildSettings
from cotgraph.errors import InputError
from cotgraph.ingest import preview as previewing
from cotgraph.text import some
from cotgraph.workspace import Workspace

_SHOWN = 200
_COLUMNS = {
    "reasoning": "the reasoning",
    "response": "the reply",
    "prompt": "the prompt",
    "expected": "the right answer",
    "answer": "the answer given",
    "correct": "the grade",
    "model": "the model",
    "problem": "the problem",
    "id": "the id",
}


def show(workspace: Workspace) -> None:
    st.subheader("Import rollouts")
    left, right = st.columns([2, 1], gap="medium")
    uploads = left.file_uploader(
        "Rollouts: JSON Lines, a table, provider replies or a harness log",
        accept_multiple_files=True,
    )
    cues = right.file_uploader("Cues, if you have them", type=["json", "yaml", "yml"])
    if not uploads:
        return
    reading = _reading_options()
    with _on_disk(uploads) as files:
        rows = previewing.preview(files, **reading)
    grid.table(previewing.summarise(rows), "problems")
    if rows["answer"].isna().all():
        page.say(
            "No answer was found. Name the column with the reply, or choose another grader.",
            "problem",
        )
    shown = rows.head(_SHOWN)
    grid.table(
        shown.assign(steps=shown["steps"].map(" ¦ ".join)),
        "preview",
        columns=["id", "model", "answer", "correct", "found_by", "steps"],
        rows=6,
    )
    name, options = _building_options()
    agreed = not options["replace"] or _agrees_to_lose(workspace, name, rows)

    def build() -> pd.DataFrame:
        with _on_disk([*uploads, *([cues] if cues else [])]) as paths:
            given = paths[-1] if cues else None
            return workspace.ingest_all(
                paths[: len(uploads)], name or None, cues=given, **reading, **options
            )

    if st.button("Build", type="primary", disabled=building.is_running() or not agreed):
        building.start(build)
        st.rerun()


def _agrees_to_lose(workspace: Workspace, name: str, rows: pd.DataFrame) -> bool:
    graphs, names = workspace.graphs(), {name} if name else set(rows["graph"])
    lost = graphs[
        graphs["name"].isin(names) | graphs["studies"].map(names.intersection).astype(bool)
    ]
    if lost.empty:
        return True
    page.say(
        f"This replaces {some(lost['name'].tolist())}: {lost['rollouts'].sum():,} rollouts, with any "
        "tags, labels, theme names and resamples.",
        "problem",
    )
    return st.checkbox("Delete those and build anew")


def _reading_options() -> dict[str, Any]:
    boxes = st.columns(4, vertical_alignment="bottom")
    with st.expander("Name the columns, if they are not found by their names"):
        cells = st.columns(5)
        named = {
            field: cells[at % 5].text_input(f"Column with {text}").strip()
            for at, (field, text) in enumerate(_COLUMNS.items())
        }
    return {
        "expected": boxes[0].text_input("Expected answer") or None,
        "grader": boxes[1].selectbox("Grader", ["auto", "boxed", "number", "choice", "text"]),
        "columns": {field: column for field, column in named.items() if column},
        "encoding": boxes[2].text_input("Encoding", placeholder="utf-8") or None,
        "skip_invalid": boxes[3].checkbox("Skip broken lines"),
    }


def _building_options() -> tuple[str, dict[str, Any]]:
    boxes = st.columns([2, 3, 1, 2])
    name = boxes[0].text_input("Name of the graph", placeholder="as above")
    embedder = boxes[1].text_input("Embedder", placeholder=BuildSettings().embedder)
    judge = boxes[2].selectbox("Judge", ["local", "none"], index=None, placeholder="local")
    taken = boxes[3].selectbox("If the name is taken", ["stop", "append", "replace"])
    return name.strip(), {
        "embedder": embedder.strip() or None,
        "judge": judge,
        "append": taken == "append",
        "replace": taken == "replace",
    }


@contextmanager
def _on_disk(uploads: Sequence[UploadedFile]) -> Iterator[list[Path]]:
    """Each upload under its own name, as that decides its format and its graph's name."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [
            Path(folder, str(at), Path(each.name).name or "upload")
            for at, each in enumerate(uploads)
        ]
        for path, upload in zip(paths, uploads, strict=True):
            path.parent.mkdir()
            path.write_bytes(upload.getbuffer())
        try:
            yield paths
        except InputError as error:
            raise InputError(re.sub(re.escape(folder) + r".\d+.", "", str(error))) from error
