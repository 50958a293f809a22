"""Finding the pairs of texts that match, block by block."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotgraph.compiled import compiled
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.conflicts import Conflicts, texts_conflict
from cotgraph.progress import stage

BYTES_A_PAIR = 24
"""A neighbour and a similarity, as found and then once for each of the two directions."""

_BLOCK = 512


class Neighbours(NamedTuple):
    """Text `i` matches `texts[bounds[i]:bounds[i + 1]]`, which are in rising order."""

    bounds: NDArray[np.int64]
    texts: NDArray[np.int32]
    similarities: NDArray[np.float32]


def cutoff(threshold: float) -> np.float32:
    """The threshold, less the rounding that would keep equal vectors from reaching 1."""
    return np.float32(min(threshold, 1 - 1e-5))


def matching_pairs(
    vectors: Vectors, conflicts: Conflicts, threshold: float, max_pairs: int
) -> Neighbours:
    """The matches among the first texts: as many texts as have at most `max_pairs` matches."""
    blocks: list[tuple[int, Neighbours]] = []
    covered = 0
    with stage("Finding similar steps", len(vectors) ** 2 // 10**6 or None) as advance:
        for first in range(0, len(vectors), _BLOCK):
            end = min(first + _BLOCK, len(vectors))
            products = vectors[first:end] @ vectors[:end].T
            block = Neighbours(*_earlier_matches(products, first, conflicts, cutoff(threshold)))
            fitting = int(np.searchsorted(block.bounds, max_pairs, side="right"))
            blocks.append((first, block._replace(bounds=block.bounds[:fitting])))
            max_pairs -= len(block.texts)
            covered = first + fitting - 1
            advance(end**2 // 10**6 - first**2 // 10**6)
            if max_pairs < 0:
                break
    return _both_ways(blocks, covered)


@compiled
def _earlier_matches(
    products: Vectors, first: int, conflicts: Conflicts, threshold: np.float32
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
    most = 0
    for row in range(len(products)):
        for other in range(first + row):
            most += products[row, other] >= threshold
    bounds = np.zeros(len(products) + 1, np.int64)
    texts, similarities = np.empty(most, np.int32), np.empty(most, np.float32)
    count = 0
    for row in range(len(products)):
        for other in range(first + row):
            similarity = products[row, other]
            if similarity >= threshold and not texts_conflict(conflicts, first + row, other):
                texts[count], similarities[count] = other, similarity
                count += 1
        bounds[row + 1] = count
    return bounds, texts[:count].copy(), similarities[:count].copy()


def _both_ways(blocks: list[tuple[int, Neighbours]], count: int) -> Neighbours:
    degrees = np.zeros(count, np.int64)
    for first, block in blocks:
        degrees[first : first + len(block.bounds) - 1] += np.diff(block.bounds)
        degrees += np.bincount(block.texts[: block.bounds[-1]], minlength=count)
    bounds = np.concatenate([[0], np.cumsum(degrees)])
    whole = Neighbours(bounds, np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32))
    free = bounds[:-1].copy()
    for first, block in blocks:
        _scatter(block, first, whole, free)
    return whole


@compiled
def _scatter(block: Neighbours, first: int, whole: Neighbours, free: NDArray[np.int64]) -> None:
    for row in range(len(block.bounds) - 1):
        text = first + row
        for at in range(block.bounds[row], block.bounds[row + 1]):
            other = block.texts[at]
            whole.texts[free[text]], whole.texts[free[other]] = other, text
            whole.similarities[free[text]] = whole.similarities[free[other]] = block.similarities[
                at
            ]
            free[text] += 1
            free[other] += 1
