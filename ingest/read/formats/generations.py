"""Rows that hold a list of generations, as verl, open-r1 and TRL write them."""

from collections.abc import Iterator, Mapping
from typing import Any

from cotgraph.ingest.read.columns import NAMES, TEXT_FIELDS
from cotgraph.ingest.read.entries import BadRecordError, Record
from cotgraph.llm.replies import is_reply

_PARTS = ("text", "thinking", "reasoning", "output_text", "redacted_thinking")


def spread(place: str, fields: Record) -> Iterator[tuple[str, Record]]:
    """A record for each generation. Lists as long as the generations' are dealt out beside them."""
    response = fields.get("response")
    if isinstance(response, list) and response and all(map(_is_part, response)):
        yield place, {**fields, "response": {"content": response}}
        return
    counts = {len(fields[name]) for name in TEXT_FIELDS if isinstance(fields.get(name), list)}
    count = max(counts)
    if not count:
        raise BadRecordError("has an empty list of generations.")
    shared = _shared(fields)
    lists = {name: value for name, value in shared.items() if isinstance(value, list)}
    for name in (*TEXT_FIELDS, "answer", "correct", "finish_reason", "truncated"):
        if len(lists.get(name, range(count))) != count:
            raise BadRecordError(f"has {count} generations but {len(lists[name])} of {name}.")
    dealt = {name: values for name, values in lists.items() if len(values) == count}
    for number in range(count):
        each = shared | {name: values[number] for name, values in dealt.items()}
        if each.get("id") is not None and "id" not in dealt:
            each["id"] = f"{each['id']}/{number}"
        yield f"{place}, generation {number + 1}", _opened(each)


def _shared(fields: Record) -> dict[str, Any]:
    shared = {name: value for name, value in fields.items() if name != "messages"}
    if not isinstance(shared.get("answer"), list):
        # One answer beside many generations is the data set's, not theirs.
        reference = shared.pop("answer", None)
        shared["expected"] = reference if shared.get("expected") is None else shared["expected"]
    if isinstance(shared.get("expected"), list) and len(shared["expected"]) == 1:
        shared["expected"] = shared["expected"][0]
    if shared.get("prompt") is None and " " in str(shared.get("problem")):
        shared["prompt"] = shared.pop("problem")
    # The fields are settled, so a second name for one must not be taken for it again.
    return dict.fromkeys(NAMES) | shared


def _opened(each: dict[str, Any]) -> Record:
    """A generation may itself be a message, a one-turn chat, or an object of fields."""
    value = each.get("response")
    if isinstance(value, list) and len(value) == 1:
        value = each["response"] = value[0]
    if isinstance(value, Mapping) and "content" not in value and not is_reply(value):
        outer = {name: item for name, item in each.items() if item is not None}
        return {name: item for name, item in outer.items() if name != "response"} | dict(value)
    return each


def _is_part(value: object) -> bool:
    return isinstance(value, Mapping) and value.get("type") in _PARTS
