"""Import: upload files, see how they were read, and build."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cotgraph.dashboard.components import address, grid
from cotgraph.data.settings import BuildSettings
from cotgraph.errors import InputError
from cotgraph.pipeline import preview as previewing
from cotgraph.workspace import Workspace

_SHOWN = 200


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
    with _on_disk([*uploads, *([cues] if cues else [])]) as paths:
        files = paths[: len(uploads)]
        rows = previewing.preview(files, **reading)
        grid.table(previewing.summarise(rows), "problems")
        shown = rows.head(_SHOWN)
        grid.table(
            shown.assign(steps=shown["steps"].map(" ¦ ".join)),
            "preview",
            columns=["id", "model", "answer", "correct", "truncated", "steps"],
            rows=6,
        )
        name, building = _building_options()
        if st.button("Build", type="primary"):
            counts = workspace.ingest_all(
                files, name or None, cues=paths[-1] if cues else None, **reading, **building
            )
            grid.table(counts, "counts")
            st.button(
                "Open the graph",
                on_click=address.go,
                args=("Overview",),
                kwargs={"graph": counts["graph"][0]},
                type="primary",
            )


def _reading_options() -> dict[str, Any]:
    boxes = st.columns(5, vertical_alignment="bottom")
    column = boxes[2].text_input("Column with the reasoning", placeholder="found by its name")
    return {
        "expected": boxes[0].text_input("Expected answer") or None,
        "grader": boxes[1].selectbox("Grader", ["auto", "boxed", "number", "choice", "text"]),
        "columns": {"reasoning": column} if column else {},
        "encoding": boxes[3].text_input("Encoding", placeholder="utf-8") or None,
        "skip_invalid": boxes[4].checkbox("Skip broken lines"),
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
