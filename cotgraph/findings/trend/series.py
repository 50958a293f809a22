"""The series behind a run's changes: a value at each checkpoint, with its 95% interval."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from cotgraph.data.arrays import Floats
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.finding import Measure
from cotgraph.findings.trend.runs import Run
from cotgraph.stats.intervals import ALPHA, wilson_over_problems
from cotgraph.stats.strata import rows_by_code

COLUMNS = [
    *("model", "checkpoint", "level", "item", "text", "part", "measure"),
    *("rollouts", "hits", "value", "low", "high"),
]


def series_table(runs: list[Run], followed: list[Behaviour]) -> pd.DataFrame:
    """A row for each series, run and checkpoint. An interval is over the run's units."""
    rows = [row for behaviour in followed for run in runs for row in _rows(run, behaviour)]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"hits": "Int64"})


def _rows(run: Run, behaviour: Behaviour) -> Iterator[dict[str, Any]]:
    feature = behaviour.feature
    is_share = feature.measure is Measure.PRESENCE
    known = ~np.isnan(behaviour.values) & (run.unit_of >= 0)
    sums = np.bincount(run.unit_of[known], behaviour.values[known], len(run.problems)).astype(float)
    sizes = np.bincount(run.unit_of[known], minlength=len(run.problems)).astype(float)
    for time, units in rows_by_code(run.units.times):
        if not (count := int(sizes[units].sum())):
            continue
        low, high = (wilson_over_problems if is_share else _of_mean)(sums[units], sizes[units])
        yield {
            "model": run.model,
            "checkpoint": run.values[time],
            "level": feature.level_name,
            "item": feature.item,
            "text": feature.text,
            "part": feature.part,
            "measure": feature.measure.value,
            "rollouts": count,
            "hits": round(sums[units].sum()) if is_share else None,
            "value": sums[units].sum() / count,
            "low": low,
            "high": high,
        }


def _of_mean(sums: Floats, sizes: Floats) -> tuple[float, float]:
    count = np.count_nonzero(sizes)
    if count < 2:
        return np.nan, np.nan
    mean = sums.sum() / sizes.sum()
    error = np.sqrt(((sums - mean * sizes) ** 2).sum() * count / (count - 1)) / sizes.sum()
    reach = special.stdtrit(count - 1, 1 - ALPHA / 2) * error
    return float(mean - reach), float(mean + reach)
