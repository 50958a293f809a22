"""Claude Code's logs, an event a line. A session is one rollout."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cotgraph.ingest.read.entries import BadRecordError, Entry, Record, Refusal, failed
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import at

_NOT_A_MODEL = "<synthetic>"
"""The model of the notices that Claude Code itself writes in the assistant's place."""


def is_event(record: object) -> bool:
    """Whether this is one of the events that hold a message."""
    return (
        isinstance(record, Mapping)
        and record.get("type") in ("user", "assistant")
        and ("sessionId" in record or "session_id" in record)
        and isinstance(record.get("message"), Mapping)
    )


def read_events(events: Iterable[tuple[str, object] | Refusal]) -> Iterator[Entry]:
    sessions: dict[str, list[tuple[str, Record]]] = {}
    for event in events:
        if isinstance(event, Refusal):
            yield event
        elif isinstance(record := event[1], Mapping) and is_event(record):
            session = str(record.get("sessionId") or record.get("session_id"))
            sessions.setdefault(session, []).append((event[0], record))
    for session, placed in sessions.items():
        place = placed[0][0]
        try:
            yield _read_session(place, session, [record for _, record in placed])
        except BadRecordError:
            yield failed(place, "the session has no reply of a model")


def _read_session(place: str, session: str, events: list[Record]) -> Entry:
    """Events are taken in the order of the file, as parallel calls make their links a tree."""
    own = [
        each for each in events if not (each.get("isSidechain") or each.get("parent_tool_use_id"))
    ]
    messages: list[dict[str, Any]] = []
    seen = set()
    for event in own or events:
        message = {**event["message"], "role": event["type"]}
        is_repeated = event.get("uuid") is not None and str(event["uuid"]) in seen
        seen.add(str(event.get("uuid")))
        if is_repeated or event.get("isMeta") or message.get("model") == _NOT_A_MODEL:
            continue
        if messages and _continues(messages[-1], message):
            message["content"] = messages.pop()["content"] + message["content"]
        messages.append(message)
    models = [at(each, "model") for each in messages if each["role"] == "assistant"]
    fields = {"model": models[-1] if models else None, "session_id": session}
    return from_harness(place, list(messages), fields, {})


def _continues(before: Record, message: Record) -> bool:
    """Each block of a reply is an event of its own, under the reply's id."""
    has_blocks = all(isinstance(each.get("content"), list) for each in (before, message))
    return has_blocks and message.get("id") is not None and message["id"] == before.get("id")
