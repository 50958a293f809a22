"""Colours that colour-blind readers can tell apart, on a light or a dark page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

RIGHT = "#2f7fc1"
WRONG = "#e07b18"
NEUTRAL = "#9aa0a6"
EDGE = "#8a93a0"
BACK_EDGE = "#c2569b"
MIDDLE = "#cfcac2"

# Okabe and Ito's set, then Tol's. Every picture also names its categories in text.
_CATEGORIES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a918"),
    *("#7b5fc7", "#8c6d31", "#aa4465", "#44aa99", "#6699cc", "#779933", "#ee8866"),
)
ACCURACY = (WRONG, MIDDLE, RIGHT)
AMOUNT = ("#f3d94a", "#2a9d8f", "#5b4b9e")
DIFFERENCE = ("#1b9e77", MIDDLE, "#8e5bc4")


def shades(values: "pd.Series[float]", scale: Sequence[str], at: Sequence[float]) -> list[str]:
    """The colour of each value, on a scale whose colours stand for the values `at`."""
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in scale]).T
    mixed = np.array([np.interp(values, at, each) for each in channels]).T.round()
    return [NEUTRAL if np.isnan(rgb[0]) else f"#{bytes(map(int, rgb)).hex()}" for rgb in mixed]


def category(index: int) -> str:
    return NEUTRAL if index < 0 else _CATEGORIES[index % len(_CATEGORIES)]


def outcome(correct: Any) -> str:
    if pd.isna(correct):
        return NEUTRAL
    return RIGHT if correct else WRONG


def agreement(own: float, whole: float) -> str:
    """Whether one problem's effect has the sign of the whole."""
    if abs(own) <= 1e-12:
        return NEUTRAL
    return RIGHT if own * whole > 0 else WRONG
