"""Inspect logs. Each epoch of a sample is a rollout."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotgraph.errors import InputError
from cotgraph.ingest.read.columns import NAMES, as_properties
from cotgraph.ingest.read.entries import Entry, Record, Row, from_reply
from cotgraph.ingest.read.formats.chat import prompt_text
from cotgraph.ingest.read.formats.transcripts import read_transcript
from cotgraph.llm.replies import FailedCall, Reply, parse_message


def is_log(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and "task" in record["eval"]


def read_log(path: Path, name: str, kind: str) -> Iterator[Entry]:
    """The samples of a log; `kind` is `eval` or `json`."""
    log = _load(path, name, kind)
    if not log.samples:
        raise InputError(f"{name} is an Inspect log with no samples. Run it with sample logging.")
    scores = tuple({score: None for sample in log.samples for score in _scores(sample)})
    for sample in log.samples:
        for entry in _read_sample(f"{name}, sample {sample.id}, epoch {sample.epoch}", log, sample):
            # A sample's scores are those of its first choice alone.
            is_scored = len(sample.output.choices) < 2
            if isinstance(entry, Row):
                yield replace(entry, scores=scores if is_scored else ())
            else:
                yield entry


def _read_sample(place: str, log: Any, sample: Any) -> Iterator[Entry]:
    messages = [message.model_dump() for message in sample.messages]
    first = _first_own_turn(messages, sample)
    fields = _fields(log.eval, sample)
    fields["prompt"] = prompt_text(messages[:first]) or fields["prompt"]
    turns = [each for each in messages[first:] if each["role"] == "assistant"]
    if not sample.error and (len(turns) > 1 or any(each["tool_calls"] for each in turns)):
        yield _agent(place, fields, messages[first:], sample)
    else:
        yield from (from_reply(place, reply, fields) for reply in _replies(sample, log.eval.model))


def _first_own_turn(messages: list[Record], sample: Any) -> int:
    """Assistant turns of the input, or that a solver wrote, are examples and not the model's own."""
    given = 0 if isinstance(sample.input, str) else len(sample.input)
    turns = [at for at, each in enumerate(messages) if each["role"] == "assistant"]
    generated = [at for at in turns if messages[at].get("source") == "generate"]
    later = [at for at in turns if at >= given and messages[at].get("source") != "input"]
    return min(generated or later, default=len(messages))


def _agent(place: str, fields: Record, messages: list[Record], sample: Any) -> Entry:
    """An agent's answer is what it submitted, which Inspect keeps as the sample's output."""
    reasons = [choice.stop_reason for choice in sample.output.choices]
    if reasons and reasons[0] in ("max_tokens", "model_length"):
        fields = {**fields, "truncated": True}
    entry = read_transcript(place, {**fields, "messages": messages}, "messages")
    if not isinstance(entry, Row):
        return entry
    response = entry.fields["response"] or ("" if sample.limit else sample.output.completion)
    return replace(entry, fields={**entry.fields, "response": response})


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
    own = {
        **_scores(sample),
        "prompt": asked if isinstance(asked, str) else prompt_text([m.model_dump() for m in asked]),
        "problem": f"{run.task.rpartition('/')[2]}-{sample.id}",
        "model": run.model,
        "expected": sample.target,
        "truncated": bool(sample.limit),
        "sample_id": sample.id,
        "epoch": sample.epoch,
        "run_id": run.run_id,
    }
    metadata = {
        f"metadata_{name}" if name in NAMES else name: value
        for name, value in (sample.metadata or {}).items()
    }
    return {**as_properties(run.task_args, "task", taken={*metadata, *own}), **metadata, **own}


def _scores(sample: Any) -> dict[str, object]:
    """A scorer may give several values under names of their own."""
    scores: dict[str, object] = {}
    for scorer, score in (sample.scores or {}).items():
        if isinstance(score.value, Mapping):
            scores |= {f"score_{scorer}_{name}": value for name, value in score.value.items()}
        else:
            scores[f"score_{scorer}"] = score.value
    return scores


def _replies(sample: Any, model: str) -> list[Reply | FailedCall]:
    if error := (sample.error.message if sample.error else sample.output.error):
        return [FailedCall(error)]
    replies: list[Reply | FailedCall] = [
        parse_message(choice.message.model_dump(), choice.stop_reason, model)
        for choice in sample.output.choices
    ]
    return replies or [FailedCall("the sample has no output")]
