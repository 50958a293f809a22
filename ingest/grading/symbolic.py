"""What equal expressions share.

Two expressions are equal if they agree to 60 digits, with their variables at each of a few fixed
points. Two equations are equal if the differences of their sides are in proportion.
"""

import hashlib
import operator
import re
import threading
from fractions import Fraction
from functools import lru_cache, partial

from cotgraph.ingest.grading import arithmetic
from cotgraph.ingest.grading.arithmetic import DIGITS, Evaluation, Number, context, inexact
from cotgraph.ingest.language import values

_POINTS = (1, -1, 3)
"""Each variable is a number of its own between 0.5 and 1, times each of these."""
_INFINITY = re.compile(r"\+?(-?) ?(?:\\infty|∞|inf|oo)")
_ONLY_LOOKS_LIKE_ARITHMETIC = re.compile(
    r"""[0-9]+(?:-[0-9]+)+                             # A range, a score or a date.
      | [0-9]+(?:/[0-9]+){2,}
      | [A-Z](?:-[A-Z])+                               # A path.
      | (?!-?[0-9.]+\ ?[a-zA-Z]{1,2}$|[0-9]+[eE][0-9]+$|[0-9]+(?:\ x\ [0-9]+)+$|.*sqrt)
        [A-Za-z0-9\ ]*                                 # Moves, or a code.
    """,
    re.VERBOSE,
)

# mpmath changes the precision of its context while it works.
_one_at_a_time = threading.Lock()


@lru_cache(maxsize=100_000)
def value(text: str) -> Fraction | str | None:
    """A real number, or else text that equal expressions share. None if it is not all understood."""
    if infinity := _INFINITY.fullmatch(text):
        return f"{infinity[1]}∞"
    if len(text) > values.LONGEST_ANSWER or _ONLY_LOOKS_LIKE_ARITHMETIC.fullmatch(text):
        return None
    try:
        with _one_at_a_time:
            return _value(text)
    except (ValueError, ArithmeticError, RecursionError):
        return None


def _value(text: str) -> Fraction | str | None:
    first = Evaluation(text, partial(_variable, _POINTS[0]))
    points = [first] * len(_POINTS)
    if first.has_variables:
        points[1:] = [Evaluation(text, partial(_variable, factor)) for factor in _POINTS[1:]]
    # A few points cannot tell where a piecewise function bends or jumps.
    bends = sorted((name, _digits(size)) for name, size in first.bends if first.has_variables)
    relations = {_relation(points, at) for at in range(len(first.signs))}
    # Sides that are always equal are working, of which the last is the result.
    relations.discard(None)
    last = [point.sides[-1] for point in points]
    if not relations and isinstance(last[0], Fraction) and len(set(last)) == 1 and not bends:
        return last[0]
    if first.loses_a_term:
        return None
    if relations:
        return f"{sorted(map(str, relations))} {bends}"
    digits = list(map(_digits, last))
    real, imaginary = digits[0]
    if len(set(digits)) > 1 or bends or imaginary != "0" or len(real) > DIGITS + 7:
        return f"{digits} {bends}"
    number = Fraction(real)
    simple = number.limit_denominator(10**15)
    return simple if abs(simple - number) <= abs(number) / 10 ** (DIGITS - 3) else number


def _relation(points: list[Evaluation], at: int) -> str | None:
    """What a relation shares with its rearrangements. None for an equation that always holds."""
    sign = points[0].signs[at]
    gaps = [arithmetic.difference(point.sides[at], point.sides[at + 1]) for point in points]
    if sign == "=" and not any(gaps):
        return None
    if sign in ">≥":
        sign = "<" if sign == ">" else "≤"
        gaps = [-gap for gap in gaps]
    ratios = [_digits(arithmetic.apply(operator.truediv, gap, gaps[0])) for gap in gaps]
    if len(set(ratios)) == 1:
        raise arithmetic.NotArithmeticError("It holds or fails whatever its variables are.")
    holds = sign in "<≤" and gaps[0].real < 0
    return f"{sign} {holds} {ratios}"


@lru_cache(maxsize=1000)
def _variable(factor: int, name: str) -> Fraction:
    # Each point has digits of its own, so that the points lie on no one line or curve.
    digest = hashlib.sha256(f"{name} {factor}".encode()).digest()
    prime = 1_000_003
    return factor * Fraction(prime + 2 + int.from_bytes(digest) % (prime - 2), 2 * prime)


def _digits(number: Number) -> tuple[str, str]:
    """The real and the imaginary part, of which one may be only the other's rounding error."""
    number = inexact(number)
    if not context.isfinite(number):
        raise arithmetic.NotArithmeticError("It has no finite value.")
    noise = abs(number) / 10 ** (DIGITS + 10)
    real, imaginary = (
        context.nstr(part, DIGITS, min_fixed=0, max_fixed=0) if abs(part) > noise else "0"
        for part in (number.real, number.imag)
    )
    return real, imaginary
