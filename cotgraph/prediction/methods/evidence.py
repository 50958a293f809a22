"""What a step says about the outcome: by its cluster, by its meaning, and by the answer it names.

Each sign gives, for each step and each value of the target, evidence for that value. With
`without`, a training rollout is left out of what the sign has learnt, so that it looks as an
unseen one would.
"""

import numpy as np
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints, RaggedArray
from cotgraph.embeddings import Vectors
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.methods.mentions import Mentions, Readings
from cotgraph.prediction.training import Training

_CLUSTER_PSEUDO_ROLLOUTS = 6
_ANSWER_PSEUDO_ROLLOUTS = 1
_RIDGE = 2


def smoothed(totals: Floats) -> Floats:
    """The rate of each value, kept off 0."""
    return np.asarray((totals + 1 / len(totals)) / (totals.sum() + 1))


class Rates:
    """The outcomes of the rollouts that bear each key, shrunk toward the base rate."""

    def __init__(self, keys: RaggedArray, count: int, outcomes: Floats, pseudo: int) -> None:
        self._keys = keys
        self._outcomes = outcomes
        self._pseudo = pseudo
        rollouts, visited = keys.visits()
        # One more row, of zeros, serves the key -1.
        self._counts = np.zeros((count + 1, outcomes.shape[1]))
        np.add.at(self._counts, visited, outcomes[rollouts])
        self._totals = outcomes.sum(axis=0)

    def evidence(self, keys: Ints, without: int | None) -> Floats:
        """The log of each key's rate over the base rate."""
        counts = self._counts[keys]
        totals = self._totals
        if without is not None:
            own = self._outcomes[without]
            counts = counts - np.outer(np.isin(keys, self._keys[without]), own)
            totals = totals - own
        base = smoothed(totals)
        rates = (counts + self._pseudo * base) / (counts.sum(axis=1, keepdims=True) + self._pseudo)
        return np.asarray(np.log(rates / base))


class Direction:
    """A ridge regression of the outcome on a rollout's mean vector, applied to single steps."""

    def __init__(self, training: Training) -> None:
        paths = training.wordings
        vectors = training.clustering.corpus.vectors
        shares = (1 / paths.lengths[paths.owners]).astype(np.float32)
        means = (
            sparse.csr_array((shares, paths.items, paths.bounds), (len(paths), len(vectors)))
            @ vectors
        )
        self._centre = means.mean(axis=0, dtype=np.float64)
        self._rows = means - self._centre
        penalty = _RIDGE * (self._rows**2).sum() / len(paths) + 1e-9
        self._pulls = np.linalg.solve(
            self._rows.T @ self._rows + penalty * np.eye(means.shape[1]), self._rows.T
        ).T
        self._targets = training.outcomes - training.base_rate
        self._weights = self._pulls.T @ self._targets

    def evidence(self, vectors: Vectors, without: int | None) -> Floats:
        weights = self._weights
        centre = self._centre
        count = len(self._rows)
        if without is not None:
            # The exact fit without one row, by the Sherman-Morrison formula.
            row = self._rows[without]
            pull = self._pulls[without]
            left = self._targets[without] - row @ weights
            weights = weights - np.outer(pull, left / max(1 - row @ pull - 1 / count, 1e-9))
            centre = centre - row / max(count - 1, 1)
        return np.asarray(vectors @ weights.astype(vectors.dtype) - centre @ weights)


class Signs:
    """All signs of one training set. They give evidence by step, value and sign."""

    def __init__(self, training: Training) -> None:
        self._training = training
        outcomes = training.outcomes
        self._mentions = Mentions(training)
        self._direction = Direction(training)
        self._clusters = Rates(
            training.paths, training.clustering.count, outcomes, _CLUSTER_PSEUDO_ROLLOUTS
        )
        ends = RaggedArray.of([end] if end >= 0 else [] for end in self._mentions.ends.tolist())
        self._answers = Rates(ends, len(ends), outcomes, _ANSWER_PSEUDO_ROLLOUTS)

    def of_training(self, row: int) -> Floats:
        wordings = self._training.wordings[row]
        vectors = self._training.clustering.corpus.vectors[wordings]
        return self._all(
            self._mentions.of_corpus(wordings), vectors, self._training.paths[row], row
        )

    def of_prefix(self, prefixes: Prefixes) -> Floats:
        readings = self._mentions.of_texts(prefixes.steps)
        return self._all(readings, prefixes.vectors, prefixes.clusters, None)

    def _all(
        self, steps: Readings, vectors: Vectors, clusters: Ints, without: int | None
    ) -> Floats:
        named, stances = self._mentions.weigh(steps, without)
        return np.dstack(
            [
                self._clusters.evidence(clusters, without),
                self._direction.evidence(vectors, without),
                self._answers.evidence(named, without)[:, :, None] * stances[:, None, :],
            ]
        )
