"""A study as runs: its rollouts in the order of a property, and the units that are compared."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, Ints, Traces
from cotgraph.data.filter import Filter, Where
from cotgraph.errors import InputError
from cotgraph.findings.strata import is_checkpoint, problem_codes
from cotgraph.findings.wording import changes, notes
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.stats.contrast import ENOUGH_PROBLEMS
from cotgraph.stats.scan import Units
from cotgraph.stats.strata import crossed, determines, rows_by_code
from cotgraph.text import as_text, natural_order, some

if TYPE_CHECKING:
    from scipy import sparse

_MOST_TIMES = 1000
_PAIRED_SHARE = 0.5
"""The problems are fixed if the usual one is posed at more than this share of the checkpoints."""


@dataclass(frozen=True)
class Timeline:
    """The values of an ordered property. A time is an index in `values`."""

    name: str
    values: list[int | float | str]
    times: Ints
    """Each rollout's, or -1."""
    is_checkpoint: bool


@dataclass(frozen=True)
class Run:
    """One model's rollouts. They form units: those of one problem at one time, or single ones."""

    model: str | None
    timeline: Timeline
    values: list[int | float | str]
    """Those of the timeline that this run has. Its own times index these."""
    unit_of: Ints
    """For each rollout of the traces, its unit; -1 if it is not of this run."""
    units: Units
    problems: Ints
    """Each unit's."""
    is_paired: bool
    """The same problems are posed throughout, and each is compared with itself."""
    held: tuple[str, ...]

    @cached_property
    def times(self) -> Ints:
        """For each rollout of the traces, its time in this run, or -1."""
        return np.append(self.units.times, -1)[self.unit_of]

    def between(self, first: int, end: int) -> Bools:
        return (self.times >= first) & (self.times < end)

    def averaging(self, known: Bools) -> "sparse.csr_array[np.float32]":
        """The matrix that gives each unit's mean over the rollouts whose value is known."""
        from scipy import sparse

        rows = np.flatnonzero(known & (self.unit_of >= 0))
        units = self.unit_of[rows]
        shares = (1 / np.bincount(units)[units]).astype(np.float32)
        return sparse.csr_array((shares, (units, rows)), (len(self.problems), len(known)))

    def means(self, values: Floats) -> Floats:
        """Each unit's mean; not a number where none of its values is known."""
        known = ~np.isnan(values) & (self.unit_of >= 0)
        sums = np.bincount(self.unit_of[known], values[known], len(self.problems))
        sizes = np.bincount(self.unit_of[known], minlength=len(self.problems))
        return np.asarray(sums / np.where(sizes > 0, sizes, np.nan))


def is_training_run(traces: Traces) -> bool:
    if "checkpoint" not in traces.properties:
        return False
    return bool(pd.to_numeric(traces.column("checkpoint"), errors="coerce").nunique() > 1)


def timeline_of(traces: Traces, over: str, where: Where = None) -> Timeline:
    """A rollout that the filter leaves out has no time."""
    if over == "checkpoint" and over not in traces.properties:
        raise InputError(
            "No rollout has a checkpoint. It is read from a field such as checkpoint, step or "
            f"global_step. Or name another ordered property with {option('over')}: "
            f"{some(traces.properties)}."
        )
    chosen = traces.members(where)
    column = traces.column(over).astype(object).where(chosen)
    if column.isna().all():
        raise InputError(f"No rollout with {Filter.of(where)} has a value for {over}.")
    values = _in_order(column.dropna().unique().tolist(), over)
    if len(values) < 2:
        raise InputError(
            f"Every rollout has {over} = {as_text(values[0])}, so nothing can change. Add later "
            f"ones with {option('append', True)}, or compare groups with compare."
        )
    if len(values) > _MOST_TIMES:
        raise InputError(
            f"{over} has {len(values):,} values, and a trend takes at most {_MOST_TIMES:,}. "
            f"Add a rounded copy of it as a property, and name that with {option('over')}."
        )
    times = pd.Index(values, dtype="object").get_indexer(pd.Index(column, dtype="object"))
    if missing := int(column[chosen].isna().sum()):
        note(notes.without_value(missing, over))
    if unordered := column[(times < 0) & column.notna()].tolist():
        note(changes.unordered_values(len(unordered), over, sorted(set(unordered))))
    whole = all(isinstance(each, float) and each.is_integer() for each in values)
    shown: list[int | float | str] = [int(each) for each in values] if whole else values
    return Timeline(over, shown, times.astype(np.int64), is_checkpoint(traces, over))


def _in_order(values: list[int | float | str], name: str) -> list[int | float | str]:
    """Numbers; or texts that differ only in numbers, as dates and versions do, with the largest first."""
    if numbers := [each for each in values if not isinstance(each, str)]:
        return [*sorted(numbers)]
    texts = sorted(map(str, values), key=natural_order)
    shapes = {re.sub(r"\d+(?:\.\d+)?", "0", text) for text in texts}
    if len(texts) > 1 and len(shapes) > 1:
        raise InputError(
            f"The values of {name} have no order: {some(texts, 5)}. A trend takes numbers, dates "
            f"such as 2026-03-01, or names that differ only in a number. Use compare for groups."
        )
    if any(re.match(r"\d{1,2}([-/.])\d{1,2}\1\d{2,4}\b", text) for text in texts):
        raise InputError(
            f"{name} has dates such as {texts[0]}, whose day cannot be told from their month. "
            "Write them as 2026-03-01."
        )
    return [*texts]


def runs_of(traces: Traces, timeline: Timeline) -> list[Run]:
    """A run for each model, unless each checkpoint is named as a model of its own."""
    models, names = pd.factorize(traces.rollouts["model"], use_na_sentinel=False)
    is_one_run = len(set(models[timeline.times >= 0])) == 1 or determines(models, timeline.times)
    if is_one_run:
        models = np.zeros_like(models)
    problems = problem_codes(traces)
    runs = []
    for model, rows in rows_by_code(np.where(timeline.times >= 0, models, -1)):
        if model < 0:
            continue
        name = None if is_one_run else str(names[model])
        if len(np.unique(timeline.times[rows])) > 1:
            runs.append(_run(traces, timeline, name, rows, problems[rows]))
        else:
            note(changes.one_time_only(str(name), timeline.name))
    return runs


def _run(traces: Traces, timeline: Timeline, model: str | None, rows: Ints, problems: Ints) -> Run:
    present, times = np.unique(timeline.times[rows], return_inverse=True)
    strata = np.zeros(len(rows), np.int64)
    held = []
    candidates = {"problem": problems}
    for name in ("checkpoint", "prompt"):
        if name in traces.properties and not (name == "checkpoint" and timeline.is_checkpoint):
            candidates[name] = pd.factorize(
                traces.rollouts[name].iloc[rows], use_na_sentinel=False
            )[0]
    for name, codes in candidates.items():
        finer = crossed(strata, codes)
        if _spans_the_run(finer, times):
            if name == "problem" or finer.max() > strata.max():
                held.append(name)
            strata = finer
    is_paired = "problem" in held
    # With few problems there is no claim about others, and the rollout is the unit.
    is_each_a_unit = is_paired and len(np.unique(problems)) < ENOUGH_PROBLEMS
    units = np.arange(len(rows)) if is_each_a_unit else crossed(crossed(strata, problems), times)
    first = np.unique(units, return_index=True)[1]
    unit_of = np.full(len(traces.rows), -1)
    unit_of[rows] = units
    return Run(
        model=model,
        timeline=timeline,
        values=[timeline.values[time] for time in present],
        unit_of=unit_of,
        units=Units(times[first], strata[first], len(present)),
        problems=problems[first],
        is_paired=is_paired,
        held=tuple(held),
    )


def _spans_the_run(strata: Ints, times: Ints) -> bool:
    first = np.unique(crossed(strata, times), return_index=True)[1]
    visits = np.bincount(strata[first])[strata]
    return bool(np.median(visits) > _PAIRED_SHARE * (times.max() + 1))
