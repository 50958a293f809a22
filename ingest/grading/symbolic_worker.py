"""The process behind `symbolic`: a JSON list of one or two expressions in, one JSON line out."""

import json
import sys
import zlib
from functools import cache
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify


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


def _reply(expressions: list[str]) -> str | bool | None:
    try:
        parsed = [_parsed(latex) for latex in expressions]
        if len(parsed) == 1:
            return " ".join(sorted(_sizes(parsed[0])))
        return bool(verify(*parsed, timeout_seconds=None))
    except Exception:  # SymPy raises errors of every kind on what is not mathematics.
        return None


if __name__ == "__main__":
    # The first parse loads the grammar, which must not count against an answer's time.
    print(json.dumps(_reply([r"\sqrt{8}", r"2\sqrt{2}"])), flush=True)
    for line in sys.stdin:
        print(json.dumps(_reply(json.loads(line))), flush=True)
