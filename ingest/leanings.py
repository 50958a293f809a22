"""The answer that each rollout has last put forward, at each step."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cotgraph.data.arrays import Leanings, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.data.spans import UNLABELLED, runs
from cotgraph.ingest.language import Prompts, answer_value, values
from cotgraph.ingest.steps import parts_of

_OWN_WORDS = ("text", "step")
_CLOSING_STEPS = 2


def put_forward(
    rollouts: Sequence[Rollout], steps: Steps, answers: Sequence[str | None]
) -> tuple[list[str], RaggedArray]:
    """The answers that steps put forward, and for each step the index of its own, or -1.

    A step puts an answer forward if it states one: "the answer is B", but not "maybe it is B",
    unless the reasoning ends on that.
    The graph's `answers` say what kind of value is asked for, and how each is spelled.
    """
    prompts = Prompts.of(rollout.prompt for rollout in rollouts)
    spelled = {answer_value(answer): answer for answer in dict.fromkeys(answers) if answer}
    kinds = Counter(_kind(answer_value(answer)) for answer in answers if answer)
    asked = {kinds.most_common(1)[0][0]} - {"words"} if kinds else {"option", "number"}
    found: dict[str, int] = {}
    of_text, firm = np.full(len(steps.texts), UNLABELLED), np.zeros(len(steps.texts), bool)
    for at, text in enumerate(steps.texts):
        value, stance = prompts.answer_in(text) or ("", None)
        if stance in ("asserts", "suggests") and (value in spelled or _kind(value) in asked):
            of_text[at] = found.setdefault(spelled.get(value, value), len(found))
            # A step that opens on "and" often goes on with a sentence that opened on "if".
            firm[at] = stance == "asserts" and not text.startswith("and ")
    stated = steps.wordings.map(of_text)
    closing = stated.places >= stated.lengths[stated.owners] - _CLOSING_STEPS
    stated.items[~(firm[steps.wordings.items] | closing)] = UNLABELLED
    quoted = [at for at, part in parts_of(rollouts, steps).items() if part.kind not in _OWN_WORDS]
    stated.items[quoted] = UNLABELLED
    return list(found), stated


def find_leanings(answers: list[str], stated: RaggedArray) -> Leanings:
    """A leaning holds until another replaces it."""
    return Leanings(answers, runs(stated))


def _kind(value: str) -> str:
    return (
        "option" if values.choice(value) else "words" if values.number(value) is None else "number"
    )
