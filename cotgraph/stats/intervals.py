"""Estimates with their 95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cotgraph.data.arrays import Floats

ALPHA = 0.05
Z = float(special.ndtri(1 - ALPHA / 2))


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def reversed(self) -> "Interval":
        """The same difference, taken the other way round."""
        return Interval(-self.value, -self.high, -self.low)

    def clipped(self, least: float = -1.0, most: float = 1.0) -> "Interval":
        """Cut to what is possible: by default, for a difference of two shares."""
        return Interval(*np.clip(self, least, most).tolist())

    @property
    def excludes_zero(self) -> bool:
        return bool(self.low * self.high > 0)

    @property
    def least_size(self) -> float:
        """How far from zero it surely is."""
        return min(abs(self.low), abs(self.high)) if self.excludes_zero else 0.0


def wilson(rate: ArrayLike, count: ArrayLike) -> tuple[Floats, Floats]:
    """The 95% interval of a rate seen in `count` trials; not a number where there were none."""
    p = np.asarray(rate, float)
    n = np.asarray(count, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        centre = (p + Z**2 / (2 * n)) / (1 + Z**2 / n)
        half = Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)


def wilson_over_problems(hits: Floats, sizes: Floats) -> tuple[float, float]:
    """The 95% interval of a rate over problems like these, from each problem's counts.

    It is Wilson's for as many independent rollouts as would vary so much, as by Korn and Graubard.
    """
    hits = hits[sizes > 0]
    sizes = sizes[sizes > 0]
    if len(sizes) < 2:
        return np.nan, np.nan
    total = sizes.sum()
    rate = hits.sum() / total
    variance = ((hits - rate * sizes) ** 2).sum() / total**2 * len(sizes) / (len(sizes) - 1)
    if rate in (0, 1):  # Then nothing shows how alike a problem's rollouts are.
        effective = float(len(sizes))
    else:
        for_few = (Z / special.stdtrit(len(sizes) - 1, 1 - ALPHA / 2)) ** 2
        effective = min(total, for_few * rate * (1 - rate) / max(variance, 1e-12))
    low, high = wilson(rate, effective)
    return float(low), float(high)
