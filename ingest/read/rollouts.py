"""A row as a checked Rollout: its text split, and its values storable."""

import json
from collections import defaultdict

from cotgraph.data.records import FIELDS, STORED_NAMES, Rollout, Scalar
from cotgraph.data.settings import MAX_ROLLOUT_CHARACTERS
from cotgraph.ingest.grading import any_of
from cotgraph.ingest.language import json_replies, phrases, statements
from cotgraph.ingest.read.entries import BadRecordError, Record, Row
from cotgraph.ingest.read.scalars import (
    as_truth,
    field_text,
    is_nested,
    scalar,
    typed,
    whole_characters,
)
from cotgraph.ingest.read.scores import UNGRADED, is_partial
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
    given = _with_plain_expected(row.fields)
    texts = {name: field_text(name, given.get(name)) for name in READ_FIELDS}
    reply = _reply(texts, row)
    _check_length(reply)
    if any(isinstance(text, str) and whole_characters(text) != text for text in given.values()):
        remarks["broken"].add(row.place)
    cut_off = not row.exact and is_cut_off(given.get("finish_reason"))
    cut_off = cut_off or given.get("is_truncated") is True
    truncated = as_truth("truncated", given.get("truncated")) or reply.truncated or cut_off
    label = {name: (text or "").strip() or None for name, text in texts.items()}
    has_alternatives = isinstance(row.fields.get("expected"), list)
    correct, is_partly_right = _verdict(given.get("correct"))
    properties = {**reply.properties, **_properties(given, remarks)}
    if is_partly_right:
        properties |= {"input_correct": scalar(given["correct"]) or "", UNGRADED: True}
    return Rollout(
        reasoning=reply.reasoning,
        response=reply.response,
        prompt=_prompt(texts, row),
        model=label["model"],
        id=label["id"],
        problem=label["problem"],
        expected=label["expected"]
        if row.graded or has_alternatives
        else _final_value(label["expected"]),
        answer=label["answer"],
        correct=correct,
        truncated=truncated,
        parts=row.parts,
        results=row.results,
        properties=properties,
    )


def _final_value(expected: str | None) -> str | None:
    """A data set's right answer can be a whole worked solution, which ends on its value."""
    if not expected or len(expected.split()) < 4:
        return expected
    if "####" in expected:
        return expected.rpartition("####")[2].strip() or expected
    stated = [each for each in statements.last_first(expected) if each.stance == "asserts"]
    if not stated:
        return expected
    value_in = phrases.result if stated[0].kind == "box" else phrases.anything
    return value_in(stated[0].text) or expected


def _verdict(given: object) -> tuple[bool | None, bool]:
    """The given `correct`, and whether it is partial credit, which is neither right nor wrong."""
    value = typed(given.strip()) if isinstance(given, str) else given
    if is_partial(value):
        return None, True
    if value in ("C", "I"):
        return value == "C", False
    return as_truth("correct", given), False


def _with_plain_expected(fields: Record) -> Record:
    """A list gives alternatives. An object is what a reward function reads, and no answer."""
    expected = fields.get("expected")
    if isinstance(expected, list) and not any(map(is_nested, expected)):
        answers = [text for each in expected if (text := field_text("expected", each))]
        if len(answers) < 2 or all(isinstance(each, str) for each in expected):
            return {**fields, "expected": any_of(answers) if answers else None}
        return {**fields, "expected": json.dumps(expected, default=str)}
    if isinstance(expected, list | dict):
        text = json.dumps(expected, ensure_ascii=False, default=str)
        return {**fields, "expected": None, "input_expected": text}
    return fields


def _prompt(texts: dict[str, str | None], row: Row) -> str | None:
    """Data sets of mathematics keep the question under `problem`."""
    problem = texts["problem"] or ""
    is_question = len(problem.split(maxsplit=5)) > 5 or (" " in problem and "?" in problem)
    return texts["prompt"] or (problem if is_question and not row.exact else None)


def _reply(texts: dict[str, str | None], row: Row) -> Reply:
    reasoning = texts["reasoning"] or ""
    response = texts["response"] or ""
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
    length = len(reply.reasoning)
    if reply.response != reply.reasoning:
        length += len(reply.response)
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
