"""The graders: each finds the answer that a response gives, or None."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import regex

from cotgraph.errors import InputError
from cotgraph.ingest.language import phrases, statements, units, values
from cotgraph.interface import option

Finder: TypeAlias = Callable[[str], str | None]
Grader: TypeAlias = str | Callable[[str], object]
"""A grader's name, or a function from a response to its answer or None."""

PATTERN_SECONDS = 5.0


def answer_finder(grader: Grader, expected: str | None) -> Finder:
    """The grader as a function. `expected` tells what kind of answer to look for, never which."""
    if callable(grader):
        return partial(_called, grader)
    if grader.startswith("regex:"):
        return partial(_called, _pattern(grader.removeprefix("regex:")))
    finders: dict[str, Finder] = {
        "auto": partial(_measured, _auto(expected), expected),
        "boxed": partial(_measured, _boxed, expected),
        "number": partial(_measured, _number, expected),
        "choice": _choice,
        "text": partial(_text, expected or "", lambda response: values.tidy(response) or None),
    }
    if grader not in finders:
        raise InputError(
            f"{option('grader')} is {', '.join(finders)} or regex:PATTERN, not {grader!r}."
        )
    return finders[grader]


def _auto(expected: str | None) -> Finder:
    if expected is None:
        return _anything
    gold = values.tidy(expected)
    if values.number(gold) is not None:
        return _number
    if values.choice(gold) and (gold.isupper() or gold.strip("()") in "abcd"):
        return _choice
    if gold.lower() in phrases.VERDICTS:
        return _verdict
    if values.has_words(gold) or gold.isalpha():
        return partial(_text, gold, partial(phrases.sole_words, like=gold))
    return _expression


def _measured(find: Finder, expected: str | None, response: str) -> str | None:
    answer = find(response)
    return answer and units.with_unit(answer, response, expected)


def _last_stated(response: str, read: Finder, otherwise: Finder) -> str | None:
    """The last statement that `read` understands, else what `otherwise` makes of the response."""
    declared = False
    for statement in statements.last_first(response):
        if statement.kind == "box":
            return _unboxed(statement.text, read)
        if statement.stance == "asserts" and (answer := read(statement.text)):
            return answer
        declared |= statement.kind == "label"
    # After "Answer: it cannot be known", a number from the working is not the answer.
    return None if declared else otherwise(response)


def _unboxed(text: str, read: Finder) -> str | None:
    letter = read is phrases.choice or (
        read is phrases.anything and values.choice(values.bare(text))
    )
    return (letter and phrases.choice(text)) or phrases.result(text) or None


def _boxed(response: str) -> str | None:
    boxes = statements.boxes(response)
    return (phrases.result(boxes[-1].text) or None) if boxes else None


def _number(response: str) -> str | None:
    return _last_stated(response, phrases.quantity, phrases.last_number)


def _expression(response: str) -> str | None:
    return _last_stated(response, phrases.quantity, phrases.last_expression)


def _choice(response: str) -> str | None:
    return _last_stated(response, phrases.choice, phrases.sole_choice)


def _verdict(response: str) -> str | None:
    return _last_stated(response, phrases.verdict, phrases.sole_verdict)


def _anything(response: str) -> str | None:
    return _last_stated(response, phrases.anything, phrases.lone_value)


def _text(gold: str, otherwise: Finder, response: str) -> str | None:
    return _last_stated(response, partial(phrases.few_words, like=gold), otherwise)


def _called(function: Callable[[str], object], response: str) -> str | None:
    answer = function(response)
    return None if answer is None else str(answer).strip() or None


def _pattern(source: str) -> Finder:
    named = option("grader", f"regex:{source}")
    try:
        pattern = regex.compile(source)
    except regex.error as error:
        raise InputError(f"{named} is not a regular expression: {error}.") from None

    def find(response: str) -> str | None:
        try:
            last = deque(pattern.finditer(response, timeout=PATTERN_SECONDS), maxlen=1)
        except TimeoutError:
            raise InputError(f"{named} takes too long. Simplify it.") from None
        groups = (last[0].groups() or (last[0][0],)) if last else ()
        return next((group for group in groups if group is not None), None)

    return find
