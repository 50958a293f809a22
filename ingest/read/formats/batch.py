"""Batch files of OpenAI and Anthropic: requests in one file, and replies in another."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from cotgraph.ingest.read.entries import BatchRequest, Context, Entry, Record, Row, from_reply
from cotgraph.ingest.read.formats import chat
from cotgraph.ingest.read.scalars import typed
from cotgraph.llm.replies import FailedCall, failed_call


def is_line(record: Record) -> bool:
    holders = ("body", "params", "response", "result", "error")
    return "custom_id" in record and any(isinstance(record.get(key), Mapping) for key in holders)


def read_line(place: str, record: Record, context: Context) -> Iterator[Entry]:
    custom_id = str(record["custom_id"])
    outcome = record.get("response") or record.get("result")
    if not isinstance(outcome, Mapping):
        if record.get("error"):
            yield from_reply(place, failed_call(record["error"]), {})
        else:
            yield BatchRequest(
                custom_id, chat.request_prompt(record.get("body") or record.get("params"))
            )
        return
    body = outcome.get("body") or outcome.get("message") or outcome
    if failure := _failure(record, outcome, body):
        yield from_reply(place, failure, {})
        return
    others = {name: value for name, value in record.items() if name not in ("id", "result")}
    for entry in chat.read_reply(place, {**others, "response": body}, context):
        yield replace(entry, request=custom_id) if isinstance(entry, Row) else entry


def _failure(record: Record, outcome: Record, body: object) -> FailedCall | None:
    status = typed(str(outcome.get("status_code") or 200))
    error = record.get("error") or (body.get("error") if isinstance(body, Mapping) else None)
    if not error and status == 200 and chat.holds_reply({"response": body}):
        return None
    failure = failed_call(error or outcome.get("type") or "the line holds no reply")
    return replace(failure, code=status) if isinstance(status, int) and status != 200 else failure
