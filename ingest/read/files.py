"""Telling a file's format by its content, and handing it to that format's reader."""

import zipfile
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from cotgraph.errors import InputError
from cotgraph.ingest.read.decode import check_size, first_bytes, text_lines
from cotgraph.ingest.read.entries import Context, Entry, Refusal
from cotgraph.ingest.read.formats import authors, binary_tables, harmony, inspect_log, tables
from cotgraph.ingest.read.formats.json_text import json_values
from cotgraph.ingest.read.records import read_record

_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel workbook. Save it as .xlsx with no password.",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it first, with zstd -d.",
    b"ARROW1": "an Arrow file. Save it as Parquet.",
}
_REPLY_OPENERS = ("<|start|>", "<|channel|>", "<think>")


def read_file(
    path: Path, name: str, columns: Mapping[str, str], encoding: str | None
) -> Iterator[Entry]:
    """The entries of a file. `name` is what messages call it."""
    check_size(path.stat().st_size, name)
    magic = first_bytes(path)
    for mark, cause in _REFUSED.items():
        if magic.startswith(mark):
            raise InputError(f"{name} is {cause}")
    if magic.startswith(b"PAR1"):
        yield from read_records(binary_tables.parquet(path, name), columns)
    elif magic.startswith(b"PK\x03\x04"):
        yield from _archive(path, name, columns)
    else:
        with text_lines(path, name, encoding) as lines:
            yield from _text(path, name, lines, columns)


def read_records(found: tables.Found, columns: Mapping[str, str]) -> Iterator[Entry]:
    context = Context(columns)
    for item in found:
        yield from [item] if isinstance(item, Refusal) else read_record(*item, context)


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
    opening, suffixes = first.lstrip()[:20], {suffix.lower() for suffix in path.suffixes[-2:]}
    if suffixes & {".csv", ".tsv"} and not opening.startswith('{"'):
        yield from read_records(tables.delimited(lines, name, columns), columns)
    elif opening.startswith(("{", "[")) or suffixes & {".json", ".jsonl", ".ndjson"}:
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
    yield from read_records(chain([first], values), columns)
