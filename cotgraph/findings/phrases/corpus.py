"""Rollouts as streams of tokens, in which any phrase is counted in a moment."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from cotgraph.data.arrays import Bools, Ints, RaggedArray
from cotgraph.data.records import PartKind, Rollout
from cotgraph.findings.phrases.tokens import LINE_BREAK, STOPS, Phrase, parse, scan
from cotgraph.snapshot import StudySnapshot

REASONING = "reasoning"
RESPONSE = "response"
CALL = "call"
RESULT = "result"
PARTS = (REASONING, RESPONSE, CALL, RESULT)
KINDS_OF: dict[str, tuple[PartKind, ...]] = {CALL: ("action",), RESULT: ("result", "error")}

VERSION = 4
"""Of all that is kept on disk about phrases. Raise it when the tokens or the index change."""
_TEXTS_A_BATCH = 5000


def text_of(rollout: Rollout, part: str) -> str:
    """The text in which a part's phrases are counted. Nothing stands in two parts.

    A response that stands in for the reasoning is only the response. An agent's reasoning is
    `rollout.reasoning` with all else blanked, so offsets into it hold for that. Its calls and its
    results are whole, and joined by blank lines.
    """
    if part == RESPONSE:
        return rollout.response
    if part in KINDS_OF:
        return "\n\n".join(rollout.whole_texts(*KINDS_OF[part]).values())
    if rollout.properties.get("reasoning_kind") == "response" and rollout.response:
        return ""
    if any(each.turn is not None for each in rollout.parts):
        return _only(rollout, ("text", "step"))
    return "" if rollout.reasoning == rollout.response else rollout.reasoning


def prompt_of(rollout: Rollout) -> str:
    """All that a rollout was told by the user, in later turns too."""
    return "\n".join([rollout.prompt or "", *rollout.whole_texts("user").values()])


def _only(rollout: Rollout, kinds: Collection[str]) -> str:
    pieces = []
    end = 0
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
    starts: NDArray[np.int32]
    """Where each token starts in its text, in code points."""
    ends: NDArray[np.int32]
    bounds: Ints
    uses: Ints
    """How often each token occurs."""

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
        if min(numbers) < 0 or max(numbers) >= len(self.uses):
            return np.zeros(0, np.int64)
        rarest = int(np.argmin(self.uses[list(numbers)]))
        found = self._positions_of(numbers[rarest]) - rarest
        found = found[(found >= 0) & (found + len(numbers) < len(self.tokens))]
        for offset, number in enumerate(numbers):
            found = found[self.tokens[found + offset] == number]
        # The line break that closes a text is no part of it.
        return found[found + len(numbers) < self.bounds[self.rows(found) + 1]]

    @cached_property
    def _positions_of(self) -> Callable[[int], Ints]:
        tokens = self.tokens
        return lru_cache(maxsize=1000)(lambda number: np.flatnonzero(tokens == number))

    def rows(self, positions: Ints) -> Ints:
        """The text that each position lies in."""
        return np.searchsorted(self.bounds, positions, side="right") - 1

    def sentences(self, positions: Ints) -> Ints:
        """The sentence that each position lies in, as an index in `stops`."""
        return np.searchsorted(self.stops, positions)

    def spans(self, positions: Ints, size: int) -> Ints:
        """For runs of `size` tokens, a row with the start and the end in its text."""
        return np.column_stack([self.starts[positions], self.ends[positions + size - 1]]).astype(
            int
        )

    def firsts(self, positions: Ints) -> Ints:
        """The first of these positions in each text."""
        return positions[np.diff(self.rows(positions), prepend=-1) > 0]

    def written(self, first: int, last: int) -> str:
        """The text from one position to another, letter for letter."""
        row = self.rows(np.array([first]))[0]
        return self.text(row)[self.starts[first] : self.ends[last]]

    def counts(self, positions: Ints) -> Ints:
        """How many of the positions lie in each text. They are in order."""
        if len(positions) > len(self):
            return np.diff(np.searchsorted(positions, self.bounds))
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
    problems: Ints
    """A number for each rollout's problem."""

    @classmethod
    def of(cls, rollouts: Sequence[Rollout], problems: Ints | None = None) -> "Corpus":
        """Without `problems`, a rollout's problem is told by its name, or else by its prompt."""
        if problems is None:
            names = [each.problem or each.prompt or "" for each in rollouts]
            problems = pd.factorize(np.array(names, object))[0]
        numbers = {token: number for number, token in enumerate(STOPS)}
        parts = {
            part: _stream([text_of(each, part) for each in rollouts], numbers) for part in PARTS
        }
        rows, prompts = pd.factorize(np.array([prompt_of(each) for each in rollouts], object))
        prompt_stream = _stream(list(prompts), numbers)
        present = {part: stream for part, stream in parts.items() if stream.lengths.any()}
        return cls(list(numbers), present, prompt_stream, rows.astype(np.int64), problems)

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

    @cached_property
    def prompt_words(self) -> "sparse.csr_array[np.bool_]":
        """Problems by tokens: whether one of the problem's prompts has the token."""
        prompts = self.prompts
        rows = np.repeat(np.arange(len(prompts)), prompts.lengths + 1)
        words = sparse.csr_array((np.ones(len(rows), bool), (rows, prompts.tokens)))
        asked = sparse.csr_array((np.ones(len(self), bool), (self.problems, self.prompt_rows)))
        return sparse.csr_array(asked @ words)

    def in_prompt(self, phrase: str | Phrase) -> Bools:
        """Whether each rollout's own prompt holds a phrase."""
        counts = self.prompts.counts(self.prompts.positions(self.numbers(phrase)))
        return counts[self.prompt_rows] > 0


def corpus_of(study: StudySnapshot) -> Corpus:
    """A study's corpus, in the order of its `traces`. It is made once, and kept on disk."""

    def make() -> Corpus:
        return Corpus.of(study.records, pd.factorize(study.traces.rollouts["graph"])[0])

    return study.saved_for_texts("corpus", VERSION, make)


def _stream(texts: list[str], numbers: dict[str, int]) -> Stream:
    """`numbers` gains the tokens that it lacks."""
    array = pa.array([text if text.strip() else "" for text in texts], pa.large_string())
    batches = [
        _batch(array[first : first + _TEXTS_A_BATCH], numbers)
        for first in range(0, max(len(texts), 1), _TEXTS_A_BATCH)
    ]
    found, starts, ends, lengths = (np.concatenate(each) for each in zip(*batches, strict=True))
    return Stream(
        array, found, starts, ends, np.concatenate([[0], np.cumsum(lengths)]), np.bincount(found)
    )


def _batch(texts: pa.LargeStringArray, numbers: dict[str, int]) -> tuple[NDArray[Any], ...]:
    """What stands between two spaces mostly recurs, so each such piece is tokenised only once."""
    split = pc.split_pattern(texts, " ")
    encoded = split.flatten().dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    pieces = encoded.indices.to_numpy()
    scanned = [scan(piece) for piece in distinct]
    table = np.array(
        [
            (numbers.setdefault(token, len(numbers)), start, end)
            for each in scanned
            for token, start, end in each
        ],
        np.int32,
    ).reshape(-1, 3)
    entries = RaggedArray(np.arange(len(table)), np.cumsum([0, *map(len, scanned)]))
    sizes = entries.lengths[pieces]
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    found = table[np.arange(bounds[-1]) + np.repeat(entries.bounds[pieces] - bounds[:-1], sizes)]

    first_pieces = split.offsets.to_numpy()
    widths = np.array([len(piece) + 1 for piece in distinct], np.int64)[pieces]
    offsets = np.cumsum(widths) - widths
    offsets -= np.repeat(offsets[first_pieces[:-1]], np.diff(first_pieces))
    found[:, 1:] += np.repeat(offsets.astype(np.int32), sizes)[:, None]
    closes = bounds[first_pieces[1:]]
    text_ends = pc.utf8_length(texts).to_numpy()
    return (
        np.insert(found[:, 0], closes, numbers[LINE_BREAK]),
        np.insert(found[:, 1], closes, text_ends),
        np.insert(found[:, 2], closes, text_ends),
        np.diff(bounds[first_pieces]) + 1,
    )
