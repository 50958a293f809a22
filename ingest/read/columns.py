"""Which of a record's names stands for which field."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from cotgraph.ingest.read.entries import BadRecordError, Record
from cotgraph.interface import option

_USUAL = {
    "reasoning": "reasoning_content cot cot_content chain_of_thought thinking thoughts "
    "reasoning_trace rationale",
    "response": "response_content completion output generation model_response model_output "
    "generated_text reply responses generations completions outputs full_cot text",
    "prompt": "question input query instruction",
    "model": "model_name model_id",
    "id": "rollout_id",
    "problem": "problem_id question_id prompt_index",
    "expected": "expected_answer gold gold_answer target ground_truth correct_answer gt_answer "
    "true_answer reference_answer reward_model.ground_truth",
    "answer": "final_answer extracted_answer model_answer predicted_answer "
    "processed_response_content",
    "correct": "is_correct correctness correctness_math_verify",
    "truncated": "",
    "finish_reason": "finish_reasons stop_reason done_reason",
}
NAMES = {field: (field, *others.split()) for field, others in _USUAL.items()}
"""Each field's names, the strongest first."""

TEXT_FIELDS = ("reasoning", "response")
_UNPACKED = ("metadata", "extra_info")


def plain_name(name: str) -> str:
    """`Finish Reason` as `finish_reason`."""
    return re.sub(r"[\s-]+", "_", name.strip()).casefold()


def column_option(field: str, name: str = "") -> str:
    """The option that reads `field` from the column `name`, or from none, as a message spells it."""
    return option("columns", {field: name})


def field_columns(names: Iterable[str], chosen: Mapping[str, str]) -> Mapping[str, str]:
    """The name that holds each field. `chosen` comes first, and an empty choice means none."""
    return _field_columns(tuple(names), tuple(chosen.items()))


@lru_cache(maxsize=256)
def _field_columns(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, str]:
    free = {plain_name(name): name for name in reversed(names)}
    free |= {name: name for name in names if name in free}
    found = {}
    for field, name in chosen:
        if column := (name if name in names else free.get(plain_name(name))):
            found[field] = column
    for field, usual in NAMES.items():
        columns = [free[name] for name in usual if name in free]
        columns = [column for column in columns if column not in found.values()]
        if columns and field not in dict(chosen):
            found[field] = columns[0]
    return found


def renamed(record: Record, chosen: Mapping[str, str]) -> dict[str, Any]:
    """The record under the fields' own names. A name that lost its field becomes `input_<name>`."""
    record = _unpacked(record, chosen)
    columns = field_columns(record, chosen)
    fields = {field: record[column] for field, column in columns.items()}
    others = {
        f"input_{name}" if name in NAMES else name: value
        for name, value in record.items()
        if name not in columns.values()
    }
    return others | fields


def no_text(record: Record, noun: str = "field") -> BadRecordError:
    """The complaint about a record in which nothing is known to hold the text."""
    names = [name for name in record if name]
    taken = field_columns(names, {}).values()
    texts = [name for name in names if isinstance(record[name], str) and name not in taken]
    likeliest = max(texts, key=lambda name: len(record[name]), default="NAME")
    listed = ", ".join(name[:40] for name in names[:20]) + (", ..." if names[20:] else "")
    return BadRecordError(
        f"has no reasoning or response {noun} (it has: {listed or 'nothing'}). "
        f"Name it with {column_option('reasoning', likeliest[:40])}."
    )


def _unpacked(record: Record, chosen: Mapping[str, str]) -> dict[str, Any]:
    """The record with the nested values that are asked for, and its metadata, at the top."""
    flat = dict(record)
    for path in (*chosen.values(), "reward_model.ground_truth"):
        value: Any = record
        for name in path.split("."):
            value = value.get(name) if isinstance(value, Mapping) else None
        if value is not None:
            flat[path] = value
    for holder in _UNPACKED:
        if isinstance(flat.get(holder), Mapping):
            for name, value in flat.pop(holder).items():
                taken = name in flat or any(plain_name(str(name)) in n for n in NAMES.values())
                flat[f"{holder}_{name}" if taken else str(name)] = value
    return flat
