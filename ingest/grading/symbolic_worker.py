"""What the worker of `symbolic` runs. Only that process imports SymPy."""

import logging
import zlib
from functools import cache
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

logging.getLogger("math_verify").setLevel(logging.ERROR)  # It warns that its time-out is off.


@cache
def _parsed(latex: str) -> Any:
    found = parse(
        rf"\boxed{{{latex}}}",
        [LatexExtractionConfig(boxed_match_priority=0)],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,
    )
    return found[0]


def _sizes(value: Any) -> set[str]:
    """The rough values of an expression's parts, with each variable at a fixed point."""
    if isinstance(value, sympy.MatrixBase):
        return {size for item in value for size in _sizes(item)}
    if isinstance(value, sympy.Equality) and value.lhs.is_Symbol:
        return _sizes(value.rhs)
    if isinstance(value, sympy.Expr):
        point = {s: 1 + zlib.crc32(str(s).lower().encode()) / 2**32 for s in value.free_symbols}
        try:
            size = complex(value.doit().evalf(20, subs=point, chop=True))
        except (TypeError, OverflowError):
            return {"other"}
        return {f"{size:.4g}"}
    if isinstance(value, sympy.FiniteSet | sympy.Tuple | sympy.Interval | sympy.Union):
        ends = value.args[:2] if isinstance(value, sympy.Interval) else value.args
        return {size for item in ends for size in _sizes(item)}
    return {"other"}


def evaluate(expressions: tuple[str, ...]) -> str | bool | None:
    """The fingerprint of one expression, or whether two are equal."""
    try:
        parsed = [_parsed(latex) for latex in expressions]
        if len(parsed) == 1:
            return " ".join(sorted(_sizes(parsed[0])))
        return bool(verify(*parsed, timeout_seconds=None))
    except Exception:  # SymPy raises errors of every kind on what is not mathematics.
        return None
