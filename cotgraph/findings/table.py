"""Findings as the rows of a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Traces
from cotgraph.data.tables import from_rows
from cotgraph.findings.finding import Finding, Group
from cotgraph.findings.wording import words


class FindingTable(pd.DataFrame):
    """A DataFrame that keeps its evidence: `records[i]` is the `Finding` of row `i`.

    A table that is made from it, as by a filter, is a plain DataFrame with the same index.
    """

    _metadata = ["records"]  # noqa: RUF012  pandas's own way to declare an attribute.
    records: list[Finding]

    @property
    def leading(self) -> list[Finding]:
        """The records that are worth a sentence, best first."""
        return [finding for finding in self.records if finding.leads]


def finding_table(
    findings: Sequence[Finding], columns: Iterable[str], traces: Traces, *, word_all: bool = True
) -> FindingTable:
    """`traces` are the whole graph's or study's. Without `word_all`, only what is significant is worded."""
    names = list(columns)
    rollouts = rollout_names(traces)
    rows = []
    for finding in findings:
        row = _cells(finding)
        if "examples" in names:
            row["examples"] = rollouts[finding.examples].tolist()
        if finding.effect is None or not np.isnan(finding.effect.value):
            row["finding"] = str(words(finding)) if word_all or finding.significant else None
        rows.append(row | dict(finding.columns))
    table = FindingTable(from_rows(rows, names))
    if "significant" in names:
        table["significant"] = table["significant"].astype(bool)
    table.records = list(findings)
    return table


def rollout_names(traces: Traces) -> np.ndarray[Any, Any]:
    """How a table names each rollout: by its ordinal, and in a study by its graph and its ordinal."""
    is_study = "graph" in traces.rollouts
    return traces.rollouts[["graph", "ordinal"] if is_study else "ordinal"].to_numpy()


def _cells(finding: Finding) -> dict[str, Any]:
    feature, same_as = finding.feature, finding.same_as
    effect, low, high = finding.effect or (np.nan, np.nan, np.nan)
    return {
        "level": feature.level_name,
        "item": feature.item_name,
        "text": feature.title,
        "part": feature.part,
        "agreement": feature.agreement,
        "kind": feature.kind.value,
        "measure": feature.measure.value,
        "example": finding.example,
        "group": finding.side.group and finding.side.group.value,
        "outcome": finding.outcome and _outcome_cell(finding.outcome),
        "effect": effect,
        "low": low,
        "high": high,
        "p": finding.p,
        "q": finding.q,
        "significant": finding.significant,
        "same_as": same_as and f"{same_as.level_name} {same_as.item_name}",
        "by_problem": finding.by_problem,
        "problems": len(finding.by_problem),
        "problems_agreeing": finding.problems_agreeing,
        "problems_opposed": finding.problems_opposed,
    }


def _outcome_cell(outcome: Group) -> str:
    return outcome.property if outcome.value is None else f"{outcome.property} = {outcome.value}"
