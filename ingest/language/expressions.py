"""The mathematical expressions in a step, in one spelling. An embedder finds any two formulas alike."""

import re

from cotgraph.ingest.language import values
from cotgraph.ingest.language.content import has_formula

_BREAK = re.compile(r"\$|\\[()\[\]]|\\\\|\n|\*\*(?!\d)|^\s*(?:[-*] |\d+\. )")
_TIMES = re.compile(r"\\cdot|\\times|[×·]")
_PROSE = re.compile(
    r"\\?[^\W\d]{3,}|\b(?i:so|is|if|we|it|to|at|as|or|of|by|in)\b|\.(?!\d)|[^\w^*+/(). -]"
)
_OPERATOR = re.compile(r"(?<=[\w)])[-+*/](?=[\w(])")
_WHOLE = re.compile(r"-?[\w(].{1,38}[\w)]")


def expressions(text: str) -> list[str]:
    """Each side of an equation that computes something, and each bracket of three terms or more."""
    if not has_formula(text):
        return []
    text = values.unmarked(_BREAK.sub("|", text[:2000]).replace("²", "^2").replace("³", "^3"))
    text = _PROSE.sub("|", re.sub(r"[{}]", "", _TIMES.sub("*", text)))
    found = []
    for piece in re.sub(r"(?<=\w) (?=\w)", "|", text).replace(" ", "").split("|"):
        piece = re.sub(r"(?<=[\w)])\((\d+)\)", r"*\1", piece)
        piece = re.sub(r"\((\d+)\)", r"\1", piece)
        if (
            _WHOLE.fullmatch(piece)
            and _OPERATOR.search(piece)
            and piece.count("(") == piece.count(")")
        ):
            found.append(piece)
        found += [
            each for each in re.findall(r"\(([^()]+)\)", piece) if len(_OPERATOR.findall(each)) > 1
        ]
    return [re.sub(r"(?<=[\w)])([-+*])", r" \1 ", each) for each in dict.fromkeys(found)]
