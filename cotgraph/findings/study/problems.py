"""Which problems of a study are worth opening."""

from collections.abc import Mapping

import pandas as pd

from cotgraph.data.arrays import Traces


def rank_problems(traces: Traces, findings: Mapping[str, str | None]) -> pd.DataFrame:
    """A row for each graph. Mixed outcomes, models that disagree and changes of mind raise its interest."""
    rollouts = traces.rollouts.assign(
        right=traces.rollouts["correct"].astype(float), changed=traces.rollouts["changes"] > 0
    )
    table = rollouts.groupby("graph", sort=False).agg(
        rollouts=("ordinal", "size"),
        graded=("right", "count"),
        accuracy=("right", "mean"),
        answers=("answer", "nunique"),
        changed=("changed", "mean"),
    )
    of_models = rollouts.groupby(["graph", "model"])["right"].mean().groupby("graph")
    table["model_gap"] = (of_models.max() - of_models.min()).where(of_models.count() > 1)
    table["finding"] = pd.Series(findings, dtype=object)
    mixed = 4 * table["accuracy"] * (1 - table["accuracy"])
    parts = [mixed, table["model_gap"], table["changed"], table["finding"].notna()]
    table["interest"] = sum(part.astype(float).fillna(0) for part in parts) / len(parts)
    return table.sort_values("interest", ascending=False, kind="stable").reset_index()
