"""Differences in behaviours between groups, within strata and with the problem as the unit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.findings import sentences
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.strata import Grouping, Strata
from cotgraph.stats.exact import unskewed
from cotgraph.stats.intervals import ALPHA

ENOUGH_PROBLEMS = 8
"""With fewer, a finding is about those problems only."""
_FEWEST_ROLLOUTS = 5


class Contrast(NamedTuple):
    """One group against the others. Each array has an entry for each behaviour."""

    effect: Floats
    low: Floats
    high: Floats
    p: Floats
    of_problems: Floats
    """A row for each problem; not a number where it lacks a side."""
    spread: Floats
    """The behaviour's standard deviation within strata."""


def contrast(
    values: Floats, side: Bools, other: Bools, strata: Ints, problems: Ints, *, general: bool
) -> Contrast:
    """`values` has a row for each rollout and a column for each behaviour.

    With `general`, problems count alike, and the variance between them counts if there are enough.
    """
    known = ~np.isnan(values) & (side | other)[:, None]
    values, by_stratum = np.where(known, values, 0), _summing(strata)
    n, ours = by_stratum @ known.astype(float), by_stratum @ (known & side[:, None]).astype(float)
    excess = (values - (by_stratum @ values / np.maximum(n, 1))[strata]) * known
    weights = ours * (n - ours) / np.maximum(n, 1)
    by_problem = _summing(
        problems[np.unique(strata, return_index=True)[1]] if general else np.zeros(len(n), int)
    )
    # The sum of one side's excesses, and its second and third moments when sides are shuffled.
    moments = [
        by_stratum @ (excess * side[:, None]),
        weights * (by_stratum @ excess**2) / np.maximum(n - 1, 1),
        weights * (n - 2 * ours) * (by_stratum @ excess**3) / np.maximum((n - 1) * (n - 2), 1),
    ]
    totals = np.where((sums := by_problem @ weights) > 0, sums, np.nan)
    own, variance, third = (
        by_problem @ each / totals**power for power, each in enumerate(moments, 1)
    )
    count = (sums > 0).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        effect, error = np.nansum(own, axis=0) / count, np.sqrt(np.nansum(variance, axis=0)) / count
        z = unskewed(effect / error, np.nansum(third, axis=0) / (count * error) ** 3)
        p, reach = 2 * stats.norm.sf(np.abs(z)), stats.norm.isf(ALPHA / 2) * error
        between = np.sqrt(np.nansum((own - effect) ** 2, axis=0) / (count - 1) / count)
        many, freedom = count >= ENOUGH_PROBLEMS, np.maximum(count - 1, 1)
        p = np.where(many, np.fmax(p, 2 * stats.t.sf(np.abs(effect / between), freedom)), p)
        reach = np.where(many, np.fmax(reach, stats.t.isf(ALPHA / 2, freedom) * between), reach)
        spread = np.sqrt(moments[1].sum(axis=0) / weights.sum(axis=0))
    rare = (values > 0).sum(axis=0) < _FEWEST_ROLLOUTS
    return Contrast(
        effect,
        effect - reach,
        effect + reach,
        np.where(rare | ~(error > 1e-12), np.nan, p),
        own,
        spread,
    )


def behaviour_rows(
    found: Sequence[Behaviour], groups: Grouping, tested: Ints, strata: Strata, *, general: bool
) -> pd.DataFrame:
    """A row for each behaviour, about the group that stands out most; for accuracy, one for each group.

    `tested` is each rollout's group, or -1 if it takes no part. `p` allows for the choice of a group.
    """
    values = np.column_stack([each.values for each in found])
    large = np.unique(tested[tested >= 0])
    candidates = large[:1] if len(large) <= 2 else large
    sides = [(tested == group, (tested != group) & (tested >= 0)) for group in candidates]
    tests = [
        contrast(values, *side, strata.codes, strata.problems, general=general) for side in sides
    ]
    means = pd.DataFrame(values).groupby(groups.codes).mean().reindex(range(len(groups.values)))
    rows = []
    for at, behaviour in enumerate(found):
        head: dict[str, Any] = {
            name: getattr(behaviour, name) for name in ("level", "item", "text", "kind", "measure")
        }
        head |= {f"rate_{name}": rate for name, rate in zip(groups.values, means[at], strict=True)}
        order = np.argsort([np.nan_to_num(test.p[at], nan=2) for test in tests], kind="stable")
        every = general and behaviour.item == "correct"
        for choice in order[: None if every else 1].tolist():
            test, (side, other) = tests[choice], sides[choice]
            own = test.of_problems[:, at]
            row = head | {
                "group": groups.values[candidates[choice]],
                **{name: getattr(test, name)[at] for name in ("effect", "low", "high", "spread")},
                "p": np.minimum(test.p[at] * (1 if every else len(tests)), 1),
                "problems": int((~np.isnan(own)).sum()),
                "problems_agreeing": int((own * test.effect[at] > 1e-12).sum()),
                "problems_opposed": int((own * test.effect[at] < -1e-12).sum()),
                "of_problems": own,
                "values": behaviour.values,
            }
            names = [
                groups.values[each]
                for each in (candidates[choice], *np.setdiff1d(large, candidates[choice]))
            ]
            rows.append(
                row | {"finding": sentence(behaviour, groups.name, names, side, other, row)}
            )
            rows[-1]["examples"] = _examples(
                behaviour.values, side if row["effect"] >= 0 else other
            )
    return pd.DataFrame(rows)


def sentence(
    behaviour: Behaviour,
    by: str,
    names: Sequence[str],
    side: Bools,
    other: Bools,
    test: dict[Any, Any],
) -> str:
    """A difference in words, without its full stop. `names` are the group's, then the others'."""
    if np.isnan(effect := test["effect"]):
        return ""
    subject, rest = (
        sentences.group(by, names[0]),
        "the others" if len(names) > 2 else sentences.group(by, names[-1]),
    )
    if effect < 0 and len(names) == 2:  # "More" reads more easily than "less".
        subject, rest, side, other, effect = rest, subject, other, side, -effect
    ours, theirs = (
        each[~np.isnan(each)] for each in (behaviour.values[side], behaviour.values[other])
    )
    more, size = "more" if effect >= 0 else "less", (test["effect"], test["low"], test["high"])
    if behaviour.measure == "presence":
        claim = f"{more} often {behaviour.text}"
        figures = [sentences.counts(int(each.sum()), len(each)) for each in (ours, theirs)]
    else:
        special = {
            "steps": f"are {'longer' if effect >= 0 else 'shorter'}",
            "settled": f"settle on their answer {'later' if effect >= 0 else 'earlier'}",
        }
        claim = (
            special.get(behaviour.item, f"{behaviour.text} {more}")
            if behaviour.level in ("length", "leaning")
            else f"{behaviour.text} {more}"
        )
        unit = (
            f"{behaviour.unit} in 100{' steps' * (behaviour.unit != 'steps')}"
            if behaviour.measure == "rate"
            else f"{behaviour.unit} on average"
        )
        figures = [f"{sentences.amount(ours.mean())} {unit}", sentences.amount(theirs.mean())]
    gap = sentences.interval(*size, points=behaviour.measure == "presence")
    return (
        f"{sentences.capital(subject)} {claim}: {figures[0]}, "
        f"against {figures[1]} for {rest}; like for like, a gap of {gap}"
    )


def _summing(codes: Ints) -> "sparse.csr_array[np.float64]":
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _examples(values: Floats, side: Bools) -> list[int]:
    rows = np.flatnonzero(side & (values > 0))
    return [int(row) for row in rows[np.argsort(-values[rows], kind="stable")[:3]]]
