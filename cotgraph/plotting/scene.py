"""A picture as plain data. The renderers decide nothing, so a file shows what the screen does.

Places are in the units of the axes, and sizes in pixels. A mark's `tip` is its tooltip, a title
and then lines, and `about` is what a click on it reports.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cotgraph.plotting.colours import EDGE

CHARACTER = 6.6
"""The width of a label's average character."""
LINE = 15


class Dot(NamedTuple):
    x: float
    y: float
    size: float
    colour: str
    tip: Sequence[str]
    label: str = ""
    square: bool = False
    opacity: float = 1
    about: Mapping[str, Any] | None = None


class Link(NamedTuple):
    """An arrow between two dots, which it names by their indices."""

    source: int
    target: int
    tip: Sequence[str]
    width: float = 1.2
    colour: str = EDGE
    opacity: float = 0.9
    bend: float = 0.1
    dashed: bool = False
    about: Mapping[str, Any] | None = None
    label: str = ""


def link_width(weight: float) -> float:
    """The width of a link that has this share of the heaviest one's weight."""
    return round(0.7 + 6 * weight, 2)


class Bar(NamedTuple):
    """A straight stroke of any width, with its label inside it."""

    start: tuple[float, float]
    end: tuple[float, float]
    width: float
    colour: str
    tip: Sequence[str]
    label: str = ""
    about: Mapping[str, Any] | None = None


class Curve(NamedTuple):
    """A line through some points, within its band. Each point has its own tip and its own `about`."""

    xs: Sequence[float]
    ys: Sequence[float]
    lows: Sequence[float]
    highs: Sequence[float]
    colour: str
    tips: Sequence[Sequence[str]]
    abouts: Sequence[Mapping[str, Any]]


class Stretch(NamedTuple):
    """A shaded range of x behind the other marks, with its label above it."""

    start: float
    end: float
    label: str
    tip: Sequence[str]
    about: Mapping[str, Any] | None = None


class Key(NamedTuple):
    """An entry of the legend: a dot, or with `width` a line."""

    colour: str
    text: str
    width: float = 0
    dashed: bool = False


class Axis(NamedTuple):
    """From `low` to `high`; or with `rows`, one named row for each whole number, from the top."""

    name: str
    high: float = 1
    percent: bool = False
    rows: Sequence[str] = ()
    low: float = 0
    ticks: Sequence[tuple[float, str]] = ()
    """Named places on x, in place of numbers."""


@dataclass(frozen=True, kw_only=True)
class Scene:
    title: str
    height: int
    width: int = 960
    """That of a file, and the least at which labels keep clear of each other."""
    dots: Sequence[Dot] = ()
    links: Sequence[Link] = ()
    bars: Sequence[Bar] = ()
    curves: Sequence[Curve] = ()
    stretches: Sequence[Stretch] = ()
    axes: tuple[Axis, Axis] | None = None
    """Without them, places run from 0 to 1, rightward and downward."""
    margins: tuple[float, float, float, float] = (60, 10, 25, 45)
    """Left, top, right and bottom."""
    crowded: bool = False
    """Labels lie among the marks, so they need a ground, and the screen can zoom."""
    legend: Sequence[Key] = ()
    notes: Sequence[str] = ()
