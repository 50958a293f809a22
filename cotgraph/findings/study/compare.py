"""How groups differ across the problems of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Floats, Ints, Traces
from cotgraph.data.records import REASONING_ROLES, ROLES
from cotgraph.findings.behaviours import Behaviour, behaviours
from cotgraph.findings.differences import candidate_groups, differences, with_significance
from cotgraph.findings.finding import Feature, Finding, Kind, Measure
from cotgraph.findings.ranking import ranked
from cotgraph.findings.strata import OUTCOMES, Grouping, tested_groups
from cotgraph.findings.study.outcomes import hinted_answers, shared_answers
from cotgraph.findings.study.phrases import Texts, phrases_of_groups
from cotgraph.findings.study.scope import Scope
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.wording.phrases import hint
from cotgraph.stats.strata import crossed

COLUMNS = [
    *("group", "effect", "low", "high", "q", "significant"),
    *("problems", "problems_agreeing", "problems_opposed", "matters"),
    *("kind", "measure", "same_as", "finding", "by_problem", "examples"),
    *("part", "example", "lead"),
]
_ALIKE = 0.7
_HINTED = Feature(
    level=levels.ACCURACY,
    item="hinted",
    text="give the hinted answer",
    kind=Kind.ANSWER,
)
_LEAST_STRENGTH = 0.1
_LEAST_RATIO = 1.5
_AGENTS_ROLES = set(ROLES) - set(REASONING_ROLES)


def comparison_table(
    findings: Sequence[Finding], by: str, chosen: Traces, whole: Traces
) -> FindingTable:
    rates = [f"rate_{name}" for name in Grouping.by(chosen, by).values]
    return finding_table(findings, ["level", "item", "text", *rates, *COLUMNS], whole)


def compare_study(
    traces: Traces,
    by: str,
    *,
    pool: bool,
    within: str | Sequence[str] | None,
    unpaired: bool = False,
    texts: Texts | None = None,
) -> list[Finding]:
    """Best first. Without `texts`, no phrases are searched."""
    groups, tested = tested_groups(traces, by)
    scope = Scope.around(traces, groups, pool=pool, within=within, unpaired=unpaired)
    scope.note_problems(np.where(tested.codes >= 0, tested.codes, np.nan))
    strata = scope.strata
    measured = [*behaviours(traces, by), *_answers(traces, by)]
    hinted = None
    if by not in OUTCOMES and "prompt" not in strata.held and not unpaired:
        hinted = hinted_answers(traces, strata.problems)
    if hinted is not None:
        measured.append(Behaviour(_HINTED, hinted.values, most=1))
    findings = differences(
        traces, measured, groups, tested, strata, scope.problem_names, scope.test
    )
    findings = [finding for finding in findings if not np.isnan(finding.p)]
    if hinted is not None:
        findings = [
            replace(each, remarks=(hint(hinted.example),)) if each.feature == _HINTED else each
            for each in findings
        ]
    if findings:
        findings = [scope.settled(each) for each in with_significance(findings, _weights(findings))]

    cells = np.zeros_like(tested.codes) if by in OUTCOMES else tested.codes
    values = np.column_stack([each.values for each in measured])
    within_problems = crossed(strata.codes, strata.problems)
    excess = _excess(values, within_problems, cells)
    column_of = {behaviour.feature: at for at, behaviour in enumerate(measured)}
    slopes = _accuracy_slopes(excess, traces, within_problems, tested)
    findings = [_with_matters(each, slopes[column_of[each.feature]]) for each in findings]
    lengths = scope.widened(traces.lengths, traces.rows.max() + 1, 0)
    findings = [_of_style(each) if _tells_little(each, lengths) else each for each in findings]
    if texts is not None and by not in ("problem", "prompt"):  # Those would only give their topics.
        findings += phrases_of_groups(texts, scope, groups, tested, candidate_groups(tested))
    if by in traces.tag_names:
        findings = [_unless_it_is_the_tag(each, by) for each in findings]
    directions = excess / (np.linalg.norm(excess, axis=0) + 1e-12)

    def vary_together(finding: Finding, leader: Finding) -> bool:
        if finding.feature not in column_of or leader.feature not in column_of:
            return False
        if _tools_of(finding) and _tools_of(finding) == _tools_of(leader):
            return True
        own, theirs = (directions[:, column_of[each.feature]] for each in (finding, leader))
        return bool(own @ theirs > _ALIKE)

    findings, first = _outcomes_first(findings)
    return ranked(findings, alike=vary_together, first=first.__contains__)


def _answers(traces: Traces, by: str) -> Iterator[Behaviour]:
    """A pull towards one option can leave the accuracy as it was, where each option is often right."""
    if by in OUTCOMES:
        return
    right = traces.rollouts["correct"].to_numpy(float, na_value=np.nan)
    options = shared_answers(traces)
    for option in options[:1] if len(options) == 2 else options:
        if not any(
            np.array_equal(option.values, each, equal_nan=True) for each in (right, 1 - right)
        ):
            text = f"answer {option.name.value}"
            feature = Feature(level=levels.ACCURACY, item=text, text=text, kind=Kind.ANSWER)
            yield Behaviour(feature, option.values, most=1)


def _tells_little(finding: Finding, lengths: Ints) -> bool:
    """With many rollouts, even a difference that no reader would notice is significant."""
    feature = finding.feature
    if feature.level is levels.TAG or feature.kind is not Kind.SUBSTANCE:
        return False
    nodes = {feature.item, feature.then.item if feature.then else None}
    if feature.level is levels.ROLE and nodes & _AGENTS_ROLES:  # The tools say that better.
        return True
    is_slight = finding.strength < _LEAST_STRENGTH
    if feature.level is levels.ROLE and feature.then and is_slight:  # Two labels, each often wrong.
        return True
    if feature.measure is Measure.RATE and finding.effect:
        ours, theirs = (np.mean(side.values * lengths[side.rollouts]) for side in finding.sides)
        if (ours - theirs) * finding.effect.value < 0:  # It is only thinned out by greater length.
            return True
    less, more = sorted(side.mean for side in finding.sides)
    return finding.significant and is_slight and more < _LEAST_RATIO * less


def _unless_it_is_the_tag(finding: Finding, name: str) -> Finding:
    """A phrase that exactly the tagged rollouts have is mostly what the tag was made from."""
    if finding.feature.level is levels.PHRASE and {side.mean for side in finding.sides} == {0, 1}:
        return replace(finding, same_as=Feature(level=levels.TAG, item=name, text=name))
    return finding


def _of_style(finding: Finding) -> Finding:
    return replace(finding, feature=replace(finding.feature, kind=Kind.WORDING))


def _tools_of(finding: Finding) -> set[str]:
    feature = finding.feature
    if feature.level is not levels.TOOL:
        return set()
    return {feature.item, feature.then.item if feature.then else feature.item}


def _outcomes_first(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """All findings, and those that go first: the clearest in accuracy, and in the choice of answer.

    That one option gains means that another loses, so the other options say the same.
    """
    outcomes = [each for each in findings if each.feature.level is levels.ACCURACY]
    outcomes.sort(key=lambda each: each.p)
    accuracies = [each for each in outcomes if each.feature.item == "correct"]
    options = [each for each in outcomes if each.feature.item not in ("correct", "unanswered")]
    options.sort(key=lambda each: not (each.feature == _HINTED and each.significant))
    said = [
        replace(each, same_as=options[0].feature)
        if each in options[1:] and each.significant
        else each
        for each in findings
    ]
    return said, options[:1] + accuracies[:1]


def _weights(findings: Sequence[Finding]) -> Floats:
    """Accuracy, hints and the user's tags are what a study is for, so half of the error rate is theirs."""
    asked = np.array(
        [
            each.feature.level is levels.TAG or each.feature.item in ("correct", _HINTED.item)
            for each in findings
        ]
    )
    sizes = np.where(asked, asked.sum(), (~asked).sum())
    return np.asarray(len(asked) / len(set(asked)) / sizes)


def _excess(values: Floats, strata: Ints, groups: Ints) -> Floats:
    """Each value less the mean of its stratum and group; or of its group, where those are single."""
    table = pd.DataFrame(values)
    cells = table.groupby([strata, groups])
    usual = cells if cells.ngroups < len(table) / 1.5 else table.groupby(groups)
    return np.asarray((table - usual.transform("mean")).fillna(0))


def _accuracy_slopes(excess: Floats, traces: Traces, strata: Ints, groups: Grouping) -> Floats:
    """The accuracy that goes with a unit of each behaviour within groups; 0 where that is unsure."""
    right = traces.rollouts["correct"].to_numpy(float, na_value=np.nan)
    if groups.name in OUTCOMES or np.isnan(right).all():
        return np.full(excess.shape[1], np.nan)
    outcome = _excess(right[:, None], strata, groups.codes)[:, 0]
    squares = (excess**2).sum(axis=0) + 1e-12
    slope = outcome @ excess / squares
    error = np.sqrt((outcome**2).mean() / squares)
    return np.asarray(np.where(np.abs(slope) > 2 * error, slope, 0))


def _with_matters(finding: Finding, slope: float) -> Finding:
    assert finding.effect
    matters = float(slope * finding.effect.value)
    return replace(
        finding,
        strength=min(finding.strength + abs(np.nan_to_num(matters)), 1),
        columns={**finding.columns, "matters": matters},
    )
