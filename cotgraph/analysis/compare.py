"""Which clusters, themes, strategies and transitions one group passes through more than the rest."""

import numpy as np
import pandas as pd

from cotgraph.analysis.groups import SMALLEST_GROUP
from cotgraph.analysis.items import Items, common_items
from cotgraph.analysis.statistics import ALPHA, Tables, q_values, wilson
from cotgraph.analysis.strata import Grouping, Strata, tally
from cotgraph.data.arrays import Bools, Floats, Ints, Traces
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.text import some

_LENGTH_BANDS = 8
_EXAMPLES = 3


def compare(traces: Traces, by: str, *, pool: bool, min_rollouts: int) -> pd.DataFrame:
    """A row for each item, the clearest differences first. The rollout is the unit."""
    groups = Grouping.by(traces, by)
    if len(groups.values) < 2:
        raise InputError(f"Every rollout with a {by} has {groups.values[0]}: there is one group.")
    strata = Strata.around(traces, groups, pool=pool)
    items = common_items(traces, min_rollouts)
    # From here on a rollout of a small group counts as one with no group.
    large = np.flatnonzero(groups.sizes >= SMALLEST_GROUP)
    codes = np.where(np.isin(groups.codes, large), groups.codes, -1)
    focus, tests = _test(items, codes, large, strata.codes)
    tests["q"] = q_values(tests.pop("p").to_numpy())
    tests["significant"] = tests["q"] <= ALPHA
    tests["length_explains"] = _length_explains(
        items, codes, focus, strata, tests, traces.paths.lengths
    )
    tests["examples"] = _examples(items, codes, focus, tests["effect"].to_numpy())
    names = pd.DataFrame({"group": [groups.values[at] if at >= 0 else None for at in focus]})
    table = pd.concat([items.table, _rates(items, groups), names, tests], axis=1)
    for text in [*strata.notes(by), *_notes(groups, large, codes, strata, table)]:
        note(text)
    order = np.lexsort((-table["effect"].abs().round(9), table["q"]))
    return table.iloc[order].reset_index(drop=True)


def _rates(items: Items, groups: Grouping) -> pd.DataFrame:
    shape = (len(items.table), len(groups.values) + 1)
    counts = tally(items.rows, groups.codes[items.rollouts] + 1, shape)[:, 1:]
    return pd.DataFrame(counts / groups.sizes, columns=[f"rate_{name}" for name in groups.values])


def _tables(items: Items, codes: Ints, group: int, strata: Ints) -> Tables:
    """One group against all others, for every item."""
    shape = (len(items.table), int(strata.max()) + 1)
    sides = []
    for side in (codes == group, (codes != group) & (codes >= 0)):
        chosen = side[items.rollouts]
        sides.append(tally(items.rows[chosen], strata[items.rollouts[chosen]], shape))
        sides.append(np.broadcast_to(np.bincount(strata[side], minlength=shape[1]), shape))
    return Tables(*sides)


def _test(items: Items, codes: Ints, large: Ints, strata: Ints) -> tuple[Ints, pd.DataFrame]:
    """For each item the group that stands out most, and its test, corrected for that choice."""
    candidates = large[:1] if len(large) == 2 else large
    focus = np.full(len(items.table), -1)
    best = np.full((len(items.table), 4), np.nan)
    for group in candidates:
        tables = _tables(items, codes, group, strata)
        found = np.column_stack([*tables.effects(), tables.p_values() * len(candidates)])
        better = found[:, 3] < np.nan_to_num(best[:, 3], nan=np.inf)
        focus[better], best[better] = group, found[better]
    best[:, 3] = np.minimum(best[:, 3], 1)
    return focus, pd.DataFrame(best, columns=["effect", "low", "high", "p"])


def _length_explains(
    items: Items, codes: Ints, focus: Ints, strata: Strata, tests: pd.DataFrame, steps: Ints
) -> Bools:
    """The longer side passes through it more, and among rollouts of like length it does not."""
    # Models differ in length too, so a rollout is long or short for its own stratum.
    lengths = (steps + 1) / pd.Series(steps + 1).groupby(strata.codes).transform("mean").to_numpy()
    edges = np.quantile(lengths, np.linspace(0, 1, _LENGTH_BANDS + 1)[1:-1])
    bands = pd.factorize(strata.codes * _LENGTH_BANDS + np.searchsorted(edges, lengths))[0]
    explained = np.zeros(len(tests), bool)
    for group in np.unique(focus[tests["significant"]]):
        rows = np.flatnonzero((focus == group) & tests["significant"])
        chosen = np.isin(items.rows, rows)
        found = Items(
            items.table.iloc[rows],
            items.rollouts[chosen],
            np.searchsorted(rows, items.rows[chosen]),
        )
        tables = _tables(found, codes, group, bands)
        ratio = lengths[codes == group].mean() / lengths[(codes != group) & (codes >= 0)].mean()
        effect = tests["effect"].to_numpy()[rows]
        survives = (tables.p_values() <= ALPHA) & (tables.effects()[0] * effect > 0)
        explained[rows] = (effect * (ratio - 1) > 0) & ~survives & _within_reach(tables, ratio)
    return explained


def _within_reach(tables: Tables, ratio: float) -> Bools:
    """Whether so many more steps could give the longer side's rate, at one chance for each step.

    This decides where the sides hardly overlap in length, and like cannot be set against like.
    """
    sides = [(tables.hits, tables.size), (tables.other_hits, tables.other_size)]
    (long, _), (_, short) = (
        wilson(hits.sum(axis=1) / size.sum(axis=1), size.sum(axis=1))
        for hits, size in (sides if ratio > 1 else sides[::-1])
    )
    overlap = np.minimum(tables.size, tables.other_size).sum(axis=1) >= SMALLEST_GROUP * 2
    return np.asarray(overlap | (long <= 1 - (1 - short) ** max(ratio, 1 / ratio)))


def _examples(items: Items, codes: Ints, focus: Ints, effects: Floats) -> list[list[int]]:
    """The ordinals of a few rollouts through each item, from the side that passes through it more."""
    own = codes[items.rollouts]
    chosen = (own >= 0) & ((own == focus[items.rows]) == (effects[items.rows] >= 0))
    pairs = pd.DataFrame({"row": items.rows[chosen], "rollout": items.rollouts[chosen]})
    examples: list[list[int]] = [[] for _ in focus]
    for row, rollout in pairs.groupby("row").head(_EXAMPLES).to_numpy().tolist():
        examples[row].append(rollout)
    return examples


def _notes(
    groups: Grouping, large: Ints, codes: Ints, strata: Strata, tests: pd.DataFrame
) -> list[str]:
    notes = []
    if missing := int((groups.codes < 0).sum()):
        notes.append(f"{missing:,} rollouts have no value for {groups.name}, and are left out.")
    if small := [name for at, name in enumerate(groups.values) if at not in large]:
        notes.append(
            f"Too small to support a claim (under {SMALLEST_GROUP} rollouts), and left out of the "
            f"tests: {some(small)}."
        )
    others = {group: strata.codes[(codes != group) & (codes >= 0)] for group in large.tolist()}
    alone = [
        groups.values[g] for g in others if not np.isin(strata.codes[codes == g], others[g]).any()
    ]
    if alone and len(large) > 1:
        notes.append(
            f"Not tested, as no other group has their model and prompt: {some(alone)}. "
            f"{option('pool', True)} tests them, but differences of style then count too."
        )
    if strata.within:
        notes.append(
            "Rates are over whole groups, so they can differ by more or less than the effect."
        )
    if explained := int(tests["length_explains"].sum()):
        found = int(tests["significant"].sum())
        notes.append(f"Length alone may explain {explained:,} of the {found:,} differences.")
    return notes
