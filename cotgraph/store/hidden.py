"""Nodes that get their edges from a graph's steps in batches, and only then show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Labelling, Mark, RaggedArray
from cotgraph.data.tables import plain, to_rows
from cotgraph.levels import LEVELS
from cotgraph.store import rows
from cotgraph.store.database import Transaction
from cotgraph.store.graphs import Draft

EDGE_TYPES = {level.label: level.edge for level in LEVELS.values() if level.label and level.edge}

Work: TypeAlias = Callable[[Transaction], object]


@dataclass(frozen=True)
class Hidden:
    """Writes into `draft` for the build `owner`. A method gives the work that shows its nodes."""

    draft: Draft
    owner: str
    graph: str | None
    paths: RaggedArray

    def level(self, level: Labelling) -> Work:
        nodes = create(self.draft, "create_hidden", level.nodes)
        self.draft.run("create_switch", rows=rows.edge_rows(level.switches, nodes))
        label = str(LEVELS[level.name].label)
        if label in EDGE_TYPES:
            self._link(label, nodes, rows.steps_of_nodes(level, self.paths))

        def show(transaction: Transaction) -> None:
            self._reveal(transaction, label, nodes)
            if level.of_cluster is not None:
                themes = level.of_cluster.tolist()
                transaction.run("link_theme", build=self.owner, of_cluster=themes, first=0)

        return show

    def marks(self, label: str, marks: Sequence[Mark]) -> Work:
        """They replace all nodes of that label."""
        made = self.draft.run("create_hidden", rows=[plain(dict(mark.fields)) for mark in marks])
        nodes = [row["node"] for row in made]
        self._link(label, nodes, marks)
        return partial(self._reveal, label=label, nodes=nodes)

    def _link(self, label: str, nodes: list[str], marks: Sequence[Mark]) -> None:
        steps = [mark.steps for mark in marks]
        weights = sum((each.lengths for each in steps), np.zeros(len(self.paths), np.int64))
        for ordinals in rows.rollout_batches(weights // 3):
            if linked := rows.link_rows(steps, ordinals):
                edges = {"type": EDGE_TYPES[label], "nodes": nodes, "rows": linked}
                self.draft.run("link_steps", owner=self.owner, **edges)

    def _reveal(self, transaction: Transaction, label: str, nodes: list[str]) -> None:
        place = {"build": self.draft.build, "owner": self.owner, "graph": self.graph}
        transaction.run("reveal", **place, label=label, nodes=nodes)


def create(draft: Draft, statement: str, table: pd.DataFrame) -> list[str]:
    """A node for each row. Gives their element ids."""
    made = (draft.run(statement, rows=to_rows(batch)) for batch in rows.batches(table))
    return [row["node"] for batch in made for row in batch]
