"""Scanning many series for a cut at which they change, against shuffles of the times.

A series is a value from 0 to 1 in each unit, such as the rollouts of one problem at one checkpoint.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cotgraph.compiled import compiled
from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.stats.intervals import ALPHA
from cotgraph.stats.strata import shuffled_within

SHUFFLES = 199
_NARROWING = 4


@dataclass(frozen=True)
class Units:
    times: Ints
    """From 0 to `count` - 1."""
    strata: Ints
    """Times are shuffled, and values are centred, within these."""
    count: int

    def take(self, chosen: Bools) -> "Units":
        return Units(self.times[chosen], self.strata[chosen], self.count)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.times, minlength=self.count).astype(float)


def windows(first: int, end: int) -> Ints:
    """The tests of some times: rows of (start, cut, end).

    Each cut is tested between all of them and in ever narrower windows, which see a passing rise.
    """
    cuts = np.arange(first + 1, end)
    found = [np.zeros((0, 3), np.int64)]
    reach = end - first
    while reach >= 1:
        bounds = np.maximum(cuts - reach, first), cuts, np.minimum(cuts + reach, end)
        found.append(np.column_stack(bounds))
        reach //= _NARROWING
    return np.concatenate(found)


class Scan(NamedTuple):
    statistics: Floats
    """Each series' largest."""
    cuts: Ints
    """Where that is: the first time after it."""
    by_chance: Floats
    """For each shuffle, the largest statistic of any series."""


def bar_of(scans: Sequence[Scan], families: int = 1) -> float:
    """The statistic that chance passes in any of these scans, in one in twenty of so many families."""
    if not scans:
        return np.inf
    by_chance = np.sort(np.max([each.by_chance for each in scans], axis=0))
    return float(by_chance[-max(int(ALPHA / families * (SHUFFLES + 1)), 1)]) + 1e-3


def scan(values: Any, units: Units, random: np.random.Generator) -> Scan:
    """`values` is a matrix of units by series, sparse or not."""
    orders = [shuffled_within(units.strata, random) for _ in range(SHUFFLES)]
    times = np.column_stack([units.times, *(units.times[order] for order in orders)])
    tests = windows(0, units.count)
    statistics, by_chance, best = _scan_with(values, units, times, tests)
    return Scan(statistics, tests[best, 1], by_chance)


def best_window(values: Floats, units: Units, first: int, end: int) -> tuple[float, Ints]:
    """One series' largest statistic between two times, and its (start, cut, end)."""
    inside = (units.times >= first) & (units.times < end)
    tests = windows(first, end)
    if not (inside.any() and len(tests)):
        return 0.0, np.array([first, first, end])
    own = units.take(inside)
    observed, _, best = _scan_with(values[inside, None], own, own.times[:, None], tests)
    return float(observed[0]), tests[best[0]]


def _scan_with(values: Any, units: Units, times: Ints, tests: Ints) -> tuple[Floats, Floats, Ints]:
    columns = sparse.csc_array(values, dtype=np.float32)
    strata = np.unique(units.strata, return_inverse=True)[1]
    shares = sparse.csr_array(
        (1 / np.bincount(strata)[strata], (strata, units.times)), (strata.max() + 1, units.count)
    )
    return _scan(
        columns.indptr.astype(np.int64),
        columns.indices.astype(np.int32, copy=False),
        columns.data,
        np.ascontiguousarray(times, np.int32),
        strata,
        shares.indptr.astype(np.int64),
        shares.indices.astype(np.int64),
        shares.data,
        np.concatenate([[0.0], np.cumsum(units.sizes)]),
        tests,
    )


@compiled
def _scan(
    bounds: Ints,
    rows: NDArray[np.int32],
    data: NDArray[np.float32],
    times: NDArray[np.int32],
    strata: Ints,
    share_bounds: Ints,
    share_times: Ints,
    shares: Floats,
    units_before: Floats,
    tests: Ints,
) -> tuple[Floats, Floats, Ints]:
    """The statistic is the lesser of a chi-square and a likelihood ratio, which a rare value cannot blow up.

    `times` has a column for the real times, and then one for each shuffle. `shares` is a sparse
    matrix of strata by times, with the share of each stratum's units that lie at each time.
    """
    series = len(bounds) - 1
    orders = times.shape[1]
    count = len(units_before) - 1
    stratum_sizes = np.bincount(strata)
    freedom = len(strata) - len(stratum_sizes)
    before = units_before[tests[:, 1]] - units_before[tests[:, 0]]
    after = units_before[tests[:, 2]] - units_before[tests[:, 1]]
    weights = before * after / np.maximum(before + after, 1)
    per_before = 1 / np.maximum(before, 1)
    per_after = 1 / np.maximum(after, 1)

    observed = np.zeros(series)
    best_test = np.zeros(series, np.int64)
    by_chance = np.zeros(orders)
    of_strata = np.zeros(len(stratum_sizes))
    sums = np.zeros((orders, count), np.float32)
    running = np.zeros(count + 1)
    for column in range(series):
        sums[:] = 0
        total = 0.0
        squares = 0.0
        for entry in range(bounds[column], bounds[column + 1]):
            unit = rows[entry]
            of_strata[strata[unit]] += data[entry]
            total += data[entry]
            squares += data[entry] ** 2
            for order in range(orders):
                sums[order, times[unit, order]] += data[entry]

        # What each time's strata would give it, were the series the same at all times.
        expected = np.zeros(count)
        for entry in range(bounds[column], bounds[column + 1]):
            stratum = strata[rows[entry]]
            if of_strata[stratum]:
                squares -= of_strata[stratum] ** 2 / stratum_sizes[stratum]
                for at in range(share_bounds[stratum], share_bounds[stratum + 1]):
                    expected[share_times[at]] += of_strata[stratum] * shares[at]
                of_strata[stratum] = 0
        mean = total / len(strata)
        if freedom < 1 or squares < 1e-6 or not 0 < mean < 1:
            continue
        variance = squares / freedom
        dispersion = variance / (mean * (1 - mean))

        for order in range(orders):
            best = by_chance[order] if order else 0.0
            for time in range(count):
                running[time + 1] = running[time] + sums[order, time] - expected[time]
            for test in range(len(tests)):
                earlier = (running[tests[test, 1]] - running[tests[test, 0]]) * per_before[test]
                later = (running[tests[test, 2]] - running[tests[test, 1]]) * per_after[test]
                chi_square = weights[test] * (later - earlier) ** 2
                if chi_square > best * variance:
                    ratio = _likelihood_ratio(
                        mean + earlier, before[test], mean + later, after[test]
                    )
                    statistic = min(chi_square / variance, ratio / dispersion)
                    if statistic > best:
                        best = statistic
                        if not order:
                            best_test[column] = test
            if order:
                by_chance[order] = best
            else:
                observed[column] = best
    return observed, by_chance[1:], best_test


@compiled
def _likelihood_ratio(rate: float, size: float, other_rate: float, other_size: float) -> float:
    """Twice the log-likelihood that two rates gain over one."""
    rate = min(max(rate, 0.0), 1.0)
    other_rate = min(max(other_rate, 0.0), 1.0)
    both = (rate * size + other_rate * other_size) / (size + other_size)
    apart = size * _entropy(rate) + other_size * _entropy(other_rate)
    return 2 * ((size + other_size) * _entropy(both) - apart)


@compiled
def _entropy(rate: float) -> float:
    if not 0 < rate < 1:
        return 0.0
    return float(-rate * np.log(rate) - (1 - rate) * np.log(1 - rate))
