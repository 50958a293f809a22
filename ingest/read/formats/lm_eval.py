"""The samples files of lm-evaluation-harness."""

import ast
import re
from collections.abc import Iterator, Mapping

from cotgraph.ingest.language.literals import literal
from cotgraph.ingest.read.entries import (
    REPEATED,
    BadRecordError,
    Context,
    Entry,
    Record,
    Refusal,
    Row,
)
from cotgraph.ingest.read.formats.chat import prompt_text


def is_sample(record: Record) -> bool:
    return "doc_id" in record and isinstance(record.get("resps"), list)


def read_sample(place: str, record: Record, context: Context) -> Iterator[Entry]:
    """A rollout for each repeat. The harness writes a document again for each of its filters."""
    texts = record["resps"][0] if len(record["resps"]) == 1 else None
    if not (isinstance(texts, list) and texts and all(isinstance(text, str) for text in texts)):
        raise BadRecordError("holds log-likelihoods, not generated text. Run a generative task.")
    prompt = _prompt(record.get("arguments"))
    target = record.get("target")
    document = repr((record["doc_id"], prompt, texts))
    repeated = document in context.documents
    context.documents.add(document)
    if isinstance(target, str) and re.fullmatch(r"\[['\"].*['\"]\]", target) and literal(target):
        target = ast.literal_eval(target)  # The harness writes str() of a list of right answers.
    if isinstance(target, str):
        target = target.rpartition("#### ")[2]  # GSM8K's target is a whole worked solution.
    fields = {"prompt": prompt, "expected": target, "doc_id": record["doc_id"]}
    for text in texts:
        yield Refusal(place, REPEATED) if repeated else Row(place, {**fields, "response": text})


def _prompt(arguments: object) -> str | None:
    """The first argument of the first request; older versions write lists in place of objects."""
    for key in ("gen_args_0", "arg_0"):
        if isinstance(arguments, Mapping):
            arguments = arguments.get(key)
        elif isinstance(arguments, list) and arguments:
            arguments = arguments[0]
    return prompt_text(arguments)
