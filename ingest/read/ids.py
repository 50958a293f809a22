"""Ids for rollouts that have none."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from cotgraph.data.records import Rollout


def short_id(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Identities:
    """Gives a rollout a digest of itself and of how many equal rollouts came before it.

    Equal texts stay two rollouts, in one file or in two, and a file read twice gets the same ids.
    """

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._files: dict[str, list[str]] = {}
        self.shared = 0
        """How many rollouts without an id equal one of another file."""

    def assign(self, rollouts: Sequence[Rollout]) -> list[Rollout]:
        """One file's rollouts, each with an id."""
        contents = [rollout.id or short_id(vars(rollout)) for rollout in rollouts]
        file = short_id(contents)
        if file not in self._files:
            self.shared += sum(content in self._seen for content in contents)
            self._files[file] = [
                rollout.id or self._next(content)
                for rollout, content in zip(rollouts, contents, strict=True)
            ]
        ids = self._files[file]
        return [replace(rollout, id=each) for rollout, each in zip(rollouts, ids, strict=True)]

    def _next(self, content: str) -> str:
        self._seen[content] += 1
        return short_id(content, self._seen[content] - 1)
