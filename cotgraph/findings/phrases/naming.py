"""From the phrases that passed a test to behaviours: each named once, substance first."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.findings.finding import Kind
from cotgraph.findings.phrases import kinds, quoting
from cotgraph.findings.phrases.index import PhraseIndex
from cotgraph.findings.phrases.kinds import Answers
from cotgraph.findings.phrases.tokens import NUMBER, is_unspaced
from cotgraph.findings.phrases.uses import Split, Uses
from cotgraph.ingest.language.content import stem

MOST_NAMED = {Kind.SUBSTANCE: 12, Kind.WORDING: 5, Kind.ANSWER: 3}
_ONE_SIDED = 0.6
_SAME_CONTEXT = 0.6
_LOOKED_AT = 450
"""So many of the best phrases with content are looked at, and a tenth as many without."""


@dataclass(frozen=True)
class Passed:
    """The phrases of one part that passed a test of one split, in either direction."""

    part: str
    split: Split
    columns: Ints
    statistics: Floats
    """For each of `columns`; below zero if those rollouts use it more than these."""
    bar: float = 0.0
    """The height that they passed."""
    source: Any = None
    """Whatever the caller needs to know of the test."""
    reverse_weight: float = 1.0
    """How much it counts that those use a phrase more, as against these."""


@dataclass(eq=False)
class NamedPhrase:
    """One behaviour. `uses.split.these` are the rollouts that have more of it."""

    uses: Uses
    passed: Passed
    statistic: float
    score: float
    """The difference, times how one-sided it is."""
    kind: Kind = Kind.SUBSTANCE
    folded: list["NamedPhrase"] = field(default_factory=list)
    """The phrases that say the same, best first."""

    @cached_property
    def text(self) -> str:
        return quoting.written(self.uses)

    @cached_property
    def stems(self) -> set[str]:
        """Of its own words, and of those in the folded phrases that only these rollouts use."""
        return _stems(self.uses)

    @cached_property
    def sentences(self) -> Bools:
        """Which sentences of its part have it, or one of those folded phrases."""
        marked = np.zeros(len(self.uses.stream.stops), bool)
        marked[self.uses.sentences] = True
        return marked

    @cached_property
    def context(self) -> Floats:
        return _context(self.uses)

    def take_in(self, other: "NamedPhrase") -> None:
        for phrase in (other, *other.folded):
            self.folded.append(phrase)
            uses = phrase.uses
            if uses.one_sidedness > _ONE_SIDED:
                self.stems.update(_stems(uses))
                if uses.part == self.uses.part:
                    self.sentences[uses.sentences] = True

    @property
    def other_wordings(self) -> list[str]:
        """A few of the folded phrases, each with a word that those before it lack."""
        known = _stems(self.uses)
        found: list[str] = []
        for uses in [each.uses for each in self.folded[:40] if each.uses.part == self.uses.part]:
            is_new = _stems(uses) - known and uses.one_sidedness > _ONE_SIDED
            if len(found) < 3 and is_new:
                longer = quoting.grown(uses)
                if not quoting.is_stub(longer) and longer.phrase[-1] != NUMBER:
                    known |= _stems(longer)
                    found.append(quoting.written(longer))
        plain = [each.casefold() for each in found]
        return [each for each in found if sum(each.casefold() in other for other in plain) == 1]


def name_phrases(
    index: PhraseIndex,
    tests: Sequence[Passed],
    answers: Answers,
    most: dict[Kind, int] = MOST_NAMED,
) -> list[NamedPhrase]:
    """The behaviours behind the phrases: by kind, and then by score. `most` limits each kind."""
    named: list[NamedPhrase] = []
    later: list[NamedPhrase] = []
    for candidate in _candidates(index, tests):
        if (
            candidate.uses.gap <= 0
            or _fold(candidate, named)
            or _is_outdone(candidate, named, most)
        ):
            continue
        candidate = _grown(candidate, answers)
        if candidate.kind is not Kind.SUBSTANCE:
            later.append(candidate)
        elif not _fold(candidate, named):
            named.append(candidate)
    # A behaviour has gained phrases since the later ones were set against it. Turns of speech
    # come only now, so that none takes in a phrase of substance.
    order = list(Kind)
    waiting = sorted(named + later, key=lambda each: (order.index(each.kind), -each.score))
    named = []
    for candidate in waiting:
        has_room = sum(each.kind is candidate.kind for each in named) < most[candidate.kind]
        if not _fold(candidate, named) and has_room:
            named.append(candidate)
    return [_best_named(each, answers) for each in named]


def _is_outdone(
    candidate: NamedPhrase, named: Sequence[NamedPhrase], most: dict[Kind, int]
) -> bool:
    return sum(each.score > candidate.score for each in named) > 1.5 * most[Kind.SUBSTANCE]


def _best_named(behaviour: NamedPhrase, answers: Answers) -> NamedPhrase:
    """A lone word gives way to a fuller phrase of the same behaviour that is nearly as common."""
    uses = behaviour.uses
    if not quoting.is_stub(uses):
        return behaviour
    options = [
        (fuller, member)
        for member in behaviour.folded[:12]
        if (fuller := _grown(member, answers)).kind is behaviour.kind
        and not quoting.is_stub(fuller.uses)
        and fuller.uses.gap > 0.6 * uses.gap
        and fuller.uses.one_sidedness > 0.85 * uses.one_sidedness
    ]
    if not options:
        return behaviour
    fuller, member = max(options, key=lambda option: _fullness(option[0].uses))
    others = [each for each in (behaviour, *behaviour.folded) if each is not member]
    return replace(fuller, score=behaviour.score, folded=others)


def _fullness(uses: Uses) -> float:
    return uses.gap * min(kinds.word_count(uses.phrase), 5)


def _grown(seed: NamedPhrase, answers: Answers) -> NamedPhrase:
    # A statistic falls about as the root of the number of uses.
    uses = quoting.grown(seed.uses, min((seed.passed.bar / seed.statistic) ** 2, 1))
    score = seed.score * min(uses.gap / seed.uses.gap, 1)
    if kinds.is_lone_word(uses.phrase):  # It means little, unless only these rollouts use it.
        score *= uses.one_sidedness**3
    if uses.topic is not None:  # What a model does in every kind of problem tells more about it.
        score *= max(uses.topic.problems / uses.topic.compared, 0.25)
    return replace(seed, uses=uses, score=score, kind=kinds.kind_of(uses, answers), folded=[])


def _candidates(index: PhraseIndex, tests: Sequence[Passed]) -> list[NamedPhrase]:
    """The best phrases, each with the split in which it stands out most."""
    corpus = index.corpus
    best: dict[tuple[str, int], tuple[float, float, Passed]] = {}
    for test in tests:
        scores = _scores(index, test)
        for column, score, statistic in zip(
            test.columns.tolist(), scores, test.statistics, strict=True
        ):
            if score > best.get((test.part, column), (0.0,))[0]:
                best[test.part, column] = score, statistic, test
    room = {True: _LOOKED_AT, False: _LOOKED_AT // 10}
    found = []
    for (part, column), (score, statistic, test) in sorted(
        best.items(), key=lambda item: -item[1][0]
    ):
        numbers = tuple(index.parts[part].numbers(column))
        phrase = corpus.phrase(numbers)
        has_content = any(map(kinds.may_have_content, phrase)) or bool(kinds.admitted(phrase))
        if room[has_content]:
            room[has_content] -= 1
            split = test.split if statistic > 0 else test.split.reversed
            if kinds.has_loose_end(phrase) or NUMBER in (phrase[0], phrase[-1]):
                score *= 0.8
            found.append(NamedPhrase(Uses(corpus, part, numbers, split), test, statistic, score))
    return sorted(found, key=lambda each: -each.score)


def _scores(index: PhraseIndex, test: Passed) -> Floats:
    table = index.parts[test.part]
    ours, theirs = np.asarray(test.split.shares @ (table.counts[:, test.columns] > 0))
    scores = (ours - theirs) ** 2 / (ours + theirs)
    # To repeat a prompt that both sides had says less than words of a rollout's own.
    prompts = np.array(
        [
            np.bincount(table.prompt_rows, each, table.in_prompts.shape[0])
            for each in test.split.shares
        ]
    )
    in_both = np.asarray(prompts @ (table.in_prompts[:, test.columns] > 0)).min(axis=0)
    scores[in_both > 0.8 * np.maximum(ours, theirs)] *= 0.5
    return np.asarray(scores * np.where(test.statistics < 0, test.reverse_weight, 1))


def _fold(candidate: NamedPhrase, named: Sequence[NamedPhrase]) -> bool:
    """Add a phrase to the first behaviour that it is part of, if there is one."""
    uses = candidate.uses
    stems = _stems(uses)
    for behaviour in named:
        leader = behaviour.uses
        if not (leader.split.these & uses.split.these & uses.has).any():
            continue
        same_part = leader.part == uses.part
        if (
            stems & behaviour.stems
            or (same_part and _in_same_sentences(uses, behaviour))
            or (same_part and _in_same_rollouts(uses, leader))
            or (same_part and candidate.context @ behaviour.context > _SAME_CONTEXT)
        ):
            behaviour.take_in(candidate)
            return True
    return False


def _stems(uses: Uses) -> set[str]:
    """What two phrases must share to be about one thing: a word, or two characters in a row."""
    content = kinds.content_of(uses)
    phrase = uses.phrase
    stems = {stem(word) for word in content if not is_unspaced(word)}
    for pair in pairwise(phrase):
        if all(map(is_unspaced, pair)) and set(pair) & set(content):
            stems.add("".join(pair))
    return stems


def _in_same_sentences(uses: Uses, behaviour: NamedPhrase) -> bool:
    """Without the behaviour's sentences, much of the phrase's difference is gone."""
    elsewhere = ~behaviour.sentences[uses.sentences]
    return uses.split.gap(uses.having(elsewhere)) < 0.65 * uses.gap


def _context(uses: Uses) -> Floats:
    """The tokens of a phrase's sentences as a unit vector, in which rare ones weigh more."""
    stream = uses.stream
    sentences = [
        np.unique(stream.tokens[slice(*uses.sentence_around(position))])
        for position in uses.sample(60).tolist()
    ]
    numbers, counts = np.unique(np.concatenate(sentences), return_counts=True)
    vector = np.zeros(len(stream.uses), np.float32)
    vector[numbers] = (counts - 1) * np.log1p(len(stream.stops) / stream.uses[numbers])
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))


def _in_same_rollouts(uses: Uses, leader: Uses) -> bool:
    """Among the rollouts without the leader, most of the phrase's difference is gone.

    If nearly all have the leader, that cannot be known. The phrase then stays apart, unless it
    parts the sides far less well in the very same rollouts.
    """
    split = uses.split
    lacking = split.these & ~leader.has
    if lacking.sum() < max(10, 0.1 * split.these.sum()):
        is_shared = split.shares[0] @ (uses.has == leader.has) > 0.9
        return bool(is_shared and uses.one_sidedness < 0.7 * leader.one_sidedness)
    rest = Split(np.where(split.these & leader.has, 0, split.weights), split.strata)
    return rest.gap(uses.has) < 0.35 * uses.gap
