"""From files, frames or objects to graded rollouts, problem by problem."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, islice

from cotgraph.errors import InputError
from cotgraph.ingest.read import notes as reading_notes
from cotgraph.ingest.read.collect import Candidate, Tally, gather
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.problems import Problem, by_problem, graded
from cotgraph.ingest.read.selecting import GRADED, matches, nothing_matches
from cotgraph.ingest.read.sources import Source
from cotgraph.progress import note
from cotgraph.text import some

__all__ = ["Problem", "ReadOptions", "Reading", "Source", "read"]

Groups = dict[str, list[Candidate]]

_BY_WHERE = "left out by --where"
_BY_PROBLEM = "left out by --problem"


@dataclass(frozen=True)
class Reading:
    """What the input held: `read == kept + sum(refused.values())`."""

    problems: list[Problem]
    read: int
    refused: dict[str, int]

    @property
    def kept(self) -> int:
        return sum(len(problem.rollouts) for problem in self.problems)

    @property
    def counts(self) -> dict[str, int]:
        """Read is kept plus refused. The unanswered and the truncated are among the kept."""
        rollouts = [rollout for problem in self.problems for rollout in problem.rollouts]
        return {
            "read": self.read,
            "kept": self.kept,
            "unanswered": sum(rollout.answer is None for rollout in rollouts),
            "truncated": sum(rollout.truncated for rollout in rollouts),
            "refused": sum(self.refused.values()),
        }

    def summary(self) -> str:
        """The counts as a sentence."""
        reasons = ", ".join(f"{count} {why}" for why, count in self.refused.items())
        return (
            "Read {read}: kept {kept} ({unanswered} unanswered, {truncated} truncated), "
            "refused {refused}".format(**self.counts)
        ) + (f" ({reasons})." if reasons else ".")


def read(
    source: Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008  Frozen.
    options_for: Callable[[str, int], ReadOptions] | None = None,
) -> Reading:
    """Read, check and grade a source. There is at least one rollout, or an `InputError`.

    `options_for` gives the options that grade a problem, from its name and the number of problems.
    """
    tally = Tally(options.skip_invalid)
    candidates = gather(source, options, tally)
    _require_rollouts(candidates, options, tally)
    total = len(candidates) + tally.refused.total()
    # Names are given before any choice is made, so that a problem keeps its name.
    groups = _chosen_problems(by_problem(candidates), options, tally.refused)
    groups = _chosen_rollouts(groups, options, tally.refused)
    problems = [
        graded(name, group, options_for(name, len(groups)) if options_for else options)
        for name, group in groups.items()
    ]
    doubts = chain(*(reading_notes.on_given_grades(p, groups[p.name]) for p in problems))
    notes = [*reading_notes.on_refusals(tally), *reading_notes.on_fields(tally), *islice(doubts, 5)]
    problems = _chosen_outcomes(problems, options, tally.refused)
    if options.expected is not None and len(problems) > 1:
        notes.append(f"--expected {options.expected} holds for all {len(problems)} problems.")
    for text in chain(notes, reading_notes.on_problems(problems)):
        note(text)
    return Reading(problems, total, dict(+tally.refused))


def _require_rollouts(candidates: list[Candidate], options: ReadOptions, tally: Tally) -> None:
    name = some(tally.names, 3) or "The input"
    if not candidates:
        causes = " ".join(reading_notes.on_refusals(tally))
        if tally.remarks["requests"] and not causes:
            causes = "It is a batch's input: pass the output file with it."
        counted = ", ".join(f"{count} {why}" for why, count in tally.refused.items())
        causes = causes or (
            f"It has only: {counted}." if counted else "It is empty, or has only a header."
        )
        raise InputError(f"{name} holds no rollouts. {causes}")
    for field, column in options.columns.items():
        if column and field not in tally.remarks["columns"]:
            known = some(sorted(candidates[0].rollout.properties)) or "none"
            raise InputError(f"--column: {name} has no {column}. Its other fields are: {known}.")


def _chosen_problems(groups: Groups, options: ReadOptions, refused: Counter[str]) -> Groups:
    if options.problem in (None, (), []):
        return groups
    listed = options.problem if isinstance(options.problem, list | tuple) else [options.problem]
    wanted = {str(each) for each in listed}
    known = {name: {name, group[0].rollout.problem} for name, group in groups.items()}
    if missing := wanted.difference(*known.values()):
        raise InputError(f"There is no problem {min(missing)}. There is: {some(list(groups))}.")
    chosen = {name: group for name, group in groups.items() if known[name] & wanted}
    refused[_BY_PROBLEM] += sum(len(groups[name]) for name in groups if name not in chosen)
    return chosen


def _chosen_rollouts(groups: Groups, options: ReadOptions, refused: Counter[str]) -> Groups:
    """The conditions that need no grading come first, since they may settle what is expected."""
    where = {name: value for name, value in options.where.items() if name not in GRADED}
    chosen = {n: [c for c in group if matches(c.rollout, where)] for n, group in groups.items()}
    if not any(chosen.values()):
        raise nothing_matches([c.rollout for group in groups.values() for c in group], where)
    refused[_BY_WHERE] += sum(len(groups[name]) - len(chosen[name]) for name in groups)
    return {name: group for name, group in chosen.items() if group}


def _chosen_outcomes(
    problems: list[Problem], options: ReadOptions, refused: Counter[str]
) -> list[Problem]:
    where = {name: value for name, value in options.where.items() if name in GRADED}
    before = [rollout for problem in problems for rollout in problem.rollouts]
    chosen = [replace(p, rollouts=[r for r in p.rollouts if matches(r, where)]) for p in problems]
    if not (kept := sum(len(problem.rollouts) for problem in chosen)):
        raise nothing_matches(before, where)
    refused[_BY_WHERE] += len(before) - kept
    return [problem for problem in chosen if problem.rollouts]
