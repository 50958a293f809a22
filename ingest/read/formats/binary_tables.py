"""Excel workbooks, Parquet files and DataFrames, as records."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import check_size
from cotgraph.ingest.read.formats import tables
from cotgraph.progress import note

if TYPE_CHECKING:
    import pandas as pd

EXCEL_CELL_CHARACTERS = 32_767


def workbook(path: Path, name: str, chosen: Mapping[str, str]) -> tables.Found:
    """The records of each visible sheet that has a reasoning or response column."""
    sheets = _sheets(path, name)
    usable = [title for title, rows in sheets.items() if tables.has_header(rows, chosen)]
    others = [title for title, rows in sheets.items() if rows and title not in usable]
    if usable and others:
        note(f"{name}: no reasoning or response column on the sheets {', '.join(others)}.")
    for title in usable or others[:1]:
        cells = (cell for _, row in sheets[title] for cell in row)
        if any(isinstance(cell, str) and len(cell) == EXCEL_CELL_CHARACTERS for cell in cells):
            note(f"{name}: some cells are as long as Excel allows, so their text was likely cut.")
        place = f"{name}, sheet {title}, row ".replace("{", "{{").replace("}", "}}") + "{}"
        yield from tables.records(sheets[title], name, chosen, place.format, text=False)


def parquet_size(path: Path, name: str) -> tuple[int, int]:
    """The rows of a file and its size unpacked, by its footer."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        footer = pq.read_metadata(path)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from None
    size = sum(footer.row_group(at).total_byte_size for at in range(footer.num_row_groups))
    check_size(size, name)
    return footer.num_rows, size


def parquet(path: Path, name: str) -> tables.Found:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            number = size = 0
            for batch in file.iter_batches(batch_size=64):
                # A dictionary stores a repeated text once, so the footer's sizes can be far short.
                size += batch.nbytes
                check_size(size, name)
                for row in batch.to_pylist(maps_as_pydicts="lossy"):
                    number += 1
                    row.pop("__index_level_0__", None)
                    yield f"{name}, row {number}", row
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from None


def frame(table: "pd.DataFrame", name: str) -> tables.Found:
    from cotgraph.data.tables import plain

    if any(table.index.names) and not set(table.index.names) & set(table.columns):
        table = table.reset_index()
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{name} has two columns named {twice}. Rename one.")
    # pandas turns whole numbers into floats in a column that has a gap.
    gapped = table.select_dtypes("float").loc[:, lambda floats: floats.isna().any()]
    table = table.astype(gapped.convert_dtypes().dtypes.to_dict())
    for label, row in zip(table.index, table.to_dict("records"), strict=True):
        yield f"{name}, row {label}", plain(row)


def _sheets(path: Path, name: str) -> dict[str, list[tables.Cells]]:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: list(_rows(sheet)) for sheet in visible}
    except Exception as error:  # Its zip, XML and schema layers each raise their own.
        raise InputError(f"{name} is a damaged Excel workbook: {error}") from None


def _rows(sheet: Any) -> Iterator[tables.Cells]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state a size that leaves rows out.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(cell is not None for cell in cells):
            yield (
                number,
                [unescape(c).replace("\r\n", "\n") if isinstance(c, str) else c for c in cells],
            )
