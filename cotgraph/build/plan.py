"""Deciding what to build, so that every mistake shows before the slow work begins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cotgraph.build.job import Job
from cotgraph.build.restore import Restored
from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import LOCAL_JUDGES, BuildSettings
from cotgraph.embeddings import own
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem
from cotgraph.ingest.read.append import (
    add_batch,
    graded_alike,
    one_expected,
    require_same_problem,
)
from cotgraph.ingest.steps.own import Splitter, with_own_steps
from cotgraph.ingest.strategies.cues import Cues, load_cues
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import note
from cotgraph.store import graphs, read, studies, tags
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

_LONGEST_NAME = 200
_MOST_GROWTH = 0.25
MOST_BYTES_IN_PLACE = 5_000_000
_NEED_NO_CLUSTERS = {"split", "min_span"}


@dataclass(frozen=True, kw_only=True)
class BuildRequest:
    """What the user asked for, apart from the rollouts."""

    strategies: Sequence[Strategy] | None
    settings: Mapping[str, Any]
    """Only the settings that were given. The others are a stored graph's, else the defaults."""
    splitter: Splitter | None
    endpoint: Endpoint
    replace: bool
    append: bool
    rebuild: bool
    cluster: bool = False
    """A study's problems are clustered now, and not when something first needs that."""
    grader: str | None = None
    own_grader: bool = False
    """The grader is a function, which cannot be stored."""
    marked_new: bool = False
    """The user gave the whole batch a property, by which it differs from those that are stored."""
    exports: Mapping[str, Restored] = field(default_factory=dict)
    """What an export gives back, by the name of the problem."""

    @classmethod
    def of(
        cls,
        cues: Cues | None,
        settings: Mapping[str, Any],
        endpoint: Endpoint | None,
        *,
        replace: bool,
        append: bool = False,
        rebuild: bool = False,
        cluster: bool = False,
    ) -> "BuildRequest":
        if replace and append:
            raise InputError(f"Choose {option('replace')} or {option('append')}, not both.")
        if rebuild and not append:
            raise InputError(f"{option('rebuild')} goes with {option('append')}.")
        given = {name: value for name, value in settings.items() if value is not None}
        splitter = given.pop("split") if callable(given.get("split")) else None
        if "embedder" in given:
            given["embedder"] = own.name_of(given["embedder"])
        BuildSettings(**given)
        endpoint = endpoint or Endpoint()
        return cls(
            strategies=None if cues is None else load_cues(cues),
            settings=given,
            splitter=splitter,
            endpoint=endpoint,
            replace=replace,
            append=append,
            rebuild=rebuild,
            cluster=cluster or endpoint.dry_run or bool(given.keys() - _NEED_NO_CLUSTERS),
        )

    def job(
        self,
        name: str,
        rollouts: Sequence[Rollout],
        expected: str | None,
        strategies: Sequence[Strategy],
        replacing: bool | StoredGraph,
        sources: Sequence[StoredGraph] = (),
    ) -> Job:
        """What the request does not say is as in the first of `sources`, else the default."""
        rollouts = self.with_steps(rollouts)
        if len({has_own_steps([each]) for each in rollouts if each.reasoning.strip()}) > 1:
            raise split_otherwise(name)
        settings = BuildSettings(**self.settings)
        if sources:
            settings = self.over(sources[0].settings, sources[0].name)
        return Job(
            name=name,
            rollouts=rollouts,
            expected=expected,
            grader=self.grader or (sources[0].fields.get("grader") if sources else None),
            strategies=strategies if self.strategies is None else self.strategies,
            settings=settings,
            replace=replacing,
            sources=sources,
            endpoint=self.endpoint,
        )

    def export_of(self, problem: Problem) -> Restored:
        return self.exports.get(problem.name) or Restored(problem)

    def with_export(self, job: Job, problem: Problem) -> Job:
        """The job of a new graph, with what its export gives back under what the user gave."""
        export = self.export_of(problem)
        if not export.work:
            return job
        settings = BuildSettings(**{**export.settings, **self.settings})
        grader = self.grader or export.grader
        return replace(job, settings=settings, grader=grader, restored=export.work)

    def with_steps(self, rollouts: Sequence[Rollout]) -> Sequence[Rollout]:
        """The rollouts with the steps of the user's function, if there is one."""
        if self.splitter is None:
            return rollouts
        return [with_own_steps(rollout, self.splitter) for rollout in rollouts]

    def over(self, settings: BuildSettings, owner: str) -> BuildSettings:
        """Stored settings under the given ones. Another embedder never gets the old one's key."""
        if settings.judge not in LOCAL_JUDGES and "judge" not in self.settings:
            raise InputError(
                f"{owner} was judged by {settings.judge}. Give {option('judge')} and its "
                f"{option('base_url')} again, or {option('judge', 'local')}."
            )
        if self.settings.get("embedder", settings.embedder) != settings.embedder:
            settings = replace(settings, embedder_key_env=None, exact=None)
        return replace(settings, **self.settings)


def plan_graph(database: Database, name: str, problem: Problem, request: BuildRequest) -> Job:
    """An ingest of one problem."""
    check_name(name)
    old = graphs.find(database, name)
    if old and request.append:
        return plan_append(database, old, problem, request)
    require_reasoning([problem], name)
    strategies = own_cues(problem) if request.strategies is None else []
    job = request.job(name, problem.rollouts, problem.expected, strategies, request.replace)
    job = request.with_export(job, problem)
    if old and not request.replace:
        raise graphs.name_taken(name)
    if studies.find(database, name):
        raise InputError(
            f"A study is named {name}. Choose another {option('name')}, "
            f"or add to it with {option('append', True)}."
        )
    return job


def gather_study(database: Database, name: str, members: Sequence[str], replace: bool) -> None:
    check_name(name)
    if studies.find(database, name) and not replace:
        raise InputError(
            f"A study named {name} exists. Choose another name, or use {option('replace', True)}."
        )
    names: list[str] = []
    of_studies = studies.all_names(database)
    for member in [members] if isinstance(members, str) else members:
        if member in of_studies:
            names += [graph.name for graph in studies.get(database, member).graphs]
        else:
            names.append(graphs.get(database, member).name)
    if len(set(names)) < 2:
        raise InputError("A study takes two graphs or more.")
    studies.gather(database, name, list(dict.fromkeys(names)))


def plan_append(
    database: Database, old: StoredGraph, problem: Problem, request: BuildRequest
) -> Job:
    """The job has the graph's rollouts, and then the new ones."""
    known = read.load_rollouts(database, old)
    require_same_problem(known, problem.rollouts, old.name)
    expected = expected_together(old, problem)
    if request.grader not in (None, old.fields.get("grader")):
        note(
            f"{option('grader')} applies to the new rollouts only; "
            f"those in {old.name} keep their answers."
        )
    rollouts = graded_alike(add_batch(known, problem, marked_new=request.marked_new), expected)
    strategies = read.load_strategies(database, old)
    job = request.job(old.name, rollouts, expected, strategies or own_cues(problem), old, [old])
    export = request.export_of(problem)
    rules = tags.load_rules(database, [old.build])[old.build] if export.work else {}
    brings_labels = export.adds_to(old, rules, rollouts[len(known) :])
    work = export.work if brings_labels else [each.only_tags() for each in export.work]
    job = replace(job, restored=work)
    if not old.clustered:
        return job
    size = sum(len(rollout.reasoning.encode()) for rollout in rollouts)
    reasons = {
        "that was asked for": request.rebuild,
        "an earlier version found its roles": old.earlier_labels and len(rollouts) > len(known),
        "its settings change": job.settings != old.settings or list(job.strategies) != strategies,
        "stored rollouts change": expected != old.expected or job.rollouts[: len(known)] != known,
        "the export brings labels that it lacks": brings_labels,
        "it gains transcripts": _has_calls(job.rollouts) != _has_calls(known),
        f"it has grown by over {_MOST_GROWTH:.0%} since it was clustered": size
        > (1 + _MOST_GROWTH) * old.built_bytes,
        "so much is added": size - old.fields["text_bytes"] > MOST_BYTES_IN_PLACE,
    }
    if reason := next((text for text, holds in reasons.items() if holds), None):
        note(f"Building {old.name} anew, as {reason}. Its clusters get new ids.")
    elif len(rollouts) > len(known):
        note(f"Placing the new steps in the clusters of {old.name}. Every id stays.")
    return replace(job, in_place=not reason)


def expected_together(old: StoredGraph, problem: Problem) -> str | None:
    return one_expected([old.expected, problem.expected], old.name, several=problem.own_targets)


def _has_calls(rollouts: Sequence[Rollout]) -> bool:
    return any(part.kind not in ("text", "step") for rollout in rollouts for part in rollout.parts)


def has_own_steps(rollouts: Iterable[Rollout]) -> bool:
    return any(part.kind == "step" for rollout in rollouts for part in rollout.parts)


def split_otherwise(name: str) -> InputError:
    return InputError(
        f"Some rollouts of {name} were split by a function. Pass it as split again, in Python."
    )


def require_reasoning(problems: Sequence[Problem], name: str) -> None:
    if not any(rollout.reasoning.strip() for each in problems for rollout in each.rollouts):
        raise InputError(
            f"No rollout has any reasoning in {name}. See how they are read with "
            f"preview, or choose other problems with {option('problem')}."
        )


def own_cues(problem: Problem) -> list[Strategy]:
    return load_cues(problem.cues) if problem.cues else []


def check_name(name: str) -> None:
    if not (0 < len(name) <= _LONGEST_NAME and name == name.strip() and name.isprintable()):
        raise InputError(
            f"{name[:_LONGEST_NAME]!r} cannot name a graph. Give a {option('name')} of 1 to "
            f"{_LONGEST_NAME} printable characters, with no space at its ends."
        )
