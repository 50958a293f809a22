"""From sources to checked rollouts with ids, counting all that is refused on the way."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from cotgraph.data import settings
from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.read import scores as scoring
from cotgraph.ingest.read.checkpoints import (
    checkpoint_in_path,
    checkpoint_property,
    is_doubtful,
    with_checkpoint,
)
from cotgraph.ingest.read.columns import NAMES, column_option
from cotgraph.ingest.read.entries import (
    INVALID,
    REPEATED,
    BadRecordError,
    BatchRequest,
    Entry,
    Record,
    Refusal,
    Row,
    check_input_size,
)
from cotgraph.ingest.read.formats import evalscope
from cotgraph.ingest.read.formats.tables import NoHeaderError
from cotgraph.ingest.read.ids import ContentIds, short_id
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.rollouts import LABELS, Remarks, to_rollout
from cotgraph.ingest.read.scores import Scores
from cotgraph.ingest.read.sources import Listing, Source, Stream
from cotgraph.interface import option
from cotgraph.progress import note

Requests = dict[str, dict[str, str | None]]
"""By its `custom_id`, the prompt that each batch input file has for a request."""


@dataclass(slots=True)
class Candidate:
    """An ungraded rollout, and where it came from. `gather` settles the rollout step by step."""

    rollout: Rollout
    place: str
    stream: Stream
    cues: Record | None
    request: str | None
    exported: Record | None
    """The labels that an export keeps beside the rollout, which is graded already."""
    scores: Scores | None
    half_of: str | None


@dataclass
class InputAccount:
    """What became of the input, apart from the rollouts that are kept."""

    skip_invalid: bool
    names: list[str] = field(default_factory=list)
    refused: Counter[str] = field(default_factory=Counter)
    first: dict[str, Refusal] = field(default_factory=dict)
    remarks: Remarks = field(default_factory=lambda: defaultdict(set))
    rows: int = 0
    unchanged: int = 0
    """How many files were not opened, as they are stored already."""
    stamps: list[str] = field(default_factory=list)

    def refuse(self, refusal: Refusal) -> None:
        if refusal.why == INVALID and not self.skip_invalid:
            advised = option("columns") in refusal.detail or refusal.place in self.names
            mend = "" if advised else f" Mend it, or pass {option('skip_invalid', True)}."
            raise InputError(f"{refusal.place} {refusal.detail}{mend}")
        self.refused[refusal.why] += 1
        self.first.setdefault(refusal.why, refusal)


def gather(
    source: Source, options: ReadOptions, account: InputAccount, skip: Container[str]
) -> list[Candidate]:
    """Every rollout of the source once, in order."""
    listing = Listing(options, skip)
    listing.add(source)
    account.unchanged = listing.unchanged
    account.remarks["passed over"].update(listing.passed_over)
    account.remarks["unfinished"].update(listing.unfinished)
    requests: Requests = defaultdict(dict)
    files = [list(_candidates(stream, options, account, requests)) for stream in listing.streams]
    files = _with_halves_joined(files)
    candidates = [candidate for found in files for candidate in found]
    _add_prompts(candidates, requests, account)
    _add_verdicts(candidates, options, account, skip)
    _add_ids_and_checkpoints(files, options, account)
    kept: dict[object, Candidate] = {}
    for candidate in candidates:
        if candidate.scores:
            candidate.rollout = scoring.with_numbers(candidate.rollout, candidate.scores)
        _keep(candidate, kept, account)
    # Other files can lend one another prompts, ids and names, so they are read together each time.
    account.stamps += [
        found[0].stream.stamp
        for found in files
        if found[0].stream.stamp and all(each.rollout.checkpoint is not None for each in found)
    ]
    candidates = list(kept.values())
    _name_models_after_files(candidates)
    return candidates


def check_count(count: int, name: str) -> None:
    if count > settings.MAX_ROLLOUTS:
        raise InputError(
            f"{name} has more than {settings.MAX_ROLLOUTS:,} rollouts of one problem, which is the "
            f"limit for a graph. Choose some with {option('where')}, or split the input."
        )


def _candidates(
    stream: Stream, options: ReadOptions, account: InputAccount, requests: Requests
) -> Iterator[Candidate]:
    account.names.append(stream.name)
    counts: Counter[str | None] = Counter()
    for entry in _unless_side_file(stream, account):
        if isinstance(entry, BatchRequest):
            requests[entry.custom_id][stream.name] = entry.prompt
            account.remarks["requests"].add(stream.name)
        elif isinstance(entry, Refusal):
            account.refuse(entry)
        elif rollout := _rollout(entry, options, account):
            account.rows += 1
            check_input_size(account.rows, 0)
            if not (options.where or options.problem or entry.request or rollout.id):
                # Nothing can thin these out later, so there is no need to read on.
                counts[rollout.problem or rollout.prompt] += 1
                check_count(counts[rollout.problem or rollout.prompt], stream.name)
            labels = entry.fields[LABELS] if entry.graded else None
            scores = _scores_of(entry, rollout)
            yield Candidate(
                rollout,
                entry.place,
                stream,
                entry.cues,
                entry.request,
                labels,
                scores,
                entry.half_of,
            )


def _unless_side_file(stream: Stream, account: InputAccount) -> Iterator[Entry]:
    """A stream's entries, or none if it is a file of a folder in which nothing can be a reply."""
    entries = iter(stream.entries)
    if stream.folder is None:
        yield from entries
        return
    held: list[Refusal] = []
    try:
        for entry in entries:
            if not (isinstance(entry, Refusal) and _is_no_reply(entry, stream)):
                yield from held
                yield entry
                yield from entries
                return
            held.append(entry)
    except NoHeaderError as error:
        if error.cause.has_prose:
            raise
        held.append(Refusal(stream.name, INVALID, str(error.cause)))
    if held:
        account.remarks["passed over"].add(PurePath(stream.name).name)
        account.first.setdefault("side file", held[0])


def _is_no_reply(refusal: Refusal, stream: Stream) -> bool:
    """A harness writes its metrics as numbers, and its settings as single JSON objects."""
    if refusal.no_text is None:
        return False
    is_whole_file = refusal.place in (stream.name, f"{stream.name}, line 1")
    is_settings = is_whole_file and stream.name.lower().endswith(".json")
    return is_settings or not refusal.no_text.has_prose


def _scores_of(row: Row, rollout: Rollout) -> Scores | None:
    if row.scores:
        return Scores(tuple(sorted(row.scores)), by_harness=True)
    return None if row.graded else scoring.usual_scores(tuple(rollout.properties))


def _rollout(row: Row, options: ReadOptions, account: InputAccount) -> Rollout | None:
    if options.columns or options.set:
        fields = _with_columns(row, options, account)
        for name, value in options.set.items():
            if fields.get(name) not in (None, value):
                account.remarks["replaced"].add(name)
        row = replace(row, fields={**fields, **options.set})
    try:
        return to_rollout(row, account.remarks)
    except BadRecordError as error:
        account.refuse(Refusal(row.place, INVALID, str(error)))
        return None


def _with_columns(row: Row, options: ReadOptions, account: InputAccount) -> Record:
    """A plain record had its columns chosen as it was read. A harness's reader chose its own."""
    fields = dict(row.fields)
    found = account.remarks["columns"]
    for name, column in options.columns.items():
        if name not in NAMES:
            is_there = column in fields
        elif name == "correct" and row.scores and scoring.named_score(column, row.scores):
            is_there = True
        elif row.scores is None or row.renamed:
            is_there = name in fields
        else:
            is_there = column in row.fields
            if is_there or not column:
                fields[name] = row.fields.get(column)
        if is_there:
            found.add(name)
    return fields


def _with_halves_joined(files: list[list[Candidate]]) -> list[list[Candidate]]:
    """The files that hold rollouts, with each of evalscope's reviews joined to its prediction."""
    reviews = {
        each.half_of: each for found in files for each in found if each.half_of and each.scores
    }
    joined = set()
    for candidate in (each for found in files for each in found) if reviews else ():
        if not candidate.scores and (review := reviews.get(candidate.half_of or "")):
            candidate.rollout = evalscope.reviewed(candidate.rollout, review.rollout)
            candidate.scores = review.scores
            joined.add(id(review))
    left = ([each for each in found if id(each) not in joined] for found in files)
    return [found for found in left if found]


def _add_prompts(candidates: list[Candidate], requests: Requests, account: InputAccount) -> None:
    """Give batch replies the prompts of their requests."""
    for candidate in candidates:
        if candidate.request is None or candidate.rollout.prompt is not None:
            continue
        prompt = _requested(candidate, requests.get(candidate.request, {}))
        if prompt is not None:
            candidate.rollout = replace(candidate.rollout, prompt=prompt)
        elif requests:
            raise InputError(
                f"{candidate.place} answers the request {candidate.request}, which no input "
                "file holds. Pass this batch's own input file."
            )
        else:
            account.remarks["no requests"].add(candidate.stream.name)


def _requested(candidate: Candidate, asked: dict[str, str | None]) -> str | None:
    folder = PurePath(candidate.stream.name).parent
    beside = {prompt for file, prompt in asked.items() if PurePath(file).parent == folder}
    prompts = beside or set(asked.values())
    if len(prompts) > 1:
        raise InputError(
            f"{candidate.place} answers the request {candidate.request}, which differs between "
            f"{' and '.join(asked)}. Put each batch in a folder of its own."
        )
    return next(iter(prompts), None)


def _add_verdicts(
    candidates: list[Candidate], options: ReadOptions, account: InputAccount, skip: Container[str]
) -> None:
    """A score means the same in every file, so that accuracy can be compared between them."""
    groups: dict[Scores, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        if candidate.scores:
            groups[candidate.scores].append(candidate)
    for scores, group in groups.items():
        rollouts = [candidate.rollout for candidate in group]
        scales = scoring.scales_among(scores, rollouts)
        # A run's latest rewards may all be 0 or 1 by chance, so the stamps remember a scale.
        stamps = {name: short_id("scale", name) for name in scores.names}
        account.stamps += [stamps[name] for name in sorted(scales)]
        scales |= {name for name in scores.names if stamps[name] in skip}
        if deciding := scoring.deciding_score(scores, rollouts, scales, options):
            if scores.by_harness and len(scores.names) > 1 and "correct" not in options.columns:
                account.remarks["deciding"].add(deciding)
            for each in group:
                score = scoring.as_score(each.rollout.properties.get(deciding))
                if not scoring.is_grade(score):
                    raise InputError(
                        f"{each.place} has {str(score)[:40]} as its {deciding}, which says neither "
                        f"right nor wrong. Leave {column_option('correct', deciding)} out."
                    )
                if score is not None or scores.by_harness:
                    each.rollout = scoring.with_verdict(each.rollout, score)
        elif not scoring.asks_for_grading(options):
            for each in group:
                # An agent's last words are prose, which its own judge reads better than a rule.
                is_judged = scores.by_harness or each.rollout.parts
                if each.rollout.correct is not None:
                    continue
                if is_judged or scoring.is_rubric(each.rollout.expected):
                    each.rollout = scoring.left_ungraded(each.rollout)
                    account.remarks["undecided"].update(scores.names)
                    account.remarks["scales"].update(scales)
                elif each.rollout.expected is not None:
                    account.remarks["beside expected"].update(scales)


def _add_ids_and_checkpoints(
    files: list[list[Candidate]], options: ReadOptions, account: InputAccount
) -> None:
    column = options.columns.get("checkpoint")
    if column is None:
        column = checkpoint_property([each.rollout for found in files for each in found])
    ids = ContentIds()
    for found in files:
        step = None
        if column != "":
            step = checkpoint_in_path(found[0].stream.name, found[0].rollout.properties)
        if column and step is None and is_doubtful(column) and "checkpoint" not in options.columns:
            account.remarks["checkpoint"].add(column)
        rollouts = [candidate.rollout for candidate in found]
        for candidate, own_id in zip(found, ids.of_file(rollouts, step), strict=True):
            candidate.rollout = with_checkpoint(replace(candidate.rollout, id=own_id), column, step)
    if ids.shared:
        note(
            f"{ids.shared} rollouts with no id equal one in another file, and count as "
            "rollouts of their own. If the files overlap, leave one out."
        )


def _keep(candidate: Candidate, kept: dict[object, Candidate], account: InputAccount) -> None:
    rollout = candidate.rollout
    earlier = kept.setdefault((rollout.problem, rollout.key), candidate)
    if earlier is candidate:
        return
    if earlier.rollout == rollout:
        account.refuse(Refusal(candidate.place, REPEATED))
    else:
        detail = (
            f"has the id {rollout.id}, as has another rollout of its model and prompt "
            f"({earlier.place}). Make the ids differ, or keep them as a property with "
            f"{column_option('id')}."
        )
        account.refuse(Refusal(candidate.place, INVALID, detail))


def _name_models_after_files(candidates: list[Candidate]) -> None:
    """A harness often writes a file for each model, and names the model nowhere else."""
    rollouts = [candidate.rollout for candidate in candidates]
    if any(rollout.model or rollout.checkpoint is not None for rollout in rollouts):
        return
    stems = {candidate.stream.stem for candidate in candidates}
    if any(rollout.parts for rollout in rollouts) and 1 < len(stems) <= len(candidates) / 2:
        note(
            "No rollout names its model, so each gets its file's name. To name it, "
            f"give {option('set', {'model': 'NAME'})}."
        )
        for candidate in candidates:
            candidate.rollout = replace(candidate.rollout, model=candidate.stream.stem)
