"""Roles given by a language model."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from cotgraph.llm.client import ChatClient
from cotgraph.llm.prompts import fill

_STEPS_A_CALL = 20


class Roles(BaseModel):
    roles: list[Literal["restatement", "plan", "work", "check", "doubt", "answer", "other"]]


def judge_roles(client: ChatClient, problem: str | None, steps: Sequence[str]) -> list[str]:
    batches = [list(steps[at : at + _STEPS_A_CALL]) for at in range(0, len(steps), _STEPS_A_CALL)]

    def check(position: int, reply: Roles) -> None:
        if len(reply.roles) != len(batches[position]):
            raise ValueError(f"give exactly {len(batches[position])} roles")

    prompts = [fill("roles", problem=problem, steps=batch) for batch in batches]
    replies = client.ask_many(prompts, Roles, title="Judging roles", check=check)
    return [role for reply in replies for role in reply.roles]
