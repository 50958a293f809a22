"""Tables from rows, and as text that other programs read."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

_NUMBER = re.compile(r"[-+](?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def plain(value: object) -> object:
    """A cell as JSON knows it: numbers from numpy unwrapped, and every kind of gap as None."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def cell_text(cell: object) -> str | None:
    """Text as it is, and anything else as JSON."""
    cell = plain(cell)
    return cell if cell is None or isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def to_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {str(name): plain(cell) for name, cell in row.items()} for row in table.to_dict("records")
    ]


def to_json(table: pd.DataFrame) -> str:
    """A list of row objects."""
    return json.dumps(to_rows(table), ensure_ascii=False, indent=1)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text becomes a formula when a spreadsheet opens it."""
    cells = [[_csv_cell(cell) for cell in row.values()] for row in to_rows(table)]
    header = [_csv_cell(str(name)) for name in table.columns]
    return pd.DataFrame(cells, columns=header, dtype=object).to_csv(
        index=False, lineterminator="\r\n"
    )


def _csv_cell(cell: object) -> object:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    if (
        isinstance(cell, str)
        and cell.lstrip().startswith(("=", "+", "-", "@"))
        and not _NUMBER.fullmatch(cell)
    ):
        return f"'{cell}"
    return cell


def from_rows(rows: Sequence[Mapping[str, object]], columns: Iterable[str]) -> pd.DataFrame:
    """A table in which whole numbers and truth values stay what they are beside gaps."""
    return pd.DataFrame({name: _column([row.get(name) for row in rows]) for name in columns})


def _column(cells: list[object]) -> "pd.Series[Any]":
    kinds = set(map(type, cells))
    if kinds == {int, NoneType}:
        return pd.Series(cells, dtype="Int64")
    return pd.Series(cells, dtype=None if cells else object)
