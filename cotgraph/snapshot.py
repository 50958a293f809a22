"""One version of a stored graph or study. Each part is read once, when it is first needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from cotgraph.data.arrays import GraphTraces, Steps, Traces
from cotgraph.data.cache import remembered
from cotgraph.data.records import Rollout, Step
from cotgraph.llm.endpoint import Endpoint
from cotgraph.notes import Note
from cotgraph.progress import collecting, note, quietly
from cotgraph.store import graphs, read, read_study
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.studies import StoredStudy

if TYPE_CHECKING:
    from cotgraph.embeddings import Encoder, Vectors

T = TypeVar("T")
LARGE_STEPS = 5000


class BaseSnapshot(ABC):
    """What graphs and studies both have. The parts are shared, so do not change them."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._cache: dict[Hashable, tuple[Any, list[Note | str]]] = {}

    @property
    @abstractmethod
    def traces(self) -> Traces:
        """Every rollout's properties and labels, without its texts."""

    @property
    @abstractmethod
    def records(self) -> list[Rollout]:
        """Every rollout with its texts, in the order of `traces`."""

    @property
    @abstractmethod
    def steps(self) -> Steps:
        """Every rollout's steps, in the order of `traces`."""

    @property
    @abstractmethod
    def labels(self) -> Traces:
        """As `traces`, but without what needs clusters, so a problem that has none gives it too."""

    def texts_of(self, rows: Iterable[int]) -> list[tuple[Rollout, list[Step]]]:
        """The record and the steps of just these rows of `traces`."""
        chosen = list(rows)
        if "records" in self._cache and "steps" in self._cache:
            records, steps = self.records, self.steps
            return [(records[row], _steps_of(steps, row)) for row in chosen]
        found = read.texts_of(self.database, self._places(chosen))
        self._require_same_texts()
        return found

    @abstractmethod
    def _places(self, rows: list[int]) -> list[tuple[str, int]]:
        """The graph's name and the ordinal of each row."""

    @abstractmethod
    def _require_same_texts(self) -> None:
        """Refuse to go on if the store's rollouts are no longer this snapshot's."""

    @abstractmethod
    def _on_disk(self, name: str, version: int, key: object, make: Callable[[], T]) -> T:
        """What `make` gives, kept on disk if this is large."""

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made once. The notes that it gave are given again each time."""
        if key in self._cache:
            for remark in self._cache[key][1]:
                note(remark)
        else:
            with collecting() as notes:
                self._cache[key] = make(), notes
        return cast(T, self._cache[key][0])

    def saved(self, name: str, version: int, key: Hashable, make: Callable[[], T]) -> T:
        """As `cached`, for a slow result that a later command finds on disk.

        Raise `version` whenever `make` would give another result.
        """

        def with_notes() -> tuple[T, list[Note | str]]:
            with quietly(), collecting() as notes:
                return make(), notes

        def load() -> T:
            result, notes = self._on_disk(name, version, repr(key), with_notes)
            for remark in notes:
                note(remark)
            return result

        return self.cached((name, key), load)


class Snapshot(BaseSnapshot):
    """A graph. Only a clustered one has `traces`: see `build.cluster`."""

    def __init__(self, database: Database, stored: StoredGraph) -> None:
        super().__init__(database)
        self.stored = stored
        self.endpoint: Endpoint | None = None
        """The limits on calls to a remote embedder."""

    @property
    def traces(self) -> GraphTraces:
        return self.cached("traces", lambda: read.load_traces(self.database, self.stored))

    @property
    def labels(self) -> Traces:
        if self.stored.clustered:
            return self.traces
        return self.cached("labels", lambda: read.load_labels(self.database, self.stored))

    @property
    def records(self) -> list[Rollout]:
        return self.cached("records", lambda: read.load_rollouts(self.database, self.stored))

    @property
    def steps(self) -> Steps:
        from cotgraph.ingest.steps import gather

        return self.cached("steps", lambda: gather(read.load_steps(self.database, self.stored)))

    @property
    def vectors(self) -> "Vectors":
        """A row for each of `steps.texts`."""
        return self.cached("vectors", self.load_vectors)

    def load_vectors(self) -> "Vectors":
        """A copy of `vectors` that is not kept."""
        from cotgraph.embeddings.inferred import embed_steps

        uses = np.bincount(self.steps.wordings.items)
        return embed_steps(self.steps.texts, uses, self._encoder, self.stored.fields.get("basis"))

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """Embed texts with the model that built the graph."""
        from cotgraph.embeddings import embed

        return embed(texts, self._encoder)

    def succeeded_by(self, stored: StoredGraph) -> "Snapshot":
        """A later version of the graph, which keeps what only its steps decide."""
        later = Snapshot(self.database, stored)
        if all(
            stored.fields[name] == self.stored.fields[name]
            for name in ("cotgraph_build", "rollouts")
        ):
            kept = self._cache.keys() & {"steps", "vectors", "ideas"}
            later._cache = {key: self._cache[key] for key in kept}
        return later

    def _places(self, rows: list[int]) -> list[tuple[str, int]]:
        return [(self.stored.name, int(row)) for row in rows]

    def _require_same_texts(self) -> None:
        current = graphs.find(self.database, self.stored.name)
        if current is None or current.build != self.stored.build:
            raise graphs.changed_meanwhile(self.stored.name)

    @property
    def _encoder(self) -> "Encoder":
        from cotgraph.embeddings.backends import encoder_for

        return self.cached("encoder", lambda: encoder_for(self.stored.settings, self.endpoint))

    def _on_disk(self, name: str, version: int, key: object, make: Callable[[], T]) -> T:
        stored = self.stored
        if stored.fields["steps"] < LARGE_STEPS:
            return make()
        return remembered(name, version, make, key=key, owner=stored.build, revision=stored.version)


class StudySnapshot(BaseSnapshot):
    """A study. Its rollouts stand graph after graph, and the column `graph` names each one's."""

    def __init__(self, database: Database, stored: StoredStudy) -> None:
        super().__init__(database)
        self.stored = stored

    @property
    def graphs(self) -> list[Snapshot]:
        return self.cached(
            "graphs", lambda: [Snapshot(self.database, each) for each in self.stored.graphs]
        )

    @property
    def traces(self) -> Traces:
        def load() -> Traces:
            return read_study.load_traces(self.database, self.stored)

        return self.cached("traces", lambda: self._on_disk("traces", 1, None, load))

    @property
    def labels(self) -> Traces:
        return self.traces

    @property
    def records(self) -> list[Rollout]:
        return self.cached("records", lambda: read_study.load_rollouts(self.database, self.stored))

    @property
    def steps(self) -> Steps:
        return self.cached("steps", lambda: read_study.load_steps(self.database, self.stored))

    def saved_for_texts(self, name: str, version: int, make: Callable[[], T]) -> T:
        """As `saved`, for a result that only the rollouts' texts decide, and so outlives a new tag."""
        stored = self.stored
        return self.cached(
            name,
            lambda: remembered(
                name, version, make, owner=stored.name, revision=stored.texts_version
            ),
        )

    def _places(self, rows: list[int]) -> list[tuple[str, int]]:
        chosen = self.traces.rollouts.iloc[rows]
        return list(zip(chosen["graph"].tolist(), chosen["ordinal"].tolist(), strict=True))

    def _require_same_texts(self) -> None:
        self.stored.require_same_texts()

    def _on_disk(self, name: str, version: int, key: object, make: Callable[[], T]) -> T:
        stored = self.stored
        return remembered(
            name, version, make, key=key, owner=stored.name, revision=stored.labels_version
        )


def _steps_of(steps: Steps, row: int) -> list[Step]:
    columns = (steps.wordings[row].tolist(), steps.starts[row].tolist(), steps.ends[row].tolist())
    return [Step(steps.texts[text], start, end) for text, start, end in zip(*columns, strict=True)]
