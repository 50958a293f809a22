"""The phrases of a change."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from cotgraph import levels
from cotgraph.data.arrays import Bools, Ints, Traces
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.finding import Feature, Kind, Places
from cotgraph.findings.phrases import quoting
from cotgraph.findings.phrases.corpus import Corpus
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.kinds import Answers
from cotgraph.findings.phrases.naming import Passed, name_phrases
from cotgraph.findings.phrases.uses import Split, Uses
from cotgraph.findings.trend.moves import Search
from cotgraph.findings.trend.runs import Run
from cotgraph.findings.wording.phrases import any_numbers
from cotgraph.notes import Note
from cotgraph.stats.shifts import Shift

_MOST_NAMED = {Kind.SUBSTANCE: 2, Kind.WORDING: 1, Kind.ANSWER: 1}
_AT_EQUAL_LENGTH = 0.3
"""The share of a phrase's difference that must be left once the longer rollouts are thinned."""


def unnamed(search: Search, index: PhraseIndex, part: str, column: int) -> Behaviour:
    """The series of one column of a part's table."""
    counts = search.counts(part)
    has = np.zeros(counts.shape[0])
    has[counts.indices[counts.indptr[column] : counts.indptr[column + 1]]] = 1
    feature = Feature(level=levels.PHRASE, item=str(column), text="", part=part)
    return Behaviour(feature, np.where(index.corpus.has_part(part), has, np.nan), most=1)


def named(
    search: Search, traces: Traces, index: PhraseIndex, window: Shift, columns: dict[str, Ints]
) -> Iterator[tuple[Behaviour, bool]]:
    """The behaviours behind some columns of each part, and whether each rises."""
    run = search.run
    answers = Answers.of(traces.rollouts)
    for (part, own), rises in product(columns.items(), (True, False)):
        lengths = index.parts[part].lengths
        after = run.between(window.after, window.end) & (lengths > 0)
        before = run.between(window.start, window.before + 1) & (lengths > 0)
        if not (len(own) and after.any() and before.any()):
            continue
        split = _split(run, after, before) if rises else _split(run, before, after)
        kept = own[_more_at_equal_length(search.counts(part)[:, own], lengths, split)]
        passed = Passed(part, split, kept, np.ones(len(kept)))
        for phrase in name_phrases(index, [passed], answers, _MOST_NAMED):
            behaviour = counted(index.corpus, phrase.text, part, own_words_only=not run.is_paired)
            yield replace(behaviour, feature=replace(behaviour.feature, kind=phrase.kind)), rises


def described(
    run: Run, corpus: Corpus, behaviour: Behaviour, shift: Shift
) -> tuple[str, tuple[Note, ...]]:
    """An example from as near to a shift as there is one, and what else to know of the phrase."""
    feature = behaviour.feature
    has = behaviour.values > 0
    times = range(shift.after, shift.end) if shift.rises else range(shift.before, -1, -1)
    nearest = next((time for time in times if (has & (run.times == time)).any()), None)
    these = has if nearest is None else has & (run.times == nearest)
    split = _split(run, these, ~these)
    uses = Uses(corpus, feature.part or "", tuple(corpus.numbers(feature.item)), split)
    remarks = (any_numbers(),) if quoting.numbers_vary(uses) else ()
    return quoting.example(uses)[1], remarks


def _split(run: Run, these: Bools, those: Bools) -> Split:
    weights = these / these.sum() - those / max(those.sum(), 1)
    return Split(weights, np.append(run.units.strata, -1)[run.unit_of], not run.is_paired)


def _more_at_equal_length(counts: Any, lengths: Ints, split: Split) -> Bools:
    """A long rollout says more of everything, so each is thinned to the shorter side's usual length."""
    usual = min(np.median(lengths[split.these]), np.median(lengths[split.those]))
    kept_share = np.minimum(usual / np.maximum(lengths, 1), 1)
    thinned = counts.astype(np.float32)
    thinned.data = 1 - (1 - kept_share[thinned.indices]) ** thinned.data
    plain = (counts > 0).T @ split.weights
    return np.asarray((plain > 0) & (thinned.T @ split.weights > _AT_EQUAL_LENGTH * plain))


def counted(corpus: Corpus, phrase: str, part: str, *, own_words_only: bool = False) -> Behaviour:
    """The series of a phrase. With `own_words_only`, a rollout whose prompt holds it takes no part."""
    feature = Feature(level=levels.PHRASE, item=phrase, text=phrase, part=part)
    if part not in corpus.parts:
        return Behaviour(feature, np.full(len(corpus), np.nan), most=1)
    known = corpus.has_part(part)
    if own_words_only:
        known = known & ~corpus.in_prompt(phrase)
    stream = corpus.parts[part]
    numbers = corpus.numbers(phrase)
    firsts = stream.firsts(stream.positions(numbers))
    places = Places(stream.rows(firsts), offsets=stream.spans(firsts, len(numbers)))
    return Behaviour(feature, np.where(known, stream.counts(firsts), np.nan), places, most=1)
