"""Strata as arrays: each rollout has its stratum's number."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Ints


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
    """How often each (row, column) occurs."""
    return sparse.coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape).toarray()


def rows_by_code(codes: Ints) -> Iterator[tuple[int, Ints]]:
    """Each code that occurs, with its rows in order."""
    order = np.argsort(codes, kind="stable")
    distinct, firsts = np.unique(codes[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def summing(codes: Ints) -> "sparse.csr_array[np.float64]":
    """The matrix that sums rows by their codes."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def crossed(first: Ints, second: Ints) -> Ints:
    """A number for each pair of codes that occurs."""
    pairs: Ints = first * (second.max(initial=0) + 1) + second
    return pd.factorize(pairs)[0]


def determines(strata: Ints, groups: Ints) -> bool:
    """Whether no stratum holds two groups. A group of -1 is none."""
    grouped = groups >= 0
    pairs = crossed(strata[grouped], groups[grouped])
    return len(np.unique(pairs)) == len(np.unique(strata[grouped]))


def shuffled_within(strata: Ints, random: np.random.Generator) -> Ints:
    """A permutation that moves each place only within its stratum."""
    order = np.empty(len(strata), np.int64)
    order[np.argsort(strata, kind="stable")] = np.lexsort((random.random(len(strata)), strata))
    return order
