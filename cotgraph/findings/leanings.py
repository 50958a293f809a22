"""When rollouts make up their minds, and how often they change them."""

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.findings import sentences
from cotgraph.ingest.language import answer_value
from cotgraph.progress import note, quietly

_CHECKPOINTS = {0.9: "nine tenths of the way in", 0.5: "half-way"}
_FEWEST_TURNS, _AT_THE_END = 3, 0.99


def leanings_with_findings(traces: Traces, by: str | None) -> pd.DataFrame:
    table = leanings_table(traces, by)
    with quietly():
        table.attrs["findings"] = leaning_findings(traces, by)
    return table


def leanings_table(traces: Traces, by: str | None) -> pd.DataFrame:
    """A row for each rollout, or with `by` for each group."""
    table = traces.rollouts[["ordinal", "answer"]].assign(
        first=leaning_at(traces, None),
        last=leaning_at(traces, 1.0),
        changes=traces.rollouts["changes"].astype(int),
        settled=traces.rollouts["settled"].astype(float),
    )
    if table["first"].isna().all():
        note("No step puts an answer forward, so there are no leanings. The rules are for English.")
    if by is None:
        return table
    leans = table["first"].notna()
    table = table.assign(
        group=traces.values(by).fillna(NO_ANSWER),
        changed=(table["changes"] > 0).where(leans).astype(float),
        changes=table["changes"].where(leans),
        first_right=is_right(traces, table["first"]).where(leans),
        last_right=is_right(traces, table["last"]).where(leans),
        left_right=left_the_right_answer(traces),
    )
    return table.groupby("group", as_index=False).agg(
        rollouts=("ordinal", "size"),
        with_leaning=("first", "count"),
        changed=("changed", "mean"),
        changes=("changes", "mean"),
        settled=("settled", "median"),
        first_right=("first_right", "mean"),
        last_right=("last_right", "mean"),
        left_right=("left_right", "sum"),
    )


def leaning_at(traces: Traces, share: float | None) -> "pd.Series[str]":
    """Each rollout's leaning after this share of its steps; with None, its first."""
    values, (labels, starts) = traces.leanings
    reached = (
        starts.places == 0
        if share is None
        else starts.items < share * traces.lengths[starts.owners]
    )
    found = np.full(len(starts), -1)
    found[starts.owners[reached]] = labels.items[reached]
    return pd.Series(np.array([*values, None], object)[found], dtype=object)


def is_right(
    traces: Traces, values: "pd.Series[str]", rollouts: object = slice(None)
) -> "pd.Series[float]":
    """Whether each value is the expected answer of its rollout; not a number where none is expected."""
    expected = traces.rollouts.get("expected", pd.Series(None, traces.rollouts.index)).to_numpy()[
        rollouts
    ]  # type: ignore[call-overload]
    pairs = list(zip(values, expected, strict=True))
    same = {
        (a, b): float(isinstance(a, str) and answer_value(a) == answer_value(b))
        if isinstance(b, str)
        else np.nan
        for a, b in set(pairs)
    }
    return pd.Series([same.get(pair, np.nan) for pair in pairs], dtype=float)


def left_the_right_answer(traces: Traces) -> Bools:
    """The rollouts that lean to the right answer at some point, and end wrong."""
    values, (labels, _) = traces.leanings
    right = (
        is_right(
            traces, pd.Series(np.array(values, object)[labels.items]), labels.owners
        ).to_numpy()
        == 1
    )
    return np.asarray(
        (np.bincount(labels.owners, right, len(labels)) > 0) & traces.rollouts["correct"].eq(False)
    )


def leaning_findings(traces: Traces, by: str | None) -> list[str]:
    """For each group: how many change their minds and when they settle; then the commonest late turn."""
    table = leanings_table(traces, None)
    names = traces.values(by).fillna(NO_ANSWER) if by else pd.Series("", table.index)
    groups = {
        sentences.group(by, name) if by else "rollouts": names == name
        for name in sorted(set(names))[:12]
    }
    found = []
    for name, members in groups.items():
        own = table[members & table["first"].notna()]
        changing, settled = int((own["changes"] > 0).sum()), own["settled"].median()
        if changing or settled < _AT_THE_END:
            when = (
                f"half have settled by {settled:.0%} of their reasoning"
                if settled < _AT_THE_END
                else "most settle only at the end"
            )
            found.append(
                f"Of the {len(own):,} {name} that put an answer forward, {changing:,} "
                f"change{'s its' if changing == 1 else ' their'} mind, and {when}."
            )
    for share, when in _CHECKPOINTS.items():
        pairs = pd.DataFrame(
            {"leaning": leaning_at(traces, share), "answer": table["answer"]}
        ).dropna()
        turns = pairs[pairs["leaning"] != pairs["answer"]].value_counts()
        if len(turns) and turns.iloc[0] >= _FEWEST_TURNS:
            leaning, answer = turns.index[0]
            leans, ends = pairs["leaning"] == leaning, pairs["answer"] == answer
            counts = [
                f"{sentences.counts(int((own & ends).sum()), int(own.sum()))} {name}"
                for name, members in groups.items()
                if (own := leans & members[pairs.index]).any()
            ]
            right = " (the right answer)" * bool(
                is_right(traces, pd.Series([leaning]), [0])[0] == 1
            )
            found.append(
                f"Of those that lean to {leaning}{right} {when}, {' and '.join(counts)} end on {answer}."
            )
            break
    return found
