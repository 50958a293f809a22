"""Problems: a study's problems with their questions, those most worth opening first."""

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, grid, links, mosaic
from cotgraph.study import Study

_COLUMNS = ["graph", "question", "rollouts", "accuracy", "model_gap", "changed", "finding"]


def show(study: Study) -> None:
    st.subheader("The problems most worth opening")
    st.caption(
        "Those with mixed outcomes, models that disagree, changes of mind or a finding come first."
    )
    problems = session.kept(study, "summary")
    grid.table(
        problems,
        "problems",
        on_row=lambda row: links.to_problem(row["graph"]),
        columns=[name for name in _COLUMNS if problems[name].notna().any()],
        rows=16,
    )
    if address.toggle("Draw every rollout in one picture", "picture"):
        mosaic.show(study.traces())
