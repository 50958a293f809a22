"""Which study an input goes to, and which graph each of its problems."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.read import Problem, match_prompts
from cotgraph.store.database import Database
from cotgraph.store.studies import StoredStudy


class Grading(NamedTuple):
    grader: str | None
    expected: str | None


class Members:
    """Finds a problem's graph in a study: by the problem's name, or with none by its prompt.

    A graph's own name says nothing of which study it is in.
    """

    def __init__(self, study: StoredStudy | None) -> None:
        self.study = study

    def find(self, rollout: Rollout) -> str | None:
        if rollout.problem:
            return self._by_problem.get(rollout.problem)
        return self._by_prompt.get(rollout.prompt)

    def of(self, problems: Sequence[Problem], *, near: bool = False) -> list[str | None]:
        """The graph of each problem, if the study has one.

        With `near`, a prompt that only adds a hint or an instruction to a stored one finds it too.
        """
        found = [self.find(problem.rollouts[0]) for problem in problems]
        seen = set()
        for name in filter(None, found):
            if name in seen:
                raise InputError(
                    f"Several problems of the input belong to {name}. Give them a problem field."
                )
            seen.add(name)
        if near:
            for at, name in self._near(problems, found):
                if name not in seen:
                    seen.add(name)
                    found[at] = name
        return found

    def _near(
        self, problems: Sequence[Problem], found: Sequence[str | None]
    ) -> Iterator[tuple[int, str]]:
        firsts = {at: each.rollouts[0] for at, each in enumerate(problems) if found[at] is None}
        new = {at: each.prompt for at, each in firsts.items() if each.prompt and not each.problem}
        if not new:
            return
        known = [prompt for prompt in self._by_prompt if prompt]
        for at, match in zip(new, match_prompts(list(new.values()), known), strict=True):
            if match is not None:
                yield at, self._by_prompt[known[match]]

    @cached_property
    def _by_problem(self) -> dict[str | None, str]:
        return self._by("problem")

    @cached_property
    def _by_prompt(self) -> dict[str | None, str]:
        return self._by("prompt")

    def _by(self, field: str) -> dict[str | None, str]:
        if self.study is None:
            return {}
        [row] = self.study.database.read("problems", study=self.study.build, field=field)
        return dict(reversed(row["problems"]))


def gradings(database: Database) -> dict[str, Grading]:
    """How each stored graph is graded, by its name."""
    [row] = database.read("graders")
    return {name: Grading(grader, expected) for name, grader, expected in row["graphs"]}


def study_names(stem: str) -> Iterator[str]:
    """What a study may be called after its input, best first."""
    yield stem
    yield f"{stem}-study"
    yield from (f"{stem}-study-{number}" for number in count(2))


def wanted_name(problem: Problem, study: str, *, prefixed: bool) -> str:
    """A problem's graph has the problem's name, after the study's if the user chose that."""
    return f"{study}-{problem.name}" if prefixed else problem.name


def free_name(problem: Problem, study: str, taken: Container[str], *, prefixed: bool) -> str:
    """The wanted name, or one near it that no graph or study has."""
    longer = wanted_name(problem, study, prefixed=True)
    for name in (wanted_name(problem, study, prefixed=prefixed), longer):
        if name not in taken:
            return name
    return next(name for number in count(2) if (name := f"{longer}-{number}") not in taken)
