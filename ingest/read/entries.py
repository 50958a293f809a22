"""What the reader of each format yields, and what it shares with the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from cotgraph.data import settings
from cotgraph.data.records import Part
from cotgraph.errors import InputError
from cotgraph.llm.replies import FailedCall, Reply

Record: TypeAlias = Mapping[str, Any]
"""An object of a JSON file, or a row of a table, as it was written."""

INVALID = "invalid"
FAILED = "failed call"
REPEATED = "repeated"
RESAMPLED = "resampled"


class BadRecordError(Exception):
    """A record that cannot be a rollout. The text continues a sentence that names the place."""


@dataclass(frozen=True)
class Row:
    """One rollout's fields and properties, not yet checked."""

    place: str
    fields: Record
    exact: bool = False
    """The row was a Rollout, so its text is split already."""
    graded: bool = False
    """The row is from an export, where no answer means that none was found."""
    cues: Record | None = None
    request: str | None = None
    """The `custom_id` of the batch request that holds the prompt."""
    parts: tuple[Part, ...] = ()
    results: tuple[str, ...] = ()
    rewarded: bool = False
    """Its reward or score is its verdict, as every one in its file is 0 or 1."""


@dataclass(frozen=True)
class Refusal:
    """Something that was read and is no rollout. It is counted under `why`."""

    place: str
    why: str
    detail: str = ""


@dataclass(frozen=True)
class Request:
    """A line of a batch's input file."""

    custom_id: str
    prompt: str | None


Entry: TypeAlias = Row | Refusal | Request


@dataclass
class Context:
    """What the readers of one file's records share."""

    columns: Mapping[str, str]
    documents: set[str] = field(default_factory=set)
    """The lm-evaluation-harness documents that were read."""


def from_reply(place: str, reply: Reply | FailedCall, fields: Record) -> Row | Refusal:
    """A parsed reply as a row, with the fields that stood beside it."""
    if isinstance(reply, FailedCall):
        return Refusal(place, FAILED, f"{reply.code or ''} {reply.message}".strip())
    own = {
        "reasoning": reply.reasoning,
        "response": reply.response,
        "truncated": reply.truncated or fields.get("truncated"),
        "model": fields.get("model") or reply.model,
    }
    return Row(place, {**fields, **reply.properties, **own})


def check_size(size: int, name: str) -> None:
    if size > settings.MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds more than {settings.MAX_FILE_BYTES / 1e9:g} GB once unpacked, "
            "which is the limit for one file. Split it."
        )
