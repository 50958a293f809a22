"""What one group of a graph's rollouts does more than the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, GraphTraces, Ints, Traces
from cotgraph.data.settings import require
from cotgraph.errors import InputError
from cotgraph.findings.behaviours import Behaviour, behaviours, predicate
from cotgraph.findings.contrasts import behaviour_rows, sentence
from cotgraph.findings.groups import SMALLEST_GROUP
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.items import Items, common_items, joined
from cotgraph.findings.ranking import ranked
from cotgraph.findings.sentences import saying
from cotgraph.findings.strata import Grouping, Strata, tally
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.stats.exact import Tables, q_values, significant
from cotgraph.stats.intervals import ALPHA, wilson
from cotgraph.text import some

_LENGTH_BANDS = 8
_EXAMPLES = 3
_COLUMNS = [
    *("group", "effect", "low", "high", "q", "significant", "length_explains", "examples"),
    *("kind", "measure", "same_as", "finding"),
]


def compare(
    traces: GraphTraces,
    by: str,
    *,
    pool: bool,
    min_rollouts: int,
    within: str | Sequence[str] | None = None,
    material: IdeaInputs | None = None,
) -> pd.DataFrame:
    """A row for each item and measure, those that matter first. The rollout is the unit."""
    require("min_rollouts", min_rollouts, min_rollouts >= 1, "at least 1")
    groups, codes, notes = tested_groups(traces, by)
    strata = Strata.around(traces, groups, pool=pool, within=within)
    large, done = np.unique(codes[codes >= 0]), behaviours(traces, by)
    # Roles and strategies are items already. An accuracy is a share of the graded only.
    done = [
        b for b in done if b.measure != "presence" or not b.level.startswith(("role", "strategy"))
    ]
    items = joined([common_items(traces, min_rollouts), *_idea_items(material, min_rollouts)])
    focus, tests = _test(items, codes, large, strata.codes)
    names = pd.DataFrame({"group": [groups.values[at] if at >= 0 else None for at in focus]})
    table = pd.concat([items.table, _rates(items, groups), names, tests], axis=1).assign(
        measure="presence"
    )
    table["examples"] = _examples(items, codes, focus, tests["effect"].to_numpy())
    table = pd.concat(
        [table, behaviour_rows(done, groups, codes, strata, general=False)], ignore_index=True
    )
    table["q"] = q_values(table["p"].to_numpy())
    table["significant"] = significant(*table[["q", "low", "high"]].to_numpy().T)
    table["length_explains"] = False
    passed = table.index[: len(focus)]
    table.loc[passed, "length_explains"] = _length_explains(
        items, codes, focus, strata, table.loc[passed], traces.paths.lengths
    )
    ordinals = traces.rollouts["ordinal"].to_numpy()
    table["examples"] = [ordinals[rows].tolist() for rows in table["examples"]]
    table = ranked(table, items, traces, material)
    table["finding"] = _findings(table, items, groups, codes, focus)
    for text in [*strata.notes(by), *notes, *_notes(groups, large, codes, strata, table)]:
        note(text)
    # A strategy's level and item name one row: that of the rollouts with a span of it.
    table.loc[
        table["level"].str.startswith("strategy") & (table["measure"] == "rate"), "level"
    ] += "_rate"
    rates = [f"rate_{name}" for name in groups.values]
    return table[["level", "item", "text", *rates, *_COLUMNS]].reset_index(drop=True)


def tested_groups(traces: Traces, by: str) -> tuple[Grouping, Ints, list[str]]:
    """The groups; each rollout's, or -1 if it has none or too small a one; and notes on those."""
    groups, notes = Grouping.by(traces, by), []
    if len(groups.values) < 2:
        raise InputError(f"Every rollout with a {by} has {groups.values[0]}: there is one group.")
    if missing := int((groups.codes < 0).sum()):
        notes.append(f"{missing:,} rollouts have no value for {by}, and are left out.")
    if small := [
        name
        for name, size in zip(groups.values, groups.sizes, strict=True)
        if size < SMALLEST_GROUP
    ]:
        notes.append(
            f"Too small to support a claim (under {SMALLEST_GROUP} rollouts), and left out of the "
            f"tests: {some(small)}."
        )
    large = np.flatnonzero(groups.sizes >= SMALLEST_GROUP)
    return groups, np.where(np.isin(groups.codes, large), groups.codes, -1), notes


def _idea_items(material: IdeaInputs | None, min_rollouts: int) -> list[Items]:
    if material is None:
        return []
    ideas = material.ideas
    presence = ideas.presence(material.wordings, closing=True)
    kept = np.flatnonzero(np.asarray(presence.sum(axis=1)) >= min_rollouts)
    texts = [ideas.text(row, material.steps.texts) for row in kept.tolist()]
    rows, rollouts = presence[kept].sorted_indices().tocoo().coords
    table = pd.DataFrame({"level": "idea", "item": ideas.ids[kept].astype(str), "text": texts})
    return [Items(table, rollouts.astype(np.int64), rows.astype(np.int64))]


def _findings(
    table: pd.DataFrame, items: Items, groups: Grouping, codes: Ints, focus: Ints
) -> list[str | None]:
    """A sentence for each significant row. `table` is indexed as `items` is."""
    large, through = (
        np.unique(codes[codes >= 0]),
        pd.Series(items.rollouts).groupby(items.rows).indices,
    )
    found: list[str | None] = []
    for at, row in zip(table.index, table.to_dict("records"), strict=True):
        if not row["significant"] or at >= len(focus):
            found.append(f"{row['finding']}." if row["significant"] else None)
            continue
        passes = np.bincount(items.rollouts[through[at]], minlength=len(codes)).astype(float)
        text = (
            saying(row["text"], int(row["item"]))
            if row["level"] == "idea"
            else predicate(row["level"], row["text"])
        )
        behaviour = Behaviour(row["level"], row["item"], text, "presence", passes)
        names = [groups.values[each] for each in (focus[at], *large[large != focus[at]])]
        said = sentence(
            behaviour,
            groups.name,
            names,
            codes == focus[at],
            (codes != focus[at]) & (codes >= 0),
            row,
        )
        found.append(said + ", which length alone may explain" * row["length_explains"] + ".")
    return found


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
    others = {group: strata.codes[(codes != group) & (codes >= 0)] for group in large.tolist()}
    alone = [
        groups.values[g] for g in others if not np.isin(strata.codes[codes == g], others[g]).any()
    ]
    if alone and len(large) > 1 and not set(strata.confounded) & set(strata.held):
        notes.append(
            f"Not tested, as no other group has their model and prompt: {some(alone)}. "
            f"{option('pool', True)} tests them, but differences of style then count too."
        )
    if strata.held:
        notes.append(
            "Rates are over whole groups, so they can differ by more or less than the effect."
        )
    if explained := int(tests["length_explains"].sum()):
        found = int(tests["significant"].sum())
        notes.append(f"Length alone may explain {explained:,} of the {found:,} differences.")
    return notes
