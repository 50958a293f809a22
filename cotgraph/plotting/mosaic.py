"""Every rollout in one picture: a row for each, from its first step to its last, under their shares."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from cotgraph import levels
from cotgraph.data.arrays import Ints, RaggedArray, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.errors import InputError
from cotgraph.findings.finding import Group
from cotgraph.findings.wording import terms
from cotgraph.plotting import colours
from cotgraph.plotting.scene import Key
from cotgraph.text import counted, natural_order, shorten, some

COLUMNS = 200
MOST_ROWS = 420
_MOST_PANELS = 12
_MOST_ANSWERS = 7
_SHARE_ROWS = 60
_LEANING = levels.LEANING.name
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
    ordered = sorted(levels.SPAN_LEVELS, key=lambda level: level is not levels.STRATEGY)
    if traces.calls:
        ordered.sort(key=lambda level: level is not levels.ROLE)
    names = [level.name for level in ordered if level.name in traces.spans]
    spans = traces.leanings.spans
    if len(spans.labels.items) and "graph" not in traces.rollouts:
        # An answer that is given only at the very end leaves nothing to see.
        is_early = (spans.of_steps(traces.indices).items >= 0).mean() > 0.25
        names.insert(0 if is_early else len(names), _LEANING)
    return [*names, *_tag_colourings(traces)]


def _tag_colourings(traces: Traces) -> dict[str, str]:
    return {f"tag {name}": name for name in traces.tags}


def step_colours(traces: Traces, colouring: str) -> tuple[RaggedArray, list[Key]]:
    """Each step's index in a legend, whose last entry is for the steps with no label."""
    if colouring not in colourings(traces):
        raise InputError(
            f"Steps can be coloured by {', '.join(colourings(traces))}; not by {colouring}."
        )
    if colouring == _LEANING:
        labels, keys = _leanings(traces)
        blank = "no answer favoured yet"
    elif colouring in traces.spans:
        labels = traces.labels(colouring).items
        names = traces.captions(colouring)
        keys = [Key(colours.category(at), shorten(name, 110)) for at, name in enumerate(names)]
        blank = "unlabelled"
    else:
        name = _tag_colourings(traces)[colouring]
        steps = traces.tags[name]
        labels = np.full(len(traces.indices.items), -1)
        labels[traces.indices.bounds[steps.owners] + steps.items] = 0
        keys = [Key(colours.WRONG, name)]
        blank = "untagged"
    indices = RaggedArray(np.where(labels < 0, len(keys), labels), traces.indices.bounds)
    return indices, [*keys, Key(_BLANK, blank)]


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
    keys = []
    for place, at in enumerate(shown):
        mark = " (right)" if values[at] in right else ""
        keys.append(Key(colours.category(place), shorten(values[at], 40) + mark))
    if len(order) > len(shown):
        keys.append(Key("#6b7078", "another answer"))
    return rank[labels], keys


def step_at(length: int, share: float) -> int:
    """The step that is drawn at a share of a row's width."""
    column = min(int(share * COLUMNS), COLUMNS - 1)
    return int((column + 0.5) / COLUMNS * length)


def make_mosaic(traces: Traces, colouring: str, by: str | None) -> Mosaic:
    labels, keys = step_colours(traces, colouring)
    cells = _cells(labels, len(keys) - 1, is_tag=colouring in _tag_colourings(traces))
    names = traces.values(by).fillna(NO_ANSWER) if by else pd.Series("", traces.rollouts.index)
    groups = _shown_groups(names)
    order = _order(traces, cells, colouring)
    panels = []
    for name in groups:
        rows = order[names.to_numpy()[order] == name]
        drawn = rows[_evenly(len(rows), MOST_ROWS)]
        stacked = -np.sort(-cells[rows], axis=0)
        subject = terms.group(Group(by, shorten(name, 50))) if by else "all rollouts"
        shares = stacked[((np.arange(_SHARE_ROWS) + 0.5) / _SHARE_ROWS * len(rows)).astype(int)]
        title = f"{terms.capital(subject)} ({len(rows):,})"
        panels.append(Panel(title, drawn, cells[drawn], shares))
    used = np.unique(cells[names.isin(groups)])
    panels = [
        each._replace(
            cells=np.searchsorted(used, each.cells), shares=np.searchsorted(used, each.shares)
        )
        for each in panels
    ]
    what = (
        "The answer that each rollout leans to"
        if colouring == _LEANING
        else f"The {colouring} of each step"
    )
    return Mosaic(what, panels, [keys[at] for at in used], _notes(names, groups, colouring))


def _cells(labels: RaggedArray, blank: int, *, is_tag: bool) -> Ints:
    """A row for each rollout, with the label of the step at each column."""
    lengths = labels.lengths
    steps = ((np.arange(COLUMNS) + 0.5) / COLUMNS * lengths[:, None]).astype(int)
    at_columns = np.append(labels.items, blank)[labels.bounds[:-1, None] + steps]
    cells = np.where(lengths[:, None] > 0, at_columns, blank)
    cells[lengths > 0, -1] = labels.items[labels.bounds[1:][lengths > 0] - 1]
    if is_tag:  # A tagged step is rare, and must not fall between two columns.
        tagged = labels.items == 0
        rows = labels.owners[tagged]
        cells[rows, labels.places[tagged] * COLUMNS // lengths[rows]] = 0
    return cells


def _shown_groups(names: "pd.Series[str]") -> list[str]:
    """The largest groups. Where some of one size must go, those that stay are evenly spaced."""
    sizes = names.value_counts()
    least = sizes.iloc[:_MOST_PANELS].min()
    larger = sizes.index[sizes > least].tolist()
    tied = sorted(map(str, sizes.index[sizes == least]), key=natural_order)
    spaced = [tied[at] for at in _evenly(len(tied), _MOST_PANELS - len(larger))]
    return sorted(larger + spaced, key=natural_order)


def _order(traces: Traces, cells: Ints, colouring: str) -> Ints:
    """Rollouts that look alike lie together."""
    if colouring == _LEANING:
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
    order = "by their last leaning" if colouring == _LEANING else "right ones first, then by answer"
    notes = [
        f"Above: the share of rollouts in each colour. Below: a row for each rollout, {order}."
    ]
    if names.value_counts().max() > MOST_ROWS:
        notes.append(f"A larger group shows {MOST_ROWS} evenly spaced rows; its shares are of all.")
    hidden = names[~names.isin(groups)]
    if len(hidden):
        hidden_names: list[str] = sorted(set(hidden), key=natural_order)
        others = some(hidden_names, 8)
        notes.append(
            f"There is room for {_MOST_PANELS} groups. "
            f"Not shown: {others}, with {counted(len(hidden), 'rollout')}."
        )
    return notes
