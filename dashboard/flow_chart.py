"""A flow as a picture that can be clicked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd
import streamlit as st

from cotgraph.analysis.flows import Flow
from cotgraph.dashboard import charts, links, page
from cotgraph.dashboard.charts import Spec
from cotgraph.drawing import colours, layout
from cotgraph.structure import Traces
from cotgraph.text import shorten

ROW_HEIGHT = 36
_LABELLED = 40


@dataclass(frozen=True)
class Paint:
    """A colour for each node, what the colours mean, and perhaps a colour and a line for each edge."""

    fills: Sequence[str]
    legend: Sequence[tuple[str, str]]
    remarks: Sequence[str] | None = None
    strokes: Sequence[str] | None = None


def by_scale(
    flow: Flow, values: "pd.Series[float]", scale: colours.Scale, low: str, high: str
) -> Paint:
    fills = colours.with_answers(flow.nodes, [scale.colour(value) for value in values])
    return Paint(fills, [(scale.stops[0], low), (scale.stops[-1], high)])


def by_accuracy(flow: Flow) -> Paint:
    if not flow.nodes["graded"].any():
        return Paint([colours.NEUTRAL] * len(flow.nodes), [])
    return by_scale(
        flow, flow.nodes["accuracy"], colours.ACCURACY, "its rollouts end wrong", "end right"
    )


def by_identity(flow: Flow, traces: Traces) -> Paint:
    """A theme or a strategy in its own colour; a cluster in its theme's."""
    if flow.level == "cluster":
        indices = flow.nodes["theme"].fillna(-1).astype(int).tolist()
        names = [
            (colours.category(at), shorten(name, 50))
            for at, name in enumerate(traces.names("theme"))
            if at in indices
        ]
    else:
        indices, names = (
            pd.Index(traces.ids(flow.level)).get_indexer(pd.Index(flow.nodes["id"])).tolist(),
            [],
        )
    return Paint(colours.with_answers(flow.nodes, [colours.category(at) for at in indices]), names)


def by_difference(flow: Flow, first: Flow, second: Flow, names: Sequence[str]) -> Paint:
    scale = colours.DIFFERENCE
    shares = zip(first.nodes["share"], second.nodes["share"], strict=True)
    return Paint(
        [scale.colour(value) for value in first.nodes["share"] - second.nodes["share"]],
        [
            (scale.stops[-1], f"more in {shorten(names[0], 40)}"),
            (scale.stops[0], f"more in {shorten(names[1], 40)}"),
        ],
        [f"{a:.0%} against {b:.0%}" for a, b in shares],
        [scale.colour(value) for value in first.edges["share"] - second.edges["share"]],
    )


def draw(
    flow: Flow,
    paint: Paint,
    name: str,
    *,
    narrow: bool = False,
    traced: Sequence[int] = (),
    on_edge: Callable[[page.Row, page.Row], None] | None = None,
) -> None:
    """Node size shows the share of rollouts, and edge width the moves for each rollout."""
    rows = layout.in_rows(flow)
    nodes = flow.nodes.to_dict("records")
    edges = flow.edges[flow.edges["count"] > 0]
    drawn = [*_edges(flow, edges, paint, faint=bool(traced)), *_traces(flow, traced)]

    def clicked(kind: str, series: int, index: int) -> None:
        if kind != "edge":
            links.to_node(nodes[index])
        elif on_edge:
            on_edge(nodes[drawn[index]["source"]], nodes[drawn[index]["target"]])

    spec = network(_nodes(flow, paint, 44 if narrow else 85 if rows else 42), drawn, in_rows=rows)
    charts.show(spec, name, 50 + ROW_HEIGHT * len(nodes) if rows else 680, clicked)
    back = [(colours.BACK_EDGE, "back edge (dashed)")] * bool(
        rows and not paint.strokes and edges["back"].any()
    )
    page.legend(
        [
            *paint.legend,
            *back,
            *((colours.category(at), f"rollout {r}") for at, r in enumerate(traced)),
        ]
    )
    _downloads(flow, paint, name)


def network(nodes: list[Spec], edges: list[Spec], *, in_rows: bool, **style: object) -> Spec:
    """Nodes at the points in their `value`. One in rows leaves room for labels; another can zoom."""
    series = {
        "type": "graph",
        "coordinateSystem": "cartesian2d",
        "selectedMode": "single",
        "data": nodes,
        "links": edges,
        "edgeSymbol": ["none", "arrow"],
        "edgeSymbolSize": [0, 9 if in_rows else 5],
        "emphasis": {"focus": "adjacency", "label": {"show": True}},
        "label": _label_style(),
        "labelLayout": {"hideOverlap": not in_rows},
        **style,
    }
    axis = {"type": "value", "show": False, "min": 0, "max": 1}
    zoom = [
        {"type": "inside", "filterMode": "none", each: 0} for each in ("xAxisIndex", "yAxisIndex")
    ]
    return {
        "grid": {
            "left": 45,
            "right": "52%" if in_rows else 230,
            "top": 22,
            "bottom": 28,
            "outerBoundsMode": "none",
        },
        "xAxis": axis,
        "yAxis": {**axis, "inverse": True},
        "series": [series],
        **({} if in_rows else {"dataZoom": zoom}),
    }


def hidden(flow: Flow) -> None:
    if flow.hidden:
        page.say(f"Not shown: {'; '.join(flow.hidden)}.")


def _downloads(flow: Flow, paint: Paint, name: str) -> None:
    def picture(kind: str) -> bytes:
        from cotgraph.drawing.figures import flow_figure, render

        return render(flow_figure(flow, paint.fills, paint.legend), kind)

    with st.container(horizontal=True):
        page.download("SVG", lambda: picture("svg"), f"{name}.svg")
        page.download("PNG", lambda: picture("png"), f"{name}.png")


def _label_style() -> Spec:
    ink, paper = ("#f0f2f6", "#0e1117d9") if charts.is_dark() else ("#262730", "#ffffffd9")
    return {
        "show": True,
        "position": "right",
        "color": ink,
        "backgroundColor": paper,
        "padding": [2, 3],
        "fontSize": 12.5,
        "textBorderWidth": 0,
    }


def _nodes(flow: Flow, paint: Paint, width: int) -> list[Spec]:
    rows, points, labels = layout.in_rows(flow), layout.place(flow), layout.labels(flow, width)
    labelled = set(flow.nodes["rollouts"].nlargest(_LABELLED).index)
    found = []
    for at, node in enumerate(flow.nodes.to_dict("records")):
        inner = node["kind"] == flow.level
        outcome = (
            f"{node['accuracy']:.0%} of {node['graded']:,} graded are right"
            if node["graded"] and inner
            else ""
        )
        found.append(
            {
                "id": f"node {at}",
                "name": f"{labels[at]}  ({node['rollouts']:,})" if rows else labels[at],
                "value": points[at].round(5).tolist(),
                "symbol": "circle" if inner else "roundRect",
                "symbolSize": round((8 if rows else 4) + 22 * node["share"] ** 0.5, 1),
                "itemStyle": {"color": paint.fills[at], "opacity": 1 if node["rollouts"] else 0.25},
                "label": {"show": rows or at in labelled or not inner},
                "tooltip": charts.tooltip(
                    shorten(node["text"], 400),
                    f"{node['rollouts']:,} rollouts ({node['share']:.0%})",
                    outcome,
                    paint.remarks[at] if paint.remarks else "",
                ),
            }
        )
    return found


def _edges(flow: Flow, edges: pd.DataFrame, paint: Paint, *, faint: bool) -> list[Spec]:
    rows, labels = layout.in_rows(flow), layout.labels(flow, 60)
    weights = np.minimum(edges["count"] / max(flow.members.sum(), 1), 1)
    found = []
    for (at, edge), weight in zip(edges.to_dict("index").items(), weights, strict=True):
        back = edge["back"] and rows
        plain = colours.BACK_EDGE if back else colours.EDGE
        found.append(
            {
                "source": edge["source"],
                "target": edge["target"],
                "lineStyle": {
                    "width": round((1.2 if rows else 0.5) + 8 * weight, 2),
                    "color": paint.strokes[cast(int, at)] if paint.strokes else plain,
                    "type": "dashed" if back else "solid",
                    "opacity": 0.1
                    if faint
                    else round(min(0.9, (0.4 if rows else 0.2) + weight), 2),
                    "curveness": (0.55 if back else -0.28) if rows else 0.1,
                },
                "tooltip": charts.tooltip(
                    f"{labels[edge['source']]} → {labels[edge['target']]}",
                    f"{edge['count']:,} times, in {edge['rollouts']:,} rollouts",
                ),
            }
        )
    return found


def _traces(flow: Flow, ordinals: Sequence[int]) -> list[Spec]:
    return [
        {
            "source": source,
            "target": target,
            "lineStyle": {
                "color": colours.category(at),
                "width": 2.5,
                "opacity": 0.9,
                "curveness": -0.2 - 0.07 * at,
            },
            "tooltip": charts.tooltip(f"Rollout {ordinal}"),
        }
        for at, ordinal in enumerate(ordinals)
        if flow.members[ordinal]
        for source, target in dict.fromkeys(pairwise(flow.ways[ordinal].tolist()))
        if source != target
    ]
