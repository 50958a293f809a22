"""Colours that colour-blind readers can tell apart, on a light or a dark page."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

RIGHT, WRONG, NEUTRAL = "#2f7fc1", "#e07b18", "#9aa0a6"
EDGE, BACK_EDGE, MIDDLE = "#8a93a0", "#c2569b", "#cfcac2"

# Okabe and Ito's set, then Tol's. Every picture also names its categories in text.
_CATEGORIES = [
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#b5a918",
    "#7b5fc7",
    "#44aa99",
    "#aa4465",
    "#8c6d31",
    "#6699cc",
    "#779933",
    "#ee8866",
]


class Scale(NamedTuple):
    """Colours at even stops from `low` to `high`."""

    stops: tuple[str, ...]
    low: float
    high: float

    def colour(self, value: float) -> str:
        if pd.isna(value):
            return NEUTRAL
        channels = np.array([list(bytes.fromhex(stop[1:])) for stop in self.stops]).T
        at = np.linspace(self.low, self.high, len(self.stops))
        return "#" + bytes(round(float(np.interp(value, at, each))) for each in channels).hex()


ACCURACY = Scale((WRONG, MIDDLE, RIGHT), 0, 1)
AMOUNT = Scale(("#f3d94a", "#2a9d8f", "#5b4b9e"), 0, 1)
DIFFERENCE = Scale(("#1b9e77", MIDDLE, "#8e5bc4"), -0.5, 0.5)


def category(index: int) -> str:
    return NEUTRAL if index < 0 else _CATEGORIES[index % len(_CATEGORIES)]


def outcome(correct: object) -> str:
    return NEUTRAL if correct is None or correct != correct else RIGHT if correct else WRONG


def with_answers(nodes: pd.DataFrame, colours: Sequence[str]) -> list[str]:
    """The given colours, but the start is grey and an answer shows whether it is right."""
    return [
        outcome(correct) if kind.startswith(("answer", "start")) else colour
        for kind, correct, colour in zip(nodes["kind"], nodes["correct"], colours, strict=True)
    ]
