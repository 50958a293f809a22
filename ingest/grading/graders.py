"""The graders: each finds the answer that a response gives, and says by which rule."""

import re
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import NamedTuple, TypeAlias

import regex

from cotgraph.errors import InputError
from cotgraph.ingest.grading import verbatim
from cotgraph.ingest.grading.equality import alternatives, is_code, same_answer
from cotgraph.ingest.language import json_replies, literals, phrases, statements, units, values
from cotgraph.ingest.language.statements import Statement
from cotgraph.interface import option

Reader: TypeAlias = Callable[[str], str | None]
Grader: TypeAlias = str | Callable[[str], object]
"""A grader's name, or a function from a response to its answer or None."""

PATTERN_SECONDS = 5.0
RULES = {
    "json": "a JSON object's answer",
    "box": "a box",
    "tag": "answer tags",
    "label": '"Answer:"',
    "sentence": '"the answer is"',
    "grader": "your grader",
    "whole": "the whole response",
    "rival": "the last of several stated answers",
    "guess": "the last value, with no answer stated",
}
"""How an answer is found, from the surest rule to the least sure."""


_TOOL_CALL = re.compile(
    r"<(?P<tag>tool_calls?|tool_use|tool_code|function_calls?|function|invoke)\b[^<>]{0,200}>"
    r".*?(?:</(?P=tag)>|\Z)"
    r"|(?:\[TOOL_CALLS\]|<\|python_tag\|>|<[|｜]tool[▁_]calls?[▁_](?:section_)?begin[|｜]>).*"
    r'|\{\s{0,40}"(?:name|tool)": ?"[\w.-]+",\s{0,40}"(?:arguments|parameters|args|input)":.*'
    r"|^Action Input:.*",
    re.DOTALL | re.MULTILINE,
)
_ENDS_IN_CODE = re.compile(
    r"```(?:python|py|bash|sh|javascript|js|tool_code|sql)\n(?:(?!```).)*```\s*\Z", re.DOTALL
)


class FoundAnswer(NamedTuple):
    answer: str
    rule: str
    source: str = ""
    """The text from which it was read."""


Finder: TypeAlias = Callable[[str], FoundAnswer | None]


class AnswerKind(NamedTuple):
    """How to read one kind of answer."""

    stated: Reader
    """From the text after a mark such as "Answer:"."""
    boxed: Reader
    unstated: Reader
    """From a response that states no answer."""
    tagged: Reader | None = None
    """From words between answer tags, where that differs from `stated`."""


def answer_finder(grader: Grader, expected: str | None) -> Finder:
    """The grader as a function. `expected` tells what kind of answer to look for, never which."""
    if callable(grader):
        return partial(_called, grader)
    if grader.startswith("regex:"):
        return partial(_called, _pattern(grader.removeprefix("regex:")))
    finders: dict[str, Finder] = {
        "auto": partial(_auto, _kind_of(expected), expected),
        "boxed": partial(_in_full, _boxed, expected),
        "number": partial(_in_full, partial(_last_stated, _NUMBER), expected),
        "choice": partial(_last_stated, _CHOICE),
        "text": partial(_last_stated, _words(expected or "", values.tidy)),
    }
    if grader not in finders:
        raise InputError(
            f"{option('grader')} is {', '.join(finders)} or regex:PATTERN, not {grader!r}."
        )
    return finders[grader]


def _boxed_letter_or_result(text: str) -> str | None:
    return values.choice(values.bare(text)) or phrases.result(text)


def _boxed_letter(text: str) -> str | None:
    letter = None if _is_formula(text) else phrases.choice(text)
    return letter or phrases.result(text)


def _boxed_letters(text: str) -> str | None:
    return phrases.choices(text) or values.bare(text)


def _boxed_program_value(text: str) -> str | None:
    return phrases.program_value(text) or values.bare(text)


def _sole_letters(response: str) -> str | None:
    return values.choices(values.bare(response))


def _last_rows(response: str) -> str | None:
    """The rows on which a response ends."""
    paragraph = re.split(r"\n\n|:\n", response.strip()[-statements.LONGEST_DELIMITED :])[-1]
    return _rows(statements.lines_of(paragraph), delimited=True)


def _words(like: str, unstated: Reader) -> AnswerKind:
    return AnswerKind(
        partial(phrases.few_words, like=like),
        phrases.result,
        unstated,
        partial(phrases.all_words, like=like),
    )


_ANYTHING = AnswerKind(phrases.anything, _boxed_letter_or_result, phrases.lone_value)
_NUMBER = AnswerKind(phrases.quantity, phrases.result, phrases.last_number)
_CHOICE = AnswerKind(phrases.choice, _boxed_letter, phrases.sole_choice)
_CHOICES = AnswerKind(phrases.choices, _boxed_letters, _sole_letters)
_VERDICT = AnswerKind(phrases.verdict, phrases.result, phrases.sole_verdict)
_PROGRAM_VALUE = AnswerKind(phrases.program_value, _boxed_program_value, phrases.lone_program_value)
_ROWS = AnswerKind(values.bare, values.bare, _last_rows)


def _kind_of(expected: str | None) -> AnswerKind:
    if expected is None:
        return _ANYTHING
    if literals.is_program_value(expected):
        return _PROGRAM_VALUE
    if "\n" in expected.strip():
        return _ROWS
    like = values.tidy(max(alternatives(expected), key=len))
    if values.number(like) is not None or units.amount(like):
        return _NUMBER
    if values.choices(like):
        return _CHOICES
    if values.choice(like) and (like.isupper() or like.strip("()") in "abcd"):
        return _CHOICE
    if like.lower() in phrases.VERDICTS:
        return _VERDICT
    if values.has_words(re.sub(" (?:and|or) ", ", ", like)) or like.isalpha():
        return _words(like, partial(phrases.sole_words, like=like))
    return AnswerKind(
        partial(phrases.expression, like=like), phrases.result, phrases.last_expression
    )


def _auto(kind: AnswerKind, expected: str | None, response: str) -> FoundAnswer | None:
    found = _in_full(partial(_last_stated, kind), expected, response)
    if expected is None or (found and found.answer == expected):
        return found
    for right in dict.fromkeys([expected, *alternatives(expected)]):
        rule = verbatim.rule(response, right)
        if rule and not (found and same_answer(found.answer, expected)):
            return FoundAnswer(right, rule)
    return found


def _in_full(find: Finder, expected: str | None, response: str) -> FoundAnswer | None:
    """A number is shown bare, unless what stands beside it bears on whether it is right."""
    found = find(response)
    if not found or not expected or values.number(found.answer) is None:
        return found
    if re.fullmatch(r"-?[1-9][0-9]*|0", expected):
        return found
    full = _with_context(found, expected)
    ours = units.amount(full)
    theirs = units.amount(expected)
    other_unit = ours and theirs and ours.sizes != theirs.sizes
    if other_unit or same_answer(full, expected) != same_answer(found.answer, expected):
        return found._replace(answer=full)
    return found


def _with_context(found: FoundAnswer, expected: str) -> str:
    """A number with its leading zeros, its name or its unit, or the exact value that it rounds."""
    source = values.bare(found.source.rstrip()[-values.LONGEST_ANSWER :])
    figure = re.escape(found.answer)
    if is_code(expected) and (padded := re.findall(rf"(?<![0-9.])0*{figure}(?![0-9])", source)):
        return str(padded[-1])
    if "=" in expected and (named := re.search(rf"\b[A-Za-z] ?= ?{figure}$", source)):
        return named[0]
    sides = re.split(r"=|≈|\\approx", source)
    if re.search(r"(?:≈|\\approx)[^=]*$", source) and same_answer(sides[-2].strip(), expected):
        return str(sides[-2].strip())
    if values.number(values.bare(expected)) is None or units.amount(expected):
        return units.with_unit(found.answer, found.source)
    return found.answer


def _last_stated(kind: AnswerKind, whole_response: str) -> FoundAnswer | None:
    """The last statement that is understood, else what the rest of the response comes to."""
    *earlier_turns, last_turn = _TOOL_CALL.sub("\0", whole_response).split("\0")
    response = "\n\n".join([*earlier_turns, last_turn])
    if reply := json_replies.last_object(response):
        return _from_json(kind, json_replies.field_text(reply[0], json_replies.ANSWER_KEYS))
    stated = statements.last_first(response)
    readings = [(each, _read(kind, each)) for each in stated if each.stance == "asserts"]
    if any(answer and not _is_aside(kind, each, answer) for each, answer in readings):
        readings = [
            (each, answer) for each, answer in readings if not _is_aside(kind, each, answer)
        ]
    for at, (statement, answer) in enumerate(readings):
        if answer and statements.is_taken_back(response[statement.start :]):
            return None
        if answer:
            rivals = any(other not in (None, answer) for _, other in readings[at + 1 :])
            return FoundAnswer(answer, "rival" if rivals else statement.kind, statement.text)
        if statement.kind in ("box", "tag"):
            return None
    # After "Answer: it cannot be known", a number in the text is not the answer.
    if any(each.kind == "label" and not phrases.leads_on(each.text) for each in stated):
        return None
    # Nor is one in a call that the model still waits on.
    if not last_turn.strip() or _ENDS_IN_CODE.search(last_turn[-statements.LONGEST_DELIMITED :]):
        return None
    answer = _rows(statements.lines_of(last_turn), delimited=False) or kind.unstated(last_turn)
    if not answer:
        return None
    if stated and stated[0].stance in ("denies", "supposes") and _read(kind, stated[0]) == answer:
        return None
    is_whole = len(response.split()) <= len(answer.split()) + 2
    return FoundAnswer(answer, "whole" if is_whole else "guess", last_turn)


def _from_json(kind: AnswerKind, text: str | None) -> FoundAnswer | None:
    if text is None:
        return None
    if kind is _PROGRAM_VALUE or literals.literal(text):
        return FoundAnswer(text or "''", "json")
    lines = statements.lines_of(text)
    answer = lines and (_read(kind, Statement(0, text, "tag", lines=lines)) or text.strip())
    return FoundAnswer(answer, "json", text) if answer else None


def _read(kind: AnswerKind, statement: Statement) -> str | None:
    text, lines = statement.text, statement.lines
    delimited = statement.kind in ("box", "tag")
    if kind is _PROGRAM_VALUE and literals.literal("\n".join(lines)):
        return "\n".join(lines)
    if kind is _ROWS and len(lines) > 1 and "\\" not in text:
        if delimited or values.has_words(lines[0]):
            return "\n".join(lines)
        return "\n".join(takewhile(lambda line: not values.has_words(line), lines))
    if rows := _rows(lines, delimited):
        return rows
    if statement.kind == "box":
        return kind.boxed(text) or None
    if statement.kind == "tag" and kind not in (_ANYTHING, _PROGRAM_VALUE):
        if not values.has_words(values.bare(text)):
            return kind.boxed(text) or None
        if kind.tagged:
            return kind.tagged(text)
    if len(text) > values.LONGEST_ANSWER:
        return text if kind is _PROGRAM_VALUE else None
    return kind.stated(text) or None


def _rows(lines: tuple[str, ...], delimited: bool) -> str | None:
    """Several lines that are one value, as a grid is."""
    if len(lines) < 2 or any("=" in line or "\\" in line for line in lines):
        return None
    if any(values.has_words(line) and not (delimited and line.isalpha()) for line in lines):
        return None
    is_aligned = len(lines[0].split()) == len(lines[1].split()) and re.search(r"\w", lines[1])
    return "\n".join(lines) if delimited or is_aligned else None


def _is_aside(kind: AnswerKind, statement: Statement, answer: str | None) -> bool:
    """Whether a box holds something else than the kind of answer asked for, such as a formula."""
    if statement.kind != "box" or not answer:
        return False
    if kind in (_CHOICE, _CHOICES):
        return not re.fullmatch(r"[A-Z](?:(?:, | or )[A-Z])*", answer)
    if kind is _VERDICT:
        return not phrases.verdict(answer)
    return kind in (_NUMBER, _ANYTHING) and _is_formula(answer)


def _is_formula(text: str) -> bool:
    """Whether it has variables on both sides of one equals sign."""
    sides = values.bare(text).split("=")
    return len(sides) == 2 and all(re.search(r"(?<![\\A-Za-z])[A-Za-z]", side) for side in sides)


def _boxed(response: str) -> FoundAnswer | None:
    boxes = statements.boxes(response)
    answer = boxes and (_rows(boxes[-1].lines, delimited=True) or phrases.result(boxes[-1].text))
    return FoundAnswer(answer, "box", boxes[-1].text) if answer else None


def _called(function: Callable[[str], object], response: str) -> FoundAnswer | None:
    answer = function(response)
    text = "" if answer is None else str(answer).strip()
    return FoundAnswer(text, "grader") if text else None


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
