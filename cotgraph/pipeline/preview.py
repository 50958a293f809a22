"""How input is read, graded and split, with no database and no model."""

from typing import Any

import pandas as pd

from cotgraph.data.settings import BuildSettings, Split
from cotgraph.data.tables import from_rows
from cotgraph.ingest.read import ReadOptions, Source, read
from cotgraph.ingest.read.rollouts import FIELDS
from cotgraph.ingest.steps.split import split_steps
from cotgraph.progress import note
from cotgraph.public import public


@public
def preview(source: Source, *, split: Split = "chunks", **read_options: Any) -> pd.DataFrame:
    """A row for each rollout: its `graph`, its fields and properties, and its `steps` as texts."""
    split = BuildSettings(split=split).split
    reading = read(source, ReadOptions(**read_options))
    rows = [
        {
            "graph": problem.name,
            **{name: getattr(rollout, name) for name in FIELDS},
            **rollout.properties,
            "steps": [step.text for step in split_steps(rollout.reasoning, split)],
        }
        for problem in reading.problems
        for rollout in problem.rollouts
    ]
    note(reading.summary())
    names = dict.fromkeys(name for row in rows for name in row if name != "steps")
    return from_rows(rows, [*names, "steps"])


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each graph of a preview."""
    return pd.DataFrame(
        {
            "graph": name,
            "expected": group["expected"].iloc[0],
            "rollouts": len(group),
            "steps": group["steps"].map(len).sum(),
            "correct": group["correct"].eq(True).sum(),
            "wrong": group["correct"].eq(False).sum(),
            "unanswered": group["answer"].isna().sum(),
            "truncated": group["truncated"].sum(),
        }
        for name, group in rows.groupby("graph", sort=False)
    )
