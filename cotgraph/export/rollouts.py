"""Rollouts in the input format, each with all that `build/restore.py` needs to give it back."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from cotgraph.build.restore import ExportedGraph
from cotgraph.data.arrays import Traces
from cotgraph.data.filter import Where
from cotgraph.data.records import ROLES
from cotgraph.data.tables import from_rows
from cotgraph.edit.properties import Opened, rules_of
from cotgraph.ingest.read.rollouts import LABELS
from cotgraph.ingest.strategies.cues import as_dictionary
from cotgraph.levels import ROLE, STRATEGY
from cotgraph.snapshot import StudySnapshot
from cotgraph.store import change
from cotgraph.store.for_export import GraphLabels, load_for_export
from cotgraph.store.graphs import StoredGraph
from cotgraph.store.ideas import kept_quotations
from cotgraph.text import as_text

Row = dict[str, Any]


def labelled_rows(opened: Opened, where: Where) -> Iterator[Row]:
    """In a study, each rollout names its problem, so that the file gives the same graphs again."""
    graphs = change.graphs_of(opened.stored)
    of_graphs = load_for_export(opened.database, graphs)
    rules = rules_of(opened)
    traces = opened.labels
    wanted = set(traces.only(where).rows.tolist())
    of_steps = _StepLabels(opened, traces)
    members = change.by_graph(opened.stored, range(len(opened.records)))
    for (graph, rows), own in zip(members, of_graphs, strict=True):
        described = _described(graph, own, rules[graph.build])
        prefixes = defaultdict(list)
        for prefix in own.prefixes:
            prefixes[prefix.pop("ordinal")].append(prefix)
        # The ideas that were tested on those prefixes keep their ids and members.
        quotations = kept_quotations(opened.database, graph) if prefixes else []
        for ordinal, row in enumerate(rows):
            if row not in wanted:
                continue
            rollout = opened.records[row]
            labels = {"ordinal": ordinal, **of_steps.of(row, own, ordinal, rules[graph.build])}
            if rollout.parts:
                labels["parts"] = json.dumps(rollout.parts)
            if rollout.results:
                labels["results"] = list(rollout.results)
            if ordinal in prefixes:
                labels["prefixes"] = json.dumps(prefixes[ordinal], ensure_ascii=False)
                if quotations:
                    labels["quotations"] = json.dumps(quotations, ensure_ascii=False)
                    quotations = []
            # They are about the clusters of all the rollouts, and would not fit those of a part.
            if own.verdicts and ordinal == 0 and wanted.issuperset(rows):
                labels["verdicts"] = json.dumps(own.verdicts, ensure_ascii=False)
            fields = rollout.flat()
            if isinstance(opened, StudySnapshot):
                fields["problem"] = rollout.problem or graph.name
            yield {**fields, LABELS: {**labels, "graph": described}}


def _described(graph: StoredGraph, labels: GraphLabels, rules: Mapping[str, str]) -> str:
    """Every row has this, so that any part of the file can be ingested. As text, it suits Parquet."""
    return ExportedGraph(
        name=graph.name,
        settings=asdict(graph.settings),
        grader=graph.fields.get("grader"),
        cues=as_dictionary(labels.strategies),
        tags={name: json.loads(rule) for name, rule in rules.items()},
        theme_names=labels.theme_names,
        edited=[name for name, edit in graph.edits.items() if edit],
    ).model_dump_json(exclude_defaults=True)


class _StepLabels:
    def __init__(self, opened: Opened, traces: Traces) -> None:
        self.steps = opened.steps
        self.traces = traces
        self.roles = traces.labels(ROLE.name)
        self.leanings = traces.leanings.spans.of_steps(traces.indices)
        # A step with no label has the index -1, which gives the last name.
        self.leaning_names = [*traces.leanings.values, None]
        if STRATEGY.name in traces.spans:
            self.strategies = traces.labels(STRATEGY.name)
            self.strategy_names = [*traces.ids(STRATEGY.name), None]

    def of(self, row: int, graph: GraphLabels, ordinal: int, rules: Mapping[str, str]) -> Row:
        traces = self.traces
        labels: Row = {
            "starts": self.steps.starts[row].tolist(),
            "ends": self.steps.ends[row].tolist(),
        }
        if graph.cluster_paths:
            labels["clusters"] = graph.cluster_paths[ordinal]
            labels["themes"] = [graph.cluster_themes[at] for at in labels["clusters"]]
        labels["roles"] = [ROLES[at] for at in self.roles[row].tolist()]
        labels["leanings"] = [self.leaning_names[at] for at in self.leanings[row].tolist()]
        if graph.strategies:
            names = self.strategy_names
            labels["strategies"] = [names[at] for at in self.strategies[row].tolist()]
            labels["algorithm"] = [names[at] for at in traces.spans[STRATEGY.name].labels[row]]
        if on_steps := [name for name in rules if name in traces.tags]:
            labels["tags"] = {name: traces.tags[name][row].tolist() for name in on_steps}
        if on_response := [name for name in rules if name in traces.response_tags]:
            labels["response_tags"] = {
                name: traces.response_tags[name].pairs(row) for name in on_response
            }
        return labels


def as_json_lines(rows: Iterator[Row]) -> bytes:
    return b"".join(f"{json.dumps(row, ensure_ascii=False)}\n".encode() for row in rows)


def as_parquet(rows: list[Row]) -> bytes:
    """A Parquet column has one type. Where a property mixes several, `values` has them as they were."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    kinds = {name: {type(row[name]) for row in rows if row.get(name) is not None} for name in names}
    mixed = [name for name in names if len(kinds[name]) > 1]
    for row in rows:
        if values := {name: row[name] for name in mixed if row.get(name) is not None}:
            row[LABELS]["values"] = json.dumps(values, ensure_ascii=False)
            row |= {name: as_text(values[name]) for name in values if kinds[name] != {int, float}}
    return from_rows(rows, names).to_parquet(index=False)
