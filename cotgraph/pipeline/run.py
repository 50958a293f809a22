"""One ingest: read the input, plan a graph for each problem, build them, and count."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from cotgraph import server
from cotgraph.data.settings import own_server
from cotgraph.data.tables import from_rows
from cotgraph.errors import CotgraphError, InputError
from cotgraph.ingest.read import Problem, Reading, ReadOptions, Source, read
from cotgraph.ingest.read.notes import count_sentence
from cotgraph.interface import option
from cotgraph.llm.endpoint import DryRun
from cotgraph.pipeline import job as ingesting
from cotgraph.pipeline.job import Job
from cotgraph.pipeline.plan import Request, plan_ingest
from cotgraph.progress import note
from cotgraph.store import graphs
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import some

_COUNTS = ["read", "stored", "unanswered", "truncated", "refused"]
_SIZES = ["rollouts", "steps", "clusters", "themes"]
_ALREADY = "already in the graph"


def ingest(
    source: Source,
    options: ReadOptions,
    request: Request,
    open_database: Callable[[], Database],
    *,
    name: str | None,
    single: bool,
    scheduler: str | None,
) -> pd.DataFrame:
    """Build and store every graph. Nothing is stored unless all of them can be planned.

    With `single`, the input must hold one problem only.
    """
    if isinstance(options.grader, str) and options.grader != "auto":
        request = replace(request, grader=options.grader)
    grading = partial(_grading, options, name, open_database) if request.append else None
    reading = read(source, options, grading)
    if single and len(reading.problems) > 1:
        raise InputError(
            f"The input holds {len(reading.problems)} problems: "
            f"{some([problem.name for problem in reading.problems], 5)}. "
            "Choose one with problem=NAME, or build all with ingest_all."
        )
    database = _opened_while_loading(open_database)
    database.require_gds()
    jobs = [
        plan_ingest(database, _name(name, problem.name, len(reading.problems)), problem, request)
        for problem in reading.problems
    ]
    _run([job for job in jobs if not _changes_nothing(job, request)], database, scheduler)
    return _counts(reading, jobs, database)


def _name(name: str | None, problem: str, problems: int) -> str:
    if name is None:
        return problem
    return name if problems == 1 else f"{name}-{problem}"


def _grading(
    options: ReadOptions,
    name: str | None,
    open_database: Callable[[], Database],
    problem: str,
    problems: int,
) -> ReadOptions:
    """Appended rollouts are graded as their graph's were, unless the user says otherwise."""
    if not (graph := graphs.find(open_database(), _name(name, problem, problems))):
        return options
    grader = graph.fields.get("grader", "auto") if options.grader == "auto" else options.grader
    return replace(options, grader=grader, usually_expected=graph.expected)


def _opened_while_loading(open_database: Callable[[], Database]) -> Database:
    """The managed database takes as long to start as the model's libraries take to import."""
    if own_server() or server.running():
        return open_database()
    with ThreadPoolExecutor(1) as pool:
        opening = pool.submit(copy_context().run, open_database)
        import sentence_transformers  # noqa: F401

        return opening.result()


def _before(job: Job) -> int:
    """The rollouts that the graph held before they were added to."""
    return int(job.replace.fields["rollouts"]) if isinstance(job.replace, StoredGraph) else 0


def _changes_nothing(job: Job, request: Request) -> bool:
    return (
        isinstance(job.replace, StoredGraph)
        and len(job.rollouts) == _before(job)
        and (job.settings, job.expected) == (job.replace.settings, job.replace.expected)
        and request.strategies is None
    )


def _run(jobs: list[Job], database: Database, scheduler: str | None) -> None:
    if scheduler:
        from cotgraph.pipeline.distributed import run_on_cluster

        run_on_cluster(jobs, database.connection, scheduler)
        return
    dry_runs = []
    clients: dict[str, Any] = {}
    for number, job in enumerate(jobs, start=1):
        if len(jobs) > 1:
            note(f"Building {job.name} ({number} of {len(jobs)}).")
        try:
            ingesting.run(job, database, clients)
        except DryRun as dry_run:
            dry_runs.append(dry_run)
        except CotgraphError:
            if number > 1:
                note(
                    f"{number - 1} of the graphs are stored. To go on, add {option('append', True)}."
                )
            raise
    if dry_runs:
        raise DryRun.total("Judging cluster pairs", dry_runs)


def _counts(reading: Reading, jobs: list[Job], database: Database) -> pd.DataFrame:
    rows = [_row(*pair, database) for pair in zip(reading.problems, jobs, strict=True)]
    refused = {**reading.refused, _ALREADY: sum(row["refused"] for row in rows)}
    if lost := sum(reading.refused.values()):
        # What reading refused belongs to no one graph of several.
        if len(rows) > 1:
            rows.append(dict.fromkeys(_COUNTS, 0))
        rows[-1] |= {"read": rows[-1]["read"] + lost, "refused": rows[-1]["refused"] + lost}
    note(
        count_sentence("stored", [r for job in jobs for r in job.rollouts[_before(job) :]], refused)
    )
    return from_rows(rows, ["graph", *_COUNTS, *_SIZES])


def _row(problem: Problem, job: Job, database: Database) -> dict[str, Any]:
    new = job.rollouts[_before(job) :]
    fields = graphs.get(database, job.name).fields
    return {
        "graph": job.name,
        "read": len(problem.rollouts),
        "stored": len(new),
        "unanswered": sum(rollout.answer is None for rollout in new),
        "truncated": sum(rollout.truncated for rollout in new),
        "refused": len(problem.rollouts) - len(new),
        **{name: fields[name] for name in _SIZES},
    }
