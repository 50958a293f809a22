"""Whether length alone may explain a difference: a long rollout says more of everything."""

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.stats.exact import Tables
from cotgraph.stats.intervals import ALPHA, wilson
from cotgraph.stats.strata import crossed

_BANDS = 8
_FEWEST_ALIKE = 20


def relative_lengths(steps: Ints, strata: Ints) -> Floats:
    """Models differ in length too, so a rollout is long or short for its own stratum."""
    lengths = pd.Series(steps + 1)
    return (lengths / lengths.groupby(strata).transform("mean")).to_numpy()


def in_bands(lengths: Floats, strata: Ints) -> Ints:
    """The strata, each divided into bands of length."""
    edges = np.quantile(lengths, np.linspace(0, 1, _BANDS + 1)[1:-1])
    return crossed(strata, np.searchsorted(edges, lengths))


def length_explains(effects: Floats, within_bands: Tables, ratio: float) -> Bools:
    """The longer side has it more, and among rollouts of like length it does not.

    `ratio` is the first side's length over the other's.
    """
    survives = (within_bands.p_values() <= ALPHA) & (within_bands.effects()[0] * effects > 0)
    return np.asarray((effects * (ratio - 1) > 0) & ~survives & _within_reach(within_bands, ratio))


def _within_reach(tables: Tables, ratio: float) -> Bools:
    """Whether so many more steps could give the longer side's rate, at one chance for each step.

    This decides where the sides hardly overlap in length, and like cannot be set against like.
    """
    first = _rate_interval(tables.hits, tables.size)
    second = _rate_interval(tables.other_hits, tables.other_size)
    (least_of_long, _), (_, most_of_short) = (first, second) if ratio > 1 else (second, first)
    overlap = np.minimum(tables.size, tables.other_size).sum(axis=1) >= _FEWEST_ALIKE
    reach = 1 - (1 - most_of_short) ** max(ratio, 1 / ratio)
    return np.asarray(overlap | (least_of_long <= reach))


def _rate_interval(hits: Ints, size: Ints) -> tuple[Floats, Floats]:
    return wilson(hits.sum(axis=1) / size.sum(axis=1), size.sum(axis=1))
