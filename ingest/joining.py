"""Joining batches of rollouts, so that each rollout stands once and equal texts stay apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cotgraph.errors import InputError
from cotgraph.ingest.grading import grade
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.ingest.identities import digest
from cotgraph.records import Rollout

_DIGEST = re.compile(r"[0-9a-f]{16}")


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
            "Make the ids differ, or keep them as a property with --column id=."
        )
    if len(met) < len(batch) and _met_by_chance(met, known, batch):
        fresh = {r.key: replace(r, id=digest(r.id, len(known))) for r in met}
        return [*known, *(fresh.get(rollout.key, rollout) for rollout in batch)]
    return [*known, *(rollout for rollout in batch if rollout.key not in by_key)]


def _met_by_chance(met: list[Rollout], known: Sequence[Rollout], batch: Sequence[Rollout]) -> bool:
    """Ids made from content meet whenever texts do. If every such text is one that the model
    repeats, such as a bare "Answer: 7", then the batches do not overlap."""
    counts = Counter(map(_text, known)) | Counter(map(_text, batch))
    return all(_DIGEST.fullmatch(r.id or "") and counts[_text(r)] > 1 for r in met)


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
