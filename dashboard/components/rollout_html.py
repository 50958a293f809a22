"""A rollout's texts as HTML, with its marks. All of its own text is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from cotgraph.dashboard.components.selection import Marks
from cotgraph.data.records import Part, Rollout, Step
from cotgraph.findings.evidence import Passage, around_step, around_text
from cotgraph.findings.phrases.corpus import KINDS_OF, RESPONSE, text_of

_TURNS = {"action": "Tool call", "result": "Tool result", "error": "Tool error", "user": "User"}
_ENDING = 320
_LONGEST_MARK = 600
_REACH = 200


class StepLook(NamedTuple):
    tip: str
    colour: str | None = None
    link: str | None = None
    is_tagged: bool = False


def passage(rollout: Rollout, steps: Sequence[Step], marks: Marks) -> str:
    """The first mark in its context; with none, how the rollout ends."""
    if marks.spans:
        found = around_text(text_of(rollout, marks.part), *marks.spans[0])
    elif marks.step is not None:
        found = around_step(rollout.reasoning, steps, marks.step)
    else:
        found = Passage((rollout.response or rollout.reasoning)[-_ENDING:], "", "")
    before = found.before[-_ENDING:].rpartition("\t\n")[2]
    after = found.after[:_REACH].partition("\t\n")[0]
    if len(found.text) > _LONGEST_MARK:
        found = found._replace(text=f"{found.text[:_LONGEST_MARK]}…")
    if len(before) >= _REACH:
        before = re.sub(r"^\S{0,20}\s+|^", "…", before, count=1)
    if len(after) >= _REACH:
        after = re.sub(r"\s+\S{0,20}$|$", "…", after, count=1)
    mark = f"<mark>{escape(found.text)}</mark>" if found.text else ""
    return escape(_compact(before).lstrip()) + mark + escape(_compact(after).rstrip())


def _compact(text: str) -> str:
    return re.sub(r"\n\s*\n", "\n", text)


def has_own_response(rollout: Rollout) -> bool:
    """Where a rollout has no reasoning, its response stands in for that."""
    return bool(rollout.response.strip()) and rollout.response != rollout.reasoning


def response(rollout: Rollout, marks: Marks) -> str:
    spans = marks.spans if marks.part == RESPONSE else ()
    return _marked(rollout.response, 0, len(rollout.response), spans).strip()


def reasoning(
    rollout: Rollout, steps: Sequence[Step], looks: Sequence[StepLook], marks: Marks
) -> str:
    """Each step as it looks. An agent's turns are blocks, and are whole."""
    text = rollout.reasoning
    in_response = marks.part == RESPONSE and has_own_response(rollout)
    spans = () if marks.part in KINDS_OF or in_response else marks.spans
    whole = _whole_turns(rollout, marks)
    turns = [part for part in rollout.parts if part.kind in _TURNS]
    pieces = []
    position = 0
    follows_turn = False
    for index, (step, look) in enumerate(zip(steps, looks, strict=True)):
        turn = next((each for each in turns if each.start <= step.start < each.end), None)
        content = whole.get(turn) or _marked(text, step.start, step.end, spans)
        between = _marked(text, position, step.start, spans)
        if (turn or follows_turn) and not between.strip():
            between = ""
        pieces += [between, _step(content, look, turn, is_marked=index == marks.step)]
        position = step.end
        follows_turn = turn is not None
    pieces.append(_marked(text, position, len(text), spans))
    return "".join(pieces).strip()


def _whole_turns(rollout: Rollout, marks: Marks) -> dict[Part | None, str]:
    """Marks in calls or results are offsets into them joined, as `text_of` gives them."""
    found: dict[Part | None, str] = {
        part: escape(text) for part, text in rollout.whole_texts("user").items() if part.whole
    }
    for name, kinds in KINDS_OF.items():
        joined = text_of(rollout, name)
        spans = marks.spans if marks.part == name else ()
        start = 0
        for part, text in rollout.whole_texts(*kinds).items():
            found[part] = _marked(joined, start, start + len(text), spans)
            start += len(text) + len("\n\n")
    return found


def _step(content: str, look: StepLook, turn: Part | None, *, is_marked: bool) -> str:
    classes = ["step"]
    attributes = f' title="{escape(look.tip)}"'
    if is_marked:
        classes.append("marked")
    if look.is_tagged:
        classes.append("tagged")
    if turn:
        classes.append("turn")
        attributes += f' data-turn="{_TURNS[turn.kind]}"'
    if look.colour:
        attributes += f' style="background:{look.colour}40"'
    if look.link:
        attributes += f' href="{escape(look.link)}"'
    tag = "a" if look.link else "span"
    return f'<{tag} class="{" ".join(classes)}"{attributes}>{content}</{tag}>'


def _marked(text: str, start: int, end: int, spans: Iterable[tuple[int, int]]) -> str:
    """A stretch of a text, with what lies in any of the spans marked. They are in order."""
    pieces = []
    for first, last in spans:
        low = max(first, start)
        high = min(last, end)
        if low < high:
            pieces.append(f"{escape(text[start:low])}<mark>{escape(text[low:high])}</mark>")
            start = high
    return "".join(pieces) + escape(text[start:end])
