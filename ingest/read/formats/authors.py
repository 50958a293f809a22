"""The formats of the global-cot-analysis repository: its rollout folders and its graph files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import (
    INVALID,
    RESAMPLED,
    BadRecordError,
    Entry,
    Record,
    Refusal,
    Row,
)

PROMPTS = "prompts.json"
_OWN_LABELS = ("sentences", "chunked_cot_content")


def is_resample(record: Record) -> bool:
    return "cot_content" in record and record.get("prefix_index") is not None


def in_folder(path: Path, entry: Entry) -> Entry:
    """An entry of `prompts/{prompt}/{model}/rollouts/{seed}.json`, with what the path tells."""
    if not isinstance(entry, Row):
        return entry
    folders = path.absolute().parents
    if "resamples" in (folder.name for folder in folders[:2]):
        return Refusal(entry.place, RESAMPLED)
    if path.absolute().parent.name != "rollouts" or len(folders) < 4:
        return entry
    fields = {name: value for name, value in entry.fields.items() if name not in _OWN_LABELS}
    if prompt := _prompts(folders[3] / PROMPTS).get(folders[2].name):
        fields = {"problem": folders[2].name, "model": folders[1].name, "prompt": prompt} | fields
    return replace(entry, fields=_unanswered_is_not_wrong(fields))


def is_graph(record: Record) -> bool:
    return "nodes" in record and isinstance(record.get("responses"), Mapping | list)


def read_graph(place: str, record: Record) -> Iterator[Entry]:
    """Rollouts rebuilt from the steps on a graph file's edges. Its labels are not trusted."""
    listed = record["responses"]
    responses = dict(listed if isinstance(listed, Mapping) else enumerate(listed))
    if not any(map(_steps, responses.values())):
        raise BadRecordError("is a graph file with no step text. Read its rollouts folder instead.")
    models = record.get("models")
    cues = record.get("algorithms")
    shared = {
        "problem": record.get("prompt_index"),
        "prompt": record.get("prompt"),
        "model": models[0] if isinstance(models, list) and len(models) == 1 else None,
    }
    for index, response in responses.items():
        where = f"{place}, response {index}"
        if isinstance(response, Mapping) and response.get("resampled"):
            yield Refusal(where, RESAMPLED)
        elif steps := _steps(response):
            own = {name: response[name] for name in ("seed", "model", "answer") if name in response}
            own |= {"reasoning": " ".join(steps), "correct": response.get("correctness")}
            fields = _unanswered_is_not_wrong(shared | own)
            yield Row(where, fields, cues=cues if isinstance(cues, Mapping) and cues else None)
        else:
            yield Refusal(where, INVALID, "has no step text.")


def _steps(response: object) -> list[str]:
    edges = response.get("edges") if isinstance(response, Mapping) else None
    if not isinstance(edges, list):
        return []
    texts = [edge.get("step_text_a") for edge in edges if isinstance(edge, Mapping)]
    return [text for text in texts if isinstance(text, str) and text]


def _unanswered_is_not_wrong(fields: dict[str, Any]) -> dict[str, Any]:
    unanswered = fields.get("answer") in (None, "") and fields.get("correct") is False
    return {**fields, "correct": None} if unanswered else fields


def _prompts(path: Path) -> Record:
    try:
        prompts = json.loads(path.read_bytes()) if path.is_file() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    return prompts if isinstance(prompts, Mapping) else {}
