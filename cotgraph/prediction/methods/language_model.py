"""The baseline that asks a language model, which is shown none, some or all of the rollouts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from cotgraph.data.arrays import Floats
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.llm.prompts import fill
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.training import Predictor, Training

_CALLS = 5


class Forecast(BaseModel):
    probabilities: list[float]


@dataclass(frozen=True)
class LanguageModel:
    examples: int | None

    def __call__(self, training: Training) -> Predictor:
        if (client := training.client) is None:
            raise InputError(
                f"The llm methods need a language model. Name one with {option('model')}."
            )
        rollouts = training.clustering.corpus.rollouts
        target = training.target
        shown = np.random.default_rng(0).permutation(training.rollouts)[: self.examples]
        first = rollouts[training.rollouts[0]]
        context = {
            "problem": first.prompt,
            "expected_answer": first.expected,
            "property": target.name,
            "values": target.values,
            "examples": [
                {"reasoning": rollouts[at].reasoning, "value": target.values[target.codes[at]]}
                for at in shown
            ],
        }

        def check(position: int, forecast: Forecast) -> None:
            chances = forecast.probabilities
            if (
                len(chances) != len(target.values)
                or min(chances) < 0
                or not math.isclose(sum(chances), 1, abs_tol=0.05)
            ):
                raise ValueError(f"give {len(target.values)} probabilities that sum to 1")

        def predict(batch: Sequence[Prefixes]) -> Floats:
            prompts = [fill("predict", **context, prefix=t) for each in batch for t in each.texts()]
            forecasts = client.ask_many(
                [prompt for prompt in prompts for _ in range(_CALLS)],
                Forecast,
                title="Asking for forecasts",
                repeat=list(range(_CALLS)) * len(prompts),
                check=check,
            )
            chances = np.array([forecast.probabilities for forecast in forecasts])
            chances /= chances.sum(axis=1, keepdims=True)
            return np.asarray(chances.reshape(len(prompts), _CALLS, -1).mean(axis=1))

        return predict
