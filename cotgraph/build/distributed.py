"""Building the graphs of a study on a Dask cluster, whose workers all write to one Neo4j."""

from collections.abc import Sequence
from contextlib import closing

from cotgraph.build.job import Job, run
from cotgraph.build.migrate import open_database
from cotgraph.data.settings import Connection
from cotgraph.errors import CotgraphError, InputError
from cotgraph.interface import option
from cotgraph.progress import note, stage


def run_on_cluster(jobs: Sequence[Job], connection: Connection, address: str) -> None:
    """One task for each graph. A graph that fails does not stop the others."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError(
            f"{option('scheduler')} needs Dask. Install cotgraph with the extra [dask]."
        ) from None
    if any(job.endpoint.dry_run or job.endpoint.max_calls is not None for job in jobs):
        raise InputError(
            f"{option('dry_run')} and {option('max_calls')} count in one process: "
            f"leave out {option('scheduler')}."
        )
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    failures = []
    with client, stage("Building graphs on the cluster", len(jobs)) as advance:
        if not client.scheduler_info()["workers"]:
            note("The cluster has no workers yet. Waiting for one.")
        names = {client.submit(_build, job, connection, pure=False): job.name for job in jobs}
        for future in as_completed(names, loop=client.loop):
            if future.status != "finished":
                failures.append(f"{names[future]} ({future.exception()})")
            advance(1)
    if failures:
        raise CotgraphError(
            f"{len(failures)} of {len(jobs)} graphs were not built, the first being {failures[0]}.\n"
            "The others are stored. Run the same again to finish."
        )


def _build(job: Job, connection: Connection) -> None:
    with closing(open_database(connection)) as database:
        run(job, database)
