"""Testing behaviours between groups, in a graph or across the problems of a study."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Floats, Traces
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.finding import Finding, Question, Side
from cotgraph.findings.ranking import strength
from cotgraph.findings.strata import Grouping, Strata
from cotgraph.stats.contrast import Contrast, contrast
from cotgraph.stats.exact import q_values
from cotgraph.stats.intervals import ALPHA


def candidate_groups(tested: Grouping) -> list[int]:
    """The groups to set against the rest. Of two, one says it all."""
    return tested.present[:1] if len(tested.present) <= 2 else tested.present


def differences(
    traces: Traces,
    measured: Sequence[Behaviour],
    groups: Grouping,
    tested: Grouping,
    strata: Strata,
    problems: Sequence[str] | None = None,
    contrast: Callable[..., Contrast] = contrast,
) -> list[Finding]:
    """A finding for each behaviour, about the group that stands out most. Its `p` allows for that choice.

    With the names of a study's `problems`, the problem is the unit, and each group's accuracy is tested.
    """
    values = np.column_stack([each.values for each in measured])
    candidates = candidate_groups(tested)
    if not candidates:
        return []
    units = None if problems is None else strata.problems
    tests = [
        contrast(values, *tested.against_the_rest(group), strata.codes, units)
        for group in candidates
    ]
    means = pd.DataFrame(values).groupby(groups.codes).mean().reindex(range(len(groups.values)))
    members = [tested.against_the_rest(group) for group in candidates]
    names = [tested.named(group, None if units is None else strata.codes) for group in candidates]
    findings = []
    for at, behaviour in enumerate(measured):
        rates = {f"rate_{name}": rate for name, rate in zip(groups.values, means[at], strict=True)}
        by_evidence = np.argsort(
            [np.nan_to_num(test.p[at], nan=2) for test in tests], kind="stable"
        )
        is_for_each = problems is not None and behaviour.feature.item == "correct"
        choices = 1 if is_for_each else len(tests)
        for choice in by_evidence if is_for_each else by_evidence[:1]:
            test = tests[choice]
            side = Side.of(traces.rows, behaviour.values, members[choice][0], names[choice][0])
            other = Side.of(traces.rows, behaviour.values, members[choice][1], names[choice][1])
            hits = np.append(side.hits, other.hits)
            effect = test.interval(at).clipped(-behaviour.most, behaviour.most)
            by_problem = {} if problems is None else _named(test.of_problems[:, at], problems)
            findings.append(
                Finding(
                    question=Question.COMPARE,
                    feature=behaviour.feature,
                    side=side,
                    other=other,
                    places=behaviour.places and behaviour.places.among(hits),
                    effect=effect,
                    held=tuple(strata.held),
                    p=float(np.minimum(test.p[at] * choices, 1)),
                    by_problem=by_problem,
                    strength=strength(effect, behaviour.feature.measure, test.spread[at]),
                    columns=rates,
                )
            )
    return findings


def with_significance(findings: Sequence[Finding], weights: Floats | float = 1.0) -> list[Finding]:
    """Hold the false discovery rate over all of them. A test's weight is its share of that rate.

    The test and the interval are different approximations, and both must agree.
    """
    p = np.array([finding.p for finding in findings], float)
    judged = []
    for finding, q in zip(findings, q_values(np.minimum(p / weights, 1)).tolist(), strict=True):
        significant = q <= ALPHA and finding.effect is not None and finding.effect.excludes_zero
        judged.append(replace(finding, q=q, significant=significant))
    return judged


def _named(effects: Floats, problems: Sequence[str]) -> dict[str, float]:
    known = np.flatnonzero(~np.isnan(effects))
    return dict(zip(np.asarray(problems, object)[known], effects[known].tolist(), strict=True))
