"""Deciding what to build, so that every mistake shows before the slow work begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cotgraph.build.fill import filled
from cotgraph.build.job import Job
from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import LOCAL_JUDGES, BuildSettings
from cotgraph.embeddings import own
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem
from cotgraph.ingest.read.append import (
    add_batch,
    graded_alike,
    join,
    one_expected,
    require_same_problem,
)
from cotgraph.ingest.steps.own import Splitter, with_own_steps
from cotgraph.ingest.strategies.cues import Cues, load_cues
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import note
from cotgraph.store import graphs, read, studies
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

_LONGEST_NAME = 200
_MOST_GROWTH, _MOST_BYTES_IN_PLACE = 0.25, 5_000_000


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
    grader: str | None = None
    marked_new: bool = False
    """The user gave the whole batch a property, by which it differs from those that are stored."""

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
        return cls(
            strategies=None if cues is None else load_cues(cues),
            settings=given,
            splitter=splitter,
            endpoint=endpoint or Endpoint(),
            replace=replace,
            append=append,
            rebuild=rebuild,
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
        if self.splitter:
            rollouts = [with_own_steps(rollout, self.splitter) for rollout in rollouts]
        elif (
            len({any(p.kind == "step" for p in r.parts) for r in rollouts if r.reasoning.strip()})
            > 1
        ):
            raise InputError(
                f"Some rollouts of {name} were split by a function. Pass it as split again, in Python."
            )
        return Job(
            name=name,
            rollouts=rollouts,
            expected=expected,
            grader=self.grader or (sources[0].fields.get("grader") if sources else None),
            strategies=strategies if self.strategies is None else self.strategies,
            settings=self._inheriting(sources[0]) if sources else BuildSettings(**self.settings),
            replace=replacing,
            sources=sources,
            endpoint=self.endpoint,
        )

    def _inheriting(self, graph: StoredGraph) -> BuildSettings:
        """The graph's settings under the given ones. Another embedder never gets the old one's key."""
        settings = graph.settings
        if settings.judge not in LOCAL_JUDGES and "judge" not in self.settings:
            raise InputError(
                f"{graph.name} was judged by {settings.judge}. Give {option('judge')} and its "
                f"{option('base_url')} again, or {option('judge', 'local')}."
            )
        if self.settings.get("embedder", settings.embedder) != settings.embedder:
            settings = replace(settings, embedder_key_env=None, exact=None)
        return replace(settings, **self.settings)


def plan_ingest(
    database: Database, name: str, problem: Problem, request: BuildRequest, *, several: bool
) -> Job | None:
    """None if the graph is one of `several`, and an earlier run of the same ingest stored it."""
    check_name(name)
    old = graphs.find(database, name)
    if old and request.append:
        return _appending(database, filled(database, old), problem, request)
    strategies = _own_cues(problem) if request.strategies is None else []
    job = request.job(name, problem.rollouts, problem.expected, strategies, request.replace)
    if old and not request.replace:
        if several and old.fields.get("fingerprint") == job.fingerprint:
            return None
        raise graphs.name_taken(name)
    if not several and studies.find(database, name):
        raise InputError(
            f"A study is named {name}. Choose another {option('name')}, "
            f"or add to it with {option('append', True)}."
        )
    return job


def plan_merge(database: Database, name: str, sources: Sequence[str], request: BuildRequest) -> Job:
    check_name(name)
    stored = [filled(database, graphs.get(database, source)) for source in dict.fromkeys(sources)]
    if len(stored) < 2:
        raise InputError("Name at least two different graphs to merge.")
    if graphs.find(database, name) and not request.replace:
        raise graphs.name_taken(name)
    expected = one_expected([graph.expected for graph in stored], name)
    rollouts: list[Rollout] = []
    for graph in stored:
        batch = read.load_rollouts(database, graph)
        marked = [
            replace(r, properties={**r.properties, "source_graph": graph.name}) for r in batch
        ]
        rollouts = join(rollouts, marked, graph.name)
    if shared := sum(graph.fields["rollouts"] for graph in stored) - len(rollouts):
        note(f"{shared:,} rollouts stand in more than one of the graphs, and are kept once.")
    cues = [each for graph in stored if (each := read.load_strategies(database, graph))] or [[]]
    if len({graph.settings for graph in stored}) > 1 or any(each != cues[0] for each in cues):
        note("The graphs differ in their settings or cues. The first one's apply.")
    replacing = next((graph for graph in stored if graph.name == name), request.replace)
    return request.job(name, graded_alike(rollouts, expected), expected, cues[0], replacing, stored)


def gather_study(database: Database, name: str, members: Sequence[str], replace: bool) -> None:
    check_name(name)
    if studies.find(database, name) and not replace:
        raise InputError(
            f"A study named {name} exists. Choose another name, or use {option('replace', True)}."
        )
    names = [
        graph.name
        for member in ([members] if isinstance(members, str) else members)
        for study in [studies.find(database, member)]
        for graph in (study.graphs if study else [graphs.get(database, member)])
    ]
    if len(set(names)) < 2:
        raise InputError("A study takes two graphs or more.")
    studies.gather(database, name, list(dict.fromkeys(names)), ingested=False)


def _appending(
    database: Database, old: StoredGraph, problem: Problem, request: BuildRequest
) -> Job:
    known = read.load_rollouts(database, old)
    require_same_problem(known, problem.rollouts, old.name)
    expected = one_expected([old.expected, problem.expected], old.name)
    if request.grader not in (None, old.fields.get("grader")):
        note(
            f"{option('grader')} applies to the new rollouts only; "
            f"those in {old.name} keep their answers."
        )
    rollouts = graded_alike(add_batch(known, problem, marked_new=request.marked_new), expected)
    strategies = read.load_strategies(database, old)
    job = request.job(old.name, rollouts, expected, strategies or _own_cues(problem), old, [old])
    size = sum(len(rollout.reasoning.encode()) for rollout in rollouts)
    reasons = {
        "that was asked for": request.rebuild,
        "its settings change": job.settings != old.settings or list(job.strategies) != strategies,
        "stored rollouts change": expected != old.expected or job.rollouts[: len(known)] != known,
        "it gains transcripts": _has_calls(job.rollouts) != _has_calls(known),
        f"it has grown by over {_MOST_GROWTH:.0%} since it was clustered": size
        > (1 + _MOST_GROWTH) * old.built_bytes,
        "so much is added": size - old.fields["text_bytes"] > _MOST_BYTES_IN_PLACE,
    }
    if reason := next((text for text, holds in reasons.items() if holds), None):
        note(f"Building {old.name} anew, as {reason}. Its clusters get new ids.")
    elif len(rollouts) > len(known):
        note(f"Placing the new steps in the clusters of {old.name}. Every id stays.")
    return replace(job, in_place=not reason)


def _has_calls(rollouts: Sequence[Rollout]) -> bool:
    return any(part.kind not in ("text", "step") for rollout in rollouts for part in rollout.parts)


def _own_cues(problem: Problem) -> list[Strategy]:
    return load_cues(problem.cues) if problem.cues else []


def check_name(name: str) -> None:
    if not (0 < len(name) <= _LONGEST_NAME and name == name.strip() and name.isprintable()):
        raise InputError(
            f"{name[:_LONGEST_NAME]!r} cannot name a graph. Give a {option('name')} of 1 to "
            f"{_LONGEST_NAME} printable characters, with no space at its ends."
        )
