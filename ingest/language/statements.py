"""Where a response states an answer: a box, "Answer:", "the answer is" and their like."""

import re
from collections import deque
from typing import NamedTuple

from cotgraph.ingest.language.values import DECIMAL, LONGEST_ANSWER

MOST_STATEMENTS = 30
"""Only the last few can win, and a looping model writes thousands."""

_BOX = re.compile(r"\\(?:boxed|fbox)(?: ?\{| (?=[0-9A-Z]))")
_BRACE = re.compile(r"\\.|[{}]")
_MARK = re.compile(
    r"(?P<tag><answer>)"
    r"|(?P<label>\banswer[*_\"' ]{0,4}[:：=]|答案[:：是为]"
    r"|(?:^|(?<=[#*]))[ ]{0,3}(?:final )?answer[*_ ]{0,4}$"
    rf"|^####(?= ?-?\$?{DECIMAL} ?$))"
    r"|\b(?:answer(?: to (?:the|this|your) \w{1,12})?|(?:correct|best|right) (?:option|choice))"
    r"[*_]{0,2} (?:is|(?:would|should|must|will) be)\b[*_ ]{0,3}:?",
    re.IGNORECASE | re.MULTILINE,
)
_LEAD_IN = re.compile(r"(?:\n *[-*] |[\s:#>]|\*\*(?=\s)|```\w*)*")
_DISPLAY = re.compile(r"\\\[.*?\\\]|\$\$.*?\$\$", re.DOTALL)
_DOUBT = re.compile(r"\b(?:if|whether|wrong|incorrect|previous|initial)\b[\w ]{0,12}$", re.I)


class Statement(NamedTuple):
    start: int
    text: str
    boxed: bool = False
    labelled: bool = False


def last_first(response: str) -> list[Statement]:
    """The response's statements of an answer, from the last to the first."""
    marks = deque(_MARK.finditer(response), maxlen=MOST_STATEMENTS)
    found = [_statement(response, mark) for mark in marks if not _doubted(response, mark)]
    return sorted(boxes(response) + [each for each in found if each.text], reverse=True)


def boxes(response: str) -> list[Statement]:
    """The content of each `\\boxed{}` that is closed and not empty, in order."""
    found = [
        Statement(box.start(), _content(response, box), boxed=True)
        for box in deque(_BOX.finditer(response), maxlen=MOST_STATEMENTS)
    ]
    return [box for box in found if box.text]


def _content(response: str, box: re.Match[str]) -> str:
    text = response[box.end() : box.end() + LONGEST_ANSWER]
    if not box[0].endswith("{"):
        return re.split(r"[\s$]", text, maxsplit=1)[0]
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return text[: brace.start()].strip()
    return ""


def _doubted(response: str, mark: re.Match[str]) -> bool:
    before = response[max(0, mark.start() - 24) : mark.start()]
    return not mark["tag"] and not mark["label"] and bool(_DOUBT.search(before))


def _statement(response: str, mark: re.Match[str]) -> Statement:
    text = response[mark.end() : mark.end() + LONGEST_ANSWER]
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    if display := _DISPLAY.match(text):
        text = " ".join(display[0].split())
    line, _, rest = text.partition("</answer>")[0].partition("\n")
    if line.rstrip("* ").endswith(":"):
        line += " " + " ".join(rest.strip().partition("\n\n")[0].split())
    if response[mark.start() - 1 : mark.start()] == '"':
        line = re.split(r'(?<=.)"|,\s|\}\s*$', line, maxsplit=1)[0]  # A value in JSON.
    before = response[max(0, mark.start() - 12) : mark.start()]
    # "Let me check the answer:" introduces working, where "Final answer:" declares a result.
    passing = re.search(r"\b(?:the|an|my|our|this|to|your) $", before, re.IGNORECASE)
    labelled = bool(mark["tag"] or (mark["label"] and not passing))
    if passing and mark["label"] and len(line.split()) > 3:
        line = ""
    return Statement(mark.start(), line.strip(), labelled=labelled)
