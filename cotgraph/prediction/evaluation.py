"""Scores with intervals: held out, or against resampled prefixes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.prediction.trials import Cases, Setting, cross_predict, held_out_cases
from cotgraph.prediction.truth import read_truth
from cotgraph.progress import note

_DRAWS = 1000
_BINS = 10


@dataclass(frozen=True)
class Evaluation:
    measure: str
    scores: pd.DataFrame
    """A row for each method, the best first. Lower scores are better."""
    calibration: pd.DataFrame
    """For each method and band of predicted chance: the mean predicted, and the mean observed."""


def held_out(setting: Setting, methods: Sequence[str], prefixes: int, seed: int) -> Evaluation:
    """The Brier score against each rollout's own outcome, also by thirds of the trace."""
    random = np.random.default_rng(seed)
    cases, progress = held_out_cases(setting, prefixes, random)
    thirds = {
        name: (progress * 3).astype(int) == at
        for at, name in enumerate(("early", "middle", "late"))
    }
    predictions = cross_predict(setting, cases, _with_base(methods), random)
    scores = _scores(cases, predictions, thirds, 1, random)
    scores["unanswered"] = int((setting.allowed & (setting.target.codes < 0)).sum())
    return Evaluation("Brier score", scores, _calibration(cases, predictions))


def resampled(
    setting: Setting, methods: Sequence[str], source: Path | Sequence[Mapping[str, Any]], seed: int
) -> Evaluation:
    """The RMSE against the observed rates, also by how far from certain each prefix is."""
    random = np.random.default_rng(seed)
    truth = read_truth(source, setting)
    cases = truth.cases
    setting = replace(setting, allowed=setting.allowed & ~truth.are_resamples)
    doubt = 1 - cases.observed.max(axis=1)
    band = np.searchsorted([0.1, 0.3], doubt.round(9), side="right")
    bands = {f"doubt_{name}": band == at for at, name in enumerate(("0_10", "10_30", "30_50"))}
    predictions = cross_predict(setting, cases, _with_base(methods), random)
    scores = _scores(cases, predictions, bands, 0.5, random)
    scores["correlation"] = [
        # The base rate varies only by which rollouts were left out of it.
        np.nan if name == "base-rate" else _correlation(predictions[name], cases.observed)
        for name in scores["method"]
    ]
    variance = (
        (cases.observed * (1 - cases.observed)).sum(axis=1) / 2 / np.maximum(truth.resamples - 1, 1)
    )
    scores["noise"] = np.sqrt(variance.mean())
    scores["unanswered"] = truth.unanswered
    return Evaluation("RMSE", scores, _calibration(cases, predictions))


def _with_base(methods: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*methods, "base-rate"]))


def squared_errors(predicted: Floats, observed: Floats) -> Floats:
    """Half the sum over the values, which for two values is the squared error of either."""
    unforeseen = 1 - observed.sum(axis=1)
    return np.asarray((((predicted - observed) ** 2).sum(axis=1) + unforeseen**2) / 2)


def bootstrap(errors: Floats, rollouts: Ints, random: np.random.Generator) -> Floats:
    """Column means of `errors` when rollouts, each with all of its prefixes, are drawn anew."""
    by_rollout = pd.DataFrame(errors).groupby(rollouts)
    sums = by_rollout.sum().to_numpy()
    sizes = by_rollout.size().to_numpy()
    draws = random.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), _DRAWS)
    return np.asarray(draws @ sums / (draws @ sizes)[:, None])


def _scores(
    cases: Cases,
    predictions: Mapping[str, Floats],
    parts: Mapping[str, Bools],
    power: float,
    random: np.random.Generator,
) -> pd.DataFrame:
    errors = pd.DataFrame(
        {name: squared_errors(p, cases.observed) for name, p in predictions.items()}
    )
    scored = errors["base-rate"].notna().to_numpy()
    if not scored.all():
        note(
            f"{(~scored).sum()} prefixes are left out: no other rollout shares their model and prompt."
        )
    errors = errors[scored]
    rollouts = cases.rollouts[scored]
    base = list(errors).index("base-rate")
    means = errors.mean().to_numpy() ** power
    draws = bootstrap(errors.to_numpy(), rollouts, random) ** power
    if means[base] == 0:
        note("The model and the prompt alone settle the outcome, so no method can show skill.")
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    skill_low, skill_high = np.quantile(_skill(draws, draws[:, [base]]), [0.025, 0.975], axis=0)
    table = pd.DataFrame(
        {
            "method": errors.columns,
            "score": means,
            "low": low,
            "high": high,
            "skill": _skill(means, means[[base]]),
            "skill_low": skill_low,
            "skill_high": skill_high,
            **{
                name: errors[part[scored]].mean().to_numpy() ** power
                for name, part in parts.items()
            },
            "rollouts": len(np.unique(rollouts)),
            "prefixes": len(rollouts),
        }
    )
    return table.sort_values("score", kind="stable", ignore_index=True)


def _skill(scores: Floats, base: Floats) -> Floats:
    """Where the base rate makes no error, a method that makes none either has no skill."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(base > 0, 1 - scores / base, np.where(scores < 1e-12, 0, np.nan))


def _correlation(predicted: Floats, observed: Floats) -> float:
    kept = ~np.isnan(predicted[:, 0])
    a, b = (each[kept] - each[kept].mean(axis=0) for each in (predicted, observed))
    spread = np.sqrt((a**2).sum() * (b**2).sum())
    return float((a * b).sum() / spread) if spread > 1e-9 else np.nan


def _calibration(cases: Cases, predictions: Mapping[str, Floats]) -> pd.DataFrame:
    values = slice(1, None) if cases.observed.shape[1] == 2 else slice(None)
    points = pd.concat(
        pd.DataFrame(
            {
                "method": name,
                "predicted": p[:, values].ravel(),
                "observed": cases.observed[:, values].ravel(),
            }
        )
        for name, p in predictions.items()
    ).dropna()
    points["band"] = np.minimum((points["predicted"] * _BINS).astype(int), _BINS - 1)
    return (
        points.groupby(["method", "band"], as_index=False)
        .agg(
            predicted=("predicted", "mean"),
            observed=("observed", "mean"),
            prefixes=("band", "size"),
        )
        .drop(columns="band")
    )
