"""How groups differ across the problems of a study."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Floats, Ints, Traces
from cotgraph.findings.behaviours import behaviours
from cotgraph.findings.differences import candidate_groups, differences, with_significance
from cotgraph.findings.finding import Finding
from cotgraph.findings.ranking import ranked
from cotgraph.findings.strata import OUTCOMES, Grouping, tested_groups
from cotgraph.findings.study.phrases import Texts, phrases_of_groups
from cotgraph.findings.study.scope import Scope
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.stats.strata import crossed

COLUMNS = [
    *("group", "effect", "low", "high", "q", "significant"),
    *("problems", "problems_agreeing", "problems_opposed", "matters"),
    *("kind", "measure", "same_as", "finding", "by_problem", "examples"),
    *("part", "example", "lead"),
]
_ALIKE = 0.7
_ACCURACIES_FIRST = 2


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
    measured = behaviours(traces, by)
    findings = differences(
        traces, measured, groups, tested, strata, scope.problem_names, scope.test
    )
    findings = [finding for finding in findings if not np.isnan(finding.p)]
    if findings:
        findings = [scope.settled(each) for each in with_significance(findings, _weights(findings))]

    cells = np.zeros_like(tested.codes) if by in OUTCOMES else tested.codes
    values = np.column_stack([each.values for each in measured])
    within_problems = crossed(strata.codes, strata.problems)
    excess = _excess(values, within_problems, cells)
    column_of = {behaviour.feature: at for at, behaviour in enumerate(measured)}
    slopes = _accuracy_slopes(excess, traces, within_problems, tested)
    findings = [_with_matters(each, slopes[column_of[each.feature]]) for each in findings]
    if texts is not None:
        findings += phrases_of_groups(texts, scope, groups, tested, candidate_groups(tested))
    directions = excess / (np.linalg.norm(excess, axis=0) + 1e-12)

    def vary_together(finding: Finding, leader: Finding) -> bool:
        if finding.feature not in column_of or leader.feature not in column_of:
            return False
        own, theirs = (directions[:, column_of[each.feature]] for each in (finding, leader))
        return bool(own @ theirs > _ALIKE)

    accuracies = [each for each in findings if each.feature.item == "correct"]
    clearest = sorted(accuracies, key=lambda each: each.p)[:_ACCURACIES_FIRST]
    return ranked(findings, alike=vary_together, first=clearest.__contains__)


def _weights(findings: Sequence[Finding]) -> Floats:
    """Accuracy and the user's own tags are what a study is for, so half of the error rate is theirs."""
    asked = np.array(
        [each.feature.level is levels.TAG or each.feature.item == "correct" for each in findings]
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
