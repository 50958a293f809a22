"""What a caller can pass, as named streams of entries: files, folders, frames and objects."""

import os
import sys
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pandas as pd

from cotgraph.data.records import Rollout
from cotgraph.data.tables import plain
from cotgraph.errors import InputError
from cotgraph.ingest.read import folders, hub
from cotgraph.ingest.read.checkpoints import is_trainer_file
from cotgraph.ingest.read.entries import Entry, Row, check_input_size, check_size
from cotgraph.ingest.read.files import measure, read_file
from cotgraph.ingest.read.formats import binary_tables
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.records import read_records
from cotgraph.ingest.read.rollouts import READ_FIELDS
from cotgraph.ingest.read.scalars import whole_characters

_One: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Rollout | Mapping[str, Any]
Source: TypeAlias = _One | Iterable[_One]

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
    stamp: str | None = None
    """A file's, from before it was read."""


@dataclass
class Listing:
    """The streams of a source, none of them read yet, and the files that are left aside."""

    options: ReadOptions
    skip: Container[str]
    streams: list[Stream] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    unchanged: int = 0
    _records: int = 0
    _bytes: int = 0

    def add(self, source: Source) -> None:
        """A stream for each file and each DataFrame, and one for each run of objects."""
        for is_whole, run in groupby(_items(source), _is_whole):
            if not is_whole:
                self._add_objects(run)
                continue
            for item in run:
                if isinstance(item, pd.DataFrame):
                    self._add_frame(item)
                else:
                    self._add_path(os.fspath(item))

    def _add_objects(self, items: Iterable[object]) -> None:
        listed = []
        for item in items:
            self._count(1, 0)
            listed.append(item)
        self.streams.append(Stream("The input", _UNNAMED, _objects(listed, self.options.columns)))

    def _add_frame(self, table: pd.DataFrame) -> None:
        self._count(len(table), 0)
        entries = read_records(binary_tables.frame(table, "The DataFrame"), self.options.columns)
        self.streams.append(Stream("The DataFrame", _UNNAMED, entries))

    def _add_path(self, name: str) -> None:
        if name == "-":
            name = "Standard input"
            self.streams.append(Stream(name, "stdin", _piped(None, name, self.options)))
            return
        if name.startswith(hub.PREFIX):
            dataset = hub.fetch(name)
            for address, file in dataset.files.items():
                self._add_file(file, address, dataset.name)
            return
        path = _existing(name)
        if path.is_dir():
            files, others = folders.files_in(path)
            self.passed_over += others
            for file in files:
                self._add_file(file, str(file), path.resolve().name)
        elif path.is_file():
            self._add_file(path, name, None)
        else:
            self.streams.append(Stream(name, "stdin", _piped(path, name, self.options)))

    def _add_file(self, path: Path, name: str, folder: str | None) -> None:
        stamp = folders.stamp_of(path)
        if stamp in self.skip:
            self.unchanged += 1
            return
        may_grow = folder is not None or is_trainer_file(path)
        if may_grow and not self.options.skip_invalid and folders.is_unfinished(path):
            self.unfinished.append(name)
            return
        self._count(*measure(path, name))
        entries = read_file(path, name, self.options.columns, self.options.encoding)
        self.streams.append(Stream(name, folders.unpacked_name(path).stem, entries, folder, stamp))

    def _count(self, records: int, size: int) -> None:
        self._records += records
        self._bytes += size
        check_input_size(self._records, self._bytes)


def source_name(source: Source) -> str | None:
    """What a folder or a trainer's files are called as a whole, however many files are in it."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    if not isinstance(first, str | os.PathLike) or first == "-":
        return None
    if (name := os.fspath(first)).startswith(hub.PREFIX):
        parts = name.removeprefix(hub.PREFIX).split("/")
        return parts[2].partition("@")[0] if len(parts) > 2 else None
    path = _existing(name)
    if path.is_dir():
        files, _ = folders.files_in(path)
        if len(files) > 1 or is_trainer_file(files[0]):
            return whole_characters(path.resolve().name)
        path = files[0]
    elif not path.is_file():
        return None
    elif is_trainer_file(path) and path.absolute().parent.name:
        return whole_characters(path.absolute().parent.name)
    return whole_characters(folders.unpacked_name(path).stem)


def _items(source: Source) -> Iterable[Any]:
    single = _is_whole(source) or isinstance(source, Mapping)
    return source if isinstance(source, Iterable) and not single else [source]


def _is_whole(item: object) -> bool:
    return isinstance(item, str | os.PathLike | pd.DataFrame)


def _existing(name: str) -> Path:
    path = Path(name).expanduser()
    if not name or not os.path.exists(path):  # noqa: PTH110  Path.exists raises on a long name.
        raise InputError(f"There is no file or folder named {name[:200]!r}.")
    return path


def _objects(items: Sequence[object], columns: Mapping[str, str]) -> Iterator[Entry]:
    placed = ((f"Item {number}", item) for number, item in enumerate(items, 1))
    for are_rollouts, run in groupby(placed, lambda each: isinstance(each[1], Rollout)):
        if are_rollouts:
            yield from (_row(place, item) for place, item in run if isinstance(item, Rollout))
        else:
            records = (
                (place, plain(dict(item)) if isinstance(item, Mapping) else item)
                for place, item in run
            )
            yield from read_records(records, columns)


def _row(place: str, rollout: Rollout) -> Row:
    own = rollout.properties
    shadowed = {f"input_{name}": own[name] for name in READ_FIELDS if name in own}
    fields = {str(name): plain(value) for name, value in (shadowed | rollout.flat()).items()}
    return Row(place, fields, exact=True, parts=rollout.parts, results=rollout.results)


def _piped(pipe: Path | None, name: str, options: ReadOptions) -> Iterator[Entry]:
    """A pipe can be read only once, and most formats need to seek."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "piped")
        with pipe.open("rb") if pipe else nullcontext(sys.stdin.buffer) as stream:
            _copy(stream, path, name)
        check_input_size(*measure(path, name))
        yield from read_file(path, name, options.columns, options.encoding)


def _copy(stream: BinaryIO, path: Path, name: str) -> None:
    with path.open("wb") as copy:
        while block := stream.read(1 << 20):
            copy.write(block)
            check_size(copy.tell(), name)
