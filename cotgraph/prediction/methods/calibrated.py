"""The default predictor: evidence summed along the prefix with recency decay, then calibrated."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, signal, special

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.findings.strata import Grouping
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.methods import baselines
from cotgraph.prediction.methods.evidence import Signs, smoothed
from cotgraph.prediction.training import FEWEST_ROLLOUTS, Predictor, Training

_HALF_LIVES = (3, 12, 60, 1000)
_RIDGE = 25.0
_NOISE = 0.5
"""A gain over the base rate of this many standard errors, or less, earns no trust."""
_PREFIXES = 8000
_CHECKS = 4


def calibrated(training: Training, prefixes: int = _PREFIXES) -> Predictor:
    """A prefix has one chance of ending right, whether the target is `correct` or `answer`."""
    own = _calibrated(training, prefixes)
    is_right = _right_answers(training)
    if is_right is None:
        return own
    codes = np.append(is_right, -1)[training.target.codes]
    of_grade = _calibrated(
        replace(training, target=Grouping("correct", ["false", "true"], codes)), prefixes
    )

    def predict(batch: Sequence[Prefixes]) -> Floats:
        answers = own(batch)
        totals = answers @ np.column_stack([~is_right, is_right])
        return np.asarray(
            answers * (of_grade(batch) / np.maximum(totals, 1e-12))[:, is_right.astype(int)]
        )

    return predict


def _right_answers(training: Training) -> Bools | None:
    """Which values of the target `answer` are right, if the answer alone tells the grade."""
    if training.target.name != "answer":
        return None
    rollouts = training.clustering.corpus.rollouts
    grades = [rollouts[at].correct for at in training.rollouts]
    right = training.outcomes.T @ np.array([grade is True for grade in grades])
    wrong = training.outcomes.T @ np.array([grade is False for grade in grades])
    if None in grades or (right * wrong).any() or not (right.any() and wrong.any()):
        return None
    return np.asarray(right > 0)


def _calibrated(training: Training, prefixes: int) -> Predictor:
    base = training.base_rate
    if np.count_nonzero(training.paths.lengths) < FEWEST_ROLLOUTS or base.max() == 1:
        return baselines.base_rate(training)
    signs = Signs(training)
    features, rollouts = _training_prefixes(training, signs, prefixes)
    scale = np.sqrt((features**2).mean(axis=(0, 1))) + 1e-9
    features = features / scale
    outcomes = training.outcomes[rollouts]
    offset = np.log(smoothed(training.outcomes.sum(axis=0)))
    weights = _fit(features, outcomes, offset, int(rollouts.max()) + 1)
    trust = _trust(features, outcomes, offset, rollouts)

    def along(prefixes: Prefixes) -> Floats:
        logits = offset + _features(signs.of_prefix(prefixes)) / scale @ weights
        found = base + trust * (special.softmax(logits, axis=1) - base)
        return np.asarray(np.vstack([base, found])[prefixes.cuts])

    def predict(batch: Sequence[Prefixes]) -> Floats:
        return np.concatenate([along(prefixes) for prefixes in batch])

    return predict


def _features(evidence: Floats) -> Floats:
    """By step, value and feature: each sign's running sum at each half-life."""
    sums = [
        signal.lfilter([1], [1, -(0.5 ** (1 / life))], evidence, axis=0) for life in _HALF_LIVES
    ]
    features = np.concatenate(sums, axis=2)
    return np.asarray(features - features.mean(axis=1, keepdims=True))


def _training_prefixes(training: Training, signs: Signs, count: int) -> tuple[Floats, Ints]:
    """The features of prefixes cut at each step with the same chance, and each one's rollout."""
    paths = training.paths
    chosen = np.sort(np.random.default_rng(0).permutation(len(paths.items))[:count])
    rollouts = paths.owners[chosen]
    places = paths.places[chosen]
    found = [
        _features(signs.of_training(row))[places[rollouts == row]] for row in np.unique(rollouts)
    ]
    return np.concatenate(found), rollouts


def _trust(features: Floats, outcomes: Floats, offset: Floats, rollouts: Ints) -> float:
    """From 0 to 1: how surely a fit moves rollouts that it has not seen toward their outcomes."""
    own = np.unique(rollouts, return_inverse=True)[1]
    base = special.softmax(offset)
    moves = np.zeros(outcomes.shape)
    for fold in range(_CHECKS):
        held = own % _CHECKS == fold
        weights = _fit(features[~held], outcomes[~held], offset, int(own.max()) + 1)
        moves[held] = special.softmax(offset + features[held] @ weights, axis=1) - base
    gains = np.bincount(own, (moves * (outcomes - base)).sum(axis=1))
    z = gains.sum() / (np.linalg.norm(gains - gains.mean()) + 1e-12)
    return float(1 - (_NOISE / max(z, _NOISE)) ** 2)


def _fit(features: Floats, outcomes: Floats, offset: Floats, rollouts: int) -> Floats:
    """A softmax regression in which evidence can only count for its value, never against it.

    The prefixes of a rollout share its outcome, so together they weigh as much as the rollouts do.
    """
    flat = features.reshape(-1, features.shape[2])
    share = rollouts / len(outcomes)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = special.log_softmax(offset + (flat @ weights).reshape(outcomes.shape), axis=1)
        return (
            _RIDGE / 2 * weights @ weights - share * (outcomes * logs).sum(),
            _RIDGE * weights + share * (np.exp(logs) - outcomes).ravel() @ flat,
        )

    start = np.zeros(flat.shape[1])
    bounds = [(0, None)] * len(start)
    return np.asarray(optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-6).x)
