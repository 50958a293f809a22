"""The text around steps. A step can be a fragment, which makes a poor name."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces, RaggedArray, Steps
from cotgraph.data.records import Rollout

_REACH, _LONGEST = 4, 260
_ENDS = re.compile(r"[.?!。][\"'”’)*]*$")


def sentence_at(rollout: Rollout, steps: Steps, ordinal: int, index: int) -> tuple[int, int]:
    """The first and the last step of the sentence that a step lies in, as far as that is short."""
    text, starts, ends = rollout.reasoning, steps.starts[ordinal], steps.ends[ordinal]

    def runs_on(at: int, first: int, last: int) -> bool:
        gap = text[ends[at] : starts[at + 1]]
        short = ends[last] - starts[first] <= _LONGEST and last - first <= _REACH
        return gap in ("", " ") and short and not _ENDS.search(text[starts[at] : ends[at]])

    first = last = index
    while first and runs_on(first - 1, first - 1, last):
        first -= 1
    while last + 1 < len(starts) and runs_on(last, first, last + 1):
        last += 1
    return first, last


def sentence(rollouts: Sequence[Rollout], steps: Steps, ordinal: int, index: int) -> str:
    first, last = sentence_at(rollouts[ordinal], steps, ordinal, index)
    return rollouts[ordinal].reasoning[steps.starts[ordinal][first] : steps.ends[ordinal][last]]


def name_of(rollouts: Sequence[Rollout], steps: Steps, text: int) -> str:
    """A text, or if it is a fragment the shortest of a few sentences that it lies in."""
    if text_stands(own := steps.texts[text]):
        return own
    places = np.flatnonzero(steps.wordings.items == text)[:20]
    owners, indices = steps.wordings.owners[places], steps.wordings.places[places]
    found = [sentence(rollouts, steps, *each) for each in zip(owners, indices, strict=True)]
    return min(found, key=lambda each: (each == own, len(each)))


def text_stands(text: str) -> bool:
    opening = text.lstrip("-*# ")[:1]
    return not (opening.islower() or opening == "(" or text.rstrip("* ").endswith((",", ";")))


def passages(
    rollouts: Sequence[Rollout], steps: Steps, traces: GraphTraces, marked: RaggedArray
) -> pd.DataFrame:
    """For each rollout of `traces` with a marked step: the first one, between its neighbours."""
    rows = np.flatnonzero(marked.lengths)
    table = traces.rollouts.iloc[rows][["ordinal", "model", "answer", "correct"]].reset_index(
        drop=True
    )
    table["index"] = marked.items[marked.bounds[rows]]
    found = []
    for ordinal, index in table[["ordinal", "index"]].to_numpy().tolist():
        text, starts, ends = rollouts[ordinal].reasoning, steps.starts[ordinal], steps.ends[ordinal]
        cuts = (
            starts[max(index - 2, 0)],
            starts[index],
            ends[index],
            ends[min(index + 1, len(ends) - 1)],
        )
        found.append([text[cuts[at] : cuts[at + 1]] for at in range(3)])
    return table.join(pd.DataFrame(found, columns=["before", "text", "after"]))
