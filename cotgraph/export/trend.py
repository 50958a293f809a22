"""A run's changes as a table, and as a figure in a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cotgraph.data.files import check_writable, write_file
from cotgraph.data.filter import Where
from cotgraph.data.settings import PathLike, require
from cotgraph.errors import InputError
from cotgraph.findings.trend.search import changes_table, trend
from cotgraph.snapshot import BaseSnapshot

if TYPE_CHECKING:
    pass

_FIGURES = (".pdf", ".svg", ".png")


def trend_table(
    snapshot: BaseSnapshot,
    over: str,
    where: Where,
    table: str,
    plot: PathLike | None,
    replace: bool,
) -> pd.DataFrame:
    require("table", table, table in ("changes", "series"), "changes or series")
    path = None if plot is None else Path(plot)
    if path is not None:
        if path.suffix.lower() not in _FIGURES:
            raise InputError(f"{path} must end in one of: {' '.join(_FIGURES)}.")
        check_writable(path, replace=replace)
    found = trend(snapshot, over, where)
    if path is not None:
        from cotgraph.plotting.figures import draw_panels, render
        from cotgraph.plotting.trend import trend_scenes

        figure = draw_panels(trend_scenes(found.series, found.changes, over))
        write_file(path, render(figure, path.suffix.lower()[1:]), replace=replace)
    return (
        found.series.copy() if table == "series" else changes_table(found.changes, snapshot.labels)
    )
