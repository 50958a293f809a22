"""A prediction with its reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from cotgraph.data.arrays import Floats
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.methods import fit
from cotgraph.prediction.methods.calibrated import calibrated
from cotgraph.prediction.training import Predictor, Training
from cotgraph.stats.intervals import ALPHA, wilson

_SHOWN = 5
_HALVINGS = 4
_PREFIXES_A_HALF = 250
NO_MATCH = "No step matches a cluster, so this is the base rate."


@dataclass(frozen=True)
class Fitted:
    """One method, ready to predict one target."""

    method: str
    training: Training

    @cached_property
    def distributions(self) -> Predictor:
        return fit(self.method, self.training)

    def intervals(self, batch: Sequence[Prefixes], weights: Floats) -> Floats:
        """Low and high for each cut's `distribution @ weights`: how far other rollouts would move it.

        The error comes from fits on complementary halves. Only the default method is quick enough.
        """
        found = self.distributions(batch) @ weights
        if self.method != "calibrated":
            return np.full((2, len(found)), np.nan)
        halves = np.array([each(batch) @ weights for each in self._halves])
        error = np.sqrt(((halves[::2] - halves[1::2]) ** 2).mean(axis=0) / 4)
        reach = special.stdtrit(_HALVINGS, 1 - ALPHA / 2) * error
        low, high = wilson(found, np.full(len(found), len(self.training.rollouts)))
        return np.array([np.fmin(low, found - reach), np.fmax(high, found + reach)]).clip(0, 1)

    @cached_property
    def _halves(self) -> list[Predictor]:
        orders = [
            np.random.default_rng(at).permutation(self.training.rollouts) for at in range(_HALVINGS)
        ]
        return [
            calibrated(replace(self.training, rollouts=np.sort(order[side::2])), _PREFIXES_A_HALF)
            for order in orders
            for side in (0, 1)
        ]

    def along(self, prefixes: Prefixes, value: str | None = None) -> pd.DataFrame:
        """A row for each step: its cluster, and the chance of `value` once it has been read.

        By default the value is `true`, or else the likeliest at the end.
        """
        count = len(prefixes.steps)
        values = self.training.target.values
        found = self.distributions([replace(prefixes, cuts=np.arange(1, count + 1))])
        if value is None:
            value = "true" if "true" in values else values[found[-1].argmax() if count else 0]
        chance = found[:, values.index(value)]
        matched = self.training.matched(prefixes)
        return pd.DataFrame(
            {
                "index": np.arange(count),
                "text": prefixes.steps,
                "cluster": pd.Series(prefixes.clusters, dtype="Int64").where(matched),
                "value": value,
                "estimate": chance,
                "change": np.diff(chance, prepend=self.training.base_rate[values.index(value)]),
            }
        )

    def describe(self, prefixes: Prefixes, distribution: Floats) -> dict[str, Any]:
        values = self.training.target.values
        matched = self.training.matched(prefixes)
        return {
            "prediction": values[distribution.argmax()],
            "distribution": dict(zip(values, distribution.tolist(), strict=True)),
            "base_rate": dict(zip(values, self.training.base_rate.tolist(), strict=True)),
            "steps": len(matched),
            "unmatched": 1 - matched.mean() if len(matched) else 1.0,
            "clusters": [
                int(c) if hit else None for c, hit in zip(prefixes.clusters, matched, strict=True)
            ],
            "similar": self._similar(prefixes),
            "note": None if matched.any() or self.method == "constant" else NO_MATCH,
        }

    def _similar(self, prefixes: Prefixes) -> list[dict[str, object]]:
        """The rollouts that share the most clusters with the prefix, rare clusters counting more."""
        weights = self._rarity * np.isin(np.arange(len(self._rarity)), prefixes.clusters)
        shares = np.asarray(self._visits @ weights) / max(weights.sum(), 1e-9)
        training = self.training
        rows = []
        for row in np.argsort(-shares, kind="stable")[: min(_SHOWN, np.count_nonzero(shares))]:
            ordinal = int(training.rollouts[row])
            rows.append(
                {
                    "ordinal": ordinal,
                    "rollout": training.clustering.corpus.rollouts[ordinal].id,
                    "shared": float(shares[row]),
                    "value": training.target.values[training.target.codes[ordinal]],
                }
            )
        return rows

    @cached_property
    def _visits(self) -> "sparse.csr_array[np.float64]":
        rollouts, clusters = self.training.paths.visits()
        shape = len(self.training.rollouts), self.training.clustering.count
        return sparse.csr_array((np.ones(len(rollouts)), (rollouts, clusters)), shape)

    @cached_property
    def _rarity(self) -> Floats:
        through: Floats = self._visits.sum(axis=0)
        return np.where(through > 0, np.log1p(self._visits.shape[0] / np.maximum(through, 1)), 0)


def movers(steps: pd.DataFrame) -> list[dict[Any, Any]]:
    """The steps that moved the estimate most."""
    moved = steps[steps["change"].abs() >= 0.005]
    moved = moved.loc[moved["change"].abs().nlargest(_SHOWN).index]
    return moved[["index", "text", "value", "change"]].to_dict("records")
