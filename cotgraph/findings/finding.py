"""The one record of a finding.

Its sentence, its row, its passages and what a click opens all come from this record, so they cannot
disagree. A rollout is named by its row in the whole graph or study, which in a graph is its ordinal.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from cotgraph.data.arrays import Bools, Floats, Ints, RaggedArray
from cotgraph.data.records import Scalar
from cotgraph.levels import ACCURACY, LEANING, PROPERTY, Level
from cotgraph.notes import Note
from cotgraph.stats.intervals import Interval

_EXAMPLES = 3


class Question(StrEnum):
    """What a finding answers. That decides what its two sides are, and what a hit is."""

    COMPARE = "compare"
    """The sides are groups, and a hit has the feature."""
    CHANGE = "change"
    """The sides are the checkpoints after a change and before it, and a hit has the feature."""
    WHY = "why"
    """The sides have the feature and lack it, and a hit has the outcome."""
    FORK = "fork"
    """The sides leave a node by one way and by the others, and a hit has the outcome."""
    CHANGES_OF_MIND = "changes of mind"
    """The one side is the rollouts that put an answer forward, and a hit changes its mind."""
    LATE_TURN = "late turn"
    """The one side leans to an answer late in its reasoning, and a hit ends on another."""
    CAUSE = "cause"
    """The sides are the same rollouts, continued from just after an idea and from just before it."""
    PIVOT = "pivot"
    """As for a cause, with one step of one rollout."""
    ROUTE = "route"
    """The one side reaches an answer by one way. `along` has the route's steps."""
    ROUTE_STEP = "route step"
    """The sides are a route's rollouts and those with other answers, and a hit has the feature."""


class Kind(StrEnum):
    SUBSTANCE = "substance"
    WORDING = "wording"
    ANSWER = "answer"


class Measure(StrEnum):
    PRESENCE = "presence"
    """In a rollout."""
    RATE = "rate"
    """For each 100 steps."""
    MEAN = "mean"
    """Over rollouts."""


class Node(NamedTuple):
    item: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Feature:
    """What was counted."""

    level: Level
    item: str
    """Its id within the level."""
    text: str
    then: Node | None = None
    """For a transition, what follows."""
    measure: Measure = Measure.PRESENCE
    unit: str = ""
    """What a rate or a mean counts."""
    kind: Kind = Kind.SUBSTANCE
    part: str | None = None
    """Where text stands: "reasoning" or "response", or an agent's "call" or "result"."""
    is_expression: bool = False
    """It is a formula, and is counted by its letters."""
    agreement: float | None = None
    """Of an idea, the share of its passages that say its text."""

    @property
    def level_name(self) -> str:
        """Its level, as a table spells it."""
        if self.then is None or self.level is LEANING:  # A change of mind is always a transition.
            return self.level.name
        return f"{self.level.name}_transition"

    @property
    def item_name(self) -> str:
        """Its id, as a table spells it."""
        return self.item if self.then is None else f"{self.item} > {self.then.item}"

    @property
    def title(self) -> str:
        return self.text if self.then is None else f"{self.text} → {self.then.text}"


def is_outcome(feature: Feature) -> bool:
    """It is accuracy or a reward."""
    if feature.level is PROPERTY:
        return any(word in feature.item.lower() for word in ("reward", "score"))
    return feature.level is ACCURACY and feature.item == "correct"


@dataclass(frozen=True)
class Group:
    """The rollouts with one value of a property. As an outcome with no value, the property's mean."""

    property: str
    value: str | None = None
    rest: tuple[str, ...] = ()
    """If given, it stands for the groups with these values, against which that one is set."""


@dataclass(frozen=True, eq=False)
class Side:
    """Some rollouts, each with what was measured in it: 1 or 0 for a hit or a miss, or a number."""

    rollouts: Ints
    values: Floats | Bools
    group: Group | None = None

    @classmethod
    def of(cls, rows: Ints, values: Floats, chosen: Bools, group: Group | None = None) -> "Side":
        """The chosen rollouts whose value is known. `rows` is `Traces.rows`."""
        chosen = chosen & ~np.isnan(values)
        return cls(rows[chosen], values[chosen], group)

    def __len__(self) -> int:
        return len(self.rollouts)

    @property
    def hits(self) -> Ints:
        return self.rollouts[self.values > 0]

    @property
    def mean(self) -> float:
        return float(self.values.mean()) if len(self) else np.nan


@dataclass(frozen=True, eq=False)
class Places:
    """Where a feature first stands in each rollout that has it, in the order of the rollouts."""

    rollouts: Ints
    steps: Ints | None = None
    """The index of the step."""
    offsets: Ints | None = None
    """For text that is no whole step: a row for each rollout, with its start and end in its part."""

    @classmethod
    def first_of(cls, rows: Ints, steps: RaggedArray) -> "Places":
        """`steps` has, for each of `rows`, the indices of the steps with the feature."""
        has_it = steps.lengths > 0
        return cls(rows[has_it], steps.items[steps.bounds[:-1][has_it]])

    def among(self, rollouts: Ints) -> "Places":
        kept = np.isin(self.rollouts, rollouts)
        return Places(
            self.rollouts[kept],
            None if self.steps is None else self.steps[kept],
            None if self.offsets is None else self.offsets[kept],
        )


@dataclass(frozen=True, kw_only=True)
class Period:
    """When a change comes. Its sides run from `first` to `before`, and from `after` to `last`."""

    over: str
    is_checkpoint: bool
    model: str | None
    first: Scalar
    before: Scalar
    after: Scalar
    last: Scalar
    earliest: Scalar
    """With `latest`, the widest `before` and `after` that fit about as well."""
    latest: Scalar
    is_gradual: bool
    has_same_problems: bool
    is_return: bool = False
    """The series has been at its new level before."""
    undone: "Period | None" = None
    """That of a later change which takes most of this one back."""

    @property
    def shape(self) -> str:
        if self.undone:
            return "passing"
        return "drift" if self.is_gradual else "jump"


@dataclass(frozen=True, kw_only=True, eq=False)
class Finding:
    question: Question
    feature: Feature
    side: Side
    other: Side | None = None
    outcome: Group | None = None
    places: Places | None = None
    """Only in rollouts that the sides count. None if the feature lies at no place, as length does."""
    example: str | None = None
    """A sentence of one of those rollouts, letter for letter."""

    effect: Interval | None = None
    """The first side less the other, within strata. None if the finding only describes."""
    held: tuple[str, ...] = ()
    """What the strata hold fixed."""
    p: float = np.nan
    q: float = np.nan
    significant: bool = False
    by_problem: Mapping[str, float] = field(default_factory=dict)
    """In a study, each problem's own effect."""

    strength: float = 0.0
    """How large it surely is, as a difference of shares. With its level's weight, this ranks it."""
    same_as: Feature | None = None
    """That of an earlier finding which says the same."""
    period: Period | None = None
    along: tuple["Finding", ...] = ()
    """Of a change, what else moves with it; of a route, its steps; of an idea, its tests of cause."""
    remarks: tuple[Note, ...] = ()
    """What else a reader must know. Each gets a line."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The cells of its row that only its own kind has."""

    @property
    def leads(self) -> bool:
        """It is worth a sentence: significant, of substance or accuracy, and not said already."""
        is_telling = self.feature.kind is Kind.SUBSTANCE or self.feature.level is ACCURACY
        return self.significant and is_telling and self.same_as is None

    @property
    def sides(self) -> list[Side]:
        return [self.side] if self.other is None else [self.side, self.other]

    @property
    def hits(self) -> Ints:
        """Those of both sides, in order."""
        return np.unique(np.concatenate([side.hits for side in self.sides]))

    @property
    def rises(self) -> bool:
        """Its first side has more of what was measured."""
        return self.effect is None or not self.effect.value < 0

    @property
    def is_turned(self) -> bool:
        """It is told from its second group's side, as "more" reads more easily than "less"."""
        second = self.sides[-1].group
        is_one_group = second is not None and not second.rest
        return self.question is Question.COMPARE and is_one_group and not self.rises

    @property
    def favoured(self) -> Side:
        """The side with more of what was measured."""
        return self.side if self.rises or self.other is None else self.other

    @property
    def problems_agreeing(self) -> int:
        """How many problems' own effects have the sign of the whole."""
        return int((self._signed_by_problem > 1e-12).sum())

    @property
    def problems_opposed(self) -> int:
        return int((self._signed_by_problem < -1e-12).sum())

    @property
    def _signed_by_problem(self) -> Floats:
        sign = np.sign(self.effect.value) if self.effect else 0
        return np.asarray(sign * np.fromiter(self.by_problem.values(), float))

    @property
    def examples(self) -> Ints:
        """A few rollouts that show it, from the side that it favours."""
        side = self.favoured
        most_first = np.argsort(-side.values.astype(float), kind="stable")[:_EXAMPLES]
        return np.asarray(side.rollouts[most_first[side.values[most_first] != 0]])
