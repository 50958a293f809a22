"""Stage 2: a judge joins clusters that stage 1 left apart, and Leiden weighs its verdicts."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice

import networkx as nx
import numpy as np
import pandas as pd

from cotgraph.data.arrays import Ints, Steps
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.communities import Leiden
from cotgraph.ingest.clusters.conflicts import Conflicts, any_conflict
from cotgraph.ingest.clusters.formatting_variants import gather_twins
from cotgraph.ingest.clusters.judges import Judge
from cotgraph.ingest.clusters.similarity import by_centrality, mean_by_label, row_blocks
from cotgraph.interface import option
from cotgraph.progress import note

_MEMBERS_SHOWN = 4
VERDICT_COLUMNS = ["source", "target", "source_text", "target_text", "same"]


def merge_clusters(
    steps: Steps,
    vectors: Vectors,
    conflicts: Conflicts,
    labels: Ints,
    judge: Judge,
    leiden: Leiden,
    settings: BuildSettings,
) -> tuple[Ints, pd.DataFrame]:
    """The merged cluster of each text, and the verdicts, which name clusters by a central text."""
    members = by_centrality(vectors, labels)
    claims = [np.unique(conflicts.claim_of[texts]) for texts in members]

    def conflict(a: int, b: int) -> bool:
        return any_conflict(conflicts, claims[a], claims[b])

    uses = np.bincount(labels[steps.wordings.items])
    near = _near_pairs(mean_by_label(vectors, labels), uses, settings.judge_threshold)
    candidates = (pair for pair in near if not conflict(*pair))
    pairs = list(islice(candidates, settings.judge_limit))
    if left := sum(1 for _ in candidates):
        note(
            f"The judge saw the {len(pairs):,} pairs of the most used clusters; {left:,} more "
            f"were left apart. Raise {option('judge_limit')} to judge them too."
        )
    shown = [[steps.texts[text] for text in texts[:_MEMBERS_SHOWN]] for texts in members]
    same = judge([(shown[a], shown[b]) for a, b in pairs]) if pairs else []
    merged = np.arange(len(members))
    accepted = [pair for pair, yes in zip(pairs, same, strict=True) if yes]
    for part in partition(accepted, conflict, leiden):
        merged[list(part)] = min(part)
    verdicts = [
        (members[a][0], members[b][0], shown[a][0], shown[b][0], yes)
        for (a, b), yes in zip(pairs, same, strict=True)
    ]
    return (
        gather_twins(steps, conflicts.claim_of, merged[labels]),
        pd.DataFrame(verdicts, columns=VERDICT_COLUMNS),
    )


def _near_pairs(means: Vectors, uses: Ints, threshold: float) -> Iterator[tuple[int, int]]:
    """Pairs of clusters whose mean similarity reaches the threshold, the most used first."""
    found = []
    for block in row_blocks(len(means), len(means)):
        later, earlier = np.nonzero(means[block] @ means[: block.stop].T >= threshold)
        later += block.start
        found.append(np.stack([earlier, later], axis=1)[earlier < later])
    pairs = np.concatenate(found)
    for a, b in pairs[np.argsort(-uses[pairs].prod(axis=1), kind="stable")]:
        yield int(a), int(b)


def partition(
    accepted: list[tuple[int, int]], conflict: Callable[[int, int], bool], leiden: Leiden
) -> list[set[int]]:
    """Parts in which each member is joined to at least half of the others, and none conflict."""
    if not accepted:
        return []
    nodes, ends = np.unique(accepted, return_inverse=True)
    with leiden(len(nodes), ends[:, 0], ends[:, 1], np.ones(len(ends))) as communities:
        labels = communities(1.0)
    same = nx.Graph(accepted)
    return [
        part
        for label in np.unique(labels)
        for part in dense_parts(set(nodes[labels == label].tolist()), same, conflict)
    ]


def dense_parts(
    community: set[int], same: "nx.Graph[int]", conflict: Callable[[int, int], bool]
) -> Iterator[set[int]]:
    # GDS optimises modularity, which can leave a chain of loosely joined clusters in one community.
    pending = [community]
    while pending:
        members = pending.pop()
        clashes = [pair for pair in combinations(sorted(members), 2) if conflict(*pair)]
        kept = set(members)
        while (misfit := _misfit(kept, same, clashes)) is not None:
            kept.remove(misfit)
        yield kept
        pending.extend(nx.connected_components(same.subgraph(members - kept)))


def _misfit(part: set[int], same: "nx.Graph[int]", clashes: list[tuple[int, int]]) -> int | None:
    joins = {member: len(part.intersection(same[member])) for member in part}
    loose = [member for member in part if 2 * joins[member] < len(part) - 1]
    clashing = [member for pair in clashes if part.issuperset(pair) for member in pair]
    return min(loose or clashing, key=lambda member: (joins[member], -member), default=None)
