"""What a step commits itself to: its results, its options, and whether it affirms or denies.

Embeddings hardly see a changed number or a "not", so these are read by rule. A claim is a set of
(slot, value) facts. Two claims conflict when they fill one slot in ways of which neither contains
the other: {7} conflicts with {10}, and not with {7, 10}.
"""

import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

import regex

from cotgraph.ingest.language.opposites import sides_taken

Fact: TypeAlias = tuple[str, str]
Claim: TypeAlias = frozenset[Fact]

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
_SPELLED_NUMBER = regex.compile(
    # "This one" and "one of them" count nothing.
    r"\b(?!(?<=\b(?:this|that|the|each|which|no|any|by|right|correct|best|other) )one\b"
    r"|one (?:of|by|another|more)\b)"
    rf"({_TENS.replace(' ', '|')}|{_UNITS.replace(' ', '|')})"
    r"(?:(?<=ty)[ -](one|two|three|four|five|six|seven|eight|nine))?\b(?!')",
    regex.IGNORECASE | regex.ASCII,
)
_FOREIGN_DIGIT = regex.compile(r"[^\D0-9]")
_LABEL = regex.compile(r"^[\s#>*•_-]{0,12}+(?:\d{1,3}[.)](?= )|(?i:step) \d{1,3}\b|- )")
_BULLET = regex.compile(
    r"^[*•-] |\*\*|__|\\[()\[\]]|\$|\\(?:left|right|boxed|text|mathbf)\b|\\[,!]"
)
_POWER = regex.compile(r"(?<=\d)\*\*(?=\d)")
_FRACTION = regex.compile(r"\\[dt]?frac\{(\d{1,30})\}\{(\d{1,30})\}")
_BRACED = regex.compile(r"(?<![\w^}])\{([^{}]{1,40})\}")
_GLOSS = regex.compile(r"(?<=\d) ?\((?=[^()]{0,80}?\p{L}{3})[^()=]{1,80}\)(?= ?[-+*×=])")
_CONTRAST = regex.compile(r"(?<=[,(] ?|\b(?:and|but) )not (?:-?\d[\d.]*+|\(?[A-H]\b\)?)(?! \p{L})")

_NUMBER = r"(?:\d{1,3}(?:,\d{3})++(?!\d)|\d++)(?:\.\d++)?"
_VALUE = regex.compile(rf"(?:(?<![\w)\]] ?)|(?<=\p{{L}}{{2}} ))-{_NUMBER}|(?<![\d.]){_NUMBER}")
_RATIO = regex.compile(r"(?<![\d.^/])(\d{1,9})/([1-9]\d{0,8})(?![\d^/]|\.\d)")
_OPERATOR_BEFORE = regex.compile(
    r"(?<=(?:[+*×÷/^_·!]|\\times|\\cdot|[\d)] ?x|(?:[\d)]|\b\p{L}) ?-"
    r"|\p{L} - |\b(?:plus|minus|times)) ?[({]{0,2}|\w\(|\p{L}{1,3}(?<!\p{L}{4}))"
)
_OPERATOR_AFTER = regex.compile(
    r"\)?(?: \p{L}{1,20})? ?(?:[+*×÷/^·=]|\\times|\\cdot|x ?\d|- ?[\d(]|- \p{L}\b|(?:plus|minus|times) \d)"
    r"|[(!](?=\S| ?=)|\p{L}{1,2}\b"
)
_UNIT = regex.compile(r" (\p{L}{3,20}?)(?:e?s)?\b")
_NO_UNITS = frozenset(["and", "the", "are", "for", "from", "which", "that", "but", "with", "becau"])
_VARIABLE = regex.compile(r"(?<=(?:^|[,;:.] ?|\p{L}{2} )(\p{L}) ?= ?)")
_COMPARISON = regex.compile(r"(?<![=<>-])(?:[<>≤≥]|\\[lg]eq?\b|!=|≠|\\neq?\b)")

_OPTION = regex.compile(
    r"(?<![\w'’/\\.-])(?:[B-H]|(?<=\w |\()A|A(?! (?!is\b|and\b|or\b|was\b|\w+s\b)\p{Ll}))"
    r"(?![\w/-]| ?[+*=^])"
)
_CLAUSE_END = regex.compile(
    r"[,;:.?!] |[()](?=\w\w)|\b(?:but|and|while|whereas|because|since|so)\b"
)
_NEGATION = regex.compile(
    r"\b(?:not(?! only)|never|cannot|neither|none|nothing|no(?= \w)|wrong|incorrect|false|invalid"
    r"|impossible|untrue|unlikely|unsure|uncertain|unknown|unclear|unable|inaccurate|inconsistent"
    r"|irrelevant|insufficient|unnecessary|fails? to|rules? out|ruled out|eliminated?)\b|n['’]t\b",
    regex.IGNORECASE,
)


def claim(text: str) -> Claim:
    plain = _normalised(text)
    return frozenset([*_number_facts(plain), *_stance_facts(plain)])


def clash(a: Claim, b: Claim) -> bool:
    """Whether two claims conflict. `Conflicts` answers the same for compiled loops."""
    return not {slot for slot, _ in a - b}.isdisjoint(slot for slot, _ in b - a)


def _normalised(text: str) -> str:
    # The regex module knows digits of scripts that this Python may not.
    text = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], "#")), text)
    text = _BULLET.sub("", _LABEL.sub("", _POWER.sub("^", text))).replace("−", "-")
    text = _BRACED.sub(r"\1", _FRACTION.sub(r"\1/\2", text))
    text = _SPELLED_NUMBER.sub(
        lambda match: str(sum(_SPELLED[word.casefold()] for word in match.groups() if word)), text
    )
    return _GLOSS.sub("", _CONTRAST.sub("", " ".join(text.split())))


def _number_facts(text: str) -> Iterator[Fact]:
    """The numbers that a step states. Those that it only computes with count where it states none."""
    text = _RATIO.sub(_as_decimal, text)
    results, operands = set(), set()
    for match in _VALUE.finditer(text):
        value = _canonical(match[0])
        if _OPERATOR_BEFORE.match(text, match.start()) or _OPERATOR_AFTER.match(text, match.end()):
            operands.add(value)
            continue
        results.add(value)
        if (unit := _UNIT.match(text, match.end())) and unit[1].lower() not in _NO_UNITS:
            yield f"unit {unit[1].lower().removesuffix('e')}", value
        if variable := _VARIABLE.match(text, match.start()):
            yield f"variable {variable[1]}", value
    yield from (("result", value) for value in results)
    # Else a heading would count as saying the result that its cluster is named after.
    if results or not operands:
        yield "states a number", str(bool(results))
    # "x^2 - 7x + 10 = 0" says what it says on its left side.
    if results <= {"0"}:
        yield from (("operand", value) for value in operands)
    yield from (("relation", sign[0].lstrip("\\")[0]) for sign in _COMPARISON.finditer(text))


def _as_decimal(ratio: regex.Match[str]) -> str:
    """A proper fraction is a value; "100/2" is a computation."""
    value = Fraction(int(ratio[1]), int(ratio[2]))
    return f"{float(value):.12f}" if value < 1 else ratio[0]


def _canonical(number: str) -> str:
    digits = format(Decimal(number.replace(",", "")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _stance_facts(text: str) -> Iterator[Fact]:
    denies = False
    start = 0
    for end in [*(mark.end() for mark in _CLAUSE_END.finditer(text)), len(text)]:
        negative = len(_NEGATION.findall(text, start, end)) % 2 == 1
        denies = denies or negative
        for option in _OPTION.findall(text, start, end):
            yield "option", option
            yield f"option {option}", str(negative)
        start = end
    yield "denies", str(denies)
    yield from sides_taken(text)
