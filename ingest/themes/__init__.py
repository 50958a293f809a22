"""Themes: communities of clusters that follow each other, or that say similar things."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints, Level, RaggedArray
from cotgraph.data.spans import find_spans, make_level, positions
from cotgraph.ingest.clusters.communities import Leiden
from cotgraph.ingest.themes.names import describe_themes

NEIGHBOURS = 8
"""The nearest clusters by embedding that each cluster is tied to."""
CORE = 20_000
"""Leiden sees at most so many clusters, the most used, and only those can be neighbours."""

_MOST_EDGES = 300_000
_WINDOW = 3
_NEIGHBOUR_SHARE = 0.4
"""The weight of all ties by embedding, against that of all ties by order."""
_SIZEABLE = 0.25
"""Of an even share of the visits. A smaller community is often one rollout going in circles."""
_TRIES = 8

Links: TypeAlias = "sparse.csr_array[np.float64]"


def find_themes(
    paths: RaggedArray, clusters: pd.DataFrame, count: int, min_span: int, leiden: Leiden
) -> Level:
    """`count` themes where the clusters allow it, numbered by their position in the reasoning."""
    links = _links(paths, RaggedArray.of(clusters["neighbours"]))
    visits = clusters["rollouts"].to_numpy(np.float64)
    edges = sparse.triu(links[:CORE, :CORE]).tocoo()
    heaviest = np.sort(np.argsort(-edges.data, kind="stable")[:_MOST_EDGES])
    core, ends = np.unique(np.array(edges.coords, np.int64)[:, heaviest], return_inverse=True)
    labels = np.zeros(len(clusters), np.int64)
    if len(core):
        with leiden(len(core), ends[0], ends[1], edges.data[heaviest]) as communities:
            found = _search(communities, visits[core], min(count, len(core)))
        labels = _join_down(_spread(core, found, links), visits, links, count)
    spans, _ = find_spans(paths.map(labels), min_span)
    rank = np.argsort(np.argsort(positions(spans, paths.lengths, labels.max() + 1), kind="stable"))
    labels, spans = rank[labels], spans._replace(labels=spans.labels.map(rank))
    return make_level("theme", describe_themes(clusters, labels), spans, paths.lengths, labels)


def _links(paths: RaggedArray, neighbours: RaggedArray) -> Links:
    pairs = np.concatenate([paths.pairs(gap)[1:] for gap in range(1, _WINDOW + 1)], axis=1)
    # The root keeps a few stock phrases, which follow everything, from outweighing all else.
    follows = _undirected(pairs[0], pairs[1], len(neighbours)).sqrt()
    alike = _undirected(neighbours.owners, neighbours.items, len(neighbours))
    weight = _NEIGHBOUR_SHARE * max(follows.sum(), 1) / max(alike.sum(), 1)
    return (follows + alike * weight).tocsr()


def _undirected(sources: Ints, targets: Ints, count: int) -> Links:
    apart = sources != targets
    one_way = sparse.csr_array(
        (np.ones(apart.sum()), (sources[apart], targets[apart])), (count, count)
    )
    return sparse.csr_array(one_way + one_way.T)


def _search(communities: Callable[[float], Ints], visits: Floats, count: int) -> Ints:
    """The partition whose number of sizeable communities comes nearest to `count`, from above."""
    tried = []
    low, high, resolution = 0.0, np.inf, 1.0
    for _ in range(_TRIES):
        labels = communities(resolution)
        found = int((np.bincount(labels, visits) >= _SIZEABLE * visits.sum() / count).sum())
        tried.append((found < count, abs(found - count), labels))
        if count <= found <= count * 1.1:
            break
        too_few = found < count and labels.max() < 4 * count
        low, high = (resolution, high) if too_few else (low, resolution)
        resolution = low * 2 if high == np.inf else (low + high) / 2
    return min(tried, key=lambda each: each[:2])[2]


def _spread(core: Ints, found: Ints, links: Links) -> Ints:
    """Every cluster outside the core joins the community to which it has the heaviest ties."""
    labels = np.full(links.shape[0], -1)
    labels[core] = found
    while len(waiting := np.flatnonzero(labels < 0)):
        placed = np.flatnonzero(labels >= 0)
        members = sparse.csr_array(
            (np.ones(len(placed)), (placed, labels[placed])), (len(labels), found.max() + 1)
        )
        ties = links[waiting] @ members
        tied = np.asarray(ties.sum(axis=1)) > 0
        labels[waiting] = np.where(tied, ties.argmax(axis=1), -1 if tied.any() else 0)
    return labels


def _join_down(labels: Ints, visits: Floats, links: Links, count: int) -> Ints:
    """Join the smallest community to the one it is most drawn to, until `count` are left."""
    while (found := int(labels.max()) + 1) > count:
        smallest = int(np.bincount(labels, visits).argmin())
        ties = np.bincount(labels, links[labels == smallest].sum(axis=0))
        pull = ties / np.maximum(np.bincount(labels, links.sum(axis=0)), 1e-9)
        pull[smallest] = -1
        joined = np.where(np.arange(found) == smallest, pull.argmax(), np.arange(found))
        labels = np.unique(joined, return_inverse=True)[1][labels]
    return labels
