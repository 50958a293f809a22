"""What a question asks beyond a value: a bound, a form, or that an expression be worked out."""

import re
from functools import lru_cache

from cotgraph.ingest.language import values

_ASKS_FOR_BOUND = {
    "no less than": re.compile(
        r"\b(?:least|minim(?:um|al)|smallest|fewest|lower bound)\b|至少|最少|最小"
    ),
    "at most": re.compile(
        r"\b(?:most|maxim(?:um|al)|largest|greatest|upper bound)\b|至多|最多|最大"
    ),
}
_ASKS_FOR_FORM = re.compile(
    r"\b(?:expand(?:ed)?|expansion|multiply out|factor(?:ed|i[sz]e|i[sz]ation)?)\b", re.IGNORECASE
)
_BRACKETED_SUM = re.compile(r"(?<![a-z]{2})\([^()]+[-+][^()]+\)")
_TASK = re.compile(
    r"\b(?i:what is|find|compute|calculate|evaluate|determine|simplify|reduce|expand|factor\w*)"
    r"(?: [a-z]{2,}(?![^ :])){0,6}:? (.{1,200}?)(?= ?\?|[.,](?: |$)| [a-z]{2,} |$)"
)


def without_asked_bound(answer: str, question: str) -> str:
    """To "What is the smallest number of moves?", `a minimum of 7` says 7."""
    for bound, asks in _ASKS_FOR_BOUND.items():
        if answer.lower().startswith(f"{bound} ") and asks.search(_asking(question).lower()):
            return answer[len(bound) + 1 :]
    return answer


def asks_for(expression: str, question: str) -> bool:
    """Whether the question asks for the value of this very expression."""
    return _compact(expression) in _tasks(question)


@lru_cache(maxsize=100)
def _tasks(question: str) -> frozenset[str]:
    lines = map(values.unmarked, re.split(r"(?<![:\n])\n", question))
    return frozenset(_compact(task) for line in lines for task in _TASK.findall(line.strip()))


def leaves_undone(answer: str, expected: str, question: str) -> bool:
    """Whether an answer repeats what it was to work out, or is not expanded or factored as asked."""
    if _compact(answer) == _compact(expected):
        return False
    is_plain_number = re.fullmatch(rf"-?{values.DECIMAL}", answer)
    if not is_plain_number and asks_for(answer, question):
        return True
    if not _ASKS_FOR_FORM.search(question) or "/" in answer + expected:
        return False
    return bool(_BRACKETED_SUM.search(answer)) != bool(_BRACKETED_SUM.search(expected))


def _asking(question: str) -> str:
    """The sentences that ask. "Each has at least 2" is a premise, and asks for no bound."""
    sentences = re.split(r"(?<=[.?!])\s+|(?<=[。？])|\n", question)
    asks = re.compile(r"[?？]|\b(?:find|determine|compute|give|calculate)\b|求", re.IGNORECASE)
    return " ".join(filter(asks.search, sentences))


def _compact(expression: str) -> str:
    text = re.sub(r"\\frac\{(\w+)\}\{(\w+)\}", r"\1/\2", expression)
    text = re.sub(r"\\times|\\cdot|[×·]", "*", text)
    return re.sub(r"[\s{}]|\*(?= ?[^ 0-9])", "", text)
