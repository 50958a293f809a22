"""A transcript as one rollout: every turn's reasoning and text, each call, and what came back."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cotgraph.data.records import Part, PartKind
from cotgraph.ingest.read import nested
from cotgraph.ingest.read.columns import TEXT_FIELDS
from cotgraph.ingest.read.entries import BadRecordError, Entry, Record, Row, from_reply
from cotgraph.ingest.read.formats.messages import (
    Call,
    Message,
    ToolResult,
    decoded,
    is_message,
    messages_in,
)
from cotgraph.ingest.read.scalars import whole_characters
from cotgraph.llm.replies import Reply, is_cut_off, parse_message
from cotgraph.text import shorten

_NAMES = (
    "messages",
    "conversation",
    "conversations",
    "traj",
    "history",
    "trajectory",
    "transcript",
    "contents",
)
_SYSTEM_NAMES = ("system", "systemInstruction", "system_instruction")
_LONGEST_CALL = 300
_LONGEST_ACCOUNT = 200
_ERROR = re.compile(
    r"""(?:\W{0,3}|\{\s*["'])(?i:error|exception|traceback|failed|fatal|invalid)\b"""
    r"""(?!["']: ?(?:null|None|false|""))"""
    r"|[^\n]{0,120}?(?:[a-z](?:Error|Exception)\b|unexpected keyword argument|missing \d+ required"
    r"|not found\b|[Nn]o such file|[Pp]ermission denied)"
)


def transcript_key(fields: Record) -> str | None:
    """The field that holds a list of messages with the assistant's turns."""
    for name in TEXT_FIELDS:
        own = fields.get(name)
        if isinstance(own, list) and own and all(map(is_message, own)):
            found = messages_in(own)
            # A list of nothing but assistants' texts is a list of generations.
            if len(found) == 1 or any(each.role != "assistant" or each.calls for each in found):
                return name
    if any(fields.get(name) is not None for name in TEXT_FIELDS):
        return None
    lists = {name: decoded(fields.get(name)) for name in _NAMES}
    return next(
        (
            name
            for name, own in lists.items()
            if isinstance(own, list) and any(map(is_message, own))
        ),
        None,
    )


def from_harness(
    place: str, messages: Sequence[Record], fields: Record, scores: Record, start: int = 0
) -> Entry:
    """The rollout of a harness's messages, which its reader has put in the form of OpenAI's chat.

    The first `start` messages are the prompt, whoever seems to speak them. A `response` among the
    fields is what the agent submitted.
    """
    scores = {name: value for name, value in scores.items() if value is not None}
    entry = read_transcript(
        place, {**fields, **scores, "messages": list(messages)}, "messages", start
    )
    if not isinstance(entry, Row):
        return entry
    response = fields.get("response") or entry.fields["response"]
    return replace(entry, fields={**entry.fields, "response": response}, scores=tuple(scores))


def read_transcript(place: str, fields: Record, key: str, start: int = 0) -> Entry:
    """The prompt is what came before the assistant's first turn, from message `start` on."""
    messages = messages_in(fields[key])
    given = len(messages_in(fields[key][:start])) if start else 0
    turns = [at for at, each in enumerate(messages) if each.role == "assistant" and at >= given]
    if not turns:
        raise BadRecordError("is a transcript with no assistant turn.")
    left_out = (key, *TEXT_FIELDS, *_NAMES, *_SYSTEM_NAMES)
    others = {name: value for name, value in fields.items() if name not in left_out}
    others["prompt"] = fields.get("prompt") or prompt_of(
        [*system_of(fields), *messages[: turns[0]]]
    )
    ending = messages[turns[-1]]
    reason = ending.body.get("finish_reason") or fields.get("finish_reason")
    if reason is None and is_cut_off(ending.body.get("stop_reason")):
        reason = ending.body["stop_reason"]
    replies = {at: parse_message(messages[at].body, None, fields.get("model")) for at in turns[:-1]}
    last = replies[turns[-1]] = parse_message(ending.body, reason, fields.get("model"))
    if len(turns) == 1 and not ending.calls:
        return from_reply(place, last, others)
    layout = _Layout()
    for at in range(turns[0], len(messages)):
        layout.add(messages[at], replies.get(at))
    kinds = {reply.properties.get("reasoning_kind") for reply in replies.values()}
    properties = {"turns": len(turns), "reasoning_kind": "summary" if "summary" in kinds else None}
    # Words that come with a call lead up to it, and are no answer.
    response = "" if ending.calls else last.response
    whole = Reply("\n\n".join(layout.pieces), response, last.truncated)
    entry = from_reply(place, whole, properties | others)
    if isinstance(entry, Row):
        return replace(entry, exact=True, parts=tuple(layout.parts), results=tuple(layout.results))
    return entry


def system_of(request: Record) -> list[Message]:
    """The system prompt that a request holds beside its messages, as a list of one or none."""
    holders = (request, request.get("config"))
    given = (nested.at(holder, name) for holder in holders for name in _SYSTEM_NAMES)
    system = next(filter(None, given), None)
    if system is None:
        return []
    return [Message("system", dict(system) if isinstance(system, Mapping) else {"content": system})]


def prompt_of(messages: Sequence[Message]) -> str | None:
    """Messages as one text. A lone message is its own text; several are headed by their roles."""
    said = [(each.role, each.text) for each in messages if each.text]
    if len(said) == 1:
        return said[0][1]
    return "\n\n".join(f"{role}: {text}" for role, text in said) or None


class _Layout:
    """The turns of a transcript as pieces of one text, with the part that each piece is."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.parts: list[Part] = []
        self.results: list[str] = []
        self._turn = 0
        self._waiting: list[Call] = []

    def add(self, message: Message, reply: Reply | None) -> None:
        """`reply` is what the message says, if it is the assistant's."""
        if reply:
            self._turn += 1
            self._waiting = list(message.calls)
            for text in dict.fromkeys([reply.reasoning, reply.response]):
                self._add_piece(text, "text")
            for call in message.calls:
                self._add_call(call)
        elif message.results:
            for result in message.results:
                self._add_result(result)
        elif self._waiting:
            # Some harnesses hand a command's output back as the user's words.
            self._add_result(ToolResult(None, None, message.text, None))
        elif message.text.strip():
            said = shorten(message.text, _LONGEST_ACCOUNT)
            speaker = message.role.capitalize()
            whole = f"{speaker}: {message.text}" if _is_cut(message.text, _LONGEST_ACCOUNT) else ""
            self._add_piece(f"{speaker}: {said}", "user", whole=whole)

    def _add_call(self, call: Call) -> None:
        arguments = _arguments(call, _as_json)
        whole = ""
        if _is_cut(arguments, _LONGEST_CALL):
            whole = f"{call.tool}({_arguments(call, _unescaped)})"
        text = f"{call.tool}({shorten(arguments, _LONGEST_CALL)})"
        self._add_piece(text, "action", call.tool, whole)

    def _add_result(self, result: ToolResult) -> None:
        tool = _answered(result, self._waiting)
        account = shorten(result.text[:2000], _LONGEST_ACCOUNT) or "nothing"
        if result.failed or (result.failed is None and _ERROR.match(result.text)):
            self._add_piece(f"{tool} failed: {account}", "error", tool)
        else:
            self._add_piece(f"{tool} returned: {account}", "result", tool)
        self.results.append(whole_characters(result.text))

    def _add_piece(self, given: str, kind: PartKind, tool: str = "", whole: str = "") -> None:
        if text := whole_characters(given).strip():
            start = self.parts[-1].end + 2 if self.parts else 0
            self.pieces.append(text)
            end = start + len(text)
            self.parts.append(
                Part(start, end, kind, self._turn, whole_characters(tool), whole_characters(whole))
            )


def _answered(result: ToolResult, waiting: list[Call]) -> str:
    """The tool whose call a result answers: by its id, else by its name, else the oldest."""
    fits = [call for call in waiting if result.id and call.id == result.id]
    fits = fits or [call for call in waiting if result.tool in (None, call.tool)]
    if fits:
        waiting.remove(fits[0])
    return fits[0].tool if fits else str(result.tool or "tool")


def _is_cut(text: str, width: int) -> bool:
    return len(" ".join(text.split())) > width


def _arguments(call: Call, written: Callable[[object], str]) -> str:
    arguments = decoded(call.arguments)
    if not isinstance(arguments, Mapping):
        return str(arguments or "")
    return ", ".join(
        f"{name}={written(value)}" for name, value in arguments.items() if value is not None
    )


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _unescaped(value: object) -> str:
    """In JSON, the `\\n` of a line break would join the word after it, and hide it from a search."""
    if isinstance(value, Mapping):
        members = (f'"{name}": {_unescaped(each)}' for name, each in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_unescaped, value)) + "]"
    return f'"{value}"' if isinstance(value, str) else _as_json(value)
