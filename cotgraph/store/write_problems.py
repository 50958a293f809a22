"""Writing the rollouts of many problems at once, without clusters. Each graph is whole or absent."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Labelling, Mark, RaggedArray, Spans
from cotgraph.data.records import NO_ANSWER, REASONING_ROLES
from cotgraph.data.settings import BuildSettings
from cotgraph.data.spans import make_level
from cotgraph.data.tables import to_rows
from cotgraph.levels import LEVELS, ROLE
from cotgraph.store import graphs, rows, studies, tags
from cotgraph.store.database import Rows, Transaction
from cotgraph.store.graphs import NewGraph, StoredGraph
from cotgraph.store.rows import Labelled
from cotgraph.store.studies import StoredStudy

MOST_STEPS_AT_ONCE = 40_000

Write: TypeAlias = Callable[[Callable[[Transaction], Any]], Any]
"""Runs some work in a transaction."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One graph's share of a batch of rollouts."""

    name: str
    rollouts: range
    """Their places in the batch."""
    header: Mapping[str, object]
    """Properties of the `Graph` node."""
    old: StoredGraph | None = None
    adds: bool = False
    """The rollouts are added to `old`. Otherwise they make a graph that takes its place."""
    owned: bool = False
    """The study makes this graph, and so owns it."""
    marks: Sequence[Mark] = ()
    """The tags of its share of the rollouts."""
    prefixes: Rows = field(default_factory=list)
    new_build: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def build(self) -> str:
        return self.old.build if self.old and self.adds else self.new_build

    @property
    def first_ordinal(self) -> int:
        return int(self.old.fields["rollouts"]) if self.old and self.adds else 0


def write_problems(
    study: StoredStudy, batch: Labelled, entries: Sequence[Entry], settings: BuildSettings
) -> None:
    """In one transaction, unless the batch is one large new graph, which is written as a draft."""
    database = study.database
    common = rows.label_counts(batch.levels, settings) | rows.new_graph_fields()
    counts = [_counts(batch, entry) for entry in entries]
    steps = len(batch.steps.wordings.items)
    database.require_space(steps, sum(each["text_bytes"] for each in counts))
    new = []
    added = []
    for entry, own in zip(entries, counts, strict=True):
        if entry.old and entry.adds:
            sums = {name: entry.old.fields[name] + count for name, count in own.items()}
            added.append({"build": entry.build, "fields": {**entry.header, **sums}})
        else:
            fields = {**common, **entry.header, **own, "name": entry.name}
            new.append(NewGraph(entry.build, fields, entry.old or False))

    def include(transaction: Transaction) -> None:
        if names := [entry.name for entry in entries if entry.owned]:
            studies.include(transaction, study, names, owns=True)

    if steps > MOST_STEPS_AT_ONCE and len(entries) == len(new) == 1:
        with graphs.drafting(database) as draft:
            drafted = replace(entries[0], new_build=draft.build)
            _Writer(draft.write, batch, [drafted], hidden=True).write_all()
            draft.publish(new[0].fields, new[0].replace, include)
        return

    def write(transaction: Transaction) -> None:
        graphs.lock_unchanged(transaction, *(entry.old for entry in entries if entry.old))
        _Writer(lambda work: work(transaction), batch, entries, hidden=False).write_all()
        if added:
            transaction.run("revise_graphs", rows=added)
        if new:
            graphs.publish(transaction, new)
        include(transaction)

    database.write(write)


def _counts(batch: Labelled, entry: Entry) -> dict[str, int]:
    first, end = entry.rollouts.start, entry.rollouts.stop
    bounds = batch.steps.wordings.bounds
    return rows.rollout_counts(batch.rollouts[first:end], int(bounds[end] - bounds[first]))


class _Writer:
    """Writes all nodes of some graphs but the `Graph` nodes. Hidden ones get no `graph` yet."""

    def __init__(
        self, write: Write, batch: Labelled, entries: Sequence[Entry], *, hidden: bool
    ) -> None:
        self._write = write
        self._batch = batch
        self._entries = entries
        self._places = [
            {"cotgraph_build": entry.build, "graph": None if hidden else entry.name}
            for entry in entries
        ]
        self._entry_of = np.repeat(np.arange(len(entries)), [len(e.rollouts) for e in entries])
        self._growing = [entry.build for entry in entries if entry.adds]
        self._stored_nodes: dict[tuple[str, str, str], str] = {}
        """The element ids of the nodes that growing graphs have, by label, build and key."""

    def write_all(self) -> None:
        if self._growing:
            [row] = self._run("shared_node_ids", builds=self._growing)
            self._stored_nodes = {(label, build, key): id for label, build, key, id in row["nodes"]}
        nodes = {level.name: self._level(level) for level in self._batch.levels}
        if self._growing:
            self._run("mark_back_edges", builds=self._growing)
        answers = self._answers()
        self._rollouts(answers, nodes)
        self._run("count_answers", nodes=list(set(answers)), no_answer=NO_ANSWER)
        marked = [
            tags.Marked(entry.build, place["graph"], entry.first_ordinal, entry.marks)
            for entry, place in zip(self._entries, self._places, strict=True)
        ]
        tags.add_marks(self._run, marked)
        for entry in self._entries:
            if entry.prefixes:
                self._run("create_prefixes", build=entry.build, rows=entry.prefixes)

    def _run(self, name: str, /, **parameters: object) -> Rows:
        found: Rows = self._write(lambda transaction: transaction.run(name, **parameters))
        return found

    def _nodes(self, label: str, key: str, wanted: Rows) -> tuple[list[str], list[bool]]:
        """The element id of each wanted node, and whether it was stored already."""
        stored = [
            self._stored_nodes.get((label, row["cotgraph_build"], row[key])) for row in wanted
        ]
        missing = [row for row, node in zip(wanted, stored, strict=True) if node is None]
        made = iter(self._run("create_nodes", label=label, rows=missing)[0]["nodes"])
        return [node or next(made) for node in stored], [node is not None for node in stored]

    def _answers(self) -> list[str]:
        """The element id of each rollout's answer."""
        values = [rollout.answer_node for rollout in self._batch.rollouts]
        pairs = list(zip(self._entry_of.tolist(), values, strict=True))
        distinct = list(dict.fromkeys(pairs))
        wanted = [{**self._places[entry], "value": value} for entry, value in distinct]
        nodes = dict(zip(distinct, self._nodes("Answer", "value", wanted)[0], strict=True))
        return [nodes[pair] for pair in pairs]

    def _level(self, level: Labelling) -> list[str]:
        """Write each graph's own nodes and switches. Gives the element ids, graph after graph."""
        each_graph = self._for_each_graph(level)
        figures = to_rows(each_graph.nodes)
        described = to_rows(level.nodes)
        wanted = {
            at: {**described[at % len(described)], **own, **self._places[at // len(described)]}
            for at, own in enumerate(figures)
        }
        if level.name == ROLE.name:  # Only agents have the other roles.
            wanted = {
                at: row
                for at, row in wanted.items()
                if row["rollouts"] or row["id"] in REASONING_ROLES
            }
        ids, stored = self._nodes(str(LEVELS[level.name].label), "id", list(wanted.values()))
        nodes = dict(zip(wanted, ids, strict=True))
        uses = [
            {"node": nodes[at], **figures[at]}
            for at, known in zip(wanted, stored, strict=True)
            if known and figures[at]["rollouts"]
        ]
        edges = rows.edge_rows(each_graph.switches, nodes)
        if self._growing:
            self._run("add_uses", rows=uses)
        adds = np.array([entry.adds for entry in self._entries])
        growing = adds[each_graph.switches["source"].to_numpy(np.int64) // len(described)]
        for name, chosen in (("add_switch", growing), ("create_switch", ~growing)):
            if chosen.any():
                self._run(name, rows=[edges[at] for at in np.flatnonzero(chosen)])
        return [nodes.get(at, "") for at in range(len(figures))]

    def _for_each_graph(self, level: Labelling) -> Labelling:
        """The level with a copy of its nodes for each graph, so that one count serves them all."""
        labels = level.spans.labels
        shifted = labels.items + len(level.nodes) * self._entry_of[labels.owners]
        spans = Spans(RaggedArray(shifted, labels.bounds), level.spans.starts)
        nodes = pd.DataFrame(index=range(len(level.nodes) * len(self._entries)))
        return make_level(level.name, nodes, spans, self._batch.steps.wordings.lengths)

    def _rollouts(self, answers: Sequence[str], nodes: Mapping[str, Sequence[str]]) -> None:
        """`nodes` has the element ids of each level's nodes."""
        steps = self._batch.steps.wordings
        links = {
            edge: rows.names_of_steps(nodes[level.name], self._for_each_graph(level).spans, steps)
            for level in self._batch.levels
            if (edge := LEVELS[level.name].edge)
        }
        maker = rows.RolloutRows(self._batch)
        for places in rows.rollout_batches(steps.lengths):
            batch = []
            for at in places:
                number = self._entry_of[at]
                entry = self._entries[number]
                ordinal = entry.first_ordinal + at - entry.rollouts.start
                row = maker.row(at, answers[at], ordinal=ordinal, **self._places[number])
                own = slice(steps.bounds[at], steps.bounds[at + 1])
                row["links"] = [
                    {"type": edge, "nodes": targets[own].tolist()}
                    for edge, targets in links.items()
                ]
                batch.append(row)
            self._run("create_rollouts", rows=batch)
