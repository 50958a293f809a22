"""Deciding what to build, so that every mistake shows before the slow work begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cotgraph.errors import InputError
from cotgraph.ingest.cues import Cues, load_cues
from cotgraph.ingest.reading import Problem
from cotgraph.pipeline.ingesting import Job, one_expected, union
from cotgraph.progress import note
from cotgraph.providers.endpoint import Endpoint
from cotgraph.records import Strategy
from cotgraph.settings import BuildSettings
from cotgraph.store import graphs, loading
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
            raise InputError("Choose --replace or --append, not both.")
        given = {name: value for name, value in settings.items() if value is not None}
        BuildSettings(**given)
        return cls(
            strategies=None if cues is None else load_cues(cues),
            settings=given,
            endpoint=endpoint or Endpoint(),
            replace=replace,
            append=append,
        )


def plan_ingest(database: Database, name: str, problem: Problem, request: Request) -> Job:
    _check_name(name)
    old = graphs.find(database, name)
    if old and request.append:
        return _extending(database, name, [old], problem, request, old)
    if old and not request.replace:
        raise graphs.name_taken(name)
    strategies = request.strategies
    if strategies is None:
        strategies = load_cues(problem.cues) if problem.cues else []
    return Job(
        name=name,
        rollouts=problem.rollouts,
        expected=problem.expected,
        grader=request.grader,
        strategies=strategies,
        settings=BuildSettings(**request.settings),
        replace=request.replace,
        endpoint=request.endpoint,
    )


def plan_merge(database: Database, name: str, sources: Sequence[str], request: Request) -> Job:
    _check_name(name)
    stored = [graphs.get(database, source) for source in dict.fromkeys(sources)]
    if len(stored) < 2:
        raise InputError("Name at least two different graphs to merge.")
    if graphs.find(database, name) and not request.replace:
        raise graphs.name_taken(name)
    return _extending(database, name, stored, None, request, request.replace)


def _extending(
    database: Database,
    name: str,
    stored: Sequence[StoredGraph],
    new: Problem | None,
    request: Request,
    replacing: bool | StoredGraph,
) -> Job:
    """A job over stored graphs and perhaps new rollouts, built as the first of them was."""
    expected = one_expected([*(graph.expected for graph in stored), new and new.expected], name)
    groups = [loading.load_rollouts(database, graph) for graph in stored]
    if len(stored) > 1:
        groups = [
            [replace(r, properties={"source_graph": graph.name, **r.properties}) for r in group]
            for graph, group in zip(stored, groups, strict=True)
        ]
        if len({graph.settings for graph in stored}) > 1:
            note(f"The graphs were built with different settings; those of {stored[0].name} apply.")
    strategies = request.strategies
    if strategies is None:
        known = [cues for graph in stored if (cues := loading.load_strategies(database, graph))]
        strategies = known[0] if known else load_cues(new.cues) if new and new.cues else []
        if any(cues != strategies for cues in known):
            note("The graphs have different cues; those of the first that has any apply.")
    rollouts = union([*groups, new.rollouts if new else []], expected)
    if not new and (shared := sum(map(len, groups)) - len(rollouts)):
        note(f"{shared:,} rollouts stand in more than one of the graphs, and are kept once.")
    return Job(
        name=name,
        rollouts=rollouts,
        expected=expected,
        grader=request.grader or stored[0].fields.get("grader"),
        strategies=strategies,
        settings=replace(stored[0].settings, **request.settings),
        replace=replacing,
        endpoint=request.endpoint,
    )


def _check_name(name: str) -> None:
    if not (0 < len(name) <= _LONGEST_NAME and name == name.strip() and name.isprintable()):
        raise InputError(
            f"{name[:_LONGEST_NAME]!r} cannot name a graph. Give a --name of 1 to {_LONGEST_NAME} "
            "printable characters, with no space at its ends."
        )
