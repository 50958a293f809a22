"""Keeping what a file of `resample`, `pivot` or `confirm` holds in the graph that it is about."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.findings.prefixes import PrefixCounts, Setup, stored_prefixes
from cotgraph.findings.wording import causes as wording
from cotgraph.ingest.grading import spelled_like
from cotgraph.progress import note
from cotgraph.sampling.files import OutputFile, Row
from cotgraph.sampling.resampler import Resampler
from cotgraph.sampling.settings import measured_on
from cotgraph.snapshot import Snapshot
from cotgraph.store import change, graphs

_TRIES = 3


class _Place(NamedTuple):
    """What tells stored prefixes apart."""

    ordinal: int
    end: int
    model: str
    settings: str | None
    seed: int
    drawn: str


def setup_of(settings: Mapping[str, Any]) -> Setup:
    """`settings` are a resample file's."""
    deciding = measured_on(settings)
    return Setup(deciding.pop("model"), json.dumps(deciding, sort_keys=True))


@contextmanager
def storing(graph: Snapshot | None, out: Path, resampler: Resampler) -> Iterator[None]:
    """Put what the file holds into the graph, even if the run is stopped half-way."""
    if graph and out.is_file() and not resampler.caller.endpoint.dry_run:
        _recognise_earlier_run(graph, out)
    try:
        yield
    finally:
        if graph and resampler.file_is_ours:
            store_file(graph, out)


def _recognise_earlier_run(graph: Snapshot, out: Path) -> None:
    """Give the prefixes that store format 2 took from this file their settings, before it grows."""
    if all(each.setup.settings for each in stored_prefixes(graph)):
        return
    with suppress(KeyError, TypeError):  # It is no resample file, as the run will say.
        rows = _prefix_rows(list(OutputFile(out, "prefix").rows()), graph.records)
        graphs.revise(
            graph.database,
            graph.stored,
            lambda each: each.run("recognise_prefixes", build=graph.stored.build, rows=rows),
        )


def latest(graph: Snapshot) -> Snapshot | None:
    """The graph as the store holds it now, which may have been rebuilt; None if it was removed."""
    stored = graphs.find(graph.database, graph.stored.name)
    return None if stored is None else graph.succeeded_by(stored)


def store_file(graph: Snapshot, path: Path) -> None:
    """Store the counts of each prefix in a file, in the graph as it is now."""
    rows = list(OutputFile(path, "prefix").rows())
    for tries_left in reversed(range(_TRIES)):
        try:
            stored = _store(graph, rows)
            break
        except InputError:  # Another command changed the graph meanwhile.
            if not tries_left:
                raise
    if lost := sum(len(row["outcomes"]) for row in rows) - stored:
        note(wording.not_stored(lost, graph.stored.name, str(path)))


def _store(graph: Snapshot, rows: Sequence[Row]) -> int:
    now = latest(graph)
    # Grades against another answer would not fit beside the graph's own.
    if now is None or now.stored.expected != graph.stored.expected:
        return 0
    prefixes = _prefix_rows(rows, now.records)
    if prefixes:
        change.write_prefixes(now.database, now.stored, prefixes)
    return sum(each["continuations"] for each in prefixes)


def file_prefixes(path: Path, rollouts: Sequence[Rollout]) -> list[PrefixCounts]:
    """What one file holds. A run's own result comes from this, whatever else the graph has stored."""
    rows = list(OutputFile(path, "prefix").rows())
    return [PrefixCounts.of(each) for each in _prefix_rows(rows, rollouts)]


def _prefix_rows(rows: Sequence[Row], rollouts: Sequence[Rollout]) -> list[Row]:
    """A file's rows as the properties of prefixes, for those of `rollouts` that they continue."""
    by_prompt: dict[object, list[int]] = defaultdict(list)
    for at, rollout in enumerate(rollouts):
        by_prompt[rollout.model, rollout.prompt].append(at)
    outcomes: dict[_Place, dict[int, Row]] = defaultdict(dict)
    for row in rows:
        ordinal = _ordinal_of(row, by_prompt[row["model"], row["prompt"]], rollouts)
        if ordinal is None:
            continue
        settings = row["settings"]
        drawn = settings.get("drawn") or ("cluster" if "cluster" in settings else "random")
        seed = settings.get("base_seed", 0)
        place = _Place(ordinal, len(row["prefix"]), *setup_of(settings), seed, drawn)
        for each in row["outcomes"]:
            own = place._replace(drawn="pivot check") if each.get("fresh") else place
            outcomes[own][each["seed"]] = each
    given = list({each["answer"] for own in outcomes.values() for each in own.values()} - {None})
    spelled = dict(zip(given, (each.answer for each in spelled_like(given, rollouts)), strict=True))
    return [
        place._asdict() | _counts(list(own.values()), spelled) for place, own in outcomes.items()
    ]


def _ordinal_of(row: Row, candidates: list[int], rollouts: Sequence[Rollout]) -> int | None:
    """A merge puts a graph's name before an id that two graphs have."""
    own_id = str(row["rollout"])
    fitting = [
        at
        for at in candidates
        if f"/{rollouts[at].id}".endswith(f"/{own_id}")
        and rollouts[at].reasoning.startswith(row["prefix"])
        and row.get("checkpoint", rollouts[at].checkpoint) == rollouts[at].checkpoint
    ]
    return min(fitting, key=lambda at: rollouts[at].id != own_id, default=None)


def _counts(outcomes: Sequence[Row], spelled: Mapping[str, str | None]) -> Row:
    graded = [each["correct"] for each in outcomes if each["correct"] is not None]
    answers = Counter(
        spelled[each["answer"]] for each in outcomes if each["answer"] is not None
    ).most_common()
    return {
        "continuations": len(outcomes),
        "graded": len(graded),
        "said_anyway": sum(each.get("says_next_step", 0) for each in outcomes) or None,
        "p_correct": sum(graded) / len(graded) if graded else None,
        "answers": [answer for answer, _ in answers],
        "answer_counts": [count for _, count in answers],
    }
