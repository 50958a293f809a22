"""A scene as a Matplotlib figure. Text stays text in SVG, and is never read as maths."""

import io
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import PercentFormatter

from cotgraph.plotting import colours
from cotgraph.plotting.mosaic import Mosaic
from cotgraph.plotting.scene import CHARACTER, LINE, Key, Link, Scene
from cotgraph.text import printable

if TYPE_CHECKING:
    from cotgraph.prediction.evaluation import Evaluation

_MOST_MARKERS = 40
_POINT = 0.72
"""A pixel of a scene, in points."""
_drawing = threading.RLock()


@contextmanager
def _style() -> Iterator[None]:
    """Matplotlib's settings are global, so one thread draws at a time."""
    style: dict[Any, object] = {
        "svg.fonttype": "none",
        "svg.hashsalt": "cotgraph",
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "font.size": 8.5,
    }
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def render(figure: Figure, kind: str) -> bytes:
    """A figure as `svg`, `png` or `pdf`."""
    buffer = io.BytesIO()
    with _style():
        figure.savefig(buffer, format=kind, dpi=200, bbox_inches="tight")
    return buffer.getvalue()


def draw(scene: Scene) -> Figure:
    """The scene, with its title above it and its legend and notes below."""
    fit = int((scene.width - 20) / CHARACTER)
    title = textwrap.wrap(printable(scene.title), int(fit / 1.3))
    notes = [line for note in scene.notes for line in textwrap.wrap(printable(note), fit)]
    columns = max(fit // max((len(key.text) + 9 for key in scene.legend), default=fit), 1)
    below = 10 + LINE * len(notes) + 19 * -(-len(scene.legend) // columns)
    height = 15 + 20 * len(title) + scene.height + below
    left, top, right, bottom = scene.margins
    box = np.array([left, below + bottom, scene.width - left - right, scene.height - top - bottom])
    with _style():
        figure = Figure(figsize=(scene.width / 100, height / 100))
        axes = figure.add_axes(tuple(box / ([scene.width, height] * 2)), xlim=(0, 1), ylim=(1, 0))
        _draw_axes(axes, scene)
        _draw_marks(axes, scene)
        figure.text(0.01, 1 - 8 / height, "\n".join(title), va="top", size=10, weight="bold")
        figure.text(0.01, 5 / height, "\n".join(notes), color="#444")
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, (below + 8) / height)}
        figure.legend(handles=list(map(_key, scene.legend)), ncols=columns, frameon=False, **place)
    return figure


def draw_panels(scenes: Sequence[Scene]) -> Figure:
    """Scenes with axes, two abreast, with the legend of the first."""
    across = min(len(scenes), 2)
    down = -(-len(scenes) // across)
    with _style():
        figure = Figure(figsize=(4.6 * across, 2.3 * down + 0.5), layout="constrained")
        for at, scene in enumerate(scenes, 1):
            axes = figure.add_subplot(down, across, at)
            _draw_axes(axes, scene)
            _draw_marks(axes, scene)
            axes.set_title(
                textwrap.fill(scene.title, 52), size=9, loc="left", weight="bold", pad=13
            )
        notes = " ".join(dict.fromkeys(note for scene in scenes for note in scene.notes))
        if keys := list(map(_key, scenes[0].legend)):
            figure.legend(handles=keys, loc="outside upper left", ncols=4, frameon=False)
        figure.supxlabel(notes, size=8, color="#444", x=0.01, ha="left")
    return figure


def draw_mosaic(mosaic: Mosaic) -> Figure:
    count = len(mosaic.panels)
    across = count if count < 5 else 3
    down = -(-count // across)
    columns = max(130 // max(len(key.text) + 9 for key in mosaic.legend), 1)
    with _style():
        below = 0.19 * -(-len(mosaic.legend) // columns)
        figure = Figure(figsize=(9.6, 1.6 + 3 * down + below), layout="constrained")
        heights = [1 + 3 * down, 0.6 + below]
        pictures, foot = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
        grid = pictures.add_gridspec(2 * down, across, height_ratios=[1, 4] * down)
        for at, panel in enumerate(mosaic.panels):
            top, rows = (
                pictures.add_subplot(grid[2 * (at // across) + part, at % across])
                for part in (0, 1)
            )
            for axes, cells in ((top, panel.shares), (rows, panel.cells)):
                axes.imshow(
                    mosaic.image(cells), aspect="auto", extent=(0, 1, 0, 1), interpolation="none"
                )
            top.set(xticks=[], yticks=[0, 1], yticklabels=["0", "100%"])
            top.set_title(textwrap.fill(printable(panel.title), 120 // across), size=9, loc="left")
            rows.set(yticks=[], xlabel="position in the reasoning", ylabel="a row for each rollout")
            rows.xaxis.set_major_formatter(PercentFormatter(1))
        figure.suptitle(printable(mosaic.title), x=0.01, ha="left", size=10, weight="bold")
        foot.legend(
            handles=list(map(_key, mosaic.legend)), ncols=columns, frameon=False, loc="upper left"
        )
        foot.text(0.01, 0.02, textwrap.fill(" ".join(mosaic.notes), 150), color="#444")
    return figure


def _key(key: Key) -> Line2D:
    line = {"linewidth": key.width * _POINT, "linestyle": "--" if key.dashed else "-"}
    looks: dict[str, Any] = line if key.width else {"marker": "o", "linestyle": ""}
    return Line2D([], [], color=key.colour, label=printable(key.text), **looks)


def _draw_axes(axes: Axes, scene: Scene) -> None:
    if not scene.axes:
        axes.set_axis_off()
        return
    x, y = scene.axes
    axes.set(xlim=(x.low, x.high), xlabel=x.name, ylim=(y.low, y.high), ylabel=y.name)
    axes.spines[["top", "right"]].set_visible(False)
    for side, axis in ((axes.xaxis, x), (axes.yaxis, y)):
        if axis.percent:
            side.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    if x.ticks:
        axes.set_xticks(*zip(*x.ticks, strict=True))
    if y.rows:
        axes.set(yticks=range(len(y.rows)), yticklabels=y.rows, ylim=(len(y.rows) - 0.5, -0.5))


def _draw_marks(axes: Axes, scene: Scene) -> None:
    """In an SVG file, each mark is a group whose id says what it is."""
    for at, stretch in enumerate(scene.stretches):
        axes.axvspan(
            stretch.start, stretch.end, color=colours.NEUTRAL, alpha=0.22, lw=0, gid=f"stretch-{at}"
        )
        middle = (stretch.start + stretch.end) / 2
        axes.text(middle, 1.01, stretch.label, ha="center", transform=axes.get_xaxis_transform())
    for at, curve in enumerate(scene.curves):
        axes.fill_between(curve.xs, curve.lows, curve.highs, color=curve.colour, alpha=0.2, lw=0)
        marker = "o" if len(curve.xs) <= _MOST_MARKERS else ""
        axes.plot(
            curve.xs,
            curve.ys,
            marker=marker,
            ms=3,
            color=curve.colour,
            clip_on=False,
            gid=f"curve-{at}",
        )
    for at, bar in enumerate(scene.bars):
        ends = np.array([bar.start, bar.end])
        width = bar.width * _POINT
        axes.plot(*ends.T, color=bar.colour, lw=width, solid_capstyle="butt", gid=f"bar-{at}")
        axes.annotate(bar.label, ends.mean(axis=0), ha="center", va="center")
    ground = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}
    for at, link in enumerate(scene.links):
        source = scene.dots[link.source]
        target = scene.dots[link.target]
        arrow = FancyArrowPatch(
            (source.x, source.y),
            (target.x, target.y),
            connectionstyle=f"arc3,rad={-link.bend}",
            arrowstyle="-|>",
            mutation_scale=5 if scene.crowded else 9,
            shrinkA=source.size * _POINT / 2,
            shrinkB=target.size * _POINT / 2,
            linewidth=link.width * _POINT,
            linestyle="--" if link.dashed else "-",
            color=to_rgba(link.colour, link.opacity),
            clip_on=False,
            gid=f"link-{at}-from-{link.source}-to-{link.target}",
        )
        axes.add_artist(arrow)
        if link.label:
            middle_of_link = _middle(axes, scene, link)
            axes.annotate(
                link.label,
                middle_of_link,
                ha="center",
                va="center",
                bbox=ground,
                annotation_clip=False,
            )
    for at, dot in enumerate(scene.dots):
        shape = "s" if dot.square else "o"
        size = dot.size * _POINT
        looks: dict[str, Any] = {"color": dot.colour, "alpha": dot.opacity, "clip_on": False}
        axes.plot(dot.x, dot.y, shape, ms=size, mew=0, gid=f"dot-{at}", **looks)
        beside: dict[str, Any] = {"textcoords": "offset points", "va": "center", "bbox": ground}
        if dot.label:
            axes.annotate(dot.label, (dot.x, dot.y), (size / 2 + 4, 0), gid=f"label-{at}", **beside)


def _middle(axes: Axes, scene: Scene, link: Link) -> tuple[float, float]:
    """The middle of a quadratic curve lies half way to its control point."""
    start, end = axes.transData.transform([scene.dots[at][:2] for at in (link.source, link.target)])
    across, up = end - start
    x, y = axes.transData.inverted().transform(
        (start + end + link.bend * np.array([-up, across])) / 2
    )
    return x, y


def evaluation_figure(evaluation: "Evaluation") -> Figure:
    """Each method's score with its interval, and the calibration of the best three."""
    scores = evaluation.scores
    with _style():
        figure = Figure(figsize=(9, max(3.6, 0.3 * len(scores))), layout="constrained")
        left, right = figure.subplots(1, 2)
        left.hlines(scores["method"], scores["low"], scores["high"], color=colours.EDGE)
        left.plot(scores["score"], scores["method"], "o", color=colours.RIGHT)
        left.invert_yaxis()
        left.set_xlabel(f"{evaluation.measure} with 95% interval (lower is better)")
        right.plot([0, 1], [0, 1], ":", color=colours.NEUTRAL)
        for at, method in enumerate(scores["method"][:3]):
            bands = evaluation.calibration[evaluation.calibration["method"] == method]
            right.plot(
                bands["predicted"],
                bands["observed"],
                "os^"[at] + "-",
                color=colours.category(at),
                label=method,
            )
        right.set(xlabel="predicted", ylabel="observed", aspect="equal")
        right.legend(frameon=False)
    return figure
