"""The resample file: for each prefix of a rollout, the outcomes of its continuations."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from cotgraph.errors import InputError
from cotgraph.sampling.journal import Journal, Row
from cotgraph.sampling.prefixes import Prefix
from cotgraph.sampling.settings import require_same

Key: TypeAlias = tuple[str | None, ...]


class ResampleFile:
    """It grows by a line for each continuation, and `tidy` leaves one line for each prefix."""

    def __init__(
        self, journal: Journal, prefixes: Sequence[Prefix], settings: Row, grading: Row
    ) -> None:
        self._journal = journal
        self._prefixes = prefixes
        self._settings = settings
        self._grading = grading
        self._outcomes: dict[Key, dict[int, Row]] = {prefix.key: {} for prefix in prefixes}
        for row in journal.rows():
            self._load(row)

    def outcomes(self, prefix: Prefix) -> Mapping[int, Row]:
        """The outcomes of a prefix so far, by seed."""
        return self._outcomes[prefix.key]

    def add(self, prefix: Prefix, outcome: Row) -> None:
        self._journal.append(self._row(prefix, [outcome]))
        self._outcomes[prefix.key][outcome["seed"]] = outcome

    def regrade(self, mark: Callable[[Prefix, Row], Row]) -> int:
        """Grade every outcome again and tidy, so that one grader made all. Count the changes."""
        changed = 0
        for prefix in self._prefixes:
            for outcome in self.outcomes(prefix).values():
                marks = mark(prefix, outcome)
                changed += any(outcome.get(name) != value for name, value in marks.items())
                outcome.update(marks)
        self.tidy()
        return changed

    def tidy(self) -> None:
        self._journal.rewrite(
            self._row(prefix, [outcome for _, outcome in sorted(outcomes.items())])
            for prefix in self._prefixes
            if (outcomes := self.outcomes(prefix))
        )

    def _row(self, prefix: Prefix, outcomes: list[Row]) -> Row:
        return {
            "prefix": prefix.text,
            "rollout": prefix.rollout.id,
            "model": prefix.rollout.model,
            "prompt": prefix.rollout.prompt,
            "settings": self._settings,
            **self._grading,
            "outcomes": outcomes,
        }

    def _load(self, row: Row) -> None:
        path = self._journal.path
        try:
            key = row["model"], row["prompt"], row["rollout"], row["prefix"]
            require_same(path, {**row["settings"]}, self._settings)
            outcomes = {o["seed"]: {**o, "text": o["text"]} for o in row["outcomes"]}
            known = key in self._outcomes
        except (KeyError, TypeError):
            raise InputError(f"{path} was not made by resample. Give another --out.") from None
        if not known:
            raise InputError(
                f"{path} holds a prefix of rollout {row['rollout']} that this run does not draw. "
                "Use the same rollouts and at least as many --prefixes, or give another --out."
            )
        self._outcomes[key].update(outcomes)
