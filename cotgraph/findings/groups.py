"""Figures for whole groups of rollouts: outcomes, lengths, switching, and how far apart they move."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import jensenshannon

from cotgraph.data.arrays import Floats, GraphTraces, Ints, RaggedArray, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.items import sequences
from cotgraph.findings.strata import Grouping, Strata
from cotgraph.stats.intervals import wilson

SMALLEST_GROUP = 10
_SHUFFLES, _MOST_VALUES = 10, 60
_LATE = {
    "model": -2,
    "condition": -1,
    "correct": 1,
    "answer": 2,
    "truncated": 3,
    "finish_reason": 3,
    "prompt": 4,
}
_MOST_GROUPS_APART = 12


def groupings(traces: Traces) -> list[str]:
    """The properties that split the rollouts into a few groups, the likeliest choice first."""
    counts = (
        traces.rollouts[traces.properties].nunique().drop(["graph", "problem"], errors="ignore")
    )
    most = min(_MOST_VALUES, max(len(traces.rollouts) // 5, 2))
    names = [
        str(name)
        for name, count in counts.items()
        if count > 1 and (count <= most or name in ("answer", "model"))
    ]
    return sorted(names, key=lambda name: _LATE.get(name, 0.5 * (name in traces.tags)))


def main_grouping(traces: Traces) -> str | None:
    """The property that the researcher most likely varied."""
    return next((name for name in groupings(traces) if _LATE.get(name, 0) <= 0), None)


def group_figures(traces: Traces, by: str | None) -> pd.DataFrame:
    """A row for each group, or one for all rollouts. Switches are of strategy, else of theme."""
    names = pd.Series("all", traces.rollouts.index) if by is None else traces.values(by)
    level = next(each for each in ("strategy", "theme", "role") if each in traces.spans)
    spans = traces.spans[level].labels
    rollouts = traces.rollouts.assign(
        group=names.fillna(NO_ANSWER),
        right=traces.rollouts["correct"].astype(float),
        unanswered=traces.unanswered,
        switches=np.maximum(spans.lengths - 1, 0),
        returns=spans.lengths - np.bincount(spans.visits()[0], minlength=len(spans)),
    )
    table = rollouts.groupby("group", as_index=False).agg(
        rollouts=("ordinal", "size"),
        graded=("right", "count"),
        accuracy=("right", "mean"),
        unanswered=("unanswered", "sum"),
        unanswered_share=("unanswered", "mean"),
        truncated=("truncated", "sum"),
        steps=("steps", "mean"),
        switches=("switches", "mean"),
        returns=("returns", "mean"),
    )
    low, high = wilson(table["accuracy"], table["graded"])
    table.insert(4, "low", low)
    table.insert(5, "high", high)
    return table.assign(switches_of=level, too_small=table["rollouts"] < SMALLEST_GROUP)


def distances(traces: GraphTraces, by: str, *, pool: bool = False) -> pd.DataFrame:
    """The Jensen-Shannon distance, from 0 to 1, between the transition tables of two groups.

    Two samples of one group are some way apart too: `by_chance` is the mean distance once the
    two groups' rollouts are shuffled within their strata.
    Only the largest groups are set against each other.
    """
    groups = Grouping.by(traces, by)
    strata = Strata.around(traces, groups, pool=pool).codes
    largest = np.argsort(-groups.sizes, kind="stable")[:_MOST_GROUPS_APART]
    large = sorted(group for group in largest if groups.sizes[group] >= SMALLEST_GROUP)
    random = np.random.default_rng(0)
    rows = []
    for level, paths in sequences(traces).items():
        counts = _transition_counts(paths)
        for a, b in combinations(large, 2):
            both = np.concatenate([np.flatnonzero(groups.codes == group) for group in (a, b)])
            orders = [both, *(_shuffled(both, strata[both], random) for _ in range(_SHUFFLES))]
            found = [_distance(counts, order, groups.sizes[a]) for order in orders]
            rows.append((level, groups.values[a], groups.values[b], found[0], np.mean(found[1:])))
    return pd.DataFrame(rows, columns=["level", "group", "other", "distance", "by_chance"])


def _shuffled(rollouts: Ints, strata: Ints, random: np.random.Generator) -> Ints:
    """Each place is taken by a rollout of the same stratum."""
    shuffled = np.empty_like(rollouts)
    shuffled[np.argsort(strata, kind="stable")] = rollouts[
        np.lexsort((random.random(len(strata)), strata))
    ]
    return shuffled


def _transition_counts(paths: RaggedArray) -> "sparse.csr_array[np.float64]":
    """A row for each rollout and a column for each transition, the first and the last included."""
    owners, sources, targets = RaggedArray.of(
        np.concatenate([[0], path + 1, [0]]) for path in paths
    ).pairs()
    columns = pd.factorize(sources * (targets.max() + 1) + targets)[0]
    return sparse.csr_array((np.ones(len(owners)), (owners, columns)))


def _distance(counts: "sparse.csr_array[np.float64]", order: Ints, first: int) -> float:
    sums: list[Floats] = [counts[side].sum(axis=0) for side in (order[:first], order[first:])]
    return float(np.nan_to_num(jensenshannon(sums[0], sums[1], base=2)))
