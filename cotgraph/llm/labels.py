"""Labelling rollouts by a language model's answer to the user's question."""

from collections.abc import Sequence

from pydantic import BaseModel

from cotgraph.data.records import Rollout
from cotgraph.llm.client import ChatClient
from cotgraph.llm.prompts import fill
from cotgraph.progress import note


class Label(BaseModel):
    evidence: str
    value: str


def problem_of(rollouts: Sequence[Rollout]) -> str | None:
    """The shortest prompt: the one with the least that is particular to a condition."""
    return min({r.prompt for r in rollouts if r.prompt}, key=lambda p: (len(p), p), default=None)


def label_rollouts(
    client: ChatClient, rollouts: Sequence[Rollout], question: str, values: Sequence[str]
) -> list[Label | None]:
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
    refused = Label(evidence="", value="")
    labels = client.ask_many(
        prompts, Label, title="Labelling rollouts", check=check, if_moderated=refused
    )
    if count := sum(each is refused for each in labels):
        note(f"The provider's moderation refused {count:,} rollouts, which get no value.")
    return [
        None
        if each is refused
        else Label(evidence=each.evidence, value=spelled[each.value.strip().casefold()])
        for each in labels
    ]
