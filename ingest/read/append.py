"""Joining batches of rollouts, so that each rollout stands once and equal texts stay apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import any_of, grade
from cotgraph.ingest.grading.equality import alternatives, same_answer
from cotgraph.ingest.language import same_problem
from cotgraph.ingest.read.columns import column_option
from cotgraph.ingest.read.ids import short_id
from cotgraph.ingest.read.problems import Problem
from cotgraph.ingest.read.scores import sparing_ungraded
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.text import shorten, some

_DIGEST = re.compile(r"[0-9a-f]{16}")
_SURELY_OVERLAP = 5
"""So many shared rows that occur only once are no coincidence."""


def require_same_problem(known: Sequence[Rollout], batch: Sequence[Rollout], name: str) -> None:
    """Rollouts of another problem would be graded against the wrong answer, and compared with unlike."""
    problems = {rollout.problem for rollout in known if rollout.problem}
    prompts = {rollout.prompt for rollout in known if rollout.prompt}
    for problem, prompt in dict.fromkeys((rollout.problem, rollout.prompt) for rollout in batch):
        if problem in {*problems, name}:
            continue
        if prompt and prompts:
            other = not any(prompt == each or same_problem(prompt, each) for each in prompts)
        else:
            other = bool(problem and problems)
        if other or (problem and problems and prompt not in prompts):
            same = option("set", {"problem": min(problems, default=name)})
            raise InputError(
                f"These rollouts are of another problem than those of {name}: "
                f"{shorten(problem or prompt or '', 80)}\n"
                f"Give them a graph of their own. If it is the same problem, say so with {same}."
            )


def add_batch(known: Sequence[Rollout], problem: Problem, *, marked_new: bool) -> list[Rollout]:
    """`known` and the new rollouts. One that comes again may bring more properties, but no other grade."""
    batch = problem.rollouts if marked_new else _recognised(known, problem.rollouts)
    rollouts = join(known, batch)
    added = {id(rollout) for rollout in rollouts}
    pairs = zip(batch, problem.rollouts, strict=True)
    again = {r.key: (r, own.key in problem.given_grades) for r, own in pairs if id(r) not in added}
    if len(rollouts) - len(known) == len(batch):
        return rollouts
    regraded = 0
    altered = set()
    for at, old in enumerate(known):
        if old.key not in again:
            continue
        new, given = again[old.key]
        same = old.answer == new.answer or bool(
            old.answer and new.answer and same_answer(new.answer, old.answer)
        )
        differs = not same or (old.correct != new.correct and (given or old.correct is not None))
        if differs and given:
            raise InputError(
                f"The graph has the rollout {old.id} with another answer or grade, and appending does not "
                f"change those. To take the new ones, ingest all rollouts with {option('replace', True)}."
            )
        regraded += differs
        altered |= {
            name
            for name, value in new.properties.items()
            if old.properties.get(name, value) != value
        }
        rollouts[at] = replace(old, properties={**new.properties, **old.properties})
    if regraded:
        note(f"{regraded:,} stored rollouts would be graded otherwise now, and keep their grades.")
    if altered:
        note(f"Stored rollouts keep their own values of: {some(sorted(altered))}.")
    return rollouts


def _recognised(known: Sequence[Rollout], batch: Sequence[Rollout]) -> list[Rollout]:
    """The batch, in which a rollout that is stored under another key takes that key.

    An id that is made from content changes when a column is added, or is read in another way.
    """
    stored_columns, columns = (
        {name for r in each for name in r.properties} for each in (known, batch)
    )
    stored_keys = {rollout.key for rollout in known}
    if stored_columns == columns and any(rollout.key in stored_keys for rollout in batch):
        return list(batch)
    shared = sorted(stored_columns & columns)
    has_prompts = any(rollout.prompt for rollout in known)

    def content(rollout: Rollout, *, with_checkpoint: bool) -> object:
        return (
            rollout.id if not _DIGEST.fullmatch(rollout.id or "") else None,
            rollout.model,
            rollout.prompt if has_prompts else None,
            rollout.checkpoint if with_checkpoint else None,
            rollout.reasoning,
            rollout.response,
            *(rollout.properties.get(name) for name in shared),
        )

    # Format 2 took no checkpoint from a file's name. Such files are known if they all come again.
    contents = {content(rollout, with_checkpoint=False) for rollout in batch}
    by_checkpoint = len(known) < _SURELY_OVERLAP or not all(
        rollout.checkpoint is None and content(rollout, with_checkpoint=False) in contents
        for rollout in known
    )
    free: dict[object, list[Rollout]] = defaultdict(list)
    for rollout in reversed(known):
        free[content(rollout, with_checkpoint=by_checkpoint)].append(rollout)
    recognised = []
    for rollout in batch:
        if equal := free.get(content(rollout, with_checkpoint=by_checkpoint)):
            old = equal.pop()
            recognised.append(
                replace(rollout, id=old.id, prompt=old.prompt, checkpoint=old.checkpoint)
            )
        else:
            recognised.append(rollout)
    return recognised


def join(
    known: Sequence[Rollout], batch: Sequence[Rollout], name: str | None = None
) -> list[Rollout]:
    """`known`, then the rollouts of `batch` that are not among them.

    An id on two different rollouts is refused, unless `name` is there to set the batch's ids apart.
    """
    by_key = {rollout.key: rollout for rollout in known}
    met = [rollout for rollout in batch if rollout.key in by_key]
    if other := next((r for r in met if r.texts != by_key[r.key].texts), None):
        if name is not None:
            return join(known, [replace(r, id=f"{name}/{r.id}") for r in batch])
        raise InputError(
            f"The graph has the id {other.id} on another rollout of that model and prompt. "
            f"Make the ids differ, or keep them as a property with {column_option('id')}."
        )
    # Rollouts can meet only at one checkpoint, so those of the others say nothing of an overlap.
    checkpoints = {rollout.checkpoint for rollout in met}
    stored, added = ([r for r in each if r.checkpoint in checkpoints] for each in (known, batch))
    if _met_by_chance(met, stored, added, merging=name is not None):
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
    rows = [short_id(rollout.texts, dict(rollout.properties)) for rollout in rollouts]
    counts = Counter(rows)
    return {rollout.key for rollout, row in zip(rollouts, rows, strict=True) if counts[row] > 1}


def graded_alike(rollouts: Sequence[Rollout], expected: str | None) -> list[Rollout]:
    """Equal answers get one spelling. Each was found by its own grader, so none is sought again."""
    return sparing_ungraded(grade(rollouts, expected, lambda response: None), rollouts)


def one_expected(answers: Sequence[str | None], name: str, *, several: bool = False) -> str | None:
    """The expected answer that sources agree on. With `several`, any of theirs is right."""
    given = [answer for answer in answers if answer is not None]
    others = [other for other in given[1:] if not same_answer(other, given[0])]
    if others and several:
        return any_of(
            list(dict.fromkeys(each for answer in given for each in alternatives(answer)))
        )
    if others:
        raise InputError(
            f"{name} would have two expected answers, {given[0]} and {others[0]}. "
            "A graph holds one problem."
        )
    return given[0] if given else None
