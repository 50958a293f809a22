"""Whether a difference in a graph is of substance, and whether two differences mark the same steps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Bools, GraphTraces, Ints
from cotgraph.findings.finding import Feature, Finding, Kind
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.ingest.language.content import has_content, has_formula
from cotgraph.ingest.language.expressions import expressions
from cotgraph.levels import Level

_MOSTLY_ANSWERS = 0.8
_SHARED_STEPS = 0.3
_WITHOUT_RESULT_WEIGHT = 0.7
_EXPRESSION_WEIGHT = 1.3
"""An expression is exact, where a cluster of formulas may be a way of setting them out."""


class Substance:
    """Judges the differences of one comparison. With no `inputs`, it knows no other wordings."""

    def __init__(
        self, findings: Sequence[Finding], traces: GraphTraces, inputs: IdeaInputs | None
    ) -> None:
        self._traces = traces
        self._inputs = inputs
        self._roles = traces.clusters["role"].tolist()
        self._texts = traces.clusters["text"].tolist()
        answers = (traces.clusters["role"] == "answer").to_numpy()[traces.paths.items]
        self._answers_in_theme = pd.Series(answers).groupby(traces.labels("theme").items).mean()
        self._steps_of = cache(self._marked_steps)
        self._idea_effects: dict[int, float] = {}
        self._expression_effects: dict[str, float] = {}
        for finding in findings:
            if finding.feature.level is levels.IDEA and finding.effect:
                self._idea_effects[int(finding.feature.item)] = finding.effect.value
                if finding.feature.is_expression:
                    self._expression_effects[finding.feature.text] = finding.effect.value
        if inputs:
            self._wordings = inputs.wordings
            self._number_of_text = {text: at for at, text in enumerate(inputs.steps.texts)}
            self._widest = _widest_ideas(inputs, list(self._idea_effects))

    def judged(self, finding: Finding) -> Finding:
        """The finding with its kind, and with less strength if it quotes no result."""
        feature = finding.feature
        effect = finding.effect.value if finding.effect else 0.0
        kinds = {Kind.SUBSTANCE}
        if not feature.is_expression:
            kinds.add(self._kind(feature.level, feature.item, effect))
        if feature.then is not None:
            kinds.add(self._kind(feature.level, feature.then.item, effect))
        kind = next(each for each in (Kind.ANSWER, Kind.WORDING, Kind.SUBSTANCE) if each in kinds)
        strength = finding.strength * self._weight(feature)
        return replace(finding, feature=replace(feature, kind=kind), strength=strength)

    def mark_the_same_steps(self, finding: Finding, leader: Finding) -> bool:
        first = finding.feature
        second = leader.feature
        # Two expressions often stand in one step, and still are two things unless one holds the other.
        is_nested = first.text in second.text or second.text in first.text
        if first.is_expression and second.is_expression and not is_nested:
            return False
        own = self._steps_of(first)
        theirs = self._steps_of(second)
        if own is None or theirs is None:
            return False
        fewer = min(np.count_nonzero(own), np.count_nonzero(theirs))
        return bool(np.count_nonzero(own & theirs) >= _SHARED_STEPS * fewer)

    def _marked_steps(self, feature: Feature) -> Bools | None:
        if feature.level is levels.CLUSTER and feature.then is None:
            return np.asarray(self._traces.paths.items == int(feature.item))
        if feature.level is levels.IDEA and self._inputs:
            ideas = self._inputs.ideas
            members = ideas.members[ideas.row(int(feature.item))]
            return np.isin(self._wordings.items, members, kind="table")
        return None

    def _weight(self, feature: Feature) -> float:
        is_quoted = feature.level in (levels.CLUSTER, levels.IDEA) and feature.then is None
        if not (is_quoted and self._inputs):
            return 1
        weight = 1 if has_formula(feature.text) else _WITHOUT_RESULT_WEIGHT
        return weight * _EXPRESSION_WEIGHT if feature.is_expression else weight

    def _kind(self, level: Level, item: str, effect: float) -> Kind:
        if level is levels.THEME:
            is_answer = self._answers_in_theme.get(int(item), 0) > _MOSTLY_ANSWERS
            return Kind.ANSWER if is_answer else Kind.SUBSTANCE
        if level is levels.CLUSTER:
            return self._kind_of_cluster(int(item), effect)
        if level is levels.IDEA and self._inputs:
            ideas = self._inputs.ideas
            return self._kind_of_text(self._inputs, ideas.names[ideas.row(int(item))], effect)
        return Kind.ANSWER if level is levels.ROLE and item == "answer" else Kind.SUBSTANCE

    def _kind_of_cluster(self, cluster: int, effect: float) -> Kind:
        if self._roles[cluster] == "answer":
            return Kind.ANSWER
        if self._roles[cluster] == "restatement":
            return Kind.WORDING
        text = self._texts[cluster]
        if self._inputs:
            return self._kind_of_text(self._inputs, self._number_of_text[text], effect)
        return Kind.SUBSTANCE if has_content(text) else Kind.WORDING

    def _kind_of_text(self, inputs: IdeaInputs, text: int, effect: float) -> Kind:
        if inputs.ideas.states_answer[text]:
            return Kind.ANSWER
        if not inputs.ideas.has_content[text]:
            return Kind.WORDING
        # The other group says the same in other words if it writes the same expressions, or if the
        # widest idea around the text hardly differs.
        written = expressions(inputs.steps.texts[text])
        wider = [
            self._expression_effects[each] for each in written if each in self._expression_effects
        ]
        wider = wider[-2:] or [self._idea_effects.get(self._widest[text], effect)]
        holds_more_widely = np.min(np.sign(effect) * np.array(wider)) >= abs(effect) / 2
        return Kind.SUBSTANCE if holds_more_widely else Kind.WORDING


def _widest_ideas(inputs: IdeaInputs, tested: list[int]) -> Ints:
    """For each text, the tested idea with the most texts that holds it, or -1."""
    ideas = inputs.ideas
    widest = np.full(len(inputs.steps.texts), -1)
    rows = np.flatnonzero(np.isin(ideas.ids, tested) & ~ideas.is_expression)
    for row in rows[np.argsort(ideas.members.lengths[rows], kind="stable")]:
        widest[ideas.members[row]] = ideas.ids[row]
    return widest
