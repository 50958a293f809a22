"""Problems: a study's problems with their questions, those most worth opening first."""

import pandas as pd
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, grid, links, mosaic
from cotgraph.data.arrays import Traces
from cotgraph.findings.groups import main_grouping
from cotgraph.plotting.charts import group_label
from cotgraph.study import Study

_MOST_GROUPS = 4


def show(study: Study) -> None:
    st.subheader("The problems most worth opening")
    st.caption(
        "Those with mixed outcomes, models that disagree, changes of mind or a finding come first."
    )
    problems = session.kept(study, "summary")
    by_group = session.derived(study, _accuracy_by_group)
    problems = problems.join(by_group, on="graph")
    columns = ["graph", "question", "rollouts", "accuracy", *by_group.columns, "changed", "finding"]
    if by_group.empty:
        columns.insert(4, "model_gap")
    grid.table(
        problems,
        "problems",
        on_row=lambda row: links.to_problem(row["graph"]),
        columns=[name for name in columns if problems[name].notna().any()],
        rows=16,
    )
    if address.toggle("Draw every rollout in one picture", "picture"):
        mosaic.show(study.traces())


def _accuracy_by_group(traces: Traces) -> pd.DataFrame:
    """A row for each problem and a column for each of a few main groups."""
    rollouts = traces.rollouts
    by = main_grouping(traces)
    if by is None or rollouts[by].nunique() > _MOST_GROUPS:
        return pd.DataFrame(index=rollouts["graph"].unique())
    right = rollouts["correct"].astype(float)
    table = right.groupby([rollouts["graph"], traces.values(by)]).mean().unstack()
    return table.rename(columns=lambda value: grid.RIGHT_IN + group_label(by, value))
