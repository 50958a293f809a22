"""Whom a step is about. An embedder hardly tells "Ann has 1 sister" from "Ann's mother has 1"."""

import regex

from cotgraph.ingest.language.opposites import sides_taken
from cotgraph.ingest.language.words import FUNCTION_WORDS

_OWNER = r"(?:(?i:her|his|their)|\p{L}++['’]s|\p{L}+s['’])"
_HAS = regex.compile(
    # A chain of owners and what they own, or a name, at the head of a clause and before "has".
    rf"(?<=^|[,:;(] ?|\b(?i:that|so|and|but|since|if|because|then|know|means|the) )"
    rf"(?:(?P<owners>(?:{_OWNER} (?:\d+ |other )?)++)(?P<head>\p{{Ll}}++)|(?P<name>\p{{Lu}}?\p{{Ll}}{{2,}}+))"
    r" (?:also |only |therefore |then )?(?:has|have|had|does not have|doesn['’]t have)\b"
)


def subject_of(text: str) -> list[tuple[str, str]]:
    """The subject of a step's first "has": `mother sister` for "Ann's mother's sister has ..."."""
    match = (" ha" in text) and _HAS.search(text, endpos=160)
    if not match or (match["name"] or "").lower() in FUNCTION_WORDS:
        return []
    owners = regex.findall(r"(\p{L}+)['’]s?", match["owners"] or "")
    # The first owner is often the problem's hero, whom "her" stands for just as well.
    chain = [word for word in owners if _side(word) != word.lower() or word.islower()]
    return [("subject", " ".join(map(_side, [*chain, match["head"] or match["name"]])))]


def _side(word: str) -> str:
    """One spelling for "mother", "mom" and "mothers"."""
    return next((" ".join(fact) for fact in sides_taken(word, {word.lower()})), word.lower())
