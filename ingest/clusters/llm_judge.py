"""A language model as the judge of cluster pairs."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, StrictBool

from cotgraph.data.records import Rollout
from cotgraph.ingest.clusters.judges import ClusterPair
from cotgraph.llm.client import ChatClient
from cotgraph.llm.labels import problem_of
from cotgraph.llm.prompts import fill


class SameMeaning(BaseModel):
    # The title is part of each request, and so of the key under which a paid reply is cached.
    model_config = ConfigDict(title="Verdict")

    same: StrictBool


def llm_judge(
    client: ChatClient, rollouts: Sequence[Rollout], pairs: Sequence[ClusterPair]
) -> list[bool]:
    problem = problem_of(rollouts)
    prompts = [fill("judge", problem=problem, first=list(a), second=list(b)) for a, b in pairs]
    return [
        verdict.same
        for verdict in client.ask_many(prompts, SameMeaning, title="Judging cluster pairs")
    ]
