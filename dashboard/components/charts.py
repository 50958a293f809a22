"""ECharts on the page: clicks, and tooltips in which text stays text."""

import hashlib
import html
import json
from collections.abc import Callable
from typing import Any, TypeAlias

import streamlit as st

from cotgraph.dashboard.components import address

Spec: TypeAlias = dict[str, Any]
OnClick: TypeAlias = Callable[[str, int, int], None]
"""Gets the kind of item (node, edge or main), its series and its index."""


def show(spec: Spec, name: str, height: int, on_click: OnClick | None = None) -> None:
    spec = {
        "animation": False,
        "tooltip": {"confine": True, "extraCssText": "max-width:420px;white-space:normal"},
        **spec,
    }
    # A selection is an index, and must not outlive the data that it points into.
    version = hashlib.sha256(json.dumps(spec, default=str).encode()).hexdigest()[:12]
    key = f"{name}-{version}-{address.moves()}"

    def clicked() -> None:
        for chosen in st.session_state[key].selection.selected:
            if on_click and chosen["data_indices"]:
                on_click(chosen["data_type"], chosen["series_index"], chosen["data_indices"][0])

    with st.container(key=f"chart-{name}"):
        st.echarts_chart(
            spec, height=height, key=key, on_select=clicked if on_click else "ignore", alt=name
        )


def tooltip(title: str, *lines: str) -> Spec:
    """A tooltip is HTML, in which braces begin a template."""
    escaped = [html.escape(line).replace("{", "&#123;") for line in (title, *lines) if line]
    return {"formatter": "<br>".join([f"<b>{escaped[0]}</b>", *escaped[1:]])}
