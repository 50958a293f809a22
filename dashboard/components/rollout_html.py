"""A rollout's texts as HTML, with its marks. All of its own text is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from cotgraph.dashboard.components.selection import Marks
from cotgraph.data.records import Part, Rollout, Step
from cotgraph.findings.evidence import Passage, around_step, around_text
from cotgraph.findings.phrases.corpus import CALL, KINDS_OF, RESPONSE, RESULT, text_of
from cotgraph.text import shorten

_TURNS = {"action": "Tool call", "result": "Tool result", "error": "Tool error", "user": "User"}
_ENDING = 320
_LONGEST_MARK = 600
_REACH = 200
_LONGEST_OPEN = 700
_CODE_LINE = re.compile(r"^(?:```|(?: {4}|\t)+\w|(?:def|import|class) \w)", re.MULTILINE)


class StepLook(NamedTuple):
    tip: str
    colour: str | None = None
    link: str | None = None
    is_tagged: bool = False


def passage(rollout: Rollout, steps: Sequence[Step], marks: Marks) -> str:
    """The first mark in its context; with none, how the rollout ends."""
    call = ""
    if marks.spans and marks.part in KINDS_OF:
        turn, found = _in_its_turn(rollout, marks)
        call = _call_before(rollout, turn)
    elif marks.spans:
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
    text = escape(_compact(before).lstrip()) + mark + escape(_compact(after).rstrip())
    is_code = marks.part in KINDS_OF or _is_code(before + found.text + after)
    return call + _box("passage", text, is_code=is_code)


def _in_its_turn(rollout: Rollout, marks: Marks) -> tuple[Part, Passage]:
    """The first mark in calls or results, with no text of the neighbouring ones."""
    start, end = marks.spans[0]
    turns = _offsets(rollout, marks.part)
    turn, (first, last) = next(each for each in turns.items() if start < each[1][1])
    return turn, around_text(text_of(rollout, marks.part)[first:last], start - first, end - first)


def _call_before(rollout: Rollout, turn: Part) -> str:
    """The call that a result answers. Several calls at once are answered in their order."""
    calls = list(rollout.whole_texts(*KINDS_OF[CALL]).items())
    results = list(rollout.whole_texts(*KINDS_OF[RESULT]))
    if turn not in results or len(calls) != len(results):
        return ""
    return _box("note", f"The result of: {escape(shorten(calls[results.index(turn)][1], 200))}")


def _is_code(text: str) -> bool:
    return len(_CODE_LINE.findall(text)) >= 2


def _box(kind: str, content: str, *, is_code: bool = False) -> str:
    return f'<div class="cot {kind}{" code" if is_code else ""}">{content}</div>'


def _compact(text: str) -> str:
    return re.sub(r"\n\s*\n", "\n", text)


def has_own_response(rollout: Rollout) -> bool:
    """Where a rollout has no reasoning, its response stands in for that."""
    return bool(rollout.response.strip()) and rollout.response != rollout.reasoning


def response(rollout: Rollout, marks: Marks) -> str:
    spans = marks.spans if marks.part == RESPONSE else ()
    text = _marked(rollout.response, 0, len(rollout.response), spans).strip()
    return _box("reply", text, is_code=_is_code(rollout.response))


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
        piece = _step(content, look, turn, is_marked=index == marks.step)
        if turn and len(content) > _LONGEST_OPEN:
            is_open = index == marks.step or (bool(marks.spans) and "<mark>" in content)
            piece = _folded(piece, turn, rollout.whole_texts(turn.kind)[turn], is_open=is_open)
        pieces += [between, piece]
        position = step.end
        follows_turn = turn is not None
    pieces.append(_marked(text, position, len(text), spans))
    return _box("trace turns" if turns else "trace", "".join(pieces).strip())


def _whole_turns(rollout: Rollout, marks: Marks) -> dict[Part | None, str]:
    """Marks in calls or results are offsets into them joined, as `text_of` gives them."""
    found: dict[Part | None, str] = {
        part: escape(text) for part, text in rollout.whole_texts("user").items() if part.whole
    }
    for name in KINDS_OF:
        joined = text_of(rollout, name)
        spans = marks.spans if marks.part == name else ()
        for part, (start, end) in _offsets(rollout, name).items():
            found[part] = _marked(joined, start, end, spans)
    return found


def _offsets(rollout: Rollout, name: str) -> dict[Part, tuple[int, int]]:
    """Where each call, or each result, lies in what `text_of` joins."""
    found = {}
    start = 0
    for part, text in rollout.whole_texts(*KINDS_OF[name]).items():
        found[part] = (start, start + len(text))
        start += len(text) + len("\n\n")
    return found


def _folded(piece: str, turn: Part, text: str, *, is_open: bool) -> str:
    summary = f"{_TURNS[turn.kind]} of {len(text):,} characters: {shorten(text, 110)}"
    opening = "<details open>" if is_open else "<details>"
    return f"{opening}<summary>{escape(summary)}</summary>{piece}</details>"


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
