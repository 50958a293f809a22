"""One version of a stored graph. Each part is read from the store once, when it is first needed."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from cotgraph.data.arrays import Steps, Traces
from cotgraph.data.records import Rollout
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import collecting, note
from cotgraph.queries.catalog import statement
from cotgraph.store import querying, read
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

if TYPE_CHECKING:
    from cotgraph.embeddings import Vectors

T = TypeVar("T")


class Snapshot:
    """What every feature works on. Its parts are shared, so do not change them."""

    def __init__(self, database: Database, stored: StoredGraph) -> None:
        self.database, self.stored = database, stored
        self.endpoint: Endpoint | None = None
        """The limits on calls to a remote embedder."""
        self._cache: dict[Hashable, tuple[Any, list[str]]] = {}

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made once. The notes that it gave are given again each time."""
        if key in self._cache:
            for text in self._cache[key][1]:
                note(text)
        else:
            with collecting() as notes:
                self._cache[key] = make(), notes
        return cast(T, self._cache[key][0])

    @property
    def traces(self) -> Traces:
        for name in ("load_rollouts", "load_clusters"):
            querying.log(
                querying.Ran(statement(name), {"build": self.stored.build, "whole": False})
            )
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
        return self.cached("vectors", lambda: self.embed(self.steps.texts))

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """Embed texts with the model that built the graph."""
        from cotgraph.embeddings import embed
        from cotgraph.embeddings.backends import encoder_for

        return embed(
            texts, self.cached("encoder", lambda: encoder_for(self.stored.settings, self.endpoint))
        )
