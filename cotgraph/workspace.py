"""The way in: a connection, the graphs behind it, and making new ones."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from cotgraph import example, server
from cotgraph.build import remove
from cotgraph.build.migrate import open_database
from cotgraph.data.filter import Where
from cotgraph.data.records import Scalar
from cotgraph.data.settings import (
    COUNTS,
    QUERY_ROWS,
    QUERY_SECONDS,
    Connection,
    Split,
    own_server,
)
from cotgraph.data.tables import from_rows
from cotgraph.errors import InputError
from cotgraph.graph import Graph
from cotgraph.interface import option, spelled
from cotgraph.llm.endpoint import Endpoint
from cotgraph.progress import note
from cotgraph.public import given, public
from cotgraph.store import console, graphs, querying, studies
from cotgraph.store.database import Database
from cotgraph.study import Study
from cotgraph.text import some

if TYPE_CHECKING:
    from cotgraph.embeddings.own import Embedder
    from cotgraph.ingest.grading import Grader
    from cotgraph.ingest.read import Source
    from cotgraph.ingest.steps.own import Splitter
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
    login = given(username=username, password=password, database=database)
    if uri is not None:
        return Workspace(Connection(uri=uri, **login))
    own = own_server()
    if login and not own:
        raise InputError(
            f"{option(next(iter(login)))} is for a server of your own: give its uri, or set NEO4J_URI. "
            "The managed server has one database; COTGRAPH_HOME chooses another store."
        )
    return Workspace(own and replace(own, **login))


@public
class Workspace:
    """The graphs in one database. Get one from `connect`."""

    def __init__(self, connection: Connection | None) -> None:
        self._own = connection
        self._database: Database | None = None
        self._graphs: dict[str, Graph] = {}
        self._studies: dict[str, Study] = {}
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
            if self._database is None or self._database.lost:
                self._database = open_database(self._own or server.start())
            return self._database

    def graphs(self, *, problems: bool = True) -> pd.DataFrame:
        """A row for each graph, with its counts and the `studies` that it is in.

        Args:
            problems: Include the graphs that were ingested as a study's problems.

        Example:
            >>> "florist" in workspace.graphs()["name"].tolist()
            True
        """
        database = self.database
        stored = graphs.all_graphs(database) if problems else graphs.outside_studies(database)
        studies_of: dict[str, list[str]] = {graph.name: [] for graph in stored}
        for study, names in studies.members(database).items():
            for name in studies_of.keys() & names:
                studies_of[name].append(study)
        rows = [{**graph.fields, "studies": studies_of[graph.name]} for graph in stored]
        return from_rows(rows, ["name", "expected", *COUNTS, "created", "studies"])

    def studies(self) -> pd.DataFrame:
        """A row for each study, with its counts.

        Example:
            >>> workspace.studies()
        """
        rows = [
            {"name": each.name, **each.totals, "unfinished": each.unfinished}
            for each in studies.all_studies(self.database)
        ]
        return from_rows(rows, ["name", "graphs", *COUNTS[:4], "clustered", "unfinished"])

    def study(
        self, name: str, members: Sequence[str] | None = None, *, replace: bool = False
    ) -> Study:
        """Open a study, or gather graphs in a new one.

        Args:
            name: The study's name.
            members: The graphs to gather, or studies whose graphs to gather.
            replace: Replace a study of that name. Its graphs are kept.

        Example:
            >>> workspace.study("pair", ["goats-3", "goats-4"])
            Study('pair')
        """
        if members is not None:
            from cotgraph.build.plan import gather_study

            gather_study(self.database, name, members, replace)
        studies.warn_if_unfinished(studies.get(self.database, name))
        return self._studies.setdefault(name, Study(name, lambda: self.database, self._handle))

    def open(self, name: str) -> Graph | Study:
        """Open a graph or a study, which share one set of names.

        Args:
            name: Its name.

        Example:
            >>> workspace.open("florist")
            Graph('florist')
        """
        return self.study(name) if studies.find(self.database, name) else self.graph(name)

    def graph(self, name: str | None = None, *, embedder: "Embedder | None" = None) -> Graph:
        """Open a stored graph.

        Args:
            name: The graph's name. It can be left out if there is only one, a study's problems aside.
            embedder: The function or object that embedded it, if one did. New text needs it again.

        Example:
            >>> workspace.graph("florist")
            Graph('florist')
        """
        if name is None:
            own = self.graphs(problems=False)["name"].tolist()
            names = own or self.graphs()["name"].tolist()
            if len(names) != 1:
                how = spelled(python="by its name", terminal=f"with {option('graph')}")
                mend = f"Choose one {how}: {some(names)}." if names else "Ingest one first."
                raise InputError(f"There are {len(names)} graphs. {mend}")
            name = str(names[0])
        stored = graphs.get(self.database, name)
        if embedder is not None:
            from cotgraph.embeddings.own import give_again

            give_again(embedder, stored.settings.embedder)
        return self._handle(name)

    def _handle(self, name: str) -> Graph:
        return self._graphs.setdefault(name, Graph(name, lambda: self.database))

    def remove(self, name: str, *, all_graphs: bool = False) -> None:
        """Delete a graph, or a study with the graphs that it made.

        Args:
            name: The name of the graph or the study.
            all_graphs: Also delete the graphs that the study did not make, unless another has them.

        Example:
            >>> rows = [{"reasoning": "2 and 2 make 4.", "response": "4", "expected": 4}]
            >>> workspace.ingest(rows, "scratch")
            >>> workspace.remove("scratch")
        """
        remove.remove(self.database, name, all_graphs=all_graphs)
        self._graphs.pop(name, None)

    def query(
        self,
        query: str,
        /,
        parameters: Mapping[str, object] | None = None,
        *,
        where: Where = None,
        timeout: float | None = QUERY_SECONDS,
        max_rows: int | None = QUERY_ROWS,
    ) -> pd.DataFrame:
        """Run read-only Cypher over all graphs. A query that needs a graph gets the only one.

        Args:
            query: The name of a query from `named_queries`, or Cypher.
            parameters: The values of the query's parameters. `graph` names a graph, and `study` a study.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            timeout: The seconds after which the query is stopped, or None for no limit.
            max_rows: The rows after which the result is cut, or None for no limit.

        Example:
            >>> workspace.query("MATCH (g:Graph) RETURN g.name AS name, g.steps AS steps")
        """
        values = dict(parameters or {})
        parsed = querying.read_query(query)
        limits: dict[str, Any] = {"where": where, "timeout": timeout, "max_rows": max_rows}
        if parsed.uses("study") and "study" in values:
            return self.study(str(values.pop("study"))).query(query, values, **limits)
        if parsed.uses("study"):
            raise InputError(
                f"{parsed.name} is for a study. Name one "
                f"{spelled(python='as the parameter study', terminal='with --graph')}."
            )
        if parsed.uses("projection") or (
            parsed.uses("graph") and (querying.is_name(query) or "graph" not in values)
        ):
            return self.graph(str(values.pop("graph")) if "graph" in values else None).query(
                query, values, **limits
            )
        if parsed.reads_clusters(values):
            from cotgraph.build.cluster import all_clustered

            stored = graphs.all_graphs(self.database)
            all_clustered(self.database, querying.graphs_meant(parsed, values, stored))
        return querying.run(
            self.database,
            graphs.all_graphs(self.database),
            {},
            parsed,
            values,
            where,
            console.Limits(timeout, max_rows),
        )

    def ingest(
        self,
        source: "Source",
        name: str | None = None,
        *,
        expected: str | int | float | None = None,
        cues: "Cues | None" = None,
        replace: bool = False,
        append: bool = False,
        rebuild: bool = False,
        grader: "Grader" = "auto",
        columns: Mapping[str, str] | None = None,
        set: Mapping[str, Scalar] | None = None,
        where: Where = None,
        problem: str | Sequence[str] | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
        split: "Split | Splitter | None" = None,
        embedder: "Embedder | None" = None,
        embedder_key_env: str | None = None,
        exact: bool | None = None,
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
            rebuild: When appending, cluster all steps anew, in place of placing the new ones.
            grader: How to find the answer: "auto", "boxed", "number", "choice", "text",
                "regex:PATTERN" or a function.
            columns: For a field, the column that holds it, as in `{"reasoning": "thoughts"}`.
            set: Fields and properties to give every rollout.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            problem: Keep only this problem, or these.
            encoding: The encoding of files that are not UTF-8.
            skip_invalid: Go on past broken records, and count them.
            split: What one step is: "chunks" (the default), "sentences", or a function from a
                reasoning to its steps.
            embedder: A sentence-transformers model (by default paraphrase-mpnet-base-v2), an
                OpenAI-compatible "URL#MODEL", a function from texts to vectors, or an object with `encode`.
            embedder_key_env: The variable that holds the key for the embedder's URL.
            exact: Embed every text. By default, most of a large graph's vectors are inferred.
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
        from cotgraph.build import plan, run
        from cotgraph.ingest.read import ReadOptions

        reading = given(
            expected=expected,
            grader=grader,
            columns=columns,
            set=set,
            where=where,
            problem=problem,
            encoding=encoding,
            skip_invalid=skip_invalid,
        )
        settings = given(
            split=split,
            embedder=embedder,
            embedder_key_env=embedder_key_env,
            exact=exact,
            threshold=threshold,
            conflict_check=conflict_check,
            memory_gb=memory_gb,
            judge=judge,
            judge_threshold=judge_threshold,
            judge_limit=judge_limit,
            themes=themes,
            min_span=min_span,
        )
        request = plan.BuildRequest.of(
            cues, settings, endpoint, replace=replace, append=append, rebuild=rebuild
        )
        counts = run.ingest(
            source,
            ReadOptions(**reading),
            request,
            lambda: self.database,
            name=name,
            single=True,
            scheduler=scheduler,
        )
        for finding in counts.attrs["findings"]:
            note(finding)
        return self.graph(counts["graph"].iloc[0])

    def ingest_all(
        self,
        source: "Source",
        name: str | None = None,
        *,
        expected: str | int | float | None = None,
        cues: "Cues | None" = None,
        replace: bool = False,
        append: bool = False,
        rebuild: bool = False,
        cluster: bool = False,
        grader: "Grader" = "auto",
        columns: Mapping[str, str] | None = None,
        set: Mapping[str, Scalar] | None = None,
        where: Where = None,
        problem: str | Sequence[str] | None = None,
        encoding: str | None = None,
        skip_invalid: bool = False,
        split: "Split | Splitter | None" = None,
        embedder: "Embedder | None" = None,
        embedder_key_env: str | None = None,
        exact: bool | None = None,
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
        """Build a graph for each problem, and of several a study. Gives a row of counts for each graph.

        The table's `attrs` have the name of the `study`, and the best `findings`.

        Args:
            source: Paths of files or folders, a DataFrame, dictionaries or `Rollout` objects.
            name: The graph's name; with several problems, the study's name and the graphs' prefix.
            expected: The right answer, in place of any that the input gives.
            cues: A cue dictionary, or its JSON or YAML file.
            replace: Replace a graph of that name.
            append: Add to a graph of that name. A setting that is not given is that graph's own.
            rebuild: When appending, cluster all steps anew, in place of placing the new ones.
            cluster: Cluster a study's problems now, as `scheduler` or any option of clustering does.
                Otherwise each is clustered when something first needs its clusters.
            grader: How to find the answer: "auto", "boxed", "number", "choice", "text",
                "regex:PATTERN" or a function.
            columns: For a field, the column that holds it, as in `{"reasoning": "thoughts"}`.
            set: Fields and properties to give every rollout.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            problem: Keep only this problem, or these.
            encoding: The encoding of files that are not UTF-8.
            skip_invalid: Go on past broken records, and count them.
            split: What one step is: "chunks" (the default), "sentences", or a function from a
                reasoning to its steps.
            embedder: A sentence-transformers model (by default paraphrase-mpnet-base-v2), an
                OpenAI-compatible "URL#MODEL", a function from texts to vectors, or an object with `encode`.
            embedder_key_env: The variable that holds the key for the embedder's URL.
            exact: Embed every text. By default, most of a large graph's vectors are inferred.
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
        from cotgraph.build import plan, run
        from cotgraph.ingest.read import ReadOptions

        reading = given(
            expected=expected,
            grader=grader,
            columns=columns,
            set=set,
            where=where,
            problem=problem,
            encoding=encoding,
            skip_invalid=skip_invalid,
        )
        settings = given(
            split=split,
            embedder=embedder,
            embedder_key_env=embedder_key_env,
            exact=exact,
            threshold=threshold,
            conflict_check=conflict_check,
            memory_gb=memory_gb,
            judge=judge,
            judge_threshold=judge_threshold,
            judge_limit=judge_limit,
            themes=themes,
            min_span=min_span,
        )
        request = plan.BuildRequest.of(
            cues,
            settings,
            endpoint,
            replace=replace,
            append=append,
            rebuild=rebuild,
            cluster=cluster,
        )
        return run.ingest(
            source,
            ReadOptions(**reading),
            request,
            lambda: self.database,
            name=name,
            single=False,
            scheduler=scheduler,
        )

    def example(self) -> Graph:
        """The graph of the bundled example, built if it is not there yet.

        Example:
            >>> workspace.example()
            Graph('florist')
        """
        # A first start is left to the ingest, which embeds meanwhile.
        if (self._own or not server.is_new()) and graphs.find(self.database, example.NAME):
            return self.graph(example.NAME)
        from cotgraph.causes.storing import store_file

        graph = self.ingest(example.ROLLOUTS, example.NAME, cues=example.CUES)
        for path in (example.RESAMPLES, *example.CONFIRMED, *example.PIVOTS):
            store_file(graph._snapshot, path)
        return graph

    def example_study(self) -> Study:
        """The bundled study, stored if it is not there yet. It needs no model.

        Example:
            >>> workspace.example_study()
            Study('teacher')
        """
        if not studies.find(self.database, example.STUDY_NAME):
            self.ingest_all(example.STUDY_ROLLOUTS, example.STUDY_NAME)
        return self.study(example.STUDY_NAME)

    def merge(
        self,
        names: Sequence[str],
        name: str,
        *,
        cues: "Cues | None" = None,
        replace: bool = False,
        split: "Split | Splitter | None" = None,
        embedder: "Embedder | None" = None,
        embedder_key_env: str | None = None,
        exact: bool | None = None,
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
            split: What one step is: "chunks" (the default), "sentences", or a function from a
                reasoning to its steps.
            embedder: A sentence-transformers model (by default paraphrase-mpnet-base-v2), an
                OpenAI-compatible "URL#MODEL", a function from texts to vectors, or an object with `encode`.
            embedder_key_env: The variable that holds the key for the embedder's URL.
            exact: Embed every text. By default, most of a large graph's vectors are inferred.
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
            >>> len(workspace.merge(["a", "b"], "a-and-b").records())
            2
        """
        from cotgraph.build import job, merge, plan

        settings = given(
            split=split,
            embedder=embedder,
            embedder_key_env=embedder_key_env,
            exact=exact,
            threshold=threshold,
            conflict_check=conflict_check,
            memory_gb=memory_gb,
            judge=judge,
            judge_threshold=judge_threshold,
            judge_limit=judge_limit,
            themes=themes,
            min_span=min_span,
        )
        request = plan.BuildRequest.of(cues, settings, endpoint, replace=replace)
        job.run(merge.plan_merge(self.database, name, names, request), self.database)
        return self.graph(name)
