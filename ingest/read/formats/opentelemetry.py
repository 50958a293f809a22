"""Spans that follow OpenTelemetry's conventions for generative AI. Each reply is a rollout."""

from collections.abc import Iterator, Mapping

from cotgraph.ingest.read.entries import BadRecordError, Entry, Record
from cotgraph.ingest.read.formats.messages import decoded
from cotgraph.ingest.read.formats.transcripts import from_harness
from cotgraph.ingest.read.nested import objects

_OUTPUT = "gen_ai.output.messages"


def is_span(record: Record) -> bool:
    return _OUTPUT in _attributes(record)


def read_span(place: str, record: Record) -> Iterator[Entry]:
    attributes = _attributes(record)
    asked: list[Record] = objects(decoded(attributes.get("gen_ai.input.messages")))
    if instructions := decoded(attributes.get("gen_ai.system_instructions")):
        asked = [{"role": "system", "parts": instructions}, *asked]
    replies = objects(decoded(attributes[_OUTPUT]))
    if not replies:
        raise BadRecordError(f"has no message under {_OUTPUT}.")
    model = attributes.get("gen_ai.response.model") or attributes.get("gen_ai.request.model")
    for reply in replies:
        yield from_harness(place, [*asked, reply], {"model": model}, {}, len(asked))


def _attributes(record: Record) -> Record:
    attributes = record.get("attributes")
    return attributes if isinstance(attributes, Mapping) else record
