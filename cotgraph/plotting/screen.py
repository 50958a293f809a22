"""A scene as the options of an ECharts chart, and the mark that a click on that chart means."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

from cotgraph.plotting import colours
from cotgraph.plotting.scene import LINE, Axis, Curve, Scene, Stretch

_GROUND = {"color": "#1d1f24", "backgroundColor": "#f3f4f6e8", "padding": [1, 3]}
_CLICKABLE = {"coordinateSystem": "cartesian2d", "selectedMode": "single"}
_HIDDEN = {"type": "value", "show": False, "min": 0, "max": 1}
_MOST_MARKERS = 40

About = Mapping[str, Any] | None


def chart_options(scene: Scene) -> dict[str, Any]:
    """The series are the bars, the dots with their links, and then two for each curve and stretch."""
    x_axes = [_HIDDEN]
    y_axes = [_HIDDEN | {"inverse": True}]
    if scene.axes:
        x, y = scene.axes
        x_axes = [_axis(x) | {"show": False}, _named_places(x)] if x.ticks else [_axis(x)]
        y_axes = [_axis(y), {"type": "category", "data": [""], "show": False}]
    series = [_bars(scene), _network(scene)]
    for curve in scene.curves:
        series += _band_and_line(curve)
    for at, stretch in enumerate(scene.stretches):
        series += _offset_and_shade(stretch, f"stretch {at}")
    margins = dict(zip(("left", "top", "right", "bottom"), scene.margins, strict=True))
    options = {
        "animation": False,
        "tooltip": {"confine": True, "extraCssText": "max-width:420px;white-space:normal"},
        "grid": {**margins, "outerBoundsMode": "none"},
        "xAxis": x_axes,
        "yAxis": y_axes,
        "series": series,
    }
    if scene.crowded:
        options["dataZoom"] = [
            {"type": "inside", "filterMode": "none", f"{each}AxisIndex": 0} for each in "xy"
        ]
    return options


def clicked(scene: Scene, series: int, data_type: str | None, index: int) -> About:
    """What the mark at an index of a series of `chart_options` is about."""
    network = scene.links if data_type == "edge" else scene.dots
    abouts: list[Sequence[About]] = [
        [bar.about for bar in scene.bars],
        [mark.about for mark in network],
    ]
    for curve in scene.curves:
        abouts += [(), curve.abouts]
    for stretch in scene.stretches:
        abouts += [(), [stretch.about]]
    return abouts[series][index] if index < len(abouts[series]) else None


def _axis(axis: Axis) -> dict[str, Any]:
    if axis.rows:
        return {"type": "category", "inverse": True, "data": list(axis.rows)}
    options = {
        "type": "value",
        "min": axis.low,
        "max": axis.high,
        "name": axis.name,
        "nameLocation": "middle",
    }
    if axis.percent:
        return options | {"axisLabel": {"formatter": "percent", "hideOverlap": True}}
    is_counted = axis.low >= 0 and axis.high - axis.low > 2
    return options | {"minInterval": int(is_counted), "axisLabel": {"hideOverlap": True}}


def _named_places(axis: Axis) -> dict[str, Any]:
    names = dict(axis.ticks)
    return {
        "type": "category",
        "position": "bottom",
        "boundaryGap": False,
        "data": [names.get(place, "") for place in range(int(axis.low), int(axis.high) + 1)],
        "axisLabel": {"interval": 0},
        "name": axis.name,
        "nameLocation": "middle",
    }


def _cursor(about: object) -> str:
    return "pointer" if about else "default"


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


def _band_and_line(curve: Curve) -> list[dict[str, Any]]:
    """The band is the area under a line that goes out along its top and comes back along its foot."""
    top = list(zip(curve.xs, curve.highs, strict=True))
    foot = list(zip(curve.xs, curve.lows, strict=True))
    band = {
        "type": "line",
        "data": top + foot[::-1],
        "silent": True,
        "showSymbol": False,
        "lineStyle": {"width": 0},
        "areaStyle": {"color": curve.colour, "opacity": 0.2},
    }
    line = {
        "type": "line",
        "data": [
            {"value": [x, y], "tooltip": _tooltip(tip)}
            for x, y, tip in zip(curve.xs, curve.ys, curve.tips, strict=True)
        ],
        "symbol": "circle",
        "symbolSize": 8 if len(curve.xs) <= _MOST_MARKERS else 3,
        "showAllSymbol": True,
        "color": curve.colour,
        "cursor": _cursor(any(curve.abouts)),
        **_CLICKABLE,
    }
    return [band, line]


def _offset_and_shade(stretch: Stretch, stack: str) -> list[dict[str, Any]]:
    """ECharts reports no click on a marked area. So this is a bar as high as the chart, on an unseen one."""
    bar = {"type": "bar", "yAxisIndex": 1, "stack": stack, "barWidth": "100%", "barGap": "-100%"}
    offset = bar | {"data": [stretch.start], "silent": True, "color": "transparent"}
    shade = bar | {
        "data": [{"value": stretch.end - stretch.start, "name": stretch.label}],
        "stackStrategy": "all",
        "barMinHeight": 6,
        "itemStyle": {
            "color": f"{colours.NEUTRAL}40",
            "borderColor": colours.NEUTRAL,
            "borderWidth": 0.7,
        },
        "label": {
            "show": True,
            "position": "top",
            "formatter": "{b}",
            "fontWeight": "bold",
            "color": colours.EDGE,
        },
        "tooltip": _tooltip(stretch.tip),
        "cursor": _cursor(stretch.about),
        "z": 1,
        **_CLICKABLE,
    }
    return [offset, shade]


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
                "label": {"show": bool(link.label), "formatter": link.label},
                "tooltip": _tooltip(link.tip),
            }
            for link in scene.links
        ],
        "edgeSymbol": ["none", "arrow"],
        "edgeSymbolSize": [0, 5 if scene.crowded else 9],
        "edgeLabel": {"position": "insideMiddle", "fontWeight": "bold", **_GROUND},
        "label": label | (_GROUND if scene.crowded else {}),
        "emphasis": {"focus": "adjacency" if scene.links else "none"},
        "blur": {"itemStyle": {"opacity": 0.35}, "label": {"opacity": 0.35}},
        **_CLICKABLE,
    }


def _tooltip(lines: Sequence[str]) -> dict[str, str]:
    """A tooltip is HTML, in which braces begin a template."""
    title, *rest = (html.escape(line).replace("{", "&#123;") for line in lines)
    return {"formatter": "<br>".join([f"<b>{title}</b>", *filter(None, rest)])}
