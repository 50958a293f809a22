"""One version of a stored graph or study. Each part is read once, when it is first needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from cotgraph.data.arrays import GraphTraces, Steps, Traces
from cotgraph.data.cache import remembered
from cotgraph.data.records import Rollout
from cotgraph.llm.endpoint import Endpoint
from cotgraph.notes import Note
from cotgraph.progress import collecting, note, quietly
from cotgraph.store import read, studies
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
    """A graph."""

    def __init__(self, database: Database, stored: StoredGraph) -> None:
        super().__init__(database)
        self.stored = stored
        self.endpoint: Endpoint | None = None
        """The limits on calls to a remote embedder."""

    @property
    def traces(self) -> GraphTraces:
        return self.cached("traces", lambda: read.load_traces(self.database, self.stored))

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
        return self.cached("traces", lambda: studies.load_traces(self.database, self.stored))

    @property
    def records(self) -> list[Rollout]:
        return self.cached(
            "records", lambda: [rollout for graph in self.graphs for rollout in graph.records]
        )

    @property
    def steps(self) -> Steps:
        from cotgraph.ingest.steps import gather

        rollouts = (
            steps for graph in self.stored.graphs for steps in read.load_steps(self.database, graph)
        )
        return self.cached("steps", lambda: gather(rollouts))

    def saved_for_texts(self, name: str, version: int, make: Callable[[], T]) -> T:
        """As `saved`, for a result that only the rollouts' texts decide, and so outlives a new tag."""
        texts = [(graph.build, graph.fields["rollouts"]) for graph in self.stored.graphs]
        return self.cached(
            name, lambda: remembered(name, version, make, owner=self.stored.name, revision=texts)
        )

    def _on_disk(self, name: str, version: int, key: object, make: Callable[[], T]) -> T:
        stored = self.stored
        return remembered(name, version, make, key=key, owner=stored.name, revision=stored.version)
