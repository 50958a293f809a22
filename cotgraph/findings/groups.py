"""Figures for whole groups of rollouts: outcomes, lengths, switching, and how far apart they move."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Floats, GraphTraces, Ints, RaggedArray, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.strata import SMALLEST_GROUP, Grouping, Strata, is_checkpoint
from cotgraph.levels import CLUSTER, ROLE, STRATEGY, THEME
from cotgraph.stats.intervals import wilson, wilson_over_problems
from cotgraph.stats.strata import shuffled_within
from cotgraph.text import natural_order

_SHUFFLES = 10
_MOST_VALUES = 60
_MOST_GROUPS_APART = 12
_VARIED_FIRST = ("model", "condition")
_OUTCOMES_LAST = ("correct", "answer", "truncated", "finish_reason", "prompt")


def groupings(traces: Traces) -> list[str]:
    """The properties that split the rollouts into a few groups, the likeliest choice first."""
    names = [name for name in traces.properties if name not in ("graph", "problem")]
    counts = traces.rollouts[names].nunique()
    most = min(_MOST_VALUES, max(len(traces.rollouts) // 5, 2))
    usable = [
        name
        for name in names
        if counts[name] > 1 and (counts[name] <= most or name in ("answer", "model"))
    ]
    own = [name for name in usable if name not in (*_VARIED_FIRST, *_OUTCOMES_LAST)]
    own.sort(key=lambda name: name in traces.tag_names)
    return [name for name in (*_VARIED_FIRST, *own, *_OUTCOMES_LAST) if name in usable]


def main_grouping(traces: Traces) -> str | None:
    """The property that the researcher most likely varied."""
    for name in groupings(traces):
        if name not in (*_OUTCOMES_LAST, *traces.tag_names) and not is_checkpoint(traces, name):
            return name
    return None


def sequences(traces: GraphTraces) -> dict[str, RaggedArray]:
    """For each level, the nodes that each rollout passes in turn. The clusters come last."""
    coarse = {name: traces.spans[name].labels for name in sorted(traces.spans)}
    return coarse | {CLUSTER.name: traces.paths}


def group_figures(traces: Traces, by: str | None) -> pd.DataFrame:
    """A row for each group, or one for all rollouts. Switches are of strategy, else of theme."""
    names = pd.Series("all", traces.rollouts.index) if by is None else traces.values(by)
    level = next(each.name for each in (STRATEGY, THEME, ROLE) if each.name in traces.spans)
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
    table = table.sort_values("group", key=lambda each: each.map(natural_order), ignore_index=True)
    if "graph" in rollouts:
        low, high = _intervals_over_problems(rollouts, table["group"])
    else:
        low, high = wilson(table["accuracy"], table["graded"])
    table.insert(4, "low", low)
    table.insert(5, "high", high)
    return table.assign(switches_of=level, too_small=table["rollouts"] < SMALLEST_GROUP)


def _intervals_over_problems(
    rollouts: pd.DataFrame, groups: "pd.Series[str]"
) -> tuple[Floats, Floats]:
    """Rollouts of one problem are alike, so an interval over rollouts would be too narrow."""
    cells = rollouts.groupby(["group", "graph"])["right"].agg(["sum", "count"])
    bounds = [wilson_over_problems(*cells.loc[name].to_numpy().T) for name in groups]
    low, high = np.array(bounds).T
    return low, high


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
            orders = [
                both,
                *(both[shuffled_within(strata[both], random)] for _ in range(_SHUFFLES)),
            ]
            found = [_distance(counts, order, groups.sizes[a]) for order in orders]
            rows.append((level, groups.values[a], groups.values[b], found[0], np.mean(found[1:])))
    return pd.DataFrame(rows, columns=["level", "group", "other", "distance", "by_chance"])


def _transition_counts(paths: RaggedArray) -> "sparse.csr_array[np.float64]":
    """A row for each rollout and a column for each transition, the first and the last included."""
    owners, sources, targets = RaggedArray.of(
        np.concatenate([[0], path + 1, [0]]) for path in paths
    ).pairs()
    columns = pd.factorize(sources * (targets.max() + 1) + targets)[0]
    return sparse.csr_array((np.ones(len(owners)), (owners, columns)))


def _distance(counts: "sparse.csr_array[np.float64]", order: Ints, first: int) -> float:
    from scipy.spatial.distance import jensenshannon

    sums: list[Floats] = [counts[side].sum(axis=0) for side in (order[:first], order[first:])]
    return float(np.nan_to_num(jensenshannon(sums[0], sums[1], base=2)))
