"""Providers' replies as they were logged, and the prompts of their requests."""

from collections.abc import Iterator, Mapping
from typing import Any

from cotgraph.ingest.read.columns import TEXT_FIELDS, renamed
from cotgraph.ingest.read.entries import Context, Entry, Record, from_reply
from cotgraph.ingest.read.formats.messages import decoded, messages_in
from cotgraph.ingest.read.formats.transcripts import prompt_of, read_transcript, system_of
from cotgraph.llm.replies import Reply, is_reply, parse_message, parse_replies

_HOLDERS = ("response", "completion", "reply", "result", "output", "body", "raw_response")
# What a provider's reply says about itself is either parsed, or noise as a property.
_ENVELOPE = {
    *("id", "object", "created", "created_at", "completed_at", "choices", "usage", "provider"),
    *("type", "role", "content", "message", "thinking", "stop_sequence", "done", "context"),
    *("finish_reason", "status", "reasoning", "response", "background", "store", "truncation"),
    *("total_duration", "load_duration", "prompt_eval_duration", "eval_duration", "error"),
    *("prompt_eval_count", "eval_count", "parallel_tool_calls", "tool_choice", "text"),
    *("modelVersion", "responseId", "createTime", "stopReason"),
}


def holds_reply(record: Record) -> bool:
    return is_reply(record) or _holder(record) is not None


def read_reply(place: str, record: Record, context: Context) -> Iterator[Entry]:
    """A provider's reply, alone or beside fields of the user's own. Each choice is a rollout."""
    holder = _holder(record)
    body = record[holder] if holder else record
    fields = renamed({k: v for k, v in record.items() if k != holder}, context.columns)
    prompt = prompt_text(fields.get("prompt")) or _requested(record, holder)
    fields = {
        name: value
        for name, value in fields.items()
        if not isinstance(value, list | dict) and (holder or name not in _ENVELOPE)
    }
    replies = parse_replies(body)
    turns = _turns_of(body)
    first = replies[0]
    if (
        len(replies) == 1
        and isinstance(first, Reply)
        and any(each.calls for each in messages_in(turns))
    ):
        own = {"model": body.get("model"), **fields, "prompt": prompt, "reply_id": body.get("id")}
        if first.truncated:
            own["truncated"] = True
        yield read_transcript(place, own | {"messages": turns}, "messages")
        return
    for number, reply in enumerate(replies):
        # Some servers give every reply the same id, so it only helps to tell rollouts apart.
        own = {**fields, "prompt": prompt, "reply_id": body.get("id")}
        if len(replies) > 1:
            own["choice"] = number
            own["id"] = None if own.get("id") is None else f"{own['id']}/{number}"
        yield from_reply(place, reply, own)


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and "content" in value


def read_message(place: str, message: Record, fields: Record) -> Entry:
    reason = message.get("finish_reason") or fields.get("finish_reason")
    others = {name: value for name, value in fields.items() if name not in TEXT_FIELDS}
    return from_reply(place, parse_message(message, reason, fields.get("model")), others)


def with_plain_prompt(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, with a prompt that was a list of messages as text."""
    if isinstance(fields.get("prompt"), list):
        return {**fields, "prompt": prompt_text(fields["prompt"])}
    return fields


def request_prompt(request: object) -> str | None:
    """The prompt of a request to any provider."""
    if not isinstance(request, Mapping):
        return None
    names = ("messages", "input", "prompt", "contents")
    asked = next((request[name] for name in names if request.get(name)), None)
    if isinstance(asked, str):
        asked = [{"role": "user", "content": asked}]
    if not isinstance(asked, list):
        return None
    system = system_of(request) or system_of({"system": request.get("instructions")})
    turns = [{"role": "user", "content": each} if _is_bare(each) else each for each in asked]
    return prompt_of([*system, *messages_in(turns)])


def _is_bare(turn: object) -> bool:
    return isinstance(decoded(turn), str)


def prompt_text(prompt: object) -> str | None:
    """Messages as one text. A lone message is its own text; several are headed by their roles."""
    if not isinstance(prompt, list):
        return prompt if isinstance(prompt, str) else None
    if len(prompt) == 1 and isinstance(chat := decoded(prompt[0]), list):
        prompt = chat
    if all(isinstance(part, str) for part in prompt):
        return "\n\n".join(prompt) or None
    return prompt_of(messages_in(prompt))


def _requested(record: Record, holder: str | None) -> str | None:
    """The prompt of the request that was logged beside a reply, under whatever name."""
    others = (value for name, value in record.items() if name != holder)
    return next(filter(None, map(request_prompt, [record.get("request"), record, *others])), None)


def _turns_of(body: Record) -> object:
    """A reply as a list of messages, which can hold tool calls."""
    output = body.get("output")
    holders = [*(body.get("choices") or body.get("candidates") or ()), output]
    inner = (
        each.get("message") or each.get("content") for each in holders if isinstance(each, Mapping)
    )
    return output if isinstance(output, list) else [next(inner, body)]


def _holder(record: Record) -> str | None:
    for key in _HOLDERS:
        body = record.get(key)
        if isinstance(body, Mapping) and (is_reply(body) or body.get("error")):
            return key
    return None
