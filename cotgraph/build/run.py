"""One ingest: read the input, plan a graph for each problem, build them, and count."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from cotgraph.build import ideas as findings
from cotgraph.build import job as ingesting
from cotgraph.build import prefetch as warm
from cotgraph.build.job import Job
from cotgraph.build.naming import Naming
from cotgraph.build.plan import BuildRequest, plan_ingest
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.data.tables import from_rows
from cotgraph.errors import CotgraphError, InputError
from cotgraph.findings.why import FEWEST_ROLLOUTS
from cotgraph.ingest.read import Problem, Reading, ReadOptions, Source, read
from cotgraph.ingest.read.notes import count_sentence
from cotgraph.llm.endpoint import DryRun
from cotgraph.progress import note
from cotgraph.store import graphs
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import some

_COUNTS = ["read", "stored", "unanswered", "truncated", "refused"]
_SIZES = ["rollouts", "steps", "clusters", "themes"]
_ALREADY = "already in the graph"
_HEADLINES = 3


def ingest(
    source: Source,
    options: ReadOptions,
    request: BuildRequest,
    open_database: Callable[[], Database],
    *,
    name: str | None,
    single: bool,
    scheduler: str | None,
) -> pd.DataFrame:
    """Build and store every graph. Nothing is stored unless all of them can be planned.

    With `single`, the input must hold one problem only. The table's `attrs` have the `study` that
    the graphs belong to, and the best `findings`.
    """
    request = replace(request, marked_new=bool(options.set.keys() - {"model", "problem"}))
    if isinstance(options.grader, str) and options.grader != "auto":
        request = replace(request, grader=options.grader)
    naming = Naming(name, request.append, open_database)
    reading = read(source, options, partial(_grading, options, naming) if request.append else None)
    problems = reading.problems
    if single and len(problems) > 1:
        raise InputError(
            f"The input holds {len(problems)} problems: {some([each.name for each in problems], 5)}. "
            "Choose one with problem=NAME, or build all with ingest_all."
        )
    early = (
        None if request.splitter or scheduler or request.endpoint.dry_run else problems[0].rollouts
    )
    database = warm.open_while_embedding(open_database, early, BuildSettings(**request.settings))
    database.require_gds()
    database.require_space(0, sum(len(r.reasoning) for each in problems for r in each.rollouts))
    names = [naming.graph(each.name, each.rollouts[0], len(problems)) for each in problems]
    if twice := next((each for each in names if names.count(each) > 1), None):
        raise InputError(
            f"Several problems of the input belong to {twice}. Give them a problem field."
        )
    plan = partial(plan_ingest, database, request=request, several=len(problems) > 1)
    jobs = [plan(name, problem) for name, problem in zip(names, problems, strict=True)]
    if done := jobs.count(None):
        note(f"{done} of the {len(jobs)} graphs are stored already, from this same input.")
    wanted = [
        job for job in jobs if job and not (job.in_place and len(job.rollouts) == _before(job))
    ]
    headlines = _run(wanted, database, scheduler)
    study = naming.gather(reading.name, names, replace=request.replace)
    table = _counts(reading, names, jobs, database)
    table.attrs = {"study": study, "findings": headlines[:_HEADLINES]}
    return table


def _grading(
    options: ReadOptions, naming: Naming, problem: str, rollout: Rollout, problems: int
) -> ReadOptions:
    """Appended rollouts are graded as their graph's were, unless the user says otherwise."""
    if not (graph := graphs.find(naming.open_database(), naming.graph(problem, rollout, problems))):
        return options
    grader = graph.fields.get("grader", "auto") if options.grader == "auto" else options.grader
    return replace(options, grader=grader, usually_expected=graph.expected)


def _before(job: Job) -> int:
    """The rollouts that the graph held before they were added to."""
    return int(job.replace.fields["rollouts"]) if isinstance(job.replace, StoredGraph) else 0


def _run(jobs: list[Job], database: Database, scheduler: str | None) -> list[str]:
    """Gives the best findings."""
    if scheduler:
        from cotgraph.build.distributed import run_on_cluster

        run_on_cluster(jobs, database.connection, scheduler)
        return []
    dry_runs, headlines = [], []
    clients: dict[str, Any] = {}
    for settings in {job.settings for job in jobs}:
        alike = [job.rollouts for job in jobs if job.settings == settings]
        warm.embed_together(alike, settings, jobs[0].endpoint)
    for number, job in enumerate(jobs, start=1):
        if len(jobs) > 1:
            note(f"Building {job.name} ({number} of {len(jobs)}).")
        try:
            graph = ingesting.run(job, database, clients)
        except DryRun as dry_run:
            dry_runs.append(dry_run)
            continue
        except CotgraphError:
            if number > 1:
                note(f"{number - 1} of the graphs are stored. Run the same again to finish.")
            raise
        if not job.in_place and (len(jobs) == 1 or len(job.rollouts) >= FEWEST_ROLLOUTS):
            best = findings.best_finding(graph, None)
            headlines += (
                findings.headlines(graph, _HEADLINES)
                if len(jobs) == 1
                else [f"{job.name}: {best}"] * bool(best)
            )
    if dry_runs:
        raise DryRun.total("Judging cluster pairs", dry_runs)
    return headlines


def _counts(
    reading: Reading, names: list[str], jobs: list[Job | None], database: Database
) -> pd.DataFrame:
    stored = {graph.name: graph.fields for graph in graphs.all_graphs(database)}
    added = [job.rollouts[_before(job) :] if job else [] for job in jobs]
    rows = [
        {"graph": name, **_row(problem, list(new)), **{size: stored[name][size] for size in _SIZES}}
        for name, problem, new in zip(names, reading.problems, added, strict=True)
    ]
    refused = {**reading.refused, _ALREADY: sum(row["refused"] for row in rows)}
    if lost := sum(reading.refused.values()):
        # What reading refused belongs to no one graph of several.
        if len(rows) > 1:
            rows.append(dict.fromkeys(_COUNTS, 0))
        rows[-1] |= {"read": rows[-1]["read"] + lost, "refused": rows[-1]["refused"] + lost}
    note(count_sentence("stored", [rollout for new in added for rollout in new], refused))
    return from_rows(rows, ["graph", *_COUNTS, *_SIZES])


def _row(problem: Problem, new: list[Rollout]) -> dict[str, Any]:
    return {
        "read": len(problem.rollouts),
        "stored": len(new),
        "unanswered": sum(rollout.unanswered for rollout in new),
        "truncated": sum(rollout.truncated for rollout in new),
        "refused": len(problem.rollouts) - len(new),
    }
