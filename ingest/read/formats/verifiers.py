"""The verifiers library: `traces.jsonl`, an episode a line, and the older `results.jsonl`."""

from collections.abc import Iterator, Mapping
from typing import Any

from cotgraph.ingest.read.columns import as_properties
from cotgraph.ingest.read.entries import BadRecordError, Entry, Record, failed
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import at, objects

_LIMITS = (
    "max_turns",
    "max_input_tokens",
    "max_output_tokens",
    "max_total_tokens",
    "context_length",
    "harness_timeout",
    "compaction_failed",
)


def is_episode(record: Record) -> bool:
    """An episode, or one of its traces by itself."""
    return "task" in record and (
        isinstance(record.get("traces"), list)
        or (isinstance(record.get("nodes"), list) and "rewards" in record)
    )


def read_episode(place: str, record: Record) -> Iterator[Entry]:
    """A rollout for each trace, but for those of judges and other agents that are not trained."""
    traces = objects(record["traces"]) if "traces" in record else [record]
    traces = [each for each in traces if at(each, "agent", "trainable") is not False] or traces
    if not traces:
        yield failed(place, _last_error(record) or "the episode has no trace")
    for trace in traces:
        yield _read_trace(place, trace, record)


def is_result(record: Record) -> bool:
    is_harness_row = "example_id" in record or "is_truncated" in record
    return is_harness_row and {"prompt", "completion", "reward"} <= record.keys()


def with_own_scores(record: Record) -> tuple[dict[str, Any], tuple[str, ...]]:
    """A row of `results.jsonl` with its metrics at the top, and the names of its scores.

    A reward function is often called `correct_answer`, which elsewhere holds the right answer.
    """
    row = dict(record)
    metrics = row.pop("metrics") if isinstance(row.get("metrics"), Mapping) else {}
    row = {**metrics, **row}
    names = [*metrics, *(name for name in row if "reward" in name or "correct" in name)]
    scores = []
    for name in dict.fromkeys(names):
        if isinstance(row[name], int | float) and name != "correct":
            [(property_name, value)] = as_properties({name: row.pop(name)}, "reward").items()
            row[property_name] = value
            scores.append(property_name)
    return row, tuple(scores)


def _read_trace(place: str, trace: Record, episode: Record) -> Entry:
    timed_out = trace.get("is_timeout") is True
    # Errors of earlier attempts stay in the list, so `ok` says whether the last one got through.
    for holder in (trace, episode):
        if not timed_out and not holder.get("ok") and (error := _last_error(holder)):
            return failed(place, error)
    nodes = _last_branch(objects(trace.get("nodes")))
    calls = objects(trace.get("calls"))
    last_call = calls[-1] if calls else {}
    task = trace.get("task") or episode.get("task")
    data = at(task, "data") or task
    data = dict(data) if isinstance(data, Mapping) else {}
    expected = data.pop("answer", None)
    for name in ("prompt", "system_prompt"):
        data.pop(name, None)
    fields = {
        **as_properties(data, "task"),
        **as_properties(trace.get("metrics"), "metric"),
        "id": trace.get("id"),
        "model": last_call.get("model") or at(trace, "agent", "config", "model"),
        "expected": expected,
        "finish_reason": last_call.get("finish_reason"),
        "truncated": timed_out
        or trace.get("is_truncated")
        or trace.get("stop_condition") in _LIMITS,
        "stop_condition": trace.get("stop_condition"),
        "checkpoint": at(episode, "run", "work", "step"),
        "env": at(episode, "env", "name") or at(episode, "env", "id") or None,
        "agent": at(trace, "agent", "name"),
    }
    messages = [node.get("message") for node in nodes]
    start = next((index for index, node in enumerate(nodes) if node.get("sampled")), 0)
    return from_harness(place, objects(messages), fields, _scores(trace.get("rewards")), start)


def _last_branch(nodes: list[Record]) -> list[Record]:
    """The path from the root to the last node. A parent is the index of an earlier node."""
    path = []
    index: object = len(nodes) - 1
    bound = len(nodes)
    while isinstance(index, int) and 0 <= index < bound:
        path.append(nodes[index])
        bound = index
        index = nodes[index].get("parent")
    if path and index is not None:
        raise BadRecordError(f"has a node whose parent, {index!r:.40}, is no earlier node's index.")
    return path[::-1]


def _scores(rewards: object) -> dict[str, float]:
    """Each reward, and as `reward` their weighted sum."""
    scores = {}
    total = 0.0
    for name, reward in rewards.items() if isinstance(rewards, Mapping) else ():
        score = reward.get("score") if isinstance(reward, Mapping) else reward
        weight = at(reward, "weight")
        if isinstance(score, int | float):
            scores[f"reward_{name}"] = score
            total += score * (weight if isinstance(weight, int | float) else 1)
    return {**scores, "reward": total} if scores else {}


def _last_error(holder: Record) -> object:
    errors = holder.get("errors")
    return errors[-1] if isinstance(errors, list) and errors else None
