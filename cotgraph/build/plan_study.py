"""Deciding what an ingest does with each problem of a study, before anything is written."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from cotgraph.build import inherit, naming
from cotgraph.build.job import Job
from cotgraph.build.naming import Members
from cotgraph.build.plan import (
    MOST_BYTES_IN_PLACE,
    BuildRequest,
    check_name,
    expected_together,
    has_own_steps,
    own_cues,
    plan_append,
    require_reasoning,
    split_otherwise,
)
from cotgraph.data.records import Rollout, Strategy
from cotgraph.data.settings import MAX_ROLLOUTS, BuildSettings
from cotgraph.errors import InputError
from cotgraph.ingest.language import same_problem
from cotgraph.ingest.read import Problem
from cotgraph.ingest.read.append import add_batch, graded_alike
from cotgraph.ingest.read.entries import MAX_INPUT_ROLLOUTS
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.store import graphs, read, studies, tags
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.studies import StoredStudy

MAX_STUDY_ROLLOUTS = MAX_INPUT_ROLLOUTS
MAX_STUDY_CHARACTERS = 4_000_000_000


@dataclass(frozen=True, kw_only=True)
class StudyDefaults:
    """How a study builds a problem that is new to it."""

    settings: BuildSettings = field(default_factory=BuildSettings)
    grader: str | None = None
    own_grader: bool = False
    """Its rollouts were graded by a user's function."""
    strategies: Sequence[Strategy] | None = None
    own_steps: bool | None = None
    """Its rollouts were split by a user's function. None if that is not recorded."""

    @classmethod
    def of(cls, study: StoredStudy | None) -> "StudyDefaults":
        if study is None:
            return cls()
        if "defaults" not in study.fields:
            return cls._of_graphs(study)
        stored = json.loads(study.fields["defaults"])
        stored["settings"] = BuildSettings(**stored["settings"])
        if stored["strategies"] is not None:
            stored["strategies"] = [
                Strategy(each["id"], each["description"], tuple(each["cues"]))
                for each in stored["strategies"]
            ]
        return cls(**stored)

    @classmethod
    def _of_graphs(cls, study: StoredStudy) -> "StudyDefaults":
        """A gathered study has its first graph's settings, and the cues that its graphs share."""
        first, *others = read.strategies_of(study.database, study.graphs)
        return cls(
            settings=replace(study.graphs[0].settings, exact=None),
            grader=study.graphs[0].fields.get("grader"),
            strategies=first if first and all(each == first for each in others) else None,
        )

    @classmethod
    def of_export(cls, problems: Sequence[Problem], request: BuildRequest) -> "StudyDefaults":
        """As those of a gathered study, for a new one whose problems all come from an export."""
        if not all(problem.name in request.exports for problem in problems):
            return cls()
        first = request.export_of(problems[0])
        shared = all(problem.cues == first.problem.cues for problem in problems)
        return cls(
            settings=replace(BuildSettings(**first.settings), exact=None),
            grader=first.grader,
            strategies=(own_cues(first.problem) or None) if shared else None,
        )

    def written(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True)
class UnclusteredJob:
    """Rollouts to store without clusters, as a graph of their own or in `adds_to`."""

    job: Job
    adds_to: StoredGraph | None = None
    """If this is given, the job has only the new rollouts."""
    earlier_answers: Counter[str] = field(default_factory=Counter)
    owned: bool = False


@dataclass(kw_only=True)
class StudyPlan:
    name: str
    old: StoredStudy | None
    defaults: StudyDefaults
    graphs: list[str] = field(default_factory=list)
    """The graph of each problem."""
    added: dict[str, Sequence[Rollout]] = field(default_factory=dict)
    """The rollouts that each graph gains."""
    unclustered: list[UnclusteredJob] = field(default_factory=list)
    clustered: list[Job] = field(default_factory=list)
    adopted: list[str] = field(default_factory=list)
    """Graphs of the user's that are appended to. The study includes them, and does not own them."""


def plan_study(
    database: Database,
    members: Members,
    name: str,
    problems: Sequence[Problem],
    request: BuildRequest,
    *,
    prefixed: bool,
) -> StudyPlan:
    """`members` has the study called `name`, if there is one."""
    check_name(name)
    old = members.study
    if old and old.unfinished == "remove" and not request.replace:
        raise InputError(
            f"The study {name} is partly removed. Remove it, or use {option('replace', True)}."
        )
    if not (old and request.append):
        require_reasoning(problems, name)
    _require_room(old if request.append else None, problems)
    adds = old and request.append
    defaults = StudyDefaults.of(old) if adds else StudyDefaults.of_export(problems, request)
    planner = _Planner(database, members, name, request, defaults, prefixed=prefixed)
    return planner.plan(problems)


def _require_room(old: StoredStudy | None, problems: Sequence[Problem]) -> None:
    rollouts = sum(len(problem.rollouts) for problem in problems)
    size = sum(len(rollout.reasoning) for problem in problems for rollout in problem.rollouts)
    if old:
        rollouts += old.totals["rollouts"]
        size += old.totals["text_bytes"]
    if rollouts > MAX_STUDY_ROLLOUTS or size > MAX_STUDY_CHARACTERS:
        raise InputError(
            f"The study would have {rollouts:,} rollouts and {size:,} characters of reasoning. "
            f"The limits are {MAX_STUDY_ROLLOUTS:,} and {MAX_STUDY_CHARACTERS:,}. "
            f"Choose some with {option('where')}, or make several studies."
        )


class _Planner:
    def __init__(
        self,
        database: Database,
        members: Members,
        name: str,
        request: BuildRequest,
        stored: StudyDefaults,
        *,
        prefixed: bool,
    ) -> None:
        self._database = database
        self._members = members
        self._request = request
        self._prefixed = prefixed
        defaults = StudyDefaults(
            settings=request.over(stored.settings, name),
            grader=request.grader or stored.grader,
            own_grader=request.own_grader or (stored.own_grader and not request.grader),
            strategies=stored.strategies if request.strategies is None else request.strategies,
            own_steps=stored.own_steps,
        )
        self._plan = StudyPlan(name=name, old=members.study, defaults=defaults)

    def plan(self, problems: Sequence[Problem]) -> StudyPlan:
        plan, request = self._plan, self._request
        found = self._members.of(problems, near=request.append)
        if request.append and not self._prefixed:
            found = self._with_namesakes(problems, found)
        stored = graphs.named(self._database, [name for name in found if name])
        pairs = [
            (problem, stored.get(name or "")) for problem, name in zip(problems, found, strict=True)
        ]
        if request.replace:
            self._replace(problems)
        elif request.append:
            plan.graphs = [old.name if old else self._new(problem) for problem, old in pairs]
            self._append([(problem, old) for problem, old in pairs if old])
        else:
            self._finish(pairs)
        self._require_one_split()
        return plan

    @cached_property
    def _taken(self) -> set[str]:
        names = {*naming.gradings(self._database), *studies.all_names(self._database)}
        return names | {self._plan.name}

    @cached_property
    def _rules(self) -> dict[str, str]:
        """The tags that a new problem gets."""
        old = self._plan.old
        return inherit.study_rules(self._database, old) if old and self._request.append else {}

    def _job(self, name: str, problem: Problem, old: StoredGraph | None = None) -> Job:
        """A whole graph from the input alone."""
        defaults = self._plan.defaults
        strategies = own_cues(problem) if defaults.strategies is None else defaults.strategies
        job = self._request.job(name, problem.rollouts, problem.expected, strategies, old or False)
        job = replace(job, settings=defaults.settings, grader=defaults.grader, rules=self._rules)
        return self._request.with_export(job, problem)

    def _new(self, problem: Problem, old: StoredGraph | None = None) -> str:
        """Plan a graph that the study makes, in place of `old` if that is given. Gives its name."""
        if old:
            name = old.name
        else:
            name = naming.free_name(problem, self._plan.name, self._taken, prefixed=self._prefixed)
        check_name(name)
        self._taken.add(name)
        job = self._job(name, problem, old)
        self._plan.unclustered.append(UnclusteredJob(job, owned=True))
        if not self._request.export_of(problem).is_plain:
            self._plan.clustered.append(replace(job, replace=True))
        self._plan.added[name] = job.rollouts
        return name

    def _replace(self, problems: Sequence[Problem]) -> None:
        """The study's own graphs go first. One that stays is replaced if a problem has its name."""
        plan = self._plan
        staying = {}
        if plan.old:
            going = studies.own_graphs(plan.old)
            self._taken -= {graph["name"] for graph in going}
            staying = {graph.name: graph for graph in plan.old.graphs if graph.name in self._taken}
        for problem in problems:
            wanted = naming.wanted_name(problem, plan.name, prefixed=self._prefixed)
            plan.graphs.append(self._new(problem, staying.pop(wanted, None)))

    def _finish(self, pairs: Sequence[tuple[Problem, StoredGraph | None]]) -> None:
        """With neither append nor replace, a study that exists must come from this same input."""
        plan = self._plan
        stored = [(problem, old) for problem, old in pairs if old]
        if plan.old:
            cut_short = plan.old.unfinished and len(stored) == plan.old.totals["graphs"]
            if not (cut_short or len(stored) == len(pairs)) or any(
                old.fields.get("fingerprint") != self._job(old.name, problem).fingerprint
                for problem, old in stored
            ):
                raise studies.name_taken(plan.name)
        if plan.old and plan.old.unfinished:
            plan.clustered += [
                self._job(old.name, problem, old)
                for problem, old in stored
                if not (old.edits or self._request.export_of(problem).is_plain)
            ]
        if stored:
            note(
                f"{len(stored):,} of the {len(pairs):,} graphs are stored already, "
                "from this same input."
            )
        plan.graphs = [old.name if old else self._new(problem) for problem, old in pairs]

    def _with_namesakes(
        self, problems: Sequence[Problem], found: Sequence[str | None]
    ) -> list[str | None]:
        """With no name given, a problem is appended to the graph of its name, if that poses it."""
        members = set(found)
        outside = {
            problem.name: problem
            for problem, name in zip(problems, found, strict=True)
            if name is None and problem.name not in members
        }
        stored = list(graphs.named(self._database, list(outside)).values())
        for graph, rollouts in zip(stored, read.label_rows(self._database, stored), strict=True):
            prompt = outside[graph.name].rollouts[0].prompt
            prompts = {rollout["prompt"] for rollout in rollouts} - {None}
            if not (prompt and prompts) or any(same_problem(prompt, each) for each in prompts):
                self._plan.adopted.append(graph.name)
        adopted = set(self._plan.adopted)
        return [
            problem.name if name is None and problem.name in adopted else name
            for problem, name in zip(problems, found, strict=True)
        ]

    def _append(self, pairs: Sequence[tuple[Problem, StoredGraph]]) -> None:
        database, request = self._database, self._request
        plain = []
        for problem, old in pairs:
            if old.clustered or request.cluster or request.rebuild:
                self._rebuild(problem, old)
            else:
                plain.append((problem, old))
        stored = [old for _, old in plain]
        batch = [rollout for problem, _ in plain for rollout in problem.rollouts]
        # Only a rollout of the same model, and of no other checkpoint, can be one that comes again.
        contents = zip(
            plain,
            list(read.rollouts_of(database, stored, like=batch)),
            list(read.strategies_of(database, stored)),
            list(read.answers_of(database, stored)),
            strict=True,
        )
        rules = tags.load_rules(database, [old.build for old in stored])
        for (problem, old), known, strategies, answers in contents:
            if not self._add(problem, old, known, strategies, answers, rules[old.build]):
                self._rebuild(problem, old)

    def _add(
        self,
        problem: Problem,
        old: StoredGraph,
        known: list[Rollout],
        strategies: list[Strategy],
        answers: Counter[str],
        rules: Mapping[str, str],
    ) -> bool:
        """Plan to add rollouts to an unclustered graph, unless what it has would change."""
        request = self._request
        rollouts = add_batch(known, problem, marked_new=request.marked_new)
        new = _spelled_as(answers, rollouts[len(known) :], old.expected)
        job = request.job(old.name, new, old.expected, strategies or own_cues(problem), old, [old])
        export = request.export_of(problem)
        job = replace(job, rules=rules, restored=export.work)
        if (
            rollouts[: len(known)] != known
            or export.adds_to(old, rules, new)
            or expected_together(old, problem) != old.expected
            or (job.settings, list(job.strategies)) != (old.settings, strategies)
            or (request.splitter and not self._plan.defaults.own_steps)
            or sum(len(rollout.reasoning) for rollout in new) > MOST_BYTES_IN_PLACE
            or old.fields["rollouts"] + len(new) > MAX_ROLLOUTS
        ):
            return False
        if new:
            self._plan.unclustered.append(UnclusteredJob(job, old, answers))
            self._plan.added[old.name] = job.rollouts
        return True

    def _rebuild(self, problem: Problem, old: StoredGraph) -> None:
        job = plan_append(self._database, old, problem, self._request)
        added = self._plan.added[old.name] = job.rollouts[old.fields["rollouts"] :]
        is_plain = self._request.export_of(problem).is_plain
        if is_plain and not (old.clustered or self._request.cluster):
            self._plan.unclustered.append(UnclusteredJob(job))
        elif added or not job.in_place:
            self._plan.clustered.append(job)

    def _require_one_split(self) -> None:
        plan = self._plan
        own = has_own_steps(rollout for added in plan.added.values() for rollout in added)
        if plan.defaults.own_steps and not own and any(plan.added.values()):
            raise split_otherwise(plan.name)
        plan.defaults = replace(plan.defaults, own_steps=own or bool(plan.defaults.own_steps))


def _spelled_as(
    answers: Counter[str], rollouts: Sequence[Rollout], expected: str | None
) -> list[Rollout]:
    """The rollouts, with an answer that equals a stored one spelled as that is."""
    stored = [Rollout(answer=answer) for answer in answers]
    if all(each.expected == expected and each.answer in {None, *answers} for each in rollouts):
        return list(rollouts)
    graded = graded_alike([*stored, *rollouts], expected)
    spelling = {new.answer: old.answer for new, old in zip(graded, stored, strict=False)}
    return [
        replace(each, answer=spelling.get(each.answer, each.answer))
        for each in graded[len(stored) :]
    ]
