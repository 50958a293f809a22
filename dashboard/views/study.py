"""A study: how groups differ across its problems, and the problems worth opening."""

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, grid, links, mosaic, page
from cotgraph.data.tables import to_rows
from cotgraph.findings import sentences
from cotgraph.findings.groups import groupings
from cotgraph.plotting.charts import effects_scene
from cotgraph.study import Study

_FINDINGS = 6
_PROBLEM_COLUMNS = ["graph", "rollouts", "accuracy", "model_gap", "changed", "finding"]


def show(study: Study) -> None:
    traces = study.traces()
    rollouts = traces.rollouts
    left, right = st.columns([4, 1], vertical_alignment="bottom")
    with left:
        page.say(f"{rollouts['graph'].nunique():,} problems, {len(rollouts):,} rollouts", "title")
    if options := [name for name in groupings(traces) if name not in ("answer", "prompt")]:
        with right:
            by = address.select("Compare by", "by", options)
        with page.notes_after():
            _findings(study, by)
        columns = ["group", "rollouts", "graded", "accuracy", "unanswered", "truncated", "steps"]
        grid.table(grid.with_group_names(study.groups(by), by), "groups", columns=columns)
    else:
        page.say(
            "These rollouts differ in no property, so there are no groups to compare.", "quote"
        )
    mosaic.show(traces)
    problems = session.kept(study, "summary")
    st.subheader("The problems most worth opening")
    st.caption(
        "Those with mixed outcomes, models that disagree, changes of mind or a finding come first. Click one."
    )
    grid.table(
        problems,
        "problems",
        on_row=lambda row: address.go("Overview", graph=row["graph"]),
        columns=[name for name in _PROBLEM_COLUMNS if problems[name].notna().any()],
        rows=12,
    )
    page.report_download(study)


def _findings(study: Study, by: str) -> None:
    table = session.kept(study, "compare", by=by)
    graph_of = dict(study.traces().rollouts[["problem", "graph"]].to_numpy().tolist())
    for at, row in enumerate(to_rows(sentences.leading(table).head(_FINDINGS))):
        page.say(row["finding"], "finding")
        with st.expander(
            "Each problem's own effect, and examples", expanded=at == 0, type="compact"
        ):
            charts.show(
                effects_scene(row, by),
                f"effects-{at}",
                lambda mark: address.go("Overview", graph=graph_of[mark["problem"]]),
            )
            with st.container(horizontal=True):
                for number, (graph, ordinal) in enumerate(row["examples"], 1):
                    place = {"graph": graph, "rollout": ordinal}
                    st.button(
                        f"Read example {number}",
                        key=f"example-{at}-{number}",
                        on_click=links.to_item,
                        args=(row["level"], row["item"], row["text"]),
                        kwargs=place,
                    )
    page.say(sentences.difference_counts(table))
