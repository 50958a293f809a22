"""Which series of a run move, when, and which of them move together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.finding import Measure
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.trend.runs import Run
from cotgraph.stats.scan import Scan, bar_of, scan
from cotgraph.stats.shifts import Shift, find_shifts

_FEWEST_UNITS = 4
_RAREST_SHARE = 0.002
_MOST_PHRASES = 30_000
_BEST_DATED = 60
_DATED_A_CUT = 2
_MOST_DATED = 140
_OVERLAP = 0.5


@dataclass(frozen=True)
class PhraseScan:
    """The phrases of one part that passed the bar."""

    part: str
    columns: Ints
    statistics: Floats
    cuts: Ints
    """Each one's clearest."""


class Search:
    """One run's scans. Half of the chance of a false change goes to the measures, and half to phrases."""

    def __init__(
        self, run: Run, measured: list[Behaviour], index: PhraseIndex, runs: int = 1
    ) -> None:
        """`runs` is how many are searched, which share that chance too."""
        self._families = 2 * runs
        self.run = run
        self._index = index
        random = np.random.default_rng(0)
        self._scan_measures(measured, random)
        self._scan_phrases(random)

    def _scan_measures(self, measured: list[Behaviour], random: np.random.Generator) -> None:
        values = np.column_stack([self._scaled(each) for each in measured])
        known = ~np.isnan(values)
        alike = pd.factorize(np.array([column.tobytes() for column in known.T], object))[0]
        statistics = np.zeros(len(measured))
        scans = []
        for pattern in np.unique(alike):
            columns = np.flatnonzero(alike == pattern)
            if (units := known[:, columns[0]]).any():
                scans.append(scan(values[units][:, columns], self.run.units.take(units), random))
                statistics[columns] = scans[-1].statistics
        self._measure_scans = scans
        self._measure_bar = bar_of(scans, self._families)
        self.moving = [measured[at] for at in np.flatnonzero(statistics > self._measure_bar)]

    def _scan_phrases(self, random: np.random.Generator) -> None:
        scans: dict[str, tuple[Ints, Scan]] = {}
        for part in self._index.parts:
            has_part = self._index.parts[part].lengths > 0
            units = (
                np.bincount(self.run.unit_of[has_part] + 1, None, len(self.run.problems) + 1)[1:]
                > 0
            )
            if not units.any():
                continue
            counts = self.counts(part)
            uses = np.diff(counts.indptr)
            common = np.argsort(-uses, kind="stable")[:_MOST_PHRASES]
            columns = np.sort(
                common[uses[common] >= max(_FEWEST_UNITS, _RAREST_SHARE * has_part.sum())]
            )
            averaging = self.run.averaging(has_part)[np.flatnonzero(units)]
            values = sparse.csc_array(averaging) @ _presence(counts[:, columns])
            scans[part] = columns, scan(values, self.run.units.take(units), random)
        self._phrase_scans = [found for _, found in scans.values()]
        self._phrase_bar = bar_of(self._phrase_scans, self._families)
        self.phrases = []
        for part, (columns, found) in scans.items():
            passed = found.statistics > self._phrase_bar
            self.phrases.append(
                PhraseScan(part, columns[passed], found.statistics[passed], found.cuts[passed])
            )

    def counts(self, part: str) -> Any:
        """Where the problems differ between checkpoints, what a rollout's own prompt holds is not its own."""
        table = self._index.parts[part]
        return table.counts if self.run.is_paired else table.unprompted

    def shifts(self, behaviour: Behaviour, *, is_phrase: bool = False) -> list[Shift]:
        values = self._scaled(behaviour)
        known = ~np.isnan(values)
        bar = self._phrase_bar if is_phrase else self._measure_bar
        return find_shifts(values[known], self.run.units.take(known), bar)

    def p(self, shift: Shift, *, is_phrase: bool) -> float:
        """The chance that some series would shift as clearly, were the checkpoints shuffled."""
        scans = self._phrase_scans if is_phrase else self._measure_scans
        by_chance = np.max([each.by_chance for each in scans], axis=0)
        return min(
            self._families * float(1 + (by_chance >= shift.statistic).sum()) / (1 + len(by_chance)),
            1,
        )

    def _scaled(self, behaviour: Behaviour) -> Floats:
        """Each unit's value from 0 to 1. Of numbers the ranks are taken, so that no outlier is a change."""
        means = self.run.means(behaviour.values)
        if behaviour.feature.measure is Measure.PRESENCE:
            return means
        return np.asarray(pd.Series(means).rank(pct=True), float)


def worth_dating(found: PhraseScan) -> Ints:
    """The columns of the clearest phrases, and of the clearest at each cut."""
    order = np.argsort(-found.statistics, kind="stable")
    rank_at_cut = pd.Series(found.cuts[order]).groupby(found.cuts[order]).cumcount().to_numpy()
    chosen = (np.arange(len(order)) < _BEST_DATED) | (rank_at_cut < _DATED_A_CUT)
    return found.columns[order[chosen][:_MOST_DATED]]


def at_the_same_time(shift: Shift, leader: Shift) -> bool:
    if shift.is_gradual and leader.is_gradual:
        shared = min(shift.after, leader.after) - max(shift.before, leader.before)
        return shared >= _OVERLAP * (
            max(shift.after, leader.after) - min(shift.before, leader.before)
        )
    is_short = shift.after - shift.before <= 2 and leader.after - leader.before <= 2
    if shift.is_gradual != leader.is_gradual and not is_short:
        return False
    inside = shift.earliest <= leader.before and leader.after <= shift.latest
    return inside or (leader.before <= shift.before and shift.after <= leader.after)


def _presence(counts: Any) -> Any:
    return sparse.csc_array(
        (np.ones(len(counts.data), np.float32), counts.indices, counts.indptr), counts.shape
    )
