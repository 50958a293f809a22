"""A cue dictionary proposed by a language model, and checked against the text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from cotgraph.data.arrays import Steps
from cotgraph.data.records import Rollout, Strategy
from cotgraph.errors import ModelError
from cotgraph.ingest.strategies import label_strategies
from cotgraph.ingest.strategies.cues import as_dictionary, cue_key, is_usable_name
from cotgraph.llm.client import ChatClient
from cotgraph.llm.labels import problem_of
from cotgraph.llm.prompts import fill
from cotgraph.progress import note
from cotgraph.text import some

_MOST_CHARACTERS = 300_000


class Proposed(BaseModel):
    id: str
    description: str
    cues: list[str]


class Proposal(BaseModel):
    strategies: list[Proposed]


def discover(
    client: ChatClient, rollouts: Sequence[Rollout], steps: Steps, sample: int
) -> list[Strategy]:
    """Dead, shared and prompt-echoing cues go back once for repair; any left are dropped."""
    data = {"problem": problem_of(rollouts), "rollouts": _sample(rollouts, sample)}
    prompts = {rollout.prompt for rollout in rollouts if rollout.prompt}
    strategies = _ask(client, fill("discover", **data), "Discovering strategies")
    if faults := _faults(strategies, steps, prompts):
        again = fill("discover", **data, earlier_attempt=as_dictionary(strategies), faults=faults)
        strategies = _ask(client, again, "Repairing cues")
    if faults := _faults(strategies, steps, prompts):
        failing = [f"{cue!r} ({why})" for cue, why in faults.items()]
        note(f"Cues that still fail, and are left out: {some(failing)}.")
    kept = [
        Strategy(each.id, each.description, cues)
        for each in strategies
        if (cues := tuple(cue for cue in each.cues if cue not in faults))
    ]
    if not kept:
        raise ModelError(f"No cue that {client.model} proposed fits the text. Try another model.")
    return kept


def _sample(rollouts: Sequence[Rollout], count: int) -> list[str]:
    """Random rollouts, whole: as many of `count` as a long context holds."""
    chosen = np.random.default_rng(0).permutation(len(rollouts))[:count]
    texts = [rollouts[at].reasoning[:_MOST_CHARACTERS] for at in chosen]
    fitting = int(
        np.searchsorted(np.cumsum([len(text) for text in texts]), _MOST_CHARACTERS, "right")
    )
    if fitting < len(texts):
        note(f"The model sees {fitting} rollouts, as they fill {_MOST_CHARACTERS:,} characters.")
    return texts[:fitting]


def _ask(client: ChatClient, prompt: str, title: str) -> list[Strategy]:
    def check(position: int, proposal: Proposal) -> None:
        names = {each.id.strip() for each in proposal.strategies}
        names = set(filter(is_usable_name, names))
        if not names or len(names) < len(proposal.strategies):
            raise ValueError(
                "give at least one strategy, and each a plain word of its own as its id"
            )

    [proposal] = client.ask_many([prompt], Proposal, title=title, check=check)
    return [
        Strategy(
            each.id.strip(),
            each.description,
            tuple(dict.fromkeys(filter(None, map(str.strip, each.cues)))),
        )
        for each in proposal.strategies
    ]


def _faults(strategies: list[Strategy], steps: Steps, prompts: set[str]) -> dict[str, str]:
    owners = Counter(key for each in strategies for key in set(map(cue_key, each.cues)))
    faults = {}
    for cue in label_strategies(steps, prompts, strategies, 1)[1].cues.to_dict("records"):
        if not cue["steps"]:
            faults[cue["cue"]] = "it occurs in no step"
        elif cue["in_prompt"]:
            faults[cue["cue"]] = "it occurs in the problem itself"
        elif owners[cue_key(cue["cue"])] > 1:
            faults[cue["cue"]] = "it is in two strategies"
    return faults
