"""Rows of cells, from CSV or a spreadsheet: finding the header, and typing the properties."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TypeAlias

from cotgraph.errors import InputError
from cotgraph.ingest.read.columns import TEXT_FIELDS, field_columns
from cotgraph.ingest.read.entries import INVALID, NoTextError, Refusal
from cotgraph.ingest.read.formats.hints import no_text
from cotgraph.ingest.read.scalars import typed
from cotgraph.progress import note

Cells: TypeAlias = tuple[int, Sequence[object]]
"""A row, and the number by which a user finds it."""
Found: TypeAlias = Iterator[tuple[str, object] | Refusal]

ROWS_ABOVE_HEADER = 30
_DELIMITERS = ",;\t|"


class NoHeaderError(InputError):
    """No row names a column that is looked for."""

    def __init__(self, name: str, cause: NoTextError) -> None:
        super().__init__(f"{name} {cause}")
        self.cause = cause


def delimited(lines: Iterator[str], name: str, chosen: Mapping[str, str]) -> Found:
    """The records of CSV or TSV. The delimiter is the one that brings a header to light."""
    # A rollout that is too long gets a better message later than the csv module's.
    csv.field_size_limit(2**31 - 1)
    head = list(islice(lines, ROWS_ABOVE_HEADER))

    candidates = [
        (delimiter, next(csv.reader([line[:10_000]], delimiter=delimiter), []))
        for delimiter in _DELIMITERS
        for line in head
    ]
    delimiter, header = max(candidates, key=lambda each: _header_merit(each[1], chosen))
    if not _header_merit(header, chosen):
        delimiter, header = max(candidates[:: len(head)], key=lambda each: len(each[1]))
    if len(header) == 1 and name.lower().endswith(".tsv"):
        delimiter = "\t"
    spaced = len(header) > 1 and not header[0].startswith(" ")
    spaced = spaced and all(cell.startswith(" ") for cell in header[1:])
    rows = _csv_rows(chain(head, lines), delimiter, spaced, name)
    if delimiter == ";":
        rows = _with_decimal_points(rows, name)
    yield from records(rows, name, chosen, lambda number: f"{name}, line {number}", text=True)


def records(
    rows: Iterable[Cells],
    name: str,
    chosen: Mapping[str, str],
    place: Callable[[int], str],
    *,
    text: bool,
) -> Found:
    """A record for each row under the header. With `text`, every cell is there, as text."""
    filled = (row for row in rows if any(map(_shown, row[1])))
    head = list(islice(filled, ROWS_ABOVE_HEADER))
    start = _header_index([cells for _, cells in head], name, chosen)
    header = _names(head[start][1], place(head[start][0]))
    fields = {column: field for field, column in field_columns(header, chosen).items()}
    for number, cells in chain(head[start + 1 :], filled):
        if [_shown(cell) for cell in cells[: len(header)]] == header:
            continue  # Files that were joined end to end repeat their header.
        if _is_total(cells, header, fields):
            note(f"{place(number)} is a row of totals, and no rollout.")
        elif complaint := _misfit(cells, header, fields, text):
            yield Refusal(place(number), INVALID, complaint)
        else:
            pairs = zip(header, chain(cells, [None] * len(header)), strict=False)
            yield place(number), {n: _value(c, fields.get(n)) for n, c in pairs if n}


def has_header(rows: Iterable[Cells], chosen: Mapping[str, str]) -> bool:
    return any(_header_merit(cells, chosen) for _, cells in islice(rows, ROWS_ABOVE_HEADER))


def _csv_rows(lines: Iterable[str], delimiter: str, spaced: bool, name: str) -> Iterator[Cells]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {start} has a quotation mark out of place ({error}). "
            'Put such a cell in quotation marks, and write each " in it as "".'
        ) from None


def _with_decimal_points(rows: Iterable[Cells], name: str) -> Iterator[Cells]:
    """Spreadsheets write semicolons where the comma is the decimal mark."""
    told: set[bool] = set()
    for number, cells in rows:
        row = list(cells)
        for index, cell in enumerate(map(_shown, cells)):
            if re.fullmatch(r"-?[0-9]+,[0-9]+", cell):
                ambiguous = bool(re.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}", cell))
                row[index] = cell if ambiguous else cell.replace(",", ".")
                if ambiguous not in told:
                    told.add(ambiguous)
                    place = f"{name}, line {number}"
                    if ambiguous:
                        note(f"{place}: {cell} is left as it is, not read with a decimal comma.")
                    else:
                        note(f"{place}: {cell} and its like are read with a decimal comma.")
        yield number, row


def _header_merit(cells: Sequence[object], chosen: Mapping[str, str]) -> int:
    """How many fields a row names, if it names a text field at all."""
    names = [_shown(cell)[:200] for cell in cells]
    fields = field_columns(names, chosen)
    return len(fields) if any(name in fields for name in TEXT_FIELDS) else 0


def _header_index(head: list[Sequence[object]], name: str, chosen: Mapping[str, str]) -> int:
    if not head:
        raise InputError(f"{name} is empty.")
    merits = [_header_merit(cells, chosen) for cells in head]
    if max(merits):
        return merits.index(max(merits))
    widths = [sum(map(bool, map(_shown, cells))) for cells in head]
    start = widths.index(max(widths))
    sample = chain(*head[start + 1 : start + 2], [""] * len(head[start]))
    example = dict(zip(map(_shown, head[start]), sample, strict=False))
    raise NoHeaderError(name, no_text(example, "column"))


def _names(cells: Sequence[object], place: str) -> list[str]:
    names = [_shown(cell) for cell in cells]
    while not names[-1]:
        names.pop()
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        twice = next(name for name in names if name and names.count(name) > 1)
        raise InputError(f"{place} has two columns named {twice}. Rename one.")
    return names


def _is_total(cells: Sequence[object], header: list[str], fields: Mapping[str, str]) -> bool:
    filled = {
        fields.get(name): _shown(cell)
        for name, cell in zip(header, cells, strict=False)
        if _shown(cell)
    }
    first = next(filter(None, map(_shown, cells)))
    named = re.fullmatch(
        r"(?:grand |sub-?)?(?:totals?|sum|average|mean|overall):?", first, re.IGNORECASE
    )
    return bool(named) and filled.keys().isdisjoint(TEXT_FIELDS)


def _misfit(
    cells: Sequence[object], header: list[str], fields: Mapping[str, str], text: bool
) -> str | None:
    if any(map(_shown, cells[len(header) :])) or (text and len(cells) < len(header)):
        mend = " Put text that holds the delimiter or a line break in quotation marks."
        return f"has {len(cells)} cells under a header of {len(header)}.{mend if text else ''}"
    filled = [fields.get(name) for name, cell in zip(header, cells, strict=False) if _shown(cell)]
    # An empty reply still says whose it is; a row of totals, units or remarks does not.
    empty_reply = len(filled) > 1 and {"prompt", "problem", "model", "finish_reason"} & set(filled)
    if not (empty_reply or set(TEXT_FIELDS) & set(filled)):
        return "has neither reasoning nor a response."
    return None


def _value(cell: object, field: str | None) -> object:
    if field in TEXT_FIELDS:
        return "" if cell is None else cell
    if not isinstance(cell, str) or field == "prompt":
        return cell
    if not cell.strip() or (field is None and cell.strip().lower() == "nan"):
        return None
    return typed(cell.strip()) if field is None else cell.strip()


def _shown(cell: object) -> str:
    return "" if cell is None else str(cell).strip().lstrip("\ufeff")
