"""One level of a graph as nodes and edges, from the start to the answers, for any set of rollouts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Bools, GraphTraces, Ints, RaggedArray
from cotgraph.data.records import NO_ANSWER, Rollout
from cotgraph.data.spans import back_edges, positions, runs
from cotgraph.data.tables import to_rows
from cotgraph.data.transitions import count_pairs
from cotgraph.errors import InputError
from cotgraph.ingest.clusters.counts import answer_figures, binary_entropy
from cotgraph.text import counted, percent


@dataclass(frozen=True, kw_only=True)
class FlowFilter:
    """What to leave out. By default nothing is."""

    length: tuple[int, int] | None = None
    """Only rollouts with so many steps."""
    theme: int | None = None
    """Only the clusters of this theme."""
    min_rollouts: int = 1
    entropy: tuple[float, float] | None = None
    text: str = ""
    hide_restatements: bool = False
    collapse_loops: bool = False
    """Cut each path's loops out, so that it meets no node twice."""
    max_nodes: int | None = None
    max_answers: int | None = None
    max_edges: int | None = None


@dataclass(frozen=True)
class Flow:
    """Edges name nodes by their row. An edge bridges the hidden nodes between its ends."""

    level: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    paths: RaggedArray
    """The nodes that each rollout passes."""
    ways: RaggedArray
    """The same as it is drawn: without its loops, if they are collapsed."""
    correct: "pd.Series[float]"
    members: Bools
    hidden: tuple[str, ...] = ()
    """What the filter left out, in words."""

    def of(self, members: Bools) -> "Flow":
        """The same nodes and edges, with the figures of some of the rollouts."""
        members = members & self.members
        paths = self.paths.take(np.flatnonzero(members))
        ways = self.ways.take(np.flatnonzero(members))
        ends = self.edges[["source", "target"]]
        edges = ends.merge(count_pairs(ways), how="left").fillna(0).astype(np.int64)
        edges = self.edges.assign(**edges.set_index(self.edges.index).drop(columns=list(ends)))
        leaving = np.bincount(ways.items, minlength=len(self.nodes))[edges["source"]]
        edges["share"] = edges["rollouts"] / max(len(paths), 1)
        edges["probability"] = edges["count"] / np.maximum(leaving, 1)
        figures = _figures(paths, self.correct[members], len(self.nodes))
        return replace(self, nodes=self.nodes.assign(**figures), edges=edges, members=members)

    def rollouts_at(self, nodes: Sequence[int]) -> Ints:
        """The members that are counted at one node, or on the edge between two."""
        if len(nodes) == 1:
            owners = self.paths.owners[self.paths.items == nodes[0]]
        else:
            owners, sources, targets = self.ways.pairs()
            owners = owners[(sources == nodes[0]) & (targets == nodes[1])]
        return np.unique(owners[self.members[owners]])


def make_flow(traces: GraphTraces, level: str, members: Bools, wanted: FlowFilter) -> Flow:
    known = [levels.CLUSTER.name, *traces.spans]
    if level not in known:
        raise InputError(f"This graph has no level {level}. It has: {', '.join(known)}.")
    if wanted.length:
        members = members & traces.rollouts["steps"].between(*wanted.length).to_numpy()
    if not members.any():
        raise InputError("No rollout passes these filters.")
    correct = traces.rollouts["correct"].astype(float)
    nodes, paths = _level(traces, level)
    nodes = nodes.assign(
        **_figures(paths.take(np.flatnonzero(members)), correct[members], len(nodes))
    )
    shown = _shown(nodes, wanted)
    answers, ends = answer_nodes(traces, members, wanted.max_answers)
    row_of = np.zeros(len(nodes), np.int64)
    row_of[shown] = np.arange(1, len(shown) + 1)
    passed = RaggedArray.of(
        [0, *path[path > 0].tolist(), len(shown) + 1 + end]
        for path, end in zip(paths.map(row_of), ends, strict=True)
    )
    ways = (
        RaggedArray.of(_without_loops(p.tolist()) for p in passed)
        if wanted.collapse_loops
        else passed
    )
    start = pd.DataFrame([{"kind": "start", "id": "start", "text": "Start"}])
    table = pd.concat([start, nodes.iloc[shown], answers], ignore_index=True)
    every = count_pairs(ways.take(np.flatnonzero(members)))
    edges = _strongest(every, wanted.max_edges)
    edges["back"] = back_edges(table["position"].to_numpy(float), edges)
    flow = Flow(level, table, edges, passed, ways, correct, members).of(members)
    return replace(flow, hidden=tuple(_hidden(flow, nodes, paths, row_of > 0, every)))


def _level(traces: GraphTraces, level: str) -> tuple[pd.DataFrame, RaggedArray]:
    """The nodes of a level, each with its position among all of the graph's rollouts."""
    nodes = pd.DataFrame({"kind": level, "id": traces.ids(level), "text": traces.names(level)})
    if level == levels.CLUSTER.name:
        position = positions(runs(traces.paths), traces.paths.lengths, len(nodes))
        return nodes.assign(**traces.clusters[["role", "theme"]], position=position), traces.paths
    spans = traces.spans[level]
    return nodes.assign(position=positions(spans, traces.paths.lengths, len(nodes))), spans.labels


def _figures(paths: RaggedArray, correct: "pd.Series[float]", count: int) -> pd.DataFrame:
    rollouts, nodes = paths.visits()
    visits = pd.DataFrame({"node": nodes, "right": correct.to_numpy()[rollouts]})
    table = (
        visits.groupby("node")
        .agg(rollouts=("right", "size"), graded=("right", "count"), accuracy=("right", "mean"))
        .reindex(range(count))
        .fillna({"rollouts": 0, "graded": 0})
        .astype({"rollouts": int, "graded": int})
    )
    return table.assign(
        share=table["rollouts"] / max(len(paths), 1),
        entropy=binary_entropy(table["accuracy"].to_numpy()),
    )


def _shown(nodes: pd.DataFrame, wanted: FlowFilter) -> list[int]:
    """The rows that pass the filter, the earliest in the reasoning first."""
    kept = nodes["rollouts"] >= max(wanted.min_rollouts, 1)
    if wanted.entropy:
        kept &= nodes["entropy"].round(9).between(*wanted.entropy)
    if wanted.text:
        kept &= nodes["text"].str.casefold().str.contains(wanted.text.casefold(), regex=False)
    if "role" in nodes and wanted.hide_restatements:
        kept &= nodes["role"] != "restatement"
    if "theme" in nodes and wanted.theme is not None:
        kept &= nodes["theme"] == wanted.theme
    largest = nodes[kept].sort_values("rollouts", ascending=False, kind="stable")[
        : wanted.max_nodes
    ]
    return largest.sort_values("position", kind="stable").index.tolist()


def answer_nodes(
    traces: GraphTraces, members: Bools, most: int | None
) -> tuple[pd.DataFrame, Ints]:
    """The members' answers, and for each rollout the row of its own.

    All but the `most` commonest, the right one and the lack of one share a row.
    """
    outcomes = to_rows(traces.rollouts[["answer", "correct"]])
    rollouts = [Rollout(**outcome) for outcome in outcomes]
    every = answer_figures(list(compress(rollouts, members)))
    kept = every
    if most is not None and len(every) > most + 1:
        kept = every[
            (every.index < most) | every["correct"].eq(True) | every["value"].eq(NO_ANSWER)
        ]
    rows = [("answer", value, value, mark) for value, mark in kept[["value", "correct"]].to_numpy()]
    if rest := every.drop(kept.index)["correct"].tolist():
        mark = rest[0] if len(set(rest)) == 1 else None
        rows.append(("answers", "others", f"{len(rest)} other answers", mark))
    row_of = {value: row for row, value in enumerate(kept["value"])}
    ends = np.array([row_of.get(rollout.answer_node, len(rows) - 1) for rollout in rollouts])
    return pd.DataFrame(rows, columns=["kind", "id", "text", "correct"], dtype=object), ends


def _without_loops(path: list[int]) -> list[int]:
    last = {node: at for at, node in enumerate(path)}
    way = []
    at = 0
    while at < len(path):
        way.append(path[at])
        at = last[path[at]] + 1
    return way


def _strongest(edges: pd.DataFrame, most: int | None) -> pd.DataFrame:
    """The heaviest edges, and always each node's heaviest way in and way out."""
    if most is None:
        return edges
    edges = edges[edges["source"] != edges["target"]].sort_values(
        "count", ascending=False, kind="stable"
    )
    needed = ~edges.duplicated("source") | ~edges.duplicated("target")
    room = (~needed).cumsum() <= most - needed.sum()
    return edges[needed | room].reset_index(drop=True)


def _hidden(
    flow: Flow, nodes: pd.DataFrame, paths: RaggedArray, shown: Bools, every: pd.DataFrame
) -> list[str]:
    notes = []
    if left_out := int((~flow.members).sum()):
        notes.append(f"{left_out:,} of {len(flow.members):,} rollouts")
    visits = paths.items[flow.members[paths.owners]]
    if count := int((nodes["rollouts"] > 0).sum() - shown.sum()):
        unit = "steps" if flow.level == levels.CLUSTER.name else "spans"
        notes.append(
            f"{count:,} of {(nodes['rollouts'] > 0).sum():,} {flow.level} nodes, with "
            f"{percent(1 - shown[visits].mean())} of the {unit} (edges bridge them)"
        )
    if looped := int((flow.paths.lengths - flow.ways.lengths)[flow.members].sum()):
        notes.append(f"{counted(looped, 'visit')} on loops")
    if count := len(every) - len(flow.edges):
        share = 1 - flow.edges["count"].sum() / every["count"].sum()
        light = counted(count, "light edge or self-loop", "light edges and self-loops")
        notes.append(f"{light}, with {percent(share)} of the moves")
    return notes
