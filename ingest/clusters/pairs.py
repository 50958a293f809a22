"""Finding the pairs of texts that match, block by block."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotgraph.compiled import compiled
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.conflicts import Conflicts, texts_conflict
from cotgraph.ingest.clusters.similar_pairs import similar_earlier, sketch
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
        sketches = sketch(vectors)
        for first in range(0, len(vectors), _BLOCK):
            end = min(first + _BLOCK, len(vectors))
            rows, texts, similarities = similar_earlier(
                vectors, sketches, first, end, cutoff(threshold)
            )
            agree = ~_in_conflict(conflicts, rows, texts)
            bounds = np.searchsorted(rows[agree], np.arange(first, end + 1))
            fitting = int(np.searchsorted(bounds, max_pairs, side="right"))
            block = Neighbours(bounds[:fitting], texts[agree].astype(np.int32), similarities[agree])
            blocks.append((first, block))
            max_pairs -= len(block.texts)
            covered = first + fitting - 1
            advance(end**2 // 10**6 - first**2 // 10**6)
            if max_pairs < 0:
                break
    return _both_ways(blocks, covered)


@compiled
def _in_conflict(
    conflicts: Conflicts, first: NDArray[np.int64], second: NDArray[np.int64]
) -> NDArray[np.bool_]:
    found = np.empty(len(first), np.bool_)
    for at in range(len(first)):
        found[at] = texts_conflict(conflicts, first[at], second[at])
    return found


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
            whole.texts[free[text]] = other
            whole.texts[free[other]] = text
            whole.similarities[free[text]] = block.similarities[at]
            whole.similarities[free[other]] = block.similarities[at]
            free[text] += 1
            free[other] += 1
