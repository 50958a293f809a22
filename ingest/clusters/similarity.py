"""Sums and nearest neighbours of vectors, in blocks that keep memory small."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from cotgraph.embeddings import Vectors

_CELLS_A_BLOCK = 16_000_000


def sum_by_label(vectors: Vectors, labels: NDArray[np.int64], weights: ArrayLike = 1) -> Vectors:
    count = len(labels)
    members = sparse.csr_array((np.full(count, weights, np.float32), (labels, np.arange(count))))
    return np.asarray(members @ vectors, np.float32)


def mean_by_label(vectors: Vectors, labels: NDArray[np.int64]) -> Vectors:
    """Not scaled to unit length: the product of two means is their members' mean similarity."""
    means = sum_by_label(vectors, labels)
    means /= np.maximum(np.bincount(labels), 1)[:, None].astype(np.float32)
    return means


def unit(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return np.asarray(vectors / lengths, np.float32)


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices of rows, each small enough to multiply with all columns at once."""
    height = max(64, _CELLS_A_BLOCK // max(columns, 1))
    return (slice(first, min(first + height, rows)) for first in range(0, rows, height))


def nearest_others(vectors: Vectors, count: int, among: int, first: int = 0) -> NDArray[np.int64]:
    """For each row from `first` on, the `count` nearest others among the first rows, in order."""
    vectors = unit(vectors)
    others = vectors[:among]
    count = min(count, len(others) - 1)
    vectors = vectors[first:]
    nearest = np.empty((len(vectors), count), np.int64)
    for block in row_blocks(len(vectors), len(others)):
        products = vectors[block] @ others.T
        rows = np.arange(len(products))
        np.fill_diagonal(products[:, first + block.start :], -np.inf)
        for rank in range(count):
            nearest[block, rank] = products.argmax(axis=1)
            products[rows, nearest[block, rank]] = -np.inf
    return nearest


def by_centrality(vectors: Vectors, labels: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """The members of each label, those most like the others first."""
    means = mean_by_label(vectors, labels)
    centrality = np.concatenate(
        [
            np.einsum("ij,ij->i", vectors[block], means[labels[block]])
            for block in row_blocks(*vectors.shape)
        ]
    )
    # The two members of a pair are equally central, and rounding must not choose between them.
    order = np.lexsort((-centrality.round(4), labels))
    return np.split(order, np.cumsum(np.bincount(labels))[:-1])
