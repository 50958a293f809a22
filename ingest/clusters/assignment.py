"""Past the memory budget: a text joins the nearest cluster whose every member it matches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotgraph.compiled import compiled
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.conflicts import Conflicts, texts_conflict
from cotgraph.ingest.clusters.pairs import cutoff
from cotgraph.ingest.clusters.similarity import sum_by_label
from cotgraph.progress import stage

_BLOCK = 512
_ROUNDING = 1e-4


class _Clusters(NamedTuple):
    """Clusters with room to grow. Members are chained through `earlier`, from `newest` to -1."""

    labels: NDArray[np.int64]
    means: Vectors
    sizes: NDArray[np.int64]
    newest: NDArray[np.int64]
    earlier: NDArray[np.int64]


def assign(
    vectors: Vectors, conflicts: Conflicts, threshold: float, known: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Extend `known`, the clusters of the first texts, to all. A text that fits none founds one."""
    clusters, count = _from_labels(vectors, known)
    with stage("Assigning steps to clusters", len(vectors) - len(known)) as advance:
        for first in range(len(known), len(vectors), _BLOCK):
            block = vectors[first : first + _BLOCK]
            # A text that matches every member also matches their mean, whoever joins meanwhile.
            to_means = block @ clusters.means[:count].T
            to_block = block @ block.T
            count = _place(
                vectors, conflicts, cutoff(threshold), clusters, first, to_means, to_block
            )
            advance(len(block))
    return clusters.labels


def _from_labels(vectors: Vectors, known: NDArray[np.int64]) -> tuple[_Clusters, int]:
    total = len(vectors)
    count = int(known.max()) + 1
    clusters = _Clusters(
        labels=np.full(total, -1),
        means=np.zeros(vectors.shape, np.float32),  # Only the rows in use take memory.
        sizes=np.bincount(known, minlength=total),
        newest=np.full(total, -1),
        earlier=np.full(total, -1),
    )
    clusters.labels[: len(known)] = known
    sums = sum_by_label(vectors[: len(known)], known)
    clusters.means[:count] = sums / clusters.sizes[:count, None].astype(np.float32)
    for text, cluster in enumerate(known):
        clusters.earlier[text] = clusters.newest[cluster]
        clusters.newest[cluster] = text
    return clusters, count


@compiled
def _place(
    vectors: Vectors,
    conflicts: Conflicts,
    threshold: np.float32,
    clusters: _Clusters,
    first: int,
    to_means: Vectors,
    to_block: Vectors,
) -> int:
    old_count = count = len(to_means[0])
    founders = np.empty(len(to_block), np.int64)
    for row in range(len(to_block)):
        text = first + row
        nearness = np.concatenate((to_means[row], to_block[row][founders[: count - old_count]]))
        candidates = np.flatnonzero(nearness >= threshold - _ROUNDING)
        chosen = count
        for cluster in candidates[np.argsort(-nearness[candidates], kind="mergesort")]:
            if _matches_all(vectors, conflicts, threshold, clusters, cluster, text):
                chosen = cluster
                break
        if chosen == count:
            founders[count - old_count] = row
            count += 1
        clusters.labels[text] = chosen
        clusters.earlier[text] = clusters.newest[chosen]
        clusters.newest[chosen] = text
        clusters.sizes[chosen] += 1
        clusters.means[chosen] += (vectors[text] - clusters.means[chosen]) / clusters.sizes[chosen]
    return count


@compiled
def _matches_all(
    vectors: Vectors,
    conflicts: Conflicts,
    threshold: np.float32,
    clusters: _Clusters,
    cluster: int,
    text: int,
) -> bool:
    member = clusters.newest[cluster]
    while member >= 0:
        if texts_conflict(conflicts, text, member) or vectors[text] @ vectors[member] < threshold:
            return False
        member = clusters.earlier[member]
    return True
