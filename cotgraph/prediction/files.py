"""The JSON Lines files of prediction: prefixes, and prefixes with their resampled outcomes."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictStr,
    ValidationError,
)

from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import Refusal
from cotgraph.ingest.read.formats.json_text import json_values
from cotgraph.ingest.read.scalars import whole_characters


class PrefixLine(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    prefix: str = Field(description="text")


class Outcome(BaseModel):
    model_config = ConfigDict(extra="allow")

    correct: StrictBool | None = None


class ResampledLine(PrefixLine):
    rollout: str = Field(
        validation_alias=AliasChoices("rollout", "rollout_id", "id"), description="its source's id"
    )
    model: str | None = None
    prompt: str | None = None
    outcomes: list[Outcome | StrictBool | StrictStr | None] = Field(
        description='each like {"answer": "7", "correct": true}'
    )
    """A bare 1 could be an answer or a verdict, and is refused."""


Line = TypeVar("Line", bound=PrefixLine)


def read_lines(path: Path, shape: type[Line]) -> Iterator[tuple[str, Line]]:
    """Each line with its place in the file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            values = list(json_values(file, str(path)))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error
    for value in values:
        if isinstance(value, Refusal):
            raise InputError(f"{value.place} {value.detail}")
        yield value[0], _checked(*value, shape)


def read_prefixes(path: Path) -> list[str]:
    """The prefixes in a file with lines of `{"prefix": ...}`."""
    return [line.prefix for _, line in read_lines(path, PrefixLine)]


def _checked(place: str, value: object, shape: type[Line]) -> Line:
    if isinstance(value, dict):
        value = {
            str(name).strip().casefold(): whole_characters(cell) if isinstance(cell, str) else cell
            for name, cell in value.items()
        }
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        needed = ", ".join(
            f"{name} ({field.description})"
            for name, field in shape.model_fields.items()
            if field.is_required()
        )
        raise InputError(
            f"{place}: {' '.join([*map(str, first['loc'][:1]), first['msg'].lower()])}. "
            f"A line is a JSON object with: {needed}."
        ) from error
