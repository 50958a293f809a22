"""The form of an answer: a value that equal answers share, and to which every part contributes.

What is not understood stays in the form as text, so nothing is ever equal for having been dropped.
"""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from cotgraph.ingest.grading import symbolic
from cotgraph.ingest.language import chinese, extent, statements, values
from cotgraph.ingest.language.values import DECIMAL, MONTH


class Group(NamedTuple):
    kind: str
    """The brackets around the members, or "list", "or", "rows", "set", "union" or "symbolic"."""
    members: tuple["Form", ...]

    def in_any_order(self) -> "Group":
        return Group(self.kind, tuple(sorted(self.members, key=repr)))


Form: TypeAlias = Fraction | str | Group
"""An exact number, text in one spelling, or several forms."""

_DEEPEST = 8
_SEPARATOR = r",? (?:and|or) |[,;、]"
_THOUSANDS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9]|,[0-9])")
_MATRIX = re.compile(r"\\begin\{[pb]?matrix\}((?:(?!\\begin).)*)\\end\{[pb]?matrix\}")
_BRACKETED = re.compile(r"(\\?\{|[(\[]|\\langle)(.*?)(\\?\}|[)\]]|\\rangle)")
_PLUS_MINUS = re.compile(r"±|\\pm(?![a-z])|\+/-")
_RELATION = re.compile(r"(\\[lg]eq?(?![a-z])|[<>]=?|[≤≥])")
_SAME_TEXT = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^(?:(?:in|on|at|inside|into) (?=the |an? ))?(?:the|an?) (?=[^\W\d_]{2})", ""),
        (r"(?<=[^\W\d_])!+$", ""),
        (r"(?<=[0-9])(?::00)? ?([ap])\.?m\b\.?", r" \1m"),
        (rf"\b([0-9]{{1,2}})(?:st|nd|rd|th)? (?:of )?({MONTH})(?!\w)", r"\2 \1"),
        (rf"\b({MONTH} [0-9]{{1,2}})(?:st|nd|rd|th)?\b,?", r"\1"),
        (rf"^(?:from )?({DECIMAL}) to (?={DECIMAL}$)", r"\1-"),
        (r"_\{([0-9]+)\}", r"_\1"),
        (r"->|\\to\b|\\rightarrow", "→"),
        (r" ?([-+*/^=<>()\[\]{},;:→]) ?", r"\1"),
    )
]


@lru_cache(maxsize=50_000)
def form(answer: str) -> Form:
    lines = statements.lines_of(answer)
    if len(lines) > 1 and "\\" not in answer:
        return Group("rows", tuple(map(_row, lines)))
    text = values.bare(answer) or answer
    if len(text) > values.LONGEST_ANSWER:
        return _row(text)
    return _form(values.without_unit(text), 0)


def _form(text: str, depth: int) -> Form:
    text = text.strip()
    if (value := values.number(chinese.in_digits(text))) is not None:
        return value
    if re.fullmatch(r"∅|\\emptyset|\\varnothing|\\?\{ ?\\?\}", text):
        return Group("set", ())
    if letter := values.choice(text):
        return letter.lower()
    if letters := values.choices(text):
        return Group("list", tuple(letters.lower().split(", ")))
    if depth < _DEEPEST and (group := _group(text, depth + 1)) is not None:
        return group
    if values.has_words(text):
        figures = extent.in_figures(text)
        if figures != text and (
            values.number(figures) is not None or not values.has_words(figures)
        ):
            return _form(figures, depth)
    elif (found := symbolic.value(text)) is not None:
        return found if isinstance(found, Fraction) else Group("symbolic", (found,))
    return _text(text)


def _group(text: str, depth: int) -> Form | None:
    """The form of a list, a matrix, a tuple, a set or an interval, if the text is one."""

    def each(parts: list[str]) -> tuple[Form, ...]:
        return tuple(_form(part, depth) for part in parts)

    if re.fullmatch(rf"-?{DECIMAL}(?: -?{DECIMAL})+", text):
        return Group("list", each(text.split()))
    if matrix := _MATRIX.fullmatch(text):
        rows = [each(row.split("&")) for row in matrix[1].split("\\\\") if row.strip()]
        if all(len(row) == 1 for row in rows):
            return Group("()", tuple(row[0] for row in rows))
        return Group("rows", tuple(Group("list", row) for row in rows))
    if len(parts := split(text, r"\\cup|∪")) > 1:
        return Group("union", each(parts)).in_any_order()
    if len(parts := _members(text)) > 1:
        members = each(parts)
        if " or " in text and len(set(members)) == 1:
            return members[0]  # "0.5 or 1/2" says one thing twice.
        if " or " in text and (_RELATION.search(text) or any(map(values.has_words, parts))):
            is_range = all(map(_RELATION.search, parts))
            return Group("union" if is_range else "or", members).in_any_order()
        return Group("list", members)
    if (bracketed := _BRACKETED.fullmatch(text)) and _is_balanced(bracketed[2]):
        opening, inside, closing = bracketed.groups()
        parts = _members(inside, thousands=", " in inside)
        if "{" in opening:
            return Group("set", each(parts)).in_any_order()
        if opening + closing == "[]" and all(
            re.fullmatch(r" ?\[.*,.*\] ?", part) for part in parts
        ):
            return Group("rows", each([part.strip()[1:-1] for part in parts]))
        if len(parts) > 1 or opening == "[":
            return Group("()" if opening == r"\langle" else opening + closing, each(parts))
    if interval := _as_interval(text):
        return _form(interval, depth)
    return None


def split(text: str, separator: str) -> list[str]:
    """The parts between the separators that stand outside all brackets."""
    parts = []
    depth = 0
    start = 0
    for mark in re.finditer(
        rf"(?P<separator>{separator})|[(\[{{]|\\langle|(?P<closing>[)\]}}]|\\rangle)", text
    ):
        if not mark["separator"]:
            depth += -1 if mark["closing"] else 1
        elif depth == 0:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]


def _members(text: str, thousands: bool = True) -> list[str]:
    """The members of a list. `1 ± 2` is two of them."""
    if thousands:
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    members = []
    for part in split(text, _SEPARATOR):
        if len(_PLUS_MINUS.findall(part)) == 1 and "," not in part:
            members += [_PLUS_MINUS.sub(sign, part) for sign in "+-"]
        else:
            members.append(part)
    return members


def _is_balanced(text: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[()\[\]{}]", text):
        depth += 1 if bracket in "([{" else -1
        if depth < 0:
            return False
    return depth == 0


def _row(line: str) -> Form:
    cells = re.findall(r"[^\s,]+", line.casefold() if values.has_words(line) else line)
    numbers = [values.number(cell) for cell in cells]
    # In a grid, 01 may be two cells.
    return Group(
        "list",
        tuple(
            cell if number is None or re.match(r"0[0-9]|.*%", cell) else number
            for cell, number in zip(cells, numbers, strict=True)
        ),
    )


def _text(text: str) -> str:
    is_prose = values.has_words(text) or text.isalpha()
    text = unicodedata.normalize("NFC", text.casefold() if is_prose else text)
    for pattern, replacement in _SAME_TEXT:
        text = pattern.sub(replacement, text)
    return text


def _as_interval(text: str) -> str | None:
    """`4 \\le t < 9` as `[4, 9)`, and `y \\ge 6` as `[6, \\infty)`."""
    parts = [part.strip() for part in _RELATION.split(text)]
    signs = parts[1::2]
    terms = parts[::2]
    rising = {sign[:2] == "\\l" or sign[0] in "<≤" for sign in signs}
    variables = [at for at, term in enumerate(terms) if re.fullmatch(r"[a-zA-Z]", term)]
    if len(rising) != 1 or len(variables) != 1 or len(terms) > 3 or not all(terms):
        return None
    at = variables[0]
    if len(terms) == 3 and at != 1:
        return None
    if not rising.pop():
        signs.reverse()
        terms.reverse()
        at = len(terms) - 1 - at
    low = r"(-\infty"
    high = r"\infty)"
    if at > 0:
        low = ("(" if signs[0] in "<>" else "[") + terms[0]
    if at < len(signs):
        high = terms[-1] + (")" if signs[-1] in "<>" else "]")
    return f"{low}, {high}"
