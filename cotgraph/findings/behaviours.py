"""What rollouts do, in words that all problems share: roles, cues, tags, tools, changes of mind."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cotgraph.data.arrays import Floats, RaggedArray, Traces
from cotgraph.findings import sentences
from cotgraph.findings.leanings import left_the_right_answer
from cotgraph.findings.strata import OUTCOMES, tally

_ANSWERS = "(answer)"


class Behaviour(NamedTuple):
    level: str
    item: str
    text: str
    """What a rollout does, after a plural subject."""
    measure: str
    """`presence` in a rollout, `rate` for each 100 steps, or `mean` over rollouts."""
    values: Floats
    """For each rollout; not a number where it cannot be known."""
    unit: str = ""
    """What a rate or a mean counts."""
    kind: str = "substance"


def behaviours(traces: Traces, by: str) -> list[Behaviour]:
    found = [*_outcomes(traces, by), *_leanings(traces, by), *_tags(traces, by), *_tools(traces)]
    return found + [
        each
        for level in ("role", "strategy")
        if level in traces.spans
        for each in _level(traces, level)
    ]


def _counted(
    traces: Traces, level: str, item: str, text: str, counts: Floats, unit: str
) -> Iterator[Behaviour]:
    lengths = np.where(traces.lengths > 0, traces.lengths, np.nan)
    kind = "answer" if level.startswith("role") and "answer" in item else "substance"
    yield Behaviour(level, item, text, "presence", np.minimum(counts, 1).astype(float), kind=kind)
    yield Behaviour(level, item, text, "rate", 100 * counts / lengths, unit, kind)


def _outcomes(traces: Traces, by: str) -> Iterator[Behaviour]:
    rollouts = traces.rollouts
    if by not in OUTCOMES:
        right = rollouts["correct"].to_numpy(float, na_value=np.nan)
        yield Behaviour("accuracy", "correct", "end right", "presence", right, kind="answer")
        if "answer" in traces.properties and not traces.calls:
            unanswered = traces.unanswered.astype(float)
            yield Behaviour(
                "accuracy", "unanswered", "give no answer", "presence", unanswered, kind="answer"
            )
    yield Behaviour("length", "steps", "take steps", "mean", traces.lengths.astype(float), "steps")


def _leanings(traces: Traces, by: str) -> Iterator[Behaviour]:
    values, (labels, _) = traces.leanings
    if not len(labels.items):
        return
    changes = np.maximum(labels.lengths - 1, 0).astype(float)
    yield from _counted(traces, "leaning", "changes", "change their mind", changes, "times")
    settled = 100 * traces.rollouts["settled"].to_numpy(float, na_value=np.nan)
    yield Behaviour("leaning", "settled", "settle", "mean", settled, "percent of the way in")
    if by in OUTCOMES:
        return
    left = np.where(traces.rollouts["correct"].notna(), left_the_right_answer(traces), np.nan)
    yield Behaviour(
        "leaning", "left_right", "lean to the right answer and still end wrong", "presence", left
    )
    if (
        "graph" not in traces.rollouts
    ):  # In a study, an answer's name means nothing across problems.
        for (a, b), counts in _pairs(labels):
            text = f"change their mind from {values[a]} to {values[b]}"
            yield Behaviour(
                "leaning", f"{values[a]} > {values[b]}", text, "presence", np.minimum(counts, 1)
            )


def _tags(traces: Traces, by: str) -> Iterator[Behaviour]:
    for name, steps in traces.tags.items():
        if name != by:
            counts = np.where(traces.rollouts[name].notna(), steps.lengths, np.nan)
            yield from _counted(traces, "tag", name, f"have the tag {name}", counts, "steps")


def _level(traces: Traces, level: str) -> Iterator[Behaviour]:
    ids, names, labels = traces.ids(level), traces.names(level), traces.labels(level)
    counts = tally(labels.owners, labels.items + 1, (len(labels), len(ids) + 1))[:, 1:]
    # In a study, the problems that have no cues say nothing of strategies.
    known = np.where(traces.rollouts.get("algorithm", True) | (level == "role"), 1, np.nan)
    for at, name in enumerate(names):
        yield from _counted(
            traces, level, ids[at], predicate(level, name), known * counts[:, at], "steps"
        )
    for (a, b), switches in _pairs(traces.spans[level].labels):
        text = predicate(f"{level}_transition", f"{names[a]} → {names[b]}")
        yield from _counted(
            traces, f"{level}_transition", f"{ids[a]} > {ids[b]}", text, known * switches, "times"
        )


def _tools(traces: Traces) -> Iterator[Behaviour]:
    if not traces.calls:
        return
    names = [*sorted({tool for calls in traces.calls for tool in calls}), _ANSWERS]
    ends = traces.rollouts["truncated"].map({True: [], False: [_ANSWERS]})
    calls = RaggedArray.of(
        [names.index(t) for t in [*own, *end]] for own, end in zip(traces.calls, ends, strict=True)
    )
    counts = tally(calls.owners, calls.items, (len(calls), len(names))).astype(float)
    yield Behaviour("tool", "any", "call tools", "mean", counts[:, :-1].sum(axis=1), "calls")
    for at, name in enumerate(names[:-1]):
        yield Behaviour("tool", name, f"call {name}", "presence", np.minimum(counts[:, at], 1))
        yield Behaviour("tool", name, f"call {name}", "mean", counts[:, at], "calls")
    for (a, b), switches in _pairs(calls):
        after = f"and then {'answer' if names[b] == _ANSWERS else names[b]}"
        item, text = (
            f"{names[a]} > {names[b]}",
            f"call {names[a]} {'twice in a row' if a == b else after}",
        )
        yield Behaviour("tool_transition", item, text, "presence", np.minimum(switches, 1))


def _pairs(paths: RaggedArray) -> Iterator[tuple[tuple[int, int], Floats]]:
    """Each pair of neighbours that at least five rollouts have, and how often each rollout has it."""
    owners, sources, targets = paths.pairs()
    width = int(paths.items.max(initial=0)) + 1
    order = np.argsort(codes := sources * width + targets, kind="stable")
    for first, end in pairwise([*np.flatnonzero(np.diff(codes[order], prepend=-1)), len(codes)]):
        if len(np.unique(own := owners[order[first:end]])) >= 5:
            yield (
                divmod(int(codes[order[first]]), width),
                np.bincount(own, minlength=len(paths)).astype(float),
            )


def predicate(level: str, text: str) -> str:
    """What a rollout that passes through a node or a transition does."""
    first, _, second = text.partition(" → ")
    if level == "role_transition":
        return f"{first} and then {second}"
    if level.endswith("_transition"):
        return f"go from {sentences.quoted(first)} to {sentences.quoted(second)}"
    verbs = {"theme": "dwell on the theme", "strategy": "use the strategy", "cluster": "say"}
    return f"{verbs[level]} {sentences.quoted(text)}" if level in verbs else text
