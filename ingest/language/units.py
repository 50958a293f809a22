"""Units of measure, which count only where the expected answer has one.

The list is short on purpose: a full registry reads "5 as" and "5 are" as quantities.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from cotgraph.ingest.language import values

_SIZES = {
    "length": {
        "mm|millimet(?:er|re)s?": "0.001",
        "cm|centimet(?:er|re)s?": "0.01",
        "m|met(?:er|re)s?": "1",
        "km|kilomet(?:er|re)s?": "1000",
        "inch(?:es)?": "0.0254",
        "ft|foot|feet": "0.3048",
        "yards?": "0.9144",
        "miles?": "1609.344",
    },
    "mass": {
        "mg|milligrams?": "0.001",
        "g|grams?": "1",
        "kg|kilograms?": "1000",
        "oz|ounces?": "28.349523125",
        "lbs?|pounds?": "453.59237",
    },
    "time": {
        "s|secs?|seconds?": "1",
        "mins?|minutes?": "60",
        "h|hrs?|hours?": "3600",
        "days?": "86400",
        "weeks?": "604800",
    },
    "age": {"months?": "1", "years?": "12"},
    "volume": {"m[lL]|millilit(?:er|re)s?": "0.001", "L|lit(?:er|re)s?": "1"},
    "money": {"cents?": "0.01", "dollars?": "1"},
}
_NAME = rf"(?:{'|'.join(name for sizes in _SIZES.values() for name in sizes)})\b"
_MEASURE = re.compile(
    rf"(?<![\w.^/])(?P<figure>-?{values.DECIMAL}(?:/[0-9]+)?)(?![0-9])"
    rf"(?: ?(?P<unit>(?:(?P<shape>square|cubic) )?(?P<name>{_NAME})(?:\^\{{?(?P<power>[23])\}}?)?"
    rf"(?:(?:/| per )(?P<per>{_NAME}))?)(?![/^]| per ))?"
)


class _Quantity(NamedTuple):
    value: Fraction | None
    kind: tuple[str, int, str]
    size: Fraction


def with_unit(answer: str, response: str, expected: str | None) -> str:
    """A found number with the unit that the response gave it, if that is not the expected one."""
    value = values.number(answer)
    if value is None or _quantity(expected) is None:
        return answer
    ending = values.bare(response.rstrip()[-values.LONGEST_ANSWER :])
    mentions = [m for m in _MEASURE.finditer(ending) if values.number(m["figure"]) == value]
    measured = f"{answer} {mentions[-1]['unit']}" if mentions and mentions[-1]["unit"] else answer
    return answer if converted(measured, expected) is None else measured


def converted(answer: str, expected: str | None) -> Fraction | None:
    """The answer in the expected unit, if it is given in another unit of the same kind."""
    theirs, ours = _quantity(expected), _quantity(answer)
    if not theirs or not ours or theirs.kind != ours.kind or theirs.size == ours.size:
        return None
    return None if ours.value is None else ours.value * ours.size / theirs.size


def _quantity(text: str | None) -> _Quantity | None:
    match = _MEASURE.fullmatch(values.bare((text or "")[: values.LONGEST_ANSWER]))
    if not match or not match["unit"]:
        return None
    power = int(match["power"] or {"square": 2, "cubic": 3}.get(match["shape"], 1))
    kind, size = _named(match["name"])
    per_kind, per_size = _named(match["per"]) if match["per"] else ("", Fraction(1))
    return _Quantity(
        values.number(match["figure"]), (kind, power, per_kind), size**power / per_size
    )


def _named(word: str) -> tuple[str, Fraction]:
    return next(
        (kind, Fraction(size))
        for kind, sizes in _SIZES.items()
        for name, size in sizes.items()
        if re.fullmatch(name, word)
    )
