"""Dating the changes of one series, and telling a jump from a drift."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints
from cotgraph.stats.scan import Units, best_window

_PLAUSIBLE = 6.0
"""A date is plausible if its chi-square is within this of the best one's."""
_GRADUAL = 8.0
"""By how much of a chi-square a slope must fit better than a jump."""
_MAIN_PART = 0.75
"""Of two cuts in a row, one with this share of their sum is a jump of its own."""
_MOST_KNOTS = 60


class Shift(NamedTuple):
    """A series is level from `start` to `before`, moves, and is level again from `after` until `end`."""

    start: int
    before: int
    after: int
    end: int
    """The first time that is no longer counted."""
    rises: bool
    earliest: int
    """With `latest`, the widest `before` and `after` that fit about as well."""
    latest: int
    statistic: float

    @property
    def is_gradual(self) -> bool:
        return self.after - self.before > 1


def find_shifts(values: Floats, units: Units, bar: float) -> list[Shift]:
    """In the order of time. Each has a statistic above `bar`, between its neighbours."""
    cuts = _pruned(values, units, sorted(_cuts(values, units, 0, units.count, bar)), bar)
    edges = [0, *cuts, units.count]
    pieces = [_Fit(values, units, *edges[at : at + 3 : 2]) for at in range(len(cuts))]
    runs: list[list[int]] = []
    for at, piece in enumerate(pieces):
        if runs and _go_together(pieces[at - 1], cuts[at - 1], piece, cuts[at]):
            runs[-1].append(at)
        else:
            runs.append([at])
    shifts = []
    for run in runs:
        fit = _Fit(values, units, edges[run[0]], edges[run[-1] + 2])
        is_gradual = len(run) > 1 or fit.slope_fits_better
        shifts.append(fit.drift() if is_gradual else fit.jump(cuts[run[0]]))
    return _kept_apart(shifts)


def _cuts(values: Floats, units: Units, first: int, end: int, bar: float) -> list[int]:
    statistic, (_, cut, _) = best_window(values, units, first, end)
    if statistic <= bar:
        return []
    return [*_cuts(values, units, first, cut, bar), int(cut), *_cuts(values, units, cut, end, bar)]


def _pruned(values: Floats, units: Units, cuts: list[int], bar: float) -> list[int]:
    """Each cut moves to its best place between its neighbours, and goes if it is not needed there."""
    at = 0
    while at < len(cuts):
        edges = [0, *cuts, units.count]
        fit = _Fit(values, units, edges[at], edges[at + 2])
        if len(cuts) > 1 and fit.jumps.max() < bar / 2:
            del cuts[at]
            at = max(at - 1, 0)
        else:
            cuts[at] = fit.first + 1 + int(fit.jumps.argmax())
            at += 1
    return cuts


def _go_together(first: "_Fit", first_cut: int, second: "_Fit", second_cut: int) -> bool:
    """Whether two cuts in a row are steps of one drift."""
    sizes = np.array([first.size(first_cut), second.size(second_cut)])
    if sizes[0] * sizes[1] <= 0:
        return False
    if second_cut - first_cut == 1:
        return bool(np.abs(sizes).max() < _MAIN_PART * abs(sizes.sum()))
    if first.slope_fits_better and second.slope_fits_better:
        return True
    return first.joined(second).slope_fits_as_well_as([first_cut, second_cut])


def _kept_apart(shifts: list[Shift]) -> list[Shift]:
    """No shift counts as level a time at which its neighbour moves."""
    for at, (first, second) in enumerate(pairwise(shifts)):
        shifts[at] = shifts[at]._replace(
            end=max(min(first.end, second.before + 1), first.after + 1)
        )
        shifts[at + 1] = second._replace(start=min(max(second.start, first.after), second.before))
    return shifts


class _Fit:
    """Least squares for one series from `first` to before `end`, with a level for each stratum."""

    def __init__(self, values: Floats, units: Units, first: int, end: int) -> None:
        self._whole = values, units
        self.first = first
        self.end = end
        inside = (units.times >= first) & (units.times < end)
        times = units.times[inside] - first
        strata = np.unique(units.strata[inside], return_inverse=True)[1]
        sizes = np.bincount(strata)
        excess = values[inside] - (np.bincount(strata, values[inside]) / sizes)[strata]
        self._sums = np.bincount(times, excess, end - first)
        self._gram = _gram(times, strata, end - first)
        self._squares = float(excess @ excess)
        self._freedom = max(len(excess) - len(sizes) - 1, 1)
        steps = np.arange(end - first)[:, None] >= np.arange(1, end - first)
        gains = self._gains(steps.astype(float))
        self._variance = (
            max(self._squares - gains.max(), 0.02 * self._squares, 1e-12) / self._freedom
        )
        self.jumps = gains / self._variance
        """The chi-square of a jump at each cut."""

    def joined(self, later: "_Fit") -> "_Fit":
        return _Fit(*self._whole, self.first, later.end)

    def size(self, cut: int) -> float:
        return self._size(np.arange(self.first, self.end) >= cut)

    @property
    def slope_fits_better(self) -> bool:
        return bool(self._best_slope()[0] > self.jumps.max() + _GRADUAL)

    def slope_fits_as_well_as(self, cuts: list[int]) -> bool:
        steps = (np.arange(self.first, self.end)[:, None] >= np.array(cuts)).astype(float)
        scores = self._sums @ steps
        gain = scores @ np.linalg.lstsq(steps.T @ self._gram @ steps, scores)[0]
        return bool(self._best_slope()[0] > gain / self._variance - _GRADUAL / 2)

    def jump(self, cut: int) -> Shift:
        own = self.jumps[cut - self.first - 1]
        plausible = self.first + np.flatnonzero(self.jumps >= own - _PLAUSIBLE)
        earliest = int(plausible[0])
        latest = int(plausible[-1]) + 1
        rises = self.size(cut) > 0
        return Shift(self.first, cut - 1, cut, self.end, rises, earliest, latest, float(own))

    def drift(self) -> Shift:
        statistic, before, after = self._best_slope()
        times = np.arange(self.first, self.end)
        rises = self._size(np.clip((times - before) / (after - before), 0, 1)) > 0
        return Shift(self.first, before, after, self.end, rises, before, after, statistic)

    def _best_slope(self) -> tuple[float, int, int]:
        """The chi-square of the best straight rise or fall between two levels, and its ends."""
        count = self.end - self.first
        knots = np.unique(np.linspace(0, count - 1, min(count, _MOST_KNOTS)).round().astype(int))
        starts, ends = (knots[each] for each in np.triu_indices(len(knots), 1))
        slopes = np.clip((np.arange(count)[:, None] - starts) / (ends - starts), 0, 1)
        gains = self._gains(slopes)
        best = gains.argmax()
        ends_at = self.first + int(starts[best]), self.first + int(ends[best])
        return float(gains[best] / self._variance), *ends_at

    def _gains(self, shapes: Floats) -> Floats:
        """How much of the sum of squares each shape explains. A shape is a column, with a row a time."""
        spreads = (shapes * (self._gram @ shapes)).sum(axis=0)
        return np.asarray((self._sums @ shapes) ** 2 / np.maximum(spreads, 1e-9) * (spreads > 1e-9))

    def _size(self, shape: np.ndarray) -> float:
        return float(self._sums @ shape / max(shape @ self._gram @ shape, 1e-9))


def _gram(times: Ints, strata: Ints, count: int) -> Floats:
    """The products of the times' indicators, once each is centred within strata."""
    cells = sparse.csr_array((np.ones(len(times)), (strata, times)), (strata.max() + 1, count))
    shared = sparse.csr_array(cells.T @ (cells / cells.sum(axis=1)[:, None])).toarray()
    return np.asarray(np.diag(np.bincount(times, minlength=count)) - shared)
