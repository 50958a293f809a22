"""The parts of a sentence that can be quoted alone. The word rules are English."""

import re
from itertools import combinations_with_replacement

from cotgraph.ingest.language.content import has_content
from cotgraph.ingest.language.words import FUNCTION_WORDS
from cotgraph.text import plain_text

_LONGEST = 160
_MOST_JOINTS = 6
_OPENER = re.compile(
    r"(?:(?:step \d+[:.]|(?:so|but|and|wait|hmm+|okay|ok|now|then|thus|therefore|hence|however|also"
    r"|alternatively|first|second|next|finally|again|well|this means(?: that)?"
    r"|that means(?: that)?|which means(?: that)?|we know that|note that|i think(?: that)?"
    r"|i (?:remember|recall) that|let me think|for example|actually)\b[,:.]?)\s+)+",
    re.IGNORECASE,
)
_JOINT = re.compile(
    r"(?:[,;:] | (?=(?:because|since|so|but|which)\b))(?![^()]*\))| (?=\((?:[a-z]{2}|\d+ ))"
)
_REASON = re.compile(r"^(?:because|since) ", re.IGNORECASE)
_GIVES_A_REASON = re.compile(r",? (?:\(|(?:because|since|so|but|which)\b)")
_REFERS_BACK = re.compile(
    r"(?:it|its|this|that|these|those|they|their|which|who|or|together|both|the other|is|are|was|has"
    r"|have|does|doesn)\b|[^\w\"']|.*\b(?:these|those|they|of them|his|this side)\b",
    re.IGNORECASE,
)
_DEPENDS = re.compile(
    r"(?:while|although|though|whether|as|where|with|without|like|such|plus|not|he|she|his|her)\b"
    r"|(?:each |all )?\w+ing\b",
    re.IGNORECASE,
)
_LEADS_IN = re.compile(
    r"(?:if|when|unless|since|because|to|for|in|on|from|given|according)\b[^,:]*$", re.I
)
_SUPPOSES = re.compile(r"\b(?:if|unless|suppose|assum\w+)\b|\?$", re.IGNORECASE)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|does|do|did|can|cannot|could|may|might|must|should|will"
    r"|would|equals|needs?|gives|makes|means|says|said)\b|n['’]t\b|=",
    re.IGNORECASE,
)
_INTENDS = re.compile(
    r"\b(?:let(?:['’]s| me| us)|(?:we|i|you) (?:\w+ )?(?:need to|can|will|should))\s|^to \w+ ", re.I
)
_COMMANDS = re.compile(r"([A-Za-z]+) (?:the|it|them|up|out|all|both|how)\b")
_BRACKETS = re.compile(r"\([^()]*\)")
_BARE_VALUE = re.compile(r"\w ?= ?\S+")
_LABELS_A_VALUE = re.compile(r"[^:]+: \d[^:]*")
_ENDS_SENTENCE = re.compile(r"[.?!。？！][\"'”’)]*$")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)]) ")


def clauses(sentence: str) -> list[str]:
    """The sentence and its runs of clauses that make sense alone, without "So" or "Wait, but"."""
    plain = plain_text(sentence)
    text = _without_opener(plain)
    # A list's items are often no sentences, so there a verb must show.
    is_sentence = bool(
        _ENDS_SENTENCE.search(text) and not plain[:1].islower() and not _LIST_ITEM.match(sentence)
    )
    found = [text] if is_sentence or _is_clause(text, text) else []
    if not _SUPPOSES.search(text):  # No clause of a question or a supposition is asserted.
        pieces = _pieces(text)
        for first, last in combinations_with_replacement(range(len(pieces)), 2):
            part = _without_opener(text[pieces[first][0] : pieces[last][1]]).rstrip(",;: ")
            if first == last:
                part = _REASON.sub("", part)
            if _is_clause(part, text[slice(*pieces[last])]):
                found.append(part)
    return [each for each in dict.fromkeys(found) if _stands_alone(each)]


def is_plan(text: str) -> bool:
    """It says what to do next, as "Convert it to decimal." and "We need to add them." do."""
    command = _COMMANDS.match(text)
    commands = command is not None and command[1].lower() not in FUNCTION_WORDS
    return bool(commands or _INTENDS.search(text)) and "=" not in text


def _pieces(text: str) -> list[tuple[int, int]]:
    """The start and the end of each clause. A comma within a list of things ends none."""
    joints = list(_JOINT.finditer(text))[:_MOST_JOINTS]
    starts = [0, *(joint.end() for joint in joints)]
    ends = [*(joint.start() for joint in joints), len(text)]
    pieces = [(0, ends[0])]
    for start, end in zip(starts[1:], ends[1:], strict=True):
        before = text[slice(*pieces[-1])]
        after = text[start:end]
        is_comma = text[pieces[-1][1]] == "," and not _GIVES_A_REASON.match(text, pieces[-1][1])
        both_stand = _VERB.search(after) and (_VERB.search(before) or _LEADS_IN.match(before))
        if is_comma and not both_stand:
            pieces[-1] = pieces[-1][0], end
        else:
            pieces.append((start, end))
    return pieces


def _without_opener(text: str) -> str:
    opener = _OPENER.match(text)
    return text[opener.end() :] if opener else text


def _is_clause(text: str, last_piece: str) -> bool:
    has_verb = _VERB.search(_BRACKETS.sub("", last_piece)) or _LABELS_A_VALUE.fullmatch(text)
    return bool(has_verb and not _DEPENDS.match(text))


def _stands_alone(text: str) -> bool:
    if len(text) > _LONGEST or text.count("(") != text.count(")") or text.endswith((":", ",")):
        return False
    if _BARE_VALUE.fullmatch(text):
        return False
    last_word = text.rstrip(".").rpartition(" ")[2]
    breaks_off = _VERB.fullmatch(last_word) or last_word in (
        "that",
        "etc",
        "be",
        "of",
        "to",
        "as",
        "and",
    )
    return has_content(text) and not (
        breaks_off or _REFERS_BACK.match(text) or _LEADS_IN.match(text)
    )
