"""Which rollouts of a study are compared, and within what."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cotgraph.data.arrays import Bools, Floats, Traces
from cotgraph.findings.behaviours import shows_reasoning
from cotgraph.findings.finding import Finding, Side
from cotgraph.findings.strata import Grouping, Strata
from cotgraph.findings.wording import notes
from cotgraph.findings.wording import phrases as wording
from cotgraph.progress import note
from cotgraph.stats.contrast import ENOUGH_PROBLEMS, Contrast, contrast
from cotgraph.stats.unpaired import unpaired_contrast

_AGREEING_OF_FEW = 0.8


@dataclass(frozen=True)
class Scope:
    traces: Traces
    strata: Strata
    unpaired: bool = False

    @classmethod
    def around(
        cls,
        traces: Traces,
        groups: Grouping,
        *,
        pool: bool,
        within: str | Sequence[str] | None,
        outcome: bool = False,
        unpaired: bool = False,
    ) -> "Scope":
        """Notes say what is held fixed, and who takes no part."""
        strata = Strata.around(traces, groups, pool=pool, within=within, outcome=outcome)
        if unpaired:
            as_one = replace(
                traces, rollouts=traces.rollouts.assign(graph="", problem="", prompt="")
            )
            across = Strata.around(as_one, groups, pool=pool, within=within, outcome=outcome)
            strata = replace(across, problems=strata.problems)
        for remark in strata.notes(groups.name):
            note(remark)
        if "problem" in strata.confounded:
            note(wording.try_unpaired())
        scope = cls(traces, strata, unpaired)
        if silent := int((~scope.shows_reasoning).sum()):
            note(notes.without_reasoning(silent))
        return scope

    def varies(self, outcome: Floats) -> Bools:
        """The rollouts of the strata in which an outcome has several values."""
        return np.asarray(pd.Series(outcome).groupby(self.strata.codes).transform("nunique") > 1)

    def note_problems(self, outcome: Floats) -> None:
        """Say so if the outcome varies within only some of the problems, or within few."""
        shared = len(np.unique(self.strata.problems[self.varies(outcome)]))
        if self.unpaired or not shared:
            return
        if shared < len(self.problem_names):
            note(wording.shared_problems(shared, len(self.problem_names)))
        if shared < ENOUGH_PROBLEMS:
            note(wording.few_problems(shared))

    @cached_property
    def shows_reasoning(self) -> Bools:
        return shows_reasoning(self.traces)

    @cached_property
    def problem_names(self) -> list[str]:
        rollouts = self.traces.rollouts
        names = rollouts["problem"].fillna(rollouts["graph"]).groupby(self.strata.problems).first()
        return names.tolist()

    @property
    def test(self) -> Callable[..., Contrast]:
        return unpaired_contrast if self.unpaired else contrast

    def contrast(self, values: Floats, side: Bools, other: Bools) -> Contrast:
        return self.test(values, side, other, self.strata.codes, self.strata.problems)

    def by_problem(self, test: Contrast, at: int = 0) -> dict[str, float]:
        effects = test.of_problems[:, at].tolist()
        return {
            name: effect
            for name, effect in zip(self.problem_names, effects, strict=True)
            if not np.isnan(effect)
        }

    def with_both(self, side: Bools, other: Bools) -> Bools:
        """The rollouts of the strata that hold both sides."""
        codes = self.strata.codes
        return np.asarray((np.bincount(codes, side) * np.bincount(codes, other) > 0)[codes])

    def widened(self, values: NDArray[Any], size: int, otherwise: float) -> NDArray[Any]:
        """An array over these rollouts as one over all `size` of the study."""
        whole = np.full(size, otherwise, values.dtype)
        whole[self.traces.rows] = values
        return whole

    def settled(self, finding: Finding) -> Finding:
        """A finding with the counts of only those rollouts that were compared, and its caveats."""
        assert finding.other is not None
        rows = self.traces.rows
        compared = rows[self.with_both(*(np.isin(rows, each.rollouts) for each in finding.sides))]
        side, other = (_among(each, compared) for each in finding.sides)
        remarks = finding.remarks
        if self.unpaired:
            remarks = (*remarks, wording.problems_differ())
        problems = len(finding.by_problem)
        # With too few problems to test over, most of them must agree.
        is_narrow = (
            problems < ENOUGH_PROBLEMS and finding.problems_agreeing < _AGREEING_OF_FEW * problems
        )
        return replace(
            finding,
            side=side,
            other=other,
            places=finding.places and finding.places.among(compared),
            remarks=remarks,
            significant=finding.significant and not is_narrow,
        )


def _among(side: Side, rollouts: NDArray[Any]) -> Side:
    kept = np.isin(side.rollouts, rollouts)
    return replace(side, rollouts=side.rollouts[kept], values=side.values[kept])
