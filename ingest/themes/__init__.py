"""Themes: communities of clusters that follow each other, or that say similar things."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints, Labelling, RaggedArray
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
) -> Labelling:
    """`count` themes where the clusters allow it, numbered by their position in the reasoning.

    Statements of an answer form one of them, so that they lend their outcome to no other step.
    """
    answers = (clusters["role"] == "answer").to_numpy()
    apart = count > 1 and answers.any() and not answers.all()
    rest = np.flatnonzero(~(answers & apart))
    links = _links(paths, RaggedArray.of(clusters["neighbours"]))[rest][:, rest]
    found = _communities(
        links,
        clusters["rollouts"].to_numpy(np.float64)[rest],
        count - 1 if apart else count,
        leiden,
    )
    labels = np.full(len(clusters), found.max() + 1)
    labels[rest] = found
    spans, _ = find_spans(paths.map(labels), min_span)
    rank = np.argsort(np.argsort(positions(spans, paths.lengths, labels.max() + 1), kind="stable"))
    return theme_level(paths, clusters, rank[labels], min_span, {})


def extend_themes(paths: RaggedArray, clusters: pd.DataFrame, known: Ints) -> Ints:
    """Give each cluster whose theme is -1 the theme that it is most tied to, or that of the answers."""
    answers = (clusters["role"] == "answer").to_numpy()
    known = known.copy()
    count = known.max() + 1
    placed = known >= 0
    shares = np.bincount(known[placed], answers[placed], count) / np.maximum(
        np.bincount(known[placed]), 1
    )
    if apart := shares.max() > 0.9 and count > 1:
        known[answers & ~placed] = shares.argmax()
    rest = np.flatnonzero(~(apart & (known == shares.argmax())))
    if len(core := np.flatnonzero(known[rest] >= 0)):
        links = _links(paths, RaggedArray.of(clusters["neighbours"]))[rest][:, rest]
        known[rest] = _spread(core, known[rest][core], links)
    return np.maximum(known, 0)


def theme_level(
    paths: RaggedArray,
    clusters: pd.DataFrame,
    labels: Ints,
    min_span: int,
    names: Mapping[int, str],
) -> Labelling:
    """The themes that `labels` give the clusters, numbered without gaps. `names` are the user's."""
    ids, labels = np.unique(labels, return_inverse=True)
    spans, _ = find_spans(paths.map(labels), min_span)
    nodes = describe_themes(paths, clusters, labels)
    nodes["label"] = [
        names.get(old, own) for old, own in zip(ids.tolist(), nodes["label"], strict=True)
    ]
    nodes["named"] = np.isin(ids, list(names))
    return make_level("theme", nodes, spans, paths.lengths, labels)


def _communities(links: Links, visits: Floats, count: int, leiden: Leiden) -> Ints:
    edges = sparse.triu(links[:CORE, :CORE]).tocoo()
    heaviest = np.sort(np.argsort(-edges.data, kind="stable")[:_MOST_EDGES])
    core, ends = np.unique(np.array(edges.coords, np.int64)[:, heaviest], return_inverse=True)
    if not len(core):
        return np.zeros(len(visits), np.int64)
    with leiden(len(core), ends[0], ends[1], edges.data[heaviest]) as communities:
        found = _search(communities, visits[core], min(count, len(core)))
    return _join_down(_spread(core, found, links), visits, links, count)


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
    low = 0.0
    high = np.inf
    resolution = 1.0
    for _ in range(_TRIES):
        labels = communities(resolution)
        found = int((np.bincount(labels, visits) >= _SIZEABLE * visits.sum() / count).sum())
        tried.append((found < count, abs(found - count), labels))
        if count <= found <= count * 1.1:
            break
        too_few = found < count and labels.max() < 4 * count
        if too_few:
            low = resolution
        else:
            high = resolution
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
        labels[waiting] = np.where(tied, ties.argmax(axis=1), -1 if tied.any() else found.min())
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


def given_names(nodes: pd.DataFrame) -> dict[int, str]:
    """The names that a user or a language model gave, by theme."""
    named = nodes[nodes["named"].eq(True)]
    return dict(zip(named.index.tolist(), named["label"], strict=True))
