"""A run's changes as findings: what moves together is one change, named by what it does best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cotgraph import levels
from cotgraph.data.arrays import Ints, Traces
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.finding import Feature, Finding, Kind, Period, Question, Side, is_outcome
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.tokens import parse
from cotgraph.findings.ranking import merit, strength
from cotgraph.findings.trend import phrases
from cotgraph.findings.trend.moves import Search, at_the_same_time, worth_dating
from cotgraph.findings.trend.runs import Run
from cotgraph.findings.wording import changes as wording
from cotgraph.notes import Note
from cotgraph.stats.contrast import contrast
from cotgraph.stats.shifts import Shift

_MOST_CHANGES = 8
_MOST_ALONG = 4
_LONGEST_JUMP = 2
"""A move that has one checkpoint half-way is still no drift."""
_OUTCOME_WEIGHT = 2
_SHORTLY = 0.1
"""The share of a run within which one change is said to come before another."""


@dataclass(frozen=True, eq=False)
class Move:
    """One shift of one series."""

    behaviour: Behaviour
    shift: Shift
    others: Sequence[Shift]
    """All shifts of the series."""
    size: float
    column: int | None = None
    """Of a phrase that is not yet named, in its part's table."""


@dataclass(eq=False)
class Change:
    shift: Shift
    moves: list[Move] = field(default_factory=list)


def changes_of(search: Search, traces: Traces, index: PhraseIndex) -> list[Finding]:
    """In no order."""
    moves = [move for each in search.moving for move in _moves(search, each)]
    for found in search.phrases:
        for column in worth_dating(found).tolist():
            behaviour = phrases.unnamed(search, index, found.part, column)
            moves += [replace(move, column=column) for move in _moves(search, behaviour)]
    problems = traces.rollouts.get("problem", traces.rollouts["ordinal"]).to_numpy()
    moves_of: dict[Change, list[Move]] = {}
    told: list[Move] = []
    for change in _gathered(moves)[: 2 * _MOST_CHANGES]:
        named = [move for move in change.moves if move.column is None]
        named += _named_phrases(search, traces, index, change)
        moves_of[change] = [
            move for move in named if not any(_repeats(move, each) for each in told)
        ]
        told += moves_of[change]
    found_changes: dict[Change, Finding] = {}
    for change, named in moves_of.items():
        new = [move for move in named if not any(_is_tag_of(move, each) for each in told)]
        findings = [_finding(search, index, move, problems) for move in new]
        if findings := [each for each in findings if each.significant]:
            found_changes[change] = _as_one(findings, _period(search.run, change.shift))
    best = sorted(found_changes.items(), key=lambda pair: -merit(pair[1]))[:_MOST_CHANGES]
    return _with_order_of_events(dict(best), search.run)


def _repeats(move: Move, earlier: Move) -> bool:
    """It is much the same phrase, moving the same way at an overlapping time."""
    feature = move.behaviour.feature
    other = earlier.behaviour.feature
    if (feature.level, feature.part) != (
        other.level,
        other.part,
    ) or feature.level is not levels.PHRASE:
        return False
    overlaps = move.shift.before < earlier.shift.after and earlier.shift.before < move.shift.after
    is_nested = feature.text in other.text or other.text in feature.text
    return overlaps and is_nested and move.shift.rises == earlier.shift.rises


def _is_tag_of(move: Move, phrase: Move) -> bool:
    """A phrase that was kept as a tag is no second witness to itself."""
    tag = move.behaviour
    said = phrase.behaviour
    if tag.feature.level is not levels.TAG or said.feature.level is not levels.PHRASE:
        return False
    known = ~np.isnan(tag.values + said.values)
    return bool(tag.values[known].any()) and np.array_equal(tag.values[known], said.values[known])


def _moves(search: Search, behaviour: Behaviour) -> Iterator[Move]:
    run = search.run
    shifts = search.shifts(behaviour, is_phrase=behaviour.feature.level is levels.PHRASE)
    for shift in shifts:
        after, before = _sides(run, behaviour, shift)
        size = abs(after.mean - before.mean)
        if behaviour.feature.level is levels.PHRASE:
            size *= size / (after.mean + before.mean)
        elif behaviour.most != 1:
            size = 0.5 * np.tanh(size / np.nanstd(behaviour.values))
        yield Move(behaviour, shift, shifts, size * _weight(behaviour.feature))


def _weight(feature: Feature) -> float:
    return _OUTCOME_WEIGHT if is_outcome(feature) else feature.level.weight


def _sides(run: Run, behaviour: Behaviour, shift: Shift) -> tuple[Side, Side]:
    rows = np.arange(len(behaviour.values))
    after = Side.of(rows, behaviour.values, run.between(shift.after, shift.end))
    before = Side.of(rows, behaviour.values, run.between(shift.start, shift.before + 1))
    return after, before


def _gathered(moves: list[Move]) -> list[Change]:
    """The changes, the largest first. Each is dated by its most sharply dated large move."""
    changes: list[Change] = []
    for move in sorted(moves, key=lambda each: -each.size / (1 + _vagueness(each.shift))):
        change = next((each for each in changes if at_the_same_time(move.shift, each.shift)), None)
        if change is None:
            changes.append(change := Change(move.shift))
        change.moves.append(move)
    return sorted(changes, key=lambda change: -max(move.size for move in change.moves))


def _vagueness(shift: Shift) -> int:
    return (shift.latest - shift.earliest) - (shift.after - shift.before)


def _named_phrases(
    search: Search, traces: Traces, index: PhraseIndex, change: Change
) -> Iterator[Move]:
    """A grown phrase has other counts than its seed, so it must shift at this time by itself."""
    dated = [move for move in change.moves if move.column is not None]
    if not dated:
        return
    window = change.shift._replace(
        start=min(int(np.median([move.shift.start for move in dated])), change.shift.before),
        end=max(int(np.median([move.shift.end for move in dated])), change.shift.after + 1),
    )
    columns: dict[str, Ints] = {}
    for found in search.phrases:
        own = [move.column for move in dated if move.behaviour.feature.part == found.part]
        is_near = (found.cuts > window.before) & (found.cuts <= window.after)
        columns[found.part] = np.union1d(np.array(own, np.int64), found.columns[is_near])
    for behaviour, rises in phrases.named(search, traces, index, window, columns):
        for move in _moves(search, behaviour):
            if move.shift.rises == rises and at_the_same_time(move.shift, change.shift):
                yield move
                break


def _finding(search: Search, index: PhraseIndex, move: Move, problem_names: Any) -> Finding:
    run = search.run
    behaviour = move.behaviour
    shift = move.shift
    feature = behaviour.feature
    after, before = _sides(run, behaviour, shift)
    times = run.units.times
    test = contrast(
        run.means(behaviour.values),
        (times >= shift.after) & (times < shift.end),
        (times >= shift.start) & (times <= shift.before),
        run.units.strata,
        run.problems if run.is_paired else None,
    )
    effect = test.interval(0).clipped(-behaviour.most, behaviour.most)
    by_problem = {}
    if run.is_paired:
        own = run.unit_of >= 0
        names = dict(zip(run.problems[run.unit_of[own]].tolist(), problem_names[own], strict=True))
        effects = test.of_problems[:, 0]
        by_problem = {str(names[at]): effects[at] for at in np.flatnonzero(~np.isnan(effects))}
    size = strength(effect, feature.measure, float(np.nanstd(behaviour.values)))
    example = None
    remarks: tuple[Note, ...] = ()
    columns = {}
    if feature.level is levels.PHRASE:
        size *= (abs(after.mean - before.mean) / max(after.mean + before.mean, 1e-9)) ** 2
        example, remarks = phrases.described(run, index.corpus, behaviour, shift)
        counted = run.between(shift.start, shift.before + 1) | run.between(shift.after, shift.end)
        columns["without_part"] = int((counted & ~index.corpus.has_part(feature.part or "")).sum())
    half_way = (after.mean + before.mean) / 2
    undone = _undoing(run, move, half_way)
    period = replace(
        _period(run, shift),
        is_return=_is_return(run, move, half_way),
        undone=undone and _period(run, undone),
    )
    return Finding(
        question=Question.CHANGE,
        feature=feature,
        side=after,
        other=before,
        places=behaviour.places and behaviour.places.among(np.append(after.hits, before.hits)),
        example=example,
        remarks=remarks,
        effect=effect,
        held=run.held,
        p=search.p(shift, is_phrase=feature.level is levels.PHRASE),
        significant=effect.excludes_zero and (effect.value > 0) == shift.rises,
        by_problem=by_problem,
        strength=size * _weight(feature) / feature.level.weight,
        period=period,
        columns=columns,
    )


def _undoing(run: Run, move: Move, half_way: float) -> Shift | None:
    """The first later shift after which the series is back beyond half-way."""
    for later in move.others:
        if later.before >= move.shift.after:
            level = _sides(run, move.behaviour, later)[0].mean
            if (level < half_way) == move.shift.rises:
                return later
    return None


def _is_return(run: Run, move: Move, half_way: float) -> bool:
    earlier = [each for each in move.others if each.after <= move.shift.before]
    levels_before = [_sides(run, move.behaviour, each)[1].mean for each in earlier]
    return any((level > half_way) == move.shift.rises for level in levels_before)


def _period(run: Run, shift: Shift) -> Period:
    values = run.values
    return Period(
        over=run.timeline.name,
        is_checkpoint=run.timeline.is_checkpoint,
        model=run.model,
        first=values[shift.start],
        before=values[shift.before],
        after=values[shift.after],
        last=values[shift.end - 1],
        earliest=values[shift.earliest],
        latest=values[shift.latest],
        is_gradual=shift.after - shift.before > _LONGEST_JUMP,
        has_same_problems=run.is_paired,
    )


def _as_one(findings: list[Finding], when: Period) -> Finding:
    """The most telling of the findings that have the change's own date, with the others along."""
    findings = sorted(findings, key=_telling, reverse=True)
    dated = [
        each
        for each in findings
        if each.period and (each.period.before, each.period.after) == (when.before, when.after)
    ]
    lead = dated[0] if dated and _telling(dated[0]) > _telling(findings[0]) / 2 else findings[0]
    # Each kind of thing gets a say: what rises may replace what falls, or admit it in another part.
    kinds = {_kind_of_move(lead)}
    first_of_a_kind = []
    for finding in findings:
        if _kind_of_move(finding) not in kinds:
            kinds.add(_kind_of_move(finding))
            first_of_a_kind.append(finding)
    first_of_a_kind.sort(key=lambda finding: not is_outcome(finding.feature))
    of_outcome = max((merit(each) for each in findings if is_outcome(each.feature)), default=0)
    strength_in_all = (of_outcome + _telling(lead) / 3) / lead.feature.level.weight
    return replace(lead, along=tuple(first_of_a_kind[:_MOST_ALONG]), strength=strength_in_all)


def _kind_of_move(finding: Finding) -> tuple[object, ...]:
    feature = finding.feature
    if feature.level is levels.PHRASE:
        return feature.part, finding.rises
    return (feature.level,) if feature.level is levels.ROLE else (feature.level, feature.item)


def _telling(finding: Finding) -> float:
    """What rollouts begin to say tells more than a number does, or what they cease to say."""
    feature = finding.feature
    if feature.level is not levels.PHRASE:
        return merit(finding)
    if feature.kind is not Kind.SUBSTANCE:
        return 0.3 * merit(finding)
    weight = 3 if finding.rises else 0.7
    if len(parse(feature.text)) == 1:
        weight *= 0.6
    return weight * merit(finding)


def _with_order_of_events(changes: dict[Change, Finding], run: Run) -> list[Finding]:
    """Say which changes come shortly before the largest move of accuracy or of a reward."""
    outcomes = [
        (change, each)
        for change, finding in changes.items()
        for each in (finding, *finding.along)
        if is_outcome(each.feature)
    ]
    if not outcomes:
        return list(changes.values())
    main, outcome = max(outcomes, key=lambda pair: pair[1].strength)
    reach = max(1, int(_SHORTLY * run.units.count))
    earlier = [
        change
        for change in changes
        if change is not main and 0 <= main.shift.earliest - change.shift.latest <= reach
    ]
    for change in earlier:
        changes[change] = _remarked(changes[change], wording.comes_before(outcome))
    if earlier:
        nearest = max(earlier, key=lambda change: (change.shift.after, change.shift.before))
        changes[main] = _remarked(changes[main], wording.comes_after(changes[nearest]))
    return list(changes.values())


def _remarked(finding: Finding, remark: Note) -> Finding:
    return replace(finding, remarks=(*finding.remarks, remark))
