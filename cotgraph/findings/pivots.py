"""A rollout's measured curve and its pivots, from the counts of its prefixes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.records import Rollout
from cotgraph.data.settings import require
from cotgraph.findings.finding import Feature, Finding, Group, Places, Question, Side
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.prefixes import PrefixCounts, Setup, stored_prefixes
from cotgraph.snapshot import Snapshot
from cotgraph.stats import curves
from cotgraph.stats.curves import Counts
from cotgraph.stats.intervals import Interval

COLUMNS = [
    *("step", "text", "before", "after", "effect", "low", "high", "confirmed", "continuations"),
    *("unanswered_before", "unanswered_after", "from_unanswered"),
    *("cluster", "idea", "other_rollouts", "model", "finding"),
]
_IDEAS_TRIED = 3


def places(graph: Snapshot, ordinal: int) -> list[int]:
    """Where the prefixes of no step, one step and so on end."""
    count = len(graph.records)
    require("rollout", ordinal, 0 <= ordinal < count, f"an ordinal from 0 to {count - 1}")
    return [0, *graph.steps.ends[ordinal].tolist()]


def outcome_of(rollout: Rollout) -> Group:
    """What a continuation must do to be a hit."""
    if rollout.expected is None:
        return Group("answer", rollout.answer)
    return Group("correct", "true")


def own_prefixes(graph: Snapshot, ordinal: int) -> list[PrefixCounts]:
    """A rollout's prefixes of one setup: that which `pivot`, or else any test, drew most."""
    own = [each for each in stored_prefixes(graph) if each.ordinal == ordinal]
    drawn: Counter[Setup] = Counter()
    for each in [each for each in own if each.drawn == "pivot"] or own:
        drawn[each.setup] += each.continuations
    return [each for each in own if each.setup == drawn.most_common(1)[0][0]]


def curve(graph: Snapshot, ordinal: int, prefixes: Sequence[PrefixCounts]) -> pd.DataFrame:
    """Empty unless the rollout was measured at two places or more."""
    counts = _counts(graph, ordinal, prefixes)
    table = curves.curve(counts) if len(counts.sizes) > 1 else pd.DataFrame(columns=["steps"])
    texts = [graph.steps.texts[at] for at in graph.steps.wordings[ordinal]]
    table = table.assign(text=pd.Series(["", *texts]))
    return table if np.count_nonzero(counts.sizes) > 1 else table[:0]


def measured_jumps(graph: Snapshot, ordinal: int, prefixes: Sequence[PrefixCounts]) -> pd.DataFrame:
    """The steps that the search chose, as its fresh draws measure them."""
    search = _counts(graph, ordinal, [each for each in prefixes if each.drawn == "pivot"])
    fresh = _counts(graph, ordinal, [each for each in prefixes if each.drawn == "pivot check"])
    return curves.jumps(search, fresh) if fresh.sizes.any() else pd.DataFrame()


def pivot_finding(
    inputs: IdeaInputs, ordinal: int, setup: Setup, jump: Mapping[Any, Any]
) -> Finding:
    """`jump` is a row of `measured_jumps`, and `inputs` have all of the graph's rollouts."""
    step = jump["step"]
    paths = inputs.traces.paths
    text = int(inputs.steps.wordings[ordinal][step])
    cluster = int(paths[ordinal][step])
    idea = _idea_of(inputs, text)
    if idea is None:
        sharing = paths.owners[paths.items == cluster]
    else:
        row = inputs.ideas.row(int(idea.item))
        sharing = inputs.ideas.steps(row, inputs.wordings, closing=True).owners
    rollouts = np.array([ordinal])
    return Finding(
        question=Question.PIVOT,
        feature=Feature(level=levels.CLUSTER, item=str(cluster), text=inputs.steps.texts[text]),
        side=Side(rollouts, np.array([jump["after"]])),
        other=Side(rollouts, np.array([jump["before"]])),
        outcome=outcome_of(inputs.rollouts[ordinal]),
        places=Places(rollouts, np.array([step])),
        effect=Interval(jump["effect"], jump["low"], jump["high"]).clipped(),
        significant=bool(jump["confirmed"]),
        columns={
            **{name: cell for name, cell in jump.items() if name not in ("effect", "low", "high")},
            "cluster": cluster,
            "idea": int(idea.item) if idea else None,
            "quotation": idea.text if idea else None,
            "other_rollouts": np.setdiff1d(sharing, rollouts).tolist(),
            "model": setup.model,
            "setup": setup,
        },
    )


def _idea_of(inputs: IdeaInputs, text: int) -> Feature | None:
    """The narrowest idea that holds a text, and can be quoted."""
    ideas = inputs.ideas
    rows = np.flatnonzero((ideas.texts[:, [text]].toarray()[:, 0] > 0) & ~ideas.is_expression)
    narrowest_first = rows[np.argsort(ideas.members.lengths[rows], kind="stable")]
    features = map(inputs.feature, narrowest_first[:_IDEAS_TRIED].tolist())
    return next(filter(None, features), None)


def _counts(graph: Snapshot, ordinal: int, prefixes: Sequence[PrefixCounts]) -> Counts:
    """An unanswered continuation counts as one that is no hit."""
    place_of = {end: at for at, end in enumerate(places(graph, ordinal))}
    outcome = outcome_of(graph.records[ordinal])
    counts = np.zeros((3, len(place_of)), np.int64)
    for each in prefixes:
        if each.end in place_of:
            unanswered = each.continuations - each.answered
            counts[:, place_of[each.end]] += each.hits(outcome), each.continuations, unanswered
    return Counts(*counts)
