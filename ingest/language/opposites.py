"""Words that an embedder takes for near synonyms, though a step changes its meaning with them.

What is here needs no model: everyday contrasts, and contrasting prefixes. A graph's own opposites
are found in `clusters/opposite_steps.py`.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

# "Left" and "right" alone mostly mean "remaining" and "correct".
_SIDES = {
    "change": (r"increas\w+|ris(?:e|ing)", r"decreas\w+|reduc\w+"),
    "size": ("higher|greater|larger|bigger|more", "lower|smaller|less|fewer"),
    "extreme": (r"max(?:im\w+)?|highest|largest", r"min(?:im\w+)?|lowest|smallest"),
    "bias": (r"over-?(?:estimat|stat|count)\w*", r"under-?(?:estimat|stat|count)\w*"),
    "sign": ("positive", "negative"),
    "parity": ("(?:is|are|an|be) even", "odd"),
    "fraction": ("numerator", "denominator"),
    "equation": ("left(?:[- ]hand)? side|lhs", "right(?:[- ]hand)? side|rhs"),
    "table": ("row", "column"),
    "axis": ("horizontal(?:ly)?", "vertical(?:ly)?"),
    "turn": ("clockwise", "(?:counter|anti)-?clockwise"),
    "compass": ("north", "south", "east", "west"),
    "trade": ("buy|buying|bought", "sell|selling|sold"),
    "age": ("older|elder|oldest", "younger|youngest"),
    "speed": ("faster|fastest", "slower|slowest"),
    "sex": ("girl|wom[ae]n|female|wife", "boy|m[ae]n|male|husband"),
    "parent": ("mother|maternal|mom|mum", "father|paternal|dad"),
    "sibling": ("sister", "brother"),
    "child": ("daughter", "son"),
    "parent's sibling": ("aunt", "uncle"),
    "sibling's child": ("niece", "nephew"),
}
_FACTS = [(slot, str(at)) for slot, sides in _SIDES.items() for at in range(len(sides))]
_SIDE = re.compile(
    rf"\b(?:{'|'.join(f'({side})' for sides in _SIDES.values() for side in sides)})s?\b"
)
_IN_PHRASES = frozenset(["even", "side", "sides", "over", "under", "clockwise"])

_NEGATING = ("un", "in", "im", "il", "ir", "non", "dis", "de", "anti", "counter", "mis", "ab", "a")
_CONTRASTING_PREFIXES = [
    *(("", prefix) for prefix in _NEGATING),
    ("con", "di"),
    ("in", "ex"),
    ("in", "de"),
    ("in", "out"),
    ("im", "ex"),
    ("en", "de"),
    ("a", "de"),
    ("ap", "de"),
    ("ac", "de"),
    ("endo", "exo"),
    ("hyper", "hypo"),
    ("homo", "hetero"),
    ("inter", "intra"),
    ("intra", "extra"),
    ("micro", "macro"),
    ("mono", "poly"),
    ("over", "under"),
    ("pre", "post"),
    ("pro", "re"),
    ("sub", "super"),
    ("up", "down"),
]
_SHORTEST_ROOT = 4


def differ_by_prefix(first: str, second: str) -> bool:
    """Whether two words are one root under contrasting prefixes: stable and unstable."""
    return any(
        one.startswith(left)
        and other == right + one[len(left) :]
        and len(one) - len(left) >= _SHORTEST_ROOT
        for one, other in ((first, second), (second, first))
        for left, right in _CONTRASTING_PREFIXES
    )


def sides_taken(text: str, said: set[str]) -> Iterator[tuple[str, str]]:
    """Each contrast that a text touches, with the side that it names. `said` holds its words."""
    if said.isdisjoint(_IN_PHRASES):
        return filter(None, map(_side_of, said))
    return filter(None, (_side_of(match[0]) for match in _SIDE.finditer(text.lower())))


@lru_cache(maxsize=100_000)
def _side_of(word: str) -> tuple[str, str] | None:
    match = _SIDE.fullmatch(word)
    return _FACTS[(match.lastindex or 1) - 1] if match else None
