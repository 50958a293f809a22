"""Searching many overlapping features for the few that go with an outcome.

A feature's p-value is that of the largest statistic over all features, when outcomes are shuffled
within strata. The best one joins the strata, and the search starts again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from cotgraph.data.arrays import Bools, Floats, Ints, Matrix
from cotgraph.stats.exact import Tables, unskewed
from cotgraph.stats.intervals import ALPHA, Z

FEWEST_A_SIDE = 5
_SHUFFLES, _MOST_FINDINGS = 999, 5
_CELLS_A_BLOCK = 8_000_000
_NEARLY_EQUAL, _OVERLAP = 0.9, 0.5
_POWER_Z = 0.84
"""Four in five effects that lie so far above the bar are found."""


@dataclass(frozen=True)
class Candidates:
    presence: Matrix
    """A row for each feature and a column for each rollout."""
    handicap: Floats
    """Taken off a feature's statistic, in the shuffles too."""
    position: Floats
    reportable: Bools
    """The others still count in the shuffles, so this may depend on the outcome."""


class Found(NamedTuple):
    feature: int
    effect: float
    low: float
    high: float
    p: float
    significant: bool


class Result(NamedTuple):
    found: list[Found]
    """The significant features in the order of their discovery; with none, the nearest miss."""
    detectable: float
    """The effect of a feature of half the rollouts that would be found four times in five."""


def mixed(hit: Bools, strata: Ints) -> Bools:
    """The rollouts of the strata that hold both outcomes. A stratum of -1 takes no part."""
    rates = pd.Series(hit).groupby(strata).transform("mean").to_numpy()
    return np.asarray((strata >= 0) & (rates > 0) & (rates < 1))


def search(
    candidates: Candidates, hit: Bools, strata: Ints, *, searches: int = 1, more_only: bool = False
) -> Result:
    """`searches` is how many like this one are run. `more_only` seeks only what makes a hit likelier."""
    random, found, detectable = np.random.default_rng(0), list[Found](), np.nan
    direction = None
    while len(found) < _MOST_FINDINGS and (used := mixed(hit, strata)).any():
        test = _Test(candidates.presence[:, np.flatnonzero(used)], hit[used], strata[used])
        z = test.scores(test.hit[:, None])[:, 0]
        direction = np.sign(z) if direction is None else direction
        score = (z if more_only else np.abs(z)) - candidates.handicap
        usable = test.testable & candidates.reportable & (np.sign(z) == direction) & (z != 0)
        if not (usable := usable & (z > 0) if more_only else usable).any():
            break
        null = test.largest(candidates.handicap, random, more_only=more_only)
        bar = float(np.quantile(null, 1 - ALPHA / searches))
        best = _earliest_of_the_best(
            test.presence, np.where(usable, score, -np.inf), bar, candidates
        )
        p = min(1.0, searches * (1 + (null >= score[best] - 1e-6).sum()) / (1 + len(null)))
        one = _estimate(test, best, abs(z[best]), bar + candidates.handicap[best], float(p))
        if not found:
            detectable = ((bar + _POWER_Z) * test.spread + 0.5) * 4 / used.sum()
        if one.significant or not found:
            found.append(one)
        if not one.significant:
            break
        says = candidates.presence[[best]].toarray()[0] > 0
        strata = np.where(strata < 0, -1, 2 * strata + says)
    return Result(found, float(detectable))


class _Test:
    """The Cochran-Mantel-Haenszel statistic of every feature, corrected for continuity and skew."""

    def __init__(self, presence: Matrix, hit: Bools, strata: Ints) -> None:
        self.presence, self.hit, self.strata = presence, hit, pd.factorize(strata)[0]
        members = sparse.csr_array((np.ones(len(hit), "f"), (np.arange(len(hit)), self.strata)))
        self.size, self.hits = np.bincount(self.strata), np.bincount(self.strata, hit)
        self.counts = (presence @ members).toarray().astype(np.float64)
        n, m, k = self.size, self.hits, self.counts
        variances = k * (n - k) * m * (n - m) / (n**2 * (n - 1))
        third = (variances * (n - 2 * k) * (n - 2 * m) / (n * np.maximum(n - 2, 1))).sum(axis=1)
        self.deviation = np.sqrt(variances.sum(axis=1)) + 1e-9
        self.expected, self.skew = k @ (m / n), third / self.deviation**3
        sides = np.minimum(k.sum(axis=1), len(hit) - k.sum(axis=1))
        self.testable = (sides >= FEWEST_A_SIDE) & (self.deviation > 1e-6)
        self.spread = np.sqrt((m * (n - m) / (4 * (n - 1))).sum())

    def scores(self, outcomes: Bools, rows: Ints | slice = slice(None)) -> Floats:
        """A row for each feature, and a column for each column of outcomes."""
        presence = self.presence[rows]
        counts = (presence.toarray() if outcomes.shape[1] > 1 else presence) @ outcomes.astype("f")
        excess = counts - self.expected[rows, None].astype("f")
        z = (
            np.sign(excess)
            * np.maximum(np.abs(excess) - 0.5, 0)
            / self.deviation[rows, None].astype("f")
        )
        return unskewed(z, self.skew[rows, None].astype("f"))

    def largest(self, handicap: Floats, random: np.random.Generator, *, more_only: bool) -> Floats:
        """The largest statistic of any feature, in each shuffle."""
        shuffled = np.empty((len(self.hit), _SHUFFLES), bool)
        for members in pd.Series(self.strata).groupby(self.strata).indices.values():
            shuffled[members] = random.permuted(np.tile(self.hit[members, None], _SHUFFLES), axis=0)
        rows, largest = np.flatnonzero(self.testable), np.full(_SHUFFLES, -np.inf)
        for block in np.array_split(
            rows, 1 + len(rows) * (len(self.hit) + _SHUFFLES) // _CELLS_A_BLOCK
        ):
            z = self.scores(shuffled, block)
            scores = (z if more_only else np.abs(z)) - handicap[block, None]
            largest = np.maximum(largest, scores.max(axis=0, initial=-np.inf))
        return largest

    def tables(self, feature: int) -> Tables:
        says = self.presence[[feature]].toarray()[0]
        hits, size = np.bincount(self.strata, says * self.hit), self.counts[feature]
        return Tables(
            *(
                each[None].astype(np.int64)
                for each in (hits, size, self.hits - hits, self.size - size)
            )
        )


def _earliest_of_the_best(
    presence: Matrix, score: Floats, bar: float, candidates: Candidates
) -> int:
    """Of the features that mark much the same rollouts about as well, a cause is the earliest."""
    best = int(score.argmax())
    rivals = np.flatnonzero(score >= max(_NEARLY_EQUAL * score[best], bar + 1e-6))
    both = presence[rivals] @ presence[[best]].toarray()[0]
    either = np.asarray(presence[rivals].sum(axis=1)) + presence[[best]].sum() - both
    rivals = rivals[both >= _OVERLAP * either]
    # Places that differ by little are the same place, and there the better score counts.
    return int(
        min([best, *rivals], key=lambda at: candidates.position[at] - score[at] / score[best])
    )


def _estimate(test: _Test, feature: int, z: float, bar: float, p: float) -> Found:
    """The effect, allowing for the fact that a winner of such a search looks stronger than it is."""
    effect, low, high = (float(each[0]) for each in test.tables(feature).effects())
    sign = -1 if effect < 0 else 1
    size, (near, far) = abs(effect), sorted([sign * low, sign * high])
    if significant := p <= ALPHA and near > 0 and z > max(bar, Z):
        means = np.linspace(0, z + 5, 400)
        passes = special.ndtr(means - bar) + special.ndtr(-means - bar)
        likelihood = np.exp(-((z - means) ** 2) / 2) / passes
        size *= min(1.0, float(np.average(means, weights=likelihood)) / z)
        near *= min(1.0, max(_least_mean(z, bar), z - bar) / (z - Z))
    else:
        near = min(0.0, size - (size - near) * max(bar, Z) / Z)
    low, high = sorted([sign * max(min(near, size), -1), sign * far])
    return Found(feature, sign * size, low, high, p, significant)


def _least_mean(z: float, bar: float) -> float:
    """The mean at which one in forty statistics that pass the bar would reach `z`."""

    def excess(mean: float) -> float:
        return float(special.log_ndtr(mean - z) - special.log_ndtr(mean - bar) - np.log(ALPHA / 2))

    return 0.0 if excess(0) >= 0 else float(optimize.brentq(excess, 0, z + 10))
