"""How many rollouts of each group have a phrase. A plain count, and no test."""

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.data.settings import require
from cotgraph.findings.phrases.corpus import PARTS, Corpus
from cotgraph.stats.intervals import wilson_over_problems
from cotgraph.text import natural_order

_COLUMNS = ["part", "group", "rollouts", "hits", "value", "low", "high", "rows"]


def parts_to_search(corpus: Corpus, part: str | None) -> list[str]:
    require("part", part, part is None or part in PARTS, f"one of {', '.join(PARTS)}")
    return list(corpus.parts) if part is None else [part]


def phrase_counts(
    corpus: Corpus, traces: Traces, phrase: str, by: str | None, part: str | None
) -> pd.DataFrame:
    """A row for each part and group, among the rollouts that have that part."""
    groups = traces.values(by).fillna(NO_ANSWER) if by else pd.Series("all", traces.rollouts.index)
    codes, names = pd.factorize(groups)
    problems = pd.factorize(traces.rollouts["graph"])[0]
    rows = []
    for own_part in parts_to_search(corpus, part):
        has_phrase = corpus.counts(phrase, own_part)[traces.rows] > 0
        has_part = corpus.has_part(own_part)[traces.rows]
        for code, name in sorted(enumerate(names), key=lambda each: natural_order(each[1])):
            if not (members := has_part & (codes == code)).any():
                continue
            hits = has_phrase[members]
            own = problems[members]
            sizes = np.bincount(own).astype(float)
            low, high = wilson_over_problems(np.bincount(own, hits).astype(float), sizes)
            found = traces.rows[members][hits].tolist()
            rows.append((own_part, name, len(hits), len(found), hits.mean(), low, high, found))
    return pd.DataFrame(rows, columns=_COLUMNS)
