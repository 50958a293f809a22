"""Words that an embedder takes for near synonyms, though a step changes its meaning with them."""

from collections.abc import Iterator

import regex

# "Left" and "right" alone mostly mean "remaining" and "correct".
_SIDES = {
    "change": (r"increas\w+|ris(?:e|ing)", r"decreas\w+|reduc\w+"),
    "size": ("higher|greater|larger|bigger|more", "lower|smaller|less|fewer"),
    "extreme": (r"max(?:im\w+)?|highest|largest", r"min(?:im\w+)?|lowest|smallest"),
    "bias": (r"over-?(?:estimat|stat|count)\w*", r"under-?(?:estimat|stat|count)\w*"),
    "sign": ("positive", "negative"),
    "parity": ("even(?<=(?:is|are|an|be) even)", "odd"),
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
_WORD = regex.compile(
    rf"\m(?:{'|'.join(f'({side})' for sides in _SIDES.values() for side in sides)})s?\M"
)


def sides_taken(text: str) -> Iterator[tuple[str, str]]:
    """Each contrast that the text touches, with the side that it names."""
    return (_FACTS[(match.lastindex or 1) - 1] for match in _WORD.finditer(text.lower()))
