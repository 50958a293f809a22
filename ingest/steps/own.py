"""A user's own steps, from a function."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeAlias

from cotgraph.data.records import Part, Rollout
from cotgraph.errors import InputError
from cotgraph.text import shorten

Splitter: TypeAlias = Callable[[str], Iterable[str]]
"""From a text to its steps: pieces of that text, in order."""


def with_own_steps(rollout: Rollout, split: Splitter) -> Rollout:
    """In a transcript, the function splits each stretch of reasoning or text."""
    parts = rollout.parts or (Part(0, len(rollout.reasoning), "text"),)
    found = [
        each
        for part in parts
        for each in (_steps(rollout, part, split) if part.kind == "text" else [part])
    ]
    if rollout.reasoning.strip() and not found:
        raise InputError(f"The function split gave no step for the rollout {rollout.id}.")
    return replace(rollout, parts=tuple(found))


def _steps(rollout: Rollout, part: Part, split: Splitter) -> Iterator[Part]:
    try:
        given = split(rollout.reasoning[part.start : part.end])
        if isinstance(given, str):
            raise TypeError("it must give a list of texts, not one text")
        pieces = [piece.strip() for piece in given]
    except Exception as error:  # It is the user's code.
        raise InputError(
            f"The function split failed on the rollout {rollout.id}: {error!r}"
        ) from error
    end = part.start
    for piece in filter(None, pieces):
        if (start := rollout.reasoning.find(piece, end, part.end)) < 0:
            raise InputError(
                f"The function split gave {shorten(piece, 60)!r}, which does not come next in the "
                f"rollout {rollout.id}. Steps are pieces of the reasoning, in order and unchanged."
            )
        end = start + len(piece)
        yield Part(start, end, "step", part.turn)
