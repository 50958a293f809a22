"""The post's predictor, and its ablations.

A window as long as the prefix slides over each rollout, and scores 1 - entropy for each cluster in
its longest common subsequence with the prefix. Of several longest, the best-scoring one counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from cotgraph.compiled import compiled
from cotgraph.data.arrays import Floats, Ints, RaggedArray
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.training import NEIGHBOURS, Predictor, Training


@dataclass(frozen=True)
class WindowLcs:
    use_all_rollouts: bool = False
    strict_subsequence: bool = False
    use_sentences: bool = False
    no_sliding: bool = False
    ignore_entropy: bool = False
    unweighted: bool = False

    def __call__(self, training: Training) -> Predictor:
        if self.use_sentences:
            training = replace(training, clustering=training.clustering.by_sentences)
        weights = np.ones(training.clustering.count) if self.ignore_entropy else certainty(training)

        def scores(prefix: Ints) -> Floats:
            return rollout_scores(
                prefix, training.paths, weights, self.strict_subsequence, self.no_sliding
            )

        def predict(batch: Sequence[Prefixes]) -> Floats:
            if self.use_sentences:
                batch = training.clustering.of_texts([t for each in batch for t in each.texts()])
            top = None if self.use_all_rollouts else NEIGHBOURS
            return np.array(
                [
                    training.vote(scores(each.clusters[:cut]), top, weighted=not self.unweighted)
                    for each in batch
                    for cut in each.cuts
                ]
            )

        return predict


def certainty(training: Training) -> Floats:
    """1 - entropy of the target over the rollouts through each cluster, scaled to reach 0."""
    rollouts, clusters = training.paths.visits()
    counts = np.zeros((training.clustering.count, training.outcomes.shape[1]))
    np.add.at(counts, clusters, training.outcomes[rollouts])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.maximum(1 - special.entr(shares).sum(axis=1) / np.log(counts.shape[1]), 0))


def rollout_scores(
    prefix: Ints,
    paths: RaggedArray,
    weights: Floats,
    contiguous: bool = False,
    first_only: bool = False,
) -> Floats:
    """The score of each rollout's best window."""
    # Where each cluster stands in the prefix. Steps with no cluster sort first and are passed over.
    places = np.argsort(prefix, kind="stable")
    firsts = np.searchsorted(prefix[places], np.arange(len(weights) + 1))
    return _scores(places, firsts, paths.items, paths.bounds, weights, contiguous, first_only)


@compiled
def _scores(
    places: Ints,
    firsts: Ints,
    items: Ints,
    bounds: Ints,
    weights: Floats,
    contiguous: bool,
    first_only: bool,
) -> Floats:
    length = len(places)
    scores = np.zeros(len(bounds) - 1)
    table = np.zeros(length + 1)
    columns = np.zeros(length + 1, np.int64)
    for rollout in range(len(scores)):
        path = items[bounds[rollout] : bounds[rollout + 1]]
        shared = np.flatnonzero(firsts[path + 1] > firsts[path])
        low = high = 0
        for start in range(1 if first_only else max(len(path) - length, 0) + 1):
            before = low, high
            while low < len(shared) and shared[low] < start:
                low += 1
            while high < len(shared) and shared[high] < start + length:
                high += 1
            # A window differs from the last only if a shared cluster has come in or gone out.
            if (low, high) != before and low < high:
                window = shared[low:high]
                best = (
                    _longest_run(window, path, places, firsts, weights, table, columns)
                    if contiguous
                    else _longest_subsequence(window, path, places, firsts, weights, table)
                )
                scores[rollout] = max(scores[rollout], best % (length + 1))
    return scores


@compiled
def _longest_subsequence(
    window: Ints, path: Ints, places: Ints, firsts: Ints, weights: Floats, tree: Floats
) -> float:
    """A match is worth more than all weights together, so length comes first and weight second.

    `tree` is a Fenwick tree of the best value of a subsequence that ends before a prefix place.
    """
    tree[:] = 0
    best = 0.0
    for column in window:
        cluster = path[column]
        for at in range(firsts[cluster + 1] - 1, firsts[cluster] - 1, -1):
            value = 0.0
            node = places[at]
            while node > 0:
                value = max(value, tree[node])
                node -= node & -node
            value += len(tree) + weights[cluster]
            best = max(best, value)
            node = places[at] + 1
            while node < len(tree) and tree[node] < value:
                tree[node] = value
                node += node & -node
    return best


@compiled
def _longest_run(
    window: Ints,
    path: Ints,
    places: Ints,
    firsts: Ints,
    weights: Floats,
    runs: Floats,
    columns: Ints,
) -> float:
    """As `_longest_subsequence`, with no gaps. A prefix place keeps the last run that ended there."""
    columns[:] = -2
    best = 0.0
    for column in window:
        cluster = path[column]
        for at in range(firsts[cluster + 1] - 1, firsts[cluster] - 1, -1):
            place = places[at]
            earlier = runs[place] if columns[place] == column - 1 else 0.0
            runs[place + 1] = earlier + len(runs) + weights[cluster]
            columns[place + 1] = column
            best = max(best, runs[place + 1])
    return best
