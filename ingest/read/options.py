"""The choices that say how input is read."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cotgraph.data.filter import Filter, Where
from cotgraph.data.records import Scalar
from cotgraph.errors import InputError
from cotgraph.ingest.grading import Grader
from cotgraph.ingest.grading.graders import answer_finder
from cotgraph.ingest.read.columns import NAMES, TEXT_FIELDS
from cotgraph.interface import option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    expected: str | int | float | None = None
    """The right answer, in place of any that the input gives."""
    usually_expected: str | None = None
    """The right answer where the input gives none."""
    grader: Grader = "auto"
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field, the name that holds it; an empty name says that none does."""
    set: Mapping[str, Scalar] = field(default_factory=dict)
    """Fields and properties to give every rollout."""
    where: Where = None
    """Keep the rollouts that have this value, or one of these values, for each name."""
    problem: str | Sequence[str] | None = None
    """Keep these problems, by their own name or their graph's default name."""
    encoding: str | None = None
    skip_invalid: bool = False

    def __post_init__(self) -> None:
        answer_finder(self.grader, None)
        Filter.of(self.where)
        fields = (*NAMES, "checkpoint")
        if unknown := [name for name in self.columns if name not in fields]:
            raise InputError(
                f"{option('columns')}: {unknown[0]} is not a field. "
                f"The fields are: {', '.join(fields)}."
            )
        if fixed := [name for name in self.set if name in (*TEXT_FIELDS, "id")]:
            raise InputError(f"{option('set')} cannot give every rollout the same {fixed[0]}.")
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"{option('encoding', self.encoding)} is unknown. "
                "Usual ones are utf-8, utf-16 and cp1252."
            ) from None
