"""`pivot`: the steps at which one rollout's outcome jumps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.build.ideas import idea_inputs
from cotgraph.causes.budget import graph_resampler, spending
from cotgraph.causes.storing import file_prefixes, latest
from cotgraph.data.arrays import Floats
from cotgraph.data.records import Rollout
from cotgraph.data.settings import PathLike
from cotgraph.errors import InputError
from cotgraph.findings import pivots
from cotgraph.findings.prefixes import PrefixCounts
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.prediction import run as prediction
from cotgraph.progress import quietly, stage
from cotgraph.sampling.files import Row
from cotgraph.sampling.pivot import find_pivots
from cotgraph.sampling.prefixes import Prefix, eligible
from cotgraph.sampling.resampler import ResampleOptions
from cotgraph.snapshot import Snapshot
from cotgraph.stats.curves import Counts


def pivot(
    graph: Snapshot, ordinal: int, budget: int, out: Path, options: ResampleOptions
) -> FindingTable:
    ends = pivots.places(graph, ordinal)
    [rollout] = eligible([graph.records[ordinal]], options.model, options.any_model)
    if rollout.expected is None and rollout.answer is None:
        raise InputError(
            f"Rollout {ordinal} has no answer and the graph expects none, so there is no outcome."
        )
    prefixes = [Prefix(rollout, end) for end in ends]
    graph.endpoint = options.endpoint
    resampler = graph_resampler(graph, options, [rollout])

    def counts(fresh: bool) -> Counts:
        found = []
        for prefix in prefixes:
            own = [each for each in file.outcomes(prefix).values() if ("fresh" in each) == fresh]
            hits = sum(_is_hit(each, rollout) for each in own)
            found.append((hits, len(own), sum(each["answer"] is None for each in own)))
        return Counts(*np.array(found, np.int64).T)

    def measure(wanted: Sequence[tuple[int, int]], fresh: bool) -> None:
        asked = [(prefixes[at], count) for at, count in wanted]
        resampler.buy(resampler.missing(file, asked, fresh=fresh), file, advance)

    with spending(graph, resampler, prefixes, budget, out, "pivot") as (file, draws):
        prior = _prior(graph, ordinal)
        with stage("Resampling", max(draws - len(file), 0)) as advance:
            find_pivots(counts, measure, max(draws, len(file)), prior)
    graph, ordinal = _as_it_is_now(graph, ordinal, out)
    return measured_pivots(graph, ordinal, out)


def measured_curve(graph: Snapshot, ordinal: int, file: PathLike | None) -> pd.DataFrame:
    return pivots.curve(graph, ordinal, _prefixes(graph, ordinal, file))


def measured_pivots(graph: Snapshot, ordinal: int, file: PathLike | None) -> FindingTable:
    """What `pivot` gave for a rollout. It makes no call."""
    prefixes = _prefixes(graph, ordinal, file)
    findings = [
        pivots.pivot_finding(idea_inputs(graph), ordinal, prefixes[0].setup, jump)
        for jump in pivots.measured_jumps(graph, ordinal, prefixes).to_dict("records")
    ]
    table = finding_table(findings, pivots.COLUMNS, graph.traces)
    table["confirmed"] = table["confirmed"].astype(bool)
    table["idea"] = table["idea"].astype("Int64")
    return table


def _prefixes(graph: Snapshot, ordinal: int, file: PathLike | None) -> list[PrefixCounts]:
    if file is None:
        return pivots.own_prefixes(graph, ordinal)
    if not Path(file).is_file():
        raise InputError(f"There is no file {file}.")
    return [each for each in file_prefixes(Path(file), graph.records) if each.ordinal == ordinal]


def _as_it_is_now(graph: Snapshot, ordinal: int, out: Path) -> tuple[Snapshot, int]:
    """A rebuild renumbers clusters, and may renumber rollouts."""
    now = latest(graph)
    rollout = graph.records[ordinal]
    ordinals = [at for at, each in enumerate(now.records if now else ()) if each.key == rollout.key]
    if now and ordinals and np.array_equal(now.steps.ends[ordinals[0]], graph.steps.ends[ordinal]):
        return now, ordinals[0]
    raise InputError(
        f"Another command removed rollout {ordinal} from {graph.stored.name}, or split it anew. "
        f"{out} keeps its continuations. On a graph with that rollout and split, the same command "
        "reads them, and pays for none again."
    )


def _is_hit(outcome: Row, rollout: Rollout) -> bool:
    if rollout.expected is not None:
        return outcome["correct"] is True
    return outcome["answer"] is not None and same_answer(outcome["answer"], rollout.answer or "")


def _prior(graph: Snapshot, ordinal: int) -> Floats:
    """Each step's chance of holding a given jump. The predictor shifts up to half of it, if it has skill."""
    rollout = graph.records[ordinal]
    count = int(graph.traces.lengths[ordinal])
    target = pivots.outcome_of(rollout).property
    where = {"model": rollout.model} if rollout.model else None
    try:
        with quietly():
            fitted = prediction.train(graph, "calibrated", target, where, without=ordinal)
            whole = fitted.training.clustering.of_rollout(ordinal, np.array([count]))
            moves = fitted.along(whole)["change"].abs().to_numpy()
    except InputError:
        moves = np.zeros(count)
    weights = 1 / count + moves / max(moves.sum(), 0.5)
    return np.asarray(weights / weights.sum())
