"""The parts of a sentence that can be quoted alone. The word rules are English."""

import re
from itertools import combinations

from cotgraph.ingest.language.content import has_content
from cotgraph.text import plain_text

_LONGEST, _MOST_JOINTS = 160, 6
_OPENER = re.compile(
    r"(?:(?:step \d+[:.]|(?:so|but|and|wait|hmm+|okay|ok|now|then|thus|therefore|hence|however|also"
    r"|alternatively|first|second|next|finally|again|well|because|since|this means(?: that)?"
    r"|that means(?: that)?|which means(?: that)?|we know that|note that|i think(?: that)?"
    r"|i (?:remember|recall) that|let me think)\b[,:.]?)\s+)+",
    re.IGNORECASE,
)
_JOINT = re.compile(r"[,;:] (?![^()]*\))| (?=(?:because|so|but|which)\b)(?![^()]*\))| (?=\([a-z])")
_DEPENDS = re.compile(
    r"(?:if|when|while|unless|although|though|whether|as|or|which|who|where|with|without|like|such"
    r"|plus|not|it|its|this|that|these|those|they|their|he|she|his|her|is|are|was|has|have)\b"
    r"|(?:each |all )?\w+ing\b|[^\w\"'(]",
    re.IGNORECASE,
)
_LEADS_IN = re.compile(r"(?:if|when|unless|to|for|in|from|given|according)\b", re.IGNORECASE)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|does|do|did|can|cannot|could|may|might|must|should|will"
    r"|would|equals|needs?|gives|makes|means|says|said)\b|n['’]t\b|=",
    re.IGNORECASE,
)
_ENDS_SENTENCE = re.compile(r"[.?!。？！][\"'”’)]*$")


def clauses(sentence: str) -> list[str]:
    """The sentence and its runs of clauses that make sense alone, without "So" or "Wait, but"."""
    text = _without_opener(plain_text(sentence))
    found = []
    if _is_sentence(sentence, text):
        found.append(text)
    # A clause of a question or of a supposition is not asserted.
    if not text.endswith("?") and not re.search(r"\b(?:if|unless|suppose)\b", text, re.IGNORECASE):
        joints = list(_JOINT.finditer(text))[:_MOST_JOINTS]
        starts = [0, *(joint.end() for joint in joints)]
        ends = [*(joint.start() for joint in joints), len(text)]
        for first, last in combinations(range(len(starts) + 1), 2):
            part = _without_opener(text[starts[first] : ends[last - 1]]).rstrip(",;: ")
            if _is_clause(part, last_piece=text[starts[last - 1] : ends[last - 1]]):
                found.append(part)
    return [
        each
        for each in dict.fromkeys(found)
        if len(each) <= _LONGEST and each.count("(") == each.count(")") and has_content(each)
    ]


def _without_opener(text: str) -> str:
    opener = _OPENER.match(text)
    return text[opener.end() :] if opener else text


def _is_sentence(given: str, text: str) -> bool:
    begins = not plain_text(given)[:1].islower()
    refers_back = re.match(r"(?:it|this|that|these|those|they|which|or)\b", text, re.IGNORECASE)
    only_supposes = re.match(r"(?:if|when|unless)\b[^,]*$", text, re.IGNORECASE)
    return bool(begins and _ENDS_SENTENCE.search(text) and not refers_back and not only_supposes)


def _is_clause(text: str, last_piece: str) -> bool:
    if _DEPENDS.match(text) or not _VERB.search(last_piece):
        return False
    if _LEADS_IN.match(text) and "," not in text:
        return False
    last_word = text.rstrip(".").rpartition(" ")[2]
    return not _VERB.fullmatch(last_word) and last_word not in ("that", "be", "of", "to", "as")
