"""Carrying out a study's plan. Many problems are split, labelled and written at a time."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

import numpy as np

from cotgraph.build import cluster, inherit
from cotgraph.build.plan import BuildRequest
from cotgraph.build.plan_study import StudyPlan, UnclusteredJob
from cotgraph.data.arrays import Mark, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.data.spans import UNLABELLED
from cotgraph.ingest.build import shared_levels
from cotgraph.ingest.leanings import find_leanings, put_forward
from cotgraph.ingest.roles import label_roles
from cotgraph.ingest.steps import gather
from cotgraph.ingest.steps.split import split_steps
from cotgraph.notes import Note, worded
from cotgraph.progress import collecting, note, quietly, stage
from cotgraph.snapshot import Snapshot
from cotgraph.store import graphs, studies
from cotgraph.store.database import Database, Rows
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.rows import Labelled
from cotgraph.store.studies import StoredStudy
from cotgraph.store.write_problems import Entry, write_problems

_CHARACTERS_A_BATCH = 1_500_000
# What a rollout's and a problem's own nodes cost, in characters of reasoning.
_A_ROLLOUT = 400
_A_PROBLEM = 1500


def store_study(
    database: Database,
    plan: StudyPlan,
    request: BuildRequest,
    scheduler: str | None,
    files_read: Mapping[str, object],
) -> StoredStudy:
    """If this is killed, the study is marked unfinished, and the same ingest finishes it.

    `files_read` are properties that the study gets once all is stored.
    """
    if request.endpoint.dry_run:
        jobs = [*(each.job for each in plan.unclustered), *plan.clustered]
        cluster.run_jobs(database, jobs, scheduler)
    if request.cluster and not scheduler and plan.unclustered:
        _try_embedder(plan, request)
    fields = {"defaults": plan.defaults.written(), "unfinished": "ingest"}
    if plan.old and request.replace:
        studies.remove(database, plan.old)
    if plan.old and not request.replace:
        study = plan.old
        studies.update(study, **fields)
    else:
        study = studies.create(database, plan.name, fields)
    if plan.adopted:
        database.write(lambda tx: studies.include(tx, study, plan.adopted, owns=False))
    _store_unclustered(study, plan.unclustered)
    graphs.clear_leftovers(database)
    cluster.run_jobs(database, plan.clustered, scheduler)
    made = {each.job.name for each in plan.unclustered if each.owned}
    if restored := [job.name for job in plan.clustered if job.name in made]:
        # An export's graph has just taken the place of the unclustered one.
        database.write(lambda tx: studies.include(tx, study, restored, owns=True))
    if request.cluster:
        stored = list(graphs.named(database, plan.graphs).values())
        cluster.all_clustered(database, stored, request.endpoint, scheduler)
    studies.update(study, unfinished=None, **files_read)
    return studies.get(database, plan.name)


def _try_embedder(plan: StudyPlan, request: BuildRequest) -> None:
    """A mistake in its name or address shows before anything is stored or replaced."""
    from cotgraph.embeddings import embed
    from cotgraph.embeddings.backends import encoder_for

    settings = plan.defaults.settings
    rollouts = (rollout for each in plan.unclustered for rollout in each.job.rollouts)
    for rollout in rollouts:
        if steps := split_steps(rollout.reasoning, settings.split, rollout.parts):
            embed([steps[0].text], encoder_for(settings, request.endpoint, building=True))
            return


def _store_unclustered(study: StoredStudy, jobs: Sequence[UnclusteredJob]) -> None:
    """Neo4j writes one batch while the next is labelled."""
    total = sum(len(each.job.rollouts) for each in jobs)
    writing: Future[None] | None = None
    notes: list[Note | str] = []
    with ThreadPoolExecutor(1) as writer, stage("Storing rollouts", total) as advance:
        for batch in _batches(jobs):
            with quietly(), collecting() as own_notes:
                labelled, entries = _label(study.database, batch)
            notes += own_notes
            if writing:
                writing.result()
            settings = batch[0].job.settings
            writing = writer.submit(write_problems, study, labelled, entries, settings)
            advance(len(labelled.rollouts))
        if writing:
            writing.result()
    for text in worded(notes):
        note(text)


def _batches(jobs: Sequence[UnclusteredJob]) -> Iterator[list[UnclusteredJob]]:
    """Whole problems that share their settings and cues. A large one is a batch by itself."""
    for _, alike in groupby(jobs, lambda each: (each.job.settings, list(each.job.strategies))):
        batch: list[UnclusteredJob] = []
        size = 0
        for each in alike:
            own = _A_PROBLEM + sum(_A_ROLLOUT + len(r.reasoning) for r in each.job.rollouts)
            if batch and size + own > _CHARACTERS_A_BATCH:
                yield batch
                batch = []
                size = 0
            batch.append(each)
            size += own
        yield batch


def _label(database: Database, batch: Sequence[UnclusteredJob]) -> tuple[Labelled, list[Entry]]:
    first = batch[0].job
    rollouts = [rollout for each in batch for rollout in each.job.rollouts]
    bounds = accumulate((len(each.job.rollouts) for each in batch), initial=0)
    shares = [range(start, end) for start, end in pairwise(bounds)]
    steps = gather(split_steps(r.reasoning, first.settings.split, r.parts) for r in rollouts)
    answers, stated = _put_forward(batch, shares, steps)
    roles = label_roles(rollouts, steps, stated)
    levels = shared_levels(steps, roles, first.strategies, first.settings)
    entries = []
    for each, share in zip(batch, shares, strict=True):
        tagged, marks, prefixes = _inherited(database, each, steps, share)
        rollouts[share.start : share.stop] = tagged
        entries.append(replace(_entry(each, share), marks=marks, prefixes=prefixes))
    return Labelled(rollouts, steps, levels, find_leanings(answers, stated)), entries


def _inherited(
    database: Database, each: UnclusteredJob, steps: Steps, share: range
) -> tuple[Sequence[Rollout], list[Mark], Rows]:
    """A problem's rollouts with the values of its tags, the tags, and the resampled prefixes."""
    job = each.job
    work = job.user_work([] if each.adds_to else [Snapshot(database, old) for old in job.sources])
    prefixes = inherit.kept_prefixes(work, job.rollouts)
    if not (job.rules or any(own.tags for own in work)):
        return job.rollouts, [], prefixes
    own_steps = _of_rollouts(steps, share)
    rollouts, marks = inherit.tagged(
        job.rollouts, own_steps, job.settings, job.rules, work, job.endpoint
    )
    return rollouts, marks, prefixes


def _put_forward(
    batch: Sequence[UnclusteredJob], shares: Sequence[range], steps: Steps
) -> tuple[list[str], RaggedArray]:
    """Problem by problem, as its prompts and answers say what counts as an answer."""
    values: list[str] = []
    stated = []
    for each, share in zip(batch, shares, strict=True):
        rollouts = each.job.rollouts
        answers = [*each.earlier_answers.elements(), *(rollout.answer for rollout in rollouts)]
        found, own = put_forward(rollouts, _of_rollouts(steps, share), answers)
        stated.append(np.where(own.items == UNLABELLED, UNLABELLED, own.items + len(values)))
        values += found
    return values, RaggedArray(np.concatenate(stated), steps.wordings.bounds)


def _of_rollouts(steps: Steps, share: range) -> Steps:
    bounds = steps.wordings.bounds[share.start : share.stop + 1]
    own = slice(bounds[0], bounds[-1])
    used, wordings = np.unique(steps.wordings.items[own], return_inverse=True)
    columns = (wordings, steps.starts.items[own], steps.ends.items[own])
    return Steps(
        [steps.texts[at] for at in used.tolist()],
        *(RaggedArray(items, bounds - bounds[0]) for items in columns),
    )


def _entry(each: UnclusteredJob, share: range) -> Entry:
    job = each.job
    if each.adds_to:
        header = {"grader": job.grader, "fingerprint": None}
        return Entry(name=job.name, rollouts=share, header=header, old=each.adds_to, adds=True)
    header = {"expected": job.expected, "grader": job.grader, "fingerprint": job.fingerprint}
    old = job.replace if isinstance(job.replace, StoredGraph) else None
    return Entry(name=job.name, rollouts=share, header=header, old=old, owned=each.owned)
