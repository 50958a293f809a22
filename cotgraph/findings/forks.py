"""Forks: clusters and themes whose ways out lead to different outcomes. An association only."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces
from cotgraph.findings.strata import Grouping, Strata, tally
from cotgraph.progress import note
from cotgraph.stats.exact import Tables, q_values, significant

_FEWEST_A_WAY = 5
_EXAMPLES = 3
_COLUMNS = [
    *("level", "item", "text", "outcome"),
    *("way", "way_text", "way_rollouts", "way_rate"),
    *("other", "other_text", "other_rollouts", "other_rate"),
    *("effect", "low", "high", "q", "significant", "examples", "other_examples"),
]


def find_forks(
    traces: GraphTraces, target: str, *, pool: bool, within: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """For each node with ways out to compare, the way that differs most from the others."""
    outcomes = Grouping.by(traces, target)
    strata = Strata.around(traces, outcomes, pool=pool, outcome=True, within=within)
    for text in strata.notes(target):
        note(text)
    if strata.held:
        note("Rates are plain shares, so they can differ by more or less than the effect.")
    exits = pd.concat(
        [_first_exits(traces, level) for level in ("theme", "cluster")], ignore_index=True
    )
    exits = exits.assign(
        outcome=outcomes.codes[exits["rollout"]], stratum=strata.codes[exits["rollout"]]
    )
    exits = exits[exits["outcome"] >= 0]
    # With two outcomes, one says it all.
    values = [1] if len(outcomes.values) == 2 else np.flatnonzero(outcomes.sizes >= _FEWEST_A_WAY)
    if len(outcomes.values) < 2:
        note(f"The only value of {target} is {outcomes.values[0]}, so the outcome never shifts.")
        values = []
    tests = [_test_ways(exits, int(value)) for value in values]
    if not sum(map(len, tests)):
        return pd.DataFrame(columns=_COLUMNS).astype({"significant": bool})
    tested = pd.concat(tests, ignore_index=True)
    tested["q"] = q_values(tested["p"].to_numpy())
    tested["significant"] = significant(*tested[["q", "low", "high"]].to_numpy().T)
    best = tested.sort_values("p", kind="stable").drop_duplicates(["level", "node"])
    return _described(best, exits, traces, outcomes)


def _first_exits(traces: GraphTraces, level: str) -> pd.DataFrame:
    """Each rollout's first way out of each node, unless either end only states an answer."""
    states_answer = (traces.clusters["role"] == "answer").to_numpy()[traces.paths.items]
    nodes = traces.paths.items if level == "cluster" else traces.labels("theme").items
    later = np.flatnonzero((traces.paths.places > 0) & (nodes != np.roll(nodes, 1)))
    exits = pd.DataFrame(
        {
            "rollout": traces.paths.owners[later],
            "node": nodes[later - 1],
            "way": nodes[later],
            "step": later,
        }
    ).drop_duplicates(["rollout", "node"])
    answering = np.bincount(nodes, states_answer) > np.bincount(nodes) / 2
    says_answer = answering[exits["node"]] | answering[exits["way"]]
    says_answer |= states_answer[exits["step"]] | states_answer[exits["step"] - 1]
    return exits[~says_answer].assign(level=level)


def _test_ways(exits: pd.DataFrame, value: int) -> pd.DataFrame:
    """Each way against the other ways out of its node, where both are taken often enough."""
    by_node, by_way = exits.groupby(["level", "node"]), exits.groupby(["level", "node", "way"])
    ways = by_way.size().rename("taken").reset_index()
    ways["at"] = ways.groupby(["level", "node"]).ngroup()
    others = ways.groupby("at")["taken"].transform("sum") - ways["taken"]
    # Of two ways only, each is the other's test.
    repeats = (ways.groupby("at")["way"].transform("size") == 2) & ways.duplicated("at")
    chosen = (ways["taken"] >= _FEWEST_A_WAY) & (others >= _FEWEST_A_WAY) & ~repeats
    hit, strata = (exits["outcome"] == value).to_numpy(), exits["stratum"].to_numpy()
    counts = []
    for rows, kept in (
        (by_way.ngroup(), ways.index[chosen]),
        (by_node.ngroup(), ways["at"][chosen]),
    ):
        wanted, back = np.unique(kept, return_inverse=True)
        for among in (hit, np.ones(len(hit), bool)):
            among = among & np.isin(rows, wanted)
            shape = (len(wanted), int(strata.max(initial=0)) + 1)
            counts.append(tally(np.searchsorted(wanted, rows[among]), strata[among], shape)[back])
    hits, size, all_hits, all_size = counts
    tables = Tables(hits, size, all_hits - hits, all_size - size)
    effect, low, high = tables.effects()
    tested = ways[chosen].assign(
        way_rate=hits.sum(axis=1) / size.sum(axis=1),
        other_rate=tables.other_hits.sum(axis=1) / tables.other_size.sum(axis=1),
        value=value,
        effect=effect,
        low=low,
        high=high,
        p=tables.p_values(),
    )
    return tested[tables.testable]


def _described(
    best: pd.DataFrame, exits: pd.DataFrame, traces: GraphTraces, outcomes: Grouping
) -> pd.DataFrame:
    names = {level: traces.names(level) for level in ("theme", "cluster")}
    out_of = exits.groupby(["level", "node"]).indices
    way_of, rollout_of = (
        exits["way"].to_numpy(),
        traces.rollouts["ordinal"].to_numpy()[exits["rollout"]],
    )
    rows = []
    for fork in best.to_dict("records"):
        here, text = out_of[fork["level"], fork["node"]], names[fork["level"]]
        taken, rest = here[way_of[here] == fork["way"]], here[way_of[here] != fork["way"]]
        other = int(np.bincount(way_of[rest]).argmax())
        rows.append(
            fork
            | {
                "item": str(fork["node"]),
                "text": text[fork["node"]],
                "outcome": f"{outcomes.name} = {outcomes.values[fork['value']]}",
                "way": str(fork["way"]),
                "way_text": text[fork["way"]],
                "way_rollouts": len(taken),
                "other": str(other),
                "other_text": text[other],
                "other_rollouts": len(rest),
                "examples": rollout_of[taken[:_EXAMPLES]].tolist(),
                "other_examples": rollout_of[rest[way_of[rest] == other][:_EXAMPLES]].tolist(),
            }
        )
    return pd.DataFrame(rows, columns=_COLUMNS)
