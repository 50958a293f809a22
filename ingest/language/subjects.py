"""Whom a step is about. An embedder hardly tells "Ann has 1 sister" from "Ann's mother has 1"."""

import regex

from cotgraph.ingest.language.opposites import sides_taken
from cotgraph.ingest.language.words import FUNCTION_WORDS

_OWNERS = r"(?P<owners>(?:(?:(?i:her|his|their)|\p{L}++['’]s|\p{L}+s['’]) (?:\d+ |other )?)++)"
_CLAUSE = r"(?<=^|[,:;(] ?|\b(?i:that|so|and|but|since|if|because|then|know|means|the) )"
_HAS = r" (?:also |only |therefore |then )?(?:has|have|had|does not have|doesn['’]t have)\b"
_SUBJECTS = [
    regex.compile(pattern)
    for pattern in (
        # "The children of Ann's aunt"
        rf"(?<=^|\b(?i:the|any|be|are) )(?!(?i:number|total|count|one|side|each|all|both)\b)"
        rf"(?P<head>\p{{L}}{{3,}}+) of {_OWNERS}(?P<last>\p{{L}}++)",
        # "Ann's mother has", "Ann has"
        rf"{_CLAUSE}(?:{_OWNERS}(?P<head>\p{{L}}++)|(?P<head>\p{{Lu}}?\p{{Ll}}{{2,}}+)){_HAS}",
        # "These 6 boxes are"
        r"^(?i:these|those|the) (?:\d+ )?(?P<head>\p{Ll}{2,}s)(?: "
        r"and \p{Ll}+)? (?:\(\d+\) )?(?:include|are)\b",
        # A heading: "Ann's parents:"
        rf"^{_OWNERS}(?:\p{{L}}+ )?(?P<head>\p{{L}}++):?$",
    )
]
_ANYONE = {"woman", "lady", "girl", "man", "boy", "person"}
"""These stand for whoever the problem is about, as "she" does."""
_CUE = regex.compile(r" ha[svd]|['’]s| are | include")


def subject_of(text: str) -> list[tuple[str, str]]:
    """Whom or what a step is first about: `mother sister` for "Ann's mother's sister has ..."."""
    text = text.lstrip("#> ")
    found = [pattern.search(text, endpos=160) for pattern in _SUBJECTS] if _CUE.search(text) else []
    match = min(filter(None, found), key=lambda each: each.start(), default=None)
    if not match or match["head"].lower() in FUNCTION_WORDS or match["head"] in _ANYONE:
        return []
    parts = match.groupdict()
    owners = regex.findall(r"(\p{L}+)['’]s?", parts.get("owners") or "")
    # The first owner is often the problem's hero, whom "her" stands for just as well.
    chain = [word for word in owners if _side(word) != word.lower() or word.islower()]
    return [
        ("subject", " ".join(map(_side, filter(None, [*chain, parts.get("last"), parts["head"]]))))
    ]


def _side(word: str) -> str:
    """One spelling for "mother", "mom" and "mothers"."""
    return next((" ".join(fact) for fact in sides_taken(word, {word.lower()})), word.lower())
