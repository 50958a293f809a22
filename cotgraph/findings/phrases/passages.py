"""A phrase in its context, in every rollout that has it."""

import re

import pandas as pd

from cotgraph.data.arrays import Traces
from cotgraph.errors import InputError
from cotgraph.findings.phrases.corpus import PARTS, Corpus
from cotgraph.findings.wording import phrases as wording
from cotgraph.progress import note
from cotgraph.text import listed

_REACH = 200
_BLANKED = re.compile(r"\t+\n")
_COLUMNS = ["row", "part", "uses", "before", "text", "after"]


def phrase_passages(corpus: Corpus, traces: Traces, phrase: str, part: str | None) -> pd.DataFrame:
    """A row for each rollout of `traces` and each part with the phrase, at its first use there."""
    if part is not None and part not in PARTS:
        raise InputError(f"There is no part {part}. The parts are {listed(PARTS)}.")
    numbers = corpus.numbers(phrase)
    chosen = set(traces.rows.tolist())
    found = []
    counts = {}
    for name in corpus.parts if part is None else [part]:
        counts[name] = (
            int((corpus.counts(phrase, name)[traces.rows] > 0).sum()),
            int(corpus.has_part(name)[traces.rows].sum()),
        )
        if name not in corpus.parts:
            continue
        stream = corpus.parts[name]
        positions = stream.positions(numbers)
        uses = stream.counts(positions)
        firsts = stream.firsts(positions)
        spans = stream.spans(firsts, len(numbers)).tolist()
        for row, (start, end) in zip(stream.rows(firsts).tolist(), spans, strict=True):
            if row in chosen:
                text = stream.text(row)
                before = _BLANKED.split(text[max(start - _REACH, 0) : start])[-1]
                after = _BLANKED.split(text[end : end + _REACH])[0].rstrip("\t")
                found.append((row, name, uses[row], before, text[start:end], after))
    note(wording.uses_counted(phrase, counts))
    table = pd.DataFrame(found, columns=_COLUMNS).sort_values("row", kind="stable")
    names = traces.rollouts[["graph", "ordinal"]].set_index(traces.rows)
    return (
        names.loc[table["row"]]
        .reset_index(drop=True)
        .join(table.drop(columns="row").reset_index(drop=True))
    )
