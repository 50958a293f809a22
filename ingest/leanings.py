"""The answer that each rollout has last put forward, at each step."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cotgraph.data.arrays import Leanings, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.data.spans import UNLABELLED, runs
from cotgraph.ingest.grading import same_answer
from cotgraph.ingest.language import Prompts, answer_value, values
from cotgraph.ingest.language.meaning import stated_answer
from cotgraph.ingest.language.subtotals import is_subtotal
from cotgraph.ingest.steps import parts_of

_OWN_WORDS = ("text", "step")
_CLOSING_STEPS = 2


def put_forward(
    rollouts: Sequence[Rollout], steps: Steps, answers: Sequence[str | None]
) -> tuple[list[str], RaggedArray]:
    """The answers that one problem's steps put forward, and for each step its own index, or -1.

    A step puts an answer forward if it states one: "the answer is B", but not "maybe it is B",
    unless the reasoning ends on that. A count in the words of the question is one too, unless it
    is a subtotal. The problem's `answers` say what kind of value is asked for, and how each is
    spelled. Values that grading finds equal are one answer.
    """
    prompts = Prompts.of(rollout.prompt for rollout in rollouts)
    known = _KnownAnswers(answers)
    of_text = np.full(len(steps.texts), UNLABELLED)
    firm = np.zeros(len(steps.texts), bool)
    is_count = np.zeros(len(steps.texts), bool)
    for at, text in enumerate(steps.texts):
        if answer := stated_answer(text):
            if answer.stance in ("asserts", "suggests"):
                of_text[at] = known.index(answer.value)
            # A step that opens on "and" often goes on with a sentence that opened on "if".
            firm[at] = answer.stance == "asserts" and not text.startswith("and ")
        elif count := prompts.count_in(text):
            of_text[at] = known.index(count.value)
            firm[at] = not text.startswith("and ")
            is_count[at] = True
    stated = steps.wordings.map(of_text)
    closing = stated.places >= stated.lengths[stated.owners] - _CLOSING_STEPS
    stated.items[~(firm[steps.wordings.items] | closing)] = UNLABELLED
    quoted = [at for at, part in parts_of(rollouts, steps).items() if part.kind not in _OWN_WORDS]
    stated.items[quoted] = UNLABELLED

    # From the end, so that each count is judged against the answer that follows it.
    following: dict[int, int] = {}
    for at in np.flatnonzero(stated.items != UNLABELLED)[::-1].tolist():
        owner = int(stated.owners[at])
        if is_count[steps.wordings.items[at]]:
            later = following.get(owner)
            if later is None:
                stands = closing[at] or known.spellings[stated.items[at]] == rollouts[owner].answer
            else:
                stands = stated.items[later] == stated.items[at]
            start = steps.starts.items[at]
            end = steps.ends.items[at]
            reasoning = rollouts[owner].reasoning
            until = len(reasoning) if later is None else steps.ends.items[later]
            if not stands and is_subtotal(prompts, reasoning, start, end, until):
                stated.items[at] = UNLABELLED
                continue
        following[owner] = at
    return known.spellings, stated


def find_leanings(answers: list[str], stated: RaggedArray) -> Leanings:
    """A leaning holds until another replaces it."""
    return Leanings(answers, runs(stated))


class _KnownAnswers:
    """Numbers the values that steps put forward, with one number for equal values."""

    def __init__(self, answers: Sequence[str | None]) -> None:
        counts = Counter(filter(None, answers))
        self._given = {answer_value(answer): answer for answer in counts}
        kinds = Counter(map(_kind, counts.elements()))
        self._asked = {kinds.most_common(1)[0][0]} if kinds else {"option", "number"}
        self._indices: dict[str, int] = {}
        self.spellings: list[str] = []

    def index(self, written: str) -> int:
        """-1 for a value that is no answer to this problem."""
        if written not in self._indices:
            spelling = self._spelling(written)
            if spelling is not None and spelling not in self.spellings:
                self.spellings.append(spelling)
            self._indices[written] = self.spellings.index(spelling) if spelling else UNLABELLED
        return self._indices[written]

    def _spelling(self, written: str) -> str | None:
        value = answer_value(written)
        if value in self._given:
            return self._given[value]
        kind = _kind(written)
        for other in [*self._given.values(), *self.spellings]:
            if _kind(other) == kind and same_answer(written, other):
                return other
        if kind == "words" or kind not in self._asked:
            return None
        return written if written.endswith("%") else value


def _kind(answer: str) -> str:
    value = answer_value(answer)
    if values.choice(value):
        return "option"
    return "words" if values.number(value) is None else "number"
