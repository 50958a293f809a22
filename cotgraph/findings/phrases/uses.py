"""A phrase's uses by these rollouts against those."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.findings.phrases.corpus import Corpus, Stream
from cotgraph.findings.phrases.tokens import Phrase


@dataclass(frozen=True, eq=False)
class Split:
    """These rollouts against those. Each array has an entry for every rollout of the corpus."""

    weights: Floats
    """Above zero for these, below zero for those, and zero for the rest, as in a `Design`."""
    strata: Ints
    unpaired: bool = False
    """The two share no problems."""
    names_something: dict[tuple[str, int], bool] = field(default_factory=dict)
    """What is known so far of each word of a part."""

    @cached_property
    def these(self) -> Bools:
        return self.weights > 0

    @cached_property
    def those(self) -> Bools:
        return self.weights < 0

    @cached_property
    def reversed(self) -> "Split":
        return Split(-self.weights, self.strata, self.unpaired)

    @cached_property
    def shares(self) -> Floats:
        """A row for these and one for those, each of which sums to 1."""
        sides = np.maximum([self.weights, -self.weights], 0)
        return np.asarray(sides / sides.sum(axis=1, keepdims=True))

    def gap(self, has: Bools) -> float:
        """The share of these that have something, less the share of those, like for like."""
        ours, theirs = self.shares @ has
        return float(ours - theirs)


class Topic(NamedTuple):
    """The problems whose prompts have a word."""

    word: str
    problems: int
    compared: int


@dataclass(frozen=True, eq=False)
class Uses:
    corpus: Corpus
    part: str
    numbers: tuple[int, ...]
    """The phrase's tokens."""
    split: Split

    @property
    def stream(self) -> Stream:
        return self.corpus.parts[self.part]

    @property
    def phrase(self) -> Phrase:
        return self.corpus.phrase(self.numbers)

    @cached_property
    def positions(self) -> Ints:
        """Of every use in the corpus."""
        return self.stream.positions(self.numbers)

    @cached_property
    def rows(self) -> Ints:
        """The rollout of each use."""
        return self.stream.rows(self.positions)

    @cached_property
    def sentences(self) -> Ints:
        """The sentence of each use."""
        return self.stream.sentences(self.positions)

    @cached_property
    def has(self) -> Bools:
        """For each rollout."""
        return self.stream.counts(self.positions) > 0

    @cached_property
    def ours(self) -> Ints:
        """The positions of the uses by these rollouts."""
        return self.positions[self.split.these[self.rows]]

    @cached_property
    def gap(self) -> float:
        return self.split.gap(self.has)

    @cached_property
    def one_sidedness(self) -> float:
        """1 if only these have it, and 0 if those have it as often."""
        return self.gap / max(float((self.split.shares @ self.has).sum()), 1e-9)

    @cached_property
    def topic(self) -> Topic | None:
        """The kind of problem that most of its uses keep to, if there is one."""
        corpus = self.corpus
        compared = np.unique(corpus.problems[self.split.these])
        using = np.unique(corpus.problems[self.split.these & self.has])
        if len(using) < 8:
            return None
        in_compared, in_using = (
            corpus.prompt_words[each].sum(axis=0) for each in (compared, using)
        )
        usual = in_compared / len(compared)
        excess = in_using / len(using) - usual
        # Among thousands of words, some are in more of a few prompts by chance.
        is_sure = excess > 4 * np.sqrt(usual * (1 - usual) / len(using))
        words = [
            each
            for each in np.flatnonzero(is_sure & (excess >= 0.4) & (in_using > len(using) / 2))
            if corpus.vocabulary[each].isalpha()
        ]
        if not words:
            return None
        word = max(words, key=lambda each: (excess[each], len(corpus.vocabulary[each])))
        return Topic(corpus.vocabulary[word], int(in_compared[word]), len(compared))

    def having(self, chosen: Bools) -> Bools:
        """Which rollouts have one of the chosen uses."""
        return np.bincount(self.rows[chosen], minlength=len(self.corpus)) > 0

    def sample(self, size: int) -> Ints:
        """The position of the first use in each of some of these rollouts, spread evenly."""
        firsts = self.stream.firsts(self.ours)
        chosen: Ints = np.linspace(0, len(firsts) - 1, min(size, len(firsts))).astype(np.int64)
        return firsts[chosen]

    def sentence_around(self, position: int) -> tuple[int, int]:
        """The positions of the first token of a sentence, and of the stop that ends it."""
        stops = self.stream.stops
        at = int(np.searchsorted(stops, position))
        return (int(stops[at - 1]) + 1 if at else 0), int(stops[at])
