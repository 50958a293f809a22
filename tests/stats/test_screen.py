"""A winner of a search looks stronger than it is, and its interval allows for that."""

import numpy as np
from scipy import sparse

from cotgraph.stats.contrast import contrast
from cotgraph.stats.screen import Bar, design, screen, smallest_found
from cotgraph.stats.unpaired import unpaired_contrast

PROBLEMS = np.repeat(np.arange(40), 8)
SIDE = np.arange(320) % 8 < 4
PLAN = design(SIDE * 1.0, PROBLEMS, PROBLEMS, np.ones(320, int))


def features(random, chances):
    return random.random(chances.shape) < chances


def test_the_intervals_of_winners_cover_their_effects():
    random = np.random.default_rng(0)
    widened, plain = [], []
    for _ in range(60):
        effects = np.where(np.arange(600) < 30, random.uniform(0.08, 0.25, 600), 0)
        has = features(random, 0.2 + SIDE[:, None] * effects)
        result = screen(sparse.csc_array(has.astype(np.uint8)), PLAN)
        bar = Bar.of([result])
        winners = np.flatnonzero(result.statistics > bar.height)
        test = contrast(has[:, winners] * 1.0, SIDE, ~SIDE, PROBLEMS, PROBLEMS)
        for at, winner in enumerate(winners):
            wide = bar.widened(test.interval(at), result.statistics[winner])
            assert wide.low > 0
            widened.append(wide.low <= effects[winner] <= wide.high)
            plain.append(test.low[at] <= effects[winner] <= test.high[at])
    assert len(widened) > 200 and np.mean(widened) >= 0.9
    assert np.mean(widened) > np.mean(plain) + 0.02


def test_the_smallest_share_that_would_be_found_is_found():
    random = np.random.default_rng(1)
    bar = Bar.of(
        [
            screen(
                sparse.csc_array(features(random, np.full((320, 500), 0.2)).astype(np.uint8)), PLAN
            )
        ]
    )
    share = smallest_found(PLAN, bar)

    def power(chance):
        has = features(random, np.outer(SIDE, np.full(300, chance)))
        return (screen(sparse.csc_array(has.astype(np.uint8)), PLAN).statistics > bar.height).mean()

    assert power(share) > 0.7 > power(share / 2)


def test_unpaired_intervals_cover_though_problems_differ_and_the_sides_are_unequal():
    random = np.random.default_rng(2)
    side = PROBLEMS < 10
    chances = np.where(side[:, None], random.beta(1, 1, (40, 400))[PROBLEMS], 0.05)
    test = unpaired_contrast(features(random, chances) * 1.0, side, ~side, 0 * PROBLEMS, PROBLEMS)
    assert np.mean((test.low <= 0.45) & (test.high >= 0.45)) >= 0.9
