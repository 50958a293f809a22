"""Searching many overlapping features for the few that go with an outcome.

A feature's p-value is that of the largest statistic over all features, when outcomes are shuffled
within strata. The best one joins the strata, and the search starts again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from cotgraph.data.arrays import Bools, Floats, Ints, Matrix
from cotgraph.stats.contrast import contrast
from cotgraph.stats.exact import Tables, unskewed
from cotgraph.stats.intervals import ALPHA, Interval, Z
from cotgraph.stats.strata import rows_by_code, summing

FEWEST_A_SIDE = 5
_SHUFFLES = 999
_MOST_FINDINGS = 5
_MOST_PASSED_OVER = 12
_MISSES = 3
_CELLS_A_BLOCK = 8_000_000
_NEARLY_EQUAL = 0.9
_OVERLAP = 0.5
_POWER_Z = 0.84
"""Four in five effects that lie so far above the bar are found."""


@dataclass(frozen=True)
class Candidates:
    presence: Matrix
    """A row for each feature and a column for each rollout."""
    handicap: Floats
    """Taken off a feature's statistic, in the shuffles too."""
    drawback: Floats
    """Of features that mark much the same rollouts about as well, that with the least is taken."""
    reportable: Bools
    """The others still count in the shuffles, so this may depend on the outcome."""
    fits: Callable[[int], bool] = lambda _: True
    """As `reportable`, for a costly check that is made only of a feature that would be reported."""


class Estimate(NamedTuple):
    feature: int
    effect: Interval
    p: float
    significant: bool


class SearchResult(NamedTuple):
    found: list[Estimate]
    """The significant features in the order of their discovery."""
    misses: list[Estimate]
    """With none of those, the nearest misses. They have not been put to `fits`."""
    passed_over: list[int]
    """The features that were significant, and did not fit."""
    detectable: float
    """The effect of a feature of half the rollouts that would be found four times in five."""


def mixed(values: Floats | Bools, strata: Ints) -> Bools:
    """The rollouts of the strata in which the outcome varies. A stratum of -1 takes no part."""
    distinct = pd.Series(values).groupby(strata).transform("nunique").to_numpy()
    return np.asarray((strata >= 0) & (distinct > 1))


def search(
    candidates: Candidates,
    values: Floats | Bools,
    strata: Ints,
    *,
    searches: int = 1,
    more_only: bool = False,
) -> SearchResult:
    """Search for what goes with an outcome: a hit, or a number that is compared by its mean.

    `searches` is how many like this one are run. `more_only` seeks only what raises the outcome.
    """
    random = np.random.default_rng(0)
    found: list[Estimate] = []
    misses: list[Estimate] = []
    passed_over: list[int] = []
    detectable = np.nan
    direction = None
    while len(found) < _MOST_FINDINGS and (used := mixed(values, strata)).any():
        test = _Test(candidates.presence[:, np.flatnonzero(used)], values[used], strata[used])
        if direction is None:
            direction = np.ones(len(test.z)) if more_only else np.sign(test.z)
        usable = test.testable & candidates.reportable & (test.z * direction > 0)
        usable[passed_over] = False
        if not usable.any():
            break
        null = test.largest(candidates.handicap, random, more_only=more_only)
        bar = float(np.quantile(null, 1 - ALPHA / searches))
        if not found:
            detectable = test.detectable(bar)
        scores = np.where(usable, np.abs(test.z) - candidates.handicap, -np.inf)
        winner = None
        while winner is None and np.isfinite(scores).any() and len(misses) < _MISSES:
            best = _preferred_of_the_best(test.presence, scores, bar, candidates.drawback)
            p = searches * (1 + (null >= scores[best] - 1e-6).sum()) / (1 + len(null))
            estimate = _estimate(test, best, bar + candidates.handicap[best], min(1.0, float(p)))
            scores[best] = -np.inf
            if not estimate.significant:
                misses.append(estimate)
            elif len(passed_over) >= max(_MOST_PASSED_OVER // searches, _MISSES):
                break
            elif candidates.fits(best):
                winner = estimate
            else:
                passed_over.append(best)
        if winner is None:
            break
        found.append(winner)
        misses = []
        says = candidates.presence[[winner.feature]].toarray()[0] > 0
        strata = np.where(strata < 0, -1, 2 * strata + says)
    return SearchResult(found, [] if found else misses, passed_over, float(detectable))


class _Test:
    """The statistic of `contrast` for every feature, in a form that a thousand shuffles can share.

    For hits, it is the Cochran-Mantel-Haenszel statistic, corrected for continuity and skew.
    """

    def __init__(self, presence: Matrix, values: Floats | Bools, strata: Ints) -> None:
        self.presence = presence
        self.is_binary = values.dtype == bool
        self.values = values.astype(float)
        self.strata = pd.factorize(strata)[0]
        self.sizes = n = np.bincount(self.strata)
        self.counts = k = sparse.csr_array(presence @ summing(self.strata).T).toarray()
        self.excess = self.values - (np.bincount(self.strata, self.values) / n)[self.strata]
        self.squares = np.bincount(self.strata, self.excess**2)
        cubes = np.bincount(self.strata, self.excess**3)
        weights = k * (n - k) / (n * (n - 1))
        self.deviation = np.sqrt(weights @ self.squares) + 1e-12
        third = (weights * (n - 2 * k)) @ (cubes / np.maximum(n - 2, 1))
        self.skew = third / self.deviation**3
        sides = np.minimum(k.sum(axis=1), len(values) - k.sum(axis=1))
        self.testable = (sides >= FEWEST_A_SIDE) & (self.deviation > 1e-11)
        self.z = self._scores((presence @ self.excess)[:, None], slice(None))[:, 0]

    def _scores(self, totals: NDArray[np.floating], rows: Ints | slice) -> Floats:
        """`totals` has a row for each feature: its rollouts' excesses, summed, in each shuffle."""
        continuity = 0.5 if self.is_binary else 0
        z = np.sign(totals) * np.maximum(np.abs(totals) - continuity, 0)
        z /= self.deviation[rows, None].astype(totals.dtype)
        return unskewed(z, self.skew[rows, None].astype(totals.dtype))

    def largest(self, handicap: Floats, random: np.random.Generator, *, more_only: bool) -> Floats:
        """The largest statistic of any feature, in each shuffle."""
        shuffled = np.empty((len(self.excess), _SHUFFLES), "f")
        for _, rows in rows_by_code(self.strata):
            shuffled[rows] = random.permuted(np.tile(self.excess[rows, None], _SHUFFLES), axis=0)
        testable = np.flatnonzero(self.testable)
        blocks = 1 + len(testable) * (len(self.excess) + _SHUFFLES) // _CELLS_A_BLOCK
        largest = np.full(_SHUFFLES, -np.inf)
        for block in np.array_split(testable, blocks):
            z = self._scores(self.presence[block].toarray() @ shuffled, block)
            scores = (z if more_only else np.abs(z)) - handicap[block, None]
            largest = np.maximum(largest, scores.max(axis=0, initial=-np.inf))
        # Single precision must not lift the statistic above a shuffle that ties with it.
        return np.asarray(largest + 1e-4)

    def detectable(self, bar: float) -> float:
        deviation = np.sqrt((self.squares * self.sizes / (4 * (self.sizes - 1))).sum())
        total = (bar + _POWER_Z) * deviation + (0.5 if self.is_binary else 0)
        return float(4 * total / len(self.values))

    def effect(self, feature: int) -> Interval:
        says = self.presence[[feature]].toarray()[0] > 0
        if not self.is_binary:
            span = float(np.ptp(self.values))
            return contrast(self.values, says, ~says, self.strata).interval(0).clipped(-span, span)
        hits = np.bincount(self.strata, says * self.values)
        other_hits = np.bincount(self.strata, ~says * self.values)
        cells = hits, self.counts[feature], other_hits, self.sizes - self.counts[feature]
        tables = Tables(*(each[None].astype(np.int64) for each in cells))
        return Interval(*(float(each[0]) for each in tables.effects())).clipped()


def _preferred_of_the_best(presence: Matrix, scores: Floats, bar: float, drawback: Floats) -> int:
    best = int(scores.argmax())
    rivals = np.flatnonzero(scores >= max(_NEARLY_EQUAL * scores[best], bar + 1e-6))
    both = presence[rivals] @ presence[[best]].toarray()[0]
    either = np.asarray(presence[rivals].sum(axis=1)) + presence[[best]].sum() - both
    rivals = rivals[both >= _OVERLAP * either]
    if not len(rivals):
        return best
    # Where drawbacks differ by little, the better score counts.
    return int(rivals[(drawback[rivals] - scores[rivals] / scores[best]).argmin()])


def _estimate(test: _Test, feature: int, bar: float, p: float) -> Estimate:
    """The effect, allowing for the fact that a winner of such a search looks stronger than it is."""
    plain = test.effect(feature)
    size, near, far = plain.reversed() if plain.value < 0 else plain
    z = abs(test.z[feature])
    significant = bool(p <= ALPHA and near > 0 and z > max(bar, Z))
    if significant:
        means = np.linspace(0, z + 5, 400)
        passes = special.ndtr(means - bar) + special.ndtr(-means - bar)
        likelihood = np.exp(-((z - means) ** 2) / 2) / passes
        size *= min(1.0, float(np.average(means, weights=likelihood)) / z)
        near *= min(1.0, max(_least_mean(z, bar), z - bar) / (z - Z))
    else:
        near = min(0.0, size - (size - near) * max(bar, Z) / Z)
    effect = Interval(size, max(min(near, size), -float(np.ptp(test.values))), far)
    return Estimate(feature, effect.reversed() if plain.value < 0 else effect, p, significant)


def _least_mean(z: float, bar: float) -> float:
    """The mean at which one in forty statistics that pass the bar would reach `z`."""

    def excess(mean: float) -> float:
        return float(special.log_ndtr(mean - z) - special.log_ndtr(mean - bar) - np.log(ALPHA / 2))

    return 0.0 if excess(0) >= 0 else float(optimize.brentq(excess, 0, z + 10))
