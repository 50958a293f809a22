"""Whether a count in the words of the question is the whole of what was asked, or a part of it."""

import re

from cotgraph.ingest.language import values
from cotgraph.ingest.language.prompts import Prompts

_NEARBY = 400
"""Characters in which a sentence's start, its end or its heading is looked for."""
_LONGEST_WORKING = 5000

_SENTENCE_END = re.compile(r"[.!?][*)\"]*\s|\n|  ")
_AFTERTHOUGHT = re.compile(r"[,(:—]|\b(?:because|since)\b")
_HEADING = re.compile(r"([^\n.:]{3,80}):\**\s")
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|hmm|oops|mistake|error|forgot|missed|overlooked|wrong|incorrect"
    r"|correction|reconsider|re-?evaluate|re-?check)\b",
    re.IGNORECASE,
)
_OPERATOR = r"(?:[+*×/÷]|(?<=[\w)] )-|\\times|\\cdot|\bplus\b|\bminus\b|\btimes\b)"
_GLOSS = r"(?: [A-Za-z'’]+){0,6}(?: ?\([^()]{0,80}\))?"


def is_subtotal(prompts: Prompts, reasoning: str, start: int, end: int, until: int) -> bool:
    """Whether the count that `reasoning[start:end]` gives is only on the way to the answer.

    It is if the prompt gives it, or if the rest of its sentence narrows it ("On her mother's side,
    ..."). Unless the model has second thoughts before its next answer, which ends at `until`, it
    also is if its heading narrows it, or if the working goes on to compute with it.
    """
    step = reasoning[start:end]
    count = prompts.count_in(step)
    if count is None or count in prompts.quantities:
        return True
    before = reasoning[max(0, start - _NEARBY) : start]
    opening = _SENTENCE_END.split(before)[-1]
    rest = _SENTENCE_END.split(reasoning[end - 1 : end + _NEARBY], maxsplit=1)[0][1:]
    if prompts.narrowed_by(opening) or prompts.narrowed_by(_AFTERTHOUGHT.split(rest)[0]):
        return True
    working = reasoning[end : min(until, end + _LONGEST_WORKING)]
    if _SECOND_THOUGHT.search(working):
        return False
    headings = _HEADING.findall(before)
    if headings and prompts.narrowed_by(headings[-1]):
        return True
    return _computes_with(count.value, values.unmarked(working))


def _computes_with(value: str, working: str) -> bool:
    figure = rf"(?<![\d.]){re.escape(value)}(?!\.?\d)"
    return bool(re.search(rf"{figure}{_GLOSS} ?{_OPERATOR} ?\d|{_OPERATOR} ?{figure}", working))
