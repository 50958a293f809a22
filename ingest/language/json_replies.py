"""Replies that are a JSON object, or end in one."""

import json
import re
from collections import deque
from collections.abc import Iterable
from typing import Any

ANSWER_KEYS = ("final_answer", "finalanswer", "answer", "final", "result", "choice", "prediction")
REASONING_KEYS = (
    "reasoning",
    "thought",
    "thoughts",
    "thinking",
    "rationale",
    "explanation",
    "steps",
    "analysis",
)

_OPENING = re.compile(r'\{\s{0,40}"')
# Models write LaTeX into JSON with single backslashes, and `\frac` then opens on a form feed.
_ESCAPE = re.compile(
    r'(\\["\\/]|\\u[0-9a-fA-F]{4}'
    r"|\\(?!(?:frac|boxed|binom|begin|beta|bar\{|times|text|theta|tan\b|right|rho|neq))[bfnrt])|\\"
)
_MOST_TRIES = 30
_LONGEST = 50_000


def last_object(text: str) -> tuple[dict[str, Any], bool] | None:
    """The last JSON object with an answer's key, and whether the text holds little else."""
    if not _OPENING.search(text):
        return None
    offset = max(len(text) - _LONGEST, 0)
    text = text[:offset] + _ESCAPE.sub(lambda escape: escape[1] or r"\\", text[offset:])
    decoder = json.JSONDecoder(strict=False)
    for opening in reversed(deque(_OPENING.finditer(text, offset), maxlen=_MOST_TRIES)):
        try:
            found, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        fields = {re.sub(r"[\s-]", "_", key.casefold()): value for key, value in found.items()}
        rest = text[: opening.start()] + text[end:]
        if not fields.keys().isdisjoint(ANSWER_KEYS) and len(text[end:].strip("` \n")) < 200:
            return fields, not re.sub(r"```\w*", "", rest).strip()
    return None


def field_text(
    fields: dict[str, Any], keys: Iterable[str], separator: str | None = None
) -> str | None:
    """The first of these fields as text. With a separator, a list of texts is joined by that."""
    value = next((fields[key] for key in keys if fields.get(key) is not None), None)
    if separator and isinstance(value, list):
        return separator.join(map(str, value))
    return value if value is None or isinstance(value, str) else repr(value)
