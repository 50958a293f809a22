"""Which findings come first, and which only say what an earlier one does."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from cotgraph import levels
from cotgraph.data.arrays import Ints
from cotgraph.findings.finding import Feature, Finding, Kind, Measure, Question
from cotgraph.findings.wording.notes import same_as_tags
from cotgraph.stats.intervals import Interval

Alike: TypeAlias = Callable[[Finding, Finding], bool]

MOST_LEADERS = 40
_MOST_FOLDED = 600
_SAME_ROLLOUTS = 0.9
_WHOLE_GROUP = 0.85
_TRANSITION_WEIGHT = 0.4
"""A transition is harder to picture than what it leads to, and mostly follows from that."""
_REPEAT_WEIGHT = 0.85


def strength(effect: Interval, measure: Measure, spread: float = np.nan) -> float:
    """The least that an effect is likely to be, on one scale for shares and for other numbers.

    `spread` is the standard deviation of a rate or a mean.
    """
    size = effect.least_size or abs(effect.value) / 100
    if measure is not Measure.PRESENCE:
        size = 0.5 * np.tanh(size / spread) if spread > 0 else 0
    return float(np.nan_to_num(size))


def ranked(
    findings: Sequence[Finding],
    *,
    alike: Alike | None = None,
    first: Callable[[Finding], bool] | None = None,
    checked: Callable[[Finding], Finding] | None = None,
) -> list[Finding]:
    """The findings in order: those that lead, the other significant ones, and then the rest.

    Args:
        findings: In any order.
        alike: Whether a finding says the same as a better one, for a reason that only the caller sees.
        first: Which significant findings go before all others.
        checked: A costly last check of a finding that would lead, which may reword or demote it.
    """

    def order(finding: Finding) -> tuple[bool, bool, float]:
        is_substance = finding.feature.kind is Kind.SUBSTANCE
        return not finding.significant, not is_substance, -merit(finding)

    pinned: list[Finding] = []
    leaders: list[Finding] = []
    rest: list[Finding] = []
    for at, finding in enumerate(sorted(_with_tags_in_phrases(findings), key=order)):
        if finding.significant and first is not None and first(finding):
            pinned.append(finding)
            continue
        if finding.leads and finding.feature.kind is Kind.SUBSTANCE and at < _MOST_FOLDED:
            finding = _folded(finding, leaders, alike)
            if finding.leads and checked is not None:
                finding = checked(finding)
            if finding.leads and len(leaders) < MOST_LEADERS:
                leaders.append(finding)
                continue
        rest.append(finding)
    rest.sort(key=lambda finding: (not finding.leads, *order(finding)))
    return [*pinned, *_in_turns(leaders), *rest]


def merit(finding: Finding) -> float:
    """Its strength, times how much its level tells."""
    feature = finding.feature
    is_transition = feature.then is not None and feature.level.label is not None
    weight = _TRANSITION_WEIGHT if is_transition else feature.level.weight
    return round(weight * finding.strength, 9)


def _with_tags_in_phrases(findings: Sequence[Finding]) -> list[Finding]:
    """A phrase that was kept as a tag is no second witness to itself. Its finding names the tag."""
    phrases = [each for each in findings if each.leads and each.feature.level is levels.PHRASE]
    phrases.sort(key=merit, reverse=True)
    phrase_of: dict[str, Finding] = {}
    for tag in findings:
        if tag.feature.level is levels.TAG and tag.feature.measure is Measure.PRESENCE:
            for phrase in phrases:
                if np.array_equal(_having(tag), _having(phrase)):
                    phrase_of.setdefault(tag.feature.item, phrase)

    def told_once(finding: Finding) -> Finding:
        if finding.feature.level is levels.TAG and finding.feature.item in phrase_of:
            return replace(finding, same_as=phrase_of[finding.feature.item].feature)
        if names := [name for name, phrase in phrase_of.items() if phrase is finding]:
            return replace(finding, remarks=(*finding.remarks, same_as_tags(names)))
        return finding

    return [told_once(finding) for finding in findings]


def _having(finding: Finding) -> Ints:
    return finding.side.rollouts if finding.question is Question.WHY else finding.hits


def _in_turns(leaders: list[Finding]) -> list[Finding]:
    """The groups take turns, so that the first findings show what each does in the other's place."""
    before: Counter[object] = Counter()
    merits = []
    for finding in leaders:
        group = finding.favoured.group
        merits.append(merit(finding) * _REPEAT_WEIGHT ** before[group])
        before[group] += 1
    return [leaders[at] for at in np.argsort(-np.array(merits), kind="stable")]


def _folded(finding: Finding, leaders: Sequence[Finding], alike: Alike | None) -> Finding:
    for leader in leaders:
        if _same_thing(finding.feature, leader.feature):
            return replace(finding, same_as=leader.feature)
        if finding.favoured.group != leader.favoured.group:
            continue
        if _same_rollouts(finding, leader) or (alike is not None and alike(finding, leader)):
            return replace(finding, same_as=leader.feature)
    return finding


def _same_thing(feature: Feature, leader: Feature) -> bool:
    """It is the leader by another measure, or a way into or out of it."""
    if feature.level != leader.level or feature.part != leader.part:
        return False
    if (feature.item, feature.then) == (leader.item, leader.then):
        return True
    if feature.then is None or leader.then is not None or feature.level is levels.TOOL:
        return False
    return leader.item in (feature.item, feature.then.item)


def _same_rollouts(finding: Finding, leader: Finding) -> bool:
    """Two things that a whole group does need have no more in common than the group."""
    if {finding.feature.measure, leader.feature.measure} != {Measure.PRESENCE}:
        return False
    if finding.favoured.mean > _WHOLE_GROUP:
        return False
    own = finding.hits
    theirs = leader.hits
    if min(len(own), len(theirs)) < _SAME_ROLLOUTS * max(len(own), len(theirs)):
        return False
    both = len(np.intersect1d(own, theirs, assume_unique=True))
    return both >= _SAME_ROLLOUTS * (len(own) + len(theirs) - both)
