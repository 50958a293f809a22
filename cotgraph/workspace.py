"""The way in: a connection, the graphs behind it, and making new ones."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from cotgraph import example, server
from cotgraph.data.settings import (
    COUNTS,
    QUERY_ROWS,
    QUERY_SECONDS,
    BuildSettings,
    Connection,
    own_server,
)
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.graph import Graph
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import public
from cotgraph.store import console, graphs, querying
from cotgraph.store.database import Database
from cotgraph.text import some

if TYPE_CHECKING:
    from cotgraph.ingest.read import Source
    from cotgraph.ingest.strategies.cues import Cues


@public
def connect(
    uri: str | None = None,
    *,
    username: str = "neo4j",
    password: str = "",
    database: str | None = None,
) -> "Workspace":
    """The graphs at `uri`, else at `NEO4J_URI`, else in the managed database, which starts on use."""
    if uri is None:
        return Workspace(own_server())
    return Workspace(Connection(uri=uri, username=username, password=password, database=database))


@public
class Workspace:
    def __init__(self, connection: Connection | None) -> None:
        self._own = connection
        self._database: Database | None = None
        self._graphs: dict[str, Graph] = {}
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The managed database runs on, and the next use connects again."""
        if self._database:
            self._database.close()
        self._database = None

    @property
    def database(self) -> Database:
        with self._opening:
            if self._database is None:
                self._database = Database(self._own or server.start())
            return self._database

    def graphs(self) -> pd.DataFrame:
        """A row for each graph."""
        rows = [graph.fields for graph in graphs.all_graphs(self.database)]
        return from_rows(rows, ["name", "expected", *COUNTS, "created"])

    def graph(self, name: str | None = None) -> Graph:
        """The graph of that name. With no name, the only graph."""
        if name is None:
            names = self.graphs()["name"].tolist()
            if len(names) != 1:
                mend = f"Choose one with --graph: {some(names)}." if names else "Ingest one first."
                raise InputError(f"There are {len(names)} graphs. {mend}")
            name = str(names[0])
        graphs.get(self.database, name)
        return self._graphs.setdefault(name, Graph(name, lambda: self.database))

    def remove(self, name: str) -> None:
        graphs.remove(self.database, name)
        self._graphs.pop(name, None)

    def query(
        self,
        query: str,
        /,
        parameters: Mapping[str, object] | None = None,
        *,
        timeout: float | None = QUERY_SECONDS,
        max_rows: int | None = QUERY_ROWS,
    ) -> pd.DataFrame:
        """Read-only Cypher over all graphs. One that needs a graph gets the only one."""
        given = parameters or {}
        if querying.is_name(query) or ("$graph" in query and "graph" not in given):
            given = dict(given)
            graph = self.graph(str(given.pop("graph")) if "graph" in given else None)
            return graph.query(query, given, timeout=timeout, max_rows=max_rows)
        return querying.run(self.database, None, query, given, console.Limits(timeout, max_rows))

    def ingest(self, source: "Source", name: str | None = None, **options: Any) -> Graph:
        """Build the graph of one problem. The options are those of `ingest_all`."""
        return self.graph(self._ingest(source, name, single=True, **options)["graph"].iloc[0])

    def ingest_all(self, source: "Source", name: str | None = None, **options: Any) -> pd.DataFrame:
        """Build a graph for each problem in files, a DataFrame or `Rollout` objects.

        Options: `cues`, `replace`, `append`, `endpoint`, `scheduler`, and the fields of
        `ReadOptions` and `BuildSettings`. Returns counts that add up, a row for each graph.
        """
        return self._ingest(source, name, single=False, **options)

    def example(self) -> Graph:
        """The graph of the bundled example, built if it is not there yet."""
        if graphs.find(self.database, example.NAME):
            return self.graph(example.NAME)
        return self.ingest(example.ROLLOUTS, example.NAME, cues=example.CUES)

    def merge(
        self,
        names: Sequence[str],
        name: str,
        *,
        cues: "Cues | None" = None,
        replace: bool = False,
        endpoint: Endpoint | None = None,
        **settings: Any,
    ) -> Graph:
        """Build one graph from the rollouts of several, which gain the property `source_graph`."""
        from cotgraph.pipeline import job, plan

        request = plan.Request.of(cues, settings, endpoint, replace=replace)
        job.run(plan.plan_merge(self.database, name, names, request), self.database)
        return self.graph(name)

    def _ingest(
        self,
        source: "Source",
        name: str | None,
        *,
        single: bool,
        cues: "Cues | None" = None,
        replace: bool = False,
        append: bool = False,
        endpoint: Endpoint | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        from cotgraph.ingest.read import ReadOptions
        from cotgraph.pipeline import plan, run

        settings = {f.name: options.pop(f.name) for f in fields(BuildSettings) if f.name in options}
        request = plan.Request.of(cues, settings, endpoint, replace=replace, append=append)
        study = run.Study(source, ReadOptions(**options), name, single, request, scheduler)
        return run.ingest(study, lambda: self.database)
