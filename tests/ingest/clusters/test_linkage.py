import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import AgglomerativeClustering

from cotgraph.ingest.clusters import cluster_texts
from cotgraph.ingest.clusters.conflicts import Conflicts

THRESHOLD = 0.75


def scatter(seed, count):
    """Unit vectors around a few centres, texts of which some conflict, and who matches whom."""
    random = np.random.default_rng(seed)
    centres = random.normal(size=(5, 12))
    vectors = centres[random.integers(5, size=count)] + random.normal(0, 0.5, (count, 12))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    totals = random.integers(3, size=count)
    texts = [f"The total is {total}." if total else "Work out 4 * 8." for total in totals]
    conflict = (totals[:, None] != totals) & (np.outer(totals, totals) > 0)
    return vectors, texts, np.where(conflict, -1, vectors @ vectors.T)


def parts(labels):
    return {frozenset(np.flatnonzero(labels == label)) for label in set(labels)}


def reference(similarity):
    return AgglomerativeClustering(
        n_clusters=None, metric="precomputed", linkage="complete", distance_threshold=1 - THRESHOLD
    ).fit_predict(1 - similarity.astype(float))


@given(st.integers(0, 10_000), st.integers(2, 150))
def test_stage_one_equals_scikit_learn(seed, count):
    vectors, texts, similarity = scatter(seed, count)
    labels = cluster_texts(vectors, Conflicts.among(texts), THRESHOLD)
    assert parts(labels) == parts(reference(similarity))


def test_stage_one_equals_scikit_learn_across_blocks_without_the_conflict_check():
    vectors, texts, _ = scatter(1, 1500)
    labels = cluster_texts(vectors, Conflicts.among(texts, check=False), THRESHOLD)
    assert parts(labels) == parts(reference(vectors @ vectors.T))


def assert_promises(labels, similarity):
    members = [sorted(part) for part in parts(labels)]
    assert sorted(set(labels)) == list(range(len(members)))
    for part in members:
        assert similarity[np.ix_(part, part)].min() >= THRESHOLD - 1e-6
    for a, b in itertools.combinations(members, 2):
        assert similarity[np.ix_(a, b)].min() < THRESHOLD + 1e-6


@given(st.integers(0, 10_000), st.integers(1, 120), st.sampled_from([1e-9, 1e-6, 1e-5, 1]))
def test_promises_hold_on_both_roads_and_with_equal_vectors(seed, count, memory_gb):
    vectors, texts, similarity = scatter(seed, count)
    chosen = np.random.default_rng(seed).integers(count, size=count)
    conflicts = Conflicts.among(texts).take(chosen)
    labels = cluster_texts(vectors[chosen], conflicts, THRESHOLD, memory_gb)
    assert_promises(labels, similarity[np.ix_(chosen, chosen)])


@pytest.mark.parametrize("memory_gb", [1e-9, 5e-4])
def test_promises_hold_when_assigning_across_blocks(memory_gb, capsys):
    vectors, texts, similarity = scatter(2, 1500)
    labels = cluster_texts(vectors, Conflicts.among(texts), THRESHOLD, memory_gb)
    assert "are assigned" in capsys.readouterr().err
    assert_promises(labels, similarity)
