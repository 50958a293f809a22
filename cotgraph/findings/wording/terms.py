"""The terms that all findings share: groups, outcomes, features, counts and intervals."""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from cotgraph import levels
from cotgraph.findings.finding import Feature, Finding, Group, Measure, Question, Side
from cotgraph.stats.contrast import ENOUGH_PROBLEMS
from cotgraph.stats.intervals import Interval
from cotgraph.text import counted, listed, percent, plain_text, shorten

_MOST_NAMED = 3
_LONGEST_NAME = 30
_LONGEST_QUOTE = 200
_LONGEST_EXAMPLE = 280
_IN_PART = {
    "response": " in the response",
    "call": " in a tool call",
    "result": " in a tool's result",
}


class Words(NamedTuple):
    """A finding in words. The claim stands alone, and each of the rest has a line."""

    claim: str
    example: str | None = None
    details: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [line for line in (self.claim, self.example, *self.details) if line]

    def __str__(self) -> str:
        return "\n".join(self.lines)


Wording: TypeAlias = Callable[[Finding], Words]

WORDINGS: dict[Question, Wording] = {}


def words_of(question: Question) -> Callable[[Wording], Wording]:
    """Name the function that words the findings of one question."""

    def register(function: Wording) -> Wording:
        WORDINGS[question] = function
        return function

    return register


def quoted(text: str) -> str:
    return f'"{shorten(plain_text(text), _LONGEST_QUOTE).rstrip(".,:;")}"'


def as_in(example: str | None, opening: str = "As in") -> str | None:
    """The line of an example, which is quoted as it was written."""
    if example is None:
        return None
    one_line = re.sub(r"\s*\n\s*", " ⏎ ", example.strip())
    return f'{opening}: "{shorten(one_line, _LONGEST_EXAMPLE)}"'


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def group(members: Group) -> str:
    """A group of rollouts, as the subject of a sentence but in lower case."""
    name, value = members.property, members.value
    if members.rest:
        if len(members.rest) > _MOST_NAMED or not all(
            len(each) <= _LONGEST_NAME for each in members.rest
        ):
            return "the others"
        names = listed(members.rest)
        return names if name == "model" else f"those with {name} = {names}"
    if name == "correct":
        return "right rollouts" if value == "true" else "wrong rollouts"
    if value == "true":
        return f"rollouts with {name}"
    if value == "false":
        return f"rollouts without {name}"
    if name == "model":
        return f"rollouts of {value}"
    if name == "answer":
        return f"rollouts that answer {value}"
    return f"rollouts with {name} = {value}"


def outcome(members: Group) -> str:
    """What the rollouts with an outcome do, after a plural subject."""
    name, value = members.property, members.value
    if name == "correct":
        return "end right" if value == "true" else "end wrong"
    if value == "true":
        return f"have {name}"
    if value == "false":
        return f"lack {name}"
    if name == "model":
        return f"are by {value}"
    if name == "answer":
        return f"answer {value}"
    return f"have {name} = {value}"


def predicate(feature: Feature) -> str:
    """What the rollouts with a feature do, after a plural subject."""
    if feature.is_expression:
        return f"write {feature.text}"
    where = _IN_PART.get(feature.part or "", "")
    if feature.level is levels.PHRASE:
        verb = "read" if feature.part == "result" else "say"
        return f'{verb} "{feature.text}"{where}'
    names = {"text": feature.text, "quoted": quoted(feature.text)}
    if feature.then is None:
        return feature.level.predicate.format(**names) + where
    if feature.level is levels.TOOL and feature.then.item == feature.item:
        return f"call {feature.text} twice in a row"
    then = {"then_text": feature.then.text, "then_quoted": quoted(feature.then.text)}
    return feature.level.transition.format(**names, **then)


def counts(hits: int, size: int) -> str:
    return f"{hits:,} of {size:,}"


def side_counts(side: Side) -> str:
    return counts(len(side.hits), len(side))


def figure(feature: Feature, side: Side, *, with_unit: bool = True) -> str:
    """What was measured on one side."""
    if feature.measure is Measure.PRESENCE:
        return side_counts(side)
    if not with_unit:
        return amount(side.mean)
    if feature.measure is Measure.MEAN:
        return f"{amount(side.mean)} {feature.unit}".rstrip() + " on average"
    unit = "in 100" if feature.unit == "steps" else f"{feature.unit} in 100 steps"
    return f"{amount(side.mean)} {unit}"


def figures(feature: Feature, first: Side, second: Side) -> str:
    return f"{figure(feature, first)}, against {figure(feature, second, with_unit=False)}"


def amount(value: float) -> str:
    """A number to two digits or more, which is 0 only if it is."""
    if abs(value) >= 10:
        return f"{value:,.0f}"
    if abs(value) >= 1:
        return f"{value:.1f}".removesuffix(".0")
    return f"{round(value, 9) + 0.0:.2g}"


def signed(value: float) -> str:
    return f"+{amount(value)}" if value > 0 else amount(value)


def gap(effect: Interval, *, points: bool = True, up: str = "gap", down: str = "gap") -> str:
    """An effect with its interval: "a gap of 73 points (95% interval 60 to 85)".

    An interval that holds zero is given with signs, as a size could not tell its ends apart.
    """
    unit = " points" if points else ""
    value, low, high = (100 * each if points else each for each in effect)
    if low < 0 < high:
        bounds = f"{signed(low)} to {signed(high)}"
        return f"a difference of {signed(value)}{unit} (95% interval {bounds})"
    near, far = sorted([abs(low), abs(high)])
    word = down if value < 0 else up
    return f"a {word} of {amount(abs(value))}{unit} (95% interval {amount(near)} to {amount(far)})"


def statistics(
    finding: Finding, effect: Interval, *, points: bool, up: str = "gap", down: str = "gap"
) -> str:
    """The line of an effect: its size, what was held fixed, and in how many problems it holds."""
    held = [name for name in finding.held if name != "problem" or not finding.by_problem]
    within = f", within each {listed(held)}" if held else ""
    line = f"{capital(gap(effect, points=points, up=up, down=down))}{within}."
    return f"{line} {breadth(finding)}" if finding.by_problem else line


def breadth(finding: Finding) -> str:
    problems = len(finding.by_problem)
    text = f"It holds in {finding.problems_agreeing:,} of {counted(problems, 'problem')}"
    if finding.problems_agreeing < problems:
        text += f", and the reverse in {finding.problems_opposed or 'none'}"
    if problems < ENOUGH_PROBLEMS:
        return f"{text}. That is too few for a general claim."
    if finding.significant and finding.problems_opposed >= finding.problems_agreeing:
        return f"{text}. So it rests on the problems where the gap is large."
    return f"{text}."


def agreement(share: float | None) -> str:
    if share is None:
        return "That wording is not known to fit its passages, so read them before you quote it."
    return f"That wording fits {percent(share)} of a sample of its passages, by a local check."


def cautions(finding: Finding) -> list[str]:
    """What a reader of the claim alone would get wrong."""
    lines = []
    feature = finding.feature
    if feature.level is levels.IDEA and not feature.is_expression:
        lines.append(agreement(feature.agreement))
    if feature.level is levels.ROLE:
        lines.append(
            "Steps get their roles from a word classifier, which is often wrong about one."
        )
    if finding.effect is not None and finding.other is not None:
        plain_difference = finding.side.mean - finding.other.mean
        if plain_difference * finding.effect.value < 0:
            lines.append("The plain figures point the other way, as they mix unlike rollouts.")
    return lines


def place(position: float) -> str:
    return f"about {max(5, 5 * round(20 * position))}% of the way in"
