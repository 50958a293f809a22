"""One test of very many counted features against a group or an outcome, with the problem as the unit.

A long rollout has more of everything. So a feature's statistic is the weaker of two t values: one
for having it at all, over problems, and one for its rate at equal length, within them. It is zero
if their signs differ. The bar comes from the largest statistic over all features when the outcome
is drawn anew, so the chance of any false finding is held at `ALPHA`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from cotgraph.compiled import compiled
from cotgraph.data.arrays import Floats, Ints
from cotgraph.stats.contrast import ENOUGH_PROBLEMS
from cotgraph.stats.intervals import ALPHA, Interval, Z

DRAWS = 255
_LENGTH_MARGIN = 0.5
"""A much longer side passes the first test with nearly every feature, so the second stands alone
there. Its t value must then be this much larger, or chance would carry one of thousands over."""


class Design(NamedTuple):
    """What is compared, and how chance would have it. Rollouts form units, and units form blocks."""

    weights: Floats
    """Each rollout's: above zero if its outcome is above its stratum's mean, and zero if it takes no part."""
    units: Ints
    """Each rollout's unit, or -1. A unit is a rollout, or a problem where groups share none."""
    shares: Floats
    """Each rollout's share of its unit."""
    scales: Floats
    """The usual length in each rollout's stratum, over its own."""
    strata: Ints
    """Each unit's."""
    stratum_sizes: Floats
    stratum_factors: Floats
    """What turns a stratum's sum of squares into its part of the variance under shuffles."""
    blocks: Ints
    """Each unit's row in `draws`."""
    unit_weights: Floats
    draws: NDArray[np.float32]
    """A factor for each block: as observed in the first column, and by chance in the others."""
    flipped: int
    """How many problems have their signs flipped; 0 if units are shuffled."""
    floor: float
    rollouts: int
    rollout_factor: float
    """As a stratum's factor, for all rollouts. If one side's problems have fewer rollouts, they
    more often lack a rare feature altogether, which the variance between problems does not show."""
    length_gap: float
    """The log of how many times as long the rollouts with a high outcome are."""


def design(
    outcome: Floats,
    strata: Ints,
    problems: Ints,
    lengths: Ints,
    *,
    unpaired: bool = False,
    seed: int = 0,
) -> Design | None:
    """How to compare rollouts by their outcome within strata, or None if it varies in none.

    Args:
        outcome: For each rollout, 1 on one side and 0 on the other, or any number. NaN leaves it out.
        strata: What is held fixed. Unless `unpaired`, each lies within a problem.
        problems: A number for each rollout's problem.
        lengths: Each rollout's length. One of 0 takes no part.
        unpaired: Shuffle whole problems. Otherwise each problem's sign is flipped, or with few
            problems their rollouts are shuffled.
        seed: Designs with one seed flip the same problems, so that their screens can share a bar.
    """
    rollouts = pd.DataFrame(
        {"outcome": outcome, "stratum": strata, "problem": problems, "length": lengths}
    )
    rollouts = rollouts[rollouts["outcome"].notna() & (rollouts["length"] > 0)]
    rollouts = rollouts[rollouts.groupby("stratum")["outcome"].transform("nunique") > 1]
    if rollouts.empty:
        return None
    rows = rollouts.index.to_numpy()
    unit: NDArray[Any] = np.arange(len(rows))
    if unpaired:
        unit = rollouts.groupby(["stratum", "problem", "outcome"]).ngroup().to_numpy()
    units = rollouts.groupby(unit).first()
    stratum = pd.factorize(units["stratum"])[0]
    excess = (units["outcome"] - units.groupby(stratum)["outcome"].transform("mean")).to_numpy()
    problem = units["problem"].to_numpy()
    if not unpaired:  # Every problem has the same say, however many rollouts it has.
        excess = excess / np.sqrt(np.bincount(problem, excess**2)[problem])
    sizes = np.bincount(stratum).astype(float)
    factors = np.bincount(stratum, excess**2) / (sizes - 1)

    random = np.random.default_rng(seed)
    flipped = len(np.unique(problem))
    if unpaired or flipped < ENOUGH_PROBLEMS:
        flipped = 0
        blocks = np.arange(len(units))
        unit_weights = np.ones(len(units))
        draws = _shuffles(excess, stratum, random)
    else:
        blocks = problem
        unit_weights = excess
        draws = random.choice(np.array([-1, 1], np.float32), (problems.max() + 1, DRAWS + 1))
        draws[:, 0] = 1

    def of_rollouts(values: Any, otherwise: float) -> Any:
        filled = np.full(len(outcome), otherwise)
        filled[rows] = values
        return filled

    shares = 1 / np.bincount(unit)[unit]
    usual = rollouts.groupby("stratum")["length"].transform("median")
    weights = excess[unit] * shares
    return Design(
        weights=of_rollouts(weights, 0.0),
        units=of_rollouts(unit, -1),
        shares=of_rollouts(shares, 0.0),
        scales=of_rollouts(usual / rollouts["length"], 0.0),
        strata=stratum,
        stratum_sizes=sizes,
        stratum_factors=factors,
        blocks=blocks.astype(np.int64),
        unit_weights=unit_weights,
        draws=draws,
        flipped=flipped,
        # Under shuffles, a few hits in a small group would otherwise set the bar for all features.
        floor=0.0 if flipped else float((excess**2).max()),
        rollouts=len(rows),
        rollout_factor=float(weights @ weights) / (len(rows) - 1) if unpaired else 0.0,
        length_gap=float(weights @ np.log(rollouts["length"]) / weights[weights > 0].sum()),
    )


def _shuffles(values: Floats, strata: Ints, random: np.random.Generator) -> NDArray[np.float32]:
    draws = np.empty((len(values), DRAWS + 1), np.float32)
    draws[:, 0] = values
    for rows in pd.Series(strata).groupby(strata).indices.values():
        draws[rows, 1:] = random.permuted(np.tile(values[rows], (DRAWS, 1)), axis=1).T
    return draws


@dataclass(frozen=True)
class Screen:
    statistics: Floats
    """Each feature's, above zero if it goes with a high outcome."""
    by_chance: Floats
    """For each draw, the largest statistic of any feature."""


def screen(counts: "sparse.csc_array[Any]", plan: Design) -> Screen:
    """Test every column of a matrix of rollouts by features."""
    return Screen(*_screen(counts.indptr, counts.indices, counts.data, plan))


@dataclass(frozen=True)
class Bar:
    """What chance reaches in some screens together."""

    by_chance: Floats

    @classmethod
    def of(cls, screens: Sequence[Screen]) -> "Bar":
        return cls(np.sort(np.max([each.by_chance for each in screens], axis=0)))

    @property
    def height(self) -> float:
        """A statistic above this is significant."""
        return float(self.by_chance[-int(ALPHA * (DRAWS + 1))]) + 1e-4

    def p(self, statistic: float) -> float:
        """The chance that some feature would have a statistic as large."""
        return float(1 + (self.by_chance + 1e-4 >= abs(statistic)).sum()) / (DRAWS + 1)

    def widened(self, effect: Interval, statistic: float) -> Interval:
        """The interval of a feature that was chosen for its statistic, and so tends to look too strong.

        Its end nearer zero is that of a normal estimate known to have passed the bar. It never
        goes beyond the end that would hold for all features at once.
        """
        if effect.value < 0:
            return self.widened(effect.reversed(), statistic).reversed()
        reach = effect.value - effect.low
        margin = abs(statistic) - self.height
        if margin <= 0:
            return effect._replace(low=min(effect.value - reach * max(self.height / Z, 1), 0.0))

        errors = np.linspace(Z, max(self.height, Z), 200)
        is_ruled_out = special.ndtr(-errors) <= ALPHA / 2 * special.ndtr(margin - errors)
        fewest = errors[is_ruled_out].min(initial=errors[-1])
        surely = effect.value * margin / abs(statistic)
        return effect._replace(low=min(effect.low, max(effect.value - reach * fewest / Z, surely)))


def smallest_found(plan: Design, bar: Bar) -> float | None:
    """The least share of one side with a feature, and none of the other, that is found four times in five.

    None if not even all of that side would be enough.
    """
    random = np.random.default_rng(0)
    side = np.flatnonzero(plan.weights > 0)
    for share in (0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, *np.arange(2, 11) / 10):
        planted = np.zeros((len(plan.weights), 40), np.uint8)
        planted[side] = random.random((len(side), 40)) < share
        if (screen(sparse.csc_array(planted), plan).statistics > bar.height).mean() >= 0.8:
            return float(share)
    return None


@compiled
def _t(total: float, squares: float, variance: float, problems: int) -> float:
    """A sum over its error: that between problems, but never less than that under shuffles."""
    if problems:
        variance = max(variance, (problems * squares - total * total) / (problems - 1))
    return total / variance**0.5 if variance > 1e-9 else 0.0


@compiled
def _screen(
    starts: NDArray[Any], rows: NDArray[Any], counts: NDArray[Any], plan: Design
) -> tuple[Floats, Floats]:
    """Each sum is a pair: for presence, and for the rate. Only what a feature touches is visited."""
    statistics = np.zeros(len(starts) - 1)
    by_chance = np.zeros(DRAWS + 1)
    totals = np.zeros(DRAWS + 1, np.float32)
    of_units = np.zeros((len(plan.strata), 2))
    units = np.empty(len(plan.strata), np.int64)
    of_strata = np.zeros((len(plan.strata), 2))
    strata = np.empty(len(plan.strata), np.int64)
    of_blocks = np.zeros((len(plan.draws), 2))
    blocks = np.empty(len(plan.draws), np.int64)
    latest = np.full(len(plan.draws), -1)
    variance = np.zeros(2)
    sums = np.zeros(2)
    for feature in range(len(statistics)):
        unit_count = 0
        hits = 0
        rates = 0.0
        rate_squares = 0.0
        for at in range(starts[feature], starts[feature + 1]):
            row = rows[at]
            unit = plan.units[row]
            if unit < 0:
                continue
            if of_units[unit, 0] == 0:
                units[unit_count] = unit
                unit_count += 1
            of_units[unit, 0] += plan.shares[row]
            rate = counts[at] * plan.scales[row]
            of_units[unit, 1] += plan.shares[row] * rate
            hits += 1
            rates += rate
            rate_squares += rate * rate

        stratum_count = 0
        block_count = 0
        variance[:] = 0
        sums[:] = 0
        for unit in units[:unit_count]:
            stratum = plan.strata[unit]
            block = plan.blocks[unit]
            if of_strata[stratum, 0] == 0:
                strata[stratum_count] = stratum
                stratum_count += 1
            if latest[block] != feature:
                latest[block] = feature
                of_blocks[block, 0] = 0
                of_blocks[block, 1] = 0
                blocks[block_count] = block
                block_count += 1
            for measure in range(2):
                value = of_units[unit, measure]
                of_units[unit, measure] = 0
                of_strata[stratum, measure] += value
                of_blocks[block, measure] += value * plan.unit_weights[unit]
                variance[measure] += plan.stratum_factors[stratum] * value * value
                sums[measure] += value
        for measure in range(2):
            variance[measure] += plan.floor * (sums[measure] / max(unit_count, 1)) ** 2
        for stratum in strata[:stratum_count]:
            factor = plan.stratum_factors[stratum] / plan.stratum_sizes[stratum]
            for measure in range(2):
                variance[measure] -= factor * of_strata[stratum, measure] ** 2
                of_strata[stratum, measure] = 0
        if variance[0] < 1e-9:
            continue
        variance[0] = max(variance[0], plan.rollout_factor * (hits - hits**2 / plan.rollouts))
        variance[1] = max(
            variance[1], plan.rollout_factor * (rate_squares - rates**2 / plan.rollouts)
        )

        totals[:] = 0
        squares = 0.0
        for block in blocks[:block_count]:
            squares += of_blocks[block, 0] ** 2
            presence = np.float32(of_blocks[block, 0])
            factors = plan.draws[block]
            for draw in range(DRAWS + 1):
                totals[draw] += presence * factors[draw]
        error = variance[0] ** 0.5
        for draw in range(DRAWS + 1):
            # The first t value bounds the statistic, so the second is seldom needed.
            if draw and abs(totals[draw]) <= by_chance[draw] * error:
                continue
            rate = 0.0
            for block in blocks[:block_count]:
                rate += of_blocks[block, 1] * plan.draws[block, draw]
            first = _t(totals[draw], squares, variance[0], plan.flipped)
            second = _t(rate, 0.0, variance[1], 0)
            if draw == 0 and second * plan.length_gap > 0:
                second /= 1 + _LENGTH_MARGIN * min(abs(plan.length_gap), 1.0)
            weaker = min(abs(first), abs(second)) if first * second > 0 else 0.0
            by_chance[draw] = max(by_chance[draw], weaker)
            if draw == 0:
                statistics[feature] = np.sign(first) * weaker
    return statistics, by_chance[1:]
