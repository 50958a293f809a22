"""Which problems of a study are worth opening."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from cotgraph.data.arrays import Traces
from cotgraph.text import shorten

_SENTENCE_END = re.compile(r"(?<=[.?!:]) |\n")
_SAMPLE = 200
_QUESTION_WIDTH = 160


def rank_problems(traces: Traces, findings: Mapping[str, str | None]) -> pd.DataFrame:
    """A row for each graph. Mixed outcomes, models that disagree and changes of mind raise its interest."""
    rollouts = traces.rollouts.assign(
        right=traces.rollouts["correct"].astype(float), changed=traces.rollouts["changes"] > 0
    )
    table = rollouts.groupby("graph", sort=False).agg(
        problem=("problem", "first"),
        question=("prompt", "first"),
        rollouts=("ordinal", "size"),
        graded=("right", "count"),
        accuracy=("right", "mean"),
        answers=("answer", "nunique"),
        changed=("changed", "mean"),
    )
    # A condition adds to the prompt, as a hint does, so the shortest is the problem itself.
    by_length = rollouts.sort_values("prompt", key=lambda each: each.fillna("").str.len())
    shortest = by_length.groupby("graph")["prompt"].first().reindex(table.index)
    table["question"] = questions(shortest.fillna("").tolist())
    of_models = rollouts.groupby(["graph", "model"])["right"].mean().groupby("graph")
    table["model_gap"] = (of_models.max() - of_models.min()).where(of_models.count() > 1)
    table["finding"] = pd.Series(findings, dtype=object)
    mixed = 4 * table["accuracy"] * (1 - table["accuracy"])
    parts = [mixed, table["model_gap"], table["changed"], table["finding"].notna()]
    table["interest"] = sum(part.astype(float).fillna(0) for part in parts) / len(parts)
    return table.sort_values("interest", ascending=False, kind="stable").reset_index()


def questions(prompts: Sequence[str]) -> list[str]:
    """The start of each problem's prompt, without the instructions that many of them share."""
    sample = prompts[:: len(prompts) // _SAMPLE + 1]
    uses = Counter(sentence for prompt in sample for sentence in set(_SENTENCE_END.split(prompt)))
    shared = {sentence for sentence, count in uses.items() if count > max(1, len(sample) / 4)}
    found = []
    for prompt in prompts:
        own = " ".join(each for each in _SENTENCE_END.split(prompt) if each not in shared)
        found.append(shorten((own.strip() or prompt)[: 4 * _QUESTION_WIDTH], _QUESTION_WIDTH))
    return found
