"""The numbers of a step: results with their units, operands, and labels such as "Scenario 1"."""

import math
import re
from itertools import takewhile
from typing import NamedTuple, TypeAlias

import regex

from cotgraph.ingest.language import values
from cotgraph.ingest.language.words import FUNCTION_WORDS

Fact: TypeAlias = tuple[str, str]
Label: TypeAlias = tuple[int, str, str]
"""Where a label stands, its slot ("label uncle") and its number."""

_DIGIT = re.compile(r"[0-9]")
_BRACED = re.compile(r"(?<![\w^}])\{([^{}]{1,40})\}")
_GLOSS = regex.compile(r"(?<=\d) ?\((?=[^()]{0,80}?\p{L}{3})[^()=]{1,80}\)(?= ?[-+*×=])")
_NUMBER = re.compile(rf"(?=[0-9.\\])(?<![0-9.])(?:{values.UNSIGNED})(?: (?:{values.SCALE})\b)?")
_MINUS = regex.compile(r"(?<=(?:(?<![\w)\]] ?)|\p{L}{2} )-)")
_OPERATOR_BEFORE = regex.compile(
    r"(?<=(?:[+*×÷/^_·!]|\\times|\\cdot|[\d)] ?x|(?:[\d)]|\b\p{L}) ?-"
    r"|\p{L} - |\b(?:plus|minus|times)) ?[({]{0,2}|\w\(|\p{L}{1,3}(?<!\p{L}{4}))"
)
_OPERATOR_AFTER = regex.compile(
    r"\)?(?: \p{L}{1,20})? ?(?:[+*×÷/^·=]|\\times|\\cdot|x ?\d|- ?[\d(]|- \p{L}\b|(?:plus|minus|times) \d)"
    r"|[(!](?=\S| ?=)|\p{L}{1,2}\b"
)
_VARIABLE = regex.compile(r"(?<=(?:^|[,;:.] ?|\p{L}{2} )(\p{L}) ?= ?)")
_COMPARISON = re.compile(r"(?=[<>≤≥\\!≠])(?<![=<>-])(?:[<>≤≥]|\\[lg]eq?\b|!=|≠|\\neq?\b)")
_LABEL = regex.compile(
    r"""(?<=(?<!\b(?i:the|this|that|each|every|an?|per|which|any)\ )
            \b((?i:step|scenario|case|option|choice|statement|part|equation|method|approach|item
                  |figure|table|section|rule|question|problem))\ \#?) \d{1,2}\b(?![.,]\d)
      | (?<=\b(\p{L}{3,20})\ \#) \d{1,2}\b
      # Any other name: by its capital within a sentence, or as the subject or heading of one.
      | (?<=[\p{Ll}\d,+=]\ (\p{Lu}\p{Ll}{2,20})\ ) \d{1,2}\b(?![.,]\d|\ (?!is|has|was|does)\p{Ll}+s\b)
      | (?<=\b(\p{Lu}\p{Ll}{2,20})\ ) \d{1,2}
        (?=:\ |:$|['’]s|\)|\ \(\p{L}|\ (?:is|has|was|had|does|and\ \p{Lu}))
    """,
    regex.VERBOSE,
)
_NO_NAME = re.compile(
    r"answer|total|result|sum|add|subtract|multiply|divide|check|compute|calculate|verify|take|use"
    r"|wait|yes|okay|indeed|note|given|\w+(?:ly|ing)"
)
_FOLLOWING_WORDS = regex.compile(r"(?: \p{L}[\p{L}-]{1,24}\b(?!['’])){1,4}")
_IRREGULAR = {
    "children": "child",
    "people": "person",
    "men": "man",
    "women": "woman",
    "feet": "foot",
}
_PLURAL = re.compile(r"(.+)ies|(.+(?:x|ch|sh|ss))es|(.+[^sui])s")
_NO_NOUN = re.compile(r"total|more|less|fewer|other|extra|additional|\w+(?:[^e]ed|ly)|\w*[^su]s")


class Quantity(NamedTuple):
    value: str
    """In one spelling: `19`, `-0.5`, `2/3`."""
    unit: str | None
    """The noun that it counts, singular and in lower case."""


def read(text: str) -> tuple[tuple[Quantity, ...], list[Label], list[Fact]]:
    """The results, the labels and the facts about numbers of a text that has no markup."""
    facts = [("relation", sign.lstrip("\\")[0]) for sign in _COMPARISON.findall(text)]
    if not _DIGIT.search(text):
        return (), [], [*facts, ("states a number", "False")]
    results = []
    labels = []
    operands = set()
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        sign = "-" if _MINUS.match(text, start) else ""
        value = values.canonical(sign + match[0]) or match[0]
        if name := _label_name(text, start):
            labels.append((start, f"label {name}", value))
        elif _is_division(match[0]):
            operands.update(match[0].split("/"))
        elif _OPERATOR_BEFORE.match(text, start - len(sign)) or _OPERATOR_AFTER.match(text, end):
            operands.add(value)
        else:
            unit = _unit(text, end, value)
            results.append(Quantity(value, unit))
            facts.append(("result", value))
            if unit:
                facts.append((f"unit {unit}", value))
            if variable := _VARIABLE.match(text, start - len(sign)):
                facts.append((f"variable {variable[1]}", value))
    # Else a heading would count as saying the result that its cluster is named after.
    if results or not operands:
        facts.append(("states a number", str(bool(results))))
    # "x^2 - 7x + 10 = 0" says what it says on its left side.
    if all(result.value == "0" for result in results):
        facts += [("operand", value) for value in operands]
    return tuple(dict.fromkeys(results)), labels, facts


def without_glosses(text: str) -> str:
    """`7 (her side) + {2}` as `7 + 2`."""
    return _GLOSS.sub("", _BRACED.sub(r"\1", text)) if "(" in text or "{" in text else text


def _label_name(text: str, at: int) -> str | None:
    label = _LABEL.match(text, at)
    name = label[label.lastindex or 0].lower() if label else None
    return None if not name or name in FUNCTION_WORDS or _NO_NAME.fullmatch(name) else name


def _is_division(number: str) -> bool:
    """`2/4` and `3/2` are values, where `100/2` is a computation."""
    ratio = re.fullmatch(r"([0-9]{1,18})/([0-9]{1,18})", number)
    return bool(
        ratio and int(ratio[1]) >= int(ratio[2]) and math.gcd(*map(int, ratio.groups())) > 1
    )


def _unit(text: str, at: int, value: str) -> str | None:
    """The noun after a number, past any adjectives: the first plural, else the last likely noun."""
    following = _FOLLOWING_WORDS.match(text, at)
    run = following[0].lower().split() if following else []
    run = list(takewhile(lambda word: word not in FUNCTION_WORDS, run))
    for word in run if value != "1" else run[:1]:
        if word in _IRREGULAR:
            return _IRREGULAR[word]
        if plural := _PLURAL.fullmatch(word):
            return f"{plural[1]}y" if plural[1] else plural[2] or plural[3]
    return next((word for word in reversed(run) if not _NO_NOUN.fullmatch(word)), None)
