"""What the parser reads in each distinct text of a graph, as far as it keeps ideas apart."""

from collections.abc import Sequence

import numpy as np

from cotgraph.data.arrays import Bools, Ints, Steps
from cotgraph.data.records import Rollout
from cotgraph.findings.passages import text_stands
from cotgraph.ingest.clusters.conflicts import Conflicts, conflicts_with
from cotgraph.ingest.language import Claim, Prompts, parse
from cotgraph.ingest.language.content import has_content
from cotgraph.ingest.language.expressions import expressions
from cotgraph.ingest.steps import kinds_of

_MOST_VALUES = 4
_LOOSE_SLOTS = (
    "result",
    "unit ",
    "operand",
    "states a number",
    "variable ",
    "label ",
    "subject",
    "relation",
    "denies",
)
"""What may differ between two ways of saying one thing, or has a rule of its own."""


class ParsedTexts:
    """Each array has a row for each text."""

    def __init__(self, rollouts: Sequence[Rollout], steps: Steps) -> None:
        count = len(steps.texts)
        self.prompts = Prompts.of(rollout.prompt for rollout in rollouts)
        self.values = np.full((count, _MOST_VALUES), -1)
        """The options that it names, and the results that the prompt does not give, as numbers."""
        self.units = np.zeros(count, np.int64)
        """What its last such result counts, or 0."""
        self.results = np.zeros(count, np.int64)
        """That result's value, as a number."""
        self.derives = np.zeros(count, bool)
        """It has such a result."""
        self.denies = np.zeros(count, bool)
        self.restates = np.zeros(count, bool)
        self.states_answer = np.zeros(count, bool)
        self.says_something = np.zeros(count, bool)
        self.is_sentence = np.zeros(count, bool)
        self.is_algebra = np.zeros(count, bool)
        self.expressions: dict[int, list[str]] = {}
        self._numbers: dict[str | None, int] = {None: 0}

        kinds = kinds_of(rollouts)
        stances = []
        for at, text in enumerate(steps.texts):
            # A tool's call or result is no prose.
            claim = self._read_meaning(at, "" if text in kinds else text)
            stance = {fact for fact in claim if not fact[0].startswith(_LOOSE_SLOTS)}
            stances.append(frozenset([*stance, ("kind", kinds.get(text, "text"))]))
            self.restates[at] = self.prompts.restated_by(text)
            self.says_something[at] = self.derives[at] or has_content(text)
            self.is_sentence[at] = text[-1] in ".?!" and text_stands(text) and len(text) > 20
        self._stances = Conflicts.of(stances)

    def agree(self, seed: int, others: Ints) -> Bools:
        """Which texts affirm or deny as the seed does, and state its results and options."""
        return self._agree_otherwise(seed, others, self.denies[others] == self.denies[seed])

    def differ_only_in_denial(self, seed: int, others: Ints) -> Bools:
        return self._agree_otherwise(seed, others, self.denies[others] != self.denies[seed])

    def count_alike(self, seed: int, others: Ints) -> Bools:
        """Which texts do not count another thing than the seed does: "2 sons" is not "2 sisters"."""
        units = self.units[others]
        return np.asarray((units == self.units[seed]) | (units * self.units[seed] == 0))

    def _agree_otherwise(self, seed: int, others: Ints, among: Bools) -> Bools:
        agree = among & ~self.states_answer[others] & (self.derives[others] <= self.derives[seed])
        if self.units[seed]:  # "2 uncles have 3 children" is not "2 uncles have 2 children".
            same_unit = self.units[others] == self.units[seed]
            agree &= ~same_unit | (self.results[others] == self.results[seed])
        for value in self.values[seed][self.values[seed] >= 0]:
            agree &= (self.values[others] == value).any(axis=1)
        agree[agree] = ~conflicts_with(self._stances, seed, others[agree])
        return np.asarray(agree)

    def _read_meaning(self, at: int, text: str) -> Claim:
        meaning = parse(text)
        derived = [each for each in meaning.results if each not in self.prompts.quantities]
        said = {*(each.value for each in derived), *meaning.options}
        named = sorted(map(self._number, sorted(said)))[:_MOST_VALUES]
        self.values[at, : len(named)] = named
        self.units[at] = self._number(derived[-1].unit if derived else None)
        self.results[at] = self._number(derived[-1].value if derived else None)
        self.derives[at] = bool(derived)
        self.denies[at] = meaning.denies
        self.states_answer[at] = self.prompts.answer_in(text) is not None
        if own := expressions(text):
            self.expressions[at] = own
            self.is_algebra[at] = any(character.isalpha() for character in "".join(own))
        return meaning.claim

    def _number(self, name: str | None) -> int:
        return self._numbers.setdefault(name, len(self._numbers))
