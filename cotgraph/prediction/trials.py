"""Running methods on prefixes whose rollouts they have not learnt from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.errors import InputError
from cotgraph.findings.strata import Grouping
from cotgraph.interface import option
from cotgraph.llm.endpoint import DryRun
from cotgraph.prediction.corpus import Clustering, Corpus, Prefixes
from cotgraph.prediction.methods import fit
from cotgraph.prediction.training import Training
from cotgraph.progress import stage

if TYPE_CHECKING:
    from cotgraph.llm.client import ChatClient

FOLDS = 5


@dataclass(frozen=True)
class Cases:
    """Prefixes with what became of them, in the order of their rollouts."""

    rollouts: Ints
    observed: Floats
    """A distribution over the target's values for each prefix."""
    prefixes: Callable[[Clustering, Ints], list[Prefixes]]
    """The prefixes of some of the cases, placed in a clustering."""


@dataclass(frozen=True)
class Setting:
    corpus: Corpus
    target: Grouping
    strata: Ints
    allowed: Bools
    """The rollouts that may be learnt from at all."""
    client: "ChatClient | None" = None


def held_out_cases(
    setting: Setting, about: int, random: np.random.Generator
) -> tuple[Cases, Floats]:
    """Each step is cut at with the same chance. Also gives how far into its rollout each cut lies."""
    paths = setting.corpus.steps.wordings
    target = setting.target
    steps = np.flatnonzero((target.codes >= 0)[paths.owners])
    steps = np.sort(random.permutation(steps)[:about])
    rollouts = paths.owners[steps]
    cuts = paths.places[steps] + 1

    def prefixes(clustering: Clustering, cases: Ints) -> list[Prefixes]:
        own = rollouts[cases]
        return [clustering.of_rollout(at, cuts[cases[own == at]]) for at in np.unique(own)]

    observed = np.eye(len(target.values))[target.codes[rollouts]]
    return Cases(rollouts, observed, prefixes), (cuts - 0.5) / paths.lengths[rollouts]


def cross_predict(
    setting: Setting, cases: Cases, methods: Sequence[str], random: np.random.Generator
) -> dict[str, Floats]:
    """Each method's prediction for each case; not a number where its stratum had nothing to learn from.

    The cases' rollouts are dealt into folds. A fold's rollouts have no part in the clusters, the
    counts or the calibration that predict them.
    """
    sources = random.permutation(np.unique(cases.rollouts))
    sources = sources[np.argsort(setting.strata[sources], kind="stable")]
    folds = np.full(len(setting.strata), -1)
    folds[sources] = np.arange(len(sources)) % FOLDS
    predictions = {name: np.full(cases.observed.shape, np.nan) for name in methods}
    dry_runs = []
    with stage("Evaluating", len(cases.rollouts) * len(methods)) as advance:
        for fold in np.unique(folds[sources]):
            clustering = Clustering(
                setting.corpus, np.flatnonzero(setting.allowed & (folds != fold))
            )
            for chosen, training in _strata(setting, clustering, cases, folds == fold):
                batch = cases.prefixes(clustering, chosen)
                for name in methods:
                    try:
                        predictions[name][chosen] = fit(name, training)(batch)
                    except DryRun as dry_run:
                        dry_runs.append(dry_run)
                    advance(len(chosen))
    if dry_runs:
        raise DryRun.total("Asking for forecasts", dry_runs)
    if np.isnan(predictions[methods[0]]).all():
        raise InputError(
            f"No model and prompt has enough rollouts to learn from. Try {option('pool', True)}."
        )
    return predictions


def _strata(
    setting: Setting, clustering: Clustering, cases: Cases, held: Bools
) -> list[tuple[Ints, Training]]:
    known = clustering.members[setting.target.codes[clustering.members] >= 0]
    of_case = np.where(held[cases.rollouts], setting.strata[cases.rollouts], -1)
    return [
        (
            np.flatnonzero(of_case == stratum),
            Training(clustering, own, setting.target, setting.client),
        )
        for stratum in np.unique(of_case[of_case >= 0])
        if len(own := known[setting.strata[known] == stratum])
    ]
