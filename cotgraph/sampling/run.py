"""Sampling rollouts from a model, and resampling their prefixes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from cotgraph.data.arrays import Traces
from cotgraph.data.records import Rollout
from cotgraph.data.settings import MAX_ROLLOUTS, MAX_STEPS, BuildSettings, Split, require
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem, ReadOptions, Source, read
from cotgraph.interface import option
from cotgraph.llm.caller import Caller
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import public
from cotgraph.sampling.continuations import Via, choose_continuer
from cotgraph.sampling.grading import Grading
from cotgraph.sampling.prefixes import Prefix, draw_prefixes, eligible, pick_prefixes
from cotgraph.sampling.prompts import checked_prompts, read_prompts
from cotgraph.sampling.resampler import Resampler
from cotgraph.sampling.rollouts import sample_rollouts
from cotgraph.sampling.settings import Sampling, inherited
from cotgraph.text import some


@runtime_checkable
class Stored(Protocol):
    """What resampling needs of a `Graph`."""

    def records(self) -> list[Rollout]: ...

    def traces(self) -> Traces: ...

    def query(self, query: str, /, *arguments: Any, **named: Any) -> pd.DataFrame: ...


@public
def sample(
    prompts: str | Path | Iterable[str | Mapping[str, object]],
    *,
    model: str | Sequence[str],
    n: int,
    out: str | os.PathLike[str],
    expected: str | None = None,
    problem: str | None = None,
    sampling: Sampling | None = None,
    endpoint: Endpoint | None = None,
) -> pd.DataFrame:
    """See that `out` holds `n` rollouts for each prompt and model, and give a row of counts each.

    `prompts` is one prompt, the `Path` of a file of prompts, or several prompts. A prompt that is
    a mapping has its text under `prompt`, and its other fields go into each of its rollouts.
    """
    _require_count("n", n)
    models = [model] if isinstance(model, str) else list(dict.fromkeys(model))
    if not (models and all(models)):
        raise InputError(f"There is no model to sample. Name one with {option('model')}.")
    if isinstance(prompts, str | Path):
        prompts = read_prompts(prompts) if isinstance(prompts, Path) else [prompts]
    rows = checked_prompts(prompts, {"problem": problem, "expected": expected})
    counts = sample_rollouts(
        rows, models, n, Path(out), sampling or Sampling(), endpoint or Endpoint()
    )
    return from_rows(counts, counts[0])


@public
def resample(
    source: Source | Stored,
    *,
    model: str,
    prefixes: int,
    n: int,
    out: str | os.PathLike[str],
    cluster: int | None = None,
    split: Split = "chunks",
    any_model: bool = False,
    via: Via = "auto",
    template: str | None = None,
    probe: bool = True,
    sampling: Sampling | None = None,
    endpoint: Endpoint | None = None,
    **read_options: Any,
) -> pd.DataFrame:
    """See that `out` holds `n` graded continuations of each prefix, and give a row of counts each.

    `source` is a graph, or anything that `ingest` reads. Prefixes end at a random step, or at a
    rollout's first step in a graph's `cluster`. A sampling setting that is not given is the one
    that the rollouts record.
    """
    _require_count("n", n)
    _require_count("prefixes", prefixes)
    split = BuildSettings(split=split).split
    options = ReadOptions(**read_options)
    records = source.records() if isinstance(source, Stored) else source
    problem = _one_problem(read(records, options).problems)
    rollouts = eligible(problem.rollouts, model, any_model)
    sampling = inherited(sampling or Sampling(), rollouts)
    if cluster is None:
        chosen = draw_prefixes(rollouts, prefixes, split, sampling.seed)
    elif isinstance(source, Stored):
        chosen = pick_prefixes(_visits(source, cluster, rollouts), prefixes, sampling.seed)
    else:
        raise InputError(f"{option('cluster')} belongs to a graph. Give the graph, and no files.")
    grading = Grading(problem.expected, options.grader)
    grading.check(rollouts)
    caller = Caller(endpoint or Endpoint())
    resampler = Resampler(
        model=model,
        caller=caller,
        continuer=choose_continuer(caller.address, model, via, template, sampling.extra or {}),
        sampling=sampling,
        grading=grading,
        probe=probe,
    )
    choice = {"split": split} if cluster is None else {"cluster": cluster}
    counts = resampler.run(chosen, n, Path(out), choice)
    return from_rows(counts, counts[0])


def _require_count(name: str, count: int) -> None:
    require(name, count, 1 <= count <= MAX_ROLLOUTS, f"from 1 to {MAX_ROLLOUTS:,}")


def _one_problem(problems: Sequence[Problem]) -> Problem:
    if len(problems) > 1:
        raise InputError(
            f"A resample file is for one problem, and the input has {len(problems)}: "
            f"{some([problem.name for problem in problems])}. Choose one with {option('problem')}."
        )
    return problems[0]


def _visits(graph: Stored, cluster: int, rollouts: Sequence[Rollout]) -> list[Prefix]:
    """A prefix for each step that one of `rollouts` has in the cluster."""
    usable = {rollout.key: rollout for rollout in rollouts}
    records = graph.records()
    steps = graph.query(
        "cluster_steps", cluster=cluster, limit=MAX_STEPS, max_rows=None, timeout=None
    )
    visits = [
        Prefix(usable[key], int(end))
        for ordinal, end in zip(steps["ordinal"], steps["end"], strict=True)
        if (key := records[ordinal].key) in usable
    ]
    if not visits:
        raise InputError(
            f"None of the {len(rollouts):,} rollouts to resample passes through cluster {cluster}. "
            "Check the cluster's id."
        )
    return visits
