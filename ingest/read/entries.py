"""What the reader of each format yields, and what it shares with the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from cotgraph.data import settings
from cotgraph.data.records import Part
from cotgraph.errors import InputError
from cotgraph.llm.replies import FailedCall, Reply, failed_call

Record: TypeAlias = Mapping[str, Any]
"""An object of a JSON file, or a row of a table, as it was written."""

INVALID = "invalid"
FAILED = "failed call"
REPEATED = "repeated"
RESAMPLED = "resampled"

MAX_INPUT_ROLLOUTS = 2_000_000
MAX_INPUT_BYTES = 16_000_000_000


class BadRecordError(Exception):
    """A record that cannot be a rollout. The text continues a sentence that names the place."""


class NoTextError(BadRecordError):
    """Nothing in the record is known to hold a reasoning or a response."""

    def __init__(self, complaint: str, *, has_prose: bool) -> None:
        super().__init__(complaint)
        self.has_prose = has_prose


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
    scores: tuple[str, ...] | None = None
    """Which of the fields are a harness's scores. None for a row that is no harness's."""
    renamed: bool = False
    """Though it is a harness's row, the user's choice of columns is applied already."""
    half_of: str | None = None
    """What the row has in common with the one in another file that completes it."""


@dataclass(frozen=True)
class Refusal:
    """Something that was read and is no rollout. It is counted under `why`."""

    place: str
    why: str
    detail: str = ""
    no_text: NoTextError | None = None


@dataclass(frozen=True)
class BatchRequest:
    """A line of a batch's input file."""

    custom_id: str
    prompt: str | None


Entry: TypeAlias = Row | Refusal | BatchRequest


@dataclass
class Context:
    """What the readers of one file's records share."""

    columns: Mapping[str, str]
    path: Path | None = None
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


def failed(place: str, error: object) -> Row | Refusal:
    """A call or a run that ended in an error, which is an object or bare text."""
    return from_reply(place, failed_call(error), {})


def invalid(place: str, error: BadRecordError) -> Refusal:
    no_text = error.with_traceback(None) if isinstance(error, NoTextError) else None
    return Refusal(place, INVALID, str(error), no_text)


def check_input_size(rollouts: int, size: int) -> None:
    if rollouts > MAX_INPUT_ROLLOUTS or size > MAX_INPUT_BYTES:
        raise InputError(
            f"The input is past the limit of {MAX_INPUT_ROLLOUTS:,} rollouts and "
            f"{MAX_INPUT_BYTES / 1e9:g} GB once unpacked. Pass fewer files, such as every tenth "
            "step of a run."
        )


def check_size(size: int, name: str) -> None:
    if size > settings.MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds more than {settings.MAX_FILE_BYTES / 1e9:g} GB once unpacked, "
            "which is the limit for one file. Split it."
        )
