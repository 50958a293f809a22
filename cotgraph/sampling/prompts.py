"""The prompts to sample, each with the fields that its rollouts will carry."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from cotgraph.data.records import Scalar
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.sampling.settings import RECORDED

REPLY_FIELDS = frozenset(
    {"id", "model", "seed", "reasoning", "reasoning_kind", "response", "finish_reason", "provider"}
    | {"truncated", "prompt_tokens", "completion_tokens", "reasoning_tokens"}
)
"""What `sample` writes about a reply."""

_RESERVED = REPLY_FIELDS | {*RECORDED, "answer", "correct"}


def read_prompts(path: Path) -> Iterator[Mapping[str, object]]:
    """A prompt for each line of a .jsonl file. Any other file is one prompt."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as that.") from None
    if path.suffix.lower() in (".json", ".csv", ".tsv"):
        raise InputError(f'{path} would be sent whole. Write .jsonl lines: {{"prompt": "..."}}.')
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        yield {"prompt": text.strip()}
        return
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                yield {**json.loads(line)}
        except (ValueError, TypeError, RecursionError):
            raise InputError(f'{path}, line {number}: write {{"prompt": "..."}}.') from None


def checked_prompts(
    prompts: Iterable[str | Mapping[str, object]], shared: Mapping[str, object]
) -> list[dict[str, Scalar]]:
    """Each prompt as fields, on top of the `shared` ones."""
    rows = [
        _checked(number, {**shared, **({"prompt": item} if isinstance(item, str) else item)})
        for number, item in enumerate(prompts, start=1)
    ]
    if not rows:
        raise InputError(f"There is no prompt to sample. Give some as {option('prompts')}.")
    text, count = Counter(str(row["prompt"]) for row in rows).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"The prompt {text[:60]!r} stands {count} times. Keep one, and raise {option('n')}."
        )
    return rows


def _checked(number: int, row: Mapping[str, object]) -> dict[str, Scalar]:
    if not (isinstance(text := row.get("prompt"), str) and text.strip()):
        raise InputError(f'Prompt {number} has no text. Give it as "prompt".')
    fields: dict[str, Scalar] = {}
    for name, value in row.items():
        if name in _RESERVED:
            mend = {"answer": "expected", "id": "problem"}.get(name, f"prompt_{name}")
            raise InputError(f"Prompt {number}: {name} is a field of each reply. Call it {mend}.")
        if isinstance(value, str | int | float | bool):
            fields[name] = value
        elif value is not None:
            raise InputError(f"Prompt {number}: {name} must be a text, a number, true or false.")
    return fields
