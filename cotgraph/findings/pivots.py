"""A rollout's measured curve and its pivots, from the prefixes that are stored."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.records import Rollout
from cotgraph.data.settings import require
from cotgraph.findings import sentences
from cotgraph.findings.idea_inputs import idea_inputs
from cotgraph.snapshot import Snapshot
from cotgraph.stats import curves
from cotgraph.stats.curves import Counts
from cotgraph.store import read

_COLUMNS = [
    *("step", "text", "before", "after", "effect", "low", "high", "confirmed", "continuations"),
    *(
        "unanswered_before",
        "unanswered_after",
        "from_unanswered",
        "cluster",
        "idea",
        "other_rollouts",
        "finding",
    ),
]


def places(graph: Snapshot, ordinal: int) -> list[int]:
    """Where the prefixes of no step, one step and so on end."""
    count = len(graph.records)
    require("rollout", ordinal, 0 <= ordinal < count, f"an ordinal from 0 to {count - 1}")
    return [0, *graph.steps.ends[ordinal].tolist()]


def outcome_of(rollout: Rollout) -> str:
    """What a continuation must do to be a hit."""
    return "end right" if rollout.expected is not None else f"answer {rollout.answer}"


def curve(graph: Snapshot, ordinal: int) -> pd.DataFrame:
    """Empty unless the rollout was measured at two places or more."""
    counts = _counts(graph, ordinal, _own_prefixes(graph, ordinal))
    table = curves.curve(counts) if len(counts.sizes) > 1 else pd.DataFrame(columns=["steps"])
    texts = [graph.steps.texts[at] for at in graph.steps.wordings[ordinal]]
    return table.assign(text=pd.Series(["", *texts]))[
        : None if np.count_nonzero(counts.sizes) > 1 else 0
    ]


def pivots(graph: Snapshot, ordinal: int, model: str | None = None) -> pd.DataFrame:
    prefixes = _own_prefixes(graph, ordinal, model)
    search, fresh = (
        _counts(graph, ordinal, [row for row in prefixes if row["drawn"] == drawn])
        for drawn in ("pivot", "pivot check")
    )
    if not fresh.sizes.any() or (table := curves.jumps(search, fresh)).empty:
        return pd.DataFrame(columns=_COLUMNS).astype({"confirmed": bool})
    material, wordings = idea_inputs(graph), graph.steps.wordings[ordinal][table["step"]]
    table["text"] = [graph.steps.texts[at] for at in wordings]
    table["cluster"] = graph.traces.paths[ordinal][table["step"]]
    ideas, sharing = [], []
    for text, cluster in zip(wordings.tolist(), table["cluster"], strict=True):
        rows = np.flatnonzero(
            (material.ideas.texts[:, [text]].toarray()[:, 0] > 0) & (material.ideas.ids % 10 == 1)
        )
        row = min(
            rows.tolist(),
            key=lambda row: (material.ideas.ids[row] // 10 != cluster, row),
            default=None,
        )
        steps = (
            None if row is None else material.ideas.steps(row, graph.steps.wordings, closing=True)
        )
        owners = (
            graph.traces.paths.owners[graph.traces.paths.items == cluster]
            if steps is None
            else steps.owners
        )
        ideas.append(None if row is None else int(material.ideas.ids[row]))
        sharing.append(np.setdiff1d(owners, [ordinal]).tolist())
    table = table.assign(idea=pd.Series(ideas, dtype="Int64"), other_rollouts=sharing)
    said = outcome_of(graph.records[ordinal])
    return table.assign(finding=[_sentence(row, said) for row in table.to_dict("records")])[
        _COLUMNS
    ]


def _sentence(row: Mapping[Any, Any], said: str) -> str:
    sides = (
        f"{row['after']:.0%} of the continuations from just after it {said}, "
        f"against {row['before']:.0%} from just before"
    )
    change = (
        f"a {'fall' if row['effect'] < 0 else 'rise'} of "
        f"{sentences.interval(row['effect'], row['low'], row['high'])}"
    )
    state = "is a pivot" if row["confirmed"] else "is not confirmed as a pivot"
    text = (
        f"Step {row['step']}, {sentences.quoted(row['text'])}, {state}: {sides}; {change}, "
        f"on {row['continuations']:,} fresh draws."
    )
    if row["unanswered_before"] + row["unanswered_after"]:
        text += f" {row['unanswered_before']} before it and {row['unanswered_after']} after it gave no answer"
        text += ", and the jump comes only from those." if row["from_unanswered"] else "."
    return f"{text} {len(row['other_rollouts']):,} other rollouts say the like."


def _own_prefixes(graph: Snapshot, ordinal: int, model: str | None = None) -> list[dict[str, Any]]:
    """Those that one model continued: by default the one that continued most."""
    rows = [
        row for row in read.load_prefixes(graph.database, graph.stored) if row["ordinal"] == ordinal
    ]
    if rows and model is None:
        model = str(pd.DataFrame(rows).groupby("model")["continuations"].sum().idxmax())
    return [row for row in rows if row["model"] == model]


def _counts(graph: Snapshot, ordinal: int, prefixes: Sequence[Mapping[str, Any]]) -> Counts:
    """An unanswered continuation counts as one that is no hit."""
    rollout, place_of = (
        graph.records[ordinal],
        {end: at for at, end in enumerate(places(graph, ordinal))},
    )
    counts = np.zeros((3, len(place_of)), np.int64)
    for row in (each for each in prefixes if each["end"] in place_of):
        answers = dict(zip(row["answers"], row["answer_counts"], strict=True))
        right = round(row.get("p_correct", 0) * row["graded"])
        hits = answers.get(rollout.answer, 0) if rollout.expected is None else right
        counts[:, place_of[row["end"]]] += (
            hits,
            row["continuations"],
            row["continuations"] - sum(answers.values()),
        )
    return Counts(*counts)
