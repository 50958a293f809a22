"""Work out an expression in LaTeX, Python's notation or Unicode, or refuse all of it.

Parsers of LaTeX pass over what they do not know, and take milliseconds for each expression. This
one reads every character or raises, and bounds every number, so that it needs no time limit.
"""

import math
import operator
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import mpmath

from cotgraph.ingest.language.values import DECIMAL, FUNCTION

DIGITS = 60
"""Results are good to this many digits."""

Number: TypeAlias = Any
"""A Fraction for as long as it is exact, and then one of mpmath's real or complex numbers."""

context = mpmath.MPContext()
context.dps = DIGITS + 40

_MOST_BITS = 12_000
_LARGEST_ARGUMENT = 10**6

_SAME_SIGNS = {
    "*": r"\\cdot|\\times|\\ast|[×·⋅∗]|(?<=[0-9]) x (?=[0-9])",
    "/": r"\\div|÷",
    "≤": r"\\leq?(?:slant)?(?![a-z])|<=",
    "≥": r"\\geq?(?:slant)?(?![a-z])|>=",
    "≠": r"\\neq?(?![a-z])|!=",
    "<": r"\\lt(?![a-z])",
    ">": r"\\gt(?![a-z])",
    "|": r"\\[lr]?vert",
    "π": r"\\pi(?![a-z])|(?<![A-Za-z])pi(?![a-z])",
}
_SUPERSCRIPTS = re.compile(r"[⁻⁺]?[⁰¹²³⁴-⁹ⁿˣ]+")
_VULGAR_FRACTION = re.compile(r"[¼-¾⅐-⅞]")
_MIXED_NUMBER = re.compile(r"(?<![\w^.}/])([0-9]+) ?(\\frac\{[0-9]+\}\{[0-9]+\})")
_GREEK = (
    "alpha|beta|gamma|delta|epsilon|theta|lambda|mu|nu|rho|sigma|tau|phi|psi|omega|kappa|eta|Delta"
)
_NUMBER = re.compile(rf"{DECIMAL}(?:[eE][-+]?[0-9]{{1,3}}$)?")
_FUNCTION = re.compile(rf"\\?({FUNCTION})|[√∛]")
_VARIABLE = re.compile(rf"(?:\\({_GREEK})(?![a-z])|([A-Za-zα-ω]))(?:_\{{([\w+-]+)\}}|_(\w))?")
_RELATION = re.compile(r"[=<>≤≥≠]")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_PIECEWISE_BRACKETS = {
    "|": ("|", "abs"),
    r"\lfloor": (r"\rfloor", "floor"),
    r"\lceil": (r"\rceil", "ceil"),
}


class NotArithmeticError(ValueError):
    """Some of the text is not understood, or its value is too large."""


class Evaluation:
    """The values of a text's sides, with each variable at the value that `variable` gives."""

    def __init__(self, text: str, variable: Callable[[str], Fraction]) -> None:
        self._text = _in_one_notation(text)
        self._variable = variable
        self._at = 0
        self._within_bars = False
        self.has_variables = False
        self.loses_a_term = False
        """Whether some term is too small to show in the digits of its sum."""
        self.bends: list[tuple[str, Number]] = []
        """Each piecewise function, with the size of its argument."""
        self.sides = [self._sum()]
        self.signs: list[str] = []
        while sign := self._match(_RELATION):
            self.signs.append(sign[0])
            self.sides.append(self._sum())
        if self._next():
            raise NotArithmeticError(text)

    def _next(self) -> str:
        while self._text.startswith(" ", self._at):
            self._at += 1
        return self._text[self._at : self._at + 1]

    def _take(self, *options: str) -> str | None:
        self._next()
        for option in options:
            if self._text.startswith(option, self._at):
                self._at += len(option)
                return option
        return None

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._next()
        if match := pattern.match(self._text, self._at):
            self._at = match.end()
        return match

    def _sum(self) -> Number:
        total = self._product()
        while sign := self._take("+", "-"):
            term = self._product()
            smaller, larger = sorted([abs(inexact(total)), abs(inexact(term))])
            self.loses_a_term |= bool(0 < smaller * 10 ** (DIGITS - 10) < larger)
            total = difference(total, term if sign == "-" else -term)
        return total

    def _product(self) -> Number:
        product = self._signed()
        while True:
            if sign := self._take("*", "/"):
                operation = operator.mul if sign == "*" else operator.truediv
                product = apply(operation, product, self._signed())
            elif self._factor_follows():
                product = apply(operator.mul, product, self._power())
            else:
                return product

    def _factor_follows(self) -> bool:
        """A number never does: `12 5` and `C7` are no products."""
        following = self._next()
        if following == "|":
            return not self._within_bars
        if following == "\\":
            return not self._text.startswith((r"\rfloor", r"\rceil"), self._at)
        return following.isalpha() or following in ("(", "[", "{", "√", "∛")

    def _signed(self) -> Number:
        return -self._power() if self._take("+", "-") == "-" else self._power()

    def _power(self) -> Number:
        base = self._atom()
        if self._take("!"):
            base = _factorial(base)
        return _raised(base, self._signed()) if self._take("^") else base

    def _atom(self) -> Number:
        if number := self._match(_NUMBER):
            return Fraction(number[0].replace(",", ""))
        if opening := self._take(*_BRACKETS):
            return self._until(_BRACKETS[opening])
        if opening := self._take(*_PIECEWISE_BRACKETS):
            closing, name = _PIECEWISE_BRACKETS[opening]
            return self._called(name, self._until(closing))
        if self._take(r"\frac"):
            return apply(operator.truediv, self._argument(), self._argument())
        if self._take(r"\binom", r"\dbinom"):
            total = self._argument()
            chosen = self._argument()
            ways = apply(operator.mul, _factorial(chosen), _factorial(difference(total, chosen)))
            return apply(operator.truediv, _factorial(total), ways)
        if function := self._match(_FUNCTION):
            return self._function(function[1] or function[0])
        if self._take("π"):
            return +context.pi
        if variable := self._match(_VARIABLE):
            return self._named(variable)
        raise NotArithmeticError(self._text)

    def _until(self, closing: str) -> Number:
        outer = self._within_bars
        self._within_bars = closing == "|"
        inside = self._sum()
        self._within_bars = outer
        if not self._take(closing):
            raise NotArithmeticError(self._text)
        return inside

    def _argument(self) -> Number:
        """Of a LaTeX command: a group, or one character."""
        if self._take("{"):
            return self._until("}")
        if digit := self._take(*"0123456789"):
            return Fraction(digit)
        return self._atom()

    def _named(self, variable: re.Match[str]) -> Number:
        command, letter, *subscripts = variable.groups("")
        name = command or letter
        if not name.isascii():
            name = unicodedata.name(name).split()[-1].lower().replace("lamda", "lambda")
        name += "".join(subscripts)
        if name in ("e", "i"):
            return +context.e if name == "e" else context.j
        # f(2x) is not 2 f(x).
        if name in ("f", "g", "h") and re.match(r"\((?![a-z]\))", self._text[self._at :]):
            raise NotArithmeticError(self._text)
        self.has_variables = True
        return self._variable(name)

    def _function(self, name: str) -> Number:
        if name in ("sqrt", "√", "cbrt", "∛"):
            degree = Fraction(2 if name in ("sqrt", "√") else 3)
            if self._take("["):
                degree = self._until("]")
            return _root(self._atom(), degree)
        base = self._argument() if name == "log" and self._take("_") else None
        exponent = self._argument() if self._take("^") else Fraction(1)
        if exponent == -1:
            name = f"arc{name}"
            exponent = Fraction(1)
        if self._next() in ("(", "{", "|"):
            argument = self._atom()
        else:  # "sin 2x cos x" is sin(2x) cos(x).
            argument = self._power()
            while self._factor_follows() and not _FUNCTION.match(self._text, self._at):
                argument = apply(operator.mul, argument, self._power())
        value = self._called(name, argument)
        if base is not None:
            value /= context.ln(inexact(base))
        return _raised(value, exponent)

    def _called(self, name: str, argument: Number) -> Number:
        name = {"Abs": "abs", "log": "ln"}.get(name, name.replace("arc", "a"))
        size = abs(inexact(argument))
        if name in ("abs", "floor", "ceil"):
            self.bends.append((name, size))
        elif not hasattr(context, name) or (name != "ln" and size > _LARGEST_ARGUMENT):
            raise NotArithmeticError(self._text)
        if name == "abs":
            return abs(argument)
        value = getattr(context, name)(inexact(argument))
        # What is left of sin(π) is the error in π.
        return context.zero if name != "exp" and abs(value) < _noise(size) else value


def inexact(number: Number) -> Number:
    if isinstance(number, Fraction):
        return context.mpf(number.numerator) / number.denominator
    return number


def apply(operation: Callable[[Any, Any], Any], left: Number, right: Number) -> Number:
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        if _bits(left) + _bits(right) > _MOST_BITS:
            raise NotArithmeticError("It is too large.")
        return operation(left, right)
    return operation(inexact(left), inexact(right))


def difference(left: Number, right: Number) -> Number:
    """Exactly 0 where the two differ only by rounding."""
    result = apply(operator.sub, left, right)
    if not isinstance(result, Fraction) and abs(result) < _noise(abs(inexact(left))):
        return Fraction(0)
    return result


def _noise(size: Number) -> Number:
    return size / 10 ** (DIGITS + 25)


def _bits(number: Fraction) -> int:
    return max(abs(number.numerator), number.denominator).bit_length()


def _raised(base: Number, exponent: Number) -> Number:
    is_whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if is_whole and isinstance(base, Fraction) and _bits(base) * abs(exponent) < _MOST_BITS:
        return base**exponent.numerator
    base = inexact(base)
    exponent = inexact(exponent)
    if base and abs(exponent) * (1 + abs(context.ln(base))) > _LARGEST_ARGUMENT:
        raise NotArithmeticError("It is too large.")
    return context.power(base, exponent)


def _root(radicand: Number, degree: Number) -> Number:
    exponent = apply(operator.truediv, Fraction(1), degree)
    is_odd = isinstance(degree, Fraction) and degree % 2 == 1
    if is_odd and not radicand.imag and radicand.real < 0:
        return -_raised(-radicand, exponent)
    return _raised(radicand, exponent)


def _factorial(number: Number) -> Number:
    if abs(inexact(number)) > _LARGEST_ARGUMENT:
        raise NotArithmeticError("It is too large.")
    if isinstance(number, Fraction) and number.denominator == 1 and 0 <= number <= 500:
        return Fraction(math.factorial(number.numerator))
    return context.factorial(inexact(number))


def _in_one_notation(text: str) -> str:
    text = _SUPERSCRIPTS.sub(lambda run: f"^{{{_plain(run[0])}}}", text)
    text = _VULGAR_FRACTION.sub(
        lambda part: r"\frac{{{}}}{{{}}}".format(*_plain(part[0]).split("⁄")), text
    )
    text = _MIXED_NUMBER.sub(r"(\1 + \2)", text)
    for sign, spellings in _SAME_SIGNS.items():
        text = re.sub(spellings, sign, text)
    return text


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")
