"""Telling a record's format by its shape, and handing it to that format's reader."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from cotgraph.data.records import Part
from cotgraph.ingest.read.columns import TEXT_FIELDS, no_text, renamed
from cotgraph.ingest.read.entries import (
    INVALID,
    RESAMPLED,
    BadRecordError,
    Context,
    Entry,
    Record,
    Refusal,
    Row,
    from_reply,
)
from cotgraph.ingest.read.formats import (
    authors,
    batch,
    chat,
    generations,
    inspect_log,
    lm_eval,
    tables,
    transcripts,
)
from cotgraph.ingest.read.formats.messages import decoded, is_message
from cotgraph.ingest.read.rollouts import LABELS
from cotgraph.ingest.read.scalars import whole_characters
from cotgraph.llm.replies import failed_call

_WRAPPED = ("rollouts", "data", "rows", "records", "results", "samples", "items")


def read_records(found: tables.Found, columns: Mapping[str, str]) -> Iterator[Entry]:
    context = Context(columns)
    for item in found:
        yield from [item] if isinstance(item, Refusal) else read_record(*item, context)


def read_record(place: str, record: object, context: Context) -> Iterator[Entry]:
    """The entries of one record, whatever its format."""
    try:
        if not isinstance(record, Mapping):
            raise BadRecordError('is not an object with fields, such as {"reasoning": "..."}.')
        yield from _by_shape(place, {str(name): value for name, value in record.items()}, context)
    except BadRecordError as error:
        yield Refusal(place, INVALID, str(error))


def _by_shape(place: str, record: Record, context: Context) -> Iterator[Entry]:
    if isinstance(record.get(LABELS), Mapping) and context.columns.keys() <= {"checkpoint"}:
        parts = _exported_parts(record)
        results = _exported_results(record, parts)
        yield Row(place, record, exact=True, graded=True, parts=parts, results=results)
    elif any(context.columns.get(name) for name in TEXT_FIELDS):
        yield from _fields(place, record, context)
    elif batch.is_line(record):
        yield from batch.read_line(place, record, context)
    elif lm_eval.is_sample(record):
        yield from lm_eval.read_sample(place, record, context)
    elif authors.is_graph(record):
        yield from authors.read_graph(place, record)
    elif inspect_log.is_log(record):
        raise BadRecordError("is an Inspect log. Pass it as a .json or .eval file of its own.")
    elif chat.holds_reply(record):
        yield from chat.read_reply(place, record, context)
    else:
        yield from _fields(place, record, context)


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
        yield from_reply(place, failed_call(record.get("error") or "it ended in an error"), {})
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
    elif len(record) and all(
        isinstance(each, Mapping) and key.isdigit() for key, each in record.items()
    ):
        for key, each in record.items():
            yield from read_record(f"{place}, item {key}", each, context)
    else:
        raise no_text(record)


def _of_agent(fields: Record, key: str) -> Record:
    """Beside a list of turns and a reward, `answer` is the data set's, and a task is a problem."""
    own = dict(fields)
    if own.get("expected") is None and (key in TEXT_FIELDS or "reward" in own):
        own["expected"], own["answer"] = own.get("answer"), None
    task = next(
        (own[name] for name in ("task_id", "instance_id") if own.get(name) is not None), None
    )
    return own | (
        {"problem": f"task-{task}"} if own.get("problem") is None and task is not None else {}
    )


def _exported_parts(record: Record) -> tuple[Part, ...]:
    try:
        parts = tuple(Part(*each) for each in json.loads(record[LABELS].get("parts") or "[]"))
        bounds = [
            0,
            *(bound for part in parts for bound in part[:2]),
            len(record.get("reasoning") or ""),
        ]
        if bounds == sorted(bounds):
            return parts
    except (TypeError, ValueError):
        pass
    raise BadRecordError(
        f"has parts under {LABELS} that do not fit its reasoning. Remove that key."
    )


def _exported_results(record: Record, parts: tuple[Part, ...]) -> tuple[str, ...]:
    results = record[LABELS].get("results") or []
    count = sum(part.kind in ("result", "error") for part in parts)
    is_texts = isinstance(results, list) and all(isinstance(text, str) for text in results)
    if not is_texts or len(results) not in (0, count):
        raise BadRecordError(
            f"has results under {LABELS} that do not fit its parts. Remove that key."
        )
    return tuple(map(whole_characters, results))


def _wrapped(place: str, record: Record, key: str, context: Context) -> Iterator[Entry]:
    shared: dict[str, Any] = {
        name: value for name, value in record.items() if name not in (*_WRAPPED, "id")
    }
    for number, item in enumerate(record[key], 1):
        merged = {**shared, **item} if isinstance(item, Mapping) else item
        yield from read_record(f"{place}, item {number}", merged, context)
