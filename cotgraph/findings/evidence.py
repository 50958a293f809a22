"""The passages of a finding: the text at each of its places, with the text around it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cotgraph.data.records import Step
from cotgraph.findings.finding import Finding, Places
from cotgraph.findings.phrases.corpus import text_of
from cotgraph.snapshot import BaseSnapshot

_REACH = 200
_DESCRIBING = ("graph", "problem", "ordinal", "model", "checkpoint", "answer", "correct")


class Passage(NamedTuple):
    before: str
    text: str
    after: str


def passages_of(
    snapshot: BaseSnapshot, finding: Finding, rows: Sequence[int] | None = None
) -> pd.DataFrame:
    """All of a finding's passages, or those of some rollouts."""
    places = finding.places or Places(np.zeros(0, np.int64), np.zeros(0, np.int64))
    if rows is not None:
        places = places.among(np.asarray(rows, np.int64))
    return passages_at(snapshot, places, finding.feature.part)


def passages_at(snapshot: BaseSnapshot, places: Places, part: str | None = None) -> pd.DataFrame:
    """A row for each place, indexed by its rollout's row."""
    rollouts = snapshot.labels.rollouts
    table = rollouts.iloc[places.rollouts][[name for name in _DESCRIBING if name in rollouts]]
    found = []
    for at, (rollout, steps) in enumerate(snapshot.texts_of(places.rollouts)):
        if places.offsets is not None:
            found.append(around_text(text_of(rollout, part or "reasoning"), *places.offsets[at]))
        else:
            assert places.steps is not None
            found.append(around_step(rollout.reasoning, steps, places.steps[at]))
    passages = pd.DataFrame(found, table.index, columns=list(Passage._fields))
    return table.assign(part=part or "reasoning", index=places.steps).join(passages)


def spread_evenly(places: Places, count: int) -> Places:
    """Some places from all over, so that none is picked for how its rollout ends."""
    chosen = np.linspace(0, len(places.rollouts) - 1, min(len(places.rollouts), count)).astype(int)
    return places.among(places.rollouts[chosen])


def around_text(text: str, start: int, end: int) -> Passage:
    return Passage(text[max(start - _REACH, 0) : start], text[start:end], text[end : end + _REACH])


def around_step(text: str, steps: Sequence[Step], index: int) -> Passage:
    step = steps[index]
    opening = steps[max(index - 2, 0)].start
    closing = steps[min(index + 1, len(steps) - 1)].end
    return Passage(
        text[opening : step.start], text[step.start : step.end], text[step.end : closing]
    )
