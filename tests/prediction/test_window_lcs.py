"""The post's predictor and the window baseline, against plain twins."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.data.arrays import RaggedArray
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.findings.strata import Grouping
from cotgraph.prediction.corpus import Clustering, Corpus, Prefixes
from cotgraph.prediction.methods import METHODS
from cotgraph.prediction.training import Training
from tests.made_up import steps_of

CLUSTERS = 5
VECTORS = np.random.default_rng(0).random((CLUSTERS + 1, 4)).astype(np.float32)
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)
ROLLOUTS = st.lists(
    st.tuples(st.lists(st.integers(0, CLUSTERS - 1), max_size=8), st.booleans()),
    min_size=1,
    max_size=26,
)
PREFIX = st.lists(st.integers(-1, CLUSTERS - 1), min_size=1, max_size=5)
ABLATIONS = ["use_all_rollouts", "strict_subsequence", "no_sliding", "ignore_entropy", "unweighted"]


def target(rollouts):
    return Grouping("correct", ["false", "true"], np.array([int(right) for _, right in rollouts]))


def predict(method, rollouts, prefix):
    steps = SimpleNamespace(wordings=RaggedArray.of(path for path, _ in rollouts))
    ordinals = np.arange(len(rollouts))
    clustering = Clustering(
        SimpleNamespace(steps=steps, vectors=VECTORS), ordinals, np.arange(CLUSTERS)
    )
    cuts = np.arange(1, len(prefix) + 1)
    prefixes = Prefixes("", [], cuts, VECTORS[prefix], np.array(prefix), cuts)
    return METHODS[method](Training(clustering, ordinals, target(rollouts)))([prefixes])[-1, 1]


def subsequences(items, contiguous):
    for size in range(len(items) + 1):
        for places in itertools.combinations(range(len(items)), size):
            if not (contiguous and places and places[-1] - places[0] >= size):
                yield tuple(items[at] for at in places)


def vote(scores, rollouts, method):
    scores = [round(score, 9) for score in scores]
    top = len(scores) if method == "use_all_rollouts" else 20
    weights = []
    for score in scores:
        left = top - sum(other > score for other in scores)
        seat = min(max(left, 0) / scores.count(score), 1) * (score > 0)
        weights.append(seat if method == "unweighted" else seat * score)
    return np.average([right for _, right in rollouts], weights=weights if any(weights) else None)


def test_the_order_of_tied_rollouts_has_no_say():
    rollouts = [([0], True)] * 20 + [([0], False)] * 10
    assert predict("window-lcs", rollouts, [0]) == pytest.approx(2 / 3)


def twin(method, rollouts, prefix):
    def weight(cluster):
        p = np.mean([right for path, right in rollouts if cluster in path])
        return (
            1 if method == "ignore_entropy" else 1 + sum(x * math.log2(x) for x in (p, 1 - p) if x)
        )

    def window_score(window):
        strict = method == "strict_subsequence"
        common = set(subsequences(prefix, strict)) & set(subsequences(window, strict))
        return max((len(each), sum(map(weight, each))) for each in common)[1]

    def score(path):
        starts = range(1 if method == "no_sliding" else max(len(path) - len(prefix), 0) + 1)
        return max(window_score(path[start : start + len(prefix)]) for start in starts)

    return vote([score(path) for path, _ in rollouts], rollouts, method)


@pytest.mark.parametrize("method", ["window-lcs", *ABLATIONS])
@given(ROLLOUTS, PREFIX)
def test_each_variant_equals_its_twin(method, rollouts, prefix):
    assert predict(method, rollouts, prefix) == pytest.approx(twin(method, rollouts, prefix))


@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, CLUSTERS - 1), min_size=1, max_size=5), st.booleans()),
        min_size=1,
        max_size=8,
    ),
    PREFIX,
)
def test_use_sentences_equals_the_twin_on_whole_sentences(rollouts, prefix):
    def text(path):
        return " ".join(
            f"This is a first long clause, and this one names topic {'vwxyzq'[at]}q." for at in path
        )

    def embed(texts):
        return np.eye(6, dtype=np.float32)[["vwxyzq".find(each[-3]) for each in texts]]

    texts = [text(path) for path, _ in rollouts]
    corpus = Corpus(
        [Rollout(reasoning=each) for each in texts],
        steps_of(texts, "chunks"),
        BuildSettings(),
        embed,
    )
    assert len(corpus.steps.wordings[0]) == 2 * len(rollouts[0][0])
    clustering = Clustering(corpus, np.arange(len(texts)))
    predictor = METHODS["use_sentences"](Training(clustering, clustering.members, target(rollouts)))
    assert predictor(clustering.of_texts([text(prefix)]))[0, 1] == pytest.approx(
        twin("window-lcs", rollouts, prefix)
    )


def test_a_worked_example():
    rollouts = [([0, 1, 2], True), ([3, 0, 4, 2], False), ([4, 1], True), ([0], True)]
    # Cluster 0 is right in 2 of 3 rollouts, cluster 1 in all, and cluster 2 in half.
    w0, w1 = 1 - 0.9182958340544896, 1
    scores = [w0 + w1, w0, w1, w0]
    assert predict("window-lcs", rollouts, [0, 1, 2]) == pytest.approx(1 - w0 / sum(scores))
    assert predict("ignore_entropy", rollouts, [0, 1, 2]) == pytest.approx((3 + 1 + 1) / 7)
    assert (
        predict("unweighted", rollouts, [0, 1, 2]) == predict("window-lcs", rollouts, [-1]) == 0.75
    )


@given(ROLLOUTS, PREFIX)
def test_chunk_window_equals_its_twin(rollouts, prefix):
    def score(path):
        starts = range(max(len(path) - len(prefix), 0) + 1) if path else []
        windows = (
            [VECTORS[a] @ VECTORS[b] for a, b in zip(prefix, path[at:], strict=False)]
            for at in starts
        )
        return max((np.mean(window, dtype=float) for window in windows), default=0)

    rollouts = rollouts[:20]
    want = vote([score(path) for path, _ in rollouts], rollouts, "chunk-window")
    assert predict("chunk-window", rollouts, prefix) == pytest.approx(want, abs=1e-5)
