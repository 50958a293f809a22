"""What to tell a user whose record has no text that we know: only an option that will work."""

import re
from collections.abc import Iterator, Mapping

from cotgraph.ingest.read.columns import column_option, field_columns, plain_name
from cotgraph.ingest.read.entries import NoTextError, Record
from cotgraph.ingest.read.formats.messages import decoded, is_message, messages_in, role_of

_NOT_SAID_BY_MODEL = re.compile(
    r"system|prompt|instruction|question|input|query|problem|task|policy|context|passage|rubric"
    r"|description|template|reference|gold|target|expected|ground_truth|user|tools|config"
)
_SAID_BY_MODEL = re.compile(r"reason|thought|think|cot|trace|response|output|completion|reply")
_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?=[\s.,:;!?]|$)|[\u4e00-\u9fff]")
_DEEPEST = 3


def no_text(record: Record, noun: str = "field") -> NoTextError:
    """The complaint about a record in which nothing is known to hold the text."""
    names = [name for name in record if name]
    listed = ", ".join(name[:40] for name in names[:20]) + (", ..." if names[20:] else "")
    complaint = f"has no reasoning or response {noun} (it has: {listed or 'nothing'})."
    if role_of(record):
        return NoTextError(
            f"{complaint} It is one message. Write a conversation on each line of JSON, "
            'as {"messages": [...]}.',
            has_prose=True,
        )
    taken = field_columns(names, {}).values()
    merits = dict(_merits({name: record[name] for name in names if name not in taken}, ""))
    if not merits:
        return NoTextError(
            f"{complaint} None of them looks like a model's words.", has_prose=_has_prose(record)
        )
    likeliest = max(merits, key=merits.__getitem__)
    return NoTextError(
        f"{complaint} Name it with {column_option('reasoning', likeliest)}.", has_prose=True
    )


def _merits(record: Record, prefix: str) -> Iterator[tuple[str, tuple[bool, int]]]:
    """The paths that may hold the model's words, each with how surely, and with how many words."""
    for key, value in record.items():
        name = plain_name(str(key))
        is_named_so = bool(_SAID_BY_MODEL.search(name))
        if isinstance(value, Mapping):
            if prefix.count(".") < _DEEPEST and "." not in name and "config" not in name:
                yield from _merits(value, f"{prefix}{key}.")
        elif words := _words_of_transcript(decoded(value)):
            yield f"{prefix}{key}", (True, words)
        elif isinstance(value, str) and (is_named_so or not _NOT_SAID_BY_MODEL.search(name)):
            # An id or a time stamp has no words.
            words = _words(value)
            if words > 1 or (is_named_so and value.strip()):
                yield f"{prefix}{key}", (is_named_so, words)


def _words_of_transcript(value: object) -> int:
    """A list of anything else would be dealt out as that many rollouts."""
    if not (isinstance(value, list) and value and all(map(is_message, value))):
        return 0
    return sum(1 + _words(each.text) for each in messages_in(value) if each.role == "assistant")


def _has_prose(value: object, depth: int = 0) -> bool:
    if isinstance(value, Mapping | list):
        inner = value.values() if isinstance(value, Mapping) else value
        return depth > 2 * _DEEPEST or any(_has_prose(each, depth + 1) for each in inner)
    return isinstance(value, str) and _words(value) > 1


def _words(text: str) -> int:
    return len(_WORD.findall(text[:5000]))
