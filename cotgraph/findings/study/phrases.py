"""The phrases of a study as findings: their counts, their effects, and what goes with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Bools, Floats, Traces
from cotgraph.findings.finding import Feature, Finding, Group, Kind, Places, Question, Side
from cotgraph.findings.phrases import kinds, quoting
from cotgraph.findings.phrases.corpus import REASONING, RESPONSE
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.naming import NamedPhrase
from cotgraph.findings.phrases.search import PhraseSearch, search_phrases
from cotgraph.findings.phrases.tokens import is_unspaced
from cotgraph.findings.phrases.uses import Uses
from cotgraph.findings.strata import OUTCOMES, Grouping, quantity
from cotgraph.findings.study.scope import Scope
from cotgraph.findings.wording import phrases as wording
from cotgraph.notes import Note
from cotgraph.progress import note
from cotgraph.stats.contrast import Contrast, contrast
from cotgraph.stats.intervals import ALPHA, Interval
from cotgraph.stats.strata import crossed

_MOST_OPTIONS = 6
_PROSE = 25
"""The tokens from which a part says more than an answer."""


@dataclass(frozen=True)
class Texts:
    """A whole study's phrases, and its rollouts, whatever a filter chose of them."""

    index: PhraseIndex
    whole: Traces


@dataclass(frozen=True)
class Outcome:
    """Something to explain: whether each rollout has a value of a property, or the property's number."""

    name: Group
    values: Floats

    @property
    def most(self) -> float:
        """The largest difference that is possible."""
        return 1.0 if self.name.value is not None else np.inf

    @classmethod
    def of(cls, groups: Grouping, group: int) -> "Outcome":
        values = np.where(groups.codes >= 0, groups.codes == group, np.nan)
        return cls(Group(groups.name, groups.values[group]), values)


def phrases_of_groups(
    texts: Texts, scope: Scope, groups: Grouping, tested: Grouping, candidates: Sequence[int]
) -> list[Finding]:
    """The phrases that one of the `candidates` uses more or less than the other tested groups."""
    outcomes = [Outcome.of(tested, group) for group in candidates]
    if (search := _search(texts, scope, outcomes, groups.name in OUTCOMES)) is None:
        return []
    rows = scope.traces.rows
    findings = []
    for named in (*search.found, *search.leads):
        uses, group = named.uses, candidates[named.passed.source]
        has = _presence(uses, scope)
        sides = tested.against_the_rest(group)
        side, other = (
            Side.of(rows, has, members, name)
            for members, name in zip(sides, tested.named(group), strict=True)
        )
        test = scope.contrast(has, *sides)
        finding = _finding(Question.COMPARE, named, search, scope, test, side, other, 1.0)
        rates = pd.Series(has).groupby(groups.codes).mean()
        columns = {f"rate_{name}": rates.get(at) for at, name in enumerate(groups.values)}
        remarks = [*_in_all(finding, side, other), *_remarks(named, scope)]
        if groups.name not in OUTCOMES and (company := _company(uses, has, scope, tested)):
            outcome, effect = company
            if outcome.property == "correct":
                columns["matters"] = effect.value * test.effect[0] if effect.excludes_zero else 0.0
            remarks.append(wording.goes_with(outcome, effect))
        findings.append(
            replace(
                finding,
                remarks=(*remarks, *finding.remarks),
                columns={**finding.columns, **columns},
            )
        )
    return _estimated(findings)


def phrases_of_outcomes(texts: Texts, scope: Scope, outcomes: Sequence[Outcome]) -> list[Finding]:
    """The phrases that go with an outcome, except those that only give the answer away."""
    if (search := _search(texts, scope, outcomes, True)) is None:
        return []
    rows = scope.traces.rows
    findings = []
    for named in (*search.found, *search.leads):
        if named.kind is Kind.ANSWER:
            continue
        outcome = outcomes[named.passed.source]
        has = _presence(named.uses, scope)
        sides = has == 1, has == 0
        side, other = (Side.of(rows, outcome.values, members) for members in sides)
        test = scope.contrast(outcome.values, *sides)
        finding = _finding(Question.WHY, named, search, scope, test, side, other, outcome.most)
        remarks = (*_remarks(named, scope), *finding.remarks)
        findings.append(replace(finding, outcome=outcome.name, remarks=remarks))
    return _estimated(findings)


def _search(
    texts: Texts, scope: Scope, outcomes: Sequence[Outcome], are_explained: bool
) -> PhraseSearch | None:
    size = len(texts.index.corpus)
    search = search_phrases(
        texts.index,
        [scope.widened(each.values, size, np.nan) for each in outcomes],
        scope.widened(scope.strata.codes, size, 0),
        kinds.Answers.of(texts.whole.rollouts, are_explained=are_explained),
        shows_reasoning=scope.widened(scope.shows_reasoning, size, False),
        unpaired=scope.unpaired,
    )
    if search is not None and not search.has_substance:
        note(wording.no_phrase(search.searched, search.smallest))
    return search


def _presence(uses: Uses, scope: Scope) -> Floats:
    """1 or 0 for each rollout of the scope; not a number if it takes no part."""
    rows = scope.traces.rows
    takes_part = uses.corpus.has_part(uses.part)[rows]
    if uses.part == REASONING:
        takes_part &= scope.shows_reasoning
    if scope.unpaired:
        takes_part &= ~uses.corpus.in_prompt(uses.phrase)[rows]
    return np.where(takes_part, uses.has[rows], np.nan)


def _finding(
    question: Question,
    named: NamedPhrase,
    search: PhraseSearch,
    scope: Scope,
    test: Contrast,
    side: Side,
    other: Side,
    most: float,
) -> Finding:
    uses, stream = named.uses, named.uses.stream
    is_lead = named in search.leads
    effect = search.bar.widened(test.interval(0), named.statistic).clipped(-most, most)
    firsts = stream.firsts(uses.positions)
    places = Places(stream.rows(firsts), offsets=stream.spans(firsts, len(uses.numbers)))
    p = search.bar.p(named.statistic)
    finding = Finding(
        question=question,
        feature=Feature(
            level=levels.PHRASE, item=named.text, text=named.text, kind=named.kind, part=uses.part
        ),
        side=side,
        other=other,
        places=places.among(np.append(side.rollouts, other.rollouts)),
        example=quoting.example(uses)[1],
        effect=effect,
        held=tuple(scope.strata.held),
        p=p,
        q=p,
        significant=not is_lead and effect.excludes_zero and effect.value * named.statistic > 0,
        by_problem=scope.by_problem(test),
        strength=named.score,
        remarks=(wording.only_a_lead(),) if is_lead else (),
        columns={"text": " | ".join([named.text, *named.other_wordings]), "lead": is_lead},
    )
    return scope.settled(finding)


def _estimated(findings: list[Finding]) -> list[Finding]:
    """Without those that nothing is left to estimate for."""
    return [each for each in findings if each.effect and not np.isnan(each.effect.value)]


def _in_all(finding: Finding, side: Side, other: Side) -> Iterator[Note]:
    """A search of the whole study gives these counts, so they are said too where they differ."""
    if len(side) + len(other) > sum(map(len, finding.sides)):
        assert finding.effect and other.group
        is_turned = finding.effect.value < 0 and not other.group.is_rest
        sides = (other, side) if is_turned else (side, other)
        yield wording.in_all_problems([(len(each.hits), len(each)) for each in sides])


def _remarks(named: NamedPhrase, scope: Scope) -> Iterator[Note]:
    uses, stream = named.uses, named.uses.stream
    corpus, split = uses.corpus, uses.split
    if wordings := named.other_wordings:
        yield wording.other_wordings(wordings)
    if quoting.numbers_vary(uses):
        yield wording.any_numbers()
    firsts = stream.firsts(uses.ours)
    rows = stream.rows(firsts)
    position = float(np.median((firsts - stream.bounds[rows]) / stream.lengths[rows]))
    if uses.part in (REASONING, RESPONSE) and np.median(stream.lengths[rows]) >= _PROSE:
        yield wording.stands(uses.part, position, _elsewhere(uses))
    if topic := uses.topic:
        yield wording.keeps_to_topic(*topic)

    prompted = corpus.in_prompt(uses.phrase)
    if scope.unpaired:
        if left_out := int((prompted & (split.weights != 0)).sum()):
            yield wording.prompted_left_out(left_out)
    elif prompted[rows].mean() > 0.5:
        ours, theirs = split.shares @ prompted
        yield wording.echoes_prompt(is_own=bool(theirs < ours / 2))


def _elsewhere(uses: Uses) -> tuple[str, str, int, int] | None:
    """The other of reasoning and response, the phrase's key word, and how many of its users say it there."""
    corpus = uses.corpus
    part = RESPONSE if uses.part == REASONING else REASONING
    users = uses.has & uses.split.these & corpus.has_part(part)
    content = kinds.content_of(uses)
    if not (content and users.any()) or np.median(corpus.parts[part].lengths[users]) < _PROSE:
        return None
    key: tuple[str, ...] = uses.phrase
    if not any(map(is_unspaced, key)):
        key = (max(content, key=lambda word: (_gap_of(uses, word) > 0.9 * uses.gap, len(word))),)
    saying = users & (corpus.counts(key, part) > 0)
    return part, "".join(key), int(saying.sum()), int(users.sum())


def _gap_of(uses: Uses, word: str) -> float:
    return uses.split.gap(uses.corpus.counts((word,), uses.part) > 0)


def _company(
    uses: Uses, has: Floats, scope: Scope, groups: Grouping
) -> tuple[Group, Interval] | None:
    """The outcome that goes with a phrase, among rollouts of one problem and one group.

    It is accuracy, unless only one of the answers clearly differs.
    """
    outcomes = list(_outcomes(scope.traces, groups.name))
    these: Bools = uses.split.these[scope.traces.rows]
    if not outcomes:
        return None
    strata = crossed(crossed(scope.strata.codes, scope.strata.problems), groups.codes + 1)
    values = np.column_stack([each.values for each in outcomes])
    test = contrast(values, these & (has == 1), these & (has == 0), strata, scope.strata.problems)
    p = np.nan_to_num(test.p, nan=2)
    is_clear = p.min() * len(outcomes) < ALPHA
    at = int(p.argmin()) if is_clear and p[0] > ALPHA else 0
    if p[at] > 1:
        return None
    return outcomes[at].name, test.interval(at).clipped(-outcomes[at].most, outcomes[at].most)


def _outcomes(traces: Traces, by: str) -> Iterator[Outcome]:
    """Accuracy or else the reward, and each answer if the problems share a few."""
    if "correct" in traces.properties:
        right = traces.rollouts["correct"].to_numpy(float, na_value=np.nan)
        yield Outcome(Group("correct", "true"), right)
    elif by != "reward" and (reward := quantity(traces, "reward")) is not None:
        yield Outcome(Group("reward"), reward)
    answers = traces.rollouts["answer"]
    options = answers.value_counts().head(_MOST_OPTIONS)
    if options.sum() > 0.95 * answers.count() > len(answers) / 2:
        for option in options.index:
            yield Outcome(
                Group("answer", option), np.where(answers.notna(), answers == option, np.nan)
            )
