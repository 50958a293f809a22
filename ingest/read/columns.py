"""Which of a record's names stands for which field."""

import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from typing import Any

from cotgraph.ingest.read.entries import Record
from cotgraph.interface import option

_USUAL = {
    "reasoning": "reasoning_content cot cot_content chain_of_thought thinking thoughts "
    "reasoning_trace rationale",
    "response": "response_content completion output generation model_response model_output "
    "generated_text reply responses generations completions outputs full_cot text prediction",
    "prompt": "question input query instruction origin_prompt model_input model_prompt "
    "problem_statement question_text prompt_text input_text",
    "model": "model_name model_id generator",
    "id": "rollout_id",
    "problem": "problem_id question_id prompt_index",
    "expected": "expected_answer gold gold_answer target ground_truth correct_answer gt_answer "
    "true_answer reference_answer reward_model.ground_truth gts",
    "answer": "final_answer extracted_answer model_answer predicted_answer "
    "processed_response_content",
    "correct": "is_correct correctness correctness_math_verify",
    "truncated": "",
    "finish_reason": "finish_reasons stop_reason done_reason",
}
NAMES = {field: (field, *others.split()) for field, others in _USUAL.items()}
"""Each field's names, the strongest first."""
_FIELD_NAMES = frozenset(name for names in NAMES.values() for name in names)

TEXT_FIELDS = ("reasoning", "response")
_PREDICTED = ("pred", "prediction", "predicted", *NAMES["answer"][2:5])
_UNPACKED = ("metadata", "extra_info")


@lru_cache(maxsize=4096)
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
        if field not in NAMES:
            continue
        if column := (name if name in names else free.get(plain_name(name))):
            found[field] = column
    predicted = [free[name] for name in _PREDICTED if name in free]
    named = set(dict(chosen))
    if any(name in free for name in NAMES["expected"]):
        named.add("expected")
    has_text = any(
        name in free for field in TEXT_FIELDS for name in NAMES[field] if name != "prediction"
    )
    if predicted and has_text and "answer" in free and named.isdisjoint(["answer", "expected"]):
        # Beside the model's own answer, a bare `answer` is the data set's.
        found |= {"expected": free["answer"], "answer": predicted[0]}
    for field, usual in NAMES.items():
        columns = [free[name] for name in usual if name in free]
        columns = [column for column in columns if column not in found.values()]
        if columns and field not in {**dict(chosen), **found}:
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


def as_properties(values: object, holder: str, taken: Container[str] = ()) -> dict[str, Any]:
    """A harness's own values. One whose name means something else is prefixed with `holder`."""
    if not isinstance(values, Mapping):
        return {}
    return {
        f"{holder}_{name}" if name in _FIELD_NAMES or name in taken else str(name): value
        for name, value in values.items()
    }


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
                taken = name in flat or plain_name(str(name)) in _FIELD_NAMES
                flat[f"{holder}_{name}" if taken else str(name)] = value
    return flat
