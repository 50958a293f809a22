"""A row as a checked Rollout: its text split, and its values storable."""

from collections import defaultdict

from cotgraph.data.records import FIELDS, STORED_NAMES, Rollout, Scalar
from cotgraph.data.settings import MAX_ROLLOUT_CHARACTERS
from cotgraph.ingest.language import json_replies, phrases, statements
from cotgraph.ingest.read.columns import plain_name
from cotgraph.ingest.read.entries import BadRecordError, Record, Row
from cotgraph.ingest.read.scalars import as_truth, field_text, is_nested, scalar, whole_characters
from cotgraph.llm.markers import open_tag, split_text, without_end_tokens
from cotgraph.llm.replies import Reply, is_cut_off, parse_text

LABELS = "cotgraph"
"""The key under which an export keeps a rollout's labels."""

READ_FIELDS = tuple(name for name in FIELDS if name != "checkpoint")
"""The fields that a row settles. Its checkpoint is a property until all rows are read."""

Remarks = defaultdict[str, set[str]]
"""For each kind of change that the user should hear of, the names that it touched."""


def to_rollout(row: Row, remarks: Remarks) -> Rollout:
    """The row's rollout, still ungraded."""
    given = row.fields
    texts = {name: field_text(name, given.get(name)) for name in READ_FIELDS}
    reply = _reply(texts, row)
    _check_length(reply)
    if any(isinstance(text, str) and whole_characters(text) != text for text in given.values()):
        remarks["broken"].add(row.place)
    cut_off = not row.exact and is_cut_off(given.get("finish_reason"))
    truncated = as_truth("truncated", given.get("truncated")) or reply.truncated or cut_off
    label = {name: (text or "").strip() or None for name, text in texts.items()}
    return Rollout(
        reasoning=reply.reasoning,
        response=reply.response,
        prompt=texts["prompt"] or None,
        model=label["model"],
        id=label["id"],
        problem=label["problem"],
        expected=label["expected"] if row.graded else _final_value(label["expected"]),
        answer=label["answer"],
        correct=_verdict(row, reply, truncated),
        truncated=truncated,
        parts=row.parts,
        results=row.results,
        properties={**reply.properties, **_properties(given, remarks)},
    )


def _final_value(expected: str | None) -> str | None:
    """A data set's right answer can be a whole worked solution, which ends on its value."""
    if not expected or len(expected.split()) < 4:
        return expected
    if "####" in expected:
        return expected.rpartition("####")[2].strip() or expected
    stated = [each for each in statements.last_first(expected) if each.stance == "asserts"]
    value = stated and (phrases.result if stated[0].kind == "box" else phrases.anything)(
        stated[0].text
    )
    return value or expected


def _verdict(row: Row, reply: Reply, truncated: bool) -> bool | None:
    """The given `correct`, else a reward or score of 0 or 1. An unanswered rollout is not wrong by that."""
    if (given := as_truth("correct", row.fields.get("correct"))) is not None or not row.rewarded:
        return given
    right = bool(reward_of(row.fields))
    return right if right or row.parts or (reply.response.strip() and not truncated) else None


def reward_of(fields: Record) -> object:
    return next((fields[name] for name in fields if plain_name(name) in ("reward", "score")), None)


def _reply(texts: dict[str, str | None], row: Row) -> Reply:
    reasoning, response = texts["reasoning"] or "", texts["response"] or ""
    if texts["reasoning"] is None and texts["response"] is None:
        raise BadRecordError("has neither reasoning nor a response.")
    if row.graded or (row.exact and (reasoning or not response)):
        return Reply(reasoning, response)
    if not reasoning.strip():
        prompt = texts["prompt"] or ""
        # A raw completion may repeat its prompt; a mere restatement has no tags in it.
        if prompt and response.startswith(prompt) and split_text(response):
            response = response.removeprefix(prompt)
        if not response.strip():
            return Reply("", "")
        return _from_json(response) or parse_text(open_tag(prompt) + response)
    if response == reasoning and (reply := _from_json(response)):
        return reply
    if response.strip():
        parts = split_text(response) if response != reasoning else None
        return Reply(
            reasoning, parts[1] if parts and not parts[2] else without_end_tokens(response)
        )
    return parse_text(reasoning) if split_text(reasoning) else Reply(reasoning, "")


def _from_json(response: str) -> Reply | None:
    """A reply that is one JSON object with its reasoning in a field."""
    fields, alone = json_replies.last_object(response) or ({}, False)
    reasoning = json_replies.field_text(fields, json_replies.REASONING_KEYS, "\n")
    return Reply(reasoning, response) if alone and reasoning and reasoning.strip() else None


def _check_length(reply: Reply) -> None:
    length = len(reply.reasoning) + (reply.response != reply.reasoning) * len(reply.response)
    if length > MAX_ROLLOUT_CHARACTERS:
        raise BadRecordError(
            f"has {length:,} characters, and the limit for a rollout is {MAX_ROLLOUT_CHARACTERS:,}."
        )


def _properties(given: Record, remarks: Remarks) -> dict[str, Scalar]:
    properties = {}
    for key, raw in given.items():
        name = whole_characters(key).replace("\0", "").strip()
        if key in READ_FIELDS or not name or (key == LABELS and is_nested(raw)):
            continue
        if is_nested(raw):
            remarks["nested"].add(name)
        elif (value := scalar(raw)) is not None:
            if name in STORED_NAMES or name in READ_FIELDS or name == LABELS:
                remarks["renamed"].add(name)
                name = f"input_{name}"
                while name in given:
                    name = f"input_{name}"
            properties[name] = value
    return properties
