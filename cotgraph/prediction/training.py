"""What a predictor may learn from, and what it must be able to do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from cotgraph.data.arrays import Bools, Floats, GraphTraces, Ints, RaggedArray
from cotgraph.errors import InputError
from cotgraph.findings.strata import Grouping
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.prediction.corpus import Clustering, Prefixes

if TYPE_CHECKING:
    from cotgraph.llm.client import ChatClient

FEWEST_ROLLOUTS = 10
OTHER = "(other)"
_MOST_VALUES = 30
NEIGHBOURS = 20


@dataclass(frozen=True)
class Training:
    clustering: Clustering
    rollouts: Ints
    """Ordinals. Each has a value of the target."""
    target: Grouping
    client: "ChatClient | None" = None

    @cached_property
    def outcomes(self) -> Floats:
        """A row for each rollout, with a 1 in the column of its value."""
        return np.eye(len(self.target.values))[self.target.codes[self.rollouts]]

    @cached_property
    def base_rate(self) -> Floats:
        return np.asarray(self.outcomes.mean(axis=0))

    @cached_property
    def paths(self) -> RaggedArray:
        return self.clustering.paths(self.rollouts)

    @cached_property
    def wordings(self) -> RaggedArray:
        return self.clustering.corpus.steps.wordings.take(self.rollouts)

    def matched(self, prefixes: Prefixes) -> Bools:
        """The steps that lie in a cluster of these rollouts."""
        return np.isin(prefixes.clusters, self._clusters)

    @cached_property
    def _clusters(self) -> Ints:
        return np.unique(self.paths.items)

    def vote(
        self, scores: Floats, top: int | None = NEIGHBOURS, *, weighted: bool = True
    ) -> Floats:
        """The mean outcome of the best-scoring rollouts; with no score above 0, the base rate.

        Rollouts that tie for the last places share them, so that their order has no say.
        """
        ranks = scores.round(9)
        seats = (ranks > 0).astype(float)
        if top is not None and seats.sum() > top:
            last = np.sort(ranks)[-top]
            seats = (ranks > last) + (ranks == last) * (top - (ranks > last).sum()) / (
                ranks == last
            ).sum()
        if not seats.any():
            return self.base_rate
        return np.asarray(
            np.average(self.outcomes, axis=0, weights=seats * (scores if weighted else 1))
        )


Predictor: TypeAlias = Callable[[Sequence[Prefixes]], Floats]
"""Gives a row for each cut of each text in turn: a distribution over the target's values."""

Method: TypeAlias = Callable[[Training], Predictor]


def client_for(model: str | None, endpoint: Endpoint | None) -> "ChatClient | None":
    """The client's library is slow to import, and only the `llm` methods need it."""
    if not model:
        return None
    from cotgraph.llm.client import ChatClient

    return ChatClient(model, endpoint)


def target_of(traces: GraphTraces, name: str, chosen: Bools) -> Grouping:
    """The target among the chosen rollouts, with its rarest values gathered as `(other)`."""
    whole = Grouping.by(traces, name)
    codes = np.where(chosen, whole.codes, -1)
    sizes = np.bincount(codes[codes >= 0], minlength=len(whole.values))
    if sizes.sum() < FEWEST_ROLLOUTS:
        raise InputError(
            f"Only {sizes.sum()} rollouts have a value for {name}; "
            f"a prediction needs {FEWEST_ROLLOUTS} or more."
        )
    if np.count_nonzero(sizes) < 2:
        raise InputError(
            f"All {sizes.sum()} rollouts have {name} = {whole.values[sizes.argmax()]}, "
            f"so there is nothing to predict. Choose another {option('target')}."
        )
    kept = np.sort(np.argsort(-sizes, kind="stable")[: min(_MOST_VALUES, np.count_nonzero(sizes))])
    renumbered = np.full(len(sizes) + 1, len(kept))
    renumbered[kept] = np.arange(len(kept))
    renumbered[-1] = -1
    values = [whole.values[at] for at in kept]
    if np.count_nonzero(sizes) > len(kept):
        values.append(OTHER)
    return Grouping(name, values, renumbered[codes])
