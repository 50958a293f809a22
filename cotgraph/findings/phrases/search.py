"""The search of every phrase, in every part, for those that go with a group or an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.findings.finding import Kind
from cotgraph.findings.phrases.corpus import REASONING
from cotgraph.findings.phrases.index import PhraseIndex, PhraseTable
from cotgraph.findings.phrases.kinds import Answers
from cotgraph.findings.phrases.naming import NamedPhrase, Passed, name_phrases
from cotgraph.findings.phrases.quoting import is_stub
from cotgraph.findings.phrases.uses import Split
from cotgraph.stats.screen import Bar, Design, Screen, design, screen, smallest_found

_LEADS = 3
_NEAR_MISSES = 25
_NEAR = 0.7
"""Of the bar. What is further from it is not worth a look."""


@dataclass(frozen=True)
class PhraseSearch:
    """A phrase's `passed.source` is the place of its outcome among those that were searched."""

    found: list[NamedPhrase]
    leads: list[NamedPhrase]
    """The nearest misses, if nothing of substance was found."""
    bar: Bar
    searched: int
    smallest: float | None
    """In that case too: the least share of one side, against none of the other, that would be found."""

    @property
    def has_substance(self) -> bool:
        return any(each.kind is Kind.SUBSTANCE for each in self.found)


@dataclass(frozen=True)
class _Tested:
    source: int
    part: str
    plan: Design
    result: Screen


def search_phrases(
    index: PhraseIndex,
    outcomes: Sequence[Floats],
    strata: Ints,
    answers: Answers,
    *,
    problems: Ints | None = None,
    shows_reasoning: Bools | None = None,
    unpaired: bool = False,
) -> PhraseSearch | None:
    """One search with one bar for all outcomes, or None if there is nothing to compare.

    Args:
        index: Each array has an entry for each of its rollouts.
        outcomes: For each group in turn, 1 for it and 0 for the rest; or one of any numbers.
            A rollout with NaN takes no part.
        strata: What is held fixed.
        answers: How the rollouts ended.
        problems: The units of the test, if they are not the corpus's problems.
        shows_reasoning: The others take no part in the search of the reasoning.
        unpaired: The groups share no problems. A phrase must then pass both as it is, and without
            the rollouts whose own prompt holds it.
    """
    if problems is None:
        problems = index.corpus.problems
    tested = []
    for part, table in index.parts.items():
        lengths = table.lengths
        if part == REASONING and shows_reasoning is not None:
            lengths = lengths * shows_reasoning
        for source, outcome in enumerate(outcomes):
            plan = design(outcome, strata, problems, lengths, unpaired=unpaired)
            if plan is not None:
                tested.append(_Tested(source, part, plan, _screened(table, plan, unpaired)))
    if not tested:
        return None
    bar = Bar.of([each.result for each in tested])

    def passed(test: _Tested, columns: Ints) -> Passed:
        split = Split(test.plan.weights, strata, unpaired)
        # That all groups but one do something is mostly said better of one of them.
        reverse_weight = 1.0 if len(outcomes) == 1 else 0.5
        statistics = test.result.statistics[columns]
        return Passed(
            test.part, split, columns, statistics, bar.height, test.source, reverse_weight
        )

    sizes = [np.abs(each.result.statistics) for each in tested]
    significant = [
        passed(test, np.flatnonzero(size > bar.height))
        for test, size in zip(tested, sizes, strict=True)
    ]
    searched = sum(len(index.parts[part].phrases) for part in {each.part for each in tested})
    search = PhraseSearch(name_phrases(index, significant, answers), [], bar, searched, None)
    if search.has_substance:
        return search

    misses = np.sort(np.concatenate([size[size <= bar.height] for size in sizes]))
    least = max(misses[-_NEAR_MISSES:].min(initial=bar.height), _NEAR * bar.height, 1e-9)
    near = [
        passed(test, np.flatnonzero((size >= least) & (size <= bar.height)))
        for test, size in zip(tested, sizes, strict=True)
    ]
    fullest = max(tested, key=lambda each: np.count_nonzero(each.plan.weights))
    leads = [each for each in name_phrases(index, near, answers) if _is_worth_a_look(each)][:_LEADS]
    return PhraseSearch(search.found, leads, bar, searched, smallest_found(fullest.plan, bar))


def _is_worth_a_look(named: NamedPhrase) -> bool:
    uses = named.uses
    return named.kind is Kind.SUBSTANCE and (not is_stub(uses) or uses.one_sidedness > 0.9)


def _screened(table: PhraseTable, plan: Design, unpaired: bool) -> Screen:
    plain = screen(table.counts, plan)
    if not unpaired:
        return plain
    # Alone, this would find that one group says whatever the other group's prompts hold.
    own = screen(table.unprompted, plan)
    weaker = np.minimum(np.abs(plain.statistics), np.abs(own.statistics))
    agree = plain.statistics * own.statistics > 0
    return Screen(
        np.sign(own.statistics) * weaker * agree, np.minimum(plain.by_chance, own.by_chance)
    )
