"""Which answers are the same value, and which of them is the expected one.

Two rules hold. An answer that is written as the expected one is right. And two answers are equal
as values only if all of each was understood: see `forms`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable
from fractions import Fraction
from typing import NamedTuple

from cotgraph.ingest.grading.forms import Form, Group, form, split
from cotgraph.ingest.grading.question import asks_for, leaves_undone, without_asked_bound
from cotgraph.ingest.language import literals, units, values

ROUNDED_DIGITS = 6
_ALTERNATIVE = " || "
_RIGHT = object()

_NAME = re.compile(
    r"(?:^|(?<=[,;])|(?<= or )|(?<= and )) ?\\?[A-Za-z]+(?:_\{?\w+\}?)?'?(?:\(\w\))? ?(?:=|\\in\b|∈) ?"
)
_ASKS_FOR_ORDER = re.compile(
    r"\b(?:(?<!any )order(?:ed|ing)?|sort(?:ed)?|sequence|arrange|rank|respectively)\b", re.I
)
_ASKS_FOR_A_SET = re.compile(
    r"\b(?:solutions|solve|roots|zeros|values|any order|(?:find|list|enter|determine) all)\b", re.I
)
_WRITTEN_AS_A_SET = re.compile(r" (?:and|or) |±|\\pm|^\\?\{")
_ARITHMETIC = re.compile(r"[0-9()\s]+(?:(?:[-+*×·/]|\\times|\\cdot)[0-9()\s]+)+")


class Graded(NamedTuple):
    spelling: str
    correct: bool | None


def any_of(answers: Iterable[str]) -> str:
    """An expected answer that each of these matches."""
    return _ALTERNATIVE.join(dict.fromkeys(answers))


def alternatives(expected: str) -> list[str]:
    return [each for each in expected.split(_ALTERNATIVE) if each.strip()] or [expected]


def is_code(expected: str) -> bool:
    """Whether its leading zeros count, as in `0110`. AIME pads its numbers, to three digits."""
    return bool(re.fullmatch(r"0[0-9]{3,}", expected))


def sort_answers(
    answers: Collection[str], expected: str | None, question: str = ""
) -> dict[str, Graded]:
    """For each answer, the spelling that it shares with its equals, and whether it is right."""
    if expected is not None and literals.is_program_value(expected):
        return {answer: _as_program_value(answer, expected) for answer in answers}
    wrong = [each for each in answers if not (expected and same_answer(each, expected, question))]
    classes: dict[Hashable, list[str]] = defaultdict(list)
    for answer in set(answers).difference(wrong):
        classes[_RIGHT].append(answer)
    for answer in wrong:
        classes[_class(answer, expected or "", question) if len(wrong) > 1 else None].append(answer)
    graded: dict[str, Graded] = {}
    for key, members in classes.items():
        spelling = min(members, key=lambda answer: (answer != expected, len(answer), answer))
        correct = None if expected is None else key is _RIGHT
        graded |= dict.fromkeys(members, Graded(spelling, correct))
    return graded


def same_answer(answer: str, expected: str, question: str = "") -> bool:
    """Whether an answer is the expected one, by value: `50%` is `0.5`, and `5000 m` is `5 km`.

    The question says whether the order of a list counts, and which unit or base goes unsaid,
    and whether a bound or a certain form is asked for.
    """
    if answer.strip() == expected.strip():
        return True
    if literals.is_program_value(expected):
        return literals.same_literal(answer, expected)
    return any(_matches(answer, each, question) for each in alternatives(expected))


def _as_program_value(answer: str, expected: str) -> Graded:
    if same_answer(answer, expected):
        return Graded(expected, True)
    return Graded(literals.literal(answer) or answer, False)


def _class(answer: str, expected: str, question: str) -> Hashable:
    """What a wrong answer shares with its equals."""
    ours = units.amount(answer)
    theirs = units.amount(expected)
    if ours and theirs:
        return ours.value / theirs.sizes[0] if ours.kind == theirs.kind else ours
    found = form(_with_decimal_point(answer, expected))
    if isinstance(found, Group) and _order_is_free(answer, expected, question):
        return found.in_any_order() if found.kind == "list" else found
    return found


def _matches(answer: str, expected: str, question: str) -> bool:
    if "\n" in answer.strip() or "\n" in expected.strip():
        return form(answer) == form(expected)
    answer = without_asked_bound(answer, question)
    if _says_it_twice(answer, expected, question):
        return True
    if (measured := _same_amount(answer, expected, question)) is not None:
        return measured
    answer = values.bare(_with_decimal_point(answer, expected)) or answer
    expected = values.bare(expected) or expected
    if answer.replace(", ", ",") == expected.replace(", ", ","):
        return True
    if is_code(expected):
        return False
    if max(len(answer), len(expected)) > values.LONGEST_ANSWER:
        return form(answer) == form(expected)
    if units.differ(_unit(answer), _unit(expected)):
        return False
    if answer.endswith("%") and units.amount(expected):
        return False
    if not _same_numbers(answer, expected) or leaves_undone(answer, expected, question):
        return False
    free_order = _order_is_free(answer, expected, question)
    if _is_named(answer) != _is_named(expected):
        answer = _without_names(answer, question)
        expected = _without_names(expected, question)
    return (
        _same_form(form(answer), form(expected), free_order)
        or _restates(answer, expected)
        or _leaves_unsaid(answer, expected, question)
        or _leaves_unsaid(expected, answer, question)
    )


def _says_it_twice(answer: str, expected: str, question: str) -> bool:
    """`0.5 or 50%` is no hedge, since each is the expected answer."""
    if " or " not in answer or len(answer) > values.LONGEST_ANSWER:
        return False
    ways = split(answer, ",? or ")
    return len(ways) > 1 and all(_matches(way, expected, question) for way in ways)


def _same_form(ours: Form, theirs: Form, free_order: bool) -> bool:
    if not isinstance(ours, Group) or not isinstance(theirs, Group):
        return ours == theirs
    kinds = {ours.kind, theirs.kind}
    if kinds == {"list", "set"} or (kinds == {"list"} and free_order):
        return Counter(ours.members) == Counter(theirs.members)
    # A list may leave its brackets out.
    return ours.members == theirs.members and (len(kinds) == 1 or kinds - {"()", "[]"} == {"list"})


def _order_is_free(answer: str, expected: str, question: str) -> bool:
    """The order of a list counts, unless it is one of options or of solutions."""
    names = [name.strip(" =") for name in _NAME.findall(answer)]
    if names and _NAME.search(expected):
        return True
    if len(set(names)) > 1 or len({name.strip(" =") for name in _NAME.findall(expected)}) > 1:
        return False
    if _ASKS_FOR_ORDER.search(question):
        return False
    if values.choices(answer):
        letters = re.findall(r"[A-J]", expected)
        return letters == sorted(letters)
    if any(map(values.has_words, split(expected, r",| and | or "))):
        return " and " in expected
    if names or _WRITTEN_AS_A_SET.search(answer) or _WRITTEN_AS_A_SET.search(expected):
        return True
    if "," not in expected:
        return False
    return bool(_ASKS_FOR_A_SET.search(question)) if question else expected.count(",") == 1


def _is_named(text: str) -> bool:
    return bool(re.search(r"(?<![<>!])=|\\in\b|∈", text))


def _without_names(text: str, question: str) -> str:
    """`x = 1, y = 2` as `1, 2`, and a chain of equal things as its last."""
    text = _NAME.sub("", text)
    *working, last = split(text, r"(?<![<>!])=")
    has_variables = re.search(r"(?<![\\a-zA-Z])[a-zA-Z]|[,;]", "".join(working))
    if len(working) == 1 and asks_for(working[0], question):
        return last.strip()
    return text if has_variables else last.strip()


def _unit(text: str) -> str:
    return text[len(values.without_unit(text)) :]


def _with_decimal_point(answer: str, expected: str) -> str:
    """Where one number is asked for, `7,5` is a decimal."""
    if re.fullmatch(r"-?[0-9]+,[0-9]{1,2}", answer) and values.number(values.tidy(expected)):
        return answer.replace(",", ".")
    return answer


def _same_amount(answer: str, expected: str, question: str) -> bool | None:
    """Whether two amounts in known units are equal. None if their units decide nothing."""
    ours = units.amount(answer)
    theirs = units.amount(expected)
    if ours and theirs:
        same = (ours.kind, ours.value) == (theirs.kind, theirs.value)
        return same and not units.differ(ours.rest, theirs.rest)
    given = ours or theirs
    number = values.number(values.bare(expected if ours else answer))
    # "4 dollars and 50 cents" is 4.5 or 450. In "5m", only the question makes the m a unit.
    if given and number is not None and (given.sizes[1:] or units.names_unit_of(question, given)):
        return any(given.value == number * size for size in given.sizes)
    return None


def _same_numbers(answer: str, expected: str) -> bool:
    """Where arithmetic is expected undone, as in a factorization, its numbers are the answer."""
    if not _ARITHMETIC.fullmatch(expected) or re.fullmatch(r"[0-9( ]+/[0-9) ]+", expected):
        return True
    if values.number(expected) is not None:
        return True
    working = max(answer.split("="), key=len)
    numbers: Counter[str] = Counter()
    for number, power in re.findall(r"([0-9]+)(?:\^\{?([0-9]{1,2})\b)?", working):
        numbers[number] += int(power or 1)
    return numbers == Counter(re.findall(r"[0-9]+", expected))


def _restates(answer: str, expected: str) -> bool:
    """Whether a number is the expected one as a percentage, or rounded to many digits."""
    first = form(answer)
    second = form(expected)
    if not isinstance(first, Fraction) or not isinstance(second, Fraction):
        return False
    answer = values.without_unit(answer)
    expected = values.without_unit(expected)
    percent = [text.endswith(("%", "cent")) for text in (answer, expected)]
    if percent[0] != percent[1]:
        return first == second * 100 if percent[0] else second == first * 100
    return _rounds(answer, expected, second) or _rounds(expected, answer, first)


def _rounds(decimal: str, exact_text: str, exact: Fraction) -> bool:
    match = re.fullmatch(r"-?([0-9]*)\.([0-9]+)", decimal)
    if not match or re.fullmatch(r"[-+0-9.,eE]+", exact_text):
        return False
    digits = len((match[1] + match[2]).lstrip("0"))
    return digits >= ROUNDED_DIGITS and round(exact, len(match[2])) == Fraction(decimal)


def _leaves_unsaid(short: str, full: str, question: str) -> bool:
    """Whether one text is the other without a base or a multiple that the question asks for."""
    ending = re.fullmatch(
        rf"(.+?)(?:_\{{?(?P<base>[0-9]+)\}}?| (?P<multiple>dozen|hundred|{values.SCALE}))",
        values.without_unit(full),
    )
    if not ending or ending[1] != values.without_unit(short):
        return False
    if ending["base"]:
        return bool(re.search(r"\b(?:base|binary|octal)\b", question, re.IGNORECASE))
    return bool(re.search(rf"\b(?:how many|in) {ending['multiple']}", question, re.IGNORECASE))
