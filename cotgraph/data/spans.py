"""From a label on each step to spans, switches and back edges, for every level alike."""

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, Ints, Labelling, RaggedArray, Spans
from cotgraph.data.transitions import count_pairs
from cotgraph.levels import SPAN_LEVELS

UNLABELLED = -1
SPAN_FIELDS = {level.name: level.span_fields for level in SPAN_LEVELS if level.span_fields}


def find_spans(labels: RaggedArray, min_span: int) -> tuple[Spans, int]:
    """The spans of each rollout, and how many short ones joined a neighbour.

    A label carries on over unlabelled steps. A span shorter than `min_span` joins the one before
    it; a first span joins the next, and a last span stays.
    """
    found = [_rollout_spans(row, min_span) for row in labels]
    spans = Spans(
        RaggedArray.of(each[0] for each in found), RaggedArray.of(each[1] for each in found)
    )
    return spans, sum(each[2] for each in found)


def _rollout_spans(row: Ints, min_span: int) -> tuple[list[int], list[int], int]:
    cued = np.flatnonzero(row != UNLABELLED)
    firsts = cued[np.diff(row[cued], prepend=UNLABELLED) != 0].tolist()
    labels: list[int] = []
    starts: list[int] = []
    joined = 0
    for first, end in zip(firsts, [*firsts[1:], len(row)], strict=False):
        start = first if labels else firsts[0]
        if end - start < min_span and end < len(row):
            joined += 1
        elif not labels or labels[-1] != row[first]:
            labels.append(int(row[first]))
            starts.append(start)
    return labels, starts, joined


def span_ends(spans: Spans, lengths: Ints) -> Ints:
    """The step after the last of each span."""
    owners = spans.starts.owners
    is_last = spans.starts.places == spans.starts.lengths[owners] - 1
    return np.where(is_last, lengths[owners], np.roll(spans.starts.items, -1))


def positions(spans: Spans, lengths: Ints, count: int) -> Floats:
    """The mean relative position of the last step at which rollouts use each label."""
    owners = spans.labels.owners
    ends = pd.Series(span_ends(spans, lengths) / lengths[owners])
    last = ends.groupby([spans.labels.items, owners]).max()
    # Rounded, so that the order of a sum cannot turn a tie into a back edge.
    return np.asarray(last.groupby(level=0).mean().reindex(range(count)).round(9), np.float64)


def back_edges(position: Floats, edges: pd.DataFrame) -> Bools:
    """Which edges lead to a node that rollouts use earlier. This is the one definition."""
    return np.asarray(position[edges["target"]] < position[edges["source"]])


def make_level(
    name: str,
    nodes: pd.DataFrame,
    spans: Spans,
    lengths: Ints,
    of_cluster: Ints | None = None,
) -> Labelling:
    """A level whose nodes carry their use and position, and whose switches are marked `back`."""
    position = positions(spans, lengths, len(nodes))
    switches = count_pairs(spans.labels)
    switches["back"] = back_edges(position, switches)
    rollouts = np.bincount(spans.labels.visits()[1], minlength=len(nodes))
    return Labelling(
        name, nodes.assign(position=position, rollouts=rollouts), spans, switches, of_cluster
    )


def runs(labels: RaggedArray) -> Spans:
    """A span for each run of one label, however short. A label carries on over unlabelled steps."""
    labelled = np.flatnonzero(labels.items != UNLABELLED)
    keys = np.stack([labels.owners[labelled], labels.items[labelled]])
    opens = np.zeros(len(labels.items), bool)
    opens[labelled] = np.diff(keys, prepend=-1).any(axis=0)
    starts = RaggedArray.where(opens, labels)
    return Spans(RaggedArray(labels.items[opens], starts.bounds), starts)
