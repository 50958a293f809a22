"""Values as Neo4j can store them, from whatever a file or a DataFrame holds."""

import math
import re
from datetime import date, time
from decimal import Decimal

from cotgraph.data.records import Scalar
from cotgraph.ingest.read.columns import TEXT_FIELDS, column_option
from cotgraph.ingest.read.entries import BadRecordError

_SURROGATE = re.compile("[\ud800-\udfff]")
_TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "correct"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "incorrect"), False)
_GAPS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


def is_nested(value: object) -> bool:
    return isinstance(value, list | tuple | set | dict | bytes)


def is_gap(text: str) -> bool:
    return text.strip().lower() in _GAPS


def scalar(value: object) -> Scalar | None:
    """A storable value, or None for a gap. A number that does not fit becomes text."""
    if isinstance(value, Decimal):
        value = float(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**63 else str(Decimal(value))
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return value if math.isfinite(value) else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return whole_characters(str(value))


def whole_characters(text: str) -> str:
    """Text with U+FFFD for each half of a character, which a cut in mid-emoji leaves behind."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def field_text(name: str, value: object) -> str | None:
    """A field's text. The number 19.0 is `19`, because a table cannot tell them apart."""
    if is_nested(value):
        raise BadRecordError(
            f"has a {'list' if isinstance(value, list) else 'nested value'} as its {name}, "
            f"where text belongs. {_mend_nested(name)}"
        )
    value = scalar(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return None if value is None else str(value)


def _mend_nested(name: str) -> str:
    other = f"Name the field that holds it with {column_option(name, 'NAME')}"
    if name in TEXT_FIELDS:
        return f"{other}, where a.b reaches into an object."
    return f"{other}, or do without it: {column_option(name)}."


def as_truth(name: str, value: object) -> bool | None:
    text = (field_text(name, value) or "").strip().lower()
    if text not in _TRUTHS and text not in _GAPS:
        raise BadRecordError(
            f"has {text[:40]!r} as its {name}, which is neither true nor false. "
            f"Mend it, or keep the field as a property with {column_option(name)}."
        )
    return _TRUTHS.get(text)


def typed(text: str) -> Scalar:
    """The number or truth value that a cell spells. `007` and `1.10` would lose digits, so stay."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?(?:[eE][-+][0-9]{1,2})?", text):
        return float(text) if not re.search(r"\.[0-9]+0$", text) else text
    return text
