"""Rollouts as streams of tokens, in which any phrase is counted in a moment."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cotgraph.data.arrays import Bools, Ints, RaggedArray
from cotgraph.data.records import Rollout
from cotgraph.findings.phrases.tokens import LINE_BREAK, STOPS, Phrase, parse, tokens
from cotgraph.snapshot import StudySnapshot

REASONING = "reasoning"
RESPONSE = "response"
CALL = "call"
RESULT = "result"
PARTS = (REASONING, RESPONSE, CALL, RESULT)

VERSION = 1
"""Of all that is kept on disk about phrases. Raise it when the tokens or the index change."""
_TEXTS_A_BATCH = 4000


def text_of(rollout: Rollout, part: str) -> str:
    """The text in which a part's phrases are counted. Nothing stands in two parts.

    A response that stands in for the reasoning is only the response. An agent's reasoning and its
    calls are both `rollout.reasoning` with all else blanked, so offsets into them hold for that.
    Its results are whole, and joined by blank lines.
    """
    if part == RESPONSE:
        return rollout.response
    if part == CALL:
        return _only(rollout, ("action",))
    if part == RESULT:
        return "\n\n".join(rollout.results) or _only(rollout, ("result", "error"))
    if rollout.properties.get("reasoning_kind") == "response" and rollout.response:
        return ""
    if any(each.turn is not None for each in rollout.parts):
        return _only(rollout, ("text", "step"))
    return "" if rollout.reasoning == rollout.response else rollout.reasoning


def prompt_of(rollout: Rollout) -> str:
    """All that a rollout was told by the user, in later turns too."""
    turns = [
        rollout.reasoning[each.start : each.end] for each in rollout.parts if each.kind == "user"
    ]
    return "\n".join([rollout.prompt or "", *turns])


def _only(rollout: Rollout, kinds: Collection[str]) -> str:
    pieces, end = [], 0
    for part in rollout.parts:
        text = rollout.reasoning[part.start : part.end]
        if part.kind in kinds and text != rollout.response.strip():
            if part.start > end:
                pieces.append("\n".rjust(part.start - end, "\t"))
            pieces.append(text)
            end = part.end
    return "".join(pieces)


@dataclass(frozen=True)
class Stream:
    """Some texts, and the numbers of their tokens end to end. A line break closes each text."""

    texts: pa.LargeStringArray
    tokens: NDArray[np.int32]
    bounds: Ints

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def text(self, row: int) -> str:
        return str(self.texts[int(row)].as_py())

    @cached_property
    def lengths(self) -> Ints:
        """Each text's number of tokens. A rollout with none does not have this part."""
        return np.diff(self.bounds) - 1

    @cached_property
    def stops(self) -> Ints:
        """The position of the last token of each sentence."""
        return np.flatnonzero(self.tokens < len(STOPS))

    def positions(self, numbers: Sequence[int]) -> Ints:
        """Where a run of tokens begins."""
        found = np.flatnonzero(self.tokens[: -len(numbers)] == numbers[0])
        for offset, number in enumerate(numbers[1:], 1):
            found = found[self.tokens[found + offset] == number]
        # The line break that closes a text is no part of it.
        return found[found + len(numbers) < self.bounds[self.rows(found) + 1]]

    def rows(self, positions: Ints) -> Ints:
        """The text that each position lies in."""
        return np.searchsorted(self.bounds, positions, side="right") - 1

    def sentences(self, positions: Ints) -> Ints:
        """The sentence that each position lies in, as an index in `stops`."""
        return np.searchsorted(self.stops, positions)

    def counts(self, positions: Ints) -> Ints:
        """How many of the positions lie in each text."""
        return np.bincount(self.rows(positions), minlength=len(self))


@dataclass(frozen=True)
class Corpus:
    """A row is a rollout's place in the list that the corpus was made of."""

    vocabulary: list[str]
    """Every token, by its number. The first are `STOPS`."""
    parts: dict[str, Stream]
    """Only the parts that some rollout has."""
    prompts: Stream
    """Each distinct prompt."""
    prompt_rows: Ints
    """Each rollout's row in `prompts`."""

    @classmethod
    def of(cls, rollouts: Sequence[Rollout]) -> "Corpus":
        numbers = {token: number for number, token in enumerate(STOPS)}
        parts = {
            part: _stream([text_of(each, part) for each in rollouts], numbers) for part in PARTS
        }
        rows, prompts = pd.factorize(np.array([prompt_of(each) for each in rollouts], object))
        prompt_stream = _stream(list(prompts), numbers)
        present = {part: stream for part, stream in parts.items() if stream.lengths.any()}
        return cls(list(numbers), present, prompt_stream, rows.astype(np.int64))

    def __len__(self) -> int:
        return len(self.prompt_rows)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.vocabulary)}

    def numbers(self, phrase: str | Phrase) -> list[int]:
        """A phrase's tokens as numbers; -1 for one that no rollout has."""
        wanted = parse(phrase) if isinstance(phrase, str) else phrase
        return [self._numbers.get(token, -1) for token in wanted]

    def phrase(self, numbers: Iterable[int]) -> Phrase:
        return tuple(self.vocabulary[number] for number in numbers)

    def counts(self, phrase: str | Phrase, part: str) -> Ints:
        """How often each rollout has a phrase in a part: `len(find(phrase, text_of(...)))`."""
        numbers = self.numbers(phrase)
        if part not in self.parts:
            return np.zeros(len(self), np.int64)
        return self.parts[part].counts(self.parts[part].positions(numbers))

    def has_part(self, part: str) -> Bools:
        return self.parts[part].lengths > 0 if part in self.parts else np.zeros(len(self), bool)

    def in_prompt(self, phrase: str | Phrase) -> Bools:
        """Whether each rollout's own prompt holds a phrase."""
        counts = self.prompts.counts(self.prompts.positions(self.numbers(phrase)))
        return counts[self.prompt_rows] > 0


def corpus_of(study: StudySnapshot) -> Corpus:
    """A study's corpus, in the order of its `traces`. It is made once, and kept on disk."""
    return study.saved_for_texts("corpus", VERSION, lambda: Corpus.of(study.records))


def _stream(texts: list[str], numbers: dict[str, int]) -> Stream:
    """`numbers` gains the tokens that it lacks."""
    array = pa.array([text if text.strip() else "" for text in texts], pa.large_string())
    known: dict[str, list[int]] = {}
    batches, lengths = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
    for first in range(0, len(texts), _TEXTS_A_BATCH):
        # What stands between two spaces mostly recurs, so each such piece is tokenised only once.
        split = pc.split_pattern(array[first : first + _TEXTS_A_BATCH], " ")
        pieces = split.flatten().dictionary_encode()
        distinct = pieces.dictionary.to_pylist()
        for piece in distinct:
            if piece not in known:
                known[piece] = [numbers.setdefault(each, len(numbers)) for each in tokens(piece)]
        of_pieces = RaggedArray.of(known[piece] for piece in distinct)
        indices = pieces.indices.to_numpy()
        lists = pa.LargeListArray.from_arrays(of_pieces.bounds, of_pieces.items.astype(np.int32))
        found = lists.take(indices)
        ends = found.offsets.to_numpy()[split.offsets.to_numpy()]
        batches.append(np.insert(found.flatten().to_numpy(), ends[1:], numbers[LINE_BREAK]))
        lengths.append(np.diff(ends) + 1)
    return Stream(array, np.concatenate(batches), np.cumsum(np.concatenate(lengths)))
