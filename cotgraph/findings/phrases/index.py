"""How often each rollout has each phrase that enough problems share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cotgraph.compiled import compiled
from cotgraph.data.arrays import Ints
from cotgraph.data.records import Rollout
from cotgraph.findings.phrases.corpus import VERSION, Corpus, Stream, corpus_of
from cotgraph.findings.phrases.tokens import STOPS, is_unspaced, is_word
from cotgraph.snapshot import StudySnapshot

Counts: TypeAlias = "sparse.csc_array[np.uint8]"
Int32s: TypeAlias = NDArray[np.int32]

# A phrase has room for three words and two marks, or for seven characters without spaces.
_ROOM = 14
_WORD_SIZE = 4
_CHARACTER_SIZE = 2
_MARK_SIZE = 1
_MOST_TOKENS = 7


@dataclass(frozen=True)
class PhraseTable:
    """The phrases of one part. Each begins and ends with a word, and lies within a sentence."""

    phrases: Int32s
    """A row for each phrase, with its tokens' numbers and then -1."""
    counts: Counts
    """Rollouts by phrases. A count stops at 255."""
    in_prompts: Counts
    """The corpus's distinct prompts by phrases."""
    prompt_rows: Ints
    lengths: Ints
    """Each rollout's number of tokens. A rollout with none does not have this part."""

    def numbers(self, column: int) -> list[int]:
        return [number for number in self.phrases[column].tolist() if number >= 0]

    @cached_property
    def unprompted(self) -> Counts:
        """`counts`, without what a rollout's own prompt holds."""
        counts = self.counts.copy()
        _clear_echoes(
            counts.indptr, counts.indices, counts.data,
            self.in_prompts.indptr, self.in_prompts.indices, self.prompt_rows,
        )  # fmt: skip
        counts.eliminate_zeros()
        return counts


@dataclass(frozen=True)
class PhraseIndex:
    corpus: Corpus
    parts: dict[str, PhraseTable]

    @classmethod
    def of(cls, rollouts: Sequence[Rollout], problems: Ints | None = None) -> "PhraseIndex":
        corpus = Corpus.of(rollouts, problems)
        return cls(corpus, _tables(corpus))


def index_of(study: StudySnapshot) -> PhraseIndex:
    """A study's index, in the order of its `traces`. It is made once, and kept on disk."""
    corpus = corpus_of(study)
    return PhraseIndex(corpus, study.saved_for_texts("phrases", VERSION, lambda: _tables(corpus)))


def fewest_problems(problems: int) -> int:
    """In how many of so many problems a phrase must occur, to be looked at."""
    return min(max(problems // 20, 4), 15, (problems + 1) // 2)


def _tables(corpus: Corpus) -> dict[str, PhraseTable]:
    sizes = np.array([_size(token) for token in corpus.vocabulary])
    return {part: _table(corpus, stream, sizes) for part, stream in corpus.parts.items()}


def _size(token: str) -> int:
    if token in STOPS:
        return _ROOM + 1
    if is_unspaced(token):
        return _CHARACTER_SIZE
    return _WORD_SIZE if is_word(token) else _MARK_SIZE


def _table(corpus: Corpus, stream: Stream, sizes: Ints) -> PhraseTable:
    """Phrases are lengthened a token at a time, since only a common one can begin a common one."""
    problems = corpus.problems
    least = fewest_problems(len(np.unique(problems[stream.lengths > 0])))
    # The prompts go along as further rows, of no problem.
    tokens = np.concatenate([stream.tokens, corpus.prompts.tokens])
    problem_of_row = np.concatenate([problems, np.full(len(corpus.prompts), -1)])
    row_lengths = np.concatenate([stream.lengths, corpus.prompts.lengths]) + 1
    rows = np.repeat(np.arange(len(row_lengths), dtype=np.int32), row_lengths)
    positions = np.flatnonzero((sizes > _MARK_SIZE)[tokens]).astype(np.int32)
    if (np.diff(problems) < 0).any():
        positions = positions[np.argsort(problem_of_row[rows[positions]], kind="stable")]
    rows = rows[positions]

    bounds = np.array([0, len(positions)])
    phrases = np.full((1, _MOST_TOKENS), -1, np.int32)
    room = np.array([_ROOM])
    found = []
    in_rollouts = []
    in_prompts = []
    for offset in range(_MOST_TOKENS):
        positions, rows, bounds, parents, last = _lengthen(
            tokens[offset:], positions, rows, bounds, room, sizes, problem_of_row, least
        )
        phrases = phrases[parents]
        phrases[:, offset] = last
        room = room[parents] - sizes[last]
        whole = np.flatnonzero(sizes[last] > _MARK_SIZE)
        found.append(phrases[whole])
        in_rollouts.append(_counts(rows, bounds, whole, 0, len(stream)))
        in_prompts.append(_counts(rows, bounds, whole, len(stream), len(corpus.prompts)))
    return PhraseTable(
        np.concatenate(found),
        sparse.hstack(in_rollouts, format="csc"),
        sparse.hstack(in_prompts, format="csc"),
        corpus.prompt_rows,
        stream.lengths,
    )


def _counts(rows: Int32s, bounds: Ints, phrases: Ints, first: int, count: int) -> Counts:
    arrays = _count_runs(rows, bounds, phrases, first, count)
    return sparse.csc_array(arrays, shape=(count, len(phrases)))


@compiled
def _lengthen(
    tokens: Int32s,
    positions: Int32s,
    rows: Int32s,
    bounds: Ints,
    room: Ints,
    sizes: Ints,
    problem_of_row: Ints,
    least: int,
) -> tuple[Int32s, Int32s, Ints, Ints, Ints]:
    """Sort each phrase's places by the next token, and keep those that `least` problems share.

    Phrase `i` has the places `bounds[i]:bounds[i + 1]` of `positions` and `rows`, problem after
    problem. The longer phrases come back in that form, each with its parent and its last token.
    """
    new_positions = np.empty_like(positions)
    new_rows = np.empty_like(rows)
    most = len(positions) // least + 1
    new_bounds = np.zeros(most + 1, np.int64)
    parents = np.empty(most, np.int64)
    last = np.empty(most, np.int64)
    uses = np.zeros(len(sizes), np.int64)
    problems = np.zeros(len(sizes), np.int64)
    latest = np.full(len(sizes), -1)
    slot = np.full(len(sizes), -1)
    seen = np.empty(len(sizes), np.int64)
    kept = 0
    for phrase in range(len(room)):
        distinct = 0
        for at in range(bounds[phrase], bounds[phrase + 1]):
            token = tokens[positions[at]]
            problem = problem_of_row[rows[at]]
            if uses[token] == 0:
                seen[distinct] = token
                distinct += 1
            uses[token] += 1
            if problem >= 0 and problem != latest[token]:
                latest[token] = problem
                problems[token] += 1
        kept_before = kept
        for token in seen[:distinct]:
            slot[token] = -1
            if problems[token] >= least and sizes[token] <= room[phrase]:
                slot[token] = new_bounds[kept]
                new_bounds[kept + 1] = new_bounds[kept] + uses[token]
                parents[kept] = phrase
                last[kept] = token
                kept += 1
            uses[token] = 0
            problems[token] = 0
            latest[token] = -1
        if kept == kept_before:
            continue
        for at in range(bounds[phrase], bounds[phrase + 1]):
            token = tokens[positions[at]]
            if slot[token] >= 0:
                new_positions[slot[token]] = positions[at]
                new_rows[slot[token]] = rows[at]
                slot[token] += 1
    end = new_bounds[kept]
    return new_positions[:end], new_rows[:end], new_bounds[: kept + 1], parents[:kept], last[:kept]


@compiled
def _count_runs(
    rows: Int32s, bounds: Ints, phrases: Ints, first: int, count: int
) -> tuple[NDArray[np.uint8], Int32s, Int32s]:
    """The arrays of a sparse matrix of `count` rows from `first` on, with a column for each phrase."""
    counts = np.empty(len(rows), np.uint8)
    indices = np.empty(len(rows), np.int32)
    starts = np.zeros(len(phrases) + 1, np.int32)
    size = 0
    for column, phrase in enumerate(phrases):
        for at in range(bounds[phrase], bounds[phrase + 1]):
            row = rows[at] - first
            if not 0 <= row < count:
                continue
            if size == starts[column] or indices[size - 1] != row:
                indices[size] = row
                counts[size] = 1
                size += 1
            elif counts[size - 1] < 255:
                counts[size - 1] += 1
        starts[column + 1] = size
    return counts[:size].copy(), indices[:size].copy(), starts


@compiled
def _clear_echoes(
    starts: Int32s,
    rows: Int32s,
    counts: NDArray[np.uint8],
    prompt_starts: Int32s,
    prompts: Int32s,
    prompt_rows: Ints,
) -> None:
    latest_phrase = np.full(prompt_rows.max() + 1, -1)
    for phrase in range(len(starts) - 1):
        for at in range(prompt_starts[phrase], prompt_starts[phrase + 1]):
            latest_phrase[prompts[at]] = phrase
        for at in range(starts[phrase], starts[phrase + 1]):
            if latest_phrase[prompt_rows[rows[at]]] == phrase:
                counts[at] = 0
