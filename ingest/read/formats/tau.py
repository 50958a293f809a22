"""The results of tau-bench and tau2-bench. Each domain numbers its tasks from 0."""

import re
from collections.abc import Iterator

from cotgraph.ingest.read.entries import BadRecordError, Entry, Record, failed, invalid
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import at, objects

_POLICY_TITLE = re.compile(r"\s*# (\w+) agent policy", re.IGNORECASE)
_LIMITS = ("max_steps", "timeout", "context_window_exceeded")
_CRASHES = ("infrastructure_error", "unexpected_error", "user_error")


def domain_of(messages: object) -> str | None:
    """tau-bench names its domain only in the title of the policy that it gives the agent."""
    first = messages[0] if isinstance(messages, list) and messages else None
    title = _POLICY_TITLE.match(str(at(first, "content"))[:100])
    return title[1].lower() if title else None


def is_results(record: Record) -> bool:
    return isinstance(record.get("simulations"), list) and "info" in record


def read_results(place: str, record: Record) -> Iterator[Entry]:
    for number, simulation in enumerate(objects(record["simulations"]), 1):
        where = f"{place}, simulation {number}"
        try:
            yield _read_simulation(where, simulation, record["info"])
        except BadRecordError as error:
            yield invalid(where, error)


def _read_simulation(place: str, simulation: Record, info: object) -> Entry:
    ending = simulation.get("termination_reason")
    if ending in _CRASHES:
        return failed(place, ending)
    domain = at(info, "environment_info", "domain_name")
    task = f"task-{simulation.get('task_id')}"
    fields = {
        "id": simulation.get("id"),
        "model": at(info, "agent_info", "llm"),
        "problem": f"{domain}-{task}" if domain else task,
        "truncated": ending in _LIMITS,
        "domain": domain,
        "user_model": at(info, "user_info", "llm"),
        **{name: simulation.get(name) for name in ("task_id", "trial", "termination_reason")},
    }
    messages: list[Record] = [{"role": "system", "content": at(info, "environment_info", "policy")}]
    for message in objects(simulation.get("messages")):
        # The simulated user has tools too, whose calls and results the agent never sees.
        is_users_call = message.get("role") == "user" and message.get("tool_calls")
        if not is_users_call and message.get("requestor") != "user":
            raw = at(message, "raw_data", "message") or at(
                message, "raw_data", "choices", 0, "message"
            )
            messages.append({"reasoning_content": at(raw, "reasoning_content"), **message})
    # The harness, and not the model, writes the greeting that comes before the user's first words.
    start = next((index for index, each in enumerate(messages) if each.get("role") == "user"), 0)
    scores = {"reward": at(simulation, "reward_info", "reward")}
    return from_harness(place, messages, fields, scores, start)
