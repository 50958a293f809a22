"""One version of a stored graph. Each part is read from the store once, when it is first needed."""

import json
import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Steps, Traces
from cotgraph.data.cache import Cache, digest
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout
from cotgraph.data.tables import to_rows
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import collecting, note
from cotgraph.store import read
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

if TYPE_CHECKING:
    from cotgraph.analysis.why import Material
    from cotgraph.embeddings import Encoder, Vectors

T = TypeVar("T")
LARGE_STEPS = 5000


@cache
def _code_version() -> list[int]:
    return sorted(path.stat().st_mtime_ns for path in Path(__file__).parent.glob("*.py"))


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

    def saved(self, key: Hashable, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """As `cached`, for a slow table of a large graph, which a later command finds on disk."""

        def load() -> pd.DataFrame:
            disk = Cache("tables")
            # A table whose notes name an option is kept for the interface that spelled them.
            shared, own = (
                digest(self.stored.version, repr(key), each, _code_version())
                for each in ("", option("pool"))
            )
            if content := disk.get(shared) or disk.get(own):
                rows, types, notes = json.loads(content)
                for text in notes:
                    note(text)
                return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
            with collecting() as notes:
                table = make()
            name = own if any(re.search(r'--\w|\w=|"[A-Z]', text) for text in notes) else shared
            types = {column: str(kind) for column, kind in table.dtypes.items()}
            disk.put(name, json.dumps([to_rows(table), types, notes]).encode())
            return table

        return self.cached(key, load if self.stored.fields["steps"] >= LARGE_STEPS else make)

    @property
    def traces(self) -> Traces:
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
        return self.cached("vectors", self._load_vectors)

    def _load_vectors(self) -> "Vectors":
        from cotgraph.embeddings.inferred import embed_steps

        uses, basis = np.bincount(self.steps.wordings.items), self.stored.fields.get("basis")
        return embed_steps(self.steps.texts, uses, self._encoder, basis)

    def embed(self, texts: Sequence[str]) -> "Vectors":
        """Embed texts with the model that built the graph."""
        from cotgraph.embeddings import embed

        return embed(texts, self._encoder)

    def material(self, where: Where = None) -> "Material":
        """The text and the ideas, for the rollouts that pass a filter."""
        from cotgraph.analysis.why import Material
        from cotgraph.analysis.widening import cached_ideas

        traces, key = self.traces.only(where), (self.stored.build, self.stored.fields["rollouts"])
        parts = self.records, self.steps, self.traces.paths
        ideas = self.cached("ideas", lambda: cached_ideas(key, *parts, self._load_vectors))
        return Material(self.records, self.steps, ideas, traces)

    def succeeded_by(self, stored: StoredGraph) -> "Snapshot":
        """A later version of the graph, which keeps what only its steps decide."""
        later = Snapshot(self.database, stored)
        if all(
            stored.fields[name] == self.stored.fields[name]
            for name in ("cotgraph_build", "rollouts")
        ):
            later._cache = {
                k: v for k, v in self._cache.items() if k in ("steps", "vectors", "ideas")
            }
        return later

    @property
    def _encoder(self) -> "Encoder":
        from cotgraph.embeddings.backends import encoder_for

        return self.cached("encoder", lambda: encoder_for(self.stored.settings, self.endpoint))
