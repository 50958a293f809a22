"""The way in: a connection, the graphs behind it, and making new ones."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from cotgraph import example, server
from cotgraph.data.filter import Where
from cotgraph.data.records import Scalar
from cotgraph.data.settings import (
    COUNTS,
    QUERY_ROWS,
    QUERY_SECONDS,
    BuildSettings,
    Connection,
    Split,
    own_server,
)
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.graph import Graph
from cotgraph.interface import option, spelled
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import fields_of, public
from cotgraph.store import console, graphs, querying
from cotgraph.store.database import Database
from cotgraph.text import some

if TYPE_CHECKING:
    from cotgraph.ingest.grading import Grader
    from cotgraph.ingest.read import Source
    from cotgraph.ingest.strategies.cues import Cues


@public
def connect(
    uri: str | None = None,
    *,
    username: str | None = None,
    password: str | None = None,
    database: str | None = None,
) -> "Workspace":
    """Open the graphs of your own Neo4j server, or of the managed one, which starts on use.

    Args:
        uri: The address of your own server. By default `NEO4J_URI`, else the managed server.
        username: By default "neo4j"; for the server at `NEO4J_URI`, `NEO4J_USERNAME`.
        password: By default none; for the server at `NEO4J_URI`, `NEO4J_PASSWORD`.
        database: By default the server's own default; for the server at `NEO4J_URI`,
            `NEO4J_DATABASE`.

    Example:
        >>> with cotgraph.connect() as workspace:
        ...     workspace.graph("florist").expected
        '21'
    """
    given = fields_of(Connection, locals())
    if uri is not None:
        return Workspace(Connection(**given))
    own = own_server()
    if given and not own:
        raise InputError(
            f"{option(next(iter(given)))} is for a server of your own: give its uri, or set NEO4J_URI. "
            "The managed server has one database; COTGRAPH_HOME chooses another store."
        )
    return Workspace(own and replace(own, **given))


@public
class Workspace:
    """The graphs in one database. Get one from `connect`."""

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
        """Close the connection. The managed server runs on, and the next use connects again.

        Example:
            >>> workspace.close()
        """
        if self._database:
            self._database.close()
        self._database = None

    @property
    def database(self) -> Database:
        """The open connection. The managed server is started if need be."""
        with self._opening:
            if self._database is None:
                self._database = Database(self._own or server.start())
            return self._database

    def graphs(self) -> pd.DataFrame:
        """A row for each graph, with its counts.

        Example:
            >>> "florist" in workspace.graphs()["name"].tolist()
            True
        """
        rows = [graph.fields for graph in graphs.all_graphs(self.database)]
        return from_rows(rows, ["name", "expected", *COUNTS, "created"])

    def graph(self, name: str | None = None) -> Graph:
        """Open a stored graph.

        Args:
            name: The graph's name. It can be left out if there is only one graph.

        Example:
            >>> workspace.graph("florist")
            Graph('florist')
        """
        if name is None:
            names = self.graphs()["name"].tolist()
            if len(names) != 1:
                how = spelled(python="by its name", terminal=f"with {option('graph')}")
                mend = f"Choose one {how}: {some(names)}." if names else "Ingest one first."
                raise InputError(f"There are {len(names)} graphs. {mend}")
            name = str(names[0])
        graphs.get(self.database, name)
        return self._graphs.setdefault(name, Graph(name, lambda: self.database))

    def remove(self, name: str) -> None:
        """Delete a graph.

        Args:
            name: The graph's name.

        Example:
            >>> rows = [{"reasoning": "2 and 2 make 4.", "response": "4", "expected": 4}]
            >>> workspace.ingest(rows, "scratch")
            >>> workspace.remove("scratch")
        """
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
        """Run read-only Cypher over all graphs. A query that needs a graph gets the only one.

        Args:
            query: The name of a query from `named_queries`, or Cypher.
            parameters: The values of the query's parameters. `graph` names a graph.
            timeout: The seconds after which the query is stopped, or None for no limit.
            max_rows: The rows after which the result is cut, or None for no limit.

        Example:
            >>> workspace.query("MATCH (g:Graph) RETURN g.name AS name, g.steps AS steps")
        """
        given = parameters or {}
        if querying.is_name(query) or ("$graph" in query and "graph" not in given):
            given = dict(given)
            graph = self.graph(str(given.pop("graph")) if "graph" in given else None)
            return graph.query(query, given, timeout=timeout, max_rows=max_rows)
        return querying.run(self.database, None, query, given, console.Limits(timeout, max_rows))

    def ingest(
        self,
        source: "Source",
        name: str | None = None,
        *,
        expected: str | int | float | None = None,
        cues: "Cues | None" = None,
        replace: bool = False,
        append: bool = False,
        grader: "Grader" = "auto",
        columns: Mapping[str, str] | None = None,
        set: Mapping[str, Scalar] | None = None,
        where: Where = None,
        problem: str | Sequence[str] | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
        split: Split | None = None,
        embedder: str | None = None,
        embedder_key_env: str | None = None,
        threshold: float | None = None,
        conflict_check: bool | None = None,
        memory_gb: float | None = None,
        judge: str | None = None,
        judge_threshold: float | None = None,
        judge_limit: int | None = None,
        themes: int | None = None,
        min_span: int | None = None,
        endpoint: Endpoint | None = None,
        scheduler: str | None = None,
    ) -> Graph:
        """Build the graph of one problem.

        Args:
            source: Paths of files or folders, a DataFrame, dictionaries or `Rollout` objects.
            name: The graph's name. By default the problem's, else the file's.
            expected: The right answer, in place of any that the input gives.
            cues: A cue dictionary, or its JSON or YAML file.
            replace: Replace a graph of that name.
            append: Add to a graph of that name. A setting that is not given is that graph's own.
            grader: How to find the answer: "auto", "boxed", "number", "choice", "text",
                "regex:PATTERN" or a function.
            columns: For a field, the column that holds it, as in `{"reasoning": "thoughts"}`.
            set: Fields and properties to give every rollout.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            problem: Keep only this problem, or these.
            encoding: The encoding of files that are not UTF-8.
            skip_invalid: Go on past broken records, and count them.
            split: What one step is: "chunks" (the default) or "sentences".
            embedder: A sentence-transformers model (by default paraphrase-mpnet-base-v2), or an
                OpenAI-compatible "URL#MODEL".
            embedder_key_env: The variable that holds the key for the embedder's URL.
            threshold: The least cosine between two steps of a cluster (0.75).
            conflict_check: Keep steps that contradict each other apart (on).
            memory_gb: The memory for exact clustering (2).
            judge: Who judges borderline merges: "local" (the default), "none" or a language model.
            judge_threshold: The least mean cosine of two clusters that are judged (0.75).
            judge_limit: The most pairs of clusters to judge (3,000).
            themes: How many themes to find (12).
            min_span: The fewest steps in a span of one theme or strategy (2).
            endpoint: The language model's server, and limits on the calls to it.
            scheduler: The address of a Dask cluster on which to build.

        Example:
            >>> rows = [{"reasoning": "2 and 2 make 4.", "response": "4", "expected": 4}]
            >>> workspace.ingest(rows, "sums").records()[0].correct
            True
        """
        return self.graph(self._ingest(locals(), single=True)["graph"].iloc[0])

    def ingest_all(
        self,
        source: "Source",
        name: str | None = None,
        *,
        expected: str | int | float | None = None,
        cues: "Cues | None" = None,
        replace: bool = False,
        append: bool = False,
        grader: "Grader" = "auto",
        columns: Mapping[str, str] | None = None,
        set: Mapping[str, Scalar] | None = None,
        where: Where = None,
        problem: str | Sequence[str] | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
        split: Split | None = None,
        embedder: str | None = None,
        embedder_key_env: str | None = None,
        threshold: float | None = None,
        conflict_check: bool | None = None,
        memory_gb: float | None = None,
        judge: str | None = None,
        judge_threshold: float | None = None,
        judge_limit: int | None = None,
        themes: int | None = None,
        min_span: int | None = None,
        endpoint: Endpoint | None = None,
        scheduler: str | None = None,
    ) -> pd.DataFrame:
        """Build a graph for each problem. Returns a row of counts for each graph.

        Args:
            source: Paths of files or folders, a DataFrame, dictionaries or `Rollout` objects.
            name: The graph's name; with several problems, the prefix of their names.
            expected: The right answer, in place of any that the input gives.
            cues: A cue dictionary, or its JSON or YAML file.
            replace: Replace a graph of that name.
            append: Add to a graph of that name. A setting that is not given is that graph's own.
            grader: How to find the answer: "auto", "boxed", "number", "choice", "text",
                "regex:PATTERN" or a function.
            columns: For a field, the column that holds it, as in `{"reasoning": "thoughts"}`.
            set: Fields and properties to give every rollout.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            problem: Keep only this problem, or these.
            encoding: The encoding of files that are not UTF-8.
            skip_invalid: Go on past broken records, and count them.
            split: What one step is: "chunks" (the default) or "sentences".
            embedder: A sentence-transformers model (by default paraphrase-mpnet-base-v2), or an
                OpenAI-compatible "URL#MODEL".
            embedder_key_env: The variable that holds the key for the embedder's URL.
            threshold: The least cosine between two steps of a cluster (0.75).
            conflict_check: Keep steps that contradict each other apart (on).
            memory_gb: The memory for exact clustering (2).
            judge: Who judges borderline merges: "local" (the default), "none" or a language model.
            judge_threshold: The least mean cosine of two clusters that are judged (0.75).
            judge_limit: The most pairs of clusters to judge (3,000).
            themes: How many themes to find (12).
            min_span: The fewest steps in a span of one theme or strategy (2).
            endpoint: The language model's server, and limits on the calls to it.
            scheduler: The address of a Dask cluster on which to build.

        Example:
            >>> rows = [{"problem": name, "reasoning": "It is 4."} for name in ("one", "two")]
            >>> workspace.ingest_all(rows, expected=4)["graph"].tolist()
            ['one', 'two']
        """
        return self._ingest(locals(), single=False)

    def example(self) -> Graph:
        """The graph of the bundled example, built if it is not there yet.

        Example:
            >>> workspace.example()
            Graph('florist')
        """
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
        split: Split | None = None,
        embedder: str | None = None,
        embedder_key_env: str | None = None,
        threshold: float | None = None,
        conflict_check: bool | None = None,
        memory_gb: float | None = None,
        judge: str | None = None,
        judge_threshold: float | None = None,
        judge_limit: int | None = None,
        themes: int | None = None,
        min_span: int | None = None,
        endpoint: Endpoint | None = None,
    ) -> Graph:
        """Build one graph from the rollouts of several, which gain the property `source_graph`.

        The cues and settings that are not given are the first graph's.

        Args:
            names: The graphs to join.
            name: The new graph's name.
            cues: A cue dictionary, or its JSON or YAML file.
            replace: Replace a graph of that name.
            split: What one step is: "chunks" (the default) or "sentences".
            embedder: A sentence-transformers model (by default paraphrase-mpnet-base-v2), or an
                OpenAI-compatible "URL#MODEL".
            embedder_key_env: The variable that holds the key for the embedder's URL.
            threshold: The least cosine between two steps of a cluster (0.75).
            conflict_check: Keep steps that contradict each other apart (on).
            memory_gb: The memory for exact clustering (2).
            judge: Who judges borderline merges: "local" (the default), "none" or a language model.
            judge_threshold: The least mean cosine of two clusters that are judged (0.75).
            judge_limit: The most pairs of clusters to judge (3,000).
            themes: How many themes to find (12).
            min_span: The fewest steps in a span of one theme or strategy (2).
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> for model in ("a", "b"):
            ...     workspace.ingest([{"model": model, "reasoning": "It is 4."}], model)
            >>> len(workspace.merge(["a", "b"], "both").records())
            2
        """
        from cotgraph.pipeline import job, plan

        settings = fields_of(BuildSettings, locals())
        request = plan.Request.of(cues, settings, endpoint, replace=replace)
        job.run(plan.plan_merge(self.database, name, names, request), self.database)
        return self.graph(name)

    def _ingest(self, given: Mapping[str, Any], *, single: bool) -> pd.DataFrame:
        from cotgraph.ingest.read import ReadOptions
        from cotgraph.pipeline import plan, run

        request = plan.Request.of(
            given["cues"],
            fields_of(BuildSettings, given),
            given["endpoint"],
            replace=given["replace"],
            append=given["append"],
        )
        options = ReadOptions(**fields_of(ReadOptions, given))
        naming = {"name": given["name"], "single": single, "scheduler": given["scheduler"]}
        return run.ingest(given["source"], options, request, lambda: self.database, **naming)
