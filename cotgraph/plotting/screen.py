"""A scene as the options of an ECharts chart."""

import html
from collections.abc import Sequence
from typing import Any

from cotgraph.plotting.scene import LINE, Axis, Scene

_GROUND = {"color": "#1d1f24", "backgroundColor": "#f3f4f6e8", "padding": [1, 3]}
_CLICKABLE = {"coordinateSystem": "cartesian2d", "selectedMode": "single"}


def chart_options(scene: Scene) -> dict[str, Any]:
    """Series 0 holds the bars, and series 1 the dots and links, each in the scene's order."""
    hidden = {"type": "value", "show": False, "min": 0, "max": 1}
    x, y = map(_axis, scene.axes) if scene.axes else (hidden, hidden | {"inverse": True})
    zoom = [{"type": "inside", "filterMode": "none", f"{each}AxisIndex": 0} for each in "xy"]
    margins = dict(zip(("left", "top", "right", "bottom"), scene.margins, strict=True))
    return {
        "animation": False,
        "tooltip": {"confine": True, "extraCssText": "max-width:420px;white-space:normal"},
        "grid": {**margins, "outerBoundsMode": "none"},
        "xAxis": x,
        "yAxis": y,
        "series": [_bars(scene), _network(scene)],
    } | ({"dataZoom": zoom} if scene.crowded else {})


def _axis(axis: Axis) -> dict[str, Any]:
    if axis.rows:
        return {"type": "category", "inverse": True, "data": list(axis.rows)}
    ticks = (
        {"axisLabel": {"formatter": "percent"}}
        if axis.percent
        else {"minInterval": int(not axis.low)}
    )
    return {
        "type": "value",
        "min": axis.low,
        "max": axis.high,
        "name": axis.name,
        "nameLocation": "middle",
        **ticks,
    }


def _bars(scene: Scene) -> dict[str, Any]:
    label = {"position": "insideMiddle", "formatter": "{b}", "color": "#000"}
    data = [
        {
            "name": bar.label,
            "coords": [bar.start, bar.end],
            "lineStyle": {"color": bar.colour, "width": bar.width, "opacity": 1},
            "label": {"show": bool(bar.label)},
            "tooltip": _tooltip(bar.tip),
        }
        for bar in scene.bars
    ]
    return {"type": "lines", "progressive": 0, "label": label, "data": data, **_CLICKABLE}


def _network(scene: Scene) -> dict[str, Any]:
    label = {"position": "right", "fontSize": 13, "lineHeight": LINE}
    return {
        "type": "graph",
        "data": [
            {
                "id": f"dot {at}",
                "name": dot.label,
                "value": [dot.x, dot.y],
                "symbol": "roundRect" if dot.square else "circle",
                "symbolSize": dot.size,
                "itemStyle": {"color": dot.colour, "opacity": dot.opacity},
                "label": {"show": bool(dot.label)},
                "tooltip": _tooltip(dot.tip),
            }
            for at, dot in enumerate(scene.dots)
        ],
        "links": [
            {
                "source": link.source,
                "target": link.target,
                "lineStyle": {
                    "width": link.width,
                    "color": link.colour,
                    "opacity": link.opacity,
                    "curveness": link.bend,
                    "type": "dashed" if link.dashed else "solid",
                },
                "tooltip": _tooltip(link.tip),
            }
            for link in scene.links
        ],
        "edgeSymbol": ["none", "arrow"],
        "edgeSymbolSize": [0, 5 if scene.crowded else 9],
        "label": label | (_GROUND if scene.crowded else {}),
        "emphasis": {"focus": "adjacency" if scene.links else "none"},
        "blur": {"itemStyle": {"opacity": 0.35}, "label": {"opacity": 0.35}},
        **_CLICKABLE,
    }


def _tooltip(lines: Sequence[str]) -> dict[str, str]:
    """A tooltip is HTML, in which braces begin a template."""
    title, *rest = (html.escape(line).replace("{", "&#123;") for line in lines)
    return {"formatter": "<br>".join([f"<b>{title}</b>", *filter(None, rest)])}
