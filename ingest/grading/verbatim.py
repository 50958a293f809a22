"""Whether a response ends by giving the expected answer letter for letter, whatever that holds."""

import re
from collections import deque

from cotgraph.ingest.language import statements
from cotgraph.ingest.language.statements import CLOSING_TAG, MOST_STATEMENTS, OPENING_TAG

_OPENING = re.compile(
    rf"(?P<tag>{OPENING_TAG})|(?P<box>\\boxed\{{)|(?P<json>\"(?:final_)?answer\": ?\")"
    r"|(?P<label>(?:^|(?<=[.#*] )|(?<=\*\*))(?:final )?answer\**:)"
    r"|(?P<sentence>(?:^|(?<=[.!] ))(?:(?:so|thus|therefore|hence),? )?"
    r"the (?:final |correct )?answer is:?(?=\s))",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPPING = r"(?:\s|\*\*|```\w*\n|[`$]|\\[()\[\]]){0,12}?"
_END_OF_SENTENCE = re.compile(rf"{_WRAPPING}(?:\.?{_WRAPPING}\Z|\.\**\s|\n\n)")
_CLOSINGS = {
    "tag": re.compile(rf"{_WRAPPING}(?:{CLOSING_TAG})", re.IGNORECASE),
    "box": re.compile(r"\s{0,12}\}"),
    "json": re.compile(r'"\s{0,12}\}'),
    "label": _END_OF_SENTENCE,
    "sentence": _END_OF_SENTENCE,
}
_LEADING = re.compile(r"\s|\*\*|```\w*\n|[`$]|\\[(\[]")


def rule(response: str, expected: str) -> str | None:
    """The way in which the response gives the expected answer as its last, if it does."""
    expected = expected.strip()
    if not expected or expected not in response:
        return None
    if response.strip() == expected:
        return "whole"
    for opening in deque(_OPENING.finditer(response), maxlen=MOST_STATEMENTS):
        kind = str(opening.lastgroup)
        start = opening.end()
        while not response.startswith(expected, start) and start < opening.end() + 20:
            wrapping = _LEADING.match(response, start)
            start = wrapping.end() if wrapping else len(response) + 20
        if not response.startswith(expected, start):
            continue
        closing = _CLOSINGS[kind].match(response, start + len(expected))
        if not closing or statements.last_first(response[closing.end() :]):
            continue
        if statements.is_taken_back(response[closing.end() :]):
            continue
        earlier = (
            statements.boxes(response[: opening.start()] + r"\boxed{_}") if kind == "box" else []
        )
        if not earlier or earlier[-1].text == "_":  # Else it is one of several boxes in a list.
            return kind
    return None
