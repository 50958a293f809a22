"""Spending a budget on one rollout: first to find where its outcome jumps, then to measure that."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from cotgraph.data.arrays import Floats, Ints
from cotgraph.stats.curves import Counts, jump_chances

Measure: TypeAlias = Callable[[Sequence[tuple[int, int]], bool], None]
"""Takes (place, continuations to have there) pairs, and whether those are the fresh ones."""

FEWEST_CALLS = 40
_DRAWS = 10
_PLACES_A_ROUND = 2
_COARSE_PLACES = 17
_FRESH_SHARE = 0.25
_FRESH_A_CANDIDATE = 100
_MOST_CANDIDATES = 3
_RIVAL = 0.15
"""A further candidate must have this chance of a jump."""


def find_pivots(
    counts: Callable[[bool], Counts], measure: Measure, budget: int, prior: Floats
) -> None:
    """Place `i` is the prefix of `i` steps. `counts` gives what has been bought, fresh or not.

    The search never sees the fresh draws, so those measure its winners without their luck.
    """
    searching = budget - int(_FRESH_SHARE * budget)
    coarse_count = min(_COARSE_PLACES, searching // (2 * _DRAWS) + 2)
    coarse = np.unique(np.linspace(0, len(prior), coarse_count).round())
    first = min(_DRAWS, searching // len(coarse))
    if counts(False).sizes.sum() < first * len(coarse):
        measure([(int(place), first) for place in coarse], False)
    while True:
        sizes = counts(False).sizes
        left = min(searching, budget - counts(True).sizes.sum()) - sizes.sum()
        if left <= 0:
            break
        places = _next_places(counts(False), prior)[: math.ceil(left / _DRAWS)]
        more = min(_DRAWS, left // len(places))
        measure([(place, sizes[place] + more) for place in places], False)
    fresh = counts(True).sizes
    left = budget - sizes.sum() - fresh.sum()
    chances = jump_chances(counts(False), prior)
    candidates = np.clip((budget - searching) // _FRESH_A_CANDIDATE, 1, _MOST_CANDIDATES)
    best = np.argsort(-chances, kind="stable")[:candidates]
    best = best[chances[best] >= min(_RIVAL, chances.max())]
    measure(levelled(np.unique([*best, *best + 1]), fresh, left), True)


def _next_places(counts: Counts, prior: Floats) -> list[int]:
    """For the stretches between measured places in which a jump is likely but unsure: a place each."""
    chances = jump_chances(counts, prior)
    measured = np.flatnonzero(counts.sizes)
    found = []
    for start, end in zip(measured.tolist(), measured[1:].tolist(), strict=False):
        mass = chances[start:end].sum()
        thinner = start if counts.sizes[start] <= counts.sizes[end] else end
        if end - start == 1:
            found.append((mass * (1 - mass) / np.sqrt(counts.sizes[thinner] / _DRAWS), thinner))
        else:
            middle = (
                start + 1 + int(np.abs(np.cumsum(chances[start : end - 1]) - mass / 2).argmin())
            )
            found.append((mass, middle))
    return list(dict.fromkeys(place for _, place in sorted(found, reverse=True)))[:_PLACES_A_ROUND]


def levelled(places: Ints, sizes: Ints, more: int) -> list[tuple[int, int]]:
    """Deal out `more` draws, each to the place that has fewest."""
    wanted = sizes[places].copy()
    for _ in range(more):
        wanted[wanted.argmin()] += 1
    return list(zip(places.tolist(), wanted.tolist(), strict=True))
