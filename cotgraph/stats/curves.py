"""The outcome's rate along one rollout, as a hidden Markov chain with small drifts and rare jumps."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from cotgraph.data.arrays import Floats, Ints
from cotgraph.stats.exact import Tables
from cotgraph.stats.intervals import ALPHA

_GRID = np.linspace(0.01, 0.99, 25)
_GAPS = np.abs(_GRID[:, None] - _GRID)
_DRIFT = 0.04
_JUMPS_A_ROLLOUT = 3
_JUMP = 0.3


class Counts(NamedTuple):
    """For each place, from before the first step to after the last."""

    hits: Ints
    sizes: Ints
    unanswered: Ints


def jump_chances(counts: Counts, prior: Floats) -> Floats:
    """For each step, the chance that the rate changes by 0.3 or more. `prior` sums to 1."""
    forward, backward, moves = _messages(counts, prior)
    pairs = forward[:-1, :, None] * moves * backward[1:, None, :]
    return np.asarray((pairs * (_GAPS >= _JUMP)).sum(axis=(1, 2)) / pairs.sum(axis=(1, 2)))


def curve(counts: Counts) -> pd.DataFrame:
    """For each place: what was measured there, and the smoothed `rate` with its 95% interval."""
    steps = len(counts.sizes) - 1
    forward, backward, _ = _messages(counts, np.full(steps, 1 / steps))
    chances = special.softmax(
        np.log(forward * backward + 1e-300) - _log_likelihoods(counts), axis=1
    )
    half = (_GRID[1] - _GRID[0]) / 2
    low, high = (
        _GRID[(chances.cumsum(axis=1) >= share).argmax(axis=1)]
        for share in (ALPHA / 2, 1 - ALPHA / 2)
    )
    measured = {"continuations": counts.sizes, "hits": counts.hits, "unanswered": counts.unanswered}
    bounds = {"low": np.maximum(low - half, 0), "high": np.minimum(high + half, 1)}
    return pd.DataFrame({"steps": range(steps + 1), "rate": chances @ _GRID, **bounds, **measured})


def jumps(search: Counts, fresh: Counts) -> pd.DataFrame:
    """A row for each step with fresh draws on both sides, the surest jump first."""
    steps = np.flatnonzero((fresh.sizes[:-1] > 0) & (fresh.sizes[1:] > 0))
    hits, sizes, unanswered = (
        np.stack([each[steps + 1], each[steps]])[..., None] for each in fresh
    )
    tables = Tables(hits[0], sizes[0], hits[1], sizes[1])
    effect, low, high = tables.effects()
    expected = np.diff(curve(search)["rate"])[steps]
    confirmed = (
        (tables.p_values() <= ALPHA / max(len(steps), 1))
        & (low * high > 0)
        & (effect * expected > 0)
    )
    answered = Tables(hits[0], sizes[0] - unanswered[0], hits[1], sizes[1] - unanswered[1])
    silent = Tables(unanswered[0], sizes[0], unanswered[1], sizes[1])
    table = pd.DataFrame(
        {
            "step": steps,
            "before": (hits[1] / sizes[1])[:, 0],
            "after": (hits[0] / sizes[0])[:, 0],
            "effect": effect,
            "low": low,
            "high": high,
            "confirmed": confirmed,
            "continuations": sizes.sum(axis=0)[:, 0],
            "unanswered_before": unanswered[1, :, 0],
            "unanswered_after": unanswered[0, :, 0],
            "from_unanswered": confirmed
            & (silent.p_values() <= ALPHA)
            & ~(answered.p_values() <= ALPHA),
        }
    )
    # The search's draws may help to choose the order, though not to measure.
    size = np.abs(2 * effect + expected)
    return table.iloc[np.lexsort((-size, ~confirmed))].reset_index(drop=True)


def _log_likelihoods(counts: Counts) -> Floats:
    logs = np.outer(counts.hits, np.log(_GRID)) + np.outer(
        counts.sizes - counts.hits, np.log1p(-_GRID)
    )
    return np.asarray(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))


def _messages(counts: Counts, prior: Floats) -> tuple[Floats, Floats, Floats]:
    """The forward and backward messages, each with its own place's evidence, and each step's moves."""
    drift = special.softmax(-((_GAPS / _DRIFT) ** 2) / 2, axis=1)
    jumping = np.minimum(_JUMPS_A_ROLLOUT * prior, 0.3)[:, None, None]
    moves = (1 - jumping) * drift + jumping / len(_GRID)
    forward = np.exp(_log_likelihoods(counts))
    backward = np.exp(_log_likelihoods(counts))
    for at in range(len(prior)):
        forward[at + 1] *= forward[at] @ moves[at] / forward[at].sum()
        backward[-at - 2] *= moves[-at - 1] @ backward[-at - 1] / backward[-at - 1].sum()
    return forward, backward, moves
