"""Units of measure, which count only where the expected answer has one.

The list is short on purpose: a full registry reads "5 as" and "5 are" as quantities.
"""

import re
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple

from cotgraph.ingest.language import values
from cotgraph.ingest.language.content import stem
from cotgraph.ingest.language.words import FUNCTION_WORDS

_SIZES = {
    "length": {
        "mm|millimet(?:er|re)s?": "0.001",
        "cm|centimet(?:er|re)s?": "0.01",
        "m|met(?:er|re)s?": "1",
        "km|kilomet(?:er|re)s?": "1000",
        "inch(?:es)?|in(?! [a-z])": "0.0254",
        "ft|foot|feet": "0.3048",
        "yd|yards?": "0.9144",
        "mi|miles?": "1609.344",
    },
    "mass": {
        "mg|milligrams?": "0.001",
        "g|grams?": "1",
        "kg|kilograms?": "1000",
        "oz|ounces?": "28.349523125",
        "lbs?|pounds?": "453.59237",
    },
    "time": {
        "ms|milliseconds?": "0.001",
        "s|secs?|seconds?": "1",
        "mins?|minutes?": "60",
        "h|hrs?|hours?": "3600",
        "days?": "86400",
        "weeks?": "604800",
    },
    "age": {"months?": "1", "years?": "12"},
    "volume": {"m[lL]|millilit(?:er|re)s?": "0.001", "L|lit(?:er|re)s?": "1"},
    "money": {"cents?": "0.01", "dollars?|USD|euros?": "1"},
}
_NAME = rf"(?:{'|'.join(name for sizes in _SIZES.values() for name in sizes)})\b"
_FIGURE = rf"(?<![\w.^/])(?P<figure>-?{values.DECIMAL}(?:/[0-9]+)?)(?![0-9])"
_MEASURE = re.compile(
    rf"{_FIGURE} ?(?:(?P<shape>square|sq|cubic) )?(?P<name>{_NAME})"
    rf"(?:\^\{{?(?P<power>[23])\}}?|(?P<raised>[²³]| squared| cubed))?"
    rf"(?:(?:/| per | an? )(?P<per>{_NAME}))?(?![/^]| per )"
)
_CURRENCIES = {"$": "dollars", "€": "euros"}
_PRICE = re.compile(
    rf"\\?([$€])({values.DECIMAL})(?![\w$]|[.,][0-9]| ?[-+*/^=\\]| dollar| euro| (?:{values.SCALE}))"
)
_POWERS = {"square": 2, "sq": 2, "²": 2, " squared": 2, "cubic": 3, "³": 3, " cubed": 3}
_MENTION = re.compile(rf"{_FIGURE}(?P<words>(?: ?[^\W\d_](?:[^\W\d_]|/|\^\{{?[23]\}}?)*){{0,4}})")
_PART = rf"({values.DECIMAL}) ?({_NAME})"
IN_TWO_UNITS = re.compile(rf"(?<![\w.]){_PART}(?:,? (?:and )?{_PART}){{1,3}}")
"""An amount such as `4 dollars and 50 cents`."""


class Amount(NamedTuple):
    value: Fraction
    """In the base unit of its kind."""
    kind: tuple[str, int, str]
    sizes: tuple[Fraction, ...]
    """Of the units in which it is written."""
    rest: str
    """The words after the unit, as in `5 km north`."""


def spelled_out(text: str) -> str:
    """Bare text in which `$5` is `5 dollars`, and `mph` is `miles per hour`."""
    text = _PRICE.sub(lambda price: f"{price[2]} {_CURRENCIES[price[1]]}", text)
    return values.bare(re.sub(r"(?<![a-z])mph\b", "miles per hour", text))


def with_unit(answer: str, source: str) -> str:
    """A found number with the words that follow its last mention in the source."""
    value = values.number(answer)
    ending = spelled_out(source.rstrip()[-values.LONGEST_ANSWER + 40 :])
    mentions = [
        each for each in _MENTION.finditer(ending) if values.number(each["figure"]) == value
    ]
    if value is None or not mentions:
        return answer
    following = mentions[-1]["words"].split()
    unit = takewhile(lambda word: word == "per" or word.lower() not in FUNCTION_WORDS, following)
    return " ".join([answer, *unit])


def amount(text: str) -> Amount | None:
    """The amount that is all of a text, but for words after it, if its units are known."""
    text = spelled_out(text[: values.LONGEST_ANSWER])
    if IN_TWO_UNITS.fullmatch(text):
        return _summed(re.findall(_PART, text))
    match = _MEASURE.match(text)
    value = values.number(match["figure"]) if match else None
    if not match or value is None or re.search(r"[^A-Za-z ]|\b(?:or|not)\b", text[match.end() :]):
        return None
    power = int(match["power"] or _POWERS.get(match["shape"] or match["raised"], 1))
    kind, size = _named(match["name"])
    per_kind, per_size = _named(match["per"]) if match["per"] else ("", Fraction(1))
    size = size**power / per_size
    # Cents go with either currency, so the two share a kind, and their names keep them apart.
    currency = match["name"] if match["name"].startswith(("dollar", "euro")) else ""
    return Amount(value * size, (kind, power, per_kind), (size,), currency + text[match.end() :])


def names_unit_of(question: str, given: Amount) -> bool:
    """Whether the question measures something of the same kind."""
    names = re.findall(rf"(?<![A-Za-z'’]){_NAME}", question)
    return any(_named(name)[0] == given.kind[0] for name in names if len(name) > 2) or any(
        _named(each["name"])[0] == given.kind[0] for each in _MEASURE.finditer(question)
    )


def differ(first: str, second: str) -> bool:
    """Whether each of two units has a word that the other lacks, even in short."""
    ours = _stems(first)
    theirs = _stems(second)
    shared = {
        word for a in ours for b in theirs if a.startswith(b) or b.startswith(a) for word in (a, b)
    }
    return bool(ours - shared and theirs - shared)


def _stems(unit: str) -> set[str]:
    return set(map(stem, set(re.findall(r"[^\W\d_]+", unit.casefold())) - FUNCTION_WORDS))


def _summed(parts: list[tuple[str, str]]) -> Amount | None:
    kinds, sizes = zip(*(_named(name) for _, name in parts), strict=True)
    if len(set(kinds)) > 1 or list(sizes) != sorted(set(sizes), reverse=True):
        return None
    figures = [Fraction(figure.replace(",", "")) for figure, _ in parts]
    total = sum((figure * size for figure, size in zip(figures, sizes, strict=True)), Fraction())
    return Amount(total, (kinds[0], 1, ""), sizes, "")


def _named(word: str) -> tuple[str, Fraction]:
    return next(
        (kind, Fraction(size))
        for kind, sizes in _SIZES.items()
        for name, size in sizes.items()
        if re.fullmatch(name, word)
    )
