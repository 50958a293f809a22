"""Messages of every provider and harness, in one form: who speaks, what they call, and what came back."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from cotgraph.ingest.read.entries import Record
from cotgraph.llm.replies import content_of, content_text, item_parts

_ROLES = {
    "human": "user",
    "gpt": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "bot": "assistant",
}
_ROLES |= {"agent": "assistant"}
_ROLES |= dict.fromkeys(
    ["function", "observation", "environment", "ipython", "tool_response"], "tool"
)


class Call(NamedTuple):
    id: object
    tool: str
    arguments: object


class Result(NamedTuple):
    id: object
    tool: str | None
    text: str
    failed: bool


@dataclass
class Message:
    role: str
    body: dict[str, Any]
    """What `parse_message` reads the reasoning and the text from."""
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    @property
    def text(self) -> str:
        return content_text(content_of(self.body))


def is_message(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    item = str(value.get("type")).endswith(("_call", "_call_output")) or "summary" in value
    return (
        item
        or any(isinstance(value.get(name), str) for name in ("role", "from"))
        or {"action", "observation"} <= value.keys()
    )


def messages_in(given: object) -> list[Message]:
    """The items of the Responses API that make one turn become one message."""
    found: list[Message] = []
    for item in _objects(given):
        for message in _messages(item):
            last = found[-1] if found else None
            piece = "type" in item and item["type"] != "message" and "role" not in item
            unfinished = last and last.role == message.role == "assistant" and last.body.get("open")
            if last and unfinished:
                last.body["content"] += message.body["content"] if piece else _as_parts(message)
                last.calls += message.calls
            else:
                message.body["open"] = piece and message.role == "assistant"
                found.append(message)
    return found


def _messages(item: Record) -> Iterator[Message]:
    kind, role = (
        str(item.get("type") or ""),
        normalize("NFKC", str(item.get("role") or item.get("from") or "")).strip(" .:").lower(),
    )
    if not role and kind.endswith("_call_output"):
        yield Message(
            "tool", {}, [], [Result(item.get("call_id"), None, _text(item.get("output")), False)]
        )
    elif not role and kind.endswith("_call"):
        name = item.get("name") or kind.removesuffix("_call")
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        yield Message(
            "assistant", {"content": []}, [Call(item.get("call_id"), str(name), arguments)]
        )
    elif not role and kind == "reasoning":
        yield Message("assistant", {"content": item_parts(item)})
    elif not role and "observation" in item:  # A step of SWE-agent's trajectory.
        yield from _messages({**item, "role": "assistant"})
        yield Message("tool", {}, [], [Result(None, None, _text(item["observation"]), False)])
    else:
        yield _message(item, _ROLES.get(role, role or "user"))


def _message(item: Record, role: str) -> Message:
    content = content_of(item)
    message, parts = (
        Message(role, dict(item)),
        _objects(content if isinstance(content, list) else None),
    )
    if role == "tool" or item.get("message_type") == "observation":
        error = item.get("error")
        text = _text(
            error.get("message") if isinstance(error, Mapping) else error or content_of(item)
        )
        failed = bool(error or item.get("is_error") or item.get("status") == "error")
        named = item.get("name") or item.get("function")
        message.role, message.results = (
            "tool",
            [Result(item.get("tool_call_id"), named, text, failed)],
        )
    if results := [result for part in parts if (result := _result(part))]:
        message.results = results
    given = [*_objects(item.get("tool_calls")), *_objects([item.get("function_call")]), *parts]
    message.calls = [
        call for at, each in enumerate(given) if (call := _call(each, at < len(given) - len(parts)))
    ]
    if role == "assistant" and isinstance(action := item.get("action"), str):
        # SWE-agent keeps a turn's thought and its command apart, beside a text that has both.
        message.body["content"] = item.get("thought") or ""
        tool, rest, *_ = [*action.split(maxsplit=1), "", ""]
        message.calls = message.calls or [Call(None, tool, rest)] * bool(tool)
    return message


def _call(given: Record, listed: bool) -> Call | None:
    """A call in `tool_calls`, or a part of a message that is one."""
    inner = next(
        (
            given[name]
            for name in ("function", "functionCall", "function_call", "toolUse")
            if given.get(name)
        ),
        None,
    )
    if not (listed or inner or str(given.get("type")).endswith(("tool_use", "tool_call"))):
        return None
    own = inner if isinstance(inner, Mapping) else given
    name = own.get("name") or (inner if isinstance(inner, str) else "tool")
    arguments = next(
        (own[key] for key in ("arguments", "args", "input") if own.get(key) is not None), None
    )
    return Call(given.get("id") or own.get("id") or own.get("toolUseId"), str(name), arguments)


def _result(part: Record) -> Result | None:
    inner = next(
        (
            part[name]
            for name in ("functionResponse", "function_response", "toolResult")
            if part.get(name)
        ),
        None,
    )
    if not (isinstance(inner, Mapping) or str(part.get("type")).endswith("tool_result")):
        return None
    own = inner if isinstance(inner, Mapping) else part
    failed = bool(own.get("is_error") or own.get("status") == "error")
    key = own.get("tool_use_id") or own.get("toolUseId") or own.get("id")
    return Result(key, own.get("name"), _text(own.get("response", own.get("content"))), failed)


def _as_parts(message: Message) -> list[Any]:
    content = content_of(message.body)
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _text(value: object) -> str:
    return content_text(value) or (
        "" if value in (None, "", []) else json.dumps(value, ensure_ascii=False, default=str)
    )


def _objects(value: object) -> list[Record]:
    """The objects of a list. Some harnesses write a list, or each of its objects, as JSON text."""
    items = decoded(value)
    return (
        [each for each in map(decoded, items) if isinstance(each, Mapping)]
        if isinstance(items, list)
        else []
    )


def decoded(value: object) -> object:
    if isinstance(value, str) and value.startswith(('[{"', '{"', "{\n", "{}", "[\n")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
