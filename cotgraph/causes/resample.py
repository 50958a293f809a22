"""`resample`: continuations of prefixes that are drawn at random, or end in a cluster."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from cotgraph.causes.storing import storing
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout, Scalar
from cotgraph.data.settings import BuildSettings, PathLike, Split
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.ingest.grading import Grader
from cotgraph.ingest.read import ReadOptions, Source, read
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import public
from cotgraph.sampling.continuations import Via
from cotgraph.sampling.grading import Grading
from cotgraph.sampling.prefixes import Prefix, draw_prefixes, eligible, pick_prefixes
from cotgraph.sampling.resampler import ResampleOptions, Resampler
from cotgraph.sampling.run import require_count
from cotgraph.sampling.settings import Sampling, inherited
from cotgraph.snapshot import Snapshot
from cotgraph.text import some


@runtime_checkable
class Stored(Protocol):
    """A `Graph`."""

    @property
    def _snapshot(self) -> Snapshot: ...

    def records(self) -> list[Rollout]: ...


@public
def resample(
    source: Source | Stored,
    *,
    model: str,
    prefixes: int,
    n: int,
    out: PathLike,
    cluster: int | None = None,
    split: Split = "chunks",
    any_model: bool = False,
    via: Via = "auto",
    template: str | None = None,
    probe: bool = True,
    expected: str | int | float | None = None,
    grader: Grader = "auto",
    columns: Mapping[str, str] | None = None,
    set: Mapping[str, Scalar] | None = None,
    where: Where = None,
    problem: str | Sequence[str] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    sampling: Sampling | None = None,
    endpoint: Endpoint | None = None,
) -> pd.DataFrame:
    """See that `out` holds `n` graded continuations of each prefix, and give a row of counts each.

    Args:
        source: A graph, which then keeps the prefixes too, or anything that `ingest` reads.
        model: The model that continues, by the server's name for it.
        prefixes: How many prefixes to draw.
        n: The continuations of each prefix.
        out: The .jsonl file to make, or to complete.
        cluster: End each prefix at a rollout's first step in this cluster, and not at random.
        split: Where a random prefix may end: "chunks" or "sentences".
        any_model: Continue other models' rollouts too.
        via: "auto", "completion" (raw) or "prefill" (a last assistant message).
        template: The chat template for raw completion: a model on Hugging Face, its folder, or a
            text file with {prompt} in it. By default that of `model`.
        probe: First check that the server continues, and stop if the first replies have no answer.
        expected: The right answer, in place of any that the input gives.
        grader: How to find the answer, as for `ingest`.
        columns: For a field, the column that holds it, as in `{"reasoning": "thoughts"}`.
        set: Fields and properties to give every rollout.
        where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
        problem: Keep only this problem.
        encoding: The encoding of files that are not UTF-8.
        skip_invalid: Go on past broken records, and count them.
        sampling: The temperature and the other settings. By default those that the rollouts record.
        endpoint: The model's server, and limits on the calls to it.

    Example:
        >>> cotgraph.resample(
        ...     graph, model="SmolLM2-360M-Instruct", prefixes=3, n=2, out="prefixes.jsonl",
        ...     via="prefill", endpoint=endpoint,
        ... )
    """
    options = ReadOptions(
        expected=expected,
        grader=grader,
        columns=columns or {},
        set=set or {},
        where=where,
        problem=problem,
        encoding=encoding,
        skip_invalid=skip_invalid,
    )
    how = ResampleOptions(
        model=model,
        any_model=any_model,
        via=via,
        template=template,
        probe=probe,
        sampling=sampling,
        endpoint=endpoint,
    )
    require_count("n", n)
    require_count("prefixes", prefixes)
    split = BuildSettings(split=split).split
    graph = source._snapshot if isinstance(source, Stored) else None
    if graph:
        rollouts, answer = _of_graph(graph, options)
        grader = graph.stored.fields.get("grader", grader) if grader == "auto" else grader
    elif len(problems := read(source, options).problems) == 1:  # type: ignore[arg-type]
        rollouts, answer = problems[0].rollouts, problems[0].expected
    else:
        raise InputError(
            f"A resample file is for one problem, and the input has {len(problems)}: "
            f"{some([each.name for each in problems])}. Choose one with {option('problem')}."
        )
    rollouts = eligible(rollouts, model, any_model)
    resampler = resampler_for(how, rollouts, Grading(answer, grader))
    if cluster is None:
        chosen = draw_prefixes(rollouts, prefixes, split, resampler.sampling.seed)
    elif graph:
        chosen = pick_prefixes(_visits(graph, cluster, rollouts), prefixes, resampler.sampling.seed)
    else:
        raise InputError(f"{option('cluster')} belongs to a graph. Give the graph, and no files.")
    # Outcomes that are graded against another answer would not fit beside the graph's own.
    keeping = graph if graph and answer == graph.stored.expected else None
    choice: dict[str, object] = {"split": split} if cluster is None else {"cluster": cluster}
    with storing(keeping, Path(out), resampler):
        counts = resampler.run(chosen, n, Path(out), choice)
    return from_rows(counts, counts[0])


def resampler_for(
    model: ResampleOptions, rollouts: Sequence[Rollout], grading: Grading
) -> Resampler:
    sampling = inherited(model.sampling or Sampling(), rollouts)
    grading.check(rollouts)
    return Resampler(model, sampling, grading, rollouts)


def _of_graph(graph: Snapshot, options: ReadOptions) -> tuple[list[Rollout], str | None]:
    """A merged graph can name several problems, and still has one right answer."""
    problems = read(graph.records, options).problems
    return [rollout for problem in problems for rollout in problem.rollouts], problems[0].expected


def _visits(graph: Snapshot, cluster: int, rollouts: Sequence[Rollout]) -> list[Prefix]:
    """A prefix for each step that one of `rollouts` has in the cluster."""
    usable = {rollout.key: rollout for rollout in rollouts}
    paths = graph.traces.paths
    visits = [
        Prefix(usable[key], int(graph.steps.ends.items[at]))
        for at in np.flatnonzero(paths.items == cluster).tolist()
        if (key := graph.records[paths.owners[at]].key) in usable
    ]
    if not visits:
        raise InputError(
            f"None of the {len(rollouts):,} rollouts to resample passes through cluster {cluster}. "
            f"Check the cluster's id: they run from 0 to {len(graph.traces.clusters) - 1}."
        )
    return visits
