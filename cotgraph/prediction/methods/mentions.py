"""Steps that name one of the answers, and how they stand toward it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import regex
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints, RaggedArray
from cotgraph.ingest.language import parse
from cotgraph.prediction.corpus import Corpus
from cotgraph.prediction.training import Training

_PSEUDO_MENTIONS = 20
_TOKEN = regex.compile(r"\b[A-Z]\b|\d+|(\p{Han}|\p{L}+)")

Term: TypeAlias = str | tuple[str, str]
Facts: TypeAlias = frozenset[str]


class _Reading(NamedTuple):
    named: Facts
    states: bool
    denies: bool
    terms: tuple[Term, ...]
    """Its words and pairs of words, with every number and option letter blanked."""


_NAMES_NOTHING = _Reading(frozenset(), False, False, ())


class Readings(NamedTuple):
    """What some texts name, and how. Each array has an entry for each text."""

    named: Ints
    """An index in the reader's `named_sets`."""
    stances: Floats
    """Whether it states an answer, and as -1 whether it denies."""
    terms: RaggedArray

    def take(self, texts: Ints) -> "Readings":
        return Readings(self.named[texts], self.stances[texts], self.terms.take(texts))


class _Reader:
    """Reads texts into numbers. Every fit on one corpus shares its reader."""

    def __init__(self, corpus: Corpus) -> None:
        self.finals = [parse(rollout.answer or "").named for rollout in corpus.rollouts]
        names = set[str]().union(*self.finals)
        letters = "".join(name for name in sorted(names) if name.isalpha())
        # Parsing is slow, and where all answers are options, few steps have one of their letters.
        are_options = len(letters) == len(names) > 0
        self._may_name = re.compile(f"[{letters}](?![a-z])" if are_options else "")
        self.named_sets: dict[Facts, int] = {}
        self.terms: dict[Term, int] = {}
        self.of_corpus = self.read(corpus.steps.texts)

    def read(self, texts: Sequence[str]) -> Readings:
        readings = [_reading(t) if self._may_name.search(t) else _NAMES_NOTHING for t in texts]
        named = [self.named_sets.setdefault(each.named, len(self.named_sets)) for each in readings]
        stances = [(each.states, -each.denies) for each in readings]
        terms = [
            self.terms.setdefault(term, len(self.terms)) for each in readings for term in each.terms
        ]
        bounds = np.cumsum([0, *(len(each.terms) for each in readings)])
        return Readings(
            np.array(named, np.int64),
            np.array(stances, float).reshape(-1, 2),
            RaggedArray(np.array(terms, np.int64), bounds),
        )


_readers: WeakKeyDictionary[Corpus, _Reader] = WeakKeyDictionary()


class Mentions:
    """Learns which wordings of a mention, such as "go with X", foretell that X will be the answer."""

    def __init__(self, training: Training) -> None:
        corpus = training.clustering.corpus
        if corpus not in _readers:
            _readers[corpus] = _Reader(corpus)
        self._reader = _readers[corpus]
        finals = [self._reader.finals[at] for at in training.rollouts]
        self._answers = {facts: at for at, facts in enumerate(dict.fromkeys(finals)) if facts}
        self.ends = np.array([self._answers.get(facts, -1) for facts in finals], np.int64)
        """Each rollout's answer, numbered as `weigh` numbers them; -1 if no step could name it."""
        self._answer_of_set = np.zeros(0, np.int64)
        self._learn(training.wordings)

    def of_corpus(self, texts: Ints) -> Readings:
        return self._reader.of_corpus.take(texts)

    def of_texts(self, texts: Sequence[str]) -> Readings:
        return self._reader.read(texts)

    def weigh(self, steps: Readings, without: int | None) -> tuple[Ints, Floats]:
        """The one answer that each step names, or -1. And for each step three weights: it states
        that answer, it denies it (negative), and how much its wording foretells it."""
        named = self._named_answers(steps.named)
        terms = np.minimum(steps.terms.items, len(self._surprise) - 1)
        surprise = self._surprise[terms]
        weight = self._weight[terms]
        if without is not None:
            own = slice(*self._own_weights.indptr[without : without + 2])
            known = np.append(self._own_weights.indices[own], len(self._surprise))
            places = np.searchsorted(known, terms)
            is_own = known[places] == terms
            surprise[is_own] -= self._own_surprises[own][places[is_own]]
            weight[is_own] -= self._own_weights.data[own][places[is_own]]
        foretells = np.bincount(
            steps.terms.owners, surprise / (weight + _PSEUDO_MENTIONS), len(named)
        )
        stances = np.column_stack([steps.stances, foretells / np.sqrt(steps.terms.lengths + 1)])
        return named, stances * (named >= 0)[:, None]

    def _learn(self, wordings: RaggedArray) -> None:
        """For each rollout and term: how much more often than usual the named answer came true, and
        the weight of that. Both grow with the root of a term's count, as mentions in one rollout agree."""
        named = self._named_answers(self._reader.of_corpus.named[wordings.items])
        is_mention = named >= 0
        answers = named[is_mention]
        rollouts = wordings.owners[is_mention]
        came_true = answers == self.ends[rollouts]
        usual = (np.bincount(answers, came_true) + 0.5) / (np.bincount(answers) + 1)
        terms = self._reader.of_corpus.terms.take(wordings.items[is_mention])
        # One more column, of zeros, serves every term that is new.
        width = len(self._reader.terms) + 1
        cells, cell_of = np.unique(
            rollouts[terms.owners] * width + terms.items, return_inverse=True
        )
        roots = np.sqrt(np.bincount(cell_of))
        self._own_surprises = (
            np.bincount(cell_of, (came_true - usual[answers])[terms.owners]) / roots
        )
        self._own_weights = sparse.csr_array(
            (roots, np.divmod(cells, width)), (len(wordings), width)
        )
        self._surprise = np.bincount(cells % width, self._own_surprises, width).astype(float)
        self._weight = np.bincount(cells % width, roots, width).astype(float)

    def _named_answers(self, named_sets: Ints) -> Ints:
        """For each set of named facts, the one answer that it holds, or -1."""
        new = []
        for named in list(self._reader.named_sets)[len(self._answer_of_set) :]:
            found = [at for facts, at in self._answers.items() if facts <= named]
            new.append(found[0] if len(found) == 1 else -1)
        self._answer_of_set = np.append(self._answer_of_set, np.array(new, np.int64))
        return self._answer_of_set[named_sets]


@lru_cache(maxsize=200_000)
def _reading(text: str) -> _Reading:
    meaning = parse(text)
    if not meaning.named:
        return _NAMES_NOTHING
    words = [word.casefold() for word in _TOKEN.findall(text)]
    return _Reading(
        meaning.named,
        meaning.answer is not None and meaning.answer.stance in ("asserts", "suggests"),
        meaning.denies,
        tuple(dict.fromkeys([*words, *pairwise(words)])),
    )
