"""Exact complete linkage over sparse matches, by following chains of nearest neighbours.

A cluster keeps the texts that match all of its members, each with its least similarity. Joining two
clusters intersects their lists in place, so memory never grows, and no pair is ever sorted.
"""

import numpy as np
from numpy.typing import NDArray

from cotgraph.compiled import compiled


@compiled
def complete_linkage(
    bounds: NDArray[np.int64], texts: NDArray[np.int32], similarities: NDArray[np.float32]
) -> NDArray[np.int64]:
    """For each text, one member that names its cluster. The lists are used up."""
    count = len(bounds) - 1
    ends = bounds[1:].copy()
    label = np.arange(count)
    size = np.ones(count, np.int64)
    next_member = np.arange(count)  # Each cluster's members form a ring.
    seen = np.zeros(count, np.int64)
    least = np.ones(count, np.float32)
    chain = np.empty(count + 1, np.int64)
    for text in range(count):
        depth = 0
        while depth or ends[label[text]] > bounds[label[text]]:
            if not depth:
                chain[0] = label[text]
                depth = 1
            top = chain[depth - 1]
            previous = chain[depth - 2] if depth > 1 else -1
            own = slice(bounds[top], ends[top])
            nearest = _nearest(texts[own], similarities[own], label, size, previous, seen, least)
            if nearest < 0:
                ends[top] = bounds[top]
                depth -= 1
            elif nearest == previous:
                kept, gone = (top, previous) if size[top] >= size[previous] else (previous, top)
                _intersect(bounds, ends, texts, similarities, kept, gone)
                _relabel(label, next_member, kept, gone)
                size[kept] += size[gone]
                depth -= 2
            else:
                chain[depth] = nearest
                depth += 1
    return label


@compiled
def _nearest(
    texts: NDArray[np.int32],
    similarities: NDArray[np.float32],
    label: NDArray[np.int64],
    size: NDArray[np.int64],
    preferred: int,
    seen: NDArray[np.int64],
    least: NDArray[np.float32],
) -> int:
    """The most similar cluster that is wholly in a list, or -1. A tie goes to `preferred`."""
    best = -1
    best_similarity = np.float32(-2)
    for at in range(len(texts)):
        cluster = label[texts[at]]
        worst = min(least[cluster], similarities[at]) if seen[cluster] else similarities[at]
        least[cluster] = worst
        seen[cluster] += 1
        if seen[cluster] == size[cluster] and (
            worst > best_similarity or (worst == best_similarity and cluster == preferred)
        ):
            best = cluster
            best_similarity = worst
    for text in texts:
        seen[label[text]] = 0
    return best


@compiled
def _intersect(
    bounds: NDArray[np.int64],
    ends: NDArray[np.int64],
    texts: NDArray[np.int32],
    similarities: NDArray[np.float32],
    kept: int,
    gone: int,
) -> None:
    i = bounds[kept]
    j = bounds[gone]
    out = bounds[kept]
    while i < ends[kept] and j < ends[gone]:
        if texts[i] < texts[j]:
            i += 1
        elif texts[i] > texts[j]:
            j += 1
        else:
            texts[out] = texts[i]
            similarities[out] = min(similarities[i], similarities[j])
            i = i + 1
            j = j + 1
            out = out + 1
    ends[kept] = out


@compiled
def _relabel(
    label: NDArray[np.int64], next_member: NDArray[np.int64], kept: int, gone: int
) -> None:
    member = gone
    while label[member] != kept:
        label[member] = kept
        member = next_member[member]
    next_member[kept], next_member[gone] = next_member[gone], next_member[kept]
