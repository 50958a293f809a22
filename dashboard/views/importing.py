"""Import: upload files, see how they were read, and build."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cotgraph.dashboard.components import building, grid, page
from cotgraph.dashboard.controls import LABELS, NAME_TAKEN, NO_COLUMN
from cotgraph.data.settings import BuildSettings
from cotgraph.errors import InputError
from cotgraph.ingest import preview as previewing
from cotgraph.text import counted, some
from cotgraph.workspace import Workspace

_SHOWN = 200
_FIELDS = (
    *("reasoning", "response", "prompt", "expected", "answer"),
    *("correct", "model", "problem", "checkpoint", "id"),
)


def show(workspace: Workspace) -> None:
    """The whole form is drawn before any file is read, so that an error takes none of it away."""
    st.subheader("Import rollouts")
    left, right = st.columns([2, 1], gap="medium")
    with left:
        uploads = _uploads(
            "Rollouts: JSON Lines, a table, provider replies or a harness log", "files"
        )
    with right:
        cues = _uploads("Cues, if you have them", "cues", ["json", "yaml", "yml"])[-1:]
    if not uploads:
        return
    reading = _reading_options()
    preview = st.container()
    name, options = _building_options()
    may_build = False
    with preview, page.attempt():
        rows = _preview(uploads, reading)
        may_build = True
    if may_build and options["replace"]:
        may_build = _agrees_to_lose(workspace, name, rows)

    def build() -> pd.DataFrame:
        with _on_disk([*uploads, *cues]) as paths:
            given = paths[-1] if cues else None
            return workspace.ingest_all(
                paths[: len(uploads)], name or None, cues=given, **reading, **options
            )

    if st.button("Build", type="primary", disabled=building.is_running() or not may_build):
        building.start(build)
        st.rerun()


def _uploads(label: str, name: str, kinds: list[str] | None = None) -> list[UploadedFile]:
    """Streamlit empties an upload box when its view is left, so its files are kept beside it.

    New files take the place of the kept ones.
    """
    state = st.session_state
    kept = f"kept {name}"

    def keep() -> None:
        state[kept] = state[f"upload {name}"]

    given = st.file_uploader(
        label, kinds, accept_multiple_files=True, key=f"upload {name}", on_change=keep
    )
    files: list[UploadedFile] = given or state.get(kept, [])
    if files and not given:
        with st.container(horizontal=True, vertical_alignment="center"):
            page.say(f"Uploaded earlier: {some([each.name for each in files])}", "plain")
            st.button("Drop them", key=f"drop-{name}", on_click=state.pop, args=(kept, None))
    return files


def _preview(uploads: Sequence[UploadedFile], reading: dict[str, Any]) -> pd.DataFrame:
    with _on_disk(uploads) as files:
        rows = previewing.preview(files, **reading)
    grid.table(previewing.summarise(rows), "problems")
    if rows["answer"].isna().all():
        page.say(
            f'No answer was found. Name the response\'s column under "{LABELS["columns"]}", '
            f'or choose another "{LABELS["grader"]}".',
            "problem",
        )
    shown = rows.head(_SHOWN)
    grid.table(
        shown.assign(steps=shown["steps"].map(" ¦ ".join)),
        "preview",
        columns=["id", "model", "answer", "correct", "found_by", "steps"],
        rows=6,
    )
    return rows


def _agrees_to_lose(workspace: Workspace, name: str, rows: pd.DataFrame) -> bool:
    graphs = workspace.graphs()
    names = {name} if name else set(rows["graph"])
    lost = graphs[
        graphs["name"].isin(names) | graphs["studies"].map(names.intersection).astype(bool)
    ]
    if lost.empty:
        return True
    page.say(
        f"This replaces {some(lost['name'].tolist())}: {counted(lost['rollouts'].sum(), 'rollout')}, "
        "with any tags, labels, theme names and resamples.",
        "problem",
    )
    return st.checkbox("Delete those and build anew")


def _lasting(name: str) -> dict[str, Any]:
    """The arguments with which a control keeps its value while other views are open."""
    return {"key": f"import {name}", "persist_state": "session"}


def _text(box: DeltaGenerator, option: str, hint: str | None = None) -> str | None:
    typed: str = box.text_input(LABELS[option], placeholder=hint, **_lasting(option))
    return typed.strip() or None


def _reading_options() -> dict[str, Any]:
    boxes = st.columns(4, vertical_alignment="bottom")
    columns = {}
    with st.expander(LABELS["columns"]):
        st.caption(
            f"Name the column of a field that is not found by its name. With {NO_COLUMN} it has none."
        )
        cells = st.columns(5)
        for at, field in enumerate(_FIELDS):
            if column := cells[at % 5].text_input(field, **_lasting(f"column {field}")).strip():
                columns[field] = "" if column == NO_COLUMN else column
    graders = ["auto", "boxed", "number", "choice", "text"]
    return {
        "expected": _text(boxes[0], "expected"),
        "grader": boxes[1].selectbox(
            LABELS["grader"], graders, accept_new_options=True, **_lasting("grader")
        ),
        "columns": columns,
        "encoding": _text(boxes[2], "encoding", "utf-8"),
        "skip_invalid": boxes[3].checkbox(LABELS["skip_invalid"], **_lasting("skip_invalid")),
    }


def _building_options() -> tuple[str, dict[str, Any]]:
    boxes = st.columns([2, 3, 1, 2])
    name = _text(boxes[0], "name", "as above")
    embedder = _text(boxes[1], "embedder", BuildSettings().embedder)
    judge = boxes[2].selectbox(
        LABELS["judge"], ["local", "none"], index=None, placeholder="local", **_lasting("judge")
    )
    taken = boxes[3].selectbox(NAME_TAKEN, ["stop", "append", "replace"], **_lasting("taken"))
    return name or "", {
        "embedder": embedder,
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
