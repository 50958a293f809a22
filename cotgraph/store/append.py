"""Adding rollouts to a stored graph, in one transaction that writes only what they change."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import BuiltGraph
from cotgraph.data.tables import to_rows
from cotgraph.levels import LEVELS
from cotgraph.store import graphs, rows, tags
from cotgraph.store.database import Database, Transaction
from cotgraph.store.graphs import Draft, StoredGraph
from cotgraph.store.hidden import create

Nodes = dict[str, dict[Any, str]]
"""Element ids, by label and then by id, value or name."""


def append_rollouts(database: Database, graph: StoredGraph, built: BuiltGraph) -> None:
    """`built` is the graph with its new rollouts, but has only their `transitions`."""
    first = graph.fields["rollouts"]
    known = graph.fields["clusters"]
    added = built.paths.items[built.paths.bounds[first] :]
    counts = rows.graph_counts(built, graph.settings)
    database.require_space(len(added), counts["text_bytes"] - graph.fields["text_bytes"])

    def write(transaction: Transaction) -> None:
        graphs.revision(
            transaction, graph, **counts, built_bytes=graph.built_bytes, fingerprint=None
        )
        draft = Draft(database, graph.build, transaction)
        draft.run("clear_outdated")
        nodes: Nodes = defaultdict(dict)
        touched = np.unique(added[added < known]).tolist()
        for row in draft.run("node_ids", graph=graph.name, clusters=touched):
            nodes[row["label"]][row["key"]] = row["node"]
        clusters = built.clusters.iloc[np.unique(added)].assign(graph=graph.name)
        _update(draft, nodes["Cluster"], clusters, "id", "create_cluster")
        answers = built.answers.assign(graph=graph.name)
        _update(draft, nodes["Answer"], answers, "value", "create_answer")
        place = {"graph": graph.name, "cotgraph_build": graph.build}
        for batch in rows.clustered_rollout_rows(
            built, first, nodes["Cluster"], nodes["Answer"], **place
        ):
            draft.run("create_rollouts", rows=batch)
        ends = [nodes["Answer"][value] for value in built.answers["value"]]
        numbered = {-1: nodes["Start"][None], **nodes["Cluster"]}
        numbered |= dict(enumerate(ends, len(built.clusters)))
        edges = rows.edge_rows(built.transitions, numbered)
        draft.run("add_next", rows=edges, rollouts=len(built.rollouts))
        _label(draft, built, nodes, first, known)
        marks = [tag.take(range(first, len(built.rollouts))) for tag in built.tags]
        tags.add_marks(transaction.run, [tags.Marked(graph.build, graph.name, first, marks)])

    database.write(write)


def _label(draft: Draft, built: BuiltGraph, nodes: Nodes, first: int, known: int) -> None:
    for level in built.levels:
        declared = LEVELS[level.name]
        own = nodes[str(declared.label)]
        # An append that would give a level more nodes builds the graph anew.
        _update(draft, own, level.nodes, "id", making="")
        ordered = [own[key] for key in level.ids.tolist()]
        draft.run("create_switch", rows=rows.edge_rows(level.switches, ordered))
        if level.of_cluster is not None:
            draft.run("link_theme", of_cluster=level.of_cluster[known:].tolist(), first=known)
        if declared.edge:
            steps = [mark.steps for mark in rows.steps_of_nodes(level, built.paths)]
            if linked := rows.link_rows(steps, range(first, len(built.rollouts))):
                edges = {"type": declared.edge, "nodes": ordered, "rows": linked}
                draft.run("link_steps", owner=draft.build, **edges)


def _update(
    draft: Draft, nodes: dict[Any, str], table: pd.DataFrame, key: str, making: str
) -> None:
    """Set the rows' nodes' properties, and make those that are new."""
    known = table[key].isin(list(nodes))
    changes = [{"node": nodes[row[key]], "fields": row} for row in to_rows(table[known])]
    draft.run("update_nodes", rows=changes)
    nodes.update(
        zip(table[key][~known].tolist(), create(draft, making, table[~known]), strict=True)
    )
