import numpy as np
import pytest

from cotgraph.ingest.clusters import similar_pairs
from cotgraph.ingest.clusters.similar_pairs import similar_earlier, sketch
from cotgraph.ingest.clusters.similarity import unit


@pytest.mark.parametrize("threshold", [0.3, 0.75, 0.95])
def test_sketches_lose_no_pair_even_in_directions_that_they_drop(monkeypatch, threshold):
    monkeypatch.setattr(similar_pairs, "_FEWEST_SKETCHED", 100)
    monkeypatch.setattr(similar_pairs, "_TILE", 128)
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(700, 4)) @ rng.normal(size=(4, 64)) + rng.normal(size=(700, 64)) / 4
    vectors[[5, 690]] = rng.normal(size=64)
    vectors = unit(vectors)
    sketches = sketch(vectors)
    rows, others, products = similar_earlier(vectors, sketches, 0, 700, np.float32(threshold))
    whole = vectors.astype(float) @ vectors.astype(float).T
    assert sketches.shape[1] < 10 and (690, 5) in zip(rows, others, strict=True)
    assert np.array_equal([rows, others], np.nonzero(np.tril(whole >= threshold, -1)))
    assert np.allclose(products, whole[rows, others], atol=1e-5)
