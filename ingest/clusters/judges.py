"""Judges: they say whether two clusters mean the same."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from cotgraph.embeddings.entailment import entails

ClusterPair: TypeAlias = tuple[Sequence[str], Sequence[str]]
"""A few distinct members of each cluster, the most central first."""

Judge: TypeAlias = Callable[[Sequence[ClusterPair]], list[bool]]


def local_judge(pairs: Sequence[ClusterPair]) -> list[bool]:
    """Two clusters are the same when the most central step of each entails the other's."""
    forward = entails([(a[0], b[0]) for a, b in pairs])
    backward = iter(
        entails([(b[0], a[0]) for (a, b), yes in zip(pairs, forward, strict=True) if yes])
    )
    return [yes and next(backward) for yes in forward]
