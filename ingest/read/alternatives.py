"""An expected answer with several right forms, as one text."""

from collections.abc import Iterable


def any_of(answers: Iterable[str]) -> str:
    return " || ".join(dict.fromkeys(answers))


def alternatives(expected: str) -> list[str]:
    return expected.split(" || ")
