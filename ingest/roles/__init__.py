"""What a cluster does, by rule: restate the prompt, state an answer, or check earlier work."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from cotgraph.data.arrays import Ints, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.ingest.language.claims import Claim, claim

ROLES = ("answer", "check", "restatement", "other")
ANSWER_SLOTS = ("result", "option")
_CLOSING_STEPS = 2

_ANSWER = regex.compile(
    r"""\\boxed
    | (?i:\b(?:answer|output|respond\ with)\b)
      (?i:\ (?:is|would|should|must|might|could|be|seems|to|probably|likely|indeed|option|just))*+
      (?: [\s:=*"$(]*+ (?:-?\d|[A-H]\b(?!\ \p{Ll}{4})|(?i:yes|no)\b) | (?<!choices?)\**:[\s*]*+\w )
    | (?i:\b(?:go|going|stick|sticking)\ with|\bchoose|\bleaning\ towards?)\ (?i:option\ )?\(?[A-H]\b
    | \b[A-H]\)?\ (?:is|must\ be|would\ be|seems)\ (?:the\ )?(?:correct|right|best|answer)\b
      (?:\ (?:answer|one|choice|option))?[.!]
    """,
    regex.VERBOSE,
)
_CHECK = regex.compile(
    r"\b(?:(?:double[- ]?|re-?|sanity[- ])?check(?:ing)?|verif(?:y|ying|ication)|confirm(?:ing)?"
    r"|make sure|re-?(?:read|examine|compute|calculate|consider))\b",
    regex.IGNORECASE,
)
_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\p{L}+|\d+")
_FRAMING = frozenset(
    [
        "we",
        "i",
        "know",
        "that",
        "given",
        "the",
        "a",
        "an",
        "is",
        "are",
        "to",
        "of",
        "so",
        "and",
        "have",
        "need",
        "find",
        "want",
        "question",
        "problem",
        "says",
        "states",
        "asks",
        "asking",
        "user",
        "option",
        "first",
        "also",
        "step",
        "let",
        "s",
    ]
)


def cluster_roles(rollouts: Sequence[Rollout], steps: Steps, paths: RaggedArray) -> list[str]:
    """The role that most of each cluster's steps have."""
    prompts = {
        pair for prompt in {r.prompt or "" for r in rollouts} for pair in _word_pairs(prompt)
    }
    of_text = np.array([_text_role(text, prompts) for text in steps.texts], np.int64)
    of_step = of_text[steps.wordings.items]
    of_step[_closing_statements(rollouts, steps)] = ROLES.index("answer")
    votes = np.zeros((int(paths.items.max(initial=-1)) + 1, len(ROLES)), np.int64)
    np.add.at(votes, (paths.items, of_step), 1)
    return [ROLES[role] for role in votes.argmax(axis=1)]


def states_answer(text: str) -> bool:
    return bool(_ANSWER.search(text))


def answer_facts(answer: str | None) -> Claim:
    """What a step must claim to mention this answer; empty if it is neither number nor option."""
    return frozenset(fact for fact in claim(answer or "") if fact[0] in ANSWER_SLOTS)


def _text_role(text: str, prompts: set[tuple[str, str]]) -> int:
    pairs = _word_pairs(text)
    if len(pairs) >= 2 and sum(pair in prompts for pair in pairs) >= 0.75 * len(pairs):
        return ROLES.index("restatement")
    if states_answer(text):
        return ROLES.index("answer")
    return ROLES.index("check" if _CHECK.search(text) else "other")


def _word_pairs(text: str) -> list[tuple[str, str]]:
    words = _TOKEN.findall(text.casefold().lstrip("0123456789.) -*#"))
    return list(pairwise(word for word in words if word not in _FRAMING))


def _closing_statements(rollouts: Sequence[Rollout], steps: Steps) -> Ints:
    """Steps such as "So she uses 21 flowers.": at a rollout's end, and holding its own answer."""
    found = []
    for ordinal, rollout in enumerate(rollouts):
        stated = answer_facts(rollout.answer)
        first, end = steps.wordings.bounds[ordinal : ordinal + 2]
        for at in range(max(first, end - _CLOSING_STEPS), end if stated else 0):
            if stated <= claim(steps.texts[steps.wordings.items[at]]):
                found.append(at)
    return np.array(found, np.int64)
