"""Reasoning to steps.

Steps are in order, never overlap, and cover every character but white space, so the text up to the
end of any step is a literal prefix of the reasoning. Time is linear in the length of the text.
"""

from collections.abc import Sequence

from cotgraph.data.records import Part, Step
from cotgraph.data.settings import Split
from cotgraph.ingest.steps.chunks import chunk
from cotgraph.ingest.steps.markup import Markup, Span
from cotgraph.ingest.steps.sentences import sentences


def split_steps(text: str, split: Split = "chunks", parts: Sequence[Part] = ()) -> list[Step]:
    if not parts:
        return [Step(text[start:end], start, end) for start, end in _spans(text, split)]
    return [
        Step(text[first + start : first + end], first + start, first + end)
        for first, last, kind, *_ in parts
        for start, end in (
            _spans(text[first:last], split) if kind == "text" else [(0, last - first)]
        )
    ]


def _spans(text: str, split: Split) -> list[Span]:
    markup = Markup(text)
    spans = sentences(markup)
    return chunk(markup, spans) if split == "chunks" else spans
