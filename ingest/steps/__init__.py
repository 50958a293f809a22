"""The steps of a whole graph."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from cotgraph.data.arrays import RaggedArray, Steps
from cotgraph.data.records import Part, Rollout, Step
from cotgraph.data.settings import MAX_STEPS, Split
from cotgraph.errors import InputError
from cotgraph.ingest.steps.split import split_steps
from cotgraph.interface import option
from cotgraph.progress import stage

_SAMPLE = 100
_SAMPLE_CHARACTERS = 2_000_000


def split_all(rollouts: Sequence[Rollout], split: Split) -> Steps:
    _refuse_early(rollouts, split)
    with stage("Splitting", len(rollouts)) as advance:

        def split_one(rollout: Rollout) -> list[Step]:
            advance(1)
            return split_steps(rollout.reasoning, split, rollout.parts)

        return gather(map(split_one, rollouts))


def parts_of(rollouts: Sequence[Rollout], steps: Steps) -> dict[int, Part]:
    """The part in which each step of a transcript lies, by the step's place among all steps."""
    found: dict[int, Part] = {}
    for ordinal, rollout in enumerate(rollouts):
        if rollout.parts:
            inside = np.searchsorted([p.end for p in rollout.parts], steps.starts[ordinal], "right")
            first = int(steps.starts.bounds[ordinal])
            found |= {first + at: rollout.parts[part] for at, part in enumerate(inside.tolist())}
    return found


def kinds_of(rollouts: Sequence[Rollout]) -> dict[str, str]:
    """For the text of each call, result and later user turn: which it is, and of which tool."""
    return {
        rollout.reasoning[part.start : part.end]: f"{part.kind} {part.tool}"
        for rollout in rollouts
        for part in rollout.parts
        if part.kind not in ("text", "step")
    }


def extended(steps: Steps, more: Steps) -> Steps:
    """The steps of both. The first ones' texts keep their numbers."""
    numbers = {text: at for at, text in enumerate(steps.texts)}
    renumbered = np.array([numbers.setdefault(text, len(numbers)) for text in more.texts], np.int64)
    wordings = steps.wordings + more.wordings.map(renumbered)
    return Steps(list(numbers), wordings, steps.starts + more.starts, steps.ends + more.ends)


def _refuse_early(rollouts: Sequence[Rollout], split: Split) -> None:
    """Splitting millions of steps takes minutes, and a sample shows when there will be too many."""
    lengths = np.array([len(rollout.reasoning) for rollout in rollouts])
    if lengths.sum() < 5 * MAX_STEPS:
        return
    rates = []
    read = 0
    for at in np.random.default_rng(0).choice(len(lengths), _SAMPLE, p=lengths / lengths.sum()):
        steps = split_steps(rollouts[at].reasoning, split, rollouts[at].parts)
        rates.append(len(steps) / lengths[at])
        read += lengths[at]
        if read > _SAMPLE_CHARACTERS and len(rates) >= 10:
            break
    if (np.mean(rates) - 4 * np.std(rates) / np.sqrt(len(rates))) * lengths.sum() > MAX_STEPS:
        raise _too_many()


def _too_many() -> InputError:
    return InputError(
        f"A graph holds at most {MAX_STEPS:,} steps. "
        f"Ingest fewer rollouts, or use {option('split', 'sentences')}."
    )


def gather(rollouts: Iterable[Sequence[Step]]) -> Steps:
    """Texts come commonest first, then shuffled, in an order that the rollouts' has no part in."""
    numbers: dict[str, int] = {}
    wordings = []
    starts = []
    ends = []
    total = 0
    for steps in rollouts:
        total += len(steps)
        if total > MAX_STEPS:
            raise _too_many()
        wordings.append(np.array([numbers.setdefault(step.text, len(numbers)) for step in steps]))
        starts.append(np.array([step.start for step in steps]))
        ends.append(np.array([step.end for step in steps]))
    paths = RaggedArray.of(wordings)
    texts = list(numbers)
    counts = np.bincount(paths.items).tolist()
    order = sorted(
        range(len(texts)), key=lambda i: (-counts[i], zlib.crc32(texts[i].encode()), texts[i])
    )
    return Steps(
        [texts[i] for i in order],
        paths.map(np.argsort(order)),
        RaggedArray.of(starts),
        RaggedArray.of(ends),
    )
