"""Telling a record's format by its shape, and handing it to that format's reader."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cotgraph.ingest.read.columns import TEXT_FIELDS, field_columns, renamed
from cotgraph.ingest.read.entries import (
    RESAMPLED,
    BadRecordError,
    Context,
    Entry,
    Record,
    Refusal,
    Row,
    failed,
    invalid,
)
from cotgraph.ingest.read.formats import (
    authors,
    batch,
    chat,
    claude_code,
    evalscope,
    exports,
    generations,
    harbor,
    inspect_log,
    lm_eval,
    mini_swe,
    opentelemetry,
    tables,
    tau,
    transcripts,
    verifiers,
)
from cotgraph.ingest.read.formats.hints import no_text
from cotgraph.ingest.read.formats.messages import decoded, is_message, role_of
from cotgraph.ingest.read.scores import named_score

_WRAPPED = ("rollouts", "data", "rows", "records", "results", "samples", "items")
_OPENING_EVENTS = 30
"""A log of events may open with some that hold no message."""
_CONVERSATION = re.compile(
    r"(?:conversation|conv|chat|dialog(?:ue)?|session|thread|trace|episode|run|rollout|sample|task"
    r"|problem|trial|seed)(?:[ _]?(?:id|index|idx))?",
    re.IGNORECASE,
)


def read_records(
    found: tables.Found, columns: Mapping[str, str], path: Path | None = None
) -> Iterator[Entry]:
    """The entries of all the records of one file. In a log, several records make one rollout."""
    context = Context(columns, path)
    opening = list(islice(found, _OPENING_EVENTS))
    records = [item[1] for item in opening if not isinstance(item, Refusal)]
    found = chain(opening, found)
    if not _names_text(context):
        if any(map(claude_code.is_event, records)):
            yield from claude_code.read_events(found)
            return
        if records and _opens_conversation(records[0]):
            found = _conversations(found)
    for item in found:
        if isinstance(item, Refusal):
            yield item
        else:
            yield from read_record(*item, context)


def read_record(place: str, record: object, context: Context) -> Iterator[Entry]:
    """The entries of one record, whatever its format."""
    try:
        if isinstance(record, list) and record and all(map(is_message, record)):
            record = {"messages": record}
        if not isinstance(record, Mapping):
            raise BadRecordError('is not an object with fields, such as {"reasoning": "..."}.')
        yield from _by_shape(place, {str(name): value for name, value in record.items()}, context)
    except BadRecordError as error:
        yield invalid(place, error)


def _names_text(context: Context) -> bool:
    return any(context.columns.get(name) for name in TEXT_FIELDS)


def _opens_conversation(record: object) -> bool:
    """A row of the user's own may have a role too, but it keeps its text under another name."""
    if not isinstance(record, Mapping) or role_of(record) not in ("system", "developer", "user"):
        return False
    filled = [str(name) for name, value in record.items() if value is not None]
    has_content = any(name in filled for name in ("content", "parts", "value", "message"))
    has_reply = "messages" in filled or not field_columns(filled, {}).keys().isdisjoint(TEXT_FIELDS)
    return has_content and not has_reply


def _conversations(found: tables.Found) -> tables.Found:
    """A record for each conversation, in a file with a message in each record."""
    conversations: dict[str, list[tuple[str, dict[str, Any]]]] = {}
    for item in found:
        if isinstance(item, Refusal) or not isinstance(message := item[1], Mapping):
            yield item
            continue
        shared = {name: message[name] for name in message if _CONVERSATION.fullmatch(str(name))}
        earlier = conversations.setdefault(repr(shared), [])
        messages = earlier[-1][1]["messages"] if earlier else []
        starts_anew = role_of(message) == "system" and any(
            role_of(each) == "assistant" for each in messages
        )
        if not earlier or (starts_anew and not shared):
            earlier.append((item[0], {**shared, "messages": []}))
        earlier[-1][1]["messages"].append(message)
    yield from chain.from_iterable(conversations.values())


def _by_shape(place: str, record: Record, context: Context) -> Iterator[Entry]:
    if exports.is_export(record) and context.columns.keys() <= {"checkpoint"}:
        yield exports.read_line(place, record)
    elif _names_text(context):
        yield from _fields(place, record, context)
    elif batch.is_line(record):
        yield from batch.read_line(place, record, context)
    elif lm_eval.is_sample(record):
        yield from lm_eval.read_sample(place, record, context)
    elif authors.is_graph(record):
        yield from authors.read_graph(place, record)
    elif inspect_log.is_log(record):
        raise BadRecordError("is an Inspect log. Pass it as a .json or .eval file of its own.")
    elif harbor.is_trajectory(record):
        yield harbor.read_trajectory(place, record, context)
    elif verifiers.is_episode(record):
        yield from verifiers.read_episode(place, record)
    elif verifiers.is_result(record):
        yield from _verifiers_result(place, record, context)
    elif tau.is_results(record):
        yield from tau.read_results(place, record)
    elif evalscope.is_prediction(record):
        yield from evalscope.read_prediction(place, record, context)
    elif evalscope.is_review(record):
        yield evalscope.read_review(place, record, context)
    elif mini_swe.is_trajectory(record):
        yield mini_swe.read_trajectory(place, record)
    elif opentelemetry.is_span(record):
        yield from opentelemetry.read_span(place, record)
    elif chat.holds_reply(record):
        yield from chat.read_reply(place, record, context)
    else:
        yield from _fields(place, record, context)


def _verifiers_result(place: str, record: Record, context: Context) -> Iterator[Entry]:
    """The harness gives a reward of 0 to a rollout that crashed."""
    if error := record.get("error"):
        yield failed(place, error)
        return
    row, scores = verifiers.with_own_scores(record)
    columns = dict(context.columns)
    if row.get("answer") not in (None, "") and columns.keys().isdisjoint(["answer", "expected"]):
        columns["expected"] = "expected" if "expected" in row else "answer"
    if named_score(columns.get("correct", ""), scores):
        del columns["correct"]  # The score is to stay a property.
    for entry in _fields(place, row, replace(context, columns=columns)):
        yield replace(entry, scores=scores, renamed=True) if isinstance(entry, Row) else entry


def _fields(place: str, record: Record, context: Context) -> Iterator[Entry]:
    """A record of plain fields, a list of generations, a transcript, or a wrapper of records."""
    fields = chat.with_plain_prompt(renamed(record, context.columns))
    for name in TEXT_FIELDS:  # A table holds a transcript as JSON text.
        if isinstance(listed := decoded(fields.get(name)), list) and all(map(is_message, listed)):
            fields[name] = listed or fields[name]
    texts = [fields[name] for name in TEXT_FIELDS if fields.get(name) is not None]
    if authors.is_resample(record):
        yield Refusal(place, RESAMPLED)
    elif fields.get("finish_reason") == "error" or (record.get("error") and not any(texts)):
        yield failed(place, record.get("error") or "it ended in an error")
    elif key := transcripts.transcript_key(fields):
        yield transcripts.read_transcript(place, _of_agent(fields, key), key)
    elif any(isinstance(text, list) for text in texts):
        for where, each in generations.spread(place, fields):
            yield from read_record(where, each, Context({}))
    elif any(isinstance(text, Mapping) for text in texts) and chat.is_message(texts[-1]):
        yield chat.read_message(place, texts[-1], fields)
    elif texts:
        yield Row(place, fields)
    elif key := next((key for key in _WRAPPED if isinstance(record.get(key), list)), None):
        yield from _wrapped(place, record, key, context)
    elif any(name in fields for name in TEXT_FIELDS):
        raise BadRecordError("has neither reasoning nor a response.")
    elif record and all(isinstance(v, Mapping) and key.isdigit() for key, v in record.items()):
        for key, each in record.items():
            yield from read_record(f"{place}, item {key}", each, context)
    else:
        raise no_text(record)


def _of_agent(fields: Record, key: str) -> Record:
    """Beside a list of turns and a reward, `answer` is the data set's, and a task is a problem."""
    own = {**fields, key: mini_swe.with_commands(fields[key])}
    if own.get("expected") is None and (key in TEXT_FIELDS or "reward" in own):
        own["expected"] = own.pop("answer", None)
    tasks = [own[name] for name in ("task_id", "instance_id") if own.get(name) is not None]
    if tasks and own.get("problem") is None:
        domain = tau.domain_of(own[key])
        own["problem"] = f"{domain}-task-{tasks[0]}" if domain else f"task-{tasks[0]}"
    return own


def _wrapped(place: str, record: Record, key: str, context: Context) -> Iterator[Entry]:
    shared = {name: value for name, value in record.items() if name not in (*_WRAPPED, "id")}
    for number, item in enumerate(record[key], 1):
        merged = {**shared, **item} if isinstance(item, Mapping) else item
        yield from read_record(f"{place}, item {number}", merged, context)
