"""Forks: clusters and themes whose ways out lead to different outcomes. An association only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Floats, GraphTraces, Ints, Traces
from cotgraph.findings.differences import with_significance
from cotgraph.findings.finding import Feature, Finding, Group, Node, Places, Question, Side
from cotgraph.findings.strata import Grouping, Strata, quantity
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.wording import notes
from cotgraph.levels import Level
from cotgraph.progress import note
from cotgraph.stats.contrast import contrast
from cotgraph.stats.exact import Tables
from cotgraph.stats.intervals import Interval
from cotgraph.stats.strata import rows_by_code

_FEWEST_A_WAY = 5
_EXAMPLES = 3
_COLUMNS = [
    *("level", "item", "text", "outcome"),
    *("way", "way_text", "way_rollouts", "way_rate"),
    *("other", "other_text", "other_rollouts", "other_rate"),
    *("effect", "low", "high", "q", "significant", "examples", "other_examples", "finding"),
]


@dataclass(frozen=True)
class _Way:
    """One way out of a node, among the first exits of all rollouts that leave it."""

    feature: Feature
    commonest_other: Node
    taken: Ints
    steps: Ints
    others: Ints
    others_by_commonest: Ints


def fork_table(findings: Sequence[Finding], whole: Traces) -> FindingTable:
    return finding_table(findings, _COLUMNS, whole)


def find_forks(
    traces: GraphTraces, target: str, *, pool: bool, within: str | Sequence[str] | None = None
) -> list[Finding]:
    """For each node with ways out to compare, the way that differs most from the others."""
    groups, outcomes = _outcomes(traces, target)
    strata = Strata.around(traces, groups, pool=pool, outcome=True, within=within)
    for remark in strata.notes(target):
        note(remark)
    if strata.held:
        note(notes.plain_rates())
    findings: list[Finding] = []
    for level in (levels.THEME, levels.CLUSTER):
        exits = _first_exits(traces, level)
        ways = list(_ways(traces, level, exits[groups.codes[exits["rollout"]] >= 0]))
        for outcome, values in outcomes.items():
            findings += _tested(traces, ways, outcome, values, strata)
    clearest: dict[tuple[Level, str], Finding] = {}
    for finding in sorted(with_significance(findings), key=lambda each: each.p):
        clearest.setdefault((finding.feature.level, finding.feature.item), finding)
    return list(clearest.values())


def _outcomes(traces: Traces, target: str) -> tuple[Grouping, dict[Group, Floats]]:
    """Each outcome to test, with each rollout's value of it."""
    if (numbers := quantity(traces, target)) is not None:
        return Grouping.of_all(target, ~np.isnan(numbers)), {Group(target): numbers}
    groups = Grouping.by(traces, target)
    if len(groups.values) < 2:
        note(notes.one_outcome(target, groups.values[0]))
        return groups, {}
    # With two outcomes, one says it all.
    tested = [1] if len(groups.values) == 2 else np.flatnonzero(groups.sizes >= _FEWEST_A_WAY)
    return groups, {
        Group(target, groups.values[at]): (groups.codes == at).astype(float) for at in tested
    }


def _first_exits(traces: GraphTraces, level: Level) -> pd.DataFrame:
    """Each rollout's first way out of each node, unless either end only states an answer."""
    paths = traces.paths
    states_answer = (traces.clusters["role"] == "answer").to_numpy()[paths.items]
    nodes = paths.items if level is levels.CLUSTER else traces.labels(level.name).items
    later = np.flatnonzero((paths.places > 0) & (nodes != np.roll(nodes, 1)))
    exits = pd.DataFrame(
        {"rollout": paths.owners[later], "node": nodes[later - 1], "way": nodes[later], "at": later}
    ).drop_duplicates(["rollout", "node"])
    answering = np.bincount(nodes, states_answer) > np.bincount(nodes) / 2
    says_answer = answering[exits["node"]] | answering[exits["way"]]
    says_answer |= states_answer[exits["at"]] | states_answer[exits["at"] - 1]
    return exits[~says_answer].assign(step=lambda kept: paths.places[kept["at"]])


def _ways(traces: GraphTraces, level: Level, exits: pd.DataFrame) -> Iterator[_Way]:
    """The ways that enough rollouts take, out of nodes that enough others leave otherwise."""
    nodes = list(map(Node, traces.ids(level.name), traces.names(level.name)))
    cells = exits[["rollout", "way", "step"]].to_numpy()
    for node, rows in rows_by_code(exits["node"].to_numpy()):
        if len(rows) < 2 * _FEWEST_A_WAY:
            continue
        rollouts, ways, steps = cells[rows].T
        distinct, counts = np.unique(ways, return_counts=True)
        common = distinct[(counts >= _FEWEST_A_WAY) & (len(rows) - counts >= _FEWEST_A_WAY)]
        # Of two ways only, each is the other's test.
        for way in common[:1] if len(distinct) == 2 else common:
            taken = ways == way
            other = int(np.bincount(ways[~taken]).argmax())
            start = nodes[node]
            yield _Way(
                feature=Feature(level=level, item=start.item, text=start.text, then=nodes[way]),
                commonest_other=nodes[other],
                taken=rollouts[taken],
                steps=steps[taken],
                others=rollouts[~taken],
                others_by_commonest=rollouts[ways == other],
            )


def _tested(
    traces: Traces, ways: list[_Way], outcome: Group, values: Floats, strata: Strata
) -> Iterator[Finding]:
    if not ways:
        return
    test = _test_means if outcome.value is None else _test_shares
    for way, (*bounds, p) in zip(ways, test(ways, values, strata.codes).tolist(), strict=True):
        if np.isnan(p):
            continue
        side = Side(traces.rows[way.taken], values[way.taken])
        other = Side(traces.rows[way.others], values[way.others])
        yield Finding(
            question=Question.FORK,
            feature=way.feature,
            side=side,
            other=other,
            outcome=outcome,
            places=Places(side.rollouts, way.steps),
            effect=Interval(*bounds),
            held=tuple(strata.held),
            p=p,
            columns=_cells(traces, way, side, other),
        )


def _test_shares(ways: list[_Way], hits: Floats, strata: Ints) -> Floats:
    """For each way: the effect, the ends of its interval, and p."""

    def counts(rollouts: Ints) -> list[Ints]:
        width = strata.max() + 1
        own = strata[rollouts]
        return [np.bincount(own[hits[rollouts] > 0], None, width), np.bincount(own, None, width)]

    cells = np.array([[*counts(way.taken), *counts(way.others)] for way in ways])
    tables = Tables(*cells.transpose(1, 0, 2))
    return np.column_stack([*tables.effects(), tables.p_values()])


def _test_means(ways: list[_Way], values: Floats, strata: Ints) -> Floats:
    taken, others = np.zeros((2, len(values), len(ways)), bool)
    for at, way in enumerate(ways):
        taken[way.taken, at] = True
        others[way.others, at] = True
    test = contrast(values, taken, others, strata)
    return np.column_stack([test.effect, test.low, test.high, test.p])


def _cells(traces: Traces, way: _Way, side: Side, other: Side) -> dict[str, object]:
    """A fork's row is its node's, with the ways out in columns of their own."""
    node = way.feature
    assert node.then
    return {
        "level": node.level.name,
        "item": node.item,
        "text": node.text,
        "way": node.then.item,
        "way_text": node.then.text,
        "way_rollouts": len(side),
        "way_rate": side.mean,
        "other": way.commonest_other.item,
        "other_text": way.commonest_other.text,
        "other_rollouts": len(other),
        "other_rate": other.mean,
        "examples": side.rollouts[:_EXAMPLES].tolist(),
        "other_examples": traces.rows[way.others_by_commonest[:_EXAMPLES]].tolist(),
    }
