"""Where in each rollout a node, a transition, a tag or a change of mind is first met."""

import numpy as np

from cotgraph.data.arrays import GraphTraces, Ints, RaggedArray, Spans


def first_steps(traces: GraphTraces, level: str, item: str) -> Ints | None:
    """For each rollout the step at which it first has an item of `compare`, or -1.

    A transition, `a > b`, is at the step where `b` begins. None if the item lies at no step.
    """
    level = level.removesuffix("_rate").removesuffix("_transition")
    if level == "tag" and item in traces.tags:
        steps = traces.tags[item]
        return _earliest(len(steps), steps.owners, steps.items)
    if level == "leaning":
        ids, spans = traces.leanings
    elif level == "cluster":
        ids = traces.ids(level)
        spans = Spans(traces.paths, RaggedArray(traces.paths.places, traces.paths.bounds))
    elif level in traces.spans:
        ids, spans = traces.ids(level), traces.spans[level]
    else:
        return None
    labels, starts = spans
    if (level, item) == ("leaning", "changes"):
        return _earliest(
            len(labels), labels.owners[labels.places > 0], starts.items[labels.places > 0]
        )
    ends = [item] if item in ids else item.split(" > ")
    if not set(ends) <= set(ids):
        return None
    found = labels.items == ids.index(ends[-1])
    if len(ends) > 1:
        found &= (labels.places > 0) & (np.roll(labels.items, 1) == ids.index(ends[0]))
    return _earliest(len(labels), labels.owners[found], starts.items[found])


def _earliest(count: int, owners: Ints, steps: Ints) -> Ints:
    found = np.full(count, -1)
    found[owners[::-1]] = steps[::-1]
    return found
