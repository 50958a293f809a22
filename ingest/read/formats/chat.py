"""Providers' replies as they were logged, and chat transcripts."""

from collections.abc import Iterator, Mapping
from typing import Any

from cotgraph.ingest.read.columns import TEXT_FIELDS, renamed
from cotgraph.ingest.read.entries import BadRecordError, Context, Entry, Record, from_reply
from cotgraph.llm.replies import content_text, is_reply, parse_message, parse_replies

_HOLDERS = ("response", "completion", "reply", "result", "output", "body", "raw_response")
_TRANSCRIPTS = ("messages", "conversation", "conversations")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}
# What a provider's reply says about itself is either parsed, or noise as a property.
_ENVELOPE = {
    *("id", "object", "created", "created_at", "completed_at", "choices", "usage", "provider"),
    *("type", "role", "content", "message", "thinking", "stop_sequence", "done", "context"),
    *("finish_reason", "status", "reasoning", "response", "background", "store", "truncation"),
    *("total_duration", "load_duration", "prompt_eval_duration", "eval_duration", "error"),
    *("prompt_eval_count", "eval_count", "parallel_tool_calls", "tool_choice", "text"),
}


def holds_reply(record: Record) -> bool:
    return is_reply(record) or _holder(record) is not None


def read_reply(place: str, record: Record, context: Context) -> Iterator[Entry]:
    """A provider's reply, alone or beside fields of the user's own. Each choice is a rollout."""
    holder = _holder(record)
    body = record[holder] if holder else record
    fields = renamed({k: v for k, v in record.items() if k != holder}, context.columns)
    prompt = prompt_text(fields.get("prompt")) or request_prompt(record.get("request") or record)
    fields = {
        name: value
        for name, value in fields.items()
        if not isinstance(value, list | dict) and (holder or name not in _ENVELOPE)
    }
    replies = parse_replies(body)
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
    return from_reply(place, parse_message(message, reason), others)


def transcript_key(fields: Record) -> str | None:
    return next((key for key in _TRANSCRIPTS if isinstance(fields.get(key), list)), None)


def read_transcript(place: str, fields: Record) -> Entry:
    """The last assistant turn is the rollout, and all before it the prompt."""
    key = transcript_key(fields)
    turns = _turns(fields[key] if key else [])
    replies = [number for number, turn in enumerate(turns) if turn["role"] == "assistant"]
    if not replies:
        raise BadRecordError("is a transcript with no assistant turn.")
    others = {name: value for name, value in fields.items() if name != key}
    others["prompt"] = fields.get("prompt") or prompt_text(turns[: replies[-1]])
    return read_message(place, turns[replies[-1]], others)


def with_plain_prompt(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, with a prompt that was a list of messages as text."""
    if isinstance(fields.get("prompt"), list):
        return {**fields, "prompt": prompt_text(fields["prompt"])}
    return fields


def request_prompt(request: object) -> str | None:
    """The prompt of a request to any provider."""
    if not isinstance(request, Mapping):
        return None
    asked = request.get("messages") or request.get("input") or request.get("prompt")
    turns = [{"role": "user", "content": asked}] if isinstance(asked, str) else _turns(asked)
    system = request.get("system") or request.get("instructions")
    return prompt_text([{"role": "system", "content": system}, *turns] if turns else [])


def prompt_text(prompt: object) -> str | None:
    """Messages as one text. A lone message is its own text; several are headed by their roles."""
    if not isinstance(prompt, list):
        return prompt if isinstance(prompt, str) else None
    if all(isinstance(part, str) for part in prompt):
        return "\n\n".join(prompt) or None
    said = [(turn["role"], content_text(turn["content"])) for turn in _turns(prompt)]
    said = [(role, text) for role, text in said if text]
    if len(said) == 1:
        return said[0][1]
    return "\n\n".join(f"{role}: {text}" for role, text in said) or None


def _turns(messages: object) -> list[Record]:
    turns: list[Record] = []
    for turn in messages if isinstance(messages, list) else []:
        if isinstance(turn, Mapping):
            role = str(turn.get("role") or turn.get("from") or "user").lower()
            content = turn.get("content", turn.get("value"))
            turns.append({**turn, "role": _ROLES.get(role, role), "content": content})
    return turns


def _holder(record: Record) -> str | None:
    for key in _HOLDERS:
        body = record.get(key)
        if isinstance(body, Mapping) and (is_reply(body) or body.get("error")):
            return key
    return None
