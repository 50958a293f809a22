"""Problems: which rollouts share a graph, and how they are graded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import any_of, grade
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.ingest.read.collect import Candidate, check_count
from cotgraph.ingest.read.columns import column_option
from cotgraph.ingest.read.names import Key, names_by_file, problem_names
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.scalars import field_text
from cotgraph.ingest.read.scores import UNGRADED, asks_for_grading, sparing_ungraded
from cotgraph.interface import option


@dataclass(frozen=True)
class Problem:
    """The graded rollouts of one graph, in input order."""

    name: str
    rollouts: list[Rollout]
    expected: str | None = None
    cues: Mapping[str, Any] | None = None
    """The cue dictionary that the input carried, unchecked."""
    given_grades: frozenset[object] = frozenset()
    """The keys of the rollouts whose answer or verdict the input gave."""
    own_targets: bool = False
    """Its rollouts may expect different answers."""
    exported: Mapping[object, Mapping[str, Any]] = field(default_factory=dict)
    """By a rollout's key, the `cotgraph` object that an export keeps beside it, unchecked."""
    name_by_file: str | None = None
    """What its graph is called, if the same input was stored in format 2."""


class Group(NamedTuple):
    """The rollouts of one problem, before they are graded."""

    name: str
    name_by_file: str
    candidates: list[Candidate]


def by_problem(candidates: Sequence[Candidate], *, partial: bool) -> list[Group]:
    """The candidates of each `problem`, else of each prompt."""
    groups: dict[Key, list[Candidate]] = {}
    for candidate in candidates:
        problem = candidate.rollout.problem
        key = (problem, None) if problem else (None, candidate.rollout.prompt)
        groups.setdefault(key, []).append(candidate)
    by_file = names_by_file(groups)
    names = problem_names(groups, by_file, partial=partial)
    return [Group(names[key], by_file[key], group) for key, group in groups.items()]


def graded(group: Group, options: ReadOptions) -> Problem:
    candidates = group.candidates
    check_count(len(candidates), group.name)
    expected = (field_text("expected", options.expected) or "").strip() or _expected(group)
    expected = expected or options.usually_expected
    given = [candidate.rollout for candidate in candidates]
    if asks_for_grading(options):
        given = [_gradable(rollout) for rollout in given]
    # An exported rollout with no answer was graded already, perhaps by a stricter grader.
    regrade = options.grader != "auto" or options.expected is not None
    shown = [
        rollout if regrade or candidate.exported is None else replace(rollout, response="")
        for rollout, candidate in zip(given, candidates, strict=True)
    ]
    rollouts = [
        after if after.response == before.response else replace(after, response=before.response)
        for after, before in zip(grade(shown, expected, options.grader), given, strict=True)
    ]
    rollouts = sparing_ungraded(rollouts, given)
    if any(rollout.parts for rollout in rollouts):
        rollouts = _without_contradictions(rollouts, given, expected)
    return Problem(
        name=group.name,
        rollouts=rollouts,
        expected=expected,
        cues=next((candidate.cues for candidate in candidates if candidate.cues), None),
        given_grades=frozenset(r.key for r in given if (r.answer, r.correct) != (None, None)),
        own_targets=_has_own_targets(given),
        exported={c.rollout.key: c.exported for c in candidates if c.exported is not None},
        name_by_file=group.name_by_file,
    )


def _has_own_targets(rollouts: Sequence[Rollout]) -> bool:
    """Whether the rollouts of a problem may expect different answers, any of which is then right.

    A data set can hold one question twice, with two solutions. In a user's own rows, where nothing
    else grades them, two expected answers more likely mean two problems.
    """
    prompts = {rollout.prompt for rollout in rollouts}
    scored = any(
        each.correct is not None or each.checkpoint is not None or UNGRADED in each.properties
        for each in rollouts
    )
    return scored and len(prompts) == 1 and None not in prompts


def _gradable(rollout: Rollout) -> Rollout:
    if rollout.properties.get(UNGRADED) is not True:
        return rollout
    properties = {name: value for name, value in rollout.properties.items() if name != UNGRADED}
    return replace(rollout, properties=properties)


def _without_contradictions(
    rollouts: Sequence[Rollout], given: Sequence[Rollout], expected: str | None
) -> list[Rollout]:
    """An agent's last words are prose. What a rule finds there must not contradict its own judge."""
    by_rule = grade([replace(each, correct=None, response="") for each in rollouts], expected)
    kept = []
    for rollout, ruled, before in zip(rollouts, by_rule, given, strict=True):
        contradicts = (
            None not in (ruled.correct, rollout.correct) and ruled.correct != rollout.correct
        )
        is_found_in_prose = bool(rollout.parts) and before.answer is None
        kept.append(replace(rollout, answer=None) if contradicts and is_found_in_prose else rollout)
    return kept


def _expected(group: Group) -> str | None:
    candidates = group.candidates
    places = {c.rollout.expected: c.place for c in reversed(candidates) if c.rollout.expected}
    if not places:
        return None
    expected, *rest = sorted(places, key=lambda answer: (len(answer), answer))
    others = [other for other in rest if not same_answer(other, expected)]
    if not others:
        return expected
    rollouts = [candidate.rollout for candidate in candidates]
    if _has_own_targets(rollouts):
        return any_of([expected, *others])
    if len({rollout.prompt for rollout in rollouts}) > 1:
        mend = f"{column_option('problem')} makes each prompt a problem."
    else:
        mend = (
            f"Tell the problems apart with a problem or prompt field, or pass {option('expected')}."
        )
    raise InputError(
        f"{group.name} expects both {expected[:40]} ({places[expected]}) and {others[0][:40]} "
        f"({places[others[0]]}), but a graph has one right answer. {mend}"
    )
