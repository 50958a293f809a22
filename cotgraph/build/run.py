"""One ingest: read the input, plan a graph or a study, store it, and count."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from cotgraph.build import cluster, naming, prefetch
from cotgraph.build.headlines import study_headlines
from cotgraph.build.migrate import renew_labels
from cotgraph.build.naming import Grading, Members
from cotgraph.build.plan import BuildRequest, plan_graph
from cotgraph.build.plan_study import StudyDefaults, plan_study
from cotgraph.build.restore import restore
from cotgraph.build.store_study import store_study
from cotgraph.data.cache import digest
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem, Reading, ReadOptions, Source, read, source_name
from cotgraph.ingest.read.notes import count_sentence
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot, StudySnapshot
from cotgraph.store import graphs, studies
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.studies import StoredStudy
from cotgraph.text import some

_COUNTS = ["read", "stored", "unanswered", "truncated", "refused"]
_SIZES = ["rollouts", "steps", "clusters", "themes"]
_ALREADY = "already in the graph"
_HEADLINES = 3
_ALWAYS_SEARCHED = 5000
"""A study of up to so many rollouts is searched for findings even after a small append."""


def ingest(
    source: Source,
    options: ReadOptions,
    request: BuildRequest,
    open_database: Callable[[], Database],
    *,
    name: str | None,
    single: bool,
    scheduler: str | None,
) -> pd.DataFrame:
    """Build and store every graph. Nothing is stored unless all of them can be planned.

    With `single`, the input must hold one problem only. The table's `attrs` have the `study` that
    the graphs belong to, and the best `findings`.
    """
    stored = _store(
        source, options, request, open_database, name=name, single=single, scheduler=scheduler
    )
    if stored.study is not None:
        # The input has been let go by now, which leaves its memory to the search.
        stored.counts.attrs = {"study": stored.study.name}
        stored.counts.attrs.update(_conclusion(stored.study, stored).items())
    return stored.counts


class _Stored(NamedTuple):
    counts: pd.DataFrame
    study: StoredStudy | None = None
    has_checkpoints: bool = False


def _store(
    source: Source,
    options: ReadOptions,
    request: BuildRequest,
    open_database: Callable[[], Database],
    *,
    name: str | None,
    single: bool,
    scheduler: str | None,
) -> _Stored:
    request = replace(
        request,
        marked_new=bool(options.set.keys() - {"model", "problem"}),
        own_grader=callable(options.grader),
        cluster=request.cluster or bool(scheduler),
    )
    if isinstance(options.grader, str) and options.grader != "auto":
        request = replace(request, grader=options.grader)
    target = None
    if request.append:
        target = _AppendTarget(open_database(), name, _stem(source), options)
    key = _reading_key(options, request)
    read_before = target.files_read(key) if target else set()
    reading = read(source, options, target.options_for if target else None, read_before)
    exports = restore(reading.problems, request.settings)
    problems = [export.problem for export in exports]
    reading = replace(reading, problems=problems)
    request = replace(request, exports={each.problem.name: each for each in exports if each.work})
    if single and len(problems) > 1:
        raise InputError(
            f"The input holds {len(problems)} problems: {some([each.name for each in problems], 5)}. "
            "Choose one with problem=NAME, or build all with ingest_all."
        )
    to_study = read_before or len(problems) > 1 or (target and target.takes_as_study(problems[0]))
    if not to_study:
        graph_name = name or problems[0].name
        return _Stored(_ingest_graph(reading, request, open_database, graph_name, scheduler))
    database = open_database()
    _require_space(database, problems)
    if target and target.members.study:
        members = target.members
        study_name = target.members.study.name
    else:
        study_name, members = _choose_study(database, name, reading, append=request.append)
    old = members.study
    if old and old.totals["earlier_labels"] and request.append and not request.endpoint.dry_run:
        renew_labels(database, old.graphs)
        members = Members(studies.get(database, old.name))
    plan = plan_study(database, members, study_name, problems, request, prefixed=name is not None)
    files_read = {"files": sorted({*read_before, *reading.files}), "files_key": key}
    study = store_study(database, plan, request, scheduler, files_read)
    added = (rollout for rollouts in plan.added.values() for rollout in rollouts)
    has_checkpoints = any(rollout.checkpoint is not None for rollout in added)
    return _Stored(_counts(database, reading, plan.graphs, plan.added), study, has_checkpoints)


def _stem(source: Source) -> str | None:
    """What the input will be called, if that is known before it is read."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    return source_name(source) if isinstance(first, str | os.PathLike) else "rollouts"


def _reading_key(options: ReadOptions, request: BuildRequest) -> str | None:
    """Equal for ingests that make the same of a file. None if a file must always be read again."""
    if request.rebuild or request.splitter or callable(options.grader):
        return None
    return digest(repr((options, request.settings, request.strategies, request.cluster))).hex()


class _AppendTarget:
    """The graph or study that is appended to, as far as that is known before the input is read."""

    def __init__(
        self, database: Database, name: str | None, stem: str | None, options: ReadOptions
    ) -> None:
        self._database = database
        self._name = name
        self._options = options
        self.members = Members(None)
        if name:
            self.members = Members(studies.find(database, name))
        elif stem:
            self.members = Members(studies.find(database, _first_free(database, stem)))

    def files_read(self, key: str | None) -> set[str]:
        """The stamps of the files that the study holds already, if they were read in this way."""
        study = self.members.study
        if study is None or key is None or study.fields.get("files_key") != key:
            return set()
        return set(study.fields.get("files", ()))

    def options_for(self, problem: str, rollout: Rollout, problems: int) -> ReadOptions:
        """Appended rollouts are graded as their graph's were, unless the user says otherwise."""
        graph = self.members.find(rollout) or self._name or problem
        stored = self._gradings.get(graph, Grading(self._defaults.grader, None))
        is_graded = rollout.answer is not None or rollout.correct is not None
        if self._defaults.own_grader and self._options.grader == "auto" and not is_graded:
            raise InputError(
                "The study was graded by a function. Pass it as grader again, in Python, "
                f"or choose another {option('grader')}."
            )
        options = replace(self._options, usually_expected=stored.expected)
        if options.grader == "auto" and stored.grader:
            return replace(options, grader=stored.grader)
        return options

    def takes_as_study(self, problem: Problem) -> bool:
        """Whether a lone problem goes to the study, and not to a graph of its own name."""
        if self.members.study is None:
            return False
        is_member = self.members.find(problem.rollouts[0]) is not None
        return bool(self._name) or is_member or problem.name not in self._gradings

    @cached_property
    def _gradings(self) -> dict[str, Grading]:
        return naming.gradings(self._database)

    @cached_property
    def _defaults(self) -> StudyDefaults:
        return StudyDefaults.of(self.members.study)


def _first_free(database: Database, stem: str) -> str:
    """The first name for a study of this input that no graph has."""
    return next(name for name in naming.study_names(stem) if not graphs.find(database, name))


def _choose_study(
    database: Database, name: str | None, reading: Reading, *, append: bool
) -> tuple[str, Members]:
    """A file's name says little, so it stands for a stored study only if they share a problem."""
    if name is not None:
        if graphs.find(database, name):
            raise InputError(
                f"A graph is named {name}, and the input holds {len(reading.problems):,} problems. "
                f"Choose another {option('name')} for their study, or one {option('problem')}."
            )
        return name, Members(studies.find(database, name))
    for candidate in naming.study_names(reading.name):
        members = Members(studies.find(database, candidate))
        if members.study is None:
            if not graphs.find(database, candidate):
                break
        elif append or not members.study.totals["graphs"] or any(members.of(reading.problems)):
            break
    return candidate, members


def _ingest_graph(
    reading: Reading,
    request: BuildRequest,
    open_database: Callable[[], Database],
    name: str,
    scheduler: str | None,
) -> pd.DataFrame:
    from cotgraph.build import job as jobs
    from cotgraph.build.ideas import headlines

    [problem] = reading.problems
    embeds_early = not (request.splitter or scheduler or request.endpoint.dry_run)
    settings = BuildSettings(**{**request.export_of(problem).settings, **request.settings})
    database = prefetch.open_while_embedding(
        open_database, problem.rollouts if embeds_early else None, settings
    )
    database.require_gds()
    _require_space(database, [problem])
    if request.append and not request.endpoint.dry_run:
        renew_labels(database, list(graphs.named(database, [name]).values()))
    job = plan_graph(database, name, problem, request)
    before = job.replace.fields["rollouts"] if isinstance(job.replace, StoredGraph) else 0
    added = job.rollouts[before:]
    graph: Snapshot | None = None
    if added or not job.in_place:
        if scheduler:
            cluster.run_jobs(database, [job], scheduler)
        else:
            graph = jobs.run(job, database)
    findings = headlines(graph, _HEADLINES) if graph and not job.in_place else []
    table = _counts(database, reading, [name], {name: added})
    table.attrs = {"study": None, "findings": findings}
    return table


def _conclusion(study: StoredStudy, stored: _Stored) -> dict[str, Any]:
    """The study's `findings`, whether it is a `training_run`, and what to `compare_by`."""
    from cotgraph.findings.study.stored import varied_properties
    from cotgraph.findings.trend.runs import is_training_run

    added = int(stored.counts["stored"].sum())
    total = study.totals["rollouts"]
    # A search reads the whole study, and an append must cost in proportion to what it adds.
    if total > max(_ALWAYS_SEARCHED, 2 * added):
        return {"findings": [], "training_run": stored.has_checkpoints, "compare_by": None}
    snapshot = StudySnapshot(study.database, study)
    return {
        "findings": study_headlines(snapshot, _HEADLINES),
        "training_run": is_training_run(snapshot.traces),
        "compare_by": next(iter(varied_properties(snapshot.traces)), None),
    }


def _require_space(database: Database, problems: Sequence[Problem]) -> None:
    size = sum(len(rollout.reasoning) for problem in problems for rollout in problem.rollouts)
    database.require_space(0, size)


def _counts(
    database: Database,
    reading: Reading,
    names: Sequence[str],
    added: Mapping[str, Sequence[Rollout]],
) -> pd.DataFrame:
    stored = graphs.named(database, names)
    rows = []
    for name, problem in zip(names, reading.problems, strict=True):
        sizes = {size: stored[name].fields[size] for size in _SIZES}
        rows.append({"graph": name, **_row(problem, added.get(name, [])), **sizes})
    refused = {**reading.refused, _ALREADY: sum(row["refused"] for row in rows)}
    if lost := sum(reading.refused.values()):
        # What reading refused belongs to no one graph of several.
        if len(rows) != 1:
            rows.append(dict.fromkeys(_COUNTS, 0))
        rows[-1] |= {"read": rows[-1]["read"] + lost, "refused": rows[-1]["refused"] + lost}
    note(count_sentence("stored", [rollout for new in added.values() for rollout in new], refused))
    return from_rows(rows, ["graph", *_COUNTS, *_SIZES])


def _row(problem: Problem, new: Sequence[Rollout]) -> dict[str, Any]:
    return {
        "read": len(problem.rollouts),
        "stored": len(new),
        "unanswered": sum(rollout.unanswered for rollout in new),
        "truncated": sum(rollout.truncated for rollout in new),
        "refused": len(problem.rollouts) - len(new),
    }
