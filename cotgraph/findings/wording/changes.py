"""The words of a run's changes."""

from collections.abc import Sequence

from cotgraph import levels
from cotgraph.findings.finding import Finding, Measure, Period, Question, is_outcome
from cotgraph.findings.wording import terms
from cotgraph.findings.wording.claims import comparative
from cotgraph.findings.wording.terms import Words, words_of
from cotgraph.notes import wording
from cotgraph.text import counted, percent, some

_FEW_A_TIME = 20
_LARGE = 0.2
_HARDLY = 0.1
"""What is under this share of the other side's rate counts as not done."""


@words_of(Question.CHANGE)
def change(finding: Finding) -> Words:
    period, effect = finding.period, finding.effect
    assert period and effect
    subject = f"rollouts of {period.model}" if period.model else "rollouts"
    when = f"gradually, {between(period)}" if period.is_gradual else between(period)
    move = f"{_outcome(finding)}{subject} {_move(finding)}"
    claim = f"{terms.capital(when)}, {move}: {_figures(finding)}."
    points = finding.feature.measure is Measure.PRESENCE
    statistics = terms.statistics(finding, effect, points=points, up="rise", down="fall")
    if not period.has_same_problems:
        statistics += " The problems differ too."
    details = [statistics, *terms.cautions(finding)]
    if lacking := finding.columns.get("without_part"):
        details.append(
            f"It is not counted in {counted(lacking, 'rollout')} with no {finding.feature.part}."
        )
    if (period.earliest, period.latest) != (period.before, period.after):
        details.append(
            f"Its date is unsure: it lies between {period.earliest} and {period.latest}."
        )
    if period.undone:
        details.append(
            f"It {'falls' if finding.rises else 'rises'} again {between(period.undone)}."
        )
    return Words(claim, details=tuple(details))


def _outcome(change: Finding) -> str:
    """A large move of accuracy or of a reward at the same time opens the claim."""
    assert change.period
    for each in change.along:
        assert each.period
        is_same_time = between(each.period) == between(change.period)
        if is_outcome(each.feature) and is_same_time and each.strength >= _LARGE:
            show = percent if each.feature.measure is Measure.PRESENCE else terms.amount
            after, before = (show(side.mean) for side in each.sides)
            turn = "rises" if each.rises else "falls"
            return f"{_name(each)} {turn} from {before} to {after}, and "
    return ""


def _name(outcome: Finding) -> str:
    return "accuracy" if outcome.feature.level is levels.ACCURACY else outcome.feature.text


def meanwhile(finding: Finding) -> str:
    """The line of what moves along with a change."""
    return " ".join(
        [f"Meanwhile they {_move(finding)}: {_figures(finding)}.", *map(str, finding.remarks)]
    )


def between(period: Period) -> str:
    name = "steps" if period.is_checkpoint else period.over
    return f"between {name} {period.before} and {period.after}"


def _move(finding: Finding) -> str:
    """That a thing is said in the reasoning, and not only done, is worth saying outright."""
    feature = finding.feature
    is_thought = feature.level is levels.PHRASE and feature.part == "reasoning"
    return f"{_verb(finding)} in the reasoning" if is_thought else _verb(finding)


def _verb(finding: Finding) -> str:
    after, before = finding.sides
    if finding.period and finding.period.is_return:
        return f"once again {comparative(finding.feature, more=finding.rises)}"
    if finding.feature.level is levels.PHRASE:
        if before.mean <= _HARDLY * after.mean:
            return f"begin to {terms.predicate(finding.feature)}"
        if after.mean <= _HARDLY * before.mean:
            return f"mostly cease to {terms.predicate(finding.feature)}"
    return comparative(finding.feature, more=finding.rises)


def _figures(finding: Finding) -> str:
    period = finding.period
    assert period
    after, before = finding.sides
    return (
        f"{terms.figure(finding.feature, after)} at {_range(period.after, period.last)}, against "
        f"{terms.figure(finding.feature, before, with_unit=False)} at {_range(period.first, period.before)}"
    )


def _range(first: object, last: object) -> str:
    return str(first) if first == last else f"{first} to {last}"


def _of(model: str | None) -> str:
    return f" of {model}" if model else ""


@wording
def comes_before(outcome: Finding) -> str:
    assert outcome.period
    turn = "rise" if outcome.rises else "fall"
    return (
        f"This comes before the main {turn} in {_name(outcome)}, {between(outcome.period)}. "
        "That does not make it the cause."
    )


@wording
def comes_after(earlier: Finding) -> str:
    assert earlier.period
    return f"Before this, {between(earlier.period)}, they {_move(earlier)}."


@wording
def other_problems(model: str | None, over: str) -> str:
    return (
        f"The problems{_of(model)} differ from one {over} to the next. So the problem is the unit, "
        "and a phrase is not counted in a rollout whose own prompt holds it."
    )


@wording
def topics_drift(model: str | None, is_settled: bool) -> str:
    text = (
        f"The prompts{_of(model)} change over the run, so rollouts are compared only among like "
        "prompts. A change that comes exactly with a new kind of prompt cannot be seen."
    )
    if is_settled:
        return text
    return (
        f"{text} Even like prompts change somewhat, so read a change's passages with their prompts."
    )


@wording
def no_change(model: str | None, times: int, rollouts: int) -> str:
    among = counted(rollouts, "rollout") + _of(model)
    text = f"Nothing changes by more than chance would, in {among}."
    if rollouts >= _FEW_A_TIME * times:
        return text
    each = counted(round(rollouts / times), "rollout")
    return f"{text} With about {each} at a time, only a large and lasting change would show."


@wording
def one_time_only(model: str, over: str) -> str:
    return f"{model} has one {over} only, and is left out."


@wording
def unordered_values(count: int, over: str, values: Sequence[str]) -> str:
    return (
        f"Left out, as their {over} is no number ({some(values, 5)}): {counted(count, 'rollout')}."
    )
