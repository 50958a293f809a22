"""Which steps contradict each other, in a form that compiled loops can ask."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotgraph.compiled import compiled
from cotgraph.data.arrays import RaggedArray
from cotgraph.ingest.language import Claim, parse


class Conflicts(NamedTuple):
    """The distinct claims of some texts. Claim `k` is `facts[bounds[k]:bounds[k + 1]]`."""

    claim_of: NDArray[np.int64]
    bounds: NDArray[np.int64]
    facts: NDArray[np.int64]
    """Sorted within a claim: the slot in the high 32 bits, and the value in the low."""

    @classmethod
    def among(
        cls, texts: Sequence[str], *, check: bool = True, kinds: Mapping[str, str] | None = None
    ) -> "Conflicts":
        """`kinds` says of a transcript's calls and results what they are. Two kinds never mix."""

        def claim(text: str) -> Claim:
            if kinds and text in kinds:
                return frozenset([("kind", kinds[text])])
            said = parse(text).claim if check else frozenset()
            return said | {("kind", "text")} if kinds else said

        return cls.of(map(claim, texts))

    @classmethod
    def of(cls, of_texts: Iterable[Claim]) -> "Conflicts":
        claims: dict[Claim, int] = {}
        claim_of = [claims.setdefault(each, len(claims)) for each in of_texts]
        names: dict[str, int] = {}
        facts = [
            sorted(
                names.setdefault(slot, len(names)) << 32 | names.setdefault(value, len(names))
                for slot, value in each
            )
            for each in claims
        ]
        return cls(
            np.array(claim_of, np.int64),
            np.cumsum([0, *map(len, facts)], dtype=np.int64),
            np.array([fact for each in facts for fact in each], np.int64),
        )

    def with_sides(self, sides: Mapping[int, frozenset[tuple[int, int]]]) -> "Conflicts":
        """These claims, and for some texts the (contrast, side) pairs that they also take."""
        first_slot = (int(self.facts.max(initial=0)) >> 32) + 1
        claim_of = self.claim_of.copy()
        new: dict[tuple[int, frozenset[tuple[int, int]]], int] = {}
        for text, taken in sides.items():
            number = new.setdefault((int(claim_of[text]), taken), len(new))
            claim_of[text] = len(self.bounds) - 1 + number
        rows = RaggedArray(self.facts, self.bounds)
        rows += RaggedArray.of(
            [*rows[old], *sorted((first_slot + slot) << 32 | side for slot, side in taken)]
            for old, taken in new
        )
        return Conflicts(claim_of, rows.bounds, rows.items)

    def take(self, texts: NDArray[np.int64]) -> "Conflicts":
        return self._replace(claim_of=self.claim_of[texts])


def in_conflict(a: str, b: str) -> bool:
    """Whether two steps state different results, pick different options, or deny each other."""
    return bool(texts_conflict(Conflicts.among([a, b]), 0, 1))


@compiled
def texts_conflict(conflicts: Conflicts, a: int, b: int) -> bool:
    return claims_conflict(conflicts, conflicts.claim_of[a], conflicts.claim_of[b])


@compiled
def claims_conflict(conflicts: Conflicts, a: int, b: int) -> bool:
    if a == b:
        return False
    facts = conflicts.facts
    i = conflicts.bounds[a]
    i_end = conflicts.bounds[a + 1]
    j = conflicts.bounds[b]
    j_end = conflicts.bounds[b + 1]
    slot_only_in_a = -1
    slot_only_in_b = -2
    while i < i_end or j < j_end:
        if j == j_end or (i < i_end and facts[i] < facts[j]):
            slot_only_in_a = facts[i] >> 32
            i += 1
        elif i == i_end or facts[j] < facts[i]:
            slot_only_in_b = facts[j] >> 32
            j += 1
        else:
            i += 1
            j += 1
        if slot_only_in_a == slot_only_in_b:
            return True
    return False


@compiled
def any_conflict(conflicts: Conflicts, a: NDArray[np.int64], b: NDArray[np.int64]) -> bool:
    """Whether any claim of `a` conflicts with any claim of `b`."""
    for first in a:
        for second in b:
            if claims_conflict(conflicts, first, second):
                return True
    return False


@compiled
def conflicts_with(conflicts: Conflicts, text: int, others: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.array([texts_conflict(conflicts, text, other) for other in others], np.bool_)
