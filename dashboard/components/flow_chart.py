"""A flow as a picture that can be clicked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import pandas as pd
import streamlit as st

from cotgraph.analysis.flows import Flow
from cotgraph.dashboard.components import charts, choosers, links, page
from cotgraph.dashboard.components.charts import Spec
from cotgraph.data.arrays import Traces
from cotgraph.plotting import colours, layout
from cotgraph.text import percent, shorten

ROW_HEIGHT = 36
_LABELLED = 24
_PLATE = {"color": "#1d1f24", "backgroundColor": "#f3f4f6e8", "padding": [2, 4], "borderRadius": 3}
"""A label among nodes and edges needs a ground of its own."""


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
    return by_scale(
        flow, flow.nodes["accuracy"], colours.ACCURACY, "its rollouts end wrong", "end right"
    )


def by_outcome(flow: Flow, traces: Traces) -> Paint:
    """By accuracy, unless that would give every node one colour."""
    return (
        by_accuracy(flow) if "correct" in choosers.groupings(traces) else by_identity(flow, traces)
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
        [f"{percent(a)} against {percent(b)}" for a, b in shares],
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
    """Node size shows the share of rollouts, and so does edge width."""
    rows = layout.in_rows(flow)
    nodes = flow.nodes.to_dict("records")
    edges = flow.edges[flow.edges["count"] > 0]
    # Two pictures side by side keep one scale.
    heaviest = 1.0 if narrow else edges["share"].max()
    drawn = [*_edges(flow, edges, paint, heaviest, faint=bool(traced)), *_traces(flow, traced)]

    def clicked(kind: str, series: int, index: int) -> None:
        if kind != "edge":
            links.to_node(nodes[index])
        elif on_edge:
            on_edge(nodes[drawn[index]["source"]], nodes[drawn[index]["target"]])

    width = 44 if narrow or not rows else 80
    spec = network(_nodes(flow, paint, width), drawn, in_rows=rows, label_room=90 + 6 * width)
    charts.show(spec, name, 50 + ROW_HEIGHT * len(nodes) if rows else 680, clicked)
    back = bool(rows and not paint.strokes and edges["back"].any())
    with st.container(horizontal=True, vertical_alignment="center"):
        page.legend(
            [
                *paint.legend,
                *[(colours.BACK_EDGE, "back edge (dashed)")] * back,
                *((colours.category(at), f"rollout {each}") for at, each in enumerate(traced)),
            ]
        )
        _downloads(flow, paint, name)


def side_by_side(
    names: Sequence[str],
    parts: Sequence[Flow],
    paint: Callable[[Flow], Paint],
    traced: Sequence[int] = (),
) -> None:
    """Two groups' parts of one flow."""
    for column, name, part, side in zip(
        st.columns(2), names, parts, ("first", "second"), strict=True
    ):
        with column:
            page.say(shorten(name, 60), "title")
            draw(part, paint(part), side, narrow=True, traced=traced, on_edge=links.to_edge)


def network(
    nodes: list[Spec], edges: list[Spec], *, in_rows: bool, label_room: int = 0, **style: object
) -> Spec:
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
        "label": {"show": True, "position": "right", "fontSize": 13} | ({} if in_rows else _PLATE),
        "blur": {"itemStyle": {"opacity": 0.35}, "label": {"opacity": 0.35}},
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
            "right": label_room if in_rows else 240,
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
        from cotgraph.plotting.figures import flow_figure, render

        return render(flow_figure(flow, paint.fills, paint.legend), kind)

    page.download("SVG", lambda: picture("svg"), f"{name}.svg")
    page.download("PNG", lambda: picture("png"), f"{name}.png")


def _nodes(flow: Flow, paint: Paint, width: int) -> list[Spec]:
    rows, points, labels = layout.in_rows(flow), layout.place(flow), layout.labels(flow, width)
    remarks = paint.remarks or [f"{count:,}" for count in flow.nodes["rollouts"]]
    labelled = set(flow.nodes["rollouts"].nlargest(_LABELLED).index)
    found = []
    for at, node in enumerate(flow.nodes.to_dict("records")):
        inner = node["kind"] == flow.level
        outcome = (
            f"{percent(node['accuracy'])} of {node['graded']:,} graded are right"
            if node["graded"] and inner
            else ""
        )
        found.append(
            {
                "id": f"node {at}",
                "name": f"{labels[at]}  ({remarks[at]})" if rows else labels[at],
                "value": points[at].round(5).tolist(),
                "symbol": "circle" if inner else "roundRect",
                "symbolSize": round((8 + 22 * node["share"] ** 0.5) * (1 if rows else 0.65), 1),
                "itemStyle": {"color": paint.fills[at], "opacity": 1 if node["rollouts"] else 0.25},
                "label": {"show": rows or at in labelled or not inner},
                "tooltip": charts.tooltip(
                    shorten(node["text"], 400),
                    f"{node['rollouts']:,} rollouts ({percent(node['share'])})",
                    outcome,
                    paint.remarks[at] if paint.remarks else "",
                ),
            }
        )
    return found


def _edges(
    flow: Flow, edges: pd.DataFrame, paint: Paint, heaviest: float, *, faint: bool
) -> list[Spec]:
    rows, labels = layout.in_rows(flow), layout.labels(flow, 60)
    weights = ((edges["share"] / heaviest) ** 0.8).tolist()
    found = []
    for (at, edge), weight in zip(edges.to_dict("index").items(), weights, strict=True):
        back = edge["back"] and rows
        plain = colours.BACK_EDGE if back else colours.EDGE
        found.append(
            {
                "source": edge["source"],
                "target": edge["target"],
                "lineStyle": {
                    "width": round((0.8 if rows else 0.5) + (3.5 if back else 6) * weight, 2),
                    "color": paint.strokes[cast(int, at)] if paint.strokes else plain,
                    "type": "dashed" if back else "solid",
                    "opacity": 0.1 if faint else round(min(0.9, 0.3 + 0.6 * weight), 2),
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
