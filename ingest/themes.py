"""Themes: communities of clusters that follow each other, or that say similar things."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.ingest.communities import Leiden
from cotgraph.ingest.spans import find_spans, make_level
from cotgraph.ingest.theme_labels import describe_themes
from cotgraph.structure import Ints, Level, Paths

NEIGHBOURS = 8
"""The nearest clusters by embedding that each cluster is tied to."""

_WINDOW = 3
_NEIGHBOUR_WEIGHT = 1.0
_TRIES = 12

Links: TypeAlias = "sparse.csr_array[np.float64]"


def find_themes(
    paths: Paths, clusters: pd.DataFrame, count: int, min_span: int, leiden: Leiden
) -> Level:
    """`count` themes where the clusters allow it, numbered in the order that rollouts meet them."""
    links = _links(paths, Paths.of(clusters["neighbours"]))
    edges = sparse.triu(links).tocoo()
    with leiden(len(clusters), edges.row, edges.col, edges.data) as communities:
        labels = _join_down(_search(communities, min(count, len(clusters))), links, count)
    labels = _in_order_of_appearance(labels, paths)
    spans, _ = find_spans(paths.map(labels), min_span)
    return make_level("theme", describe_themes(clusters, labels), spans, paths.lengths, labels)


def _links(paths: Paths, neighbours: Paths) -> Links:
    pairs = [paths.pairs(gap)[1:] for gap in range(1, _WINDOW + 1)]
    sources, targets = np.concatenate([*pairs, (neighbours.owners, neighbours.items)], axis=1)
    weights = np.ones(len(sources))
    weights[len(weights) - len(neighbours.items) :] = _NEIGHBOUR_WEIGHT
    apart = sources != targets
    shape = (len(neighbours), len(neighbours))
    one_way = sparse.csr_array((weights[apart], (sources[apart], targets[apart])), shape)
    return (one_way + one_way.T).tocsr()


def _search(communities: Callable[[float], Ints], count: int) -> Ints:
    """The partition with the fewest communities at or above `count`; failing that, the most."""
    tried = []
    low, high, resolution = 0.0, np.inf, 1.0
    for _ in range(_TRIES):
        tried.append(communities(resolution))
        found = tried[-1].max() + 1
        if count <= found <= count * 1.1:
            break
        low, high = (resolution, high) if found < count else (low, resolution)
        resolution = low * 2 if high == np.inf else (low + high) / 2
    return min(tried, key=lambda labels: (labels.max() + 1 < count, abs(labels.max() + 1 - count)))


def _join_down(labels: Ints, links: Links, count: int) -> Ints:
    """Join the lightest community to the one it is most drawn to, until `count` are left."""
    while (found := int(labels.max()) + 1) > count:
        members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        between = members @ links @ members.T
        weights = between.sum(axis=1)
        lightest = int(weights.argmin())
        pull = between[[lightest]].toarray()[0] / np.maximum(weights, 1e-9)
        pull[lightest] = -1
        joined = np.where(np.arange(found) == lightest, pull.argmax(), np.arange(found))
        labels = np.unique(joined, return_inverse=True)[1][labels]
    return labels


def _in_order_of_appearance(labels: Ints, paths: Paths) -> Ints:
    of_step = labels[paths.items]
    places = (paths.places + 0.5) / paths.lengths[paths.owners]
    means = np.bincount(of_step, places) / np.bincount(of_step)
    return np.argsort(np.argsort(means.round(9), kind="stable"))[labels]
