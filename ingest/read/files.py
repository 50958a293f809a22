"""Opening a file: unpacking and decoding it within the limits, and choosing its format's reader."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from cotgraph.data import settings
from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import Entry, Refusal, check_input_size, check_size
from cotgraph.ingest.read.formats import authors, binary_tables, harmony, inspect_log, tables
from cotgraph.ingest.read.formats.json_text import json_values
from cotgraph.ingest.read.records import read_records
from cotgraph.interface import option

LONGEST_LINE = 200_000_000
"""Far more than a line of rollouts needs, and little enough to hold in memory."""

_BLOCK = 1 << 22
_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook. Save it as .xlsx with no password.",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first, with zstd -d.",
    b"version https://git-lfs": "a Git LFS pointer, and not the data. Fetch that with git lfs pull.",
    b"ARROW1": "an Arrow file. Save it as Parquet.",
}
_REPLY_OPENERS = ("<|start|>", "<|channel|>", "<think>")


def measure(path: Path, name: str) -> tuple[int, int]:
    """The fewest rollouts that a file can hold, and its size unpacked.

    It takes a moment, and a file that is too large is refused before any of it is kept.
    """
    size = path.stat().st_size
    check_size(size, name)
    with _unpacking(name), path.open("rb") as file:
        magic = file.read(32)
    if magic.startswith(b"PAR1"):
        return binary_tables.parquet_size(path, name)
    is_json_lines = bool(_suffixes(path) & {".jsonl", ".ndjson"})
    if not (is_json_lines or magic.startswith(tuple(_PACKERS))):
        return 0, size
    records = size = line = 0
    with _unpacking(name), _unpacked(path, magic) as stream:
        while block := stream.read(_BLOCK):
            size += len(block)
            records += block.count(b"\n{") if is_json_lines else 0
            line = 0 if b"\n" in block or b"\r" in block else line + len(block)
            check_size(size, name)
            check_input_size(records, size)
            if line > LONGEST_LINE and not name.lower().endswith(".json"):
                raise _line_too_long(name)
    return records, size


def _suffixes(path: Path) -> set[str]:
    return {suffix.lower() for suffix in path.suffixes[-2:]}


def read_file(
    path: Path, name: str, columns: Mapping[str, str], encoding: str | None
) -> Iterator[Entry]:
    """The entries of a file that `measure` has passed. `name` is what messages call it."""
    with path.open("rb") as file:
        magic = file.read(32)
    for mark, cause in _REFUSED.items():
        if magic.startswith(mark):
            raise InputError(f"{name} is {cause}")
    if magic.startswith(b"PAR1"):
        yield from read_records(binary_tables.parquet(path, name), columns)
    elif magic.startswith(b"PK\x03\x04"):
        yield from _archive(path, name, columns)
    else:
        with _text_lines(path, name, magic, encoding) as lines:
            yield from _text(path, name, lines, columns)


def table_records(path: Path, keys: Sequence[str]) -> tables.Found:
    """The plain records of a table or a JSON file. A table's header is the row that has one of `keys`."""
    name = str(path)
    suffixes = _suffixes(path)
    measure(path, name)
    with path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith(b"PAR1"):
        yield from binary_tables.parquet(path, name)
        return
    for key in keys:
        # The key stands in for the text, by which the header is found and which is never a number.
        chosen = {"reasoning": key, "response": ""}
        try:
            if magic.startswith(b"PK\x03\x04"):
                yield from list(binary_tables.workbook(path, name, chosen))
                return
            with _text_lines(path, name, magic, None) as lines:
                is_json = suffixes & {".json", ".jsonl", ".ndjson"}
                yield from list(
                    json_values(lines, name) if is_json else tables.delimited(lines, name, chosen)
                )
                return
        except tables.NoHeaderError:
            continue
    raise InputError(f"{name} has no column {' or '.join(keys[:2])}.")


def _archive(path: Path, name: str, columns: Mapping[str, str]) -> Iterator[Entry]:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from None
    check_size(sum(sizes.values()), name)
    if "xl/workbook.xml" in sizes:
        return read_records(binary_tables.workbook(path, name, columns), columns)
    if "header.json" in sizes or "_journal/start.json" in sizes:
        return inspect_log.read_log(path, name, "eval")
    raise InputError(f"{name} is a zip archive, but no .xlsx workbook or Inspect log. Unpack it.")


def _text(
    path: Path, name: str, lines: Iterator[str], columns: Mapping[str, str]
) -> Iterator[Entry]:
    skipped, first = next(((n, line) for n, line in enumerate(lines) if line.strip()), (0, ""))
    if not first:
        return
    lines = chain(("\n" for _ in range(skipped)), [first], lines)
    opening = first.lstrip()[:20]
    suffixes = _suffixes(path)
    if suffixes & {".csv", ".tsv"} and not opening.startswith('{"'):
        yield from read_records(tables.delimited(lines, name, columns), columns)
    elif opening.startswith(("{", "[")) or suffixes & {".json", ".jsonl", ".ndjson", ".traj"}:
        yield from _json(path, name, lines, columns)
    elif opening.startswith(_REPLY_OPENERS):
        yield from harmony.read_text(name, "".join(lines))
    else:
        yield from read_records(tables.delimited(lines, name, columns), columns)


def _json(
    path: Path, name: str, lines: Iterator[str], columns: Mapping[str, str]
) -> Iterator[Entry]:
    values = json_values(lines, name)
    if (first := next(values, None)) is None:
        return
    if not isinstance(first, Refusal) and isinstance(first[1], dict):
        if inspect_log.is_log(first[1]):
            yield from inspect_log.read_log(path, name, "json")
            return
        if "cot_content" in first[1]:
            entries = read_records(chain([first], values), columns)
            yield from (authors.in_folder(path, entry) for entry in entries)
            return
    yield from read_records(chain([first], values), columns, path)


@contextmanager
def _text_lines(
    path: Path, name: str, magic: bytes, encoding: str | None
) -> Iterator[Iterator[str]]:
    """The lines of a file, unpacked if need be, with every kind of line ending as a newline."""
    try:
        with (
            _unpacking(name),
            _unpacked(path, magic) as stream,
            io.TextIOWrapper(stream, encoding=encoding or "utf-8") as text,
        ):
            yield _lines(text, name)
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding: "
            f"{option('encoding', 'cp1252')} for CSV from Excel, "
            f"{option('encoding', 'utf-16')} for Unicode text from Windows."
        ) from None


def _unpacked(path: Path, magic: bytes) -> BinaryIO:
    opener = next((opener for mark, opener in _PACKERS.items() if magic.startswith(mark)), open)
    stream: BinaryIO = opener(path, "rb")
    return stream


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from None


def _lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    longest = settings.MAX_FILE_BYTES if name.lower().endswith(".json") else LONGEST_LINE
    line = text.readline(longest).removeprefix("\ufeff")
    if "\0" in line[:4]:
        raise UnicodeError  # UTF-16 and UTF-32 can pass for UTF-8 that is full of nulls.
    while line:
        if len(line) >= longest - 1:
            raise _line_too_long(name)
        yield line
        line = text.readline(longest)


def _line_too_long(name: str) -> InputError:
    return InputError(
        f"{name} has a line of more than {LONGEST_LINE:,} characters. The limits are "
        f"{settings.MAX_ROLLOUT_CHARACTERS:,} characters in a rollout and "
        f"{settings.MAX_FILE_BYTES / 1e9:g} GB in a file once unpacked. Write one rollout a line."
    )
