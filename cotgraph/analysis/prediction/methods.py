"""Every method, by name."""

from collections.abc import Sequence
from dataclasses import fields

from cotgraph.analysis.prediction import baselines
from cotgraph.analysis.prediction.calibrated import calibrated
from cotgraph.analysis.prediction.language_model import LanguageModel
from cotgraph.analysis.prediction.training import Method
from cotgraph.analysis.prediction.window_lcs import WindowLcs
from cotgraph.errors import InputError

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
