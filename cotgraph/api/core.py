"""The part of a graph's API that all other parts stand on."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pandas as pd

from cotgraph.api import querying
from cotgraph.data.arrays import Steps, Traces
from cotgraph.data.records import Rollout
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS, BuildSettings
from cotgraph.queries.catalog import statement
from cotgraph.store import console, graphs, read
from cotgraph.store.database import Database
from cotgraph.store.graphs import StoredGraph

if TYPE_CHECKING:
    from cotgraph.api.workspace import Workspace

T = TypeVar("T")
Where = Mapping[str, object] | None
"""The rollouts that have these values of these properties; None is all."""


class GraphCore:
    """A graph by name. It always shows what the store holds now."""

    def __init__(self, workspace: "Workspace", name: str) -> None:
        self.workspace = workspace
        self.name = name
        self._kept: tuple[str, dict[object, Any]] = ("", {})

    def __repr__(self) -> str:
        return f"Graph({self.name!r})"

    @property
    def version(self) -> str:
        """A key for caches: it changes whenever the graph does."""
        return self._stored().version

    @property
    def expected(self) -> str | None:
        return self._stored().expected

    @property
    def settings(self) -> BuildSettings:
        return self._stored().settings

    def query(
        self,
        query: str,
        /,
        parameters: Mapping[str, object] | None = None,
        *,
        timeout: float | None = QUERY_SECONDS,
        max_rows: int | None = QUERY_ROWS,
        **named: object,
    ) -> pd.DataFrame:
        """Run a named query, or read-only Cypher in which `$graph` is this graph's name.

        `attrs["cut"]` of the result says whether there were more than `max_rows` rows.
        """
        limits = console.Limits(timeout, max_rows)
        given = {**(parameters or {}), **named}
        return querying.run(self._database, self._stored(), query, given, limits)

    def traces(self) -> Traces:
        """The graph as arrays and tables, for analyses of your own. Do not change them."""
        traces, build = self._keep(
            "traces", lambda stored: (read.load_traces(self._database, stored), stored.build)
        )
        for name in ("load_rollouts", "load_clusters"):
            querying.log(querying.Ran(statement(name), {"build": build, "whole": False}))
        return traces

    def records(self) -> list[Rollout]:
        """The rollouts with their texts. A rollout's ordinal is its index."""
        return list(
            self._keep("records", lambda stored: read.load_rollouts(self._database, stored))
        )

    def _steps(self) -> Steps:
        from cotgraph.ingest.steps import gather

        return self._keep("steps", lambda stored: gather(read.load_steps(self._database, stored)))

    @property
    def _database(self) -> Database:
        return self.workspace.database

    def _stored(self) -> StoredGraph:
        return graphs.get(self._database, self.name)

    def _keep(self, key: object, make: Callable[[StoredGraph], T]) -> T:
        """What `make` gives, made once for each version of the graph."""
        stored = self._stored()
        if self._kept[0] != stored.version:
            self._kept = stored.version, {}
        kept = self._kept[1]
        if key not in kept:
            kept[key] = make(stored)
        return cast(T, kept[key])
