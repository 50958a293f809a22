"""How the rollouts of a study end, and whether that goes with something that they do."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, Ints, Traces
from cotgraph.findings.finding import Group
from cotgraph.findings.phrases.kinds import names_answer
from cotgraph.findings.strata import Grouping, quantity
from cotgraph.findings.study.scope import Scope
from cotgraph.stats.contrast import contrast
from cotgraph.stats.intervals import ALPHA, Interval
from cotgraph.stats.strata import crossed
from cotgraph.stats.unpaired import unpaired_contrast

_SENTENCE_END = re.compile(r"\s*\n\s*|(?<=[.?!])\s+|(?<=[。？！])")
_MOST_OPTIONS = 6
_CLEAR = ALPHA / 10
"""This is asked of about ten findings at a time."""


@dataclass(frozen=True)
class Outcome:
    """Something to explain: whether each rollout has a value of a property, or the property's number."""

    name: Group
    values: Floats

    @property
    def most(self) -> float:
        """The largest difference that is possible."""
        return 1.0 if self.name.value is not None else np.inf

    @classmethod
    def of(cls, groups: Grouping, group: int) -> "Outcome":
        values = np.where(groups.codes >= 0, groups.codes == group, np.nan)
        return cls(Group(groups.name, groups.values[group]), values)


def shared_answers(traces: Traces) -> list[Outcome]:
    """Each answer, if all problems choose among the same few, as with A and B, or yes and no."""
    answers = traces.rollouts["answer"]
    options = answers.value_counts().head(_MOST_OPTIONS)
    options = options[options > 0.02 * answers.count()]
    if not options.sum() > 0.95 * answers.count() > len(answers) / 2:
        return []
    problems = traces.rollouts["graph"].groupby(answers).nunique()[options.index]
    if problems.sum() < 1.2 * traces.rollouts["graph"].nunique() or problems.min() < 2:
        return []
    return [
        Outcome(Group("answer", option), np.where(answers.notna(), answers == option, np.nan))
        for option in sorted(options.index)
    ]


class Hinted(NamedTuple):
    values: Floats
    """Whether each rollout's answer is named by a sentence that only some of its problem's prompts have."""
    example: str


def hinted_answers(traces: Traces, problems: Ints) -> Hinted | None:
    """Who gives the answer of a hint, whether or not their own prompt has that hint."""
    rollouts = traces.rollouts[["prompt", "answer"]].assign(problem=problems)
    prompts = rollouts[["problem", "prompt"]].dropna().drop_duplicates()
    hints: dict[object, list[str]] = {}
    for problem, own in prompts[prompts.duplicated("problem", keep=False)].groupby("problem"):
        sentences = [set(_SENTENCE_END.split(prompt)) for prompt in own["prompt"]]
        hints[problem] = sorted(set.union(*sentences) - set.intersection(*sentences))
    pairs = list(zip(problems.tolist(), rollouts["answer"], strict=True))
    naming = {}
    for problem, answer in dict.fromkeys(pairs):
        for hint in hints.get(problem, []) if isinstance(answer, str) else []:
            if names_answer(hint, answer):
                naming[problem, answer] = hint
    if not naming:
        return None
    is_known = rollouts["answer"].notna() & rollouts["problem"].isin(hints)
    values = np.where(is_known, [pair in naming for pair in pairs], np.nan)
    return Hinted(
        values, Counter(naming[pair] for pair in pairs if pair in naming).most_common(1)[0][0]
    )


def outcomes_beside(traces: Traces, by: str) -> list[Outcome]:
    """Accuracy or else the reward, and then the shared answers."""
    found = []
    if "correct" in traces.properties:
        right = traces.rollouts["correct"].to_numpy(float, na_value=np.nan)
        found.append(Outcome(Group("correct", "true"), right))
    elif by != "reward" and (reward := quantity(traces, "reward")) is not None:
        found.append(Outcome(Group("reward"), reward))
    return found + shared_answers(traces)


class Accompanying(NamedTuple):
    outcome: Group
    effect: Interval
    is_relative: bool
    """Each rollout's outcome is taken less that of the other groups on its problem."""
    is_clear: bool


def accompanying(
    outcomes: list[Outcome], has: Floats, these: Bools, scope: Scope, groups: Grouping
) -> Accompanying | None:
    """How these rollouts end if they have something, against those of their problem and group that lack it.

    It is the first outcome, unless only another clearly differs. Where groups have one rollout a
    problem, the other groups' rollouts stand for how hard the problem is.
    """
    if not outcomes:
        return None
    strata = scope.strata
    values = np.column_stack([each.values for each in outcomes])
    sides = these & (has == 1), these & (has == 0)
    cells = crossed(crossed(strata.codes, strata.problems), groups.codes + 1)
    is_relative = bool(np.bincount(cells)[cells[these]].max() == 1) and not scope.unpaired
    if is_relative:
        others = pd.DataFrame(np.where(these[:, None], np.nan, values))
        values = values - others.groupby(strata.codes).transform("mean").to_numpy()
        test = unpaired_contrast(values, *sides, groups.codes + 1, strata.problems)
    else:
        test = contrast(values, *sides, cells, strata.problems)
    p = np.nan_to_num(test.p, nan=2)
    at = int(p.argmin()) if p[0] > ALPHA > p.min() * len(outcomes) else 0
    if p[at] > 1:
        return None
    most = outcomes[at].most
    effect = Interval(*np.round(test.interval(at), 9).tolist()).clipped(-most, most)
    return Accompanying(outcomes[at].name, effect, is_relative, bool(p[at] < _CLEAR))
