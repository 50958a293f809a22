"""Steps that name one of the answers, and how they stand toward it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from cotgraph.data.arrays import Floats, Ints
from cotgraph.ingest.language import parse
from cotgraph.prediction.training import Training

_PSEUDO_MENTIONS = 20
_TOKEN = regex.compile(r"\b[A-Z]\b|\d+|(\p{Han}|\p{L}+)")

Term = str | tuple[str, str]


class Tally(dict[Term, float]):
    def __missing__(self, term: Term) -> float:
        return 0.0


class _Reading(NamedTuple):
    named: frozenset[str]
    states: bool
    denies: bool
    terms: tuple[Term, ...]
    """Its words and pairs of words, with every number and option letter blanked."""


class Mentions:
    """Learns which wordings of a mention, such as "go with X", foretell that X will be the answer."""

    def __init__(self, training: Training) -> None:
        corpus = training.clustering.corpus
        finals = [parse(corpus.rollouts[at].answer or "").named for at in training.rollouts]
        self._answers = {facts: at for at, facts in enumerate(dict.fromkeys(finals)) if facts}
        self.ends = np.array([self._answers.get(facts, -1) for facts in finals], np.int64)
        """Each rollout's answer, numbered as `read` numbers them; -1 if no step could name it."""
        self._steps = [[corpus.steps.texts[at] for at in row] for row in training.wordings]
        self._named: dict[frozenset[str], int] = {}
        names = {name for facts in self._answers for name in facts}
        letters = "".join(name for name in sorted(names) if name.isalpha())
        # Parsing is slow, and where all answers are options, few steps have one of their letters.
        self._may_name = re.compile(
            f"[{letters}](?![a-z])" if len(letters) == len(names) > 0 else ""
        )

    def read(self, steps: Sequence[str], without: int | None) -> tuple[Ints, Floats]:
        """The one answer that each step names, or -1. And for each step three weights: it states
        that answer, it denies it (negative), and how much its wording foretells it."""
        named = np.array([self._answer(step) for step in steps], np.int64)
        stances = np.zeros((len(steps), 3))
        surprise, weight = self._totals
        own_surprise, own_weight = (Tally(), Tally()) if without is None else self._lessons[without]
        for at in np.flatnonzero(named >= 0).tolist():
            reading = _reading(steps[at])
            foretells = sum(
                (surprise[term] - own_surprise[term])
                / (weight[term] - own_weight[term] + _PSEUDO_MENTIONS)
                for term in reading.terms
            )
            stances[at] = (
                reading.states,
                -reading.denies,
                foretells / np.sqrt(len(reading.terms) + 1),
            )
        return named, stances

    def _answer(self, step: str) -> int:
        named = _reading(step).named if self._may_name.search(step) else frozenset()
        if named not in self._named:
            found = [at for facts, at in self._answers.items() if facts <= named]
            self._named[named] = found[0] if len(found) == 1 else -1
        return self._named[named]

    @cached_property
    def _lessons(self) -> list[tuple[Tally, Tally]]:
        """For each rollout and term: how much more often than usual the named answer came true, and
        the weight of that. Both grow with the root of a term's count, as mentions in one rollout agree."""
        mentions = [
            [(step, at) for step in steps if (at := self._answer(step)) >= 0]
            for steps in self._steps
        ]
        named = Counter(at for each in mentions for _, at in each)
        came_true = Counter(
            at for each, end in zip(mentions, self.ends, strict=True) for _, at in each if at == end
        )
        lessons = []
        for each, end in zip(mentions, self.ends.tolist(), strict=True):
            sums, counts = Tally(), Tally()
            for step, at in each:
                for term in _reading(step).terms:
                    sums[term] += (at == end) - (came_true[at] + 0.5) / (named[at] + 1)
                    counts[term] += 1
            lessons.append(
                (
                    Tally({t: s / counts[t] ** 0.5 for t, s in sums.items()}),
                    Tally({t: n**0.5 for t, n in counts.items()}),
                )
            )
        return lessons

    @cached_property
    def _totals(self) -> tuple[Tally, Tally]:
        totals = Tally(), Tally()
        for lesson in self._lessons:
            for total, part in zip(totals, lesson, strict=True):
                for term, value in part.items():
                    total[term] += value
        return totals


@lru_cache(maxsize=200_000)
def _reading(text: str) -> _Reading:
    meaning = parse(text)
    if not meaning.named:
        return _Reading(meaning.named, False, False, ())
    words = [word.casefold() for word in _TOKEN.findall(text)]
    return _Reading(
        meaning.named,
        meaning.answer is not None and meaning.answer.stance in ("asserts", "suggests"),
        meaning.denies,
        tuple(dict.fromkeys([*words, *pairwise(words)])),
    )
