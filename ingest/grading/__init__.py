"""Grading: find each rollout's answer, spell equal answers alike, and mark them right or wrong."""

from collections.abc import Sequence
from dataclasses import replace

from cotgraph.data.records import NO_ANSWER, Rollout
from cotgraph.ingest.grading.equality import sort_answers
from cotgraph.ingest.grading.graders import Grader, answer_finder

__all__ = ["Grader", "grade"]


def grade(
    rollouts: Sequence[Rollout], expected: str | None, grader: Grader = "auto"
) -> list[Rollout]:
    """The rollouts of one graph with `expected`, `answer` and `correct` filled in.

    Equal values get one spelling, whatever the order of the rollouts. A given `answer` is only
    respelled, and a given `correct` stands, so grading twice changes nothing.
    """
    find = answer_finder(grader, expected)
    answers = []
    for rollout in rollouts:
        answer = rollout.answer
        if answer is None and not rollout.truncated and rollout.response.strip():
            answer = find(rollout.response)
        answers.append(answer if answer and answer != NO_ANSWER else None)
    verdicts = sort_answers({answer for answer in answers if answer}, expected)
    graded = []
    for rollout, answer in zip(rollouts, answers, strict=True):
        spelling, correct = verdicts[answer] if answer else (None, None)
        graded.append(
            replace(
                rollout,
                expected=rollout.expected if expected is None else expected,
                answer=spelling,
                correct=correct if rollout.correct is None else rollout.correct,
            )
        )
    return graded
