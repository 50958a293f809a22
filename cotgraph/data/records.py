"""The records that stages hand to each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Scalar: TypeAlias = str | int | float | bool

NO_ANSWER = "(none)"
"""The answer node at which an unanswered rollout ends."""

STORED_NAMES = frozenset(
    {
        "algorithm",
        "algorithm_starts",
        "cluster_path",
        "cotgraph_build",
        "graph",
        "ordinal",
        "steps",
        "theme_path",
        "theme_starts",
    }
)
"""What the store adds to a rollout. An input field of such a name is kept as `input_<name>`."""


@dataclass(frozen=True, kw_only=True)
class Rollout:
    """One sampled reply: its reasoning and its response."""

    reasoning: str = ""
    response: str = ""
    prompt: str | None = None
    model: str | None = None
    id: str | None = None
    problem: str | None = None
    expected: str | None = None
    answer: str | None = None
    correct: bool | None = None
    truncated: bool = False
    properties: Mapping[str, Scalar] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str | None, str | None, str | None]:
        """What tells rollouts apart: an id need only be unique within a model and prompt."""
        return self.model, self.prompt, self.id

    def flat(self) -> dict[str, Scalar | None]:
        """The fields and the properties side by side, as in a line of the input format."""
        named = {name: value for name, value in vars(self).items() if name != "properties"}
        return {**self.properties, **named}

    @property
    def answer_node(self) -> str:
        return NO_ANSWER if self.answer is None else self.answer


class Step(NamedTuple):
    """A piece of a rollout's reasoning: `text == reasoning[start:end]`, in code points."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Strategy:
    """An approach, and the phrases that give it away."""

    id: str
    description: str
    cues: tuple[str, ...]
