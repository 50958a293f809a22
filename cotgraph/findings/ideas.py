"""Ideas: clusters widened to the other ways of saying the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cotgraph.data.arrays import Bools, Floats, Ints, Matrix, RaggedArray
from cotgraph.errors import InputError

RADII = (0.75, 0.6, 0.45)
CLOSING = 0.85
"""The share of a rollout after which its steps mostly give the outcome away."""


class Idea(NamedTuple):
    """One row of `Ideas`."""

    id: int
    name: int
    members: Ints
    has_result: bool
    steadiness: float
    expression: str = ""


@dataclass(frozen=True, kw_only=True)
class Ideas:
    """A row for each idea. Texts are numbered as in the graph's `Steps`."""

    ids: Ints
    names: Ints
    """Its most typical text. That is unchecked, and so is never quoted."""
    expressions: list[str]
    """The expression that all of its texts hold, or "" for an idea that is found by meaning."""
    has_result: Bools
    """It holds a number that the prompt does not give, or a formula."""
    steadiness: Floats
    """The share of its rollouts that it would keep if its radius were a little different."""
    members: RaggedArray
    states_answer: Bools
    """For each text."""
    has_content: Bools
    """For each text: it is more than talk about the work, and does not restate the prompt."""

    @classmethod
    def of(cls, rows: Sequence[Idea], states_answer: Bools, has_content: Bools) -> "Ideas":
        return cls(
            ids=np.array([each.id for each in rows], np.int64),
            names=np.array([each.name for each in rows], np.int64),
            expressions=[each.expression for each in rows],
            has_result=np.array([each.has_result for each in rows], bool),
            steadiness=np.array([each.steadiness for each in rows], float),
            members=RaggedArray.of(each.members for each in rows),
            states_answer=states_answer,
            has_content=has_content,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Idea:
        return Idea(
            id=int(self.ids[row]),
            name=int(self.names[row]),
            members=self.members[row],
            has_result=bool(self.has_result[row]),
            steadiness=float(self.steadiness[row]),
            expression=self.expressions[row],
        )

    def row(self, idea: int) -> int:
        rows = np.flatnonzero(self.ids == idea)
        if not len(rows):
            raise InputError(f"There is no idea {idea}. Take an id from why or compare.")
        return int(rows[0])

    @cached_property
    def is_expression(self) -> Bools:
        return np.array([bool(each) for each in self.expressions], bool)

    def text(self, row: int, texts: Sequence[str]) -> str:
        """An idea's expression, or its most typical text."""
        return self.expressions[row] or texts[self.names[row]]

    def steps(self, row: int, wordings: RaggedArray, *, closing: bool) -> RaggedArray:
        """For each rollout, the steps that say an idea; without `closing`, before its closing part."""
        says = np.zeros(len(self.has_content), bool)
        says[self.members[row]] = True
        return RaggedArray.where(says[wordings.items] & _counted(wordings, closing), wordings)

    def presence(self, wordings: RaggedArray, *, closing: bool) -> Matrix:
        """A row for each idea and a column for each rollout, with 1 where it says the idea."""
        kept = _counted(wordings, closing)
        cells = wordings.items[kept], wordings.owners[kept]
        shape = len(self.has_content), len(wordings)
        found = sparse.csr_array(
            self.texts @ sparse.csr_array((np.ones(kept.sum(), "f"), cells), shape)
        )
        found.data[:] = 1
        return found

    @cached_property
    def texts(self) -> Matrix:
        """A row for each idea and a column for each text, with 1 for its members."""
        ones = np.ones(len(self.members.items), "f")
        shape = len(self), len(self.has_content)
        return sparse.csr_array((ones, self.members.items, self.members.bounds), shape)


def _counted(wordings: RaggedArray, closing: bool) -> Bools:
    return np.asarray(
        closing | (wordings.places + 1 <= np.ceil(CLOSING * wordings.lengths)[wordings.owners])
    )
