"""The files of a folder that hold rollouts, and what can be told of a file without reading it."""

import json
import mmap
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import TypeVar

from cotgraph.errors import InputError
from cotgraph.ingest.read.formats import authors, harbor
from cotgraph.ingest.read.ids import short_id

PathKind = TypeVar("PathKind", bound=PurePath)

_PACKED = (".gz", ".bz2", ".xz")
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".eval", ".traj")
_SIDE_FILES = frozenset(
    {
        authors.PROMPTS,
        "args.json",
        "config.json",
        "dataset_info.json",
        "dataset_infos.json",
        "eval-set.json",
        "listing.json",
        "logs.json",
        "metadata.json",
        "preds.json",
        "trainer_state.json",
    }
)


def files_in(folder: Path) -> tuple[list[Path], list[str]]:
    """The files of rollouts at any depth, and the names of the others that a user may miss."""
    relative = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    chosen, others = sort_out(relative, str(folder))
    return [folder / path for path in chosen], others


def sort_out(paths: Sequence[PathKind], folder: str) -> tuple[list[PathKind], list[str]]:
    """Of paths within a folder, those of rollouts, with 2.json before 10.json, and the other names."""
    visible = [
        path for path in paths if not any(part.startswith((".", "~$", "__")) for part in path.parts)
    ]
    # A trial's folder holds its transcript several times over, in the agent's own formats.
    trials = {path.parent.parent for path in visible if harbor.is_trial_transcript(path)}
    if trials:
        visible = [
            path
            for path in visible
            if harbor.is_trial_transcript(path) or trials.isdisjoint(path.parents)
        ]
    files = {path for path in visible if _holds_rollouts(path)}
    if not files:
        raise InputError(f"{folder} holds no file of rollouts ({', '.join(_SUFFIXES)}).")
    others = {path.name for path in visible if path not in files} - _SIDE_FILES
    return sorted(files, key=_order), sorted(others)


def unpacked_name(path: PathKind) -> PathKind:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def stamp_of(path: Path) -> str:
    """What changes whenever a file does."""
    status = path.stat()
    return short_id(str(path.resolve()), status.st_size, status.st_mtime_ns)


def is_unfinished(path: Path) -> bool:
    """Whether a Parquet file lacks its footer, or JSON Lines end in the middle of a line."""
    if path.suffix not in (".jsonl", ".parquet"):
        return False
    if path.stat().st_size == 0:
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if path.suffix == ".parquet":
            return b"PAR1".startswith(data[:4]) and (len(data) < 12 or data[-4:] != b"PAR1")
        start = max(data.rfind(b"\n"), data.rfind(b"\r", max(0, len(data) - 2))) + 1
        last_line = data[start:].strip()
    if not last_line.startswith(b"{") or b"\r" in last_line:
        return False
    try:
        json.loads(last_line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    return False


def _holds_rollouts(path: PurePath) -> bool:
    name = unpacked_name(path).name.lower()
    is_side_file = name in _SIDE_FILES or name.endswith("cues.json")
    # Claude Code keeps its helpers' transcripts beside the session that they serve.
    is_of_helper = path.parent.name == "subagents"
    return name.endswith(_SUFFIXES) and not is_side_file and not is_of_helper


def _order(path: PurePath) -> tuple[PurePath, str, PurePath]:
    return path.parent, path.stem.zfill(20) if path.stem.isdigit() else path.stem, path
