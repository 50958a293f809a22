"""The few ideas that best explain an outcome. Each is an association, until it is confirmed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph import levels
from cotgraph.data.arrays import Bools, Floats, Ints, Matrix, Traces
from cotgraph.findings.behaviours import shows_reasoning, tag_places
from cotgraph.findings.finding import Feature, Finding, Group, Places, Question, Side
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.passages import sentence
from cotgraph.findings.strata import Grouping, Strata, quantity
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.wording import ideas as wording
from cotgraph.findings.wording import notes
from cotgraph.ingest.language import answer_value, parse
from cotgraph.notes import Note
from cotgraph.progress import note
from cotgraph.stats.search import FEWEST_A_SIDE, Candidates, Estimate, mixed, search

COLUMNS = [
    *("finding", "outcome", "idea", "text", "agreement", "with_rollouts", "with_rate"),
    *("without_rollouts", "without_rate", "effect", "low", "high", "p", "significant"),
    *("position", "examples", "tag", "cause"),
]
ANSWER_TARGETS = ("correct", "answer")
"""The outcomes that the closing part of a rollout gives away."""
FEWEST_ROLLOUTS = 2 * FEWEST_A_SIDE
_MOST_VALUES = 6
_NO_RESULT = 0.3
"""Of two ideas that go with the outcome about equally, one with a result tells more."""
_LONGER = 1.2
_MORE_STEPS = 5


class _Outcome(NamedTuple):
    group: Group
    values: Floats | Bools


class _Searched(NamedTuple):
    estimate: Estimate
    outcome: _Outcome
    held: tuple[str, ...]
    rank: int
    """How many findings on its outcome came before it."""


def why_table(findings: Sequence[Finding], whole: Traces) -> FindingTable:
    table = finding_table(findings, COLUMNS, whole)
    table["idea"] = table["idea"].astype("Int64")
    return table


def obstacle(traces: Traces, target: str) -> Note | None:
    """What keeps a target from being explained at all."""
    if target in ANSWER_TARGETS and target not in traces.properties:
        return wording.none_graded() if "answer" in traces.properties else wording.none_answered()
    values = traces.values(target)[shows_reasoning(traces)]
    sizes = values.value_counts()
    if len(sizes) == 1:
        return wording.all_alike(int(sizes.iloc[0]), Group(target, str(sizes.index[0])))
    if sizes.sum() < FEWEST_ROLLOUTS or sizes.sum() - sizes.max() < 3:
        return wording.too_few(target, int(max(sizes, default=0)), int(sizes.sum()))
    return None


def taking_part(traces: Traces, target: str) -> Bools:
    """The rollouts that a finding on a target counts."""
    return np.asarray(shows_reasoning(traces) & traces.column(target).notna())


def explain(inputs: IdeaInputs, target: str, within: str | Sequence[str] | None) -> list[Finding]:
    """The significant findings, best first; with none, the nearest miss."""
    traces = inputs.traces
    counted = taking_part(traces, target)
    groups, outcomes = _outcomes(traces, target, counted)
    strata = Strata.around(
        traces, groups, pool=False, outcome=quantity(traces, target) is not None, within=within
    )
    for name in strata.confounded:
        note(wording.confounded(name, target))
    features = _Features(inputs, target, counted)
    base = np.where(counted, strata.codes, -1)

    found = []
    misses = []
    detectable = []
    passed_over: set[int] = set()
    took_part = np.zeros(len(base), bool)
    for outcome in outcomes:
        codes = _with_length(outcome, base, traces.lengths)
        held = tuple(strata.held) if codes is base else (*strata.held, "band of length")
        result = search(
            features.candidates,
            outcome.values,
            codes,
            searches=len(outcomes),
            more_only=len(groups.present) > 2,
        )
        found += [_Searched(each, outcome, held, rank) for rank, each in enumerate(result.found)]
        misses += [_Searched(each, outcome, held, 0) for each in result.misses]
        passed_over.update(result.passed_over)
        detectable.append(result.detectable)
        took_part |= mixed(outcome.values, base)

    _note_who_took_part(traces, strata, counted, took_part, target)
    if found:
        found.sort(key=lambda each: (each.rank, each.estimate.p, -each.estimate.effect.least_size))
        return [features.finding(each) for each in found]
    if passed_over:
        note(wording.no_wording_fits(len(passed_over), target))
    else:
        least = min(filter(np.isfinite, detectable), default=np.nan)
        is_mean = quantity(traces, target) is not None
        note(wording.nothing_found(target, int(took_part.sum()), least, is_mean=is_mean))
    for miss in sorted(misses, key=lambda each: each.estimate.p)[:3]:
        if features.candidates.fits(miss.estimate.feature):
            return [features.finding(miss)]
    return []


def _outcomes(traces: Traces, target: str, counted: Bools) -> tuple[Grouping, list[_Outcome]]:
    numbers = quantity(traces, target)
    if numbers is not None:
        return Grouping.of_all(target, counted), [_Outcome(Group(target), np.nan_to_num(numbers))]
    groups = Grouping.by(traces, target).only(counted)
    if len(groups.present) == 2:  # One of the two says it all.
        tested = [max(groups.present, key=lambda at: groups.values[at] == "true")]
    else:
        common = np.argsort(-groups.sizes, kind="stable")[:_MOST_VALUES]
        tested = [at for at in common.tolist() if groups.sizes[at] >= FEWEST_A_SIDE]
    return groups, [_Outcome(Group(target, groups.values[at]), groups.codes == at) for at in tested]


class _Features:
    """The ideas, and then the user's tags."""

    def __init__(self, inputs: IdeaInputs, target: str, counted: Bools) -> None:
        self.inputs = inputs
        self.counted = counted
        self.closing = target not in ANSWER_TARGETS
        traces, ideas = inputs.traces, inputs.ideas
        self.tags = [
            name
            for name in traces.tag_names
            if name != target and traces.rollouts[name].notna().all()
        ]
        tagged: list[Matrix] = [
            sparse.csr_array((traces.tag_counts(name)[None] > 0).astype(np.float32))
            for name in self.tags
        ]
        presence = ideas.presence(inputs.wordings, closing=self.closing)
        reportable = ideas.has_content[ideas.names] if self.closing else ~self._gives_away(presence)
        # A cause comes before what it leads to, and a steady idea is the same on every machine.
        drawback = self._mean_positions() + (1 - ideas.steadiness)
        self.candidates = Candidates(
            presence=sparse.vstack([presence, *tagged], format="csr"),
            handicap=np.append(np.where(ideas.has_result, 0, _NO_RESULT), np.zeros(len(tagged))),
            drawback=np.append(drawback, np.full(len(tagged), 0.5)),
            reportable=np.append(reportable, np.ones(len(tagged), bool)),
            fits=lambda at: at >= len(ideas) or inputs.feature(at) is not None,
        )

    def _mean_positions(self) -> Floats:
        ideas, wordings = self.inputs.ideas, self.inputs.wordings
        count = len(ideas.has_content)
        positions = wordings.places / wordings.lengths[wordings.owners]
        totals = ideas.texts @ np.bincount(wordings.items, positions, count)
        uses = ideas.texts @ np.bincount(wordings.items, None, count)
        return np.asarray(totals / np.maximum(uses, 1))

    def _gives_away(self, presence: Matrix) -> Bools:
        """The ideas whose result or option is what most of their rollouts answer."""
        ideas = self.inputs.ideas
        texts = self.inputs.steps.texts
        codes, answers = pd.factorize(self.inputs.traces.rollouts["answer"])
        answered = np.flatnonzero(codes >= 0)
        gave = sparse.csr_array(
            (np.ones(len(answered)), (answered, codes[answered])), (len(codes), len(answers) or 1)
        )
        counts = sparse.csr_array(presence @ gave).toarray()
        spelled = [answer_value(answer) for answer in answers]
        gives_away = np.zeros(len(ideas), bool)
        for row in np.flatnonzero(counts.max(axis=1) * 2 > counts.sum(axis=1)).tolist():
            # Of an expression, this is the step that works it out.
            meaning = parse(texts[ideas.names[row]])
            stated = {*(each.value for each in meaning.results[-1:]), *meaning.options}
            gives_away[row] = spelled[counts[row].argmax()] in stated and not meaning.denies
        return gives_away

    def _feature_and_places(self, at: int) -> tuple[Feature, Places]:
        inputs = self.inputs
        traces = self.inputs.traces
        if at >= len(inputs.ideas):
            name = self.tags[at - len(inputs.ideas)]
            part = "response" if name in traces.response_tags else None
            feature = Feature(level=levels.TAG, item=name, text=name, part=part)
            return feature, tag_places(traces, name)
        idea = inputs.feature(at)
        assert idea is not None
        steps = inputs.ideas.steps(at, inputs.wordings, closing=self.closing)
        return idea, Places.first_of(traces.rows, steps)

    def finding(self, searched: _Searched) -> Finding:
        inputs = self.inputs
        rows = self.inputs.traces.rows
        estimate, outcome = searched.estimate, searched.outcome
        feature, places = self._feature_and_places(estimate.feature)
        places = places.among(rows[self.counted])
        has_it = np.isin(rows, places.rollouts)
        values = outcome.values.astype(float)
        side = Side.of(rows, values, self.counted & has_it)
        other = Side.of(rows, values, self.counted & ~has_it)

        # The examples are of the side with the feature, and end as the finding says.
        typical = np.argsort(-np.sign(estimate.effect.value) * side.values, kind="stable")[:3]
        position = np.nan
        example = None
        if places.steps is not None:
            lengths = inputs.steps.wordings.lengths[places.rollouts]
            position = float(np.median((places.steps + 1) / lengths))
            first = typical[0]
            example = sentence(
                inputs.rollouts, inputs.steps, side.rollouts[first], places.steps[first]
            )
        is_idea = feature.level is levels.IDEA
        return Finding(
            question=Question.WHY,
            feature=feature,
            side=side,
            other=other,
            outcome=outcome.group,
            places=places,
            example=example,
            effect=estimate.effect,
            held=searched.held,
            p=estimate.p,
            significant=estimate.significant,
            strength=estimate.effect.least_size,
            remarks=tuple(wording.circumstances(position, searched.rank)),
            columns={
                "idea": int(feature.item) if is_idea else None,
                "tag": None if is_idea else feature.item,
                "with_rollouts": len(side),
                "with_rate": side.mean,
                "without_rollouts": len(other),
                "without_rate": other.mean,
                "position": position,
                "examples": side.rollouts[typical].tolist(),
                "cause": "open",
            },
        )


def _with_length(outcome: _Outcome, strata: Ints, lengths: Ints) -> Ints:
    """A long rollout says more of everything. So where length goes with the outcome, it is held too."""
    used = mixed(outcome.values, strata)
    if not used.any():
        return strata
    table = pd.DataFrame({"value": outcome.values.astype(float), "steps": lengths})[used]
    usual = table.groupby(strata[used]).transform("mean")
    excess = table - usual
    if not excess["steps"].any():
        return strata
    z = np.sqrt(len(table)) * excess["value"].corr(excess["steps"])
    more_steps = (excess["value"] * excess["steps"]).sum() / (excess["value"] ** 2).sum()
    if outcome.group.value is None:  # A hit and a miss lie about two standard deviations apart.
        more_steps *= 2 * excess["value"].std()
    if abs(z) < 2 or abs(more_steps) < max(_MORE_STEPS, (_LONGER - 1) * usual["steps"].mean()):
        return strata
    note(wording.held_length(outcome.group, float(more_steps)))
    ranks = pd.Series(lengths).groupby(strata).rank(pct=True).to_numpy()
    bands = np.ceil(ranks * (2 if used.sum() < 150 else 4)).astype(np.int64)
    return np.where(strata < 0, -1, 5 * strata + bands)


def _note_who_took_part(
    traces: Traces, strata: Strata, counted: Bools, took_part: Bools, target: str
) -> None:
    known = traces.column(target).notna().to_numpy()
    if not known.all():
        note(notes.without_value(int((~known).sum()), target))
    if silent := int((known & ~counted).sum()):
        note(notes.without_reasoning(silent))
    idle = counted & ~took_part
    if strata.held and idle.any():
        note(wording.took_no_part(target, strata.describe(traces, idle)))
