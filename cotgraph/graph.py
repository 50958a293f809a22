"""A stored graph, and all that can be asked of it.

A method is a signature, a docstring and a call of the module that does the work. It imports that
module itself, so that a quick command does not wait for the libraries of a slow one.

The tests run every `Example`, with `graph` as the bundled example and `endpoint` as a stand-in
server. The output is checked where it is shown.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from cotgraph.build.cluster import clustered
from cotgraph.data.arrays import GraphTraces, Traces
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout, Step
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS, TAG_THRESHOLD, BuildSettings, PathLike
from cotgraph.levels import drawn_level
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import public
from cotgraph.snapshot import Snapshot
from cotgraph.store import console, graphs, querying, studies
from cotgraph.store.database import Database
from cotgraph.store.py2neo_graph import py2neo_graph

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    import graphdatascience
    import networkx as nx
    from matplotlib.figure import Figure

    from cotgraph.findings.finding import Finding
    from cotgraph.findings.table import FindingTable
    from cotgraph.ingest.read.side_tables import Table
    from cotgraph.ingest.strategies import CueCheck
    from cotgraph.ingest.strategies.cues import Cues
    from cotgraph.ingest.tags import TagPart
    from cotgraph.plotting.flow_tables import Flow
    from cotgraph.prediction.evaluation import Evaluation
    from cotgraph.sampling.continuations import Via
    from cotgraph.sampling.settings import Sampling


@public
class Graph:
    """The rollouts of one problem, as a graph in Neo4j. Get one from a `Workspace`.

    It always shows what the store holds now.
    """

    def __init__(self, name: str, open_database: Callable[[], Database]) -> None:
        self.name = name
        self._open_database = open_database
        self._last: Snapshot | None = None

    def __repr__(self) -> str:
        return f"Graph({self.name!r})"

    def _repr_html_(self) -> str:
        """A notebook shows what it holds."""
        from cotgraph.report.cards import graph_card

        return graph_card(self._as_stored.stored)

    @property
    def _snapshot(self) -> Snapshot:
        """The graph with its clusters. A study's problem gets them now, if it has none yet."""
        database = self._open_database()
        return self._snapshot_of(database, clustered(database, graphs.get(database, self.name)))

    @property
    def _as_stored(self) -> Snapshot:
        """For what needs no clusters. Use its `labels`, not its `traces`."""
        database = self._open_database()
        return self._snapshot_of(database, graphs.get(database, self.name))

    def _snapshot_of(self, database: Database, stored: graphs.StoredGraph) -> Snapshot:
        """The graph as the store holds it now, with all that is cached for this version."""
        last = self._last
        if not (last and last.database is database):
            last = Snapshot(database, stored)
        elif last.stored.version != stored.version:
            last = last.succeeded_by(stored)
        last.stored = stored
        self._last = last
        return last

    # Reading

    @property
    def version(self) -> str:
        """A key for caches: it changes whenever the graph does."""
        return self._as_stored.stored.version

    @property
    def clustered(self) -> bool:
        """False for a study's problem until something first needs its clusters."""
        return self._as_stored.stored.clustered

    @property
    def studies(self) -> list[str]:
        """The names of the studies that include it."""
        members = studies.members(self._open_database())
        return [study for study, names in members.items() if self.name in names]

    @property
    def expected(self) -> str | None:
        """The right answer, if the graph has one."""
        return self._as_stored.stored.expected

    @property
    def settings(self) -> BuildSettings:
        """The settings that built the graph."""
        return self._as_stored.stored.settings

    def query(
        self,
        query: str,
        /,
        parameters: Mapping[str, object] | None = None,
        *,
        where: Where = None,
        timeout: float | None = QUERY_SECONDS,
        max_rows: int | None = QUERY_ROWS,
        **named: object,
    ) -> pd.DataFrame:
        """Run a named query, or read-only Cypher in which `$graph` is this graph's name.

        `$projection` is a GDS projection of the graph. The parameters `level` and `direction` shape it.

        Args:
            query: The name of a query from `named_queries`, or Cypher.
            parameters: The values of the query's parameters.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            timeout: The seconds after which the query is stopped, or None for no limit.
            max_rows: The rows after which the result is cut, or None for no limit.
            **named: More parameters, as keywords.

        Example:
            >>> graph.query("top_clusters", limit=5)
            >>> graph.query("MATCH (r:Rollout {graph: $graph}) RETURN count(r) AS n")["n"].item()
            300
        """
        parsed = querying.read_query(query)
        limits = console.Limits(timeout, max_rows)
        given = {**(parameters or {}), **named}
        snapshot = self._snapshot if parsed.reads_clusters(given) else self._as_stored
        if parsed.reads_ideas:
            from cotgraph.build.ideas import store_ideas

            store_ideas(snapshot)
        return querying.run(
            snapshot.database, [snapshot.stored], {"graph": self.name}, parsed, given, where, limits
        )

    def summary(self, *, where: Where = None) -> pd.DataFrame:
        """One row: counts, accuracy, lengths, and the graph's size against the text's.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.summary(where={"model": "SmolLM2-360M-Instruct"})["rollouts"].item()
            150
        """
        from cotgraph.findings.summary import summarise

        return summarise(self._snapshot, where)

    def records(self, *, where: Where = None) -> list[Rollout]:
        """The rollouts with their texts, in the order of their ordinals.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.records()[0].answer
            '17'
        """
        snapshot = self._as_stored
        if not where:
            return list(snapshot.records)
        return list(compress(snapshot.records, snapshot.labels.members(where)))

    def traces(self, *, where: Where = None) -> GraphTraces:
        """The graph as arrays and tables, for analyses of your own. Do not change them.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> traces = graph.traces()
            >>> traces.clusters["text"][traces.paths[0]]  # The clusters of the first rollout.
        """
        return self._snapshot.traces.only(where)

    def labels(self, *, where: Where = None) -> Traces:
        """As `traces`, without clusters and themes. A study's problem is not clustered for this.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.labels().rollouts[["ordinal", "answer", "steps"]]
        """
        return self._as_stored.labels.only(where)

    def evidence(self, finding: Finding, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """A finding's passages: for each rollout that it counts as having its feature, the first.

        The table's index is each rollout's row in `traces`. A finding about length has none.

        Args:
            finding: One of the `records` of a table of findings.
            rows: Only the passages of these rollouts, such as a page of `finding.side.hits`.

        Example:
            >>> graph.evidence(graph.compare("model").leading[1])[["ordinal", "text"]]
        """
        from cotgraph.findings.evidence import passages_of

        return passages_of(self._as_stored, finding, rows)

    def texts(self, rows: Sequence[int]) -> list[tuple[Rollout, list[Step]]]:
        """Some rollouts with their texts, each with its steps. Only these are read.

        Args:
            rows: Their rows in `traces`, which in a graph are their ordinals.

        Example:
            >>> [(rollout, steps)] = graph.texts([0])
        """
        return self._as_stored.texts_of(rows)

    # Findings

    def why(
        self,
        target: str = "correct",
        *,
        where: Where = None,
        within: str | Sequence[str] | None = None,
    ) -> FindingTable:
        """Find the few ideas that best explain an outcome: a row for each, with its `finding`.

        With nothing significant, the one row is the nearest miss, and the notes say how large an
        effect these rollouts could have shown.

        Args:
            target: The outcome: "correct", "answer" or any other property. A number is compared by its mean.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            within: Also hold this property fixed, or these.

        Example:
            >>> graph.why().query("significant")["finding"].tolist()
        """
        from cotgraph.build.ideas import why

        return why(self._snapshot, target, where, within)

    def findings(self, *, where: Where = None) -> FindingTable:
        """The significant rows of `why` on `correct`, and then those on `answer`.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.findings()["finding"].tolist()
        """
        from cotgraph.build.ideas import on_outcomes
        from cotgraph.findings.why import why_table

        snapshot = self._snapshot
        return why_table(on_outcomes(snapshot, where), snapshot.traces)

    def passages(
        self, idea: int, *, where: Where = None, closing: bool = False, target: str | None = None
    ) -> pd.DataFrame:
        """A row for each rollout that says an idea: the first such step, with the text around it.

        Args:
            idea: The idea's id, from `why` or `compare`.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            closing: Also look in the last 15% of each rollout, as `compare` does and `why` does not.
            target: Only the rollouts that `why` counts on this outcome. Without `closing`, by
                default "correct".

        Example:
            >>> graph.passages(graph.why()["idea"][0])[["ordinal", "correct", "text"]]
        """
        from cotgraph.build.ideas import passages

        return passages(self._snapshot, idea, where, closing=closing, target=target)

    def routes(self, *, where: Where = None) -> FindingTable:
        """For each common answer, a typical real rollout cut down to its telling `steps`.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.routes().query("answer == '21'")["steps"].tolist()
        """
        from cotgraph.build.ideas import routes

        return routes(self._snapshot, where)

    def leanings(self, by: str | None = None, *, where: Where = None) -> FindingTable:
        """Each rollout's first and last leaning, its changes of mind, and where it settles.

        The table's `attrs["findings"]` says in sentences what they show.

        Args:
            by: Give a row for each value of this property, in place of each rollout.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.leanings("model")["rollouts"].tolist()
            [150, 150]
        """
        from cotgraph.findings.leanings import leanings

        return leanings(self.labels(where=where), by)

    # Labels

    def tag(
        self,
        name: str,
        *,
        phrase: str | Sequence[str] | None = None,
        regex: str | None = None,
        part: TagPart | None = None,
        like: str | Sequence[str] | None = None,
        unlike: str | Sequence[str] | None = None,
        threshold: float = TAG_THRESHOLD,
        function: Callable[[str], object] | None = None,
        table: Table | None = None,
        remove: bool = False,
        dry_run: bool = False,
    ) -> pd.DataFrame:
        """Mark steps or responses with a tag. Gives the texts that matched, and the doubtful ones.

        The tag is also a property, true of each rollout that it marks.

        Args:
            name: The tag's name. A tag of that name is replaced.
            phrase: Mark where this phrase stands, or any of these, as findings count them.
            regex: Mark where this regular expression matches, in any letter case.
            part: Where those two look: "reasoning", "response", or an agent's "call" or "result".
                By default in every step.
            like: Mark the steps that are like these sentences.
            unlike: But not those that are more like these.
            threshold: The least score of a step that is `like` the examples.
            function: Mark the steps for whose text this gives true.
            table: Mark the steps that a DataFrame or a file lists, by `id` or `ordinal`, and `index`.
            remove: Remove the tag.
            dry_run: Only show what would be marked.

        Example:
            >>> graph.tag("adds", regex=r"\\badd")
            >>> graph.groups("adds")
            >>> graph.tag("adds", remove=True)
        """
        from cotgraph.edit.tags import tag

        return tag(
            self._as_stored,
            name,
            phrase=phrase,
            regex=regex,
            part=part,
            like=like,
            unlike=unlike,
            threshold=threshold,
            function=function,
            table=table,
            remove=remove,
            dry_run=dry_run,
        )

    def tags(self) -> pd.DataFrame:
        """A row for each tag: its `rule` in words, and how many steps and rollouts it marks.

        Example:
            >>> graph.tags()
        """
        from cotgraph.edit.tags import list_tags

        return list_tags(self._as_stored)

    def add_properties(self, table: Table, *, replace: bool = False) -> pd.DataFrame:
        """Add each column of a table as a property of the rollouts that its rows name.

        Args:
            table: A DataFrame or a file, with a column `id` or `ordinal`.
            replace: Overwrite properties of those names.

        Example:
            >>> import pandas as pd
            >>> graph.add_properties(pd.DataFrame({"ordinal": [0, 1], "read": True}))["rollouts"].item()
            2
        """
        from cotgraph.edit.properties import add_properties

        return add_properties(self._as_stored, table, replace)

    def remove_properties(self, names: str | Sequence[str]) -> None:
        """Take properties from all rollouts.

        Args:
            names: The name of a property, or several.

        Example:
            >>> graph.add_properties(graph.traces().rollouts[["ordinal"]].assign(scratch=1))
            >>> graph.remove_properties("scratch")
        """
        from cotgraph.edit.properties import remove_properties

        remove_properties(self._as_stored, names)

    def roles(self, *, where: Where = None) -> pd.DataFrame:
        """A row for each role: how many rollouts have a step with it, and how they end.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.roles()["role"].tolist()[:3]
            ['restatement', 'plan', 'work']
        """
        return self.query("strategy_usage", level="role", where=where).rename(
            columns={"strategy": "role"}
        )

    def themes(
        self,
        count: int | None = None,
        *,
        rename: Mapping[int, str] | None = None,
        join: Sequence[int] | Sequence[Sequence[int]] | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """A row for each theme.

        Args:
            count: First find this many themes anew, and store them.
            rename: New names, by id. They are kept when rollouts are appended.
            join: The ids of themes to make one, or several such lists. Later ids move up.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> len(graph.themes(8))
            8
            >>> graph.themes(rename={0: "Reads the problem"}, join=[1, 2])["label"][0]
            'Reads the problem'
        """
        if count is not None or rename or join:
            from cotgraph.edit.levels import change_themes

            change_themes(self._snapshot, count, rename or {}, join or [])
        return self.query("themes", where=where)

    def strategies(
        self, cues: Cues | None = None, *, min_span: int | None = None, where: Where = None
    ) -> pd.DataFrame:
        """A row for each strategy: how much it is used, and how its rollouts end.

        Args:
            cues: First label the graph with this cue dictionary, or its JSON or YAML file.
            min_span: First label the graph again, with at least this many steps in a span.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.strategies()
        """
        from cotgraph.edit.levels import redo_strategies

        redo_strategies(self._snapshot, cues, min_span)
        return self.query("strategy_usage", where=where)

    def cues(self) -> dict[str, dict[str, Any]]:
        """The cue dictionary that labels the graph; empty if there is none.

        Example:
            >>> graph.cues()["by-kind"]["description"]
            'Count the roses and the tulips apart'
        """
        from cotgraph.edit.levels import stored_cues

        return stored_cues(self._snapshot)

    def check_cues(self, cues: Cues | None = None) -> CueCheck:
        """How well a cue dictionary fits the text. Nothing is changed.

        Args:
            cues: A cue dictionary, or its JSON or YAML file. By default the graph's own.

        Example:
            >>> graph.check_cues({"roses": {"description": "Count roses", "cues": ["roses"]}}).cues
        """
        from cotgraph.edit.levels import check_cues

        return check_cues(self._snapshot, cues)

    # Differences

    def groups(self, by: str | None = None, *, where: Where = None) -> pd.DataFrame:
        """For each value of a property: accuracy with its interval, unanswered, length, switches.

        Args:
            by: The property that defines the groups. With none, all rollouts are one group.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.groups("model")["rollouts"].tolist()
            [150, 150]
        """
        from cotgraph.findings.groups import group_figures

        return group_figures(self.traces(where=where), by)

    def distances(self, by: str, *, where: Where = None, pool: bool = False) -> pd.DataFrame:
        """How far apart the transition tables of each two groups are, at each level.

        Args:
            by: The property that defines the groups.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            pool: For the distance by chance, shuffle across models and prompts, not within each.

        Example:
            >>> graph.distances("model")
        """
        from cotgraph.findings.groups import distances

        return distances(self.traces(where=where), by, pool=pool)

    def compare(
        self,
        by: str,
        *,
        where: Where = None,
        within: str | Sequence[str] | None = None,
        pool: bool = False,
        min_rollouts: int = 5,
    ) -> FindingTable:
        """Find what one group of rollouts does more often than the others.

        The significant differences of substance come first, each with its `finding`.

        Args:
            by: The property that defines the groups, such as "model".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            within: Also hold this property fixed, or these.
            pool: Test across models and prompts, not within each.
            min_rollouts: Leave out the clusters and transitions of fewer rollouts.

        Example:
            >>> graph.compare("model").query("significant")
        """
        from cotgraph.build.ideas import idea_inputs
        from cotgraph.findings.compare import compare_graph

        snapshot = self._snapshot
        return compare_graph(
            snapshot,
            partial(idea_inputs, snapshot),
            by,
            where=where,
            within=within,
            pool=pool,
            min_rollouts=min_rollouts,
        )

    def trend(
        self,
        over: str = "checkpoint",
        *,
        where: Where = None,
        table: Literal["changes", "series"] = "changes",
        plot: PathLike | None = None,
        replace: bool = False,
    ) -> pd.DataFrame:
        """Say what changed over a training run, and when: a row for each change, best first.

        Args:
            over: The checkpoint, or any other ordered property, such as a temperature or a date.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            table: "series" gives the value of all that the changes name, at each checkpoint.
            plot: Also draw the series, with the changes marked, in this .pdf, .svg or .png file.
            replace: Overwrite `plot` if it exists.

        Example:
            >>> run.graphs()[0].trend()[["before", "after", "text"]]
            >>> run.graphs()[0].trend(table="series", plot="problem.pdf")
        """
        from cotgraph.export.trend import trend_table

        return trend_table(self._as_stored, over, where, table, plot, replace)

    def forks(
        self,
        target: str = "correct",
        *,
        where: Where = None,
        within: str | Sequence[str] | None = None,
        pool: bool = False,
        significant_only: bool = True,
    ) -> FindingTable:
        """The clusters and themes whose ways out lead to different values of `target`.

        Args:
            target: The outcome: "correct", "answer" or any other property.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            within: Also hold this property fixed, or these.
            pool: Test across models and prompts, not within each.
            significant_only: Leave out the nodes whose ways out do not differ significantly.

        Example:
            >>> graph.forks("correct")
        """
        from cotgraph.findings.forks import find_forks, fork_table

        forks = find_forks(self.traces(where=where), target, pool=pool, within=within)
        kept = [fork for fork in forks if fork.significant or not significant_only]
        return fork_table(kept, self.traces())

    # Prediction

    def predict(
        self,
        prefix: str | Sequence[str],
        *,
        method: str = "calibrated",
        target: str = "correct",
        where: Where = None,
        model: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> pd.DataFrame:
        """Predict how a rollout will end from its first steps.

        A row for each prefix: `p_correct` with its 95% interval from `low` to `high`, the
        `distribution` over the target's values, and the steps that moved the estimate.

        Args:
            prefix: The reasoning so far, or several such texts.
            method: "calibrated", "window-lcs", an ablation or a baseline.
            target: The outcome: "correct", "answer" or any other property.
            where: Learn only from the rollouts with these values.
            model: The language model of the "llm" methods.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> graph.predict("There are 3 * 5 = 15 roses.")["p_correct"]
        """
        from cotgraph.prediction.run import predict, train

        snapshot = self._snapshot
        return predict(snapshot, prefix, train(snapshot, method, target, where, model, endpoint))

    def explain(
        self,
        prefix: str,
        *,
        method: str = "calibrated",
        target: str = "correct",
        value: object = None,
        where: Where = None,
        without: int | None = None,
    ) -> pd.DataFrame:
        """A row for each step of a prefix: its cluster, and the estimate once it has been read.

        Args:
            prefix: The reasoning so far.
            method: "calibrated", "window-lcs", an ablation or a baseline.
            target: The outcome: "correct", "answer" or any other property.
            value: The value of the target whose chance is followed.
            where: Learn only from the rollouts with these values.
            without: Do not learn from the rollout with this ordinal, as when the prefix is its own.

        Example:
            >>> graph.explain(graph.records()[0].reasoning, without=0)
        """
        from cotgraph.prediction.run import explain, train

        snapshot = self._snapshot
        return explain(
            snapshot, prefix, train(snapshot, method, target, where, without=without), value
        )

    def evaluate(
        self,
        truth: PathLike | None = None,
        *,
        resampled: bool = False,
        methods: Sequence[str] | None = None,
        target: str = "correct",
        where: Where = None,
        pool: bool = True,
        prefixes: int = 2000,
        seed: int = 0,
        model: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> pd.DataFrame:
        """Score the prediction methods: a row for each, with its interval and skill.

        Args:
            truth: A file of resampled prefixes, from `resample`. With none, rollouts are held out.
            resampled: Score against the random prefixes that `resample` has stored in the graph.
            methods: The methods to score, or `["all"]`. By default a large graph gets the quick
                ones.
            target: The outcome: "correct", "answer" or any other property.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            pool: Score one predictor for all rollouts, as `predict` gives. If false, score one
                for each model and prompt.
            prefixes: About how many held-out prefixes to score.
            seed: The seed of the folds, the cuts and the bootstrap.
            model: The language model of the "llm" methods.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> graph.evaluate(methods=["calibrated"], prefixes=100)
        """
        return self.evaluation(
            truth,
            resampled=resampled,
            methods=methods,
            target=target,
            where=where,
            pool=pool,
            prefixes=prefixes,
            seed=seed,
            model=model,
            endpoint=endpoint,
        ).scores

    def evaluation(
        self,
        truth: PathLike | None = None,
        *,
        resampled: bool = False,
        methods: Sequence[str] | None = None,
        target: str = "correct",
        where: Where = None,
        pool: bool = True,
        prefixes: int = 2000,
        seed: int = 0,
        model: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> Evaluation:
        """The `scores` that `evaluate` gives, with their `measure` and the methods' `calibration`.

        Args:
            truth: A file of resampled prefixes, from `resample`. With none, rollouts are held out.
            resampled: Score against the random prefixes that `resample` has stored in the graph.
            methods: The methods to score, or `["all"]`. By default a large graph gets the quick
                ones.
            target: The outcome: "correct", "answer" or any other property.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            pool: Score one predictor for all rollouts, as `predict` gives. If false, score one
                for each model and prompt.
            prefixes: About how many held-out prefixes to score.
            seed: The seed of the folds, the cuts and the bootstrap.
            model: The language model of the "llm" methods.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> graph.evaluation(methods=["base-rate"], prefixes=100).calibration
        """
        from cotgraph.prediction.run import evaluate

        path = None if truth is None else Path(truth)
        return evaluate(
            self._snapshot,
            path,
            resampled,
            methods,
            target,
            where,
            pool,
            prefixes,
            seed,
            model,
            endpoint,
        )

    # Causes

    def pivot(
        self,
        rollout: int,
        *,
        budget: int,
        model: str,
        out: PathLike,
        any_model: bool = False,
        via: Via = "auto",
        template: str | None = None,
        probe: bool = True,
        sampling: Sampling | None = None,
        endpoint: Endpoint | None = None,
    ) -> FindingTable:
        """Find the steps at which a rollout's outcome jumps, and measure them on fresh continuations.

        Args:
            rollout: The rollout's ordinal.
            budget: The most calls in all, those that `out` holds already included.
            model: The model that continues, by the server's name for it.
            out: The .jsonl file that keeps the continuations.
            any_model: Continue other models' rollouts too.
            via: "auto", "completion" (raw) or "prefill" (a last assistant message).
            template: The chat template for raw completion, as for `resample`.
            probe: First check that the server continues, and stop if the first replies have no answer.
            sampling: The temperature and the other settings. By default those that the rollouts record.
            endpoint: The model's server, and limits on the calls to it.

        Example:
            >>> graph.pivot(
            ...     0, budget=60, model="SmolLM2-360M-Instruct", out="pivot.jsonl",
            ...     via="prefill", endpoint=endpoint,
            ... )
        """
        from cotgraph.causes.pivot import pivot
        from cotgraph.sampling.resampler import ResampleOptions

        return pivot(
            self._snapshot,
            rollout,
            budget,
            Path(out),
            ResampleOptions(
                model=model,
                any_model=any_model,
                via=via,
                template=template,
                probe=probe,
                sampling=sampling,
                endpoint=endpoint,
            ),
        )

    def pivots(self, rollout: int, *, file: PathLike | None = None) -> FindingTable:
        """The rows that `pivot` gave for a rollout, from what is stored. It makes no call.

        Args:
            rollout: The rollout's ordinal.
            file: Read the run that wrote this file. By default, of the models and settings that
                are stored, those with most continuations.

        Example:
            >>> graph.pivots(0)["finding"].tolist()
        """
        from cotgraph.causes.pivot import measured_pivots

        return measured_pivots(self._snapshot, rollout, file)

    def curve(self, rollout: int, *, file: PathLike | None = None) -> pd.DataFrame:
        """The outcome's `rate` after each number of `steps` of a resampled rollout, with its interval.

        Args:
            rollout: The rollout's ordinal.
            file: Read the run that wrote this file. By default, of the models and settings that
                are stored, those with most continuations.

        Example:
            >>> graph.curve(0)
        """
        from cotgraph.causes.pivot import measured_curve

        return measured_curve(self._snapshot, rollout, file)

    def confirm(
        self,
        idea: int,
        *,
        budget: int,
        model: str,
        out: PathLike,
        where: Where = None,
        any_model: bool = False,
        via: Via = "auto",
        template: str | None = None,
        probe: bool = True,
        sampling: Sampling | None = None,
        endpoint: Endpoint | None = None,
    ) -> FindingTable:
        """Test whether an idea is a cause, by continuing rollouts from just before and after it.

        Args:
            idea: The idea's id, from `why`.
            budget: The most calls in all, those that `out` holds already included.
            model: The model that continues, by the server's name for it.
            out: The .jsonl file that keeps the continuations.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            any_model: Continue other models' rollouts too.
            via: "auto", "completion" (raw) or "prefill" (a last assistant message).
            template: The chat template for raw completion, as for `resample`.
            probe: First check that the server continues, and stop if the first replies have no answer.
            sampling: The temperature and the other settings. By default those that the rollouts record.
            endpoint: The model's server, and limits on the calls to it.

        Example:
            >>> graph.confirm(
            ...     graph.why()["idea"][0], budget=60, model="SmolLM2-360M-Instruct",
            ...     out="confirm.jsonl", via="prefill", endpoint=endpoint,
            ... )["cause"]
        """
        from cotgraph.causes.confirm import confirm
        from cotgraph.sampling.resampler import ResampleOptions

        return confirm(
            self._snapshot,
            int(idea),
            budget,
            Path(out),
            where,
            ResampleOptions(
                model=model,
                any_model=any_model,
                via=via,
                template=template,
                probe=probe,
                sampling=sampling,
                endpoint=endpoint,
            ),
        )

    # With a language model

    def label(
        self,
        name: str,
        question: str,
        model: str,
        *,
        values: Sequence[str] | None = None,
        replace: bool = False,
        endpoint: Endpoint | None = None,
    ) -> pd.DataFrame:
        """Have a language model answer a question about each rollout, and store it as a property.

        Args:
            name: The new property's name.
            question: What to ask about each rollout.
            model: The language model, by the server's name for it.
            values: The possible answers. By default yes and no, stored as true and false.
            replace: Overwrite a property of that name.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> graph.label("checks", "Does it check its result?", "my-model", endpoint=endpoint)
            >>> graph.groups("checks")
        """
        from cotgraph.edit.by_model import label

        return label(self._as_stored, name, question, model, values, replace, endpoint)

    def discover(
        self,
        model: str,
        out: PathLike | None = None,
        *,
        sample: int = 100,
        replace: bool = False,
        endpoint: Endpoint | None = None,
    ) -> dict[str, dict[str, Any]]:
        """Have a language model propose a cue dictionary. The graph is not changed.

        Args:
            model: The language model, by the server's name for it.
            out: A JSON file to write the dictionary to.
            sample: How many rollouts the model is shown.
            replace: Overwrite `out` if it exists.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> cues = graph.discover("my-model", "proposed.cues.json", sample=20, endpoint=endpoint)
            >>> graph.check_cues(cues).findings()
        """
        from cotgraph.edit.by_model import discover

        path = None if out is None else Path(out)
        return discover(self._snapshot, model, path, sample, replace, endpoint)

    def name_themes(self, model: str, *, endpoint: Endpoint | None = None) -> pd.DataFrame:
        """Have a language model name the themes, and store the names.

        Args:
            model: The language model, by the server's name for it.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> graph.name_themes("my-model", endpoint=endpoint)
        """
        from cotgraph.edit.by_model import name_themes

        name_themes(self._snapshot, model, endpoint)
        return self.query("themes")

    def judge_roles(
        self, model: str, *, min_rollouts: int = 2, endpoint: Endpoint | None = None
    ) -> pd.DataFrame:
        """Have a language model give each cluster its role, and store the roles.

        Args:
            model: The language model, by the server's name for it.
            min_rollouts: A cluster of fewer rollouts keeps the role that it has.
            endpoint: The language model's server, and limits on the calls to it.

        Example:
            >>> graph.judge_roles("my-model", min_rollouts=20, endpoint=endpoint)
        """
        from cotgraph.edit.by_model import judge_roles

        return judge_roles(self._snapshot, model, min_rollouts, endpoint)

    # Pictures, files and other libraries

    def flow(
        self,
        level: str = "theme",
        *,
        where: Where = None,
        length: tuple[int, int] | None = None,
        theme: int | None = None,
        min_rollouts: int = 1,
        entropy: tuple[float, float] | None = None,
        text: str = "",
        hide_restatements: bool = False,
        collapse_loops: bool = False,
        max_nodes: int | None = None,
        max_answers: int | None = None,
        max_edges: int | None = None,
    ) -> Flow:
        """The `nodes` and `edges` of a level, as tables. An edge bridges the nodes left out.

        Args:
            level: "cluster", "theme", "strategy" or "role".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            length: Only the rollouts whose number of steps lies in this range.
            theme: Only the clusters of this theme.
            min_rollouts: Only the nodes that at least this many rollouts pass through.
            entropy: Only the nodes whose outcomes have an entropy in this range.
            text: Only the nodes whose text contains this.
            hide_restatements: Leave out the clusters that restate the prompt.
            collapse_loops: Cut each path's loops out, so that it meets no node twice.
            max_nodes: Keep this many nodes: those that most rollouts pass through.
            max_answers: Keep this many answers, and gather the rarer ones in one node.
            max_edges: Keep this many edges: the strongest.

        Example:
            >>> graph.flow("cluster", min_rollouts=20).edges
        """
        from cotgraph.export.files import flow
        from cotgraph.plotting.flow_tables import FlowFilter

        wanted = FlowFilter(
            length=length,
            theme=theme,
            min_rollouts=min_rollouts,
            entropy=entropy,
            text=text,
            hide_restatements=hide_restatements,
            collapse_loops=collapse_loops,
            max_nodes=max_nodes,
            max_answers=max_answers,
            max_edges=max_edges,
        )
        return flow(self._snapshot, level, where, wanted)

    def figure(
        self,
        level: str = "theme",
        *,
        where: Where = None,
        length: tuple[int, int] | None = None,
        theme: int | None = None,
        min_rollouts: int = 1,
        entropy: tuple[float, float] | None = None,
        text: str = "",
        hide_restatements: bool = False,
        collapse_loops: bool = False,
        max_nodes: int | None = 150,
        max_answers: int | None = 4,
        max_edges: int | None = None,
    ) -> Figure:
        """A Matplotlib figure of a level, which says what it leaves out to stay readable.

        Args:
            level: "cluster", "theme", "strategy" or "role".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            length: Only the rollouts whose number of steps lies in this range.
            theme: Only the clusters of this theme.
            min_rollouts: Only the nodes that at least this many rollouts pass through.
            entropy: Only the nodes whose outcomes have an entropy in this range.
            text: Only the nodes whose text contains this.
            hide_restatements: Leave out the clusters that restate the prompt.
            collapse_loops: Cut each path's loops out, so that it meets no node twice.
            max_nodes: Keep this many nodes: those that most rollouts pass through.
            max_answers: Keep this many answers, and gather the rarer ones in one node.
            max_edges: Keep this many edges: the strongest. By default 300 for clusters, else 36.

        Example:
            >>> graph.figure("strategy").savefig("strategies.pdf")
        """
        from cotgraph.export.files import scene
        from cotgraph.plotting.figures import draw
        from cotgraph.plotting.flow_tables import FlowFilter

        wanted = FlowFilter(
            length=length,
            theme=theme,
            min_rollouts=min_rollouts,
            entropy=entropy,
            text=text,
            hide_restatements=hide_restatements,
            collapse_loops=collapse_loops,
            max_nodes=max_nodes,
            max_answers=max_answers,
            max_edges=max_edges,
        )
        return draw(scene(self._snapshot, level, where, wanted))

    def mosaic(
        self, colour: str | None = None, *, by: str | None = None, where: Where = None
    ) -> Figure:
        """A Matplotlib figure of every rollout: a row for each, under the shares by position.

        Args:
            colour: "leaning", "role", "theme", "strategy" or "tag NAME". By default the most telling.
            by: Give each value of this property a panel.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.mosaic("leaning", by="model").savefig("rollouts.pdf")
        """
        from cotgraph.plotting.figures import draw_mosaic
        from cotgraph.plotting.mosaic import colourings, make_mosaic

        traces = self.traces(where=where)
        return draw_mosaic(make_mosaic(traces, colour or colourings(traces)[0], by))

    def report(self, out: PathLike, *, where: Where = None, replace: bool = False) -> None:
        """Write the findings, pictures and method as one HTML file that opens offline.

        Args:
            out: The .html file. It quotes the rollouts.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            replace: Overwrite `out` if it exists.

        Example:
            >>> graph.report("report.html")
        """
        from cotgraph.report.graph import graph_report
        from cotgraph.report.page import write_report

        write_report(Path(out), lambda: graph_report(self._snapshot, where), replace=replace)

    def export(
        self, out: PathLike, *, level: str | None = None, where: Where = None, replace: bool = False
    ) -> None:
        """Write the graph to a file, in the form that its extension names.

        Args:
            out: The file: rollouts (.jsonl, .parquet), a level (.graphml) or a figure (.svg, .png, .pdf).
            level: "cluster" (the default for GraphML), "theme" (for a figure), "strategy" or "role".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            replace: Overwrite `out` if it exists.

        Example:
            >>> graph.export("wrong.jsonl", where={"correct": False})
        """
        from cotgraph.export.files import export

        export(self._snapshot, Path(out), level, where, replace)

    def to_networkx(self, level: str = "cluster", *, where: Where = None) -> nx.DiGraph[str]:
        """All of one level as a NetworkX graph, from the start to the answers.

        Args:
            level: "cluster", "theme", "strategy" or "role".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> graph.to_networkx("theme").nodes["answer:21"]["correct"]
            True
        """
        from cotgraph.export.formats import to_networkx

        return to_networkx(self.flow(level, where=where))

    def gds(
        self, level: str = "cluster", *, direction: str = "forward", where: Where = None
    ) -> AbstractContextManager[tuple[graphdatascience.GraphDataScience, graphdatascience.Graph]]:
        """A `graphdatascience` client, and a projection that is dropped when the block ends.

        Edges have `count`, `rollouts`, `probability` and `cost`. Unlike `query`, the client can write.

        Args:
            level: "cluster", "theme", "strategy" or "role".
            direction: How the edges point: "forward", "backward" or "both".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> with graph.gds(level="cluster") as (gds, projection):
            ...     ranks = gds.page_rank.stream(projection, relationship_weight_property="count")
        """
        from cotgraph.store.gds import client_with_projection

        snapshot = self._snapshot if drawn_level(level).needs_clusters else self._as_stored
        return client_with_projection(snapshot.database, snapshot.stored, level, direction, where)

    def to_py2neo(self) -> Any:
        """A `py2neo.Graph` on the database that holds this graph. Unlike `query`, it can write.

        Example:
            >>> graph.to_py2neo().nodes.match("Rollout", graph="florist").count()
            300
        """
        return py2neo_graph(self._open_database().connection)
