"""What one group of a graph's rollouts does more than the rest. The rollout is the unit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cotgraph import levels
from cotgraph.data.arrays import GraphTraces, Ints, Traces
from cotgraph.data.filter import Filter, Where
from cotgraph.data.settings import require
from cotgraph.errors import ModelError
from cotgraph.findings.behaviours import behaviours, shows_reasoning
from cotgraph.findings.differences import candidate_groups, differences, with_significance
from cotgraph.findings.finding import Finding, Kind, Measure, Places, Question, Side
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.items import Items, common_items, idea_items
from cotgraph.findings.ranking import ranked, strength
from cotgraph.findings.strata import Grouping, Strata, tested_groups
from cotgraph.findings.substance import Substance
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.wording import notes
from cotgraph.progress import note, quietly
from cotgraph.snapshot import Snapshot
from cotgraph.stats import length
from cotgraph.stats.intervals import Interval
from cotgraph.stats.strata import tally

_VERSION = 3
_COLUMNS = [
    *("group", "effect", "low", "high", "q", "significant", "length_explains", "examples"),
    *("kind", "measure", "same_as", "agreement", "finding"),
]
_MOST_QUOTED = 14
"""Checking a quotation takes the judge about a second."""
_EXPLAINED_WEIGHT = 0.01
"""A difference that length may explain goes after the others."""


def compare_graph(
    graph: Snapshot,
    idea_inputs: Callable[[Where], IdeaInputs],
    by: str,
    *,
    where: Where = None,
    within: str | Sequence[str] | None = None,
    pool: bool = False,
    min_rollouts: int = 5,
) -> FindingTable:
    """`compare` on a stored graph. `idea_inputs` is slow, and is not called for a result that is saved."""
    if graph.traces.members(where).all():
        where = None  # It is then the whole graph's comparison, which may be saved already.
    traces = graph.traces.only(where)
    with quietly():
        tested_groups(traces, by)  # A slip is named before any slow work.
    test = partial(compare, traces, by, pool=pool, min_rollouts=min_rollouts, within=within)
    key = by, Filter.of(where), repr(within or None), pool, min_rollouts
    try:
        findings = graph.saved("compare", _VERSION, key, lambda: test(inputs=idea_inputs(where)))
    except ModelError as error:
        note(notes.without_ideas(str(error)))
        findings = test()
    return comparison_table(findings, by, traces, graph.traces)


def comparison_table(
    findings: Sequence[Finding], by: str, chosen: Traces, whole: Traces
) -> FindingTable:
    rates = [f"rate_{name}" for name in Grouping.by(chosen, by).values]
    columns = ["level", "item", "text", *rates, *_COLUMNS]
    table = finding_table(findings, columns, whole, word_all=False)
    table["length_explains"] = table["length_explains"].eq(True)
    # A strategy's level and item name one row: that of the rollouts with a span of it.
    is_strategy_rate = [
        each.feature.level is levels.STRATEGY and each.feature.measure is Measure.RATE
        for each in findings
    ]
    table.loc[is_strategy_rate, "level"] += "_rate"
    return table


def compare(
    traces: GraphTraces,
    by: str,
    *,
    pool: bool,
    min_rollouts: int,
    within: str | Sequence[str] | None = None,
    inputs: IdeaInputs | None = None,
) -> list[Finding]:
    """A finding for each item and measure, those that matter first."""
    require("min_rollouts", min_rollouts, min_rollouts >= 1, "at least 1")
    groups, tested = tested_groups(traces, by)
    strata = Strata.around(traces, groups, pool=pool, within=within)
    items = common_items(traces, min_rollouts)
    if inputs:
        items = Items.joined([items, idea_items(inputs, min_rollouts)])
    reasons = shows_reasoning(traces)
    reasoning = tested.only(reasons).large_enough()
    of_items, focus = _item_differences(traces, items, groups.only(reasons), reasoning, strata)
    measured = [
        each
        for each in behaviours(traces, by)
        if each.feature.measure is not Measure.PRESENCE
        or each.feature.level not in levels.SPAN_LEVELS
    ]
    findings = with_significance(
        [*of_items, *differences(traces, measured, groups, tested, strata)]
    )

    substance = Substance(of_items, traces, inputs)
    count = len(of_items)
    findings[:count] = map(substance.judged, findings[:count])
    explained = _explained_by_length(traces, items, findings[:count], focus, reasoning, strata)
    for at in explained:
        findings[at] = replace(
            findings[at],
            strength=findings[at].strength * _EXPLAINED_WEIGHT,
            remarks=(notes.length_may_explain(),),
            columns={**findings[at].columns, "length_explains": True},
        )

    _note_who_took_part(tested, strata, int((~reasons).sum()))
    if explained:
        note(notes.explained_by_length(len(explained), sum(each.significant for each in findings)))
    return ranked(
        findings,
        alike=substance.mark_the_same_steps,
        checked=_quoter(inputs) if inputs else None,
    )


def _item_differences(
    traces: GraphTraces, items: Items, groups: Grouping, tested: Grouping, strata: Strata
) -> tuple[list[Finding], Ints]:
    """For each item, the test of the group that stands out most, and which group that is."""
    candidates = candidate_groups(tested) or [0]
    tests = []
    for group in candidates:
        tables = items.tables(*tested.against_the_rest(group), strata.codes)
        p = np.minimum(tables.p_values() * len(candidates), 1)
        tests.append(np.column_stack([*tables.effects(), p]))
    choices = np.nan_to_num(np.array(tests)[:, :, 3], nan=2).argmin(axis=0)
    shape = (len(items.features), len(groups.values) + 1)
    visits = tally(items.rollouts.owners, groups.codes[items.rollouts.items] + 1, shape)[:, 1:]
    rates = visits / np.where(groups.sizes > 0, groups.sizes, np.nan)
    rate_columns = [f"rate_{name}" for name in groups.values]
    # The findings of one group share its arrays of rollouts, as there can be thousands of them.
    members = [tested.against_the_rest(group) for group in candidates]
    rows = [(traces.rows[side], traces.rows[other]) for side, other in members]
    names = [tested.named(group) for group in candidates]

    findings = []
    for at, (feature, choice) in enumerate(zip(items.features, choices.tolist(), strict=True)):
        rollouts = items.rollouts[at]
        passes = np.zeros(len(traces.rows), bool)
        passes[rollouts] = True
        side, other = (
            Side(rows[choice][each], passes[members[choice][each]], names[choice][each])
            for each in (0, 1)
        )
        counted = tested.codes[rollouts] >= 0
        places = Places(traces.rows[rollouts[counted]], items.first_steps[at][counted])
        *bounds, p = tests[choice][at].tolist()
        effect = Interval(*bounds)
        findings.append(
            Finding(
                question=Question.COMPARE,
                feature=feature,
                side=side,
                other=other,
                places=None if feature.level is levels.IDEA else places,
                effect=effect,
                held=tuple(strata.held),
                p=p,
                strength=strength(effect, Measure.PRESENCE),
                columns=dict(zip(rate_columns, rates[at].tolist(), strict=True)),
            )
        )
    return findings, np.array(candidates)[choices]


def _explained_by_length(
    traces: GraphTraces,
    items: Items,
    findings: Sequence[Finding],
    focus: Ints,
    tested: Grouping,
    strata: Strata,
) -> list[int]:
    lengths = length.relative_lengths(traces.lengths, strata.codes)
    bands = length.in_bands(lengths, strata.codes)
    significant = np.array([each.significant for each in findings], bool)
    effects = np.array([each.effect.value if each.effect else 0 for each in findings])
    explained: list[int] = []
    for group in np.unique(focus[significant]).tolist():
        rows = np.flatnonzero(significant & (focus == group))
        side, other = tested.against_the_rest(group)
        tables = items.take(rows).tables(side, other, bands)
        ratio = lengths[side].mean() / lengths[other].mean()
        explained += rows[length.length_explains(effects[rows], tables, ratio)].tolist()
    return explained


def _quoter(inputs: IdeaInputs) -> Callable[[Finding], Finding]:
    """Gives an idea its places and, among the first few, its checked quotation."""
    quoted = 0

    def with_quotation(finding: Finding) -> Finding:
        nonlocal quoted
        if finding.feature.level is not levels.IDEA:
            return finding
        row = inputs.ideas.row(int(finding.feature.item))
        steps = inputs.ideas.steps(row, inputs.wordings, closing=True)
        places = Places.first_of(inputs.traces.rows, steps).among(finding.hits)
        if quoted >= _MOST_QUOTED:
            return replace(finding, places=places)
        quoted += 1
        # What no one wording fits is no claim of substance.
        feature = inputs.feature(row) or replace(finding.feature, kind=Kind.WORDING)
        return replace(finding, feature=feature, places=places)

    return with_quotation


def _note_who_took_part(tested: Grouping, strata: Strata, silent: int) -> None:
    for remark in strata.notes(tested.name):
        note(remark)
    if silent:
        note(notes.without_reasoning(silent))
    alone = []
    for group in tested.present:
        side, other = tested.against_the_rest(group)
        if not np.isin(strata.codes[side], strata.codes[other]).any():
            alone.append(tested.values[group])
    is_confounded = set(strata.confounded) & set(strata.held)
    if alone and len(tested.present) > 1 and not is_confounded:
        note(notes.untested_groups(alone))
    if strata.held:
        note(notes.plain_rates())
