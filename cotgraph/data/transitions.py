"""Counting the moves from one item of a path to the next."""

import pandas as pd

from cotgraph.data.arrays import Ints, RaggedArray


def next_edges(paths: RaggedArray, ends: Ints) -> pd.DataFrame:
    """The edges along each path, from the start (-1) to the rollout's node in `ends`."""
    whole = RaggedArray.of([-1, *path.tolist(), end] for path, end in zip(paths, ends, strict=True))
    edges = count_pairs(whole)
    edges["probability"] = edges["count"] / edges.groupby("source")["count"].transform("sum")
    return edges


def count_pairs(paths: RaggedArray) -> pd.DataFrame:
    """How often, and in how many rollouts, each item directly follows each other."""
    rollout, source, target = paths.pairs()
    return (
        pd.DataFrame({"source": source, "target": target, "rollout": rollout})
        .groupby(["source", "target"], as_index=False)
        .agg(count=("rollout", "size"), rollouts=("rollout", "nunique"))
    )
