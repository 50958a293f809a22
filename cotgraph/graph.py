"""A stored graph, and all that can be asked of it.

A method is a signature, a docstring and a call of the module that does the work. It imports that
module itself, so that a quick command does not wait for the libraries of a slow one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cotgraph.analysis.snapshot import Snapshot
from cotgraph.data.arrays import Traces
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS, BuildSettings, PathLike
from cotgraph.llm.endpoint import Endpoint
from cotgraph.public import public
from cotgraph.store import console, graphs, querying
from cotgraph.store.database import Database
from cotgraph.store.py2neo_graph import py2neo_graph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from cotgraph.analysis.flows import Flow
    from cotgraph.ingest.strategies import CueCheck
    from cotgraph.ingest.strategies.cues import Cues
    from cotgraph.prediction.evaluation import Evaluation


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

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        from cotgraph.pipeline.export import content

        return content(self._now, ".svg", "theme", None).decode()

    @property
    def _now(self) -> Snapshot:
        """The graph as the store holds it now, with all that is cached for this version."""
        database, last = self._open_database(), self._last
        stored = graphs.get(database, self.name)
        if not (last and last.database is database and last.stored.version == stored.version):
            last = self._last = Snapshot(database, stored)
        return last

    # Reading

    @property
    def version(self) -> str:
        """A key for caches: it changes whenever the graph does."""
        return self._now.stored.version

    @property
    def expected(self) -> str | None:
        """The right answer, if the graph has one."""
        return self._now.stored.expected

    @property
    def settings(self) -> BuildSettings:
        """The settings that built the graph."""
        return self._now.stored.settings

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
        """Run a named query, or read-only Cypher in which `$graph` is this graph's name."""
        now, given = self._now, {**(parameters or {}), **named}
        return querying.run(
            now.database, now.stored, query, given, console.Limits(timeout, max_rows)
        )

    def summary(self) -> pd.DataFrame:
        """One row: counts, accuracy, lengths, and the graph's size against the text's."""
        from cotgraph.analysis.summary import summarise

        return summarise(self._now)

    def records(self) -> list[Rollout]:
        """The rollouts with their texts. A rollout's ordinal is its index."""
        return list(self._now.records)

    def traces(self) -> Traces:
        """The graph as arrays and tables, for analyses of your own. Do not change them."""
        return self._now.traces

    # Themes and strategies

    def themes(self, count: int | None = None) -> pd.DataFrame:
        """The themes. With `count`, they are first found anew."""
        if count is not None:
            from cotgraph.pipeline.levels import redo_themes

            redo_themes(self._now, count)
        return self.query("themes")

    def strategies(self, cues: Cues | None = None, *, min_span: int | None = None) -> pd.DataFrame:
        """How the strategies are used. With `cues` or `min_span`, the graph is first relabelled."""
        from cotgraph.pipeline.levels import redo_strategies

        redo_strategies(self._now, cues, min_span)
        return self.query("strategy_usage")

    def cues(self) -> dict[str, dict[str, Any]]:
        """The cue dictionary that labels the graph; empty if there is none."""
        from cotgraph.pipeline.levels import stored_cues

        return stored_cues(self._now)

    def check_cues(self, cues: Cues | None = None) -> CueCheck:
        """How a dictionary, by default the graph's own, fits the text. Nothing is changed."""
        from cotgraph.pipeline.levels import check_cues

        return check_cues(self._now, cues)

    # Statistics

    def groups(self, by: str | None = None) -> pd.DataFrame:
        """For each value of a property: accuracy with its interval, unanswered, length, switches."""
        from cotgraph.analysis.groups import group_figures

        return group_figures(self._now.traces, by)

    def distances(self, by: str, *, pool: bool = False) -> pd.DataFrame:
        """How far apart the transition tables of each two groups are, at each level."""
        from cotgraph.analysis.groups import distances

        return distances(self._now.traces, by, pool=pool)

    def compare(self, by: str, *, pool: bool = False, min_rollouts: int = 5) -> pd.DataFrame:
        """What the groups pass through at different rates, with effects, intervals and q-values."""
        from cotgraph.analysis.compare import compare

        return compare(self._now.traces, by, pool=pool, min_rollouts=min_rollouts)

    def forks(
        self, target: str = "correct", *, pool: bool = False, significant_only: bool = True
    ) -> pd.DataFrame:
        """The clusters and themes whose ways out lead to different values of `target`."""
        from cotgraph.analysis.forks import find_forks

        forks = find_forks(self._now.traces, target, pool=pool)
        return forks[forks["significant"]] if significant_only else forks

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
        """A row for each prefix: `p_correct`, the `distribution` over the target's values, and why."""
        from cotgraph.prediction.run import predict, train

        now = self._now
        return predict(now, prefix, train(now, method, target, where, model, endpoint))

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
        """A row for each step of a prefix: its cluster, and the estimate once it has been read."""
        from cotgraph.prediction.run import explain, train

        now = self._now
        return explain(now, prefix, train(now, method, target, where, without=without), value)

    def evaluate(self, truth: PathLike | None = None, **options: Any) -> pd.DataFrame:
        """The scores of `evaluation`: a row for each method, with intervals and skill."""
        return self.evaluation(truth, **options).scores

    def evaluation(
        self,
        truth: PathLike | None = None,
        *,
        methods: Sequence[str] | None = None,
        target: str = "correct",
        where: Where = None,
        pool: bool = False,
        prefixes: int = 2000,
        seed: int = 0,
        model: str | None = None,
        endpoint: Endpoint | None = None,
    ) -> Evaluation:
        """Score methods on about `prefixes` held-out prefixes, or on the resampled ones in `truth`."""
        from cotgraph.prediction.run import evaluate

        path = None if truth is None else Path(truth)
        return evaluate(
            self._now, path, methods, target, where, pool, prefixes, seed, model, endpoint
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
        """Have a model answer a question about each rollout, and store that as the property `name`."""
        from cotgraph.pipeline.judging import label

        return label(self._now, name, question, model, values, replace, endpoint)

    def discover(
        self,
        model: str,
        out: PathLike | None = None,
        *,
        sample: int = 100,
        endpoint: Endpoint | None = None,
    ) -> dict[str, dict[str, Any]]:
        """A cue dictionary that a model proposes, also written to `out`. The graph is not changed."""
        from cotgraph.pipeline.judging import discover

        return discover(self._now, model, None if out is None else Path(out), sample, endpoint)

    def name_themes(self, model: str, *, endpoint: Endpoint | None = None) -> pd.DataFrame:
        """Have a model name the themes."""
        from cotgraph.pipeline.judging import name_themes

        name_themes(self._now, model, endpoint)
        return self.query("themes")

    def judge_roles(
        self, model: str, *, min_rollouts: int = 2, endpoint: Endpoint | None = None
    ) -> pd.DataFrame:
        """Have a model give each cluster its role. Those of fewer rollouts keep the rule's."""
        from cotgraph.pipeline.judging import judge_roles

        return judge_roles(self._now, model, min_rollouts, endpoint)

    # Pictures, files and other libraries

    def flow(self, level: str = "theme", *, where: Where = None, **filters: Any) -> Flow:
        """The nodes and edges of a level. `filters` are the fields of `FlowFilter`."""
        from cotgraph.pipeline.export import flow

        return flow(self._now, level, where, **filters)

    def figure(self, level: str = "theme", *, where: Where = None, **filters: Any) -> Figure:
        """A Matplotlib figure of a level, which says what it leaves out to stay readable."""
        from cotgraph.pipeline.export import figure

        return figure(self._now, level, where, **filters)

    def export(
        self, out: PathLike, *, level: str | None = None, where: Where = None, replace: bool = False
    ) -> None:
        """Write rollouts (.jsonl, .parquet), a level (.graphml) or its figure (.svg, .png)."""
        from cotgraph.pipeline.export import export

        export(self._now, Path(out), level, where, replace)

    def to_networkx(self, level: str = "cluster", *, where: Where = None) -> nx.DiGraph[str]:
        """All of one level, from the start to the answers."""
        from cotgraph.analysis.exports import to_networkx

        return to_networkx(self.flow(level, where=where))

    def to_py2neo(self) -> Any:
        """A `py2neo.Graph` on the database that holds this graph. Unlike `query`, it can write."""
        return py2neo_graph(self._open_database().connection)
