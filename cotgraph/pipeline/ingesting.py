"""One graph, from graded rollouts to the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from cotgraph.errors import InputError
from cotgraph.ingest.grading import grade
from cotgraph.ingest.judges import Judge, local_judge
from cotgraph.pipeline.building import Services, build_graph
from cotgraph.providers.embedder import Encoder, local_encoder
from cotgraph.providers.endpoint import Endpoint
from cotgraph.records import Rollout, Strategy
from cotgraph.settings import MAX_ROLLOUTS, BuildSettings
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.leiden import leiden
from cotgraph.store.writing import write_graph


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
        if len(self.rollouts) > MAX_ROLLOUTS:
            raise InputError(
                f"{self.name} would have {len(self.rollouts):,} rollouts; "
                f"a graph holds at most {MAX_ROLLOUTS:,}."
            )


def run(job: Job, database: Database) -> None:
    services = Services(encoder_for(job.settings), _judge(job), partial(leiden, database))
    built = build_graph(job.rollouts, job.strategies, job.settings, services)
    header = {"name": job.name, "expected": job.expected, "grader": job.grader}
    write_graph(database, built, header, job.settings, job.replace)


def encoder_for(settings: BuildSettings) -> Encoder:
    if not settings.embedder.lower().startswith(("http://", "https://")):
        return local_encoder(settings.embedder)
    url, _, model = settings.embedder.partition("#")
    if not model:
        raise InputError("Name the model after the address: --embedder URL#MODEL.")
    from cotgraph.providers.remote_encoder import RemoteEncoder

    return RemoteEncoder(model, url, settings.embedder_key_env)


def _judge(job: Job) -> Judge | None:
    if job.settings.judge == "none":
        return None
    if job.settings.judge == "local":
        return local_judge
    from cotgraph.ingest.asking import llm_judge
    from cotgraph.providers.chat import ChatClient

    return partial(llm_judge, ChatClient(job.settings.judge, job.endpoint), job.rollouts)


def union(groups: Sequence[Sequence[Rollout]], expected: str | None) -> list[Rollout]:
    """Each rollout once, with equal answers spelled alike. Of two copies the first stays."""
    kept: dict[object, Rollout] = {}
    for rollout in (rollout for group in groups for rollout in group):
        first = kept.setdefault(rollout.key, rollout)
        if (first.reasoning, first.response) != (rollout.reasoning, rollout.response):
            raise InputError(
                f"The id {rollout.id} is on two different rollouts of one model and prompt. "
                "Give the rollouts ids of their own, or leave the ids out."
            )
    # Each rollout's answer was found by its own grader, so none is looked for again.
    graded = grade(list(kept.values()), expected, lambda response: None)
    return [replace(rollout, expected=expected) for rollout in graded]


def one_expected(answers: Sequence[str | None], name: str) -> str | None:
    """The expected answer that several sources agree on."""
    given = [answer for answer in answers if answer is not None]
    for other in given[1:]:
        if not grade([Rollout(answer=other)], given[0])[0].correct:
            raise InputError(
                f"{name} would have two expected answers, {given[0]} and {other}. "
                "A graph holds one problem."
            )
    return given[0] if given else None
