"""What a caller can pass, as named streams of entries: files, folders, frames and objects."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pandas as pd

from cotgraph.data.records import Rollout
from cotgraph.data.tables import plain
from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import Context, Entry, Row, check_size
from cotgraph.ingest.read.files import read_file
from cotgraph.ingest.read.formats import authors, binary_tables
from cotgraph.ingest.read.records import read_record, read_records
from cotgraph.ingest.read.rollouts import READ_FIELDS
from cotgraph.progress import note

_One: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Rollout | Mapping[str, Any]
Source: TypeAlias = _One | Iterable[_One]

_PACKED = (".gz", ".bz2", ".xz")
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".eval", ".traj")
_COMPANIONS = (authors.PROMPTS, "logs.json", "listing.json", "eval-set.json")
_UNNAMED = "rollouts"


@dataclass(frozen=True)
class Stream:
    name: str
    """What messages call it."""
    stem: str
    """What a graph from it is called by default."""
    entries: Iterable[Entry]
    folder: str | None = None
    """The folder that was passed, which names a graph from several of its files."""


def streams(source: Source, columns: Mapping[str, str], encoding: str | None) -> Iterator[Stream]:
    """A stream for each file and each DataFrame, and one for each run of objects."""
    single = isinstance(source, str | os.PathLike | pd.DataFrame | Mapping)
    items: Iterable[Any] = source if isinstance(source, Iterable) and not single else [source]
    for stored, run in groupby(items, lambda x: isinstance(x, str | os.PathLike | pd.DataFrame)):
        if not stored:
            yield Stream("The input", _UNNAMED, _objects(run, columns))
            continue
        for item in run:
            if isinstance(item, pd.DataFrame):
                found = binary_tables.frame(item, "The DataFrame")
                yield Stream("The DataFrame", _UNNAMED, read_records(found, columns))
            else:
                yield from _path(os.fspath(item), columns, encoding)


def _objects(items: Iterable[object], columns: Mapping[str, str]) -> Iterator[Entry]:
    context = Context(columns)
    for number, item in enumerate(items, 1):
        place = f"Item {number}"
        if isinstance(item, Rollout):
            shadowed = {
                f"input_{name}": item.properties[name]
                for name in READ_FIELDS
                if name in item.properties
            }
            fields = {str(name): plain(value) for name, value in (shadowed | item.flat()).items()}
            yield Row(place, fields, exact=True, parts=item.parts, results=item.results)
        else:
            yield from read_record(
                place, plain(dict(item)) if isinstance(item, Mapping) else item, context
            )


def _path(name: str, columns: Mapping[str, str], encoding: str | None) -> Iterator[Stream]:
    if name == "-":
        yield Stream("Standard input", "stdin", _piped(None, "Standard input", columns, encoding))
        return
    path = Path(name).expanduser()
    if not name or not os.path.exists(path):  # noqa: PTH110  Path.exists raises on a long name.
        raise InputError(f"There is no file or folder named {name[:200]!r}.")
    if path.is_dir():
        for file in _files_in(path):
            entries = read_file(file, str(file), columns, encoding)
            yield Stream(str(file), _unpacked_name(file).stem, entries, path.resolve().name)
    elif path.is_file():
        yield Stream(name, _unpacked_name(path).stem, read_file(path, name, columns, encoding))
    else:
        yield Stream(name, "stdin", _piped(path, name, columns, encoding))


def _piped(
    pipe: Path | None, name: str, columns: Mapping[str, str], encoding: str | None
) -> Iterator[Entry]:
    """A pipe can be read only once, and most formats need to seek."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "piped")
        with pipe.open("rb") if pipe else nullcontext(sys.stdin.buffer) as stream:
            _copy(stream, path, name)
        yield from read_file(path, name, columns, encoding)


def _copy(stream: BinaryIO, path: Path, name: str) -> None:
    with path.open("wb") as copy:
        while block := stream.read(1 << 20):
            copy.write(block)
            check_size(copy.tell(), name)


def _files_in(folder: Path) -> list[Path]:
    """The files of rollouts at any depth, with 2.json before 10.json."""
    visible = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts)
    ]
    files = [path for path in visible if _holds_rollouts(path)]
    if not files:
        raise InputError(f"{folder} holds no file of rollouts ({', '.join(_SUFFIXES)}).")
    if others := sorted({path.name for path in set(visible) - set(files)} - set(_COMPANIONS)):
        note(f"Passed over in {folder}: {', '.join(others[:5])}{', ...' if others[5:] else ''}.")
    return sorted(
        files, key=lambda path: (path.parent, path.stem.zfill(20 * path.stem.isdigit()), path)
    )


def _holds_rollouts(path: Path) -> bool:
    name = _unpacked_name(path).name.lower()
    return name.endswith(_SUFFIXES) and name not in _COMPANIONS and not name.endswith("cues.json")


def _unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path
