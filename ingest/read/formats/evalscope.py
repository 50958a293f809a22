"""evalscope's files: the predictions hold the replies, and the reviews the prompts and scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotgraph.data.records import Rollout
from cotgraph.ingest.read.columns import as_properties
from cotgraph.ingest.read.entries import Context, Entry, Record, Row, from_reply
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import at, objects
from cotgraph.llm.replies import parse_replies

_HALVES = ("predictions", "reviews")


def is_prediction(record: Record) -> bool:
    return "index" in record and isinstance(at(record, "model_output", "choices"), list)


def is_review(record: Record) -> bool:
    return "index" in record and isinstance(at(record, "sample_score", "score"), Mapping)


def read_prediction(place: str, record: Record, context: Context) -> Iterator[Entry]:
    fields = {
        **as_properties(record.get("metadata"), "metadata"),
        **_sample(record["index"], record["index"], context.path),
    }
    fields["model"] = record.get("model") or fields["model"]
    messages = objects(record.get("messages"))
    replies = parse_replies(record["model_output"])
    entries: list[Entry]
    if any(each.get("role") != "assistant" for each in messages) and len(replies) == 1:
        generated = (
            index for index, each in enumerate(messages) if each.get("source") == "generate"
        )
        reason = at(record, "model_output", "choices", 0, "stop_reason")
        entries = [from_reply(place, replies[0], fields)]
        if isinstance(entries[0], Row):
            fields["finish_reason"] = reason
            entries = [from_harness(place, messages, fields, {}, next(generated, 0))]
    else:
        entries = [from_reply(place, reply, fields) for reply in replies]
    for entry in entries:
        if isinstance(entry, Row) and len(entries) == 1:
            yield replace(entry, scores=(), half_of=_pair(record["index"], context.path))
        else:
            yield entry


def read_review(place: str, record: Record, context: Context) -> Entry:
    sample = record["sample_score"]
    values = at(sample, "score", "value")
    scores = {
        f"score_{name}": value
        for name, value in (values.items() if isinstance(values, Mapping) else [("score", values)])
    }
    prompt = record.get("input")
    if isinstance(prompt, str) and prompt.count("**User**:") == 1:
        prompt = prompt.strip().removeprefix("**User**:").strip()
    # The repeats of a question have indexes of their own, and share a group.
    group = record["index"] if sample.get("group_id") is None else sample["group_id"]
    fields = {
        **as_properties(sample.get("sample_metadata"), "metadata"),
        **_sample(record["index"], group, context.path),
        **scores,
        "prompt": prompt,
        "expected": record.get("target"),
        "response": at(sample, "score", "prediction") or "",
    }
    return Row(place, fields, scores=tuple(scores), half_of=_pair(record["index"], context.path))


def reviewed(prediction: Rollout, review: Rollout) -> Rollout:
    properties = {
        name: value for name, value in review.properties.items() if name != "reasoning_kind"
    }
    return replace(
        prediction,
        prompt=prediction.prompt or review.prompt,
        problem=review.problem,
        expected=review.expected,
        properties={**properties, **prediction.properties},
    )


def _sample(index: object, group: object, path: Path | None) -> dict[str, Any]:
    """What the path `predictions/MODEL/SUBSET.jsonl` tells of a sample."""
    subset = "sample"
    model = None
    if path is not None:
        if (stem := path.name.partition(".json")[0]) not in _HALVES:
            subset = stem
        if path.absolute().parent.parent.name in _HALVES:
            model = path.absolute().parent.name
    return {"problem": f"{subset}-{group}", "model": model, "index": index}


def _pair(index: object, path: Path | None) -> str:
    """What a prediction and its review have in common, and share with no other."""
    parts = path.absolute().parts if path else ()
    return repr(([part for part in parts if part.partition(".")[0] not in _HALVES], index))
