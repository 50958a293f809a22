"""What the role classifier reads of each sentence.

A sentence is a run of steps, and its features are pooled from theirs. So each distinct text is read once.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import regex
from scipy import sparse

from cotgraph.data.arrays import Bools, Floats, RaggedArray, Steps

Matrix: TypeAlias = Any
"""A numpy array, or one of scipy's sparse arrays."""

_LONGEST_READ = 400
_OPENING_SENTENCES = 3
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\p{L}+(?:'\p{L}+)?|\d+(?:\.\d+)?|[=?:]")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\"'”’»)\]*_]*$")
_LIST_MARK = regex.compile(r"^[\s#*>•-]*(?:(?:step )?\d{1,2}[.):][\s*]+)?")
_CONNECTIVES = frozenset(
    "so okay ok alright well now and but then also right oh hmm wait just".split()  # noqa: SIM905
)
_FRAMING = frozenset(
    "we i know that given the a an is are to of so and have need find want question problem says "  # noqa: SIM905
    "states asks asking user option first also step let's it in there be has : ?".split()
)

_I_WILL = (
    r"(?:let me|let's|let us|i'll|we'll|i will|we will|i'm going to|i'd better"
    r"|(?:i|we) (?:\w+ )?(?:should|need to|have to|must|can|could|want to|might))"
)
_CHECKING = (
    r"(?:double check|cross check|sanity check|re ?check|check|verify|confirm|validate|test"
    r"|make sure|ensure|be sure|re ?(?:read|examine|compute|calculate|trace|view))"
)
# Ways of speaking that a thousand examples are too few to learn word by word. A phrase is only a
# feature: the fit decides what it is worth. They are matched against lower-case tokens.
_PHRASES = [
    re.compile(rf"\b(?:{pattern})(?!\w)")
    for pattern in (
        _I_WILL,
        rf"^(?:\w+ ){{0,3}}{_I_WILL}",
        rf"(?:{_I_WILL}|^to|just to)(?: \w+){{0,2}} {_CHECKING}"
        r"|^(?:\w+ )?(?:double |sanity |quick )?(?:check(?:ing)?|verify(?:ing)?|verification)",
        r"checks out|(?:that|this|which|it|both)(?:'s| \w+){0,2} (?:correct|right|works|matches"
        r"|agrees?|consistent|confirms|holds|fine|reasonable|valid|solid|good)|makes sense"
        r"|same (?:result|answer|thing|value|as before)|as (?:expected|before|required)"
        r"|confident|no (?:mistakes?|errors?)|seems? (?:correct|right|okay|fine)",
        r"^(?:so |but |and )?(?:yes|yep|yeah|correct|good|perfect|indeed|exactly)",
        r"^(?:\w+ ){0,2}(?:wait|hold on|hang on|oops|actually|no)",
        r"^(?:\w+ ){0,2}(?:maybe|perhaps|alternatively|what if|what about|unless|or)",
        r"maybe|perhaps|might|possibly|could be|i wonder|i guess",
        r"not (?:\w+ )?(?:sure|certain|right)|confus\w+|unsure|unclear|stuck|strange|weird|tricky"
        r"|(?:a|my) mistake|i (?:\w+ )?(?:missed|missing|misread|forgot|messed|wrong)|can't be"
        r"|overthinking|overcomplicating|doesn't (?:seem|make sense|help)|reconsider",
        r"^(?:hmm+|okay|ok|alright|well|oh|ah|huh)",
        r"let(?: me|'s) (?:think|see)(?: again)?$|^(?:hmm+|okay|ok|alright|right|anyway)$",
        r"(?:question|problem|user|prompt|task|they|it)(?: \w+){0,2} (?:says?|asks?|asking|states?"
        r"|wants?|mentions?|gives?|specifies)|(?:we're|we are|i'm|i am) (?:\w+ )?(?:given|told|asked)"
        r"|(?:options|choices) are|(?:question|problem|task|goal) is|is given|this problem",
        r"(?:need|have|want|asked|supposed) to (?:find|determine|figure out|solve)",
        r"answer(?: \w+)? (?:is|be|:)|final answer|boxed|^answer|(?:go|going|stick) with",
        r"^(?:so|therefore|thus|hence|then|which|that means|this means)",
        r"^(?:\w+ )?(?:first|next|now)",
        r"i (?:remember|recall|know)|recall that|formula|theorem|because|since",
        r"(?:another|different|other) (?:approach|way|method)|plan is|strategy|step by step",
        r"again",
        r"^(?:and )?(?:option |choice )?[a-e](?: :| is| says| \d|$)|^(?:and )?(?:option|choice) [a-e]",
    )
]


class Block(NamedTuple):
    """Some features of every sentence, kept as the product `pool @ values` to save memory."""

    pool: Matrix
    values: Matrix


@dataclass(frozen=True)
class Sentences:
    of_step: RaggedArray
    """The number of each step's sentence, counted through all rollouts."""
    rollouts: RaggedArray
    """The numbers of each rollout's sentences."""

    @classmethod
    def among(cls, reasonings: Sequence[str], steps: Steps) -> "Sentences":
        """A step opens a sentence after a full stop, a line break or a wider gap than one space."""
        stops = np.array([bool(_SENTENCE_END.search(text[-8:])) for text in steps.texts], bool)
        wordings, starts = steps.wordings, steps.starts.items
        gaps = starts - np.roll(steps.ends.items, 1)
        opens: Bools = (wordings.places == 0) | np.roll(stops[wordings.items], 1) | (gaps > 1)
        unsure = np.flatnonzero(~opens & (gaps == 1))
        places = zip(wordings.owners[unsure].tolist(), starts[unsure].tolist(), strict=True)
        opens[unsure] = [reasonings[owner][start - 1] != " " for owner, start in places]
        before = np.concatenate([[0], np.cumsum(opens)])
        return cls(
            RaggedArray(before[1:] - 1, wordings.bounds),
            RaggedArray(np.arange(before[-1]), before[wordings.bounds]),
        )


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(_LIST_MARK.sub("", text[:_LONGEST_READ].casefold().replace("’", "'")))


def terms(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """A text's words and word pairs, and the ways in which it opens."""
    words = ["0" if word[0].isdigit() else word for word in words]
    first = next((at for at, word in enumerate(words) if word not in _CONNECTIVES), len(words))
    openings = [words[:1], words[:2], *(words[first : first + n] for n in (1, 2, 3))]
    return (
        [*words, *map(" ".join, pairwise(words))],
        ["^" + " ".join(opening) for opening in openings],
    )


def sentence_features(
    steps: Steps,
    sentences: Sentences,
    prompts: Iterable[str],
    vocabulary: Mapping[str, int],
) -> list[Block]:
    """The words, the opening words, and the rest: phrases, shape, prompt and position."""
    words = [tokens(text) for text in steps.texts]
    lengths = np.array([len(each) + 1.0 for each in words])
    sentence, wording = sentences.of_step.items, steps.wordings.items
    shape = len(sentences.rollouts.items), len(words)
    every = sparse.csr_array((np.ones(len(wording)), (sentence, wording)), shape)
    totals = every @ lengths
    mean = sparse.csr_array((lengths[wording] / totals[sentence], (sentence, wording)), shape)
    firsts = wording[np.flatnonzero(np.diff(sentence, prepend=-1))]
    first = sparse.csr_array((np.ones(shape[0]), (np.arange(shape[0]), firsts)), shape)

    found = [terms(each) for each in words]
    lines = [" ".join(each) for each in words]
    phrases = np.array([[p.search(line) is not None for line in lines] for p in _PHRASES], "f").T
    marks = np.array([[mark in each for mark in "?=:"] for each in words], np.float32)
    digits = np.array([sum(word[0].isdigit() for word in each) for each in words]) / lengths
    rest = np.column_stack(
        [
            first @ phrases,
            np.minimum(every @ np.column_stack([phrases, marks]), 1),
            2 * (mean @ digits),
            np.log(totals) / 2,
            totals <= 4,
            _prompt_and_position(words, every, sentences.rollouts, list(prompts)),
        ]
    )
    return [
        Block(mean, _unit_rows([each[0] for each in found], vocabulary)),
        Block(first, _unit_rows([each[1] for each in found], vocabulary)),
        Block(sparse.eye_array(shape[0], format="csr"), rest),
    ]


def _unit_rows(rows: Sequence[Sequence[str]], vocabulary: Mapping[str, int]) -> Matrix:
    """Which known terms each text has. Unknown ones count towards its length all the same."""
    known = RaggedArray.of(list({vocabulary[t] for t in row if t in vocabulary}) for row in rows)
    weights = np.array([max(len(set(row)), 1) ** -0.5 for row in rows])
    return sparse.csr_array(
        (weights[known.owners], known.items, known.bounds), (len(rows), len(vocabulary))
    )


def _prompt_and_position(
    words: Sequence[Sequence[str]], every: Matrix, rollouts: RaggedArray, prompts: list[str]
) -> Floats:
    """How much of a sentence the prompts hold, and how near it lies to either end of its rollout."""
    said = [_content(_TOKEN.findall(prompt.casefold())) for prompt in prompts]
    opening = (rollouts.places < _OPENING_SENTENCES) & (not prompts)
    if not prompts:  # Most reasoning opens by saying the problem again.
        said = [_content(words[at]) for at in every[np.flatnonzero(opening)[:60]].indices]
    known = {word for each in said for word in each}
    pairs = {pair for each in said for pair in pairwise(each)}
    counts = [
        (
            len(content),
            sum(word in known for word in content),
            sum(pair in pairs for pair in pairwise(content)),
            sum(word[0].isdigit() and word not in known for word in content),
        )
        for content in map(_content, words)
    ]
    size, shared, shared_pairs, new_numbers = (every @ np.array(counts, float)).T
    shared, shared_pairs = shared * ~opening, shared_pairs * ~opening
    overlap = shared / (size + 1)
    early = np.exp(-rollouts.places / 3)
    late = np.exp((rollouts.places + 1 - rollouts.lengths[rollouts.owners]) / 2)
    return np.column_stack(
        [
            2 * overlap,
            2 * overlap**2,
            2 * shared_pairs / np.maximum(size, 2),
            new_numbers > 0,
            np.full(len(size), not prompts),
            2 * opening,
            2 * early * (not prompts),
            2 * early,
            rollouts.places == 0,
            late,
        ]
    )


def _content(words: Iterable[str]) -> list[str]:
    return [word for word in words if word not in _FRAMING]
