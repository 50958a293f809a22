"""The stored counts of resampled prefixes. They are pooled only within one setup."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cotgraph.findings.finding import Group
from cotgraph.snapshot import Snapshot
from cotgraph.store import read


class Setup(NamedTuple):
    """What a continuation was measured on, besides its prompt."""

    model: str
    settings: str | None
    """As JSON. Store format 2 did not record them."""

    @property
    def recorded(self) -> dict[str, Any]:
        return dict(json.loads(self.settings or "{}"))


@dataclass(frozen=True, kw_only=True)
class PrefixCounts:
    ordinal: int
    end: int
    setup: Setup
    drawn: str
    continuations: int
    graded: int
    right: int
    answers: dict[str, int]
    said_anyway: int

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "PrefixCounts":
        return cls(
            ordinal=row["ordinal"],
            end=row["end"],
            setup=Setup(row["model"], row.get("settings")),
            drawn=row["drawn"],
            continuations=row["continuations"],
            graded=row["graded"],
            right=round((row.get("p_correct") or 0) * row["graded"]),
            answers=dict(zip(row["answers"], row["answer_counts"], strict=True)),
            said_anyway=row.get("said_anyway") or 0,
        )

    @property
    def answered(self) -> int:
        return sum(self.answers.values())

    def hits(self, outcome: Group) -> int:
        """`outcome` is a right answer, or one answer."""
        if outcome.property == "correct":
            return self.right
        return self.answers.get(outcome.value or "", 0)

    def trials(self, outcome: Group) -> int:
        """The continuations of which it is known whether they have the outcome."""
        return self.graded if outcome.property == "correct" else self.answered


def stored_prefixes(graph: Snapshot) -> list[PrefixCounts]:
    rows = graph.cached("prefixes", lambda: read.load_prefixes(graph.database, graph.stored))
    return [PrefixCounts.of(row) for row in rows]
