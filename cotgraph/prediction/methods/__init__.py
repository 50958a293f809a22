"""Every method, by name."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from cotgraph.data.arrays import Floats
from cotgraph.errors import InputError
from cotgraph.prediction.corpus import Prefixes
from cotgraph.prediction.methods import baselines
from cotgraph.prediction.methods.calibrated import calibrated
from cotgraph.prediction.methods.language_model import LanguageModel
from cotgraph.prediction.methods.window_lcs import WindowLcs
from cotgraph.prediction.training import Method, Predictor, Training

METHODS: dict[str, Method] = {
    "calibrated": calibrated,
    "window-lcs": WindowLcs(),
    **{ablation.name: WindowLcs(**{ablation.name: True}) for ablation in fields(WindowLcs)},
    "chunk-window": baselines.chunk_window,
    "sentence-window": baselines.sentence_window,
    "rollout-embedding": baselines.rollout_embedding,
    "base-rate": baselines.base_rate,
    "constant": baselines.constant,
    "llm-0": LanguageModel(0),
    "llm": LanguageModel(20),
    "llm-all": LanguageModel(None),
}
PAID = ("llm-0", "llm", "llm-all")
FREE = tuple(name for name in METHODS if name not in PAID)
QUICK = ("calibrated", "window-lcs", "base-rate", "constant")


def fit(name: str, training: Training) -> Predictor:
    """A method's predictor, which gives the base rate until a step has matched a cluster."""
    own = METHODS[name](training)

    def predict(batch: Sequence[Prefixes]) -> Floats:
        related = [np.cumsum([0, *training.matched(each)])[each.cuts] > 0 for each in batch]
        asked = [
            replace(each, cuts=each.cuts[kept])
            for each, kept in zip(batch, related, strict=True)
            if kept.any()
        ]
        found = np.tile(training.base_rate, (sum(map(len, related)), 1))
        if asked:
            found[np.concatenate(related)] = own(asked)
        return found

    return own if name == "constant" else predict


def checked(names: Sequence[str]) -> list[str]:
    """The methods that the names stand for. `all` is every one that calls no language model."""
    spelled = {name.replace("_", "-"): [name] for name in METHODS} | {
        "all": list(FREE),
        "llm-20": ["llm"],
    }
    for name in names:
        if name.replace("_", "-") not in spelled:
            raise InputError(f"There is no method {name}. The methods are: {', '.join(METHODS)}.")
    return list(dict.fromkeys(each for name in names for each in spelled[name.replace("_", "-")]))
