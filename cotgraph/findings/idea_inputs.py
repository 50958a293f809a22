"""A graph's text together with its ideas. `build.ideas.idea_inputs` makes one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotgraph.data.arrays import Bools, GraphTraces, RaggedArray, Steps
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout
from cotgraph.findings.finding import Feature
from cotgraph.findings.ideas import Ideas
from cotgraph.findings.passages import name_of
from cotgraph.findings.quotations import Quotation
from cotgraph.levels import IDEA
from cotgraph.snapshot import Snapshot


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

    @cached_property
    def shows_reasoning(self) -> Bools:
        """For each rollout of `traces`: some step of it has content, and is more than the answer."""
        reasons = self.ideas.has_content & ~self.ideas.states_answer
        return (
            np.bincount(self.wordings.owners, reasons[self.wordings.items], len(self.wordings)) > 0
        )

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

    def name(self, row: int) -> str:
        if self.ideas.is_expression[row]:
            return self.ideas.text(row, self.steps.texts)
        return name_of(self.rollouts, self.steps, int(self.ideas.names[row]))


def idea_inputs(graph: Snapshot, where: Where = None) -> IdeaInputs:
    from cotgraph.build.ideas import idea_inputs as made

    return made(graph, where)
