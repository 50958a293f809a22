"""Every pair of vectors whose product reaches a threshold, with few of the products taken in full.

The steps of one problem vary in few directions. A vector's sketch has its coordinates along those,
and then the length of the rest. By Cauchy-Schwarz, the product of two sketches is at least that
of their vectors, so a pair that the sketches rule out cannot reach the threshold.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from cotgraph.compiled import compiled
from cotgraph.data.arrays import Ints
from cotgraph.embeddings import Vectors

_FEWEST_SKETCHED = 5000
_SAMPLE = 5000
_ENERGY = 0.95
"""The share of the vectors' squared length that the chosen directions hold."""
_ROUNDING = 1e-4
_TILE = 1024


def sketch(vectors: Vectors) -> Vectors:
    """A few vectors are their own sketches, as finding the directions would take longer."""
    if len(vectors) < _FEWEST_SKETCHED:
        return vectors
    sample = vectors[:: max(len(vectors) // _SAMPLE, 1)]
    energies, directions = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    dropped = np.cumsum(energies) < (1 - _ENERGY) * energies.sum()
    along = vectors @ directions[:, ~dropped].astype(np.float32)
    rest = np.einsum("ij,ij->i", vectors, vectors) - np.einsum("ij,ij->i", along, along)
    return np.column_stack([along, np.sqrt(np.maximum(rest, 0))])


def similar_earlier(
    vectors: Vectors, sketches: Vectors, first: int, end: int, threshold: np.float32
) -> tuple[Ints, Ints, NDArray[np.float32]]:
    """(row, earlier row, product) of each such pair for the rows from `first` to `end`, in order."""
    # A tile's vectors stay in the processor's cache while their products are taken.
    tiles = [
        _candidates(sketches, range(first, end), range(start, min(start + _TILE, end)), threshold)
        for start in range(0, end, _TILE)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(lambda tile: _reaching(vectors, tile, threshold), tiles))
    rows, others, products = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(rows, kind="stable")
    return rows[order], others[order], products[order]


def _candidates(
    sketches: Vectors, rows: range, others: range, threshold: np.float32
) -> tuple[Ints, Ints]:
    bounds = sketches[rows.start : rows.stop] @ sketches[others.start : others.stop].T
    row, other = np.divmod(np.flatnonzero(bounds >= threshold - _ROUNDING), len(others))
    return rows.start + row, others.start + other


@compiled
def _reaching(
    vectors: Vectors, candidates: tuple[Ints, Ints], threshold: np.float32
) -> tuple[Ints, Ints, NDArray[np.float32]]:
    rows, others = candidates
    products = np.full(len(rows), -np.inf, np.float32)
    for at in range(len(rows)):
        if others[at] < rows[at]:
            products[at] = vectors[rows[at]] @ vectors[others[at]]
    kept = products >= threshold
    return rows[kept], others[kept], products[kept]
