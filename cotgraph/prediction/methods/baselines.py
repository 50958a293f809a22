"""Predictors that use no clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cotgraph.data.arrays import Floats
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.training import Predictor, Training


def constant(training: Training) -> Predictor:
    """Every value is equally likely: 50% for right or wrong."""
    return _always(np.full(len(training.base_rate), 1 / len(training.base_rate)))


def base_rate(training: Training) -> Predictor:
    return _always(training.base_rate)


def _always(distribution: Floats) -> Predictor:
    return lambda batch: np.tile(distribution, (sum(len(each.cuts) for each in batch), 1))


def rollout_embedding(training: Training) -> Predictor:
    """Rollouts vote by the cosine of their whole reasoning with the whole prefix."""
    corpus = training.clustering.corpus
    rollouts = corpus.embed([corpus.rollouts[at].reasoning for at in training.rollouts])

    def predict(batch: Sequence[Prefixes]) -> Floats:
        prefixes = corpus.embed([text for each in batch for text in each.texts()])
        return np.array([training.vote((rollouts @ prefix).astype(float)) for prefix in prefixes])

    return predict


def chunk_window(training: Training) -> Predictor:
    """Rollouts vote by their best window's mean cosine with the prefix, step against step."""
    used, wordings = np.unique(training.wordings.items, return_inverse=True)
    vectors = training.clustering.corpus.vectors[used]
    paths = training.wordings
    left = paths.lengths[paths.owners] - paths.places

    def votes(prefixes: Prefixes) -> Iterator[Floats]:
        sums = np.zeros(len(wordings))
        done = 0
        for cut in prefixes.cuts:
            for cosines in prefixes.vectors[done:cut] @ vectors.T:
                fits = np.flatnonzero(left > done)
                sums[fits] += cosines[wordings[fits + done]]
                done += 1
            # A rollout shorter than the prefix has one window: all of it.
            starts = np.flatnonzero((left >= cut) | (paths.places == 0))
            scores = np.zeros(len(paths))
            np.maximum.at(
                scores, paths.owners[starts], sums[starts] / np.clip(left[starts], 1, max(cut, 1))
            )
            yield training.vote(scores)

    return lambda batch: np.array([vote for each in batch for vote in votes(each)])


def sentence_window(training: Training) -> Predictor:
    sentences = training.clustering.by_sentences
    predict = chunk_window(replace(training, clustering=sentences))
    return lambda batch: predict(sentences.of_texts([t for each in batch for t in each.texts()]))
