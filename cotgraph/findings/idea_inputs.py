"""A graph's text together with its ideas."""

from collections.abc import Sequence
from dataclasses import dataclass

from cotgraph.data.arrays import GraphTraces, RaggedArray, Steps
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout
from cotgraph.findings.ideas import Ideas
from cotgraph.findings.passages import name_of
from cotgraph.snapshot import Snapshot


@dataclass(frozen=True)
class IdeaInputs:
    """A graph's text and ideas. `traces` may hold only some of its rollouts."""

    rollouts: Sequence[Rollout]
    steps: Steps
    ideas: Ideas
    traces: GraphTraces

    @property
    def wordings(self) -> RaggedArray:
        return self.steps.wordings.take(self.traces.rollouts["ordinal"])

    def name(self, row: int) -> str:
        if self.ideas.is_expression[row]:
            return self.ideas.text(row, self.steps.texts)
        return name_of(self.rollouts, self.steps, int(self.ideas.names[row]))


def idea_inputs(graph: Snapshot, where: Where = None) -> IdeaInputs:
    """The text and the ideas, for the rollouts that pass a filter."""
    from cotgraph.findings.find_ideas import cached_ideas

    traces = graph.traces.only(where)
    key = graph.stored.build, graph.stored.fields["rollouts"]
    parts = graph.records, graph.steps, graph.traces.paths
    ideas = graph.cached("ideas", lambda: cached_ideas(key, *parts, graph.load_vectors))
    return IdeaInputs(graph.records, graph.steps, ideas, traces)
