"""The default predictor: evidence summed along the prefix with recency decay, then calibrated."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, signal, special

from cotgraph.analysis.prediction.corpus import Prefixes
from cotgraph.analysis.prediction.evidence import Signs, smoothed
from cotgraph.analysis.prediction.training import FEWEST_ROLLOUTS, Predictor, Training
from cotgraph.structure import Floats, Ints

HALF_LIVES = (3, 12, 60)
RIDGE = 10.0
DOUBT = 1.0
_ROWS = 8000
_CHECKS = 4


def calibrated(training: Training) -> Predictor:
    signs, base = Signs(training), training.base_rate
    features, rollouts = _training_rows(training, signs)
    scale = np.sqrt((features**2).mean(axis=(0, 1))) + 1e-9 if len(features) else 1.0
    offset = np.log(smoothed(training.outcomes.sum(axis=0)))
    weights, trust = _calibrate(features / scale, training.outcomes[rollouts], rollouts, offset)

    def along(prefixes: Prefixes) -> Floats:
        own = special.softmax(
            offset + _features(signs.of_prefix(prefixes)) / scale @ weights, axis=1
        )
        return np.vstack([base, base + trust * (own - base)])[prefixes.cuts]

    def predict(batch: Sequence[Prefixes]) -> Floats:
        return np.concatenate([along(prefixes) for prefixes in batch])

    return predict


def _features(evidence: Floats) -> Floats:
    """By step, value and feature: each sign's running sum at each half-life."""
    sums = [signal.lfilter([1], [1, -(0.5 ** (1 / life))], evidence, axis=0) for life in HALF_LIVES]
    features = np.concatenate(sums, axis=2)
    return np.asarray(features - features.mean(axis=1, keepdims=True))


def _training_rows(training: Training, signs: Signs) -> tuple[Floats, Ints]:
    """Prefixes of the training rollouts, every step with the same chance, and the row of each one's rollout."""
    paths = training.paths
    chosen = np.sort(np.random.default_rng(0).permutation(len(paths.items))[:_ROWS])
    rollouts, places = paths.owners[chosen], paths.places[chosen]
    rows = [
        _features(signs.of_training(row))[places[rollouts == row]] for row in np.unique(rollouts)
    ]
    return np.concatenate(rows) if rows else np.zeros((0, 1, 1)), rollouts


def _calibrate(
    features: Floats, outcomes: Floats, rollouts: Ints, offset: Floats
) -> tuple[Floats, float]:
    """Weights, and how far to trust them: not at all unless they beat the base rate beyond chance."""
    own = np.unique(rollouts, return_inverse=True)[1]
    count = own.max(initial=-1) + 1
    if count < FEWEST_ROLLOUTS:
        return np.zeros(features.shape[2]), 0.0
    weights = _fit(features, outcomes, offset, count)
    moves = np.zeros(outcomes.shape)
    for fold in range(_CHECKS):
        held = own % _CHECKS == fold
        fitted = _fit(features[~held], outcomes[~held], offset, count)
        moves[held] = special.softmax(offset + features[held] @ fitted, axis=1) - special.softmax(
            offset
        )
    gains = np.bincount(own, (moves * (outcomes - special.softmax(offset))).sum(axis=1))
    z = gains.sum() / (np.sqrt(((gains - gains.mean()) ** 2).sum()) + 1e-12)
    return weights, float(max(0, 1 - (DOUBT / z) ** 2)) if z > 0 else 0.0


def _fit(features: Floats, outcomes: Floats, offset: Floats, rollouts: int) -> Floats:
    """A softmax regression in which evidence can only count for its value, never against it.

    The prefixes of a rollout share its outcome, so all rows together weigh as much as the rollouts.
    """
    flat = features.reshape(-1, features.shape[2])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = special.log_softmax(offset + (flat @ weights).reshape(outcomes.shape), axis=1)
        share = rollouts / len(outcomes)
        return (
            RIDGE / 2 * weights @ weights - share * (outcomes * logs).sum(),
            RIDGE * weights + share * (np.exp(logs) - outcomes).ravel() @ flat,
        )

    start = np.zeros(flat.shape[1])
    bounds = [(0, None)] * len(start)
    return np.asarray(
        optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    )
