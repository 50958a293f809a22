"""One graph, from graded rollouts to the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import MAX_ROLLOUTS, BuildSettings
from cotgraph.embeddings.backends import encoder_for
from cotgraph.errors import InputError
from cotgraph.ingest.build import Services, build_graph
from cotgraph.ingest.clusters.judges import Judge, local_judge
from cotgraph.interface import option
from cotgraph.llm.endpoint import DryRun, Endpoint
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.leiden import leiden
from cotgraph.store.write import write_graph

if TYPE_CHECKING:
    from cotgraph.llm.client import ChatClient


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that it takes to build one graph, here or on another machine."""

    name: str
    rollouts: Sequence[Rollout]
    expected: str | None
    grader: str | None
    strategies: Sequence[Strategy]
    settings: BuildSettings
    replace: bool | StoredGraph
    endpoint: Endpoint = field(default_factory=Endpoint)

    def __post_init__(self) -> None:
        if not any(rollout.reasoning.strip() for rollout in self.rollouts):
            raise InputError(
                f"No rollout has any reasoning in {self.name}. See how they are read with "
                f"preview, or choose other problems with {option('problem')}."
            )
        if self.endpoint.dry_run and self.settings.embeds_remotely:
            raise InputError(
                f"A dry run has to embed the steps, so it needs a local {option('embedder')}."
            )
        if len(self.rollouts) > MAX_ROLLOUTS:
            raise InputError(
                f"{self.name} would have {len(self.rollouts):,} rollouts; "
                f"a graph holds at most {MAX_ROLLOUTS:,}."
            )


def run(job: Job, database: Database, clients: "dict[str, ChatClient] | None" = None) -> None:
    """Jobs that share `clients` share one count of calls."""
    judge = _judge(job, {} if clients is None else clients)
    encoder = encoder_for(job.settings, job.endpoint, building=True)
    services = Services(encoder, judge, partial(leiden, database))
    built = build_graph(job.rollouts, job.strategies, job.settings, services)
    if job.endpoint.dry_run:  # A judge with anything to ask has ended the run already.
        raise DryRun("Judging cluster pairs", calls=0, kept=0, characters=0)
    header = {"name": job.name, "expected": job.expected, "grader": job.grader}
    write_graph(database, built, header, job.settings, job.replace)


def _judge(job: Job, clients: "dict[str, ChatClient]") -> Judge | None:
    if job.settings.judge == "none":
        return None
    if job.settings.judge == "local":
        return local_judge
    from cotgraph.ingest.clusters.llm_judge import llm_judge
    from cotgraph.llm.client import ChatClient

    client = clients.setdefault(job.settings.judge, ChatClient(job.settings.judge, job.endpoint))
    return partial(llm_judge, client, job.rollouts)
