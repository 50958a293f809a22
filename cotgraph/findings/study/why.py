"""What goes with an outcome, within the problems of a study."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Traces
from cotgraph.findings.behaviours import behaviours
from cotgraph.findings.differences import with_significance
from cotgraph.findings.finding import Finding, Group, Kind, Measure, Question, Side
from cotgraph.findings.ranking import ranked, strength
from cotgraph.findings.strata import Grouping, quantity
from cotgraph.findings.study.outcomes import Outcome
from cotgraph.findings.study.phrases import Texts, phrases_of_outcomes
from cotgraph.findings.study.scope import Scope
from cotgraph.findings.wording import notes
from cotgraph.findings.wording import phrases as wording
from cotgraph.progress import note
from cotgraph.stats.contrast import contrast
from cotgraph.stats.strata import crossed

COLUMNS = [
    *("level", "item", "text", "part", "outcome", "effect", "low", "high", "q", "significant"),
    *("problems", "problems_agreeing", "problems_opposed", "kind", "same_as", "finding"),
    *("example", "by_problem", "examples", "lead"),
]
_MOST_OUTCOMES = 6


def why_study(
    traces: Traces,
    target: str,
    *,
    pool: bool,
    within: str | Sequence[str] | None,
    texts: Texts | None = None,
) -> list[Finding]:
    """Best first. Without `texts`, no phrases are searched."""
    groups, outcomes = _outcomes(traces, target)
    if missing := int((groups.codes < 0).sum()):
        note(notes.without_value(missing, target))
    scope = Scope.around(traces, groups, pool=pool, within=within, outcome=True)
    numbers = (
        outcomes[0].values
        if len(outcomes) == 1
        else np.where(groups.codes >= 0, groups.codes, np.nan)
    )
    if not scope.varies(numbers).any():
        note(wording.never_varies(target, list(scope.strata.held)))
        return []
    scope.note_problems(numbers)
    findings = _of_behaviours(scope, outcomes, target)
    if texts is not None:
        findings += phrases_of_outcomes(texts, scope, outcomes)
    return ranked(findings)


def _outcomes(traces: Traces, target: str) -> tuple[Grouping, list[Outcome]]:
    """A number's mean; of two values, the later; of more, each of the commonest against the rest."""
    if (numbers := quantity(traces, target)) is not None:
        return Grouping.of_all(target, ~np.isnan(numbers)), [Outcome(Group(target), numbers)]
    groups = Grouping.by(traces, target)
    if len(groups.values) <= 2:
        return groups, [Outcome.of(groups, len(groups.values) - 1)]
    commonest = np.argsort(-groups.sizes, kind="stable")[:_MOST_OUTCOMES]
    return groups, [Outcome.of(groups, group) for group in commonest.tolist()]


def _of_behaviours(scope: Scope, outcomes: Sequence[Outcome], target: str) -> list[Finding]:
    traces, strata = scope.traces, scope.strata
    measured = [
        each
        for each in behaviours(traces, "correct")
        if each.feature.measure is Measure.PRESENCE
        and each.feature.kind is Kind.SUBSTANCE
        and (each.feature.then is None or each.feature.level is levels.TOOL)
        and each.feature.item != target
    ]
    if not measured:
        return []
    values = np.column_stack([each.values for each in measured])
    has = values == 1
    lacks = values == 0
    usual_length = pd.Series(traces.lengths).groupby(strata.codes).transform("median").to_numpy()
    by_length = crossed(strata.codes, (traces.lengths > usual_length).astype(np.int64))
    findings = []
    for outcome in outcomes:
        test = scope.contrast(outcome.values, has, lacks)
        at_like_length = contrast(outcome.values, has, lacks, by_length, strata.problems).effect
        for at in np.flatnonzero(~np.isnan(test.p)).tolist():
            effect = test.interval(at).clipped(-outcome.most, outcome.most)
            measure = Measure.MEAN if outcome.name.value is None else Measure.PRESENCE
            is_length = at_like_length[at] * effect.value < effect.value**2 / 2
            findings.append(
                Finding(
                    question=Question.WHY,
                    feature=measured[at].feature,
                    side=Side.of(traces.rows, outcome.values, has[:, at]),
                    other=Side.of(traces.rows, outcome.values, lacks[:, at]),
                    outcome=outcome.name,
                    places=measured[at].places,
                    effect=effect,
                    held=tuple(strata.held),
                    p=float(test.p[at]),
                    by_problem=scope.by_problem(test, at),
                    strength=strength(effect, measure, test.spread[at]) * (0.2 if is_length else 1),
                    remarks=(notes.length_may_explain(),) if is_length else (),
                )
            )
    return [scope.settled(each) for each in with_significance(findings)]
