"""Figures fit for a paper. Text stays text in SVG, and is never read as maths."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch

from cotgraph.analysis.flows import Flow
from cotgraph.data.arrays import Floats
from cotgraph.plotting import colours, layout
from cotgraph.text import printable

if TYPE_CHECKING:
    from cotgraph.prediction.evaluation import Evaluation

_LABELLED = 25
_drawing = threading.RLock()


@contextmanager
def _style() -> Iterator[None]:
    """Matplotlib's settings are global, so one thread draws at a time."""
    style: dict[Any, object] = {
        "svg.fonttype": "none",
        "svg.hashsalt": "cotgraph",
        "text.parse_math": False,
        "font.size": 9,
    }
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def render(figure: Figure, kind: str) -> bytes:
    """A figure as `svg` or `png`."""
    buffer = io.BytesIO()
    with _style():
        figure.savefig(buffer, format=kind, dpi=200, bbox_inches="tight")
    return buffer.getvalue()


def flow_figure(
    flow: Flow, fills: Sequence[str] | None = None, legend: Sequence[tuple[str, str]] = ()
) -> Figure:
    """Node size shows rollouts, and edge width moves. Without `fills`, colour shows accuracy."""
    rows = layout.in_rows(flow)
    with _style():
        figure = Figure(figsize=(7, 1.2 + 0.36 * len(flow.nodes)) if rows else (10, 7))
        axes = figure.add_subplot(xlim=(-0.12, 1.08), ylim=(1.06, -0.05))
        axes.set_axis_off()
        points = layout.place(flow)
        sizes = (25 + 300 * flow.nodes["share"].to_numpy()) / (1 if rows else 3)
        _draw_edges(axes, flow, points, np.sqrt(sizes) / 2 + 1)
        by_accuracy = [colours.ACCURACY.colour(value) for value in flow.nodes["accuracy"]]
        shades = fills or colours.with_answers(flow.nodes, by_accuracy)
        axes.scatter(points[:, 0], points[:, 1], sizes, shades, edgecolors="white", zorder=3)
        _draw_labels(axes, flow, points)
        if fills is None and flow.nodes["graded"].any():
            shading = ScalarMappable(
                cmap=LinearSegmentedColormap.from_list("", colours.ACCURACY.stops)
            )
            figure.colorbar(
                shading,
                axes.inset_axes((0, -0.02, 0.3, 0.015)),
                location="bottom",
                label="accuracy",
            )
        if legend:
            keys = [Patch(color=colour, label=printable(text)) for colour, text in legend]
            axes.legend(
                handles=keys, loc="upper right", bbox_to_anchor=(0.34, 0), frameon=False, fontsize=7
            )
        notes = ["Dashed: back edges."] * bool(rows and flow.edges["back"].any())
        notes += [f"Not shown: {text}." for text in flow.hidden]
        axes.text(0.36, -0.01, "\n".join(notes), transform=axes.transAxes, va="top", size=7)
    return figure


def _draw_edges(axes: Axes, flow: Flow, points: Floats, radii: Floats) -> None:
    rows, heaviest = layout.in_rows(flow), max(flow.edges["count"].max(), 1)
    for edge in flow.edges[flow.edges["count"] > 0].to_dict("records"):
        back, weight = edge["back"] and rows, edge["count"] / heaviest
        arrow = FancyArrowPatch(
            tuple(points[edge["source"]]),
            tuple(points[edge["target"]]),
            connectionstyle=f"arc3,rad={(-0.6 if back else 0.35) if rows else 0.1}",
            arrowstyle="-|>",
            mutation_scale=9 if rows else 5,
            shrinkA=radii[edge["source"]],
            shrinkB=radii[edge["target"]],
            linewidth=0.4 + 3.5 * weight,
            linestyle="--" if back else "-",
            color=colours.BACK_EDGE if back else colours.EDGE,
            alpha=0.35 + 0.5 * weight,
        )
        axes.add_patch(arrow)


def _draw_labels(axes: Axes, flow: Flow, points: Floats) -> None:
    rows = layout.in_rows(flow)
    texts, taken = layout.labels(flow, 80 if rows else 34), list[Floats]()
    for at in np.argsort(-flow.nodes["rollouts"].to_numpy(), kind="stable"):
        crowded = any((abs(points[at] - other) < (0.38, 0.035)).all() for other in taken)
        if rows or flow.nodes["kind"][at] != flow.level or not (crowded or len(taken) >= _LABELLED):
            taken.append(points[at])
            axes.annotate(
                f"{texts[at]} ({flow.nodes['rollouts'][at]})",
                tuple(points[at]),
                xytext=(13 if rows else 6, 0),
                textcoords="offset points",
                va="center",
                bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
            )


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
