"""The rows that `cotgraph export` writes: graded already, with their labels beside them."""

import json
from collections.abc import Mapping
from typing import get_args

from cotgraph.data.records import Part, PartKind
from cotgraph.ingest.read.entries import BadRecordError, Record, Row
from cotgraph.ingest.read.rollouts import LABELS
from cotgraph.ingest.read.scalars import whole_characters


def is_export(record: Record) -> bool:
    return isinstance(record.get(LABELS), Mapping)


def read_line(place: str, record: Record) -> Row:
    parts = _parts(record)
    results = _results(record[LABELS], parts)
    fields = {**record, **_values(record[LABELS])}
    return Row(place, fields, exact=True, graded=True, parts=parts, results=results)


def _parts(record: Record) -> tuple[Part, ...]:
    try:
        parts = tuple(Part(*each) for each in json.loads(record[LABELS].get("parts") or "[]"))
        inner = [bound for part in parts for bound in (part.start, part.end)]
        bounds = [0, *inner, len(record.get("reasoning") or "")]
        well_formed = all(
            part.kind in get_args(PartKind) and isinstance(part.whole, str) for part in parts
        )
        if bounds == sorted(bounds) and well_formed:
            return tuple(part._replace(whole=whole_characters(part.whole)) for part in parts)
    except (TypeError, ValueError):
        pass
    raise BadRecordError(
        f"has parts under {LABELS} that do not fit its reasoning. Remove that key."
    )


def _results(labels: Record, parts: tuple[Part, ...]) -> tuple[str, ...]:
    results = labels.get("results") or []
    count = sum(part.kind in ("result", "error") for part in parts)
    is_texts = isinstance(results, list) and all(isinstance(text, str) for text in results)
    if not is_texts or len(results) not in (0, count):
        raise BadRecordError(
            f"has results under {LABELS} that do not fit its parts. Remove that key."
        )
    return tuple(map(whole_characters, results))


def _values(labels: Record) -> Record:
    """The real values of properties that Parquet holds as text, as their column mixes types."""
    try:
        values = json.loads(labels.get("values") or "{}")
    except (TypeError, ValueError):
        values = None
    if not isinstance(values, dict) or LABELS in values:
        raise BadRecordError(f"has values under {LABELS} that are no JSON object. Remove that key.")
    return values
