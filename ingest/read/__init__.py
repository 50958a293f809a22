"""From files, frames or objects to graded rollouts, problem by problem."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import repeat

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cotgraph.data.filter import Filter
from cotgraph.data.records import Rollout
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.ingest.read import notes as reading_notes
from cotgraph.ingest.read.collect import Candidate, InputAccount, gather
from cotgraph.ingest.read.names import match_prompts, stem_of
from cotgraph.ingest.read.notes import count_sentence
from cotgraph.ingest.read.options import ReadOptions
from cotgraph.ingest.read.problems import Group, Problem, by_problem, graded
from cotgraph.ingest.read.sources import Source, source_name
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.text import some

__all__ = ["Problem", "ReadOptions", "Reading", "Source", "match_prompts", "read", "source_name"]

_GRADES = ("answer", "correct", "expected")


@dataclass(frozen=True)
class Reading:
    """What the input held: `read == kept + sum(refused.values())`."""

    problems: list[Problem]
    read: int
    refused: dict[str, int]
    name: str
    """What the input as a whole is called."""
    files: list[str] = field(default_factory=list)
    """Opaque stamps. Given to a later `read` as `skip`, they spare it the checkpoints read now."""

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
    skip: Container[str] = (),
) -> Reading:
    """Read, check and grade a source. Unless files are skipped, there is at least one rollout.

    `options_for` gives the options that grade a problem, from its name, its first rollout and the
    number of problems. `skip` holds the `files` of earlier readings, whose files are not opened
    again unless they have changed.
    """
    account = InputAccount(options.skip_invalid)
    candidates = gather(source, options, account, skip)
    total = len(candidates) + account.refused.total()
    if not candidates and not account.unchanged:
        raise _no_rollouts(account)
    problems = _problems(candidates, options, options_for, account) if candidates else []
    for text in reading_notes.on_input(account, problems, options):
        note(text)
    name = source_name(source) or (stem_of(candidates) if candidates else "rollouts")
    return Reading(problems, total, dict(+account.refused), name, account.stamps)


def _problems(
    candidates: list[Candidate],
    options: ReadOptions,
    options_for: Callable[[str, Rollout, int], ReadOptions] | None,
    account: InputAccount,
) -> list[Problem]:
    _require_columns(candidates, options, account)
    # Names are given before any choice is made, so that a problem keeps its name.
    groups = by_problem(candidates, partial=account.unchanged > 0)
    groups = _chosen_problems(groups, options, account)
    # Conditions that need no grading come first, since they may settle what is expected.
    rollouts = [each.rollout for group in groups for each in group.candidates]
    passed = _passing(rollouts, options, account, on_grades=False)
    groups = [
        group._replace(candidates=kept)
        for group in groups
        if (kept := [each for each in group.candidates if next(passed)])
    ]
    problems = []
    for group in groups:
        first = group.candidates[0].rollout
        own_options = options_for(group.name, first, len(groups)) if options_for else options
        problems.append(graded(group, own_options))
    for text in reading_notes.on_given_grades(problems, groups):
        note(text)
    rollouts = [rollout for problem in problems for rollout in problem.rollouts]
    passed = _passing(rollouts, options, account, on_grades=True)
    problems = [replace(p, rollouts=[r for r in p.rollouts if next(passed)]) for p in problems]
    return [problem for problem in problems if problem.rollouts]


def _no_rollouts(account: InputAccount) -> InputError:
    if side_file := account.first.get("side file"):
        return InputError(f"{side_file.place} {side_file.detail}")
    causes = [*reading_notes.on_refusals(account), *reading_notes.on_unfinished(account)]
    if causes:
        cause = " ".join(causes)
    elif account.remarks["requests"]:
        cause = "It is a batch's input: pass the output file with it."
    elif account.refused:
        cause = f"It has only: {_counts(account.refused)}."
    else:
        cause = "It is empty, or has only a header."
    return InputError(f"{some(account.names, 3) or 'The input'} holds no rollouts. {cause}")


def _counts(refused: Counter[str]) -> str:
    return ", ".join(f"{count} {why}" for why, count in refused.items())


def _require_columns(
    candidates: list[Candidate], options: ReadOptions, account: InputAccount
) -> None:
    for name, column in options.columns.items():
        if column and name not in account.remarks["columns"]:
            known = some(sorted(candidates[0].rollout.properties)) or "none"
            raise InputError(
                f"{option('columns')}: {some(account.names, 3)} has no {column}. "
                f"Its other fields are: {known}."
            )


def _chosen_problems(
    groups: list[Group], options: ReadOptions, account: InputAccount
) -> list[Group]:
    if options.problem in (None, (), []):
        return groups
    listed = options.problem if isinstance(options.problem, list | tuple) else [options.problem]
    wanted = {str(each) for each in listed}
    known = [{each.name, each.name_by_file, each.candidates[0].rollout.problem} for each in groups]
    if (missing := wanted.difference(*known)) and not account.unchanged:
        names = [group.name for group in groups]
        raise InputError(f"There is no problem {min(missing)}. There is: {some(names)}.")
    chosen = []
    for group, names_of_group in zip(groups, known, strict=True):
        if names_of_group & wanted:
            chosen.append(group)
        else:
            account.refused[f"left out by {option('problem')}"] += len(group.candidates)
    return chosen


def _passing(
    rollouts: Sequence[Rollout], options: ReadOptions, account: InputAccount, *, on_grades: bool
) -> Iterator[bool]:
    """Whether each rollout meets the conditions of `where` on grades, or its other conditions."""
    conditions = Filter.of(options.where).conditions
    where = Filter(tuple(each for each in conditions if (each[0] in _GRADES) == on_grades))
    if not (where and rollouts):
        return repeat(True)
    rows = [rollout.flat() for rollout in rollouts]
    table = from_rows(rows, dict.fromkeys(name for row in rows for name in row))
    if account.unchanged:
        passed = _among_new(where, table)
    else:
        passed = where.mask(table)
        if not passed.any():
            raise InputError(f"{option('where')}: no rollout meets all the conditions at once.")
    account.refused[f"left out by {option('where')}"] += int((~passed).sum())
    return map(bool, passed)


def _among_new(where: Filter, table: pd.DataFrame) -> NDArray[np.bool_]:
    """Which rows pass. A value that no row has is no slip here, as skipped files may have it."""
    passed = np.ones(len(table), bool)
    for name, values in where.conditions:
        has_one = np.zeros(len(table), bool)
        for value in values:
            with suppress(InputError):
                has_one |= Filter(((name, (value,)),)).mask(table)
        passed &= has_one
    return passed
