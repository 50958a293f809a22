"""The records that stages hand to each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeAlias

from cotgraph.levels import LEVELS

Scalar: TypeAlias = str | int | float | bool

NO_ANSWER = "(none)"
"""The answer node at which an unanswered rollout ends."""

ROLE_NAMES = {
    "restatement": "restate the problem",
    "plan": "plan",
    "work": "work on the problem",
    "check": "check",
    "doubt": "doubt or backtrack",
    "answer": "state an answer",
    "other": "make a passing remark",
    "action": "call a tool",
    "observation": "read a result or the user",
}
"""What a step does. The last two are for agents."""
ROLES = tuple(ROLE_NAMES)
REASONING_ROLES = ROLES[:-2]

STORED_NAMES = frozenset(
    {
        *(name for level in LEVELS.values() for name in level.span_fields or ()),
        "changes",
        "cluster_path",
        "cotgraph_build",
        "cotgraph_parts",
        "cotgraph_offsets",
        "cotgraph_results",
        "cotgraph_whole",
        "graph",
        "ordinal",
        "settled",
        "steps",
    }
)
"""What the store adds to a rollout. An input field of such a name is kept as `input_<name>`."""


PartKind: TypeAlias = Literal["text", "step", "action", "result", "error", "user"]


class Part(NamedTuple):
    """A stretch of a rollout's reasoning whose bounds are known. All but `text` are one step."""

    start: int
    end: int
    kind: PartKind
    turn: int | None = None
    tool: str = ""
    whole: str = ""
    """All of a call or of a user's turn, where the reasoning holds only its start."""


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
    checkpoint: int | float | None = None
    """The model's place in a training run. One that is no number is a property of this name."""
    properties: Mapping[str, Scalar] = field(default_factory=dict)
    parts: tuple[Part, ...] = ()
    """The turns of an agent's transcript, or a user's own steps. With none, the text is split."""
    results: tuple[str, ...] = ()
    """The whole text of each tool result, in the order of the `result` and `error` parts."""

    @classmethod
    def from_flat(
        cls, row: Mapping[str, Any], parts: tuple[Part, ...] = (), results: tuple[str, ...] = ()
    ) -> "Rollout":
        """The rollout that `flat` gave this row. What the store adds is passed over."""
        own = {name: row[name] for name in FIELDS if name in row}
        if isinstance(own.get("checkpoint"), str | bool):
            del own["checkpoint"]
        others = sorted(row.keys() - own.keys() - STORED_NAMES)
        properties = {name: row[name] for name in others}
        return cls(**own, properties=properties, parts=parts, results=results)

    @property
    def key(self) -> tuple[str | None, ...]:
        """What tells rollouts apart: an id is unique within a model, prompt and checkpoint."""
        return self.model, self.prompt, self.id, *self._checkpoint_text

    @property
    def texts(self) -> tuple[str | None, ...]:
        """Who was asked what, and all that they said."""
        return self.model, self.prompt, self.reasoning, self.response, *self._checkpoint_text

    @property
    def _checkpoint_text(self) -> tuple[str, ...]:
        """Empty without a checkpoint, since the seeds in resample files are made from keys."""
        return () if self.checkpoint is None else (str(self.checkpoint),)

    def flat(self) -> dict[str, Scalar | None]:
        """The fields and the properties side by side, as in a line of the input format."""
        row = {**self.properties, **{name: getattr(self, name) for name in FIELDS}}
        if self.checkpoint is None:
            row["checkpoint"] = self.properties.get("checkpoint")
        return row

    def whole_texts(self, *kinds: PartKind) -> dict[Part, str]:
        """The parts of these kinds, in order, each with all that its step was cut from."""
        answered = [part for part in self.parts if part.kind in ("result", "error")]
        results = dict(zip(answered, self.results, strict=False))
        return {
            part: results.get(part, part.whole or self.reasoning[part.start : part.end])
            for part in self.parts
            if part.kind in kinds
        }

    @property
    def unanswered(self) -> bool:
        """A reply that the input grades has answered, though no short answer be found in it."""
        return self.answer is None and self.correct is None

    @property
    def answer_node(self) -> str:
        return NO_ANSWER if self.answer is None else self.answer


FIELDS = tuple(
    each.name for each in fields(Rollout) if each.name not in ("properties", "parts", "results")
)
"""A rollout's fields that hold a single value."""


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
