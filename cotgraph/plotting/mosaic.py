"""Every rollout in one picture: a row for each, from its first step to its last, under their shares."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from cotgraph.data.arrays import Ints, RaggedArray, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.errors import InputError
from cotgraph.findings import sentences
from cotgraph.plotting import colours
from cotgraph.plotting.scene import Key
from cotgraph.text import shorten

COLUMNS, MOST_ROWS = 200, 420
_MOST_PANELS, _MOST_ANSWERS, _SHARE_ROWS = 6, 7, 60
_BLANK = "#e4e6e9"


class Panel(NamedTuple):
    """One group. A cell is an index in the legend."""

    title: str
    rows: Ints
    """For each row of `cells`, its rollout's row in the traces."""
    cells: Ints
    shares: Ints
    """The cells of all the group's rollouts, stacked by colour in each column."""


@dataclass(frozen=True)
class Mosaic:
    title: str
    panels: Sequence[Panel]
    legend: Sequence[Key]
    notes: Sequence[str]

    def image(self, cells: Ints) -> Image.Image:
        palette = np.array([list(bytes.fromhex(key.colour[1:])) for key in self.legend], np.uint8)
        return Image.fromarray(palette[cells])

    def png(self, cells: Ints) -> bytes:
        self.image(cells).save(buffer := io.BytesIO(), "png")
        return buffer.getvalue()


def colourings(traces: Traces) -> list[str]:
    """What steps can be coloured by, the most telling first."""
    leans = bool(len(traces.leanings.spans.labels.items))
    # An answer that is given only at the very end leaves nothing to see.
    early = leans and (traces.leanings.spans.of_steps(traces.indices).items >= 0).mean() > 0.25
    levels = [each for each in ("strategy", "theme", "role") if each in traces.spans]
    levels.sort(key=lambda each: not (traces.calls and each == "role"))
    leaning = ["leaning"] * (leans and "graph" not in traces.rollouts)
    return [
        *(leaning + levels if early else levels + leaning),
        *(f"tag {name}" for name in traces.tags),
    ]


def step_colours(traces: Traces, colouring: str) -> tuple[RaggedArray, list[Key]]:
    """Each step's index in a legend, whose last entry is for the steps with no label."""
    if colouring not in colourings(traces):
        raise InputError(
            f"Steps can be coloured by {', '.join(colourings(traces))}; not by {colouring}."
        )
    if colouring == "leaning":
        labels, keys, blank = *_leanings(traces), "no answer favoured yet"
    elif colouring in traces.spans:
        names = traces.captions(colouring)
        labels, blank = traces.labels(colouring).items, "unlabelled"
        keys = [Key(colours.category(at), shorten(name, 110)) for at, name in enumerate(names)]
    else:
        steps = traces.tags[name := colouring.removeprefix("tag ")]
        labels, keys, blank = (
            np.full(len(traces.indices.items), -1),
            [Key(colours.WRONG, name)],
            "untagged",
        )
        labels[traces.indices.bounds[steps.owners] + steps.items] = 0
    return RaggedArray(np.where(labels < 0, len(keys), labels), traces.indices.bounds), [
        *keys,
        Key(_BLANK, blank),
    ]


def _leanings(traces: Traces) -> tuple[Ints, list[Key]]:
    values, spans = traces.leanings
    labels = spans.of_steps(traces.indices).items
    right = set(traces.rollouts["answer"][traces.rollouts["correct"].eq(True)])
    sizes = np.bincount(labels[labels >= 0], minlength=len(values))
    order = sorted(
        np.flatnonzero(sizes).tolist(), key=lambda at: (values[at] not in right, -sizes[at])
    )
    shown = order[:_MOST_ANSWERS]
    rank = np.append(np.full(len(values), len(shown)), -1)
    rank[shown] = range(len(shown))
    keys = [
        Key(colours.category(place), shorten(values[at], 40) + " (right)" * (values[at] in right))
        for place, at in enumerate(shown)
    ]
    return rank[labels], [*keys, *[Key("#6b7078", "another answer")] * (len(order) > len(shown))]


def step_at(length: int, share: float) -> int:
    """The step that is drawn at a share of a row's width."""
    column = min(int(share * COLUMNS), COLUMNS - 1)
    return int((column + 0.5) / COLUMNS * length)


def make_mosaic(traces: Traces, colouring: str, by: str | None) -> Mosaic:
    labels, keys = step_colours(traces, colouring)
    blank, lengths = len(keys) - 1, labels.lengths
    places = labels.bounds[:-1, None] + (
        (np.arange(COLUMNS) + 0.5) / COLUMNS * lengths[:, None]
    ).astype(int)
    cells = np.where(lengths[:, None] > 0, np.append(labels.items, blank)[places], blank)
    cells[lengths > 0, -1] = labels.items[labels.bounds[1:][lengths > 0] - 1]
    if colouring.startswith(
        "tag "
    ):  # A tagged step is rare, and must not fall between two columns.
        tagged = labels.items == 0
        cells[
            labels.owners[tagged], labels.places[tagged] * COLUMNS // lengths[labels.owners[tagged]]
        ] = 0
    names = traces.values(by).fillna(NO_ANSWER) if by else pd.Series("", traces.rollouts.index)
    groups, order = (
        sorted(names.value_counts().index[:_MOST_PANELS]),
        _order(traces, cells, colouring),
    )
    panels = []
    for name in groups:
        rows = order[names.to_numpy()[order] == name]
        drawn, stacked = rows[_evenly(len(rows), MOST_ROWS)], -np.sort(-cells[rows], axis=0)
        subject = (
            sentences.capital(sentences.group(by, shorten(name, 50))) if by else "All rollouts"
        )
        shares = stacked[((np.arange(_SHARE_ROWS) + 0.5) / _SHARE_ROWS * len(rows)).astype(int)]
        panels.append(Panel(f"{subject} ({len(rows):,})", drawn, cells[drawn], shares))
    used = np.unique(cells[names.isin(groups)])
    panels = [
        each._replace(
            cells=np.searchsorted(used, each.cells), shares=np.searchsorted(used, each.shares)
        )
        for each in panels
    ]
    what = (
        "The answer that each rollout leans to"
        if colouring == "leaning"
        else f"The {colouring} of each step"
    )
    return Mosaic(what, panels, [keys[at] for at in used], _notes(names, groups, colouring))


def _order(traces: Traces, cells: Ints, colouring: str) -> Ints:
    """Rollouts that look alike lie together."""
    if colouring == "leaning":
        return np.lexsort((-(cells != cells[:, -1:]).sum(axis=1), cells[:, -1]))
    answers = traces.rollouts["answer"].fillna(NO_ANSWER)
    keys = [
        pd.factorize(answers)[0],
        -answers.map(answers.value_counts()),
        ~traces.rollouts["correct"].eq(True),
    ]
    return np.lexsort(np.vstack([cells[:, 20::40].T[::-1], np.array(keys)]))


def _evenly(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _notes(names: "pd.Series[str]", groups: Sequence[str], colouring: str) -> list[str]:
    order = (
        "by their last leaning" if colouring == "leaning" else "right ones first, then by answer"
    )
    notes = [
        f"Above: the share of rollouts in each colour. Below: a row for each rollout, {order}."
    ]
    if names.value_counts().max() > MOST_ROWS:
        notes.append(f"A larger group shows {MOST_ROWS} evenly spaced rows; its shares are of all.")
    if hidden := int((~names.isin(groups)).sum()):
        notes.append(
            f"Not shown: {hidden:,} rollouts of {names.nunique() - len(groups):,} smaller groups."
        )
    return notes
