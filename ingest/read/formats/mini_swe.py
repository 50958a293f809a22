"""mini-swe-agent's trajectories, whose commands may stand in the text, and their exit status too."""

import re
from collections.abc import Mapping
from typing import Any

from cotgraph.ingest.read.entries import Entry, Record
from cotgraph.ingest.read.formats.messages import decoded
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import at, objects
from cotgraph.llm.replies import content_text

_COMMAND = re.compile(r"```(?:mswea_bash_command|bash)[ \t]*\n(.*?)\n```", re.DOTALL)
_STATUS = re.compile(
    r"\s*(?:<exception>(?P<exception>.*?)</exception>\s*)?<returncode>(?P<status>-?\d{1,9})</returncode>",
    re.S,
)
_OUTPUT_TAGS = re.compile(r"\A\s*<output>\n?|</output>\s*\Z")


def is_trajectory(record: Record) -> bool:
    is_named_so = str(record.get("trajectory_format")).startswith("mini-swe-agent")
    return is_named_so and "messages" in record


def with_commands(messages: object) -> object:
    """Messages with their commands as calls, if they are this harness's. Others stay as they are."""
    given = objects(decoded(messages))
    if any(_exit_status(each) is not None for each in given):
        return [_with_command(each) for each in given if each.get("role") != "exit"]
    return messages


def read_trajectory(place: str, record: Record) -> Entry:
    given = objects(record.get("messages"))
    ending = at(record, "info", "exit_status")
    submission = at(record, "info", "submission")
    instance = record.get("instance_id")
    fields = {
        "model": at(record, "info", "config", "model", "model_name"),
        "problem": None if instance is None else f"task-{instance}",
        "truncated": ending not in (None, "Submitted"),
        "instance_id": instance,
        "exit_status": ending,
    }
    if ending == "Submitted" and isinstance(submission, str):
        fields["response"] = submission
    messages = [_with_command(each) for each in given if each.get("role") != "exit"]
    return from_harness(place, messages, fields, {})


def _with_command(message: Record) -> Record:
    """A turn with its command as a call, or a command's output as a result."""
    text = content_text(message.get("content"))
    if (status := _exit_status(message)) is not None:
        return _result(message, text, status)
    if message.get("role") != "assistant" or message.get("tool_calls"):
        return message
    commands = [each.get("command") for each in objects(at(message, "extra", "actions"))]
    # The harness runs nothing unless there is exactly one block.
    if not commands and len(blocks := _COMMAND.findall(text)) == 1:
        commands = blocks
    if not commands:
        return message
    calls = [{"name": "bash", "arguments": {"command": command}} for command in commands]
    return {**message, "content": _COMMAND.sub("", text), "tool_calls": calls}


def _result(message: Record, text: str, status: int) -> dict[str, Any]:
    as_json = decoded(text)
    if isinstance(as_json, Mapping) and isinstance(as_json.get("output"), str):
        output = as_json["output"]
    elif tagged := _STATUS.match(text):
        output = (tagged["exception"] or "") + _OUTPUT_TAGS.sub("", text[tagged.end() :])
    else:
        output = text
    return {
        "role": "tool",
        "tool_call_id": message.get("tool_call_id"),
        "content": f"exit status {status}\n{output}" if status else output,
        "exit_code": status,
    }


def _exit_status(message: Record) -> int | None:
    if message.get("role") not in ("user", "tool"):
        return None
    if isinstance(status := at(message, "extra", "returncode"), int):
        return status
    tagged = _STATUS.match(content_text(message.get("content"))[:5000])
    return int(tagged["status"]) if tagged else None
