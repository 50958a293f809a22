"""Reasoning to steps.

Steps are in order, never overlap, and cover every character but white space, so the text up to the
end of any step is a literal prefix of the reasoning. Time is linear in the length of the text.
"""

from cotgraph.data.records import Step
from cotgraph.data.settings import Split
from cotgraph.ingest.steps.chunks import chunk
from cotgraph.ingest.steps.markup import Markup
from cotgraph.ingest.steps.sentences import sentences


def split_steps(text: str, split: Split = "chunks") -> list[Step]:
    markup = Markup(text)
    spans = sentences(markup)
    if split == "chunks":
        spans = chunk(markup, spans)
    return [Step(text[start:end], start, end) for start, end in spans]
