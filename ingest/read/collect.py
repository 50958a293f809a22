"""From sources to checked rollouts with ids, counting all that is refused on the way."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from cotgraph.data import settings
from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.read.checkpoints import (
    checkpoint_in_path,
    checkpoint_property,
    with_checkpoint,
)
from cotgraph.ingest.read.columns import column_option
from cotgraph.ingest.read.entries import (
    INVALID,
    REPEATED,
    BadRecordError,
    Entry,
    Record,
    Refusal,
    Request,
    Row,
)
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.rollouts import LABELS, READ_FIELDS, Remarks, reward_of, to_rollout
from cotgraph.ingest.read.sources import Source, Stream, streams
from cotgraph.interface import option
from cotgraph.progress import note


@dataclass(frozen=True)
class Candidate:
    """An ungraded rollout, and where it came from."""

    rollout: Rollout
    place: str
    stream: Stream
    graded: bool
    cues: Record | None
    request: str | None
    exported: Record | None
    """The labels that an export keeps beside the rollout."""


@dataclass
class Tally:
    """What became of the input, apart from the rollouts that are kept."""

    skip_invalid: bool
    names: list[str] = field(default_factory=list)
    refused: Counter[str] = field(default_factory=Counter)
    first: dict[str, Refusal] = field(default_factory=dict)
    remarks: Remarks = field(default_factory=lambda: defaultdict(set))

    def refuse(self, refusal: Refusal) -> None:
        if refusal.why == INVALID and not self.skip_invalid:
            advised = option("columns") in refusal.detail or refusal.place in self.names
            mend = "" if advised else f" Mend it, or pass {option('skip_invalid', True)}."
            raise InputError(f"{refusal.place} {refusal.detail}{mend}")
        self.refused[refusal.why] += 1
        self.first.setdefault(refusal.why, refusal)


class _Ids:
    """Ids for rollouts with none: a digest of the content and of how many equal ones came before.

    Equal texts stay two rollouts, in one file or in two, and a file read twice gets the same ids.
    """

    def __init__(self) -> None:
        self._seen: Counter[tuple[int | None, str]] = Counter()
        self._files: dict[str, list[str]] = {}
        self.shared = 0
        """How many rollouts without an id equal one of another file."""

    def assign(self, rollouts: Sequence[Rollout], step: int | None) -> list[Rollout]:
        """One file's rollouts, each with an id. `step` is the checkpoint in the file's name."""
        contents = [rollout.id or short_id(_content(rollout)) for rollout in rollouts]
        file = short_id(contents, step)
        if file not in self._files:
            self.shared += sum((step, content) in self._seen for content in contents)
            self._files[file] = [
                rollout.id or self._next_id(step, content)
                for rollout, content in zip(rollouts, contents, strict=True)
            ]
        ids = self._files[file]
        return [replace(rollout, id=each) for rollout, each in zip(rollouts, ids, strict=True)]

    def _next_id(self, step: int | None, content: str) -> str:
        self._seen[step, content] += 1
        return short_id(content, self._seen[step, content] - 1)


def _content(rollout: Rollout) -> dict[str, object]:
    """What an id is made from. It must not change, or stored rollouts would be added again."""
    return {name: getattr(rollout, name) for name in (*READ_FIELDS, "properties")}


def short_id(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def gather(source: Source, options: ReadOptions, tally: Tally) -> list[Candidate]:
    """Every rollout of the source once, in order."""
    requests: dict[str, dict[str, str | None]] = defaultdict(dict)
    files = [
        (stream.name, list(_candidates(stream, options, tally, requests)))
        for stream in streams(source, options.columns, options.encoding)
    ]
    ids = _Ids()
    kept: dict[object, Candidate] = {}
    named_by = options.columns.get("checkpoint")
    in_paths = named_by != ""
    if named_by is None:
        named_by = checkpoint_property([each.rollout for _, found in files for each in found])
    for name, found in files:
        found = _with_prompts(name, found, requests)
        step = checkpoint_in_path(name, found[0].rollout.properties) if found and in_paths else None
        rollouts = ids.assign([candidate.rollout for candidate in found], step)
        for candidate, identified in zip(found, rollouts, strict=True):
            rollout = with_checkpoint(identified, named_by, step)
            _keep(replace(candidate, rollout=rollout), kept, tally)
    if ids.shared:
        note(
            f"{ids.shared} rollouts with no id equal one in another file, and count as "
            "rollouts of their own. If the files overlap, leave one out."
        )
    return _named_after_files(list(kept.values()))


def _named_after_files(candidates: list[Candidate]) -> list[Candidate]:
    """A harness often writes a file for each model, and names the model nowhere else."""
    files = {candidate.stream.name: candidate.stream.stem for candidate in candidates}
    agents = any(c.rollout.parts for c in candidates) and not any(
        c.rollout.model for c in candidates
    )
    if not (agents and 1 < len(set(files.values())) <= len(candidates) / 2):
        return candidates
    note(
        "No rollout names its model, so each gets its file's name. To name it, "
        f"give {option('set', {'model': 'NAME'})}."
    )
    return [replace(c, rollout=replace(c.rollout, model=c.stream.stem)) for c in candidates]


def check_count(count: int, name: str) -> None:
    if count > settings.MAX_ROLLOUTS:
        raise InputError(
            f"{name} has more than {settings.MAX_ROLLOUTS:,} rollouts of one problem, which is the "
            f"limit for a graph. Choose some with {option('where')}, or split the input."
        )


def _candidates(
    stream: Stream, options: ReadOptions, tally: Tally, requests: dict[str, dict[str, str | None]]
) -> Iterator[Candidate]:
    tally.names.append(stream.name)
    counts: Counter[str | None] = Counter()
    for entry in _with_rewards(stream.entries, options):
        if isinstance(entry, Request):
            requests[entry.custom_id][stream.name] = entry.prompt
            tally.remarks["requests"].add(stream.name)
        elif isinstance(entry, Refusal):
            tally.refuse(entry)
        elif rollout := _rollout(entry, options, tally):
            if not (options.where or options.problem or entry.request or rollout.id):
                # Nothing can thin these out later, so there is no need to read on.
                counts[rollout.problem or rollout.prompt] += 1
                check_count(counts[rollout.problem or rollout.prompt], stream.name)
            labels = entry.fields[LABELS] if entry.graded else None
            yield Candidate(
                rollout, entry.place, stream, entry.graded, entry.cues, entry.request, labels
            )


def _with_rewards(entries: Iterable[Entry], options: ReadOptions) -> Iterator[Entry]:
    """Where some reward is neither 0 nor 1, those are points on a scale, and no verdicts."""
    waiting: list[Entry] = []
    for entry in entries:
        if waiting or (
            isinstance(entry, Row) and not entry.graded and reward_of(entry.fields) is not None
        ):
            waiting.append(entry)
        else:
            yield entry
    rewards = [reward_of(each.fields) if isinstance(each, Row) else None for each in waiting]
    regraded = (
        options.expected is not None or options.grader != "auto" or "correct" in options.columns
    )
    verdicts = not regraded and all(each in (None, 0, 1) for each in rewards)
    for entry, reward in zip(waiting, rewards, strict=True):
        yield (
            replace(entry, rewarded=verdicts)
            if isinstance(entry, Row) and reward is not None
            else entry
        )


def _rollout(row: Row, options: ReadOptions, tally: Tally) -> Rollout | None:
    for name, value in options.set.items():
        if row.fields.get(name) not in (None, value):
            tally.remarks["replaced"].add(name)
    tally.remarks["columns"].update(
        field
        for field, column in options.columns.items()
        if (column if field == "checkpoint" else field) in row.fields
    )
    try:
        return to_rollout(replace(row, fields={**row.fields, **options.set}), tally.remarks)
    except BadRecordError as error:
        tally.refuse(Refusal(row.place, INVALID, str(error)))
        return None


def _with_prompts(
    name: str, found: list[Candidate], requests: dict[str, dict[str, str | None]]
) -> list[Candidate]:
    """Batch replies with the prompts of their requests."""
    joined, orphans = [], 0
    for candidate in found:
        if candidate.request is not None and candidate.rollout.prompt is None:
            prompt = _requested(name, candidate, requests.get(candidate.request, {}))
            if prompt is None and requests:
                raise InputError(
                    f"{candidate.place} answers the request {candidate.request}, which no input "
                    "file holds. Pass this batch's own input file."
                )
            orphans += prompt is None
            candidate = replace(candidate, rollout=replace(candidate.rollout, prompt=prompt))
        joined.append(candidate)
    if orphans:
        note(f"{name} holds no prompts, so it counts as one problem. Pass the batch's input too.")
    return joined


def _requested(name: str, candidate: Candidate, asked: dict[str, str | None]) -> str | None:
    beside = {p for file, p in asked.items() if PurePath(file).parent == PurePath(name).parent}
    prompts = beside or set(asked.values())
    if len(prompts) > 1:
        raise InputError(
            f"{candidate.place} answers the request {candidate.request}, which differs between "
            f"{' and '.join(asked)}. Put each batch in a folder of its own."
        )
    return next(iter(prompts), None)


def _keep(candidate: Candidate, kept: dict[object, Candidate], tally: Tally) -> None:
    rollout = candidate.rollout
    earlier = kept.setdefault((rollout.problem, rollout.key), candidate)
    if earlier is candidate:
        return
    if earlier.rollout == rollout:
        tally.refuse(Refusal(candidate.place, REPEATED))
    else:
        detail = (
            f"has the id {rollout.id}, as has another rollout of its model and prompt "
            f"({earlier.place}). Make the ids differ, or keep them as a property with "
            f"{column_option('id')}."
        )
        tally.refuse(Refusal(candidate.place, INVALID, detail))
