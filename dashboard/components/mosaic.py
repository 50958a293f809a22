"""The picture of every rollout. A click opens that rollout at that step."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from cotgraph.dashboard.components import address, charts, links, page
from cotgraph.data.arrays import Traces
from cotgraph.data.tables import to_rows
from cotgraph.findings.groups import groupings, main_grouping
from cotgraph.plotting.mosaic import Mosaic, colourings, make_mosaic, step_at
from cotgraph.report.parts import part

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCRIPT = """
export default function ({data, parentElement, setTriggerValue}) {
    const holder = parentElement.querySelector("div")
    holder.innerHTML = data
    for (const image of holder.querySelectorAll("[data-panel]")) {
        image.style.cursor = "pointer"
        image.onclick = ({offsetX, offsetY}) => setTriggerValue("click", [
            Number(image.dataset.panel), offsetX / image.clientWidth, offsetY / image.clientHeight
        ])
    }
}"""


def show(traces: Traces) -> None:
    left, middle, right = st.columns([3, 1, 1], vertical_alignment="bottom")
    with middle:
        colouring = address.select("Colour by", "colour", colourings(traces))
    with right:
        options = {"-": "nothing"} | {name: name for name in groupings(traces)}
        by = address.select("Split by", "split", options, main_grouping(traces))
    mosaic = make_mosaic(traces, colouring, None if by == "-" else by)
    with left:
        page.say(mosaic.title, "title")
    key = f"mosaic-{address.moves()}"

    def clicked() -> None:
        if click := st.session_state[key].click:
            panel, x, y = click
            rows = mosaic.panels[panel].rows
            [row] = to_rows(traces.rollouts.iloc[[rows[min(int(y * len(rows)), len(rows) - 1)]]])
            links.to_rollout(row | {"index": step_at(row["steps"], x)}, colouring)

    picture = st.components.v2.component(
        "mosaic", html="<div></div>", js=_SCRIPT, isolate_styles=False
    )
    picture(data=part("mosaic", mosaic), key=key, on_click_change=clicked)
    page.legend(mosaic.legend)
    with st.container(horizontal=True, vertical_alignment="center", key="files-rollouts"):
        page.say(" ".join([*mosaic.notes, "Click a row to read it there."]))
        charts.downloads(partial(_figure, mosaic), "rollouts")


def _figure(mosaic: Mosaic) -> "Figure":
    from cotgraph.plotting.figures import draw_mosaic

    return draw_mosaic(mosaic)
