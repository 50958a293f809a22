"""A transcript as one rollout: every turn's reasoning and text, each call, and what came back."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cotgraph.data.records import Part
from cotgraph.ingest.read.columns import TEXT_FIELDS
from cotgraph.ingest.read.entries import BadRecordError, Entry, Record, Row, from_reply
from cotgraph.ingest.read.formats.messages import (
    Call,
    Message,
    Result,
    decoded,
    is_message,
    messages_in,
)
from cotgraph.ingest.read.scalars import whole_characters
from cotgraph.llm.replies import Reply, parse_message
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
_LONGEST_CALL, _LONGEST_ACCOUNT = 300, 200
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


def read_transcript(place: str, fields: Record, key: str) -> Entry:
    """The prompt is what came before the assistant's first turn."""
    messages = messages_in(fields[key])
    turns = [at for at, message in enumerate(messages) if message.role == "assistant"]
    if not turns:
        raise BadRecordError("is a transcript with no assistant turn.")
    others = {
        name: value for name, value in fields.items() if name not in (key, *TEXT_FIELDS, *_NAMES)
    }
    system = [Message("system", {"content": others.pop("system")})] if others.get("system") else []
    others["prompt"] = fields.get("prompt") or prompt_of([*system, *messages[: turns[0]]])
    reason = messages[turns[-1]].body.get("finish_reason") or fields.get("finish_reason")
    replies = {
        at: parse_message(
            messages[at].body, reason if at == turns[-1] else None, fields.get("model")
        )
        for at in turns
    }
    last = replies[turns[-1]]
    if len(turns) == 1 and not messages[turns[0]].calls:
        return from_reply(place, last, others)
    text, parts, results = _laid_out(
        messages[turns[0] :], [replies.get(at) for at in range(turns[0], len(messages))]
    )
    kinds = {reply.properties.get("reasoning_kind") for reply in replies.values()}
    properties = {"turns": len(turns), "reasoning_kind": "summary" if "summary" in kinds else None}
    # Words that come with a call lead up to it, and are no answer.
    response = "" if messages[turns[-1]].calls else last.response
    entry = from_reply(place, Reply(text, response, last.truncated), properties | others)
    if isinstance(entry, Row):
        return replace(entry, exact=True, parts=parts, results=results)
    return entry


def prompt_of(messages: Sequence[Message]) -> str | None:
    """Messages as one text. A lone message is its own text; several are headed by their roles."""
    said = [(each.role, each.text) for each in messages if each.text]
    return (
        said[0][1]
        if len(said) == 1
        else "\n\n".join(f"{role}: {text}" for role, text in said) or None
    )


def _laid_out(
    messages: Sequence[Message], replies: Sequence[Reply | None]
) -> tuple[str, tuple[Part, ...], tuple[str, ...]]:
    pieces, parts, start = [], [], 0
    results: list[str] = []
    for given, part in _pieces(messages, replies, results):
        if text := whole_characters(given).strip():
            pieces.append(text)
            parts.append(
                part._replace(start=start, end=start + len(text), tool=whole_characters(part.tool))
            )
            start += len(text) + 2
    return "\n\n".join(pieces), tuple(parts), tuple(results)


def _pieces(
    messages: Sequence[Message], replies: Sequence[Reply | None], whole: list[str]
) -> Iterator[tuple[str, Part]]:
    turn, waiting = 0, list[Call]()
    for message, reply in zip(messages, replies, strict=True):
        if reply:
            turn, waiting = turn + 1, list(message.calls)
            for text in dict.fromkeys([reply.reasoning, reply.response]):
                yield text, Part(0, 0, "text", turn)
            yield from (
                (_call_text(call), Part(0, 0, "action", turn, call.tool)) for call in message.calls
            )
        # Some harnesses hand a command's output back as the user's words.
        results = message.results or [Result(None, None, message.text, False)] * (
            not reply and bool(waiting)
        )
        for result in results:
            tool = _answered(result, waiting)
            failed = result.failed or bool(_ERROR.match(result.text))
            text = (
                f"{tool} {'failed' if failed else 'returned'}: "
                f"{shorten(result.text[:2000], _LONGEST_ACCOUNT) or 'nothing'}"
            )
            whole.append(whole_characters(result.text))
            yield text, Part(0, 0, "error" if failed else "result", turn, tool)
        if not (reply or results) and message.text.strip():
            yield (
                f"{message.role.capitalize()}: {shorten(message.text, _LONGEST_ACCOUNT)}",
                Part(0, 0, "user", turn),
            )


def _answered(result: Result, waiting: list[Call]) -> str:
    """The tool whose call a result answers: by its id, else by its name, else the oldest."""
    fits = [call for call in waiting if result.id and call.id == result.id]
    fits = fits or [call for call in waiting if result.tool in (None, call.tool)]
    if fits:
        waiting.remove(fits[0])
    return fits[0].tool if fits else str(result.tool or "tool")


def _call_text(call: Call) -> str:
    arguments = decoded(call.arguments)
    if isinstance(arguments, Mapping):
        given = {name: value for name, value in arguments.items() if value is not None}
        arguments = ", ".join(
            f"{name}={json.dumps(value, ensure_ascii=False, default=str)}"
            for name, value in given.items()
        )
    return f"{call.tool}({shorten(str(arguments or ''), _LONGEST_CALL)})"
