"""From files, frames or objects to graded rollouts, problem by problem."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat

from cotgraph.data.filter import Filter
from cotgraph.data.records import Rollout
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.ingest.read import notes as reading_notes
from cotgraph.ingest.read.collect import Candidate, Tally, gather
from cotgraph.ingest.read.notes import count_sentence
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.problems import Problem, by_problem, graded, stem_of
from cotgraph.ingest.read.sources import Source
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.text import some

__all__ = ["Problem", "ReadOptions", "Reading", "Source", "read"]

Groups = dict[str, list[Candidate]]

_GRADES = ("answer", "correct", "expected")


@dataclass(frozen=True)
class Reading:
    """What the input held: `read == kept + sum(refused.values())`."""

    problems: list[Problem]
    read: int
    refused: dict[str, int]
    name: str
    """What the input as a whole is called."""

    @property
    def kept(self) -> int:
        return sum(len(problem.rollouts) for problem in self.problems)

    def summary(self) -> str:
        """The counts as a sentence."""
        return count_sentence("kept", [r for p in self.problems for r in p.rollouts], self.refused)


def read(
    source: Source,
    options: ReadOptions = ReadOptions(),  # noqa: B008  Frozen.
    options_for: Callable[[str, Rollout, int], ReadOptions] | None = None,
) -> Reading:
    """Read, check and grade a source. There is at least one rollout, or an `InputError`.

    `options_for` gives the options that grade a problem, from its name, its first rollout and the
    number of problems.
    """
    tally = Tally(options.skip_invalid)
    candidates = gather(source, options, tally)
    _require_rollouts(candidates, options, tally)
    total = len(candidates) + tally.refused.total()
    # Names are given before any choice is made, so that a problem keeps its name.
    groups = _chosen_problems(by_problem(candidates), options, tally.refused)
    # Conditions that need no grading come first, since they may settle what is expected.
    passed = _passing([c.rollout for c in chain(*groups.values())], options, tally, graded=False)
    groups = {name: kept for name in groups if (kept := [c for c in groups[name] if next(passed)])}
    problems = [
        graded(
            name,
            group,
            options_for(name, group[0].rollout, len(groups)) if options_for else options,
        )
        for name, group in groups.items()
    ]
    doubts = chain(*(reading_notes.on_given_grades(p, groups[p.name]) for p in problems))
    notes = [*reading_notes.on_refusals(tally), *reading_notes.on_fields(tally), *islice(doubts, 5)]
    passed = _passing([r for p in problems for r in p.rollouts], options, tally, graded=True)
    problems = [replace(p, rollouts=[r for r in p.rollouts if next(passed)]) for p in problems]
    problems = [problem for problem in problems if problem.rollouts]
    if options.expected is not None and len(problems) > 1:
        notes.append(
            f"{option('expected', options.expected)} holds for all {len(problems)} problems."
        )
    for text in chain(notes, reading_notes.on_problems(problems)):
        note(text)
    return Reading(problems, total, dict(+tally.refused), stem_of(candidates))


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
            raise InputError(
                f"{option('columns')}: {name} has no {column}. Its other fields are: {known}."
            )


def _chosen_problems(groups: Groups, options: ReadOptions, refused: Counter[str]) -> Groups:
    if options.problem in (None, (), []):
        return groups
    listed = options.problem if isinstance(options.problem, list | tuple) else [options.problem]
    wanted = {str(each) for each in listed}
    known = {name: {name, group[0].rollout.problem} for name, group in groups.items()}
    if missing := wanted.difference(*known.values()):
        raise InputError(f"There is no problem {min(missing)}. There is: {some(list(groups))}.")
    chosen = {name: group for name, group in groups.items() if known[name] & wanted}
    left_out = sum(len(groups[name]) for name in groups if name not in chosen)
    refused[f"left out by {option('problem')}"] += left_out
    return chosen


def _passing(
    rollouts: Sequence[Rollout], options: ReadOptions, tally: Tally, *, graded: bool
) -> Iterator[bool]:
    """Whether each rollout meets the conditions of `where` on grades, or its other conditions."""
    where = Filter(
        tuple(c for c in Filter.of(options.where).conditions if (c[0] in _GRADES) == graded)
    )
    if not where:
        return repeat(True)
    rows = [rollout.flat() for rollout in rollouts]
    passed = where.mask(from_rows(rows, dict.fromkeys(chain(*rows))))
    if not passed.any():
        raise InputError(f"{option('where')}: no rollout meets all the conditions at once.")
    tally.refused[f"left out by {option('where')}"] += int((~passed).sum())
    return map(bool, passed)
