"""Grading: find each rollout's answer, spell equal answers alike, and mark them right or wrong."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cotgraph.data.records import NO_ANSWER, Rollout
from cotgraph.ingest.grading.equality import any_of, same_answer, sort_answers
from cotgraph.ingest.grading.graders import Finder, FoundAnswer, Grader, answer_finder

__all__ = ["Grader", "any_of", "find_answer", "grade", "same_answer", "spelled_like"]

_QUESTION = 2000
"""The characters at the end of a prompt that say what is asked for."""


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
        if answer is None and (found := find_answer(rollout, find)):
            answer = found.answer
        answers.append(answer if answer and answer != NO_ANSWER else None)
    question = _first_prompt(rollouts)[-_QUESTION:]
    verdicts = sort_answers({answer for answer in answers if answer}, expected, question)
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


def find_answer(rollout: Rollout, find: Finder) -> FoundAnswer | None:
    response = _own_turn(rollout.prompt or "", rollout.response)
    return find(response) if response.strip() and not rollout.truncated else None


def spelled_like(answers: Sequence[str | None], rollouts: Sequence[Rollout]) -> list[Rollout]:
    """Other answers, graded as these rollouts of one graph are, and spelled as they spell them."""
    known = list(dict.fromkeys(rollout.answer for rollout in rollouts))
    prompt = _first_prompt(rollouts)
    ungraded = [Rollout(prompt=prompt, answer=answer) for answer in [*known, *answers]]
    graded = grade(ungraded, rollouts[0].expected)
    spelling = {new.answer: old for new, old in zip(graded, known, strict=False)}
    return [
        replace(each, answer=spelling.get(each.answer, each.answer))
        for each in graded[len(known) :]
    ]


def _first_prompt(rollouts: Sequence[Rollout]) -> str:
    return min((rollout.prompt for rollout in rollouts if rollout.prompt), default="")


def _own_turn(prompt: str, response: str) -> str:
    """A base model goes on after its answer, with a question of its own in the prompt's layout."""
    cues = re.findall(r"^(\w[\w ]{0,14}):", prompt[-3000:], re.MULTILINE)
    if len(set(cues)) < 2 or not re.search(rf"{cues[-1]}:[^\n]{{0,40}}\s*$", prompt[-100:]):
        return response
    others = "|".join(set(cues) - {cues[-1]})
    own = re.split(rf"\n\s{{0,4}}(?:{others}):", response, maxsplit=1)[0]
    return own if own.strip() else response
