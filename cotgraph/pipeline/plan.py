"""Deciding what to build, so that every mistake shows before the slow work begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import LOCAL_JUDGES, BuildSettings
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem
from cotgraph.ingest.read.append import graded_alike, join, one_expected
from cotgraph.ingest.strategies.cues import Cues, load_cues
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.pipeline.job import Job
from cotgraph.progress import note
from cotgraph.store import graphs, read
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

_LONGEST_NAME = 200


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for, apart from the rollouts."""

    strategies: Sequence[Strategy] | None
    settings: Mapping[str, Any]
    """Only the settings that were given. The others are a stored graph's, else the defaults."""
    endpoint: Endpoint
    replace: bool
    append: bool
    grader: str | None = None

    @classmethod
    def of(
        cls,
        cues: Cues | None,
        settings: Mapping[str, Any],
        endpoint: Endpoint | None,
        *,
        replace: bool,
        append: bool = False,
    ) -> "Request":
        if replace and append:
            raise InputError(f"Choose {option('replace')} or {option('append')}, not both.")
        given = {name: value for name, value in settings.items() if value is not None}
        BuildSettings(**given)
        return cls(
            strategies=None if cues is None else load_cues(cues),
            settings=given,
            endpoint=endpoint or Endpoint(),
            replace=replace,
            append=append,
        )

    def job(
        self,
        name: str,
        rollouts: Sequence[Rollout],
        expected: str | None,
        strategies: Sequence[Strategy],
        replacing: bool | StoredGraph,
        like: StoredGraph | None = None,
    ) -> Job:
        """What the request does not say is as in the graph `like`, else the default."""
        return Job(
            name=name,
            rollouts=rollouts,
            expected=expected,
            grader=self.grader or (like.fields.get("grader") if like else None),
            strategies=strategies if self.strategies is None else self.strategies,
            settings=self._inheriting(like) if like else BuildSettings(**self.settings),
            replace=replacing,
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
            settings = replace(settings, embedder_key_env=None)
        return replace(settings, **self.settings)


def plan_ingest(database: Database, name: str, problem: Problem, request: Request) -> Job:
    _check_name(name)
    old = graphs.find(database, name)
    if old and request.append:
        return _appending(database, old, problem, request)
    if old and not request.replace:
        raise graphs.name_taken(name)
    strategies = _own_cues(problem) if request.strategies is None else []
    return request.job(name, problem.rollouts, problem.expected, strategies, request.replace)


def plan_merge(database: Database, name: str, sources: Sequence[str], request: Request) -> Job:
    _check_name(name)
    stored = [graphs.get(database, source) for source in dict.fromkeys(sources)]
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
    return request.job(
        name, graded_alike(rollouts, expected), expected, cues[0], replacing, like=stored[0]
    )


def _appending(database: Database, old: StoredGraph, problem: Problem, request: Request) -> Job:
    expected = one_expected([old.expected, problem.expected], old.name)
    if request.grader not in (None, old.fields.get("grader")):
        note(
            f"{option('grader')} applies to the new rollouts only; "
            f"those in {old.name} keep their answers."
        )
    rollouts = join(read.load_rollouts(database, old), problem.rollouts)
    strategies = read.load_strategies(database, old) or _own_cues(problem)
    return request.job(
        old.name, graded_alike(rollouts, expected), expected, strategies, old, like=old
    )


def _own_cues(problem: Problem) -> list[Strategy]:
    return load_cues(problem.cues) if problem.cues else []


def _check_name(name: str) -> None:
    if not (0 < len(name) <= _LONGEST_NAME and name == name.strip() and name.isprintable()):
        raise InputError(
            f"{name[:_LONGEST_NAME]!r} cannot name a graph. Give a {option('name')} of 1 to "
            f"{_LONGEST_NAME} printable characters, with no space at its ends."
        )
