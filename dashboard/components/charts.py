"""A scene on the page: its chart, its legend, its clicks and its downloads."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from cotgraph.dashboard.components import address, links, page
from cotgraph.plotting.flow_tables import Flow
from cotgraph.plotting.flows import Paint, flow_scene
from cotgraph.plotting.scene import Scene
from cotgraph.plotting.screen import chart_options, clicked

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAST_WIDTH = 200
"""Of a chart, between its margins."""


def show(scene: Scene, name: str, on_click: Callable[[page.Row], None] | None = None) -> None:
    """`on_click` gets what the clicked mark is about."""
    # A selection is an index, and must not outlive the data that it points into.
    key = f"{name}-{hashlib.sha256(repr(scene).encode()).hexdigest()[:12]}-{address.moves()}"

    def selected() -> None:
        for chosen in st.session_state[key].selection.selected:
            for at in chosen["data_indices"][:1]:
                about = clicked(scene, chosen["series_index"], chosen["data_type"], at)
                if on_click and about:
                    on_click(about)

    def figure() -> "Figure":
        from cotgraph.plotting.figures import draw

        return draw(scene)

    with st.container(key=f"chart-{name}", gap="xsmall"):
        page.say(scene.title, "heading")
        # Labels have their room in pixels, so on a narrow screen the chart scrolls.
        least = scene.margins[0] + scene.margins[2] + _LEAST_WIDTH
        st.html(f"<style>.st-key-scrolling-{name} > * {{min-width: {least:.0f}px}}</style>")
        with st.container(key=f"scrolling-{name}"):
            options = chart_options(scene)
            st.echarts_chart(options, height=scene.height, key=key, on_select=selected, alt=name)
        if scene.legend:
            page.legend(scene.legend)
        with st.container(horizontal=True, vertical_alignment="center", key=f"files-{name}"):
            page.say(" ".join(scene.notes))
            downloads(figure, name)


def downloads(figure: Callable[[], "Figure"], name: str) -> None:
    def file(kind: str) -> bytes:
        from cotgraph.plotting.figures import render

        return render(figure(), kind)

    for kind in ("svg", "png", "pdf"):
        page.download(kind.upper(), partial(file, kind), f"{name}.{kind}")


def flow(flow: Flow, paint: Paint, subject: str, name: str, **options: Any) -> None:
    """`options` are those of `flow_scene`."""
    show(flow_scene(flow, paint, subject, **options), name, partial(links.from_flow, flow, subject))


def side_by_side(
    parts: Mapping[str, Flow], paint: Callable[[Flow], Paint], traced: Sequence[int] = ()
) -> None:
    """Two named groups' parts of one flow."""
    for column, (group, part), side in zip(
        st.columns(2), parts.items(), ("first", "second"), strict=False
    ):
        with column:
            flow(part, paint(part), group, side, traced=traced, paired=True)
