"""JSON Lines and JSON documents, as values with the place of each."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import INVALID, Refusal

_SPACE = re.compile(r"\s*")


def json_values(lines: Iterable[str], name: str) -> Iterator[tuple[str, object] | Refusal]:
    """Each line's value, or each item of a document. A broken line spoils only itself."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    for index, (number, line) in enumerate(numbered):
        place = f"{name}, line {number}"
        try:
            value = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            if index == 0 and _opens_document(line, name):
                text = "".join(chain("\n" * (number - 1), [line], lines))
                yield from _document(text, name)
                return
            yield Refusal(place, INVALID, _complaint(error))
        else:
            yield from _items(name if isinstance(value, list) and number == 1 else place, value)


def _opens_document(line: str, name: str) -> bool:
    line = line.strip()
    return line.startswith("[") or line.endswith(("{", "[")) or name.lower().endswith(".json")


def _document(text: str, name: str) -> Iterator[tuple[str, object]]:
    """One value over many lines, or several in a row, as `jq` prints them."""
    decoder = json.JSONDecoder()
    values = []
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise InputError(f"{name}{line} {_complaint(error)}") from None
        values.append(value)
    yield from _items(name, values[0] if len(values) == 1 else values)


def _items(place: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, list):
        yield from ((f"{place}, item {number}", item) for number, item in enumerate(value, 1))
    else:
        yield place, value


def _complaint(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "is JSON nested deeper than the parser takes."
    if isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})."
    return "holds a number with more digits than the parser takes."
