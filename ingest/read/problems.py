"""Problems: which rollouts share a graph, what it is called, and which answer is expected."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import grade
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.ingest.read.collect import Candidate, check_count, short_id
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.scalars import field_text, whole_characters
from cotgraph.interface import option

LONGEST_NAME = 60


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
    exported: Mapping[object, Mapping[str, Any]] = field(default_factory=dict)
    """By a rollout's key, the `cotgraph` object that an export keeps beside it, unchecked."""


def by_problem(candidates: Sequence[Candidate]) -> dict[str, list[Candidate]]:
    """The candidates of each `problem`, else of each prompt, under a default name for the graph."""
    groups: dict[tuple[str | None, str | None], list[Candidate]] = {}
    for candidate in candidates:
        problem, prompt = candidate.rollout.problem, candidate.rollout.prompt
        groups.setdefault((problem, None if problem else prompt), []).append(candidate)
    names = {key: key[0] or stem_of(group) for key, group in groups.items()}
    uses = Counter(names.values())
    for key, name in names.items():
        readable = len(name) <= LONGEST_NAME and name.isprintable()
        if not readable or (not key[0] and uses[name] > 1):
            slug = re.sub(r"\W+", "-", name[:30]).strip("-").lower()
            start = _shared_start(name, groups[key]) if readable else slug
            names[key] = f"{start or 'problem'}-{short_id(key)[:8]}"
    if len(set(names.values())) < len(names):
        names = {key: f"{name}-{short_id(key)}" for key, name in names.items()}
    return {names[key]: group for key, group in groups.items()}


def stem_of(group: Sequence[Candidate]) -> str:
    first = group[0].stream
    alone = all(candidate.stream is first for candidate in group) and not first.stem.isdigit()
    return whole_characters(first.stem if alone else first.folder or first.stem)


def _shared_start(name: str, group: Sequence[Candidate]) -> str:
    """One file's name, which is often its model's, must not name the rollouts of other files too."""
    stems = {each.stream.stem for each in group}
    if len(stems) == 1 or group[0].stream.folder:
        return name
    words = zip(*(re.split(r"[-_ ]", stem) for stem in stems), strict=False)
    shared = takewhile(lambda each: len(set(each)) == 1, words)
    return whole_characters("-".join(each[0] for each in shared))


def graded(name: str, candidates: Sequence[Candidate], options: ReadOptions) -> Problem:
    check_count(len(candidates), name)
    expected = (field_text("expected", options.expected) or "").strip() or _expected(
        name, candidates
    )
    expected = expected or options.usually_expected
    # An exported rollout with no answer was graded already, perhaps by a stricter grader.
    regrade = options.grader != "auto" or options.expected is not None
    hidden = [
        replace(c.rollout, response="") if c.graded and not regrade else c.rollout
        for c in candidates
    ]
    pairs = zip(grade(hidden, expected, options.grader), candidates, strict=True)
    rollouts = [replace(rollout, response=each.rollout.response) for rollout, each in pairs]
    # An agent's last words are prose. What a rule finds there must not contradict its own judge.
    by_rule = (
        grade([replace(r, correct=None, response="") for r in rollouts], expected)
        if any(r.parts for r in rollouts)
        else rollouts
    )
    rollouts = [
        replace(r, answer=None)
        if own.correct not in (None, r.correct) and r.parts and c.rollout.answer is None
        else r
        for r, own, c in zip(rollouts, by_rule, candidates, strict=True)
    ]
    cues = next((candidate.cues for candidate in candidates if candidate.cues), None)
    given = (c.rollout for c in candidates if (c.rollout.answer, c.rollout.correct) != (None, None))
    given_grades = frozenset(rollout.key for rollout in given)
    exported: dict[object, Mapping[str, Any]] = {
        each.rollout.key: each.exported for each in candidates if each.exported is not None
    }
    return Problem(name, rollouts, expected, cues, given_grades, exported)


def _expected(name: str, candidates: Sequence[Candidate]) -> str | None:
    places = {c.rollout.expected: c.place for c in reversed(candidates) if c.rollout.expected}
    if not places:
        return None
    expected, *others = sorted(places, key=lambda answer: (len(answer), answer))
    for other in others:
        if not same_answer(other, expected):
            raise InputError(
                f"{name} expects both {expected[:40]} ({places[expected]}) and {other[:40]} "
                f"({places[other]}), but a graph has one right answer. Tell the problems apart "
                f"with a problem or prompt field, or pass {option('expected')}."
            )
    return expected
