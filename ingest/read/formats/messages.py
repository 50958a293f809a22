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
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "gpt", "model", "ai", "bot", "agent"], "assistant"),
    **dict.fromkeys(
        ["tool", "function", "observation", "environment", "ipython", "tool_response"], "tool"
    ),
}
_CALLS_OF_CLIENT = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "tool_call",
)
"""Any other call of the Responses API is to a hosted tool, and brings its own result."""


class Call(NamedTuple):
    id: object
    tool: str
    arguments: object


class ToolResult(NamedTuple):
    id: object
    tool: str | None
    text: str
    failed: bool | None
    """None where only its text can tell."""


@dataclass
class Message:
    role: str
    body: dict[str, Any]
    """What `parse_message` reads the reasoning and the text from."""
    calls: list[Call] = field(default_factory=list)
    results: list[ToolResult] = field(default_factory=list)

    @property
    def text(self) -> str:
        return content_text(content_of(self.body))


def role_of(item: Record) -> str | None:
    """Who speaks. A name that other records use too counts only if it holds a known role."""
    named = item.get("role") or item.get("from")
    if isinstance(named, str):
        role = normalize("NFKC", named).strip(" .:").lower()
        return role if role == "developer" else _ROLES.get(role, role)
    if any(name in item for name in ("content", "message", "text")):
        others = (item.get(name) for name in ("speaker", "sender", "author", "source", "type"))
        roles = (_ROLES.get(each.lower()) for each in others if isinstance(each, str))
        return next(filter(None, roles), None)
    return None


def is_message(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    is_item = str(value.get("type")).endswith(("_call", "_call_output")) or "summary" in value
    return is_item or role_of(value) is not None or {"action", "observation"} <= value.keys()


def messages_in(given: object) -> list[Message]:
    """The items of the Responses API that make one turn become one message."""
    found: list[Message] = []
    turn_is_open = False
    for item in _objects(given):
        is_piece = item.get("type") not in (None, "message") and role_of(item) is None
        for message in _messages(item):
            if turn_is_open and message.role == "assistant":
                found[-1].body["content"] += _as_parts(message)
                found[-1].calls += message.calls
            else:
                turn_is_open = is_piece and message.role == "assistant"
                if turn_is_open:
                    message.body["content"] = list(_as_parts(message))
                found.append(message)
    return found


def _messages(item: Record) -> Iterator[Message]:
    kind = str(item.get("type") or "")
    role = role_of(item)
    if role:
        yield from _turn(item, role)
    elif kind.endswith("_call_output"):
        yield _result_message(
            ToolResult(item.get("call_id"), None, _text(item.get("output")), None)
        )
    elif kind.endswith("_call"):
        yield from _call_item(item, kind)
    elif kind == "reasoning":
        yield Message("assistant", {"content": item_parts(item)})
    elif "observation" in item:  # A step of SWE-agent's trajectory.
        yield from _turn(item, "assistant")
        yield _result_message(ToolResult(None, None, _text(item["observation"]), None))
    else:
        yield from _turn(item, "user")


def _call_item(item: Record, kind: str) -> Iterator[Message]:
    name = str(item.get("name") or kind.removesuffix("_call"))
    arguments = _first(item, "arguments", "input", "action", "code", "queries")
    yield Message("assistant", {"content": []}, [Call(item.get("call_id"), name, arguments)])
    if kind not in _CALLS_OF_CLIENT:
        output = _text(_first(item, "error", "output", "outputs", "results"))
        failed = bool(item.get("error")) or item.get("status") == "failed"
        yield _result_message(ToolResult(None, name, output, failed))


def _turn(item: Record, role: str) -> Iterator[Message]:
    """A turn in which a hosted tool ran is the turn before it, its result, and the turn after."""
    body = dict(item)
    if content_of(body) is None and isinstance(body.get("message"), str):
        body["content"] = body["message"]
    content = content_of(body)
    if not isinstance(content, list):
        yield _message(body, role)
        return
    parts = [_plain_part(part) for part in _objects(content)]
    start = 0
    for end, part in enumerate(parts if role == "assistant" else [], 1):
        if result := _result(part) or _hosted_result(part):
            if any(_result(each) is None for each in parts[start:end]):
                yield _message({"content": parts[start:end]}, role)
            yield _result_message(result)
            start = end
    if start == 0 and not parts:
        yield _message(body, role)
    else:
        yield _message({**body, "content": parts[start:]}, role)


def _plain_part(part: Record) -> Record:
    """OpenTelemetry keeps the text of every part under `content`."""
    if part.get("type") in ("text", "reasoning", "thinking") and isinstance(
        part.get("content"), str
    ):
        return {"value": part["content"], **part}
    return part


def _message(item: Record, role: str) -> Message:
    content = content_of(item)
    parts = _objects(content) if isinstance(content, list) else []
    message = Message(role, dict(item))
    if role == "tool" or item.get("message_type") == "observation":
        message.role = "tool"
        message.results = [_whole_result(item)]
    if role != "assistant" and (results := [result for part in parts if (result := _result(part))]):
        message.results = results
    listed = [*_objects(item.get("tool_calls")), *_objects([item.get("function_call")])]
    message.calls = [_call(each) for each in [*listed, *filter(_is_call, parts)]]
    if role == "assistant" and isinstance(action := item.get("action"), str):
        # SWE-agent keeps a turn's thought and its command apart, beside a text that has both.
        message.body["content"] = item.get("thought") or ""
        if not message.calls and (words := action.split(maxsplit=1)):
            message.calls = [Call(None, words[0], "".join(words[1:]))]
    return message


def _inner_call(given: Record) -> object:
    return _first(given, "function", "functionCall", "function_call", "toolUse")


def _is_call(part: Record) -> bool:
    return bool(_inner_call(part)) or str(part.get("type")).endswith(("tool_use", "tool_call"))


def _call(given: Record) -> Call:
    """A call in `tool_calls`, or a part of a message that is one."""
    inner = _inner_call(given)
    own = inner if isinstance(inner, Mapping) else given
    name = own.get("name") or (inner if isinstance(inner, str) else "tool")
    arguments = _first(own, "arguments", "args", "input")
    return Call(given.get("id") or own.get("id") or own.get("toolUseId"), str(name), arguments)


def _whole_result(item: Record) -> ToolResult:
    """The result that a tool's message is."""
    error = item.get("error")
    cause = error.get("message") if isinstance(error, Mapping) else error
    text = _text(cause if cause and isinstance(cause, str) else content_of(item))
    tool = item.get("name") or item.get("function")
    return ToolResult(item.get("tool_call_id"), tool, text, _failed(item))


def _result(part: Record) -> ToolResult | None:
    """The result that a part of a message is, if it is one."""
    inner = _first(part, "functionResponse", "function_response", "toolResult")
    is_result = str(part.get("type")).endswith(("tool_result", "tool_call_response"))
    if not (is_result or isinstance(inner, Mapping)):
        return None
    own = inner if isinstance(inner, Mapping) else part
    output = _first(own, "response", "content", "result")
    # Anthropic's hosted tools tell of a failure inside the result.
    failed = _failed(own) or (_failed(output) if isinstance(output, Mapping) else None)
    key = _first(own, "tool_use_id", "toolUseId", "id")
    return ToolResult(key, own.get("name"), _text(output), failed)


def _hosted_result(part: Record) -> ToolResult | None:
    """Inspect keeps a hosted tool's call and its result in one part."""
    if part.get("type") == "tool_use" and "result" in part:
        return ToolResult(part.get("id"), None, _text(part["result"]), _failed(part))
    return None


def _failed(result: Record) -> bool | None:
    status = next(
        (result[n] for n in ("exit_code", "returncode", "return_code") if n in result), None
    )
    if isinstance(status, int):
        return status != 0
    says_so = result.get("error") or result.get("is_error") or result.get("error_code")
    return True if says_so or result.get("status") == "error" else None


def _result_message(result: ToolResult) -> Message:
    return Message("tool", {}, [], [result])


def _first(item: Record, *names: str) -> Any:
    return next((item[name] for name in names if item.get(name)), None)


def _as_parts(message: Message) -> list[Any]:
    content = content_of(message.body)
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _text(value: object) -> str:
    if value in (None, "", []):
        return ""
    return content_text(value) or json.dumps(value, ensure_ascii=False, default=str)


def _objects(value: object) -> list[Record]:
    """The objects of a list. Some harnesses write a list, or each of its objects, as JSON text."""
    items = decoded(value)
    if not isinstance(items, list):
        return []
    return [each for each in map(decoded, items) if isinstance(each, Mapping)]


def decoded(value: object) -> object:
    if isinstance(value, str) and value.startswith(('[{"', '{"', "{\n", "{}", "[\n")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
