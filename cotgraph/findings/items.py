"""What a graph's rollouts pass through: clusters, ideas, the nodes of other levels, and transitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cotgraph import levels
from cotgraph.data.arrays import Bools, GraphTraces, Ints, RaggedArray, Spans
from cotgraph.findings.finding import Feature, Node
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.levels import Level
from cotgraph.stats.exact import Tables
from cotgraph.stats.strata import tally


@dataclass(frozen=True)
class Items:
    """Many features that few rollouts have each."""

    features: list[Feature]
    rollouts: RaggedArray
    """For each feature, the rollouts that have it."""
    steps: Ints
    """For each of those, the step at which it first does."""

    @classmethod
    def joined(cls, parts: Sequence["Items"]) -> "Items":
        features = [feature for part in parts for feature in part.features]
        rollouts = sum((part.rollouts for part in parts[1:]), parts[0].rollouts)
        return cls(features, rollouts, np.concatenate([part.steps for part in parts]))

    @cached_property
    def first_steps(self) -> RaggedArray:
        return RaggedArray(self.steps, self.rollouts.bounds)

    def take(self, rows: Ints) -> "Items":
        features = [self.features[row] for row in rows]
        return Items(features, self.rollouts.take(rows), self.first_steps.take(rows).items)

    def tables(self, side: Bools, other: Bools, strata: Ints) -> Tables:
        """One side against the other, for every feature."""
        shape = (len(self.features), int(strata.max()) + 1)
        cells = []
        for members in (side, other):
            chosen = members[self.rollouts.items]
            rows = self.rollouts.owners[chosen]
            rollouts = self.rollouts.items[chosen]
            cells.append(tally(rows, strata[rollouts], shape))
            cells.append(np.broadcast_to(np.bincount(strata[members], minlength=shape[1]), shape))
        return Tables(*cells)


def spans_of(traces: GraphTraces) -> dict[Level, Spans]:
    """For each level, the nodes that each rollout passes in turn. The clusters come last."""
    spans = {levels.LEVELS[name]: traces.spans[name] for name in sorted(traces.spans)}
    return spans | {levels.CLUSTER: Spans(traces.paths, traces.indices)}


def common_items(traces: GraphTraces, min_rollouts: int) -> Items:
    """Every theme, strategy and role, and all else that at least `min_rollouts` rollouts pass through."""
    parts = []
    for level, spans in spans_of(traces).items():
        nodes = list(map(Node, traces.ids(level.name), traces.names(level.name)))
        parts.append(_nodes(level, nodes, spans, min_rollouts if level is levels.CLUSTER else 0))
        parts.append(_transitions(level, nodes, spans, min_rollouts))
    return Items.joined(parts)


def idea_items(inputs: IdeaInputs, min_rollouts: int) -> Items:
    """The ideas under their provisional texts. Where each is said is left to those that are reported."""
    ideas = inputs.ideas
    presence = ideas.presence(inputs.wordings, closing=True)
    kept = np.flatnonzero(np.asarray(presence.sum(axis=1)) >= min_rollouts)
    features = [
        Feature(
            level=levels.IDEA,
            item=str(ideas.ids[row]),
            text=ideas.text(row, inputs.steps.texts),
            is_expression=bool(is_expression),
        )
        for row, is_expression in zip(kept.tolist(), ideas.is_expression[kept], strict=True)
    ]
    said = presence[kept].sorted_indices()
    rollouts = RaggedArray(said.indices.astype(np.int64), said.indptr.astype(np.int64))
    return Items(features, rollouts, np.full(len(rollouts.items), -1))


def _nodes(level: Level, nodes: list[Node], spans: Spans, least: int) -> Items:
    labels = spans.labels
    rollouts, steps = _first_visits(labels.items, labels.owners, spans.starts.items, len(nodes))
    features = [Feature(level=level, item=node.item, text=node.text) for node in nodes]
    return Items(features, rollouts, steps).take(np.flatnonzero(rollouts.lengths >= least))


def _transitions(level: Level, nodes: list[Node], spans: Spans, least: int) -> Items:
    owners, sources, targets = spans.labels.pairs()
    codes, edges = np.unique(sources * len(nodes) + targets, return_inverse=True)
    starts = spans.starts.items[spans.labels.places > 0]
    rollouts, steps = _first_visits(edges, owners, starts, len(codes))
    kept = np.flatnonzero(rollouts.lengths >= least)
    features = [
        Feature(level=level, item=nodes[source].item, text=nodes[source].text, then=nodes[target])
        for source, target in zip(*np.divmod(codes[kept], len(nodes)), strict=True)
    ]
    first_steps = RaggedArray(steps, rollouts.bounds)
    return Items(features, rollouts.take(kept), first_steps.take(kept).items)


def _first_visits(items: Ints, owners: Ints, steps: Ints, count: int) -> tuple[RaggedArray, Ints]:
    """For each of `count` items, the rollouts that visit it; and the step of each one's first visit."""
    first = np.unique(items * (owners.max(initial=0) + 1) + owners, return_index=True)[1]
    bounds = np.searchsorted(items[first], np.arange(count + 1))
    return RaggedArray(owners[first], bounds), steps[first]
