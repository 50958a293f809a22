"""What a step says about the outcome, by several signs: its cluster, its words, the answer it names."""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex
from scipy import sparse

from cotgraph.analysis.prediction.corpus import Prefixes
from cotgraph.analysis.prediction.training import Training
from cotgraph.ingest.claims import Claim, claim
from cotgraph.ingest.roles import answer_facts, states_answer
from cotgraph.structure import Floats, Ints, Paths

PSEUDO_ROLLOUTS = 6.0
ANSWER_PSEUDO = 1.0
MASS = 0.0

_TOKEN = regex.compile(r"\p{Han}|\p{L}+|\d+")


class Sign:
    """Keys that steps bear, and for each key the outcomes of the rollouts that vouch for it."""

    def __init__(
        self, training: Training, votes: "sparse.csr_array[np.float64]", pseudo: float
    ) -> None:
        """`votes` has a row for each training rollout and a column for each key."""
        self._outcomes, self._votes, self._pseudo = training.outcomes, votes, pseudo
        self._counts = np.asarray(votes.T @ training.outcomes)
        self._totals = training.outcomes.sum(axis=0)

    def evidence(self, keys: Paths, without: int | None = None) -> Floats:
        """For each step and value, the log of the shrunk rate over the base rate, averaged over keys.

        A training rollout is left out of its own counts, so that it looks as an unseen one would.
        """
        counts, totals = self._counts[keys.items], self._totals
        if without is not None:
            own = self._votes[[without]].toarray()[0, keys.items]
            counts, totals = (
                counts - np.outer(own, self._outcomes[without]),
                totals - self._outcomes[without],
            )
        base = smoothed(totals)
        counts = np.maximum(counts, 0)
        rates = (counts + self._pseudo * base) / (counts.sum(axis=1, keepdims=True) + self._pseudo)
        shares = 1 / np.sqrt(keys.lengths[keys.owners])
        by_step = sparse.csr_array(
            (shares, np.arange(len(shares)), keys.bounds), (len(keys), len(shares))
        )
        return np.asarray(by_step @ np.log(rates / base))


def smoothed(totals: Floats) -> Floats:
    """The rate of each value, kept off 0."""
    return np.asarray((totals + 1 / len(totals)) / (totals.sum() + 1))


class Signs:
    """All signs of one training set."""

    def __init__(self, training: Training) -> None:
        self._training = training
        corpus = training.clustering.corpus
        self._texts = corpus.steps.texts
        answers = [answer_facts(corpus.rollouts[at].answer) for at in training.rollouts]
        self._answers = {facts: at for at, facts in enumerate(dict.fromkeys(answers)) if facts}
        self._words: dict[Hashable, int] = {}
        used = np.unique(training.wordings.items)
        self._words_of = {
            at: np.array(
                [self._words.setdefault(w, len(self._words)) for w in _terms(self._texts[at])],
                np.int64,
            )
            for at in used.tolist()
        }
        words = Paths.of(
            np.concatenate([np.zeros(0, np.int64), *(self._words_of[at] for at in row.tolist())])
            for row in training.wordings
        )
        ends = Paths.of([self._answers[facts]] if facts else [] for facts in answers)
        self._cluster = Sign(
            training, _votes(training.paths, training.clustering.count), PSEUDO_ROLLOUTS
        )
        self._word = Sign(training, _votes(words, len(self._words)), PSEUDO_ROLLOUTS)
        self._answer = Sign(training, _votes(ends, len(answers)), ANSWER_PSEUDO)

    def of_training(self, row: int) -> Floats:
        wordings = self._training.wordings[row].tolist()
        words = Paths.of(self._words_of[at] for at in wordings)
        return self._all(
            [self._texts[at] for at in wordings], self._training.paths[row], words, row
        )

    def of_prefix(self, prefixes: Prefixes) -> Floats:
        known = self._words
        words = Paths.of([known[w] for w in _terms(step) if w in known] for step in prefixes.steps)
        return self._all(prefixes.steps, prefixes.clusters, words, None)

    def _all(
        self, steps: Sequence[str], clusters: Ints, words: Paths, without: int | None
    ) -> Floats:
        """Evidence by step, value and sign."""
        matched = Paths(clusters[clusters >= 0], np.cumsum(np.append(0, clusters >= 0)))
        stances = [_stance(step) for step in steps]
        named = Paths.of(
            [at for facts, at in self._answers.items() if facts <= said] if said else []
            for said, _ in stances
        )
        mentions = self._answer.evidence(named, without)
        kinds = np.array([kind for _, kind in stances])[:, None]
        return np.stack(
            [
                self._cluster.evidence(matched, without),
                self._word.evidence(words, without),
                mentions * (kinds == 2),
                mentions * (kinds == 1),
                -mentions * (kinds == 0),
            ],
            axis=2,
        )


def _votes(keys: Paths, width: int) -> "sparse.csr_array[np.float64]":
    votes = sparse.csr_array(
        (np.ones(len(keys.items)), (keys.owners, keys.items)), (len(keys), max(width, 1))
    )
    votes.data **= MASS
    return votes


def _terms(text: str) -> Iterable[Hashable]:
    words = [word if len(word) == 1 else word.casefold() for word in _TOKEN.findall(text)]
    return dict.fromkeys([*words, *pairwise(words)])


@lru_cache(maxsize=200_000)
def _stance(text: str) -> tuple[Claim, int]:
    said = claim(text)
    kind = 0 if ("denies", "True") in said else 2 if states_answer(text) else 1
    return frozenset(fact for fact in said if fact[0] in ("result", "option")), kind
