"""Answers that are a program's values: lists, dictionaries, quoted strings, True and None."""

import ast
import re
import warnings

from cotgraph.ingest.language.values import LONGEST_ANSWER

_LOOKS = re.compile(r"""b?(['"]).*\1|\[.*\]|\{.*\}|\(.*\)|True|False|None""", re.DOTALL)


def literal(text: str) -> str | None:
    """One spelling of a Python literal, or None if the text is none."""
    if len(text) > 4 * LONGEST_ANSWER or not _LOOKS.fullmatch(text := text.strip()):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return repr(_ordered(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def is_program_value(text: str) -> bool:
    """Whether it cannot be mathematics: `[4, 9]` and `(1, 2)` can be an interval and a point."""
    spelled = literal(text)
    return spelled is not None and not re.fullmatch(
        r"[\[({]?[-\d. ]+(?:,[-\d. ]+)?[\])}]?|True|False|\{[-\d., ]+\}", spelled
    )


def same_literal(answer: str, expected: str) -> bool:
    """A string may be given without its quotation marks. Its case and spaces count."""
    return literal(expected) in (literal(answer), repr(answer)) and literal(expected) is not None


def _ordered(value: object) -> object:
    if isinstance(value, dict):
        return dict(sorted(((key, _ordered(each)) for key, each in value.items()), key=repr))
    return [_ordered(each) for each in value] if isinstance(value, list) else value
