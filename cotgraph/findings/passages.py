"""The sentences that steps lie in. A step can be a fragment, which says little alone."""

import re
from collections.abc import Sequence

from cotgraph.data.arrays import Steps
from cotgraph.data.records import Rollout

_REACH = 4
_LONGEST = 260
_ENDS = re.compile(r"[.?!。][\"'”’)*]*$")
_NEW_ITEM = re.compile(r"[-*•] |#+ |\d{1,2}[.)] ")


def sentence_at(rollout: Rollout, steps: Steps, ordinal: int, index: int) -> tuple[int, int]:
    """The first and the last step of the sentence that a step lies in, as far as that is short."""
    text = rollout.reasoning
    starts = steps.starts[ordinal]
    ends = steps.ends[ordinal]

    def runs_on(at: int, first: int, last: int) -> bool:
        gap = text[ends[at] : starts[at + 1]]
        short = ends[last] - starts[first] <= _LONGEST and last - first <= _REACH
        breaks = _ENDS.search(text[starts[at] : ends[at]]) or _NEW_ITEM.match(text, starts[at + 1])
        return gap in ("", " ") and short and not breaks

    first = last = index
    while first and runs_on(first - 1, first - 1, last):
        first -= 1
    while last + 1 < len(starts) and runs_on(last, first, last + 1):
        last += 1
    return first, last


def sentence(rollouts: Sequence[Rollout], steps: Steps, ordinal: int, index: int) -> str:
    first, last = sentence_at(rollouts[ordinal], steps, ordinal, index)
    return rollouts[ordinal].reasoning[steps.starts[ordinal][first] : steps.ends[ordinal][last]]


def text_stands(text: str) -> bool:
    opening = text.lstrip("-*# ")[:1]
    return not (opening.islower() or opening == "(" or text.rstrip("* ").endswith((",", ";")))
