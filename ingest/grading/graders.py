"""The graders: each finds the answer that a response gives, and says by which rule."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import regex

from cotgraph.errors import InputError
from cotgraph.ingest.language import json_replies, literals, phrases, statements, units, values
from cotgraph.interface import option

Reader: TypeAlias = Callable[[str], str | None]
Grader: TypeAlias = str | Callable[[str], object]
"""A grader's name, or a function from a response to its answer or None."""

PATTERN_SECONDS = 5.0
RULES = {
    "json": "a JSON object's answer",
    "box": "a box",
    "label": '"Answer:"',
    "sentence": '"the answer is"',
    "grader": "your grader",
    "whole": "the whole response",
    "rival": "the last of several stated answers",
    "guess": "the last value, with no answer stated",
}
"""How an answer is found, from the surest rule to the least sure."""


class Found(NamedTuple):
    answer: str
    rule: str


Finder: TypeAlias = Callable[[str], Found | None]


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
        return partial(_last_stated, phrases.anything, phrases.lone_value)
    gold = values.tidy(expected)
    if literals.is_program_value(expected):
        return partial(_last_stated, phrases.program_value, phrases.lone_program_value)
    if values.number(gold) is not None:
        return _number
    if values.choices(gold):
        return partial(
            _last_stated, phrases.choices, lambda response: values.choices(values.bare(response))
        )
    if values.choice(gold) and (gold.isupper() or gold.strip("()") in "abcd"):
        return _choice
    if gold.lower() in phrases.VERDICTS:
        return partial(_last_stated, phrases.verdict, phrases.sole_verdict)
    if values.has_words(gold) or gold.isalpha():
        return partial(_text, gold, partial(phrases.sole_words, like=gold))
    return partial(_last_stated, phrases.quantity, phrases.last_expression)


def _measured(find: Finder, expected: str | None, response: str) -> Found | None:
    found = find(response)
    return found and found._replace(answer=units.with_unit(found.answer, response, expected))


def _last_stated(read: Reader, otherwise: Reader, response: str) -> Found | None:
    """The last statement that `read` understands, else what `otherwise` makes of the response."""
    if reply := json_replies.last_object(response):
        text = json_replies.field_text(reply[0], json_replies.ANSWER_KEYS)
        whole = text is not None and (read is phrases.program_value or literals.literal(text))
        answer = (text or "''") if whole else text and (read(text) or text.strip())
        return Found(answer, "json") if answer else None
    stated = statements.last_first(response)
    readings = [
        (each.kind, _unboxed(each.text, read) if each.kind == "box" else read(each.text))
        for each in stated
        if each.stance == "asserts"
    ]
    for at, (kind, answer) in enumerate(readings):
        if answer or kind == "box":
            rivals = any(other not in (None, answer) for _, other in readings[at + 1 :])
            return Found(answer, "rival" if rivals else kind) if answer else None
    # After "Answer: it cannot be known" or "The answer is not 20", a number in the text is not the answer.
    refused = [each for each in stated if each.kind == "label" and not phrases.leads_on(each.text)]
    if refused or not (answer := otherwise(response)):
        return None
    if any(
        each.stance in ("denies", "supposes") and read(each.text) == answer for each in stated[:1]
    ):
        return None
    return Found(answer, "whole" if len(response.split()) <= len(answer.split()) + 2 else "guess")


def _unboxed(text: str, read: Reader) -> str | None:
    if read in (phrases.choices, phrases.program_value):
        return read(text) or values.bare(text)
    letter = read is phrases.choice or (
        read is phrases.anything and values.choice(values.bare(text))
    )
    return (letter and phrases.choice(text)) or phrases.result(text) or None


def _boxed(response: str) -> Found | None:
    answer = (boxes := statements.boxes(response)) and phrases.result(boxes[-1].text)
    return Found(answer, "box") if answer else None


_number = partial(_last_stated, phrases.quantity, phrases.last_number)
_choice = partial(_last_stated, phrases.choice, phrases.sole_choice)


def _text(gold: str, otherwise: Reader, response: str) -> Found | None:
    return _last_stated(partial(phrases.few_words, like=gold), otherwise, response)


def _called(function: Callable[[str], object], response: str) -> Found | None:
    answer = function(response)
    return Found(text, "grader") if answer is not None and (text := str(answer).strip()) else None


def _pattern(source: str) -> Reader:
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
