"""Spending a budget of calls on a stored graph's prefixes."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cotgraph.causes.resample import resampler_for
from cotgraph.causes.storing import storing
from cotgraph.data.records import Rollout
from cotgraph.data.settings import MAX_ROLLOUTS, require
from cotgraph.findings.wording import causes as wording
from cotgraph.llm.endpoint import CallLimitReached
from cotgraph.progress import note
from cotgraph.sampling.grading import Grading
from cotgraph.sampling.pivot import FEWEST_CALLS
from cotgraph.sampling.prefixes import Prefix
from cotgraph.sampling.resample_file import ResampleFile
from cotgraph.sampling.resampler import Draw, ResampleOptions, Resampler
from cotgraph.snapshot import Snapshot


def graph_resampler(
    graph: Snapshot, options: ResampleOptions, rollouts: Sequence[Rollout]
) -> Resampler:
    """It grades continuations as the graph's rollouts were graded."""
    grading = Grading(graph.stored.expected, graph.stored.fields.get("grader", "auto"))
    return resampler_for(options, rollouts, grading)


@contextmanager
def spending(
    graph: Snapshot,
    resampler: Resampler,
    prefixes: Sequence[Prefix],
    budget: int,
    out: Path,
    drawn: str,
) -> Iterator[tuple[ResampleFile, int]]:
    """The file, and how many continuations it may hold. Retries and the probe count as calls."""
    is_allowed = FEWEST_CALLS <= budget <= MAX_ROLLOUTS
    require("budget", budget, is_allowed, f"from {FEWEST_CALLS} to {MAX_ROLLOUTS:,}")
    with storing(graph, out, resampler), resampler.opened(prefixes, out, {"drawn": drawn}) as file:
        draws = resampler.keep_within(budget, file)
        if resampler.caller.endpoint.dry_run:
            places = random.Random(0).choices(prefixes, k=max(draws - len(file), 0))
            raise resampler.estimate([Draw(prefix, 0) for prefix in places], len(file))
        try:
            yield file, draws
        except CallLimitReached:
            if not resampler.budget_binds:
                raise
            note(wording.failed_calls(draws - len(file)))
