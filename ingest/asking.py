"""What a language model is asked about a graph: verdicts, labels, names and roles."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd
from pydantic import BaseModel, StrictBool

from cotgraph.ingest.judges import ClusterPair
from cotgraph.providers.chat import ChatClient
from cotgraph.providers.prompts import fill
from cotgraph.records import Rollout
from cotgraph.text import shorten

_STEPS_A_CALL = 20


class Verdict(BaseModel):
    same: StrictBool


class Label(BaseModel):
    evidence: str
    value: str


class Names(BaseModel):
    names: list[str]


class Roles(BaseModel):
    roles: list[Literal["restatement", "answer", "check", "other"]]


def problem_of(rollouts: Sequence[Rollout]) -> str | None:
    """The shortest prompt: the one with the least that is particular to a condition."""
    return min({r.prompt for r in rollouts if r.prompt}, key=lambda p: (len(p), p), default=None)


def llm_judge(
    client: ChatClient, rollouts: Sequence[Rollout], pairs: Sequence[ClusterPair]
) -> list[bool]:
    problem = problem_of(rollouts)
    prompts = [fill("judge", problem=problem, first=list(a), second=list(b)) for a, b in pairs]
    return [
        verdict.same for verdict in client.ask_many(prompts, Verdict, title="Judging cluster pairs")
    ]


def label_rollouts(
    client: ChatClient, rollouts: Sequence[Rollout], question: str, values: Sequence[str]
) -> list[Label]:
    """One of `values` for each rollout. The judge sees neither its grade nor its properties."""
    spelled = {value.strip().casefold(): value.strip() for value in values}

    def check(position: int, label: Label) -> None:
        if label.value.strip().casefold() not in spelled:
            raise ValueError(f"value must be one of {list(values)}")

    prompts = [
        fill(
            "label",
            question=question,
            values=list(values),
            problem=rollout.prompt,
            reasoning=rollout.reasoning,
            response=None if rollout.response == rollout.reasoning else rollout.response,
        )
        for rollout in rollouts
    ]
    labels = client.ask_many(prompts, Label, title="Labelling rollouts", check=check)
    return [
        Label(evidence=each.evidence, value=spelled[each.value.strip().casefold()])
        for each in labels
    ]


def name_themes(client: ChatClient, problem: str | None, themes: pd.DataFrame) -> list[str]:
    def check(position: int, reply: Names) -> None:
        if len(reply.names) != len(themes) or not all(name.strip() for name in reply.names):
            raise ValueError(f"give exactly {len(themes)} names")

    prompt = fill(
        "name_themes", problem=problem, themes=themes[["keywords", "examples"]].to_dict("records")
    )
    [reply] = client.ask_many([prompt], Names, title="Naming themes", check=check)
    return [shorten(name, 90) for name in reply.names]


def judge_roles(client: ChatClient, problem: str | None, steps: Sequence[str]) -> list[str]:
    batches = [list(steps[at : at + _STEPS_A_CALL]) for at in range(0, len(steps), _STEPS_A_CALL)]

    def check(position: int, reply: Roles) -> None:
        if len(reply.roles) != len(batches[position]):
            raise ValueError(f"give exactly {len(batches[position])} roles")

    prompts = [fill("roles", problem=problem, steps=batch) for batch in batches]
    replies = client.ask_many(prompts, Roles, title="Judging roles", check=check)
    return [role for reply in replies for role in reply.roles]
