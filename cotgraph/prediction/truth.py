"""Resampled prefixes: the file that `cotgraph resample` writes, as cases to score against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cotgraph.data.arrays import Bools, Ints
from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import spelled_like
from cotgraph.prediction.files import Outcome, ResampledLine, read_lines
from cotgraph.prediction.training import OTHER
from cotgraph.prediction.trials import Cases, Setting
from cotgraph.progress import note
from cotgraph.text import as_text


@dataclass(frozen=True)
class Truth:
    cases: Cases
    resamples: Ints
    """The outcomes with a value of the target, for each case."""
    unanswered: int
    are_resamples: Bools
    """The graph's rollouts that are themselves continuations of a prefix."""


def read_truth(source: Path | Sequence[Mapping[str, Any]], setting: Setting) -> Truth:
    """`source` is a file, or the prefixes that the graph holds."""
    rollouts = setting.corpus.rollouts
    target = setting.target
    path = source if isinstance(source, Path) else "The graph"
    pooled = _pooled(source, setting) if isinstance(source, Path) else _stored(source, setting)
    keys = sorted(pooled)
    values = _values([outcome for key in keys for outcome in pooled[key]], setting)
    column = {value: at for at, value in enumerate(target.values)}
    counts = np.zeros((len(keys), len(column) + 1))
    rows = np.repeat(np.arange(len(keys)), [len(pooled[key]) for key in keys])
    for row, value in zip(rows, values, strict=True):
        if value is not None:
            counts[row, column.get(value, column.get(OTHER, -1))] += 1
    kept = np.flatnonzero(counts.sum(axis=1))
    if len(kept) < 2:
        raise InputError(f"{path} has fewer than two prefixes with an outcome for {target.name}.")
    if len(kept) < len(keys):
        note(
            f"{len(keys) - len(kept)} prefixes have no outcome for {target.name}, and are left out."
        )
    sources = np.array([keys[at][0] for at in kept])
    texts = [keys[at][1] for at in kept]
    totals = counts[kept].sum(axis=1)
    whole = {
        key[1] + o["text"] for key in keys for o in pooled[key] if isinstance(o.get("text"), str)
    }
    return Truth(
        # The last column holds values that no rollout of the graph has, and no method can predict.
        Cases(
            sources,
            counts[kept, :-1] / totals[:, None],
            lambda c, at: c.of_texts([texts[i] for i in at]),
        ),
        totals.astype(np.int64),
        values.count(None),
        np.array([_is_resample(rollout, whole) for rollout in rollouts]),
    )


def _is_resample(rollout: Rollout, continued: set[str]) -> bool:
    marked = rollout.properties.get("resampled") not in (None, False)
    return marked or rollout.reasoning in continued


def _pooled(path: Path, setting: Setting) -> dict[tuple[int, str], list[dict[str, Any]]]:
    """The outcomes of each (source rollout, prefix) within the chosen rollouts."""
    by_id: dict[str | None, list[int]] = {}
    for ordinal, rollout in enumerate(setting.corpus.rollouts):
        by_id.setdefault(rollout.id, []).append(ordinal)
    pooled: dict[tuple[int, str], list[dict[str, Any]]] = {}
    for place, line in read_lines(path, ResampledLine):
        sources = [
            at for at in by_id.get(line.rollout, []) if _fits(setting.corpus.rollouts[at], line)
        ]
        if len(sources) != 1:
            found = "Several rollouts" if sources else "No rollout"
            raise InputError(
                f"{place}: {found} of the graph with the id {line.rollout} begin with this prefix. "
                "Give its source rollout's id, model and prompt."
            )
        if setting.allowed[sources[0]]:
            pooled.setdefault((sources[0], line.prefix), []).extend(map(_as_fields, line.outcomes))
    return pooled


def _stored(
    prefixes: Sequence[Mapping[str, Any]], setting: Setting
) -> dict[tuple[int, str], list[dict[str, Any]]]:
    """Only prefixes that were drawn at random: those of `pivot` lie where prediction is hardest."""
    pooled: dict[tuple[int, str], list[dict[str, Any]]] = {}
    for row in prefixes:
        if row["drawn"] == "random" and setting.allowed[row["ordinal"]]:
            answers = np.repeat(row["answers"], np.array(row["answer_counts"], int)).tolist()
            answers += [None] * (row["continuations"] - len(answers))
            key = row["ordinal"], setting.corpus.rollouts[row["ordinal"]].reasoning[: row["end"]]
            pooled.setdefault(key, []).extend({"answer": answer} for answer in answers)
    return pooled


def _fits(rollout: Rollout, line: ResampledLine) -> bool:
    return (
        line.model in (None, rollout.model)
        and line.prompt in (None, rollout.prompt)
        and rollout.reasoning.lstrip().startswith(line.prefix.strip())
    )


def _as_fields(outcome: Outcome | bool | str | None) -> dict[str, Any]:
    if isinstance(outcome, Outcome):
        return outcome.model_dump()
    return {"correct": outcome} if isinstance(outcome, bool) else {"answer": outcome}


def _values(outcomes: list[dict[str, Any]], setting: Setting) -> list[str | None]:
    """Each outcome's value of the target, with answers spelled as the graph's, and graded if need be."""
    name = setting.target.name
    rollouts = setting.corpus.rollouts
    if name not in ("answer", "correct"):
        return [None if o.get(name) is None else as_text(o[name]) for o in outcomes]
    given = [None if o.get("answer") is None else str(o["answer"]) for o in outcomes]
    graded = spelled_like(given, rollouts)
    if name == "answer":
        return [each.answer for each in graded]
    marks = [
        g.correct if o.get("correct") is None else o["correct"]
        for o, g in zip(outcomes, graded, strict=True)
    ]
    return [None if mark is None else as_text(mark) for mark in marks]
