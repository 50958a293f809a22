"""Harbor's trajectories (ATIF), and the result of the trial that each belongs to."""

import json
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from cotgraph.ingest.read.entries import BadRecordError, Context, Entry, Record, failed
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import at, objects

_LIMITS = ("AgentTimeoutError", "ContextLengthExceededError", "OutputLengthExceededError")


def is_trajectory(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF") and "steps" in record


def is_trial_transcript(path: PurePath) -> bool:
    return path.parts[-2:] == ("agent", "trajectory.json")


def read_trajectory(place: str, record: Record, context: Context) -> Entry:
    trial = _trial(context.path)
    exception = at(trial, "exception_info", "exception_type")
    if exception and exception not in _LIMITS:
        return failed(place, f"{exception}: {at(trial, 'exception_info', 'exception_message')}")
    steps = objects(record["steps"])
    models = (step.get("model_name") for step in steps)
    rewards = at(trial, "verifier_result", "rewards")
    fields = {
        "model": at(record, "agent", "model_name") or next(filter(None, models), None),
        "problem": trial.get("task_name"),
        "truncated": bool(exception),
        "agent": at(record, "agent", "name"),
        "session_id": record.get("session_id"),
    }
    scores = {
        name if name == "reward" else f"reward_{name}": value
        for name, value in (rewards.items() if isinstance(rewards, dict) else ())
    }
    messages = [message for step in steps for message in _messages(step)]
    return from_harness(place, messages, fields, scores)


def _messages(step: Record) -> Iterator[Record]:
    calls = [
        {
            "id": call.get("tool_call_id"),
            "name": call.get("function_name"),
            "arguments": call.get("arguments"),
        }
        for call in objects(step.get("tool_calls"))
    ]
    yield {
        "role": step.get("source"),
        "content": step.get("message"),
        "reasoning_content": step.get("reasoning_content"),
        "tool_calls": calls,
    }
    for result in objects(at(step, "observation", "results")):
        yield {
            "role": "tool",
            "tool_call_id": result.get("source_call_id"),
            "content": result.get("content"),
        }


def _trial(path: Path | None) -> dict[str, Any]:
    """The `result.json` beside the `agent` folder, which names the task and holds the reward."""
    if path is None or not is_trial_transcript(path.absolute()):
        return {}
    file = path.absolute().parent.parent / "result.json"
    try:
        trial = json.loads(file.read_bytes()) if file.is_file() else {}
    except (ValueError, RecursionError):
        raise BadRecordError(f"belongs to a trial whose {file} is not valid JSON.") from None
    return trial if isinstance(trial, dict) else {}
