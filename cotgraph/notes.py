"""A note is a code with its values. It is worded only when it is shown, for the interface in use.

@wording
def left_out(count: int) -> str:
    return f"{count:,} rollouts are left out." + advice(f"{option('pool', True)} tests them.")

progress.note(left_out(count=3))
"""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ParamSpec

P = ParamSpec("P")


@dataclass(frozen=True)
class Note:
    kind: Callable[..., "Note"]
    """The function, marked with `wording`, that made it."""
    arguments: tuple[Any, ...]
    values: dict[str, Any]

    @property
    def code(self) -> str:
        return self.kind.__name__

    def __str__(self) -> str:
        word = self.kind.__wrapped__  # type: ignore[attr-defined]
        return str(word(*self.arguments, **self.values))


def wording(word: Callable[P, str]) -> Callable[P, Note]:
    """Turn a function that words a note into one that makes it."""

    @functools.wraps(word)
    def make(*arguments: P.args, **values: P.kwargs) -> Note:
        return Note(make, arguments, values)

    return make


def worded(notes: Iterable[Note | str]) -> list[str]:
    """The notes' texts, each once."""
    return list(dict.fromkeys(map(str, notes)))
