"""Choosing the prefixes to continue."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from cotgraph.data.records import Rollout
from cotgraph.data.settings import Split
from cotgraph.errors import InputError
from cotgraph.ingest.steps.split import split_steps
from cotgraph.interface import option
from cotgraph.progress import note


@dataclass(frozen=True)
class Prefix:
    """The reasoning of a rollout, up to a character offset."""

    rollout: Rollout
    end: int

    @property
    def text(self) -> str:
        return self.rollout.reasoning[: self.end]

    @property
    def in_thinking(self) -> bool:
        """Whether it lies in a reasoning block, as against a response that stands in for one."""
        marked = self.rollout.properties.get("reasoning_kind") == "response"
        return not marked and self.rollout.reasoning != self.rollout.response

    @property
    def key(self) -> tuple[str | None, ...]:
        return *self.rollout.key, self.text

    @property
    def row_key(self) -> tuple[str | None, ...]:
        """`key` without the checkpoint, which not every resample file records."""
        return self.rollout.model, self.rollout.prompt, self.rollout.id, self.text


def eligible(rollouts: Sequence[Rollout], model: str, any_model: bool) -> list[Rollout]:
    """The rollouts whose prefixes `model` can continue. A note counts the others."""
    names = sorted({rollout.model for rollout in rollouts if rollout.model})
    own = [r for r in rollouts if any_model or not names or _short(r.model) == _short(model)]
    if not own:
        raise InputError(
            f"No rollout is by {model} (they are by: {', '.join(names)}), and another model's "
            f"prefixes measure something else. To use them, give {option('any_model', True)}."
        )
    if len(own) < len(rollouts):
        note(f"Left out {len(rollouts) - len(own):,} rollouts of other models.")
    usable = [rollout for rollout in own if _can_continue(rollout)]
    flaw = "no prompt, no reasoning, only a summary of it, or the turns of an agent"
    if not usable:
        raise InputError(f"No rollout can be continued: each has {flaw}.")
    if len(usable) < len(own):
        note(f"Left out {len(own) - len(usable):,} rollouts with {flaw}.")
    return usable


def draw_prefixes(rollouts: Sequence[Rollout], count: int, split: Split, seed: int) -> list[Prefix]:
    """Draw without repeats: any rollout, then any length from one step to all.

    It does not depend on the order of the rollouts, and a larger count only adds prefixes.
    """
    chance = random.Random(seed)
    pool = sorted(rollouts, key=lambda rollout: repr(rollout.key))
    unused: dict[object, list[int]] = {}
    drawn: list[Prefix] = []
    while pool and len(drawn) < count:
        rollout = pool[at := chance.randrange(len(pool))]
        if rollout.key not in unused:
            unused[rollout.key] = [
                step.end for step in split_steps(rollout.reasoning, split, rollout.parts)
            ]
        if ends := unused[rollout.key]:
            drawn.append(Prefix(rollout, ends.pop(chance.randrange(len(ends)))))
        else:
            del pool[at]
    return _noting_shortfall(drawn, count)


def pick_prefixes(candidates: Sequence[Prefix], count: int, seed: int) -> list[Prefix]:
    """A random choice of rollouts, each up to its first candidate. A larger count only adds."""
    first: dict[object, Prefix] = {}
    for prefix in sorted(candidates, key=lambda prefix: (repr(prefix.rollout.key), prefix.end)):
        first.setdefault(prefix.rollout.key, prefix)
    pool = list(first.values())
    random.Random(seed).shuffle(pool)
    return _noting_shortfall(pool[:count], count)


def _noting_shortfall(prefixes: list[Prefix], count: int) -> list[Prefix]:
    if len(prefixes) < count:
        note(f"There are only {len(prefixes):,} prefixes, not {count:,}.")
    return prefixes


def _can_continue(rollout: Rollout) -> bool:
    summary = rollout.properties.get("reasoning_kind") == "summary"
    # A continuation would need the tools and the user that answered the agent.
    agent = any(part.turn is not None for part in rollout.parts)
    return bool(rollout.prompt and rollout.reasoning.strip()) and not (summary or agent)


def _short(model: str | None) -> str:
    """A model's name without its publisher or folder, which differ from server to server."""
    return (model or "").rstrip("/").rpartition("/")[2].casefold()
