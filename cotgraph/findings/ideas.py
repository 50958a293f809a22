"""Ideas: clusters widened to the other ways of saying the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cotgraph.data.arrays import Bools, Ints, Matrix, RaggedArray
from cotgraph.errors import InputError
from cotgraph.ingest.language.expressions import expressions

RADII = (0.75, 0.6, 0.45)
CLOSING = 0.85
"""The share of a rollout after which its steps mostly give the outcome away."""


@dataclass(frozen=True)
class Ideas:
    """A row for each idea. Texts are numbered as in the graph's `Steps`."""

    ids: Ints
    """Ten times the cluster that seeds it, plus 0, 1 or 2 for ever wider radii. A higher last digit
    is an expression of that cluster, and such an idea holds every text that has the expression."""
    names: Ints
    """Its most typical text."""
    has_result: Bools
    """It holds a number that the prompt does not give, or a formula."""
    members: RaggedArray
    states_answer: Bools
    """For each text."""
    has_content: Bools
    """For each text: it is more than talk about the work, and does not restate the prompt."""

    def row(self, idea: int) -> int:
        if not len(rows := np.flatnonzero(self.ids == idea)):
            raise InputError(f"There is no idea {idea}. Take an id from why or compare.")
        return int(rows[0])

    @property
    def is_expression(self) -> Bools:
        return np.asarray(self.ids % 10 >= len(RADII))

    def text(self, row: int, texts: Sequence[str]) -> str:
        """An idea's most typical text, or its expression."""
        text, number = texts[self.names[row]], int(self.ids[row]) % 10 - len(RADII)
        return str(text) if number < 0 else expressions(text)[number]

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
        members, shape = self.members, (len(self.ids), len(self.has_content))
        return sparse.csr_array(
            (np.ones(len(members.items), "f"), members.items, members.bounds), shape
        )


def _counted(wordings: RaggedArray, closing: bool) -> Bools:
    return np.asarray(
        closing | (wordings.places + 1 <= np.ceil(CLOSING * wordings.lengths)[wordings.owners])
    )
