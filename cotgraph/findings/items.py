"""What a rollout can pass through: clusters, ideas, the nodes of other levels, and transitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces, Ints, RaggedArray


@dataclass(frozen=True)
class Items:
    """Rows of `table` (level, item, text), and each (rollout, row) that passes through one."""

    table: pd.DataFrame
    rollouts: Ints
    rows: Ints


def sequences(traces: GraphTraces) -> dict[str, RaggedArray]:
    """For each level, coarsest first, the nodes that each rollout passes in turn."""
    coarse = {name: traces.spans[name].labels for name in sorted(traces.spans)}
    return {**{str(name): paths for name, paths in coarse.items()}, "cluster": traces.paths}


def common_items(traces: GraphTraces, min_rollouts: int) -> Items:
    """Every theme, strategy and role, and all else that at least `min_rollouts` rollouts pass through."""
    levels = sequences(traces).items()
    return joined(
        [
            part
            for level, paths in levels
            for part in _level_items(traces, level, paths, min_rollouts)
        ]
    )


def joined(parts: Sequence[Items]) -> Items:
    offsets = np.cumsum([0, *(len(part.table) for part in parts)])
    return Items(
        pd.concat([part.table for part in parts], ignore_index=True),
        np.concatenate([part.rollouts for part in parts]),
        np.concatenate([part.rows + offset for part, offset in zip(parts, offsets, strict=False)]),
    )


def _level_items(
    traces: GraphTraces, level: str, paths: RaggedArray, least: int
) -> Iterator[Items]:
    ids, names = traces.ids(level), traces.names(level)
    rollouts, nodes = paths.visits()
    kept = np.flatnonzero(np.bincount(nodes, minlength=len(ids)) >= (level == "cluster") * least)
    yield _keep(level, [(ids[n], names[n]) for n in kept], kept, rollouts, nodes)

    owners, sources, targets = paths.pairs()
    codes, edges = np.unique(sources * len(ids) + targets, return_inverse=True)
    rollouts, edges = np.divmod(np.unique(owners * len(codes) + edges), max(len(codes), 1))
    kept = np.flatnonzero(np.bincount(edges) >= least)
    labels = [
        (f"{ids[a]} > {ids[b]}", f"{names[a]} → {names[b]}")
        for a, b in zip(*np.divmod(codes[kept], len(ids)), strict=True)
    ]
    yield _keep(f"{level}_transition", labels, kept, rollouts, edges)


def _keep(
    level: str, labels: list[tuple[str, str]], kept: Ints, rollouts: Ints, items: Ints
) -> Items:
    chosen = np.isin(items, kept)
    table = pd.DataFrame([(level, *label) for label in labels], columns=["level", "item", "text"])
    return Items(table, rollouts[chosen], np.searchsorted(kept, items[chosen]))
