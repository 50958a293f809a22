"""A graph's text together with its ideas. `build.ideas.idea_inputs` makes one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cotgraph.data.arrays import GraphTraces, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.findings.finding import Feature
from cotgraph.findings.ideas import Ideas
from cotgraph.findings.quotations import Quotation
from cotgraph.levels import IDEA


@dataclass(frozen=True)
class IdeaInputs:
    """A graph's text and ideas. `traces` may hold only some of its rollouts."""

    rollouts: Sequence[Rollout]
    steps: Steps
    ideas: Ideas
    traces: GraphTraces
    quotation: Callable[[int], Quotation | None]
    """Of the idea in a row. The first time, this takes the judge about a second."""

    @cached_property
    def wordings(self) -> RaggedArray:
        return self.steps.wordings.take(self.traces.rows)

    def feature(self, row: int) -> Feature | None:
        """An idea with its checked quotation. None if no wording fits its passages."""
        quotation = self.quotation(row)
        if quotation is None:
            return None
        return Feature(
            level=IDEA,
            item=str(self.ideas.ids[row]),
            text=quotation.text,
            is_expression=bool(self.ideas.is_expression[row]),
            agreement=quotation.agreement,
        )
