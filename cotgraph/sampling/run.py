"""Sampling rollouts from a model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from cotgraph.data.settings import MAX_ROLLOUTS, require
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import public
from cotgraph.sampling.prompts import checked_prompts, read_prompts
from cotgraph.sampling.rollouts import sample_rollouts
from cotgraph.sampling.settings import Sampling


@public
def sample(
    prompts: str | Path | Iterable[str | Mapping[str, object]],
    *,
    model: str | Sequence[str],
    n: int,
    out: str | os.PathLike[str],
    expected: str | None = None,
    problem: str | None = None,
    allow_response: bool = False,
    probe: bool = True,
    sampling: Sampling | None = None,
    endpoint: Endpoint | None = None,
) -> pd.DataFrame:
    """See that `out` holds `n` rollouts for each prompt and model, and give a row of counts each.

    Args:
        prompts: One prompt, the `Path` of a file of prompts, or several. A prompt that is a mapping
            has its text under `prompt`, and its other fields go into each of its rollouts.
        model: The model, or several, by the server's name for it.
        n: The rollouts for each prompt and model.
        out: The .jsonl file to make, or to complete.
        expected: The right answer, to record.
        problem: The problem's name, to record.
        allow_response: Go on though the model returns no reasoning. Its response then stands in.
        probe: Stop if the first replies are all cut off.
        sampling: The temperature and the other settings.
        endpoint: The model's server, and limits on the calls to it.

    Example:
        >>> cotgraph.sample("3 * 7?", model="my-model", n=4, out="runs.jsonl", endpoint=endpoint)
    """
    require_count("n", n)
    models = [model] if isinstance(model, str) else list(dict.fromkeys(model))
    if not (models and all(models)):
        raise InputError(f"There is no model to sample. Name one with {option('model')}.")
    if isinstance(prompts, str | Path):
        prompts = read_prompts(prompts) if isinstance(prompts, Path) else [prompts]
    rows = checked_prompts(prompts, {"problem": problem, "expected": expected})
    counts = sample_rollouts(
        rows,
        models,
        n,
        Path(out),
        sampling or Sampling(),
        endpoint or Endpoint(),
        allow_response=allow_response,
        probe=probe,
    )
    return from_rows(counts, counts[0])


def require_count(name: str, count: int) -> None:
    require(name, count, 1 <= count <= MAX_ROLLOUTS, f"from 1 to {MAX_ROLLOUTS:,}")
