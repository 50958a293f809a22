"""The resample file: for each prefix of a rollout, the outcomes of its continuations."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from cotgraph.interface import option
from cotgraph.sampling.files import OutputFile, Row
from cotgraph.sampling.prefixes import Prefix

Key: TypeAlias = tuple[str | None, ...]


class ResampleFile:
    """It grows by a line for each continuation, and `compact` leaves one line for each prefix."""

    def __init__(
        self, file: OutputFile, prefixes: Sequence[Prefix], settings: Row, grading: Row
    ) -> None:
        self._file = file
        self._prefixes = prefixes
        self._settings = settings
        self._grading = grading
        self._outcomes: dict[Key, dict[int, Row]] = {prefix.key: {} for prefix in prefixes}
        self._by_row_key: dict[Key, list[Prefix]] = {}
        for prefix in prefixes:
            self._by_row_key.setdefault(prefix.row_key, []).append(prefix)
        for row in file.rows():
            self._load(row)

    def outcomes(self, prefix: Prefix) -> Mapping[int, Row]:
        """The outcomes of a prefix so far, by seed."""
        return self._outcomes[prefix.key]

    def __len__(self) -> int:
        return sum(map(len, self._outcomes.values()))

    def any_answered(self) -> bool:
        return any(
            each["answer"] is not None for own in self._outcomes.values() for each in own.values()
        )

    def add(self, prefix: Prefix, outcome: Row) -> None:
        self._file.append(self._row(prefix, [outcome]))
        self._outcomes[prefix.key][outcome["seed"]] = outcome

    def regrade(self, grade: Callable[[Prefix, Row], Row]) -> int:
        """Grade every outcome again, so that the file has one grader. Count the changes."""
        changed = 0
        for prefix in self._prefixes:
            for outcome in self.outcomes(prefix).values():
                grades = grade(prefix, outcome)
                changed += any(outcome.get(name) != value for name, value in grades.items())
                outcome.update(grades)
        self.compact()
        return changed

    def compact(self) -> None:
        self._file.rewrite(
            self._row(prefix, [outcome for _, outcome in sorted(outcomes.items())])
            for prefix in self._prefixes
            if (outcomes := self.outcomes(prefix))
        )

    def _row(self, prefix: Prefix, outcomes: list[Row]) -> Row:
        checkpoint = prefix.rollout.checkpoint
        return {
            "prefix": prefix.text,
            "rollout": prefix.rollout.id,
            "model": prefix.rollout.model,
            "prompt": prefix.rollout.prompt,
            **({} if checkpoint is None else {"checkpoint": checkpoint}),
            "settings": self._settings,
            **self._grading,
            "outcomes": outcomes,
        }

    def _load(self, row: Row) -> None:
        try:
            key = row["model"], row["prompt"], row["rollout"], row["prefix"]
            self._file.require_same({**row["settings"]}, self._settings)
            outcomes = {o["seed"]: {**o, "text": o["text"]} for o in row["outcomes"]}
            matches = self._by_row_key.get(key, [])
        except (KeyError, TypeError):
            raise self._file.refusal("was not made by resample. Move it away") from None
        if "checkpoint" in row:
            matches = [each for each in matches if each.rollout.checkpoint == row["checkpoint"]]
        if not matches:
            raise self._file.refusal(
                f"holds a prefix of rollout {row['rollout']} that this run does not draw. "
                f"Use the same rollouts and at least as many {option('prefixes')}"
            )
        self._outcomes[matches[0].key].update(outcomes)
