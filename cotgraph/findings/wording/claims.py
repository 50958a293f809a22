"""The claims of differences between groups, of what goes with an outcome, and of leanings."""

from cotgraph import levels
from cotgraph.findings.finding import Feature, Finding, Measure, Question
from cotgraph.findings.wording import terms
from cotgraph.findings.wording.terms import Words, words_of
from cotgraph.text import counted, percent

_AT_THE_END = 0.99


@words_of(Question.COMPARE)
def difference(finding: Finding) -> Words:
    side, other, effect = finding.side, finding.other, finding.effect
    assert side.group and other is not None and other.group and effect
    subject = side.group
    rest = other.group
    if finding.is_turned:
        side, other = other, side
        subject, rest = rest, subject
        effect = effect.reversed()
    feature = finding.feature
    claim = (
        f"{terms.capital(terms.group(subject))} {comparative(feature, more=effect.value >= 0)}: "
        f"{terms.figures(feature, side, other)} for {terms.group(rest)}."
    )
    statistics = terms.statistics(finding, effect, points=feature.measure is Measure.PRESENCE)
    example = None if effect.value >= 0 else terms.as_in(finding.example, "As the others do in")
    return Words(_hedged(finding, claim), example, (*terms.cautions(finding), statistics))


def comparative(feature: Feature, *, more: bool) -> str:
    """What rollouts with more, or less, of a feature do."""
    word = "more" if more else "less"
    if feature.measure is Measure.PRESENCE:
        return f"{word} often {terms.predicate(feature)}"
    if feature.level is levels.LENGTH and feature.part:
        return f"give a {'longer' if more else 'shorter'} {feature.part}"
    if feature.level is levels.LENGTH:
        return "are longer" if more else "are shorter"
    if feature.level is levels.PROPERTY:
        return f"have a {'higher' if more else 'lower'} {feature.text}"
    if feature.level is levels.LEANING and feature.measure is Measure.MEAN:
        return f"settle on their answer {'later' if more else 'earlier'}"
    if feature.measure is Measure.RATE and feature.unit == "steps":
        return f"{terms.predicate(feature)} in {'more' if more else 'fewer'} of their steps"
    return f"{terms.predicate(feature)} {word}"


@words_of(Question.WHY)
def association(finding: Finding) -> Words:
    subject = f"Rollouts that {terms.predicate(finding.feature)}"
    return _on_outcome(finding, subject, "that do not")


@words_of(Question.FORK)
def fork(finding: Finding) -> Words:
    node = finding.feature
    assert node.then
    subject = (
        f"After {terms.quoted(node.text)}, rollouts that go on to {terms.quoted(node.then.text)}"
    )
    return _on_outcome(finding, subject, "after others")


def _on_outcome(finding: Finding, subject: str, others: str) -> Words:
    side, other, effect, outcome = finding.side, finding.other, finding.effect, finding.outcome
    assert other is not None and effect and outcome
    is_mean = outcome.value is None
    if is_mean:
        height = "higher" if effect.value > 0 else "lower"
        claim = (
            f"{subject} have a {height} {outcome.property}: {terms.amount(side.mean)} on average "
            f"in {len(side):,}, against {terms.amount(other.mean)} in {len(other):,} {others}."
        )
    else:
        often = "more often" if effect.value > 0 else "less often"
        claim = (
            f"{subject} {terms.outcome(outcome)} {often}: {terms.side_counts(side)}, "
            f"against {terms.side_counts(other)} {others}."
        )
    statistics = terms.statistics(finding, effect, points=not is_mean)
    return Words(_hedged(finding, claim), details=(*terms.cautions(finding), statistics))


def _hedged(finding: Finding, claim: str) -> str:
    return claim if finding.significant else f"Not significant, and may be chance: {claim}"


@words_of(Question.CHANGES_OF_MIND)
def changes_of_mind(finding: Finding) -> Words:
    side = finding.side
    members = terms.group(side.group) if side.group else "rollouts"
    changing = len(side.hits)
    change = "changes its mind" if changing == 1 else "change their mind"
    settled = finding.columns["settled"]
    if settled < _AT_THE_END:
        when = f"Half have settled by {percent(settled)} of their reasoning."
    else:
        when = "Most settle only at the end."
    claim = f"Of the {len(side):,} {members} that put an answer forward, {changing:,} {change}."
    return Words(claim, details=(when,))


@words_of(Question.LATE_TURN)
def late_turn(finding: Finding) -> Words:
    side, outcome = finding.side, finding.outcome
    assert outcome
    members = (
        f"{len(side):,} {terms.group(side.group)}" if side.group else counted(len(side), "rollout")
    )
    leaning = finding.feature.text
    if finding.columns["is_right"]:
        leaning += " (the right answer)"
    turning = len(side.hits)
    return Words(
        f"At {percent(finding.columns['position'])} of their reasoning, {members} lean to {leaning}, "
        f"and {turning or 'none'} of them {'ends' if turning == 1 else 'end'} on {outcome.value}."
    )
