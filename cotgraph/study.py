"""The graphs of many problems, analysed together. Its methods are laid out as those of `Graph`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pandas as pd

from cotgraph.build.cluster import all_clustered
from cotgraph.data.arrays import Traces
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout, Step
from cotgraph.data.settings import QUERY_ROWS, QUERY_SECONDS, TAG_THRESHOLD, PathLike
from cotgraph.graph import Graph
from cotgraph.public import public
from cotgraph.snapshot import StudySnapshot
from cotgraph.store import console, querying, studies
from cotgraph.store.database import Database

if TYPE_CHECKING:
    from cotgraph.findings.finding import Finding
    from cotgraph.findings.table import FindingTable
    from cotgraph.ingest.read.side_tables import Table
    from cotgraph.ingest.tags import TagPart
    from cotgraph.llm.endpoint import Endpoint


@public
class Study:
    """A named set of graphs, one for each problem. Get one from a `Workspace`."""

    def __init__(
        self, name: str, open_database: Callable[[], Database], open_graph: Callable[[str], Graph]
    ) -> None:
        self.name = name
        self._open_database = open_database
        self._open_graph = open_graph
        self._last: StudySnapshot | None = None

    def __repr__(self) -> str:
        return f"Study({self.name!r})"

    def _repr_html_(self) -> str:
        """A notebook shows what it holds."""
        from cotgraph.report.cards import study_card

        return study_card(self._stored)

    @property
    def _stored(self) -> studies.StoredStudy:
        return self._snapshot.stored

    @property
    def _snapshot(self) -> StudySnapshot:
        """The study as the store holds it now, with all that is cached for this version."""
        database = self._open_database()
        stored = studies.get(database, self.name)
        last = self._last
        if not (last and last.database is database and last.stored.version == stored.version):
            last = self._last = StudySnapshot(database, stored)
        return last

    @property
    def version(self) -> str:
        """A key for caches: it changes whenever one of the graphs does."""
        return self._stored.version

    def graphs(self) -> list[Graph]:
        """The study's graphs, in order.

        Example:
            >>> study.graphs()[0].name
            'goats-3'
        """
        return [self._open_graph(each.name) for each in self._stored.graphs]

    def traces(self, *, where: Where = None) -> Traces:
        """All rollouts with their roles, strategies, leanings and tags, but no clusters or themes.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> study.traces().rollouts[["graph", "ordinal", "model", "correct"]]
        """
        return self._snapshot.traces.only(where)

    def evidence(self, finding: Finding, rows: Sequence[int] | None = None) -> pd.DataFrame:
        """A finding's passages: for each rollout that it counts as having its feature, the first.

        The table's index is each rollout's row in `traces`. A finding about length has none.

        Args:
            finding: One of the `records` of a table of findings.
            rows: Only the passages of these rollouts, such as a page of `finding.side.hits`.

        Example:
            >>> study.evidence(study.compare("model").leading[1])[["ordinal", "text"]]
        """
        from cotgraph.findings.evidence import passages_of

        return passages_of(self._snapshot, finding, rows)

    def texts(self, rows: Sequence[int]) -> list[tuple[Rollout, list[Step]]]:
        """Some rollouts with their texts, each with its steps. Only these are read.

        Args:
            rows: Their rows in `traces`, which in a graph are their ordinals.

        Example:
            >>> [(rollout, steps)] = study.texts([0])
        """
        return self._snapshot.texts_of(rows)

    def summary(self, *, where: Where = None) -> pd.DataFrame:
        """A row for each problem, those most worth opening first, each with its question.

        A problem has its best `finding` once `why` has been run on it.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> study.summary()[["graph", "accuracy", "interest", "finding"]]
        """
        from cotgraph.findings.study.problems import rank_problems

        stored = self._stored.graphs
        # A stored finding is about all of a problem's rollouts, so there is none under a filter.
        findings = {} if where else {each.name: each.fields.get("finding") for each in stored}
        return rank_problems(self.traces(where=where), findings)

    def groups(self, by: str | None = None, *, where: Where = None) -> pd.DataFrame:
        """For each value of a property, over all problems: accuracy with its interval, unanswered, length.

        Args:
            by: The property that defines the groups. With none, all rollouts are one group.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> study.groups("model")["group"].tolist()
            ['big', 'small']
        """
        from cotgraph.findings.groups import group_figures

        return group_figures(self.traces(where=where), by)

    def compare(
        self,
        by: str,
        *,
        where: Where = None,
        within: str | Sequence[str] | None = None,
        pool: bool = False,
        unpaired: bool = False,
    ) -> FindingTable:
        """Find how groups differ across the problems: in phrases, roles, tags, tools, length and accuracy.

        Each row has its `finding`, its interval over problems, and each problem's effect in `by_problem`.

        Args:
            by: The property that defines the groups, such as "model".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            within: Also hold this property fixed, or these.
            pool: Test across models and prompts.
            unpaired: Compare groups that share no problems. Otherwise the problem is held fixed.

        Example:
            >>> study.compare("model").query("significant")["finding"].tolist()
        """
        from cotgraph.findings.study import stored

        return stored.compare(self._snapshot, by, where, within, pool=pool, unpaired=unpaired)

    def why(
        self,
        target: str = "correct",
        *,
        where: Where = None,
        within: str | Sequence[str] | None = None,
        pool: bool = False,
    ) -> FindingTable:
        """Find the phrases, roles, tags and tools that go with an outcome, within problems.

        What only gives the answer away is left out. A finding is an association, not a cause.

        Args:
            target: The outcome: any property. A number with many values is explained by its mean.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            within: Also hold this property fixed, or these.
            pool: Test across models and prompts. The problem is always held fixed.

        Example:
            >>> study.why().query("significant")["finding"].tolist()
        """
        from cotgraph.findings.study import stored

        return stored.why(self._snapshot, target, where, within, pool=pool)

    def findings(self, *, where: Where = None, limit: int = 5) -> FindingTable:
        """The study's best findings: for the model, for what else varies within problems, and for accuracy.

        Args:
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            limit: The most findings to give.

        Example:
            >>> study.findings()[["property", "finding"]]
        """
        from cotgraph.findings.study import stored

        return stored.best_findings(self._snapshot, where, limit)

    def passages(
        self, phrase: str, *, part: str | None = None, where: Where = None
    ) -> pd.DataFrame:
        """A phrase in its context: a row for each rollout and part that has it, at its first use.

        Args:
            phrase: Any words. Letter case, spaces and the values of numbers make no difference.
            part: Only "reasoning" or "response", or an agent's "call" or "result".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> study.passages("my fingers")[["graph", "ordinal", "before", "text", "after"]]
        """
        from cotgraph.findings.phrases.corpus import corpus_of
        from cotgraph.findings.phrases.passages import phrase_passages

        snapshot = self._snapshot
        return phrase_passages(corpus_of(snapshot), snapshot.traces.only(where), phrase, part)

    def count(
        self,
        phrase: str,
        by: str | None = None,
        *,
        over: str | None = None,
        part: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """How many rollouts have a phrase: a row for each part and group, with the `rows` of its hits.

        Args:
            phrase: Any words. Letter case, spaces and the values of numbers make no difference.
            by: The property that defines the groups. With none, all rollouts are one group.
            over: Give a series over this ordered property instead, as `trend` does.
            part: Only "reasoning" or "response", or an agent's "call" or "result".
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> study.count("my fingers", "model", part="reasoning")["hits"].tolist()
            [10, 10]
        """
        from cotgraph.findings.counts import phrase_counts
        from cotgraph.findings.phrases.corpus import corpus_of

        snapshot = self._snapshot
        if over is None:
            return phrase_counts(corpus_of(snapshot), snapshot.traces.only(where), phrase, by, part)
        from cotgraph.findings.trend.search import phrase_series

        return phrase_series(snapshot, phrase, part, over, where)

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
            >>> run.trend()[["before", "after", "text"]]
            >>> run.trend(table="series", plot="run.pdf")
        """
        from cotgraph.export.trend import trend_table

        return trend_table(self._snapshot, over, where, table, plot, replace)

    def leanings(self, by: str = "problem", *, where: Where = None) -> pd.DataFrame:
        """For each value of a property: how often rollouts change their mind, and where they settle.

        Args:
            by: The property that defines the groups.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.

        Example:
            >>> study.leanings("model")
        """
        from cotgraph.findings.leanings import leanings_table

        return leanings_table(self.traces(where=where), by)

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
        """Run a named query for studies, or read-only Cypher in which `$study` is this study's name.

        Args:
            query: The name of a query from `named_queries`, or Cypher.
            parameters: The values of the query's parameters.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            timeout: The seconds after which the query is stopped, or None for no limit.
            max_rows: The rows after which the result is cut, or None for no limit.
            **named: More parameters, as keywords.

        Example:
            >>> study.query("study_accuracy", by="model")
        """
        parsed = querying.read_query(query)
        limits = console.Limits(timeout, max_rows)
        given = {**(parameters or {}), **named}
        database = self._open_database()
        scope = {"study": self.name}
        querying.require_scope(parsed, scope, given)
        graphs = self._stored.graphs
        if parsed.reads_clusters(given):
            graphs = all_clustered(database, graphs)
        return querying.run(database, graphs, scope, parsed, given, where, limits)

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
        """Mark steps or responses of every graph with a tag, as `Graph.tag` does.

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
            table: Mark the steps that a DataFrame or a file lists, by `graph`, `ordinal` and `index`.
            remove: Remove the tag.
            dry_run: Only show what would be marked.

        Example:
            >>> study.tag("fingers", like=["I count on my fingers.", "My fingers agree."])
        """
        from cotgraph.edit.tags import tag

        return tag(
            self._snapshot,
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
            >>> study.tags()
        """
        from cotgraph.edit.tags import list_tags

        return list_tags(self._snapshot)

    def add_properties(self, table: Table, *, replace: bool = False) -> pd.DataFrame:
        """Add each column of a table as a property of the rollouts that its rows name.

        Args:
            table: A DataFrame or a file, with a column `id` or `ordinal`, and `graph` or `problem`.
            replace: Overwrite properties of those names.

        Example:
            >>> study.add_properties(study.traces().rollouts[["graph", "ordinal"]].assign(batch=1))
        """
        from cotgraph.edit.properties import add_properties

        return add_properties(self._snapshot, table, replace)

    def remove_properties(self, names: str | Sequence[str]) -> None:
        """Take properties from all rollouts.

        Args:
            names: The name of a property, or several.

        Example:
            >>> study.add_properties(study.traces().rollouts[["graph", "ordinal"]].assign(scratch=1))
            >>> study.remove_properties("scratch")
        """
        from cotgraph.edit.properties import remove_properties

        remove_properties(self._snapshot, names)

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
            >>> study.label("checks", "Does it check its result?", "my-model", endpoint=endpoint)
        """
        from cotgraph.edit.by_model import label

        return label(self._snapshot, name, question, model, values, replace, endpoint)

    def report(self, out: PathLike, *, where: Where = None, replace: bool = False) -> None:
        """Write the findings, pictures and method as one HTML file that opens offline.

        Args:
            out: The .html file. It quotes the rollouts.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            replace: Overwrite `out` if it exists.

        Example:
            >>> study.report("report.html")
        """
        from cotgraph.report.page import write_report
        from cotgraph.report.study import study_report

        write_report(Path(out), lambda: study_report(self._snapshot, where), replace=replace)

    def export(self, out: PathLike, *, where: Where = None, replace: bool = False) -> None:
        """Write the rollouts of all graphs, with their labels, to one file.

        Args:
            out: A .jsonl or .parquet file.
            where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
            replace: Overwrite `out` if it exists.

        Example:
            >>> study.export("all.jsonl")
        """
        from cotgraph.export.files import export_study

        export_study(self._snapshot, Path(out), where, replace)
