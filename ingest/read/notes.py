"""What a user should hear after input is read: what was changed, refused, or looks mistaken.

There is at most one note of each kind, however many files and problems there are.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cotgraph.data.records import Rollout
from cotgraph.ingest.grading import grade
from cotgraph.ingest.read.collect import InputAccount
from cotgraph.ingest.read.columns import column_option
from cotgraph.ingest.read.entries import FAILED, INVALID
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.problems import Group, Problem
from cotgraph.ingest.read.scores import UNGRADED
from cotgraph.interface import option
from cotgraph.text import counted, some

FEW_ROLLOUTS = 10
_PROBLEMS_CHECKED = 100
"""A mistaken column is mistaken throughout, and checking a problem costs as much as grading it."""

_DECIMAL_COMMA = r"-?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})"
_KINDS = {
    "summary": "{:,} of {:,} rollouts hold a summary of the reasoning, which is not a chain of "
    "thought (reasoning_kind=summary).",
    "response": "{:,} of {:,} rollouts have no separate reasoning, so the response stands in for it "
    "(reasoning_kind=response).",
}


def count_sentence(verb: str, kept: Sequence[Rollout], refused: Mapping[str, int]) -> str:
    """How many rollouts were read, how many of them were kept, and why the others were not."""
    lost = sum(refused.values())
    unanswered = sum(rollout.unanswered for rollout in kept)
    why = ", ".join(f"{count:,} {cause}" for cause, count in refused.items() if count)
    return (
        f"Read {len(kept) + lost:,}: {verb} {len(kept):,} ({unanswered:,} unanswered, "
        f"{sum(rollout.truncated for rollout in kept):,} truncated), refused {lost:,}"
    ) + (f" ({why})." if why else ".")


def on_input(
    account: InputAccount, problems: Sequence[Problem], options: ReadOptions
) -> Iterator[str]:
    rollouts = [rollout for problem in problems for rollout in problem.rollouts]
    yield from on_refusals(account)
    yield from on_unfinished(account)
    yield from _on_remarks(account)
    yield from _on_scores(account, rollouts)
    yield from _on_rollouts(rollouts)
    if options.expected is not None and len(problems) > 1:
        yield f"{option('expected', options.expected)} holds for all {len(problems):,} problems."
    if commas := [p.expected for p in problems if re.fullmatch(_DECIMAL_COMMA, p.expected or "")]:
        yield f"The expected {commas[0]} is read as two numbers. Write a decimal with a point."
    # A study draws on all its problems, so it needs few rollouts of each.
    if len(problems) == 1 and len(rollouts) < FEW_ROLLOUTS and not account.unchanged:
        few = f"{problems[0].name} ({len(rollouts)})"
        yield f"Too few rollouts to mean much (under {FEW_ROLLOUTS}): {few}."


def on_refusals(account: InputAccount) -> Iterator[str]:
    if first := account.first.get(INVALID):
        yield f"Skipped {account.refused[INVALID]} invalid. The first: {first.place} {first.detail}"
    if first := account.first.get(FAILED):
        calls = counted(account.refused[FAILED], "failed call")
        yield f"Left out {calls}. The first: {first.place}: {first.detail[:200]}"


def on_unfinished(account: InputAccount) -> Iterator[str]:
    if names := sorted(account.remarks["unfinished"]):
        yield (
            f"Not read, as it is cut short or still being written: {', '.join(names[:3])}"
            f"{' and others' if names[3:] else ''}. Once it is whole, "
            f"{option('append', True)} adds it."
        )


def on_given_grades(problems: Sequence[Problem], groups: Sequence[Group]) -> Iterator[str]:
    """Given answers and verdicts are used as they are, so say where they first look wrong."""
    checked = [
        (problem, [each.rollout for each in group.candidates])
        for problem, group in zip(problems[:_PROBLEMS_CHECKED], groups, strict=False)
    ]
    checks = [_contradicted_verdicts, _answer_is_the_expected]
    if len(problems) == 1:
        checks.append(_several_right_answers)
    for check in checks:
        if doubt := next(filter(None, (check(*each) for each in checked)), None):
            yield doubt


def _has_verdicts(given: Sequence[Rollout]) -> bool:
    # An agent's answer is mostly prose, which its own judge reads better than a rule does.
    return any(rollout.correct is not None and not rollout.parts for rollout in given)


def _contradicted_verdicts(problem: Problem, given: Sequence[Rollout]) -> str | None:
    if problem.expected is None or not _has_verdicts(given):
        return None
    own = grade([replace(r, correct=None, response="") for r in problem.rollouts], problem.expected)
    differing = sum(
        None not in (theirs.correct, ours.correct) and theirs.correct != ours.correct
        for theirs, ours in zip(problem.rollouts, own, strict=True)
    )
    if not differing:
        return None
    return (
        f"{problem.name}: the given correct of {counted(differing, 'rollout')} disagrees with the "
        f"answer and the expected {some([problem.expected])}. It is used as it is; "
        f"{column_option('correct')} grades afresh."
    )


def _several_right_answers(problem: Problem, given: Sequence[Rollout]) -> str | None:
    right = sorted({each.answer for each in problem.rollouts if each.correct and each.answer})
    if problem.expected is None and len(right) > 1 and _has_verdicts(given):
        return f"{problem.name}: different answers are marked correct: {some(right, 5)}."
    return None


def _answer_is_the_expected(problem: Problem, given: Sequence[Rollout]) -> str | None:
    answers = {rollout.answer for rollout in given}
    if problem.expected is not None or len(answers) != 1 or None in answers:
        return None
    stated = grade([replace(each, answer=None, correct=None) for each in given], answers.pop())
    differing = sum(rollout.correct is False for rollout in stated)
    if not differing:
        return None
    return (
        f"{problem.name}: every rollout is given the same answer, yet {differing} state another. "
        f"If that field is the right answer, pass {column_option('expected', 'answer')}."
    )


def _on_remarks(account: InputAccount) -> Iterator[str]:
    for name in sorted(account.remarks["renamed"]):
        yield f"{name} is a built-in name, so that field is kept as input_{name}."
    listed = {kind: some(sorted(names), 5) for kind, names in account.remarks.items()}
    if names := listed.get("passed over"):
        yield f"Passed over, as they hold no rollouts: {names}."
    if names := listed.get("no requests"):
        yield f"{names} holds no prompts, so it counts as one problem. Pass the batch's input too."
    if names := listed.get("nested"):
        yield f"Left out, because a property is a single value: {names}."
    if names := listed.get("replaced"):
        yield f"{option('set')} replaced values that the input gave for: {names}."
    if names := listed.get("broken"):
        yield f"Half a character was replaced by U+FFFD in: {names}."
    if column := listed.get("checkpoint"):
        yield (
            f"{column} is read as the checkpoint of a training run. "
            f"If it is none, pass {column_option('checkpoint')}."
        )


def _on_scores(account: InputAccount, rollouts: Sequence[Rollout]) -> Iterator[str]:
    if names := sorted(account.remarks["deciding"]):
        yield f"correct is {some(names, 5)}. {column_option('correct', 'NAME')} takes another score."
    if names := sorted(account.remarks["beside expected"]):
        yield (
            f"{some(names)} holds more than 0 and 1, so it stays a number, and correct comes from "
            "the expected answer."
        )
    ungraded = sum(rollout.properties.get(UNGRADED) is True for rollout in rollouts)
    if not ungraded:
        return
    count = (
        f"{ungraded:,} of {len(rollouts):,} rollouts are neither right nor wrong ({UNGRADED}=true)"
    )
    if undecided := account.remarks["undecided"]:
        verdicts = sorted(undecided - account.remarks["scales"])
        naming = column_option("correct", verdicts[0] if len(verdicts) == 1 else "NAME")
        yield (
            f"{count}, as no score plainly means right: {some(sorted(undecided), 8)}. If one does, "
            f"name it with {naming}. {column_option('correct')} grades against the expected answer."
        )
    else:
        yield f"{count}, as their score is partial. Accuracy leaves them out."


def _on_rollouts(rollouts: Sequence[Rollout]) -> Iterator[str]:
    kinds = Counter(rollout.properties.get("reasoning_kind") for rollout in rollouts)
    for kind, sentence in _KINDS.items():
        if kinds[kind]:
            yield sentence.format(kinds[kind], len(rollouts))
    if empty := sum(not rollout.reasoning.strip() for rollout in rollouts):
        yield f"{empty:,} of {len(rollouts):,} rollouts have no text, and so no steps."
    if mixed := _mixed_properties(rollouts):
        yield f"Numbers in some rollouts and text in others, so check: {some(mixed, 5)}."


def _mixed_properties(rollouts: Sequence[Rollout]) -> list[str]:
    kinds = {(n, isinstance(v, str)) for rollout in rollouts for n, v in rollout.properties.items()}
    return sorted(name for name, is_text in kinds if is_text and (name, False) in kinds)
