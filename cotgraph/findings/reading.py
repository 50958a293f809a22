"""What there is to read behind a finding: its rollouts by side, and pairs from around a change."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Ints, Traces
from cotgraph.findings.finding import Finding, Measure, Period, Side
from cotgraph.findings.wording import terms
from cotgraph.text import counted, natural_order


class Pile(NamedTuple):
    """Some rollouts that a finding counts, under a heading that begins with their number."""

    heading: str
    rows: Ints


def piles(finding: Finding) -> list[Pile]:
    """The rollouts behind the counts of a claim. If it has passages, these are the rollouts with one."""
    if finding.outcome is not None:
        return _by_outcome(finding)
    feature = finding.feature
    found = []
    for side, name in _named_sides(finding):
        if feature.measure is Measure.MEAN and finding.places is None:
            heading = f"{len(side):,} {name}: {terms.figure(feature, side)}"
            found.append(Pile(heading, side.rollouts))
        else:
            heading = f"{terms.side_counts(side)} {name} {terms.predicate(feature)}"
            found.append(Pile(heading, side.hits))
    return found


def misses(finding: Finding) -> list[Pile]:
    """Of a difference in a share, the rollouts on each side that lack the feature."""
    saying = terms.predicate(finding.feature)
    found = []
    for side, name in _named_sides(finding):
        rows = np.setdiff1d(side.rollouts, side.hits)
        found.append(Pile(f"{terms.counts(len(rows), len(side))} {name} do not {saying}", rows))
    return found


def _named_sides(finding: Finding) -> list[tuple[Side, str]]:
    """In the order of time, or else in that of the claim."""
    sides = list(zip(finding.sides, _side_names(finding), strict=False))
    return sides[::-1] if finding.period or finding.is_turned else sides


def _by_outcome(finding: Finding) -> list[Pile]:
    side, outcome = finding.side, finding.outcome
    assert outcome
    if outcome.value is None:
        mean = f"their mean {outcome.property} is {terms.amount(side.mean)}"
        return [Pile(f"{counted(len(side), 'rollout')} with it: {mean}", side.rollouts)]
    rest = np.setdiff1d(side.rollouts, side.hits)
    return [
        Pile(f"{terms.side_counts(side)} with it {terms.outcome(outcome)}", side.hits),
        Pile(f"{terms.counts(len(rest), len(side))} with it do not", rest),
    ]


def _side_names(finding: Finding) -> list[str]:
    if period := finding.period:
        return [
            f"rollouts after the change ({_stretch(period.after, period.last)})",
            f"rollouts before the change ({_stretch(period.first, period.before)})",
        ]
    return [_group_name(side) for side in finding.sides]


def _group_name(side: Side) -> str:
    if side.group is None:
        return "rollouts"
    return "other rollouts" if side.group.rest else terms.group(side.group)


def _stretch(first: object, last: object) -> str:
    return str(first) if first == last else f"{first} to {last}"


def across_problems(rows: Ints, traces: Traces) -> Ints:
    """The same rows with each problem's first in front, so that the first few are not all of one."""
    if "graph" not in traces.rollouts:
        return rows
    problems = traces.rollouts["graph"].iloc[rows]
    return rows[np.argsort(problems.groupby(problems).cumcount().to_numpy(), kind="stable")]


def pairs(change: Finding, traces: Traces) -> pd.DataFrame:
    """For each problem on both sides of a change, the row of a rollout `before` it and of one `after`.

    Those that show the change (`shows`) come first, the nearest to it and most typical in front.
    Where the run has other problems at each checkpoint, there is one pair, and it has no `problem`.
    """
    period = change.period
    assert period
    after_side, before_side = change.sides
    before = _candidates(change, period, before_side, traces, is_after=False)
    after = _candidates(change, period, after_side, traces, is_after=True)
    if not period.has_same_problems:
        before, after = (each.head(1).assign(problem="") for each in (before, after))
    table = before.drop_duplicates("problem").merge(
        after.drop_duplicates("problem"), on="problem", suffixes=("_before", "_after")
    )
    move = (table["value_after"] - table["value_before"]) * (1 if change.rises else -1)
    table = table.assign(
        before=table["row_before"],
        after=table["row_after"],
        shows=move > 0,
        distance=table["distance_before"] + table["distance_after"],
        oddness=(move - move.median()).abs(),
    )
    table = table.sort_values(["shows", "distance", "oddness"], ascending=[False, True, True])
    return table[["problem", "before", "after", "shows"]].reset_index(drop=True)


def _candidates(
    change: Finding, period: Period, side: Side, traces: Traces, *, is_after: bool
) -> pd.DataFrame:
    """One side's rollouts: first those that are as the change says, and of those the nearest to it."""
    rollouts = traces.rollouts.iloc[side.rollouts]
    times = rollouts[period.over].astype(str)
    in_order = sorted(set(times), key=natural_order, reverse=not is_after)
    values = side.values.astype(float)
    is_unlike = np.zeros(len(side), bool)
    if change.feature.measure is Measure.PRESENCE:
        is_unlike = (values > 0) != (change.rises == is_after)
    table = pd.DataFrame(
        {
            "row": side.rollouts,
            "problem": rollouts["graph"].to_numpy() if "graph" in rollouts else "",
            "value": values,
            "is_unlike": is_unlike,
            "distance": pd.Index(in_order).get_indexer(pd.Index(times)),
            "oddness": np.abs(values - np.median(values)),
        }
    )
    return table.sort_values(["is_unlike", "distance", "oddness"])


def shared_lines(traces: Traces) -> frozenset[str]:
    """The lines that all of a study's prompts have, such as a system prompt."""
    prompts = traces.rollouts["prompt"].dropna().unique().tolist()
    if len(prompts) < 2:
        return frozenset()
    return frozenset(prompts[0].splitlines()).intersection(*map(str.splitlines, prompts))


def question(prompt: str, shared: frozenset[str]) -> str:
    """A prompt from its first line that is not shared to its last."""
    lines = prompt.splitlines()
    own = [at for at, line in enumerate(lines) if line not in shared]
    return "\n".join(lines[own[0] : own[-1] + 1]) if own else prompt
