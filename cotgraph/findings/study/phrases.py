"""The phrases of a study as findings: their counts, their effects, and what goes with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Floats, Ints, Traces
from cotgraph.findings.finding import Feature, Finding, Kind, Places, Question, Side
from cotgraph.findings.phrases import kinds, quoting
from cotgraph.findings.phrases.corpus import REASONING, RESPONSE
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.naming import NamedPhrase
from cotgraph.findings.phrases.search import PhraseSearch, search_phrases
from cotgraph.findings.phrases.tokens import is_unspaced
from cotgraph.findings.phrases.uses import Uses
from cotgraph.findings.strata import OUTCOMES, Grouping
from cotgraph.findings.study.outcomes import Outcome, accompanying, outcomes_beside
from cotgraph.findings.study.scope import Scope
from cotgraph.findings.wording import phrases as wording
from cotgraph.notes import Note
from cotgraph.progress import note
from cotgraph.stats.contrast import Contrast

_PROSE = 40
"""The tokens from which a part says more than an answer."""


@dataclass(frozen=True)
class Texts:
    """A whole study's phrases, and its rollouts, whatever a filter chose of them."""

    index: PhraseIndex
    whole: Traces


def phrases_of_groups(
    texts: Texts, scope: Scope, groups: Grouping, tested: Grouping, candidates: Sequence[int]
) -> list[Finding]:
    """The phrases that one of the `candidates` uses more or less than the other tested groups."""
    outcomes = [Outcome.of(tested, group) for group in candidates]
    if (search := _search(texts, scope, outcomes, groups.name in OUTCOMES)) is None:
        return []
    rows = scope.traces.rows
    others = [] if groups.name in OUTCOMES else outcomes_beside(scope.traces, groups.name)
    findings = []
    for named in (*search.found, *search.leads):
        uses = named.uses
        group = candidates[named.passed.source]
        has = _presence(uses, scope)
        sides = tested.against_the_rest(group)
        side, other = (
            Side.of(rows, has, members, name)
            for members, name in zip(sides, tested.named(group, scope.strata.codes), strict=True)
        )
        test = scope.contrast(has, *sides)
        finding = _finding(Question.COMPARE, named, search, scope, test, side, other, 1.0)
        rates = pd.Series(has).groupby(groups.codes).mean()
        columns = {f"rate_{name}": rates.get(at) for at, name in enumerate(groups.values)}
        remarks = [
            *_in_all(finding, side, other),
            *_remarks(named, search, scope, finding.favoured.hits),
        ]
        if beside := accompanying(others, has, uses.split.these[rows], scope, tested):
            if beside.outcome.property == "correct":
                is_sure = beside.effect.excludes_zero
                columns["matters"] = beside.effect.value * test.effect[0] if is_sure else 0.0
            remarks.append(wording.goes_with(*beside))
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
        remarks = (*_remarks(named, search, scope, finding.side.rollouts), *finding.remarks)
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
        problems=scope.widened(scope.strata.problems, size, 0),
        shows_reasoning=scope.widened(scope.shows_reasoning, size, False),
        unpaired=scope.unpaired,
    )
    lacking = {
        part: int((table.lengths[scope.traces.rows] == 0).sum())
        for part, table in texts.index.parts.items()
    }
    if any(lacking.values()):
        note(wording.without_part(lacking))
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
    uses = named.uses
    stream = named.uses.stream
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
        strength=named.score**0.75,  # Even a rare phrase names more than a role does.
        remarks=(wording.only_a_lead(),) if is_lead else (),
        columns={"text": " | ".join([named.text, *named.other_wordings]), "lead": is_lead},
    )
    return scope.settled(finding)


def _estimated(findings: list[Finding]) -> list[Finding]:
    """Without those that nothing is left to estimate for."""
    return [each for each in findings if each.effect and not np.isnan(each.effect.value)]


def _in_all(finding: Finding, side: Side, other: Side) -> Iterator[Note]:
    """A search of the whole study gives these counts, so they are said too where they differ."""
    if len(side.hits) + len(other.hits) > len(finding.hits):
        sides = (other, side) if finding.is_turned else (side, other)
        yield wording.in_all_problems([(len(each.hits), len(each)) for each in sides])


def _remarks(named: NamedPhrase, search: PhraseSearch, scope: Scope, users: Ints) -> Iterator[Note]:
    """`users` are the rollouts that the claim counts as having the phrase."""
    uses = named.uses
    stream = named.uses.stream
    corpus, split = uses.corpus, uses.split
    if quoting.is_stub(uses) and (usual := quoting.usual_wording(uses)):
        yield wording.usual_wording(quoting.written(usual), int(usual.has[users].sum()), len(users))
    if uses.part in (REASONING, RESPONSE) and (elsewhere := _elsewhere(uses, users)):
        yield wording.said_elsewhere(*elsewhere)
    for earlier in takewhile(lambda each: each is not named, search.found):
        both = int((uses.has & earlier.uses.has).sum())
        if both > 0.9 * (uses.has | earlier.uses.has).sum():
            yield wording.in_same_rollouts(earlier.text)
            break
    if wordings := named.other_wordings:
        yield wording.other_wordings(wordings)
    if quoting.numbers_vary(uses):
        yield wording.any_numbers()
    firsts = stream.firsts(uses.ours)
    rows = stream.rows(firsts)
    position = float(np.median((firsts - stream.bounds[rows]) / stream.lengths[rows]))
    if uses.part in (REASONING, RESPONSE) and np.median(stream.lengths[rows]) >= _PROSE:
        yield wording.stands(uses.part, position)
    if topic := uses.topic:
        yield wording.keeps_to_topic(*topic)

    prompted = corpus.in_prompt(uses.phrase)
    if scope.unpaired:
        if left_out := int((prompted & (split.weights != 0)).sum()):
            yield wording.prompted_left_out(left_out)
    elif prompted[rows].mean() > 0.5:
        ours, theirs = split.shares @ prompted
        is_own = bool(theirs < ours / 2)
        if is_own or not kinds.is_lone_word(uses.phrase):
            yield wording.echoes_prompt(is_own=is_own)


def _elsewhere(uses: Uses, users: Ints) -> tuple[str, str, int, int] | None:
    """The other of reasoning and response, the phrase's key word, and how many of its users say it there."""
    corpus = uses.corpus
    part = RESPONSE if uses.part == REASONING else REASONING
    content = kinds.content_of(uses)
    if not (content and part in corpus.parts and len(users)):
        return None
    lengths = corpus.parts[part].lengths[users]
    if np.median(lengths) < _PROSE:
        return None
    users = users[lengths > 0]
    key: tuple[str, ...] = uses.phrase
    if not any(map(is_unspaced, key)):
        key = (max(content, key=lambda word: (_gap_of(uses, word) > 0.9 * uses.gap, len(word))),)
    saying = corpus.counts(key, part)[users] > 0
    return part, "".join(key), int(saying.sum()), len(users)


def _gap_of(uses: Uses, word: str) -> float:
    return uses.split.gap(uses.corpus.counts((word,), uses.part) > 0)
