"""Inspect logs. Each epoch of a sample is a rollout."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotgraph.errors import InputError
from cotgraph.ingest.read.columns import NAMES
from cotgraph.ingest.read.entries import Entry, Record, Row, from_reply
from cotgraph.ingest.read.formats.chat import prompt_text
from cotgraph.ingest.read.formats.transcripts import read_transcript
from cotgraph.llm.replies import FailedCall, Reply, parse_message

_VERDICTS: dict[object, bool] = {"C": True, "I": False, 1: True, 0: False}


def is_log(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and "task" in record["eval"]


def read_log(path: Path, name: str, kind: str) -> Iterator[Entry]:
    """The samples of a log; `kind` is `eval` or `json`."""
    log = _load(path, name, kind)
    if not log.samples:
        raise InputError(f"{name} is an Inspect log with no samples. Run it with sample logging.")
    for sample in log.samples:
        place = f"{name}, sample {sample.id}, epoch {sample.epoch}"
        fields = _fields(log.eval, sample)
        messages = [message.model_dump() for message in sample.messages]
        given = 0 if isinstance(sample.input, str) else len(sample.input)
        # Assistant turns in the input are examples, and not the model's own.
        first = next(
            (at for at, each in enumerate(messages) if each["role"] == "assistant" and at >= given),
            len(messages),
        )
        own = messages[first:]
        fields |= {
            "prompt": prompt_text(messages[:first]) or fields["prompt"],
            "truncated": bool(sample.limit),
        }
        turns = [each for each in own if each["role"] == "assistant"]
        if not sample.error and (len(turns) > 1 or any(each["tool_calls"] for each in turns)):
            yield _agent(place, fields, own, sample)
            continue
        for reply in _replies(sample, log.eval.model):
            verdict = _verdict(sample, reply) if len(sample.output.choices) == 1 else None
            yield from_reply(place, reply, {**fields, "correct": verdict})


def _agent(place: str, fields: Record, messages: list[Record], sample: Any) -> Entry:
    """An agent's answer is what it submitted, which Inspect keeps as the sample's output."""
    entry = read_transcript(place, {**fields, "messages": messages}, "messages")
    if not isinstance(entry, Row):
        return entry
    response = entry.fields["response"] or ("" if sample.limit else sample.output.completion)
    verdict = _verdict(sample, Reply("", response or "acted"))
    return replace(entry, fields={**entry.fields, "response": response, "correct": verdict})


def _load(path: Path, name: str, kind: Any) -> Any:
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise InputError(
            f"{name} is an Inspect log, which needs an extra: pip install 'cotgraph[inspect]'"
        ) from None
    try:
        return read_eval_log(str(path.absolute()), resolve_attachments=True, format=kind)
    except Exception as error:  # Its zip, zstd, JSON and schema layers each raise their own.
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{name} is not an Inspect log that can be read: {cause}") from None


def _fields(run: Any, sample: Any) -> dict[str, Any]:
    asked = sample.input
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    metadata = {
        f"metadata_{name}" if name in NAMES else name: value
        for name, value in (sample.metadata or {}).items()
    }
    return {
        **metadata,
        **{f"score_{name}": score.value for name, score in (sample.scores or {}).items()},
        "prompt": asked if isinstance(asked, str) else prompt_text([m.model_dump() for m in asked]),
        "problem": f"{run.task.rpartition('/')[2]}-{sample.id}",
        "model": run.model,
        "expected": targets[0] if len(targets) == 1 else None,
        "sample_id": sample.id,
        "epoch": sample.epoch,
        "run_id": run.run_id,
    }


def _replies(sample: Any, model: str) -> list[Reply | FailedCall]:
    if error := (sample.error.message if sample.error else sample.output.error):
        return [FailedCall(error)]
    replies: list[Reply | FailedCall] = [
        parse_message(choice.message.model_dump(), choice.stop_reason, model)
        for choice in sample.output.choices
    ]
    return replies or [FailedCall("the sample has no output")]


def _verdict(sample: Any, reply: Reply | FailedCall) -> bool | None:
    """What the scorers agree on. They call a missing answer wrong; here it is neither."""
    if isinstance(reply, FailedCall):
        return None
    values = [score.value for score in (sample.scores or {}).values()]
    verdicts = {
        _VERDICTS.get(value) if isinstance(value, str | int | float) else None for value in values
    }
    verdict = verdicts.pop() if len(verdicts) == 1 else None
    return (
        None
        if not verdict and (sample.limit or reply.truncated or not reply.response.strip())
        else verdict
    )
