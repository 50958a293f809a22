"""Clustering a study's problems when something first needs their clusters.

Each is built anew from its rollouts, as an ingest of it alone would build it, and then takes the
place of the unclustered graph in one transaction. So a kill loses only the graph under way.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cotgraph.data.settings import LOCAL_JUDGES
from cotgraph.errors import CotgraphError, InputError
from cotgraph.interface import option
from cotgraph.llm.endpoint import DryRun, Endpoint
from cotgraph.progress import note, stage
from cotgraph.store import graphs, read
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.text import counted

if TYPE_CHECKING:
    from cotgraph.build.job import Job

_GRAPHS_A_BATCH = 100


def clustered(database: Database, stored: StoredGraph) -> StoredGraph:
    """The graph, once it has clusters."""
    if stored.clustered:
        return stored
    if not stored.fields["steps"]:
        raise InputError(f"No rollout of {stored.name} has any reasoning, so it has no clusters.")
    return all_clustered(database, [stored])[0]


def all_clustered(
    database: Database,
    stored: Sequence[StoredGraph],
    endpoint: Endpoint | None = None,
    scheduler: str | None = None,
) -> list[StoredGraph]:
    """The graphs, once each that has any step has clusters."""
    waiting = [graph for graph in stored if graph.fields["steps"] and not graph.clustered]
    if not waiting:
        return list(stored)
    database.require_gds()
    what = waiting[0].name if len(waiting) == 1 else counted(len(waiting), "problem")
    note(f"Clustering {what} (once).")
    if scheduler:
        run_jobs(database, _jobs(database, waiting, endpoint), scheduler)
    else:
        clients: dict[str, Any] = {}
        with stage("Clustering problems", len(waiting)) as advance:
            for first in range(0, len(waiting), _GRAPHS_A_BATCH):
                jobs = _jobs(database, waiting[first : first + _GRAPHS_A_BATCH], endpoint)
                _embed_together(jobs)
                for done, job in enumerate(jobs, first):
                    with _after(done):
                        _cluster(database, job, clients)
                    advance(1)
    now = graphs.named(database, [graph.name for graph in waiting])
    return [now.get(graph.name, graph) for graph in stored]


def run_jobs(database: Database, jobs: Sequence["Job"], scheduler: str | None) -> None:
    """Build graphs with their clusters, here or on a Dask cluster."""
    from cotgraph.build.job import run

    if not jobs:
        return
    database.require_gds()
    if scheduler:
        from cotgraph.build.distributed import run_on_cluster

        run_on_cluster(jobs, database.connection, scheduler)
        return
    _embed_together(jobs)
    dry_runs = []
    clients: dict[str, Any] = {}
    for done, job in enumerate(jobs):
        with _after(done):
            try:
                run(job, database, clients)
            except DryRun as dry_run:
                dry_runs.append(dry_run)
    if dry_runs:
        raise DryRun.total("Judging cluster pairs", dry_runs)


@contextmanager
def _after(done: int) -> Iterator[None]:
    """A failure says how many graphs were finished before it."""
    try:
        yield
    except CotgraphError:
        if done:
            note(f"{done} of the graphs are finished. Run the same again for the rest.")
        raise


def _cluster(database: Database, job: "Job", clients: dict[str, Any]) -> None:
    from cotgraph.build.job import run

    try:
        run(job, database, clients)
    except InputError:
        # Another command may have needed the same clusters, and been quicker.
        current = graphs.find(database, job.name)
        if current is None or not current.clustered:
            raise


def _jobs(
    database: Database, waiting: Sequence[StoredGraph], endpoint: Endpoint | None
) -> list["Job"]:
    from cotgraph.build.job import Job

    jobs = []
    contents = zip(
        waiting,
        list(read.rollouts_of(database, waiting)),
        list(read.strategies_of(database, waiting)),
        strict=True,
    )
    for graph, rollouts, strategies in contents:
        settings = graph.settings
        if settings.judge not in LOCAL_JUDGES and endpoint is None:
            raise InputError(
                f"{graph.name} is to be judged by {settings.judge}, and is not clustered yet. "
                f"Run its ingest again, with {option('judge')} and its {option('base_url')}."
            )
        jobs.append(
            Job(
                name=graph.name,
                rollouts=rollouts,
                expected=graph.expected,
                grader=graph.fields.get("grader"),
                strategies=strategies,
                settings=settings,
                replace=graph,
                sources=[graph],
                only_clusters=True,
                endpoint=endpoint or Endpoint(),
            )
        )
    return jobs


def _embed_together(jobs: Sequence["Job"]) -> None:
    from cotgraph.build.prefetch import embed_together

    for settings in {job.settings for job in jobs}:
        alike = [job.rollouts for job in jobs if job.settings == settings]
        embed_together(alike, settings, jobs[0].endpoint)
