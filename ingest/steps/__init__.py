"""The steps of a whole graph."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from cotgraph.data.arrays import RaggedArray, Steps
from cotgraph.data.records import Step
from cotgraph.data.settings import MAX_STEPS, Split
from cotgraph.errors import InputError
from cotgraph.ingest.steps.split import split_steps
from cotgraph.progress import stage


def split_all(reasonings: Sequence[str], split: Split) -> Steps:
    with stage("Splitting", len(reasonings)) as advance:
        return gather((advance(1), split_steps(text, split))[1] for text in reasonings)


def gather(rollouts: Iterable[Sequence[Step]]) -> Steps:
    """Texts come commonest first, then shuffled, in an order that the rollouts' has no part in."""
    numbers: dict[str, int] = {}
    wordings, starts, ends = [], [], []
    total = 0
    for steps in rollouts:
        if (total := total + len(steps)) > MAX_STEPS:
            raise InputError(
                f"A graph holds at most {MAX_STEPS:,} steps. "
                "Ingest fewer rollouts, or use --split sentences."
            )
        wordings.append(np.array([numbers.setdefault(step.text, len(numbers)) for step in steps]))
        starts.append(np.array([step.start for step in steps]))
        ends.append(np.array([step.end for step in steps]))
    paths, texts = RaggedArray.of(wordings), list(numbers)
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
