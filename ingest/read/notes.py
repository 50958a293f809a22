"""What a user should hear after input is read: what was changed, refused, or looks mistaken."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cotgraph.data.records import Rollout
from cotgraph.ingest.grading import grade
from cotgraph.ingest.read.collect import Candidate, Tally
from cotgraph.ingest.read.columns import column_option
from cotgraph.ingest.read.entries import FAILED, INVALID
from cotgraph.ingest.read.problems import Problem
from cotgraph.interface import option
from cotgraph.text import some

FEW_ROLLOUTS = 10

_DECIMAL_COMMA = r"-?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})"
_REMARKS = {
    "nested": "Left out, because a property is a single value: {}.",
    "replaced": "{set} replaced values that the input gave for: {}.",
    "broken": "Half a character was replaced by U+FFFD in: {}.",
}
_KINDS = {
    "summary": "{} of {} rollouts hold a summary of the reasoning, which is not a chain of thought "
    "(reasoning_kind=summary).",
    "response": "{} of {} rollouts have no separate reasoning, so the response stands in for it "
    "(reasoning_kind=response).",
}


def count_sentence(verb: str, kept: Sequence[Rollout], refused: Mapping[str, int]) -> str:
    """How many rollouts were read, how many of them were kept, and why the others were not."""
    lost, unanswered = sum(refused.values()), sum(rollout.unanswered for rollout in kept)
    why = ", ".join(f"{count:,} {cause}" for cause, count in refused.items() if count)
    return (
        f"Read {len(kept) + lost:,}: {verb} {len(kept):,} ({unanswered:,} unanswered, "
        f"{sum(rollout.truncated for rollout in kept):,} truncated), refused {lost:,}"
    ) + (f" ({why})." if why else ".")


def on_refusals(tally: Tally) -> Iterator[str]:
    if first := tally.first.get(INVALID):
        yield f"Skipped {tally.refused[INVALID]} invalid. The first: {first.place} {first.detail}"
    if first := tally.first.get(FAILED):
        calls = f"{tally.refused[FAILED]} failed call" + "s" * (tally.refused[FAILED] > 1)
        yield f"Left out {calls}. The first: {first.place}: {first.detail[:200]}"


def on_fields(tally: Tally) -> Iterator[str]:
    for name in sorted(tally.remarks["renamed"]):
        yield f"{name} is a built-in name, so that field is kept as input_{name}."
    for kind, sentence in _REMARKS.items():
        if tally.remarks[kind]:
            yield sentence.format(some(sorted(tally.remarks[kind]), 5), set=option("set"))


def on_problems(problems: Sequence[Problem]) -> Iterator[str]:
    rollouts = [rollout for problem in problems for rollout in problem.rollouts]
    kinds = Counter(rollout.properties.get("reasoning_kind") for rollout in rollouts)
    for kind, sentence in _KINDS.items():
        if kinds[kind]:
            yield sentence.format(kinds[kind], len(rollouts))
    if empty := sum(not rollout.reasoning.strip() for rollout in rollouts):
        yield f"{empty} of {len(rollouts)} rollouts have no text, and so no steps."
    if mixed := _mixed_properties(rollouts):
        yield f"Numbers in some rollouts and text in others, so check: {some(mixed, 5)}."
    if commas := [p.expected for p in problems if re.fullmatch(_DECIMAL_COMMA, p.expected or "")]:
        yield f"The expected {commas[0]} is read as two numbers. Write a decimal with a point."
    if few := [f"{p.name} ({len(p.rollouts)})" for p in problems if len(p.rollouts) < FEW_ROLLOUTS]:
        yield f"Too few rollouts to mean much (under {FEW_ROLLOUTS}): {some(few, 5)}."


def on_given_grades(problem: Problem, candidates: Sequence[Candidate]) -> Iterator[str]:
    """Given answers and verdicts are used as they are, so say where they look wrong."""
    given = [candidate.rollout for candidate in candidates]
    # An agent's answer is mostly prose, which its own judge reads better than a rule does.
    if any(rollout.correct is not None and not rollout.parts for rollout in given):
        own = grade(
            [replace(r, correct=None, response="") for r in problem.rollouts], problem.expected
        )
        pairs = zip(problem.rollouts, own, strict=True)
        if differing := sum(b.correct not in (None, a.correct) for a, b in pairs):
            yield (
                f"{problem.name}: the given correct of {differing} rollouts disagrees with their "
                f"answer and the expected {problem.expected}. It is used as it is; "
                f"{column_option('correct')} grades afresh."
            )
        right = sorted({r.answer for r in problem.rollouts if r.correct and r.answer})
        if problem.expected is None and len(right) > 1:
            yield f"{problem.name}: different answers are marked correct: {some(right, 5)}."
    answers = {rollout.answer for rollout in given}
    if problem.expected is None and len(answers) == 1 and None not in answers:
        stated = grade([replace(r, answer=None, correct=None) for r in given], answers.pop())
        if differing := sum(rollout.correct is False for rollout in stated):
            yield (
                f"{problem.name}: every rollout is given the same answer, yet {differing} state "
                "another. If that field is the right answer, pass "
                f"{column_option('expected', 'answer')}."
            )


def _mixed_properties(rollouts: Sequence[Rollout]) -> list[str]:
    kinds = {(n, isinstance(v, str)) for rollout in rollouts for n, v in rollout.properties.items()}
    return sorted(name for name, is_text in kinds if is_text and (name, False) in kinds)
