"""Ids for rollouts that have none."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence

from cotgraph.data.records import Rollout
from cotgraph.ingest.read.rollouts import READ_FIELDS


class ContentIds:
    """An id is a digest of the content, and of how many equal rollouts came before.

    Equal texts stay two rollouts, in one file or in two, and a file read twice gets the same ids.
    """

    def __init__(self) -> None:
        self._seen: Counter[tuple[int | None, str]] = Counter()
        self._files: dict[str, list[str]] = {}
        self.shared = 0
        """How many rollouts without an id equal one of another file."""

    def of_file(self, rollouts: Sequence[Rollout], step: int | None) -> list[str]:
        """An id for each of one file's rollouts. `step` is the checkpoint in the file's name."""
        contents = [rollout.id or short_id(_content(rollout)) for rollout in rollouts]
        file = short_id(contents, step)
        if file not in self._files:
            self.shared += sum((step, content) in self._seen for content in contents)
            self._files[file] = [
                rollout.id or self._next_id(step, content)
                for rollout, content in zip(rollouts, contents, strict=True)
            ]
        return self._files[file]

    def _next_id(self, step: int | None, content: str) -> str:
        self._seen[step, content] += 1
        return short_id(content, self._seen[step, content] - 1)


def _content(rollout: Rollout) -> dict[str, object]:
    """What an id is made from. It must not change, or stored rollouts would be added again."""
    return {name: getattr(rollout, name) for name in (*READ_FIELDS, "properties")}


def short_id(*parts: object) -> str:
    text = json.dumps(parts, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
