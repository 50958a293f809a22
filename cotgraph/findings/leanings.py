"""When rollouts make up their minds, and how often they change them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Bools, Floats, Ints, RaggedArray, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.finding import Feature, Finding, Group, Places, Question, Side
from cotgraph.findings.table import FindingTable
from cotgraph.findings.wording import notes, words
from cotgraph.progress import note
from cotgraph.text import natural_order

_LATE_POSITIONS = (0.9, 0.5)
_FEWEST_TURNS = 3
_AT_THE_END = 0.99
_MOST_GROUPS = 12


def leanings(traces: Traces, by: str | None) -> FindingTable:
    """The table of `leanings_table`. Its `records` are not its rows, but what they show."""
    table = FindingTable(leanings_table(traces, by))
    table.records = leaning_findings(traces, by)
    table.attrs["findings"] = [str(words(finding)) for finding in table.records]
    return table


def leanings_table(traces: Traces, by: str | None) -> pd.DataFrame:
    """A row for each rollout, or with `by` for each group."""
    spans = traces.leanings.spans
    first = _last_span(traces, spans.starts.places == 0)
    last = _last_span(traces, np.ones(len(spans.starts.items), bool))
    table = traces.rollouts[["ordinal", "answer"]].assign(
        first=_answers_of(traces, first),
        last=_answers_of(traces, last),
        changes=traces.rollouts["changes"].astype(int),
        settled=traces.rollouts["settled"].astype(float),
    )
    leans = table["first"].notna()
    if not leans.any():
        note(notes.no_leanings())
    if by is None:
        return table
    is_right = np.append(_spans_are_right(traces), np.nan)
    table = table.assign(
        group=traces.values(by).fillna(NO_ANSWER),
        changed=(table["changes"] > 0).where(leans).astype(float),
        changes=table["changes"].where(leans),
        first_right=is_right[first],
        last_right=is_right[last],
        left_right=left_the_right_answer(traces),
    )
    groups = table.groupby("group", as_index=False).agg(
        rollouts=("ordinal", "size"),
        with_leaning=("first", "count"),
        changed=("changed", "mean"),
        changes=("changes", "mean"),
        settled=("settled", "median"),
        first_right=("first_right", "mean"),
        last_right=("last_right", "mean"),
        left_right=("left_right", "sum"),
    )
    return groups.sort_values(
        "group", key=lambda names: names.map(natural_order), ignore_index=True
    )


def left_the_right_answer(traces: Traces) -> Bools:
    """The rollouts that lean to the right answer at some point, and end wrong."""
    labels = traces.leanings.spans.labels
    leans_right = np.bincount(labels.owners, _spans_are_right(traces) == 1, len(labels)) > 0
    return np.asarray(leans_right & traces.rollouts["correct"].eq(False))


def leaning_findings(traces: Traces, by: str | None) -> list[Finding]:
    """For each group: how many change their minds and when they settle; then the commonest late turn."""
    groups: dict[Group | None, Bools] = {None: np.ones(len(traces.rows), bool)}
    if by is not None:
        names = traces.values(by).fillna(NO_ANSWER).to_numpy()
        shown = sorted(set(names), key=natural_order)[:_MOST_GROUPS]
        groups = {Group(by, name): names == name for name in shown}
    findings = list(_changes_of_mind(traces, groups))
    if "graph" in traces.rollouts:  # An answer's name means nothing across problems.
        return findings
    for position in _LATE_POSITIONS:
        if turns := list(_late_turns(traces, groups, position)):
            return findings + turns
    return findings


def _changes_of_mind(traces: Traces, groups: dict[Group | None, Bools]) -> Iterator[Finding]:
    starts = traces.leanings.spans.starts
    is_second = starts.places == 1
    changes = Places(traces.rows[starts.owners[is_second]], starts.items[is_second])
    changed = np.where(starts.lengths > 0, starts.lengths > 1, np.nan).astype(float)
    settled = traces.rollouts["settled"].astype(float)
    for group, members in groups.items():
        side = Side.of(traces.rows, changed, members, group)
        median = settled[members & (starts.lengths > 0)].median()
        if len(side) >= _FEWEST_TURNS and (len(side.hits) or median < _AT_THE_END):
            yield Finding(
                question=Question.CHANGES_OF_MIND,
                feature=Feature(level=levels.LEANING, item="changes", text="change their mind"),
                side=side,
                places=changes.among(side.hits),
                columns={"settled": median},
            )


def _late_turns(
    traces: Traces, groups: dict[Group | None, Bools], position: float
) -> Iterator[Finding]:
    """How each group takes the commonest turn from a leaning at this position to another answer."""
    starts = traces.leanings.spans.starts
    spans = _last_span(traces, starts.items < position * traces.lengths[starts.owners])
    pairs = pd.DataFrame(
        {"leaning": _answers_of(traces, spans), "answer": traces.rollouts["answer"]}
    )
    known = pairs.notna().all(axis=1).to_numpy()
    turns = pairs[_same(pairs["leaning"].tolist(), pairs["answer"].tolist()) == 0].value_counts()
    if turns.empty or turns.iloc[0] < _FEWEST_TURNS:
        return
    leaning, answer = turns.index[0]
    leans = known & pairs["leaning"].eq(leaning).to_numpy()
    ends = np.asarray(pairs["answer"].eq(answer), float)
    is_right = _spans_are_right(traces)[spans[leans][0]] == 1
    for group, members in groups.items():
        side = Side.of(traces.rows, ends, leans & members, group)
        if len(side) >= _FEWEST_TURNS:
            yield Finding(
                question=Question.LATE_TURN,
                feature=Feature(level=levels.LEANING, item=leaning, text=leaning),
                side=side,
                outcome=Group("answer", answer),
                places=Places(side.rollouts, starts.items[spans[leans & members]]),
                columns={"position": position, "is_right": bool(is_right)},
            )


def _last_span(traces: Traces, reached: Bools) -> Ints:
    """For each rollout, the last of its spans among those reached, or -1."""
    starts: RaggedArray = traces.leanings.spans.starts
    found = np.full(len(starts), -1)
    found[starts.owners[reached]] = np.flatnonzero(reached)
    return found


def _answers_of(traces: Traces, spans: Ints) -> "pd.Series[str]":
    answers, (labels, _) = traces.leanings
    of_spans = np.append(labels.items, -1)
    return pd.Series(np.array([*answers, None], object)[of_spans[spans]], dtype=object)


def _spans_are_right(traces: Traces) -> Floats:
    """Whether each leaning is its rollout's expected answer; not a number where none is expected."""
    answers, (labels, _) = traces.leanings
    if "expected" not in traces.rollouts:
        return np.full(len(labels.items), np.nan)
    expected = traces.rollouts["expected"].to_numpy()[labels.owners]
    return _same([answers[at] for at in labels.items.tolist()], expected.tolist())


def _same(first: Sequence[object], second: Sequence[object]) -> Floats:
    """Whether the answers of each pair have one value; not a number where one is missing."""
    from cotgraph.ingest.grading import same_answer

    pairs = list(zip(first, second, strict=True))
    verdicts: dict[object, float] = {
        (one, other): float(same_answer(one, other))
        for one, other in set(pairs)
        if isinstance(one, str) and isinstance(other, str)
    }
    return np.array([verdicts.get(pair, np.nan) for pair in pairs], float)
