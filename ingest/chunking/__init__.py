"""Reasoning to steps.

Steps are in order, never overlap, and cover every character but white space, so the text up to the
end of any step is a literal prefix of the reasoning. Time is linear in the length of the text.
"""

from cotgraph.ingest.chunking.chunks import chunk
from cotgraph.ingest.chunking.markup import Markup
from cotgraph.ingest.chunking.sentences import sentences
from cotgraph.records import Step
from cotgraph.settings import Split


def split_steps(text: str, split: Split = "chunks") -> list[Step]:
    markup = Markup(text)
    spans = sentences(markup)
    if split == "chunks":
        spans = chunk(markup, spans)
    return [Step(text[start:end], start, end) for start, end in spans]
