"""Exact tests, effects and intervals for many stratified 2x2 tables at once."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import special

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.stats.intervals import ALPHA, wilson


def unskewed(z: Floats, skew: Floats) -> Floats:
    """A z-score with the long tail of a skewed null drawn in, as by Wilson and Hilferty."""
    long = np.maximum(skew * np.sign(z), 1e-3)
    drawn_in = 6 / long * (np.cbrt(1 + long * np.abs(z) / 2) - 1) + long / 6
    return np.asarray(np.sign(z) * np.minimum(np.abs(z), drawn_in))


def significant(q: Floats, low: Floats, high: Floats) -> Bools:
    """The test and the interval are different approximations, and both must agree."""
    return np.asarray((q <= ALPHA) & (low * high > 0))


def q_values(p: Floats) -> Floats:
    """Benjamini-Hochberg. A p-value that is not a number is no test, and stays as it is."""
    # scipy.stats has this too, but takes a second to import.
    tested = np.flatnonzero(~np.isnan(p))
    descending = tested[np.argsort(-p[tested])]
    ranks = np.arange(len(tested), 0, -1)
    q = p.copy()
    q[descending] = np.minimum.accumulate(p[descending] * len(tested) / ranks)
    return q


@dataclass(frozen=True)
class Tables:
    """Two sides, and how many of each hit. Each array has a row a test and a column a stratum."""

    hits: Ints
    size: Ints
    other_hits: Ints
    other_size: Ints

    @property
    def testable(self) -> Bools:
        """Some stratum holds both sides."""
        return np.asarray((self.size * self.other_size).any(axis=1))

    def _sides(self) -> tuple[tuple[Floats, Floats, Floats], ...]:
        """Each side's rate with its interval, with the strata weighted alike for both."""
        weights = self.size * self.other_size / np.maximum(self.size + self.other_size, 1)
        with np.errstate(invalid="ignore"):
            weights = weights / weights.sum(axis=1, keepdims=True)
        side = _weighted(self.hits, self.size, weights)
        other = _weighted(self.other_hits, self.other_size, weights)
        return side, other

    def effects(self) -> tuple[Floats, Floats, Floats]:
        """The first side's rate less the other's within strata, and its 95% interval.

        Strata get Mantel-Haenszel weights. The interval is Newcombe's, on each side's effective size.
        """
        (rate, low, high), (other, other_low, other_high) = self._sides()
        effect = rate - other
        return (
            effect,
            effect - np.hypot(rate - low, other_high - other),
            effect + np.hypot(high - rate, other - other_low),
        )

    def p_values(self) -> Floats:
        """The two-sided exact test given every stratum's margins: Fisher's, if there is one."""
        p = np.full(len(self.hits), np.nan)
        margins = np.stack([self.size, self.other_size, self.hits + self.other_hits], axis=2)
        log_factorials = special.gammaln(
            np.arange(margins[..., :2].sum(axis=2).max(initial=0) + 1) + 1
        )
        observed = self.hits.sum(axis=1)
        known: dict[bytes, tuple[int, Floats]] = {}
        for test in np.flatnonzero(self.testable):
            if (key := margins[test].tobytes()) not in known:
                known[key] = _null(margins[test], log_factorials)
            least, chances = known[key]
            at = observed[test] - least
            own = chances[at] if 0 <= at < len(chances) else 0.0
            p[test] = min(1.0, chances[chances <= own * (1 + 1e-7)].sum())
        return p


def _weighted(hits: Ints, size: Ints, weights: Floats) -> tuple[Floats, Floats, Floats]:
    per_rollout = weights / np.maximum(size, 1)
    rate = np.clip((per_rollout * hits).sum(axis=1), 0, 1)
    return rate, *wilson(rate, 1 / (per_rollout * weights).sum(axis=1))


def _null(margins: Ints, log_factorials: Floats) -> tuple[int, Floats]:
    """The least number of hits on the first side that can happen, and the chances from there up."""
    least = 0
    parts = []
    for size, other_size, hits in margins.tolist():
        k = np.arange(max(0, hits - other_size), min(size, hits) + 1)
        logs = -log_factorials[[k, size - k, hits - k, other_size - hits + k]].sum(axis=0)
        chances = np.exp(logs - logs.max())
        possible = np.flatnonzero(chances)
        least += int(k[possible[0]])
        parts.append(chances[possible] / chances.sum())
    return least, reduce(np.convolve, parts)
