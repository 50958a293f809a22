"""Joining batches of rollouts, so that each rollout stands once and equal texts stay apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import grade
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.ingest.read.collect import short_id
from cotgraph.ingest.read.columns import column_option
from cotgraph.interface import option

_DIGEST = re.compile(r"[0-9a-f]{16}")
_SURELY_OVERLAP = 5
"""So many shared rows that occur only once are no coincidence."""


def join(
    known: Sequence[Rollout], batch: Sequence[Rollout], name: str | None = None
) -> list[Rollout]:
    """`known`, then the rollouts of `batch` that are not among them.

    An id on two different rollouts is refused, unless `name` is there to set the batch's ids apart.
    """
    by_key = {rollout.key: rollout for rollout in known}
    met = [rollout for rollout in batch if rollout.key in by_key]
    if other := next((r for r in met if _text(r) != _text(by_key[r.key])), None):
        if name is not None:
            return join(known, [replace(r, id=f"{name}/{r.id}") for r in batch])
        raise InputError(
            f"The graph has the id {other.id} on another rollout of that model and prompt. "
            f"Make the ids differ, or keep them as a property with {column_option('id')}."
        )
    if _met_by_chance(met, known, batch, merging=name is not None):
        fresh = {r.key: replace(r, id=short_id(r.id, len(known))) for r in met}
        return [*known, *(fresh.get(rollout.key, rollout) for rollout in batch)]
    return [*known, *(rollout for rollout in batch if rollout.key not in by_key)]


def _met_by_chance(
    met: list[Rollout], known: Sequence[Rollout], batch: Sequence[Rollout], *, merging: bool
) -> bool:
    """Ids made from content meet whenever rows do, and a model may often say just "Answer: 7"."""
    if len(met) in (0, len(known), len(batch)) or not all(
        _DIGEST.fullmatch(r.id or "") for r in met
    ):
        return False
    repeated = _repeated(known) | _repeated(batch)
    unique = sum(rollout.key not in repeated for rollout in met)
    if unique == len(met) or unique >= _SURELY_OVERLAP:
        return False
    if unique and not merging:
        raise InputError(
            f"{len(met)} rollouts with no id equal stored ones, and may or may not be the same.\n"
            f"If this batch is new, add {option('set', {'batch': 'NAME'})}. "
            f"If not, ingest all of it with {option('replace', True)}."
        )
    return True


def _repeated(rollouts: Sequence[Rollout]) -> set[object]:
    """The keys of the rollouts that equal another in all but their id."""
    rows = [short_id(_text(rollout), dict(rollout.properties)) for rollout in rollouts]
    counts = Counter(rows)
    return {rollout.key for rollout, row in zip(rollouts, rows, strict=True) if counts[row] > 1}


def _text(rollout: Rollout) -> tuple[str | None, ...]:
    return rollout.model, rollout.prompt, rollout.reasoning, rollout.response


def graded_alike(rollouts: Sequence[Rollout], expected: str | None) -> list[Rollout]:
    """Equal answers get one spelling. Each was found by its own grader, so none is sought again."""
    return grade(rollouts, expected, lambda response: None)


def one_expected(answers: Sequence[str | None], name: str) -> str | None:
    """The expected answer that several sources agree on."""
    given = [answer for answer in answers if answer is not None]
    for other in given[1:]:
        if not same_answer(other, given[0]):
            raise InputError(
                f"{name} would have two expected answers, {given[0]} and {other}. "
                "A graph holds one problem."
            )
    return given[0] if given else None
