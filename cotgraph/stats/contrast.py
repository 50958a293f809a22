"""The difference of two sides' means within strata, tested against shuffles of the sides.

For values of 0 and 1 this is the Cochran-Mantel-Haenszel test, corrected for skew.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.stats.exact import unskewed
from cotgraph.stats.intervals import ALPHA, Interval, Z
from cotgraph.stats.strata import summing

ENOUGH_PROBLEMS = 8
"""With fewer, a finding is about those problems only."""
_FEWEST_ROLLOUTS = 5


class Contrast(NamedTuple):
    """Each array has an entry for each test."""

    effect: Floats
    low: Floats
    high: Floats
    p: Floats
    of_problems: Floats
    """A row for each problem; not a number where it lacks a side."""
    spread: Floats
    """The values' standard deviation within strata."""

    def interval(self, test: int) -> Interval:
        return Interval(float(self.effect[test]), float(self.low[test]), float(self.high[test]))


def contrast(
    values: Floats, side: Bools, other: Bools, strata: Ints, problems: Ints | None = None
) -> Contrast:
    """Test `side` against `other`. A value that is not a number takes no part.

    The first three arrays have a row for each rollout, and a column for each test or just one
    for all. `strata` are numbered from 0 with no gap, and lie within `problems`. With `problems`,
    each counts once, and the variance between them counts if there are enough.
    """
    values = values.reshape(len(strata), -1)
    side = side.reshape(len(strata), -1)
    other = other.reshape(len(strata), -1)
    known = ~np.isnan(values) & (side | other)
    values = np.where(known, values, 0)
    by_stratum = summing(strata)
    sizes = by_stratum @ known.astype(float)
    side_sizes = by_stratum @ (known & side).astype(float)
    means = by_stratum @ values / np.maximum(sizes, 1)
    excess = (values - means[strata]) * known
    weights = side_sizes * (sizes - side_sizes) / np.maximum(sizes, 1)

    # The sum of one side's excesses, and its second and third moments when sides are shuffled.
    squares = excess * excess
    total = by_stratum @ (excess * side)
    variance = weights * (by_stratum @ squares) / np.maximum(sizes - 1, 1)
    third = weights * (sizes - 2 * side_sizes) * (by_stratum @ (squares * excess))
    third /= np.maximum((sizes - 1) * (sizes - 2), 1)

    problem_of_stratum = np.zeros(len(sizes), np.int64)
    if problems is not None:
        problem_of_stratum[strata] = problems
    by_problem = summing(problem_of_stratum)
    problem_weights = by_problem @ weights
    count = (problem_weights > 0).sum(axis=0)
    problem_weights[problem_weights <= 0] = np.nan
    of_problems = by_problem @ total / problem_weights

    with np.errstate(invalid="ignore", divide="ignore"):
        effect = np.nansum(of_problems, axis=0) / count
        error = np.sqrt(np.nansum(by_problem @ variance / problem_weights**2, axis=0)) / count
        skew = np.nansum(by_problem @ third / problem_weights**3, axis=0) / (count * error) ** 3
        p = 2 * special.ndtr(-np.abs(unskewed(effect / error, skew)))
        reach = Z * error

        between = np.sqrt(np.nansum((of_problems - effect) ** 2, axis=0) / (count - 1) / count)
        is_general = count >= ENOUGH_PROBLEMS
        freedom = np.maximum(count - 1, 1)
        p_between = 2 * special.stdtr(freedom, -np.abs(effect / between))
        reach_between = special.stdtrit(freedom, 1 - ALPHA / 2) * between
        p = np.where(is_general, np.fmax(p, p_between), p)
        reach = np.where(is_general, np.fmax(reach, reach_between), reach)
        spread = np.sqrt(variance.sum(axis=0) / weights.sum(axis=0))

    untestable = (np.count_nonzero(values, axis=0) < _FEWEST_ROLLOUTS) | ~(error > 1e-12)
    p = np.where(untestable, np.nan, p)
    return Contrast(effect, effect - reach, effect + reach, p, of_problems, spread)
