"""The sentences that runs of steps make up. A role belongs to a whole sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cotgraph.data.arrays import Bools, RaggedArray, Steps
from cotgraph.data.records import Rollout

_LONGEST_READ = 400
_SENTENCE_END = r"[.!?…。！？．؟।][\"'”’»)\]*_]*$"


class Sentences(NamedTuple):
    texts: list[str]
    of_step: RaggedArray
    """The number of each step's sentence, counted through all rollouts."""
    of_rollout: RaggedArray
    """The numbers of each rollout's sentences."""


def sentences_of(rollouts: Sequence[Rollout], steps: Steps) -> Sentences:
    """A step opens a sentence after a full stop, a line break or a wider gap than one space."""
    wordings = steps.wordings
    starts = steps.starts.items
    ends = steps.ends.items
    stops = matches([text[-8:] for text in steps.texts], _SENTENCE_END)[wordings.items]
    gaps = starts - np.roll(ends, 1)
    opens = (wordings.places == 0) | np.roll(stops, 1) | (gaps > 1)
    unsure = np.flatnonzero(~opens & (gaps == 1))
    places = zip(wordings.owners[unsure].tolist(), starts[unsure].tolist(), strict=True)
    opens[unsure] = [rollouts[owner].reasoning[start - 1] != " " for owner, start in places]
    read_to = np.minimum(ends[np.roll(opens, -1)], starts[opens] + _LONGEST_READ)
    spans = zip(
        wordings.owners[opens].tolist(), starts[opens].tolist(), read_to.tolist(), strict=True
    )
    before = np.concatenate([[0], np.cumsum(opens)])
    return Sentences(
        [rollouts[owner].reasoning[start:end] for owner, start, end in spans],
        RaggedArray(before[1:] - 1, wordings.bounds),
        RaggedArray(np.arange(before[-1]), before[wordings.bounds]),
    )


def matches(texts: "Sequence[str] | pa.Array", pattern: str) -> Bools:
    """Which texts hold the pattern, in any case. Arrow matches them all in one call."""
    found = pc.match_substring_regex(pa.array(texts, pa.large_string()), pattern, ignore_case=True)
    return np.asarray(found, bool)
