"""Where a text speaks of its answer: a box, "Answer:", "the answer is", "I'll go with" and the like."""

import re
from collections import deque
from typing import Literal, NamedTuple, TypeAlias

from cotgraph.ingest.language import words
from cotgraph.ingest.language.values import DECIMAL, LONGEST_ANSWER, has_words, unmarked

Stance: TypeAlias = Literal["asserts", "suggests", "supposes", "denies"]
"""`asserts`: "the answer is B", "I'll go with B". `suggests`: "maybe the answer is B", "B is correct",
"if so, the answer is B". `supposes`: "if the answer is B", "the answer is B?". `denies`: "B is wrong"."""

MOST_STATEMENTS = 30
"""Only the last few can win, and a looping model writes thousands."""

LONGEST_DELIMITED = 20_000
"""A box or a pair of tags says where the answer ends, so it may hold a large grid."""

OPENING_TAG = r"<(?:final[_ -]?)?answer>|\[(?:final[_ ])?answer\]|<\|begin_of_box\|>"
CLOSING_TAG = r"</(?:final[_ -]?)?answer>|\[/(?:final[_ ])?answer\]|<\|end_of_box\|>"

_CUES = re.compile(
    r"answer|box|####|[答正정选]|resp(?:uesta|osta|ond with)|répon|rispost|antwo|ответ|jawab|cevap"
    r"|odpow|option|choice|choose|pick|select|lean(?:ing)? (?:more )?toward|output"
    r"|go(?:ing)? with|stick(?:ing)? with"
)
_VALUE_THEN_VERB = re.compile(
    r"[A-Z0-9](?:\)[\w ]{0,40}?)?\** (?i:is|[wcs]h?ould|must|will|might|may|can|has|seems|appears"
    r"|ought|remains|not|most|more|\w{2,12}ly|indeed|still|just|there|then|also|perhaps)"
)
_IN_OTHER_LANGUAGES = (
    r"(?:答案|答え|正解|정답)(?:[:：是为為は은]|选|應?该?是)|(?:故|所以|因此|应)[，,]?选择?"
    r"|\b(?:respuesta|réponse|resposta|risposta|antwort|antwoord|ответ|jawaban(?:nya)?|cevap|odpowiedź)"
    r"(?: (?:correcta|correcte|correta|corretta|finale?))?(?: "
    r"?[:：]| (?:es|est|é|è|ist|lautet|is|adalah|to)\b:?)"
)
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)(?: ?\{| (?=[0-9A-Z]))")
_TAG = re.compile(rf"(?P<closing>{CLOSING_TAG})|{OPENING_TAG}", re.IGNORECASE)
_BETWEEN_PARTS = re.compile(
    r"(?P<comma>[,;]?) ?(?P<joiner>and|or)? ?(?P<name>[A-Za-z](?:_\S+)? ?=)?"
)
_BETWEEN_GUESSES = re.compile(
    r"[^.!?]{0,80}\b(?:or|otherwise|alternatively|maybe|perhaps|possibl[ey]|might|may|could)\b"
    r"[^.!?]{0,40}|/",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\A```\w*[ ]*\n|\n[ ]{0,8}```\Z")
_BRACE = re.compile(r"\\.|[{}]")
_ADVERBS = (
    r"(?: (?:not|most|more|(?-i:[a-z]{2,12}ly)(?![.,*]|$| because| since)"
    r"|indeed|still|just|therefore|then|also|maybe|perhaps)\b){0,3}"
)
_IS = (
    rf"{_ADVERBS} (?:is(?:n['’]t)?|(?:would|should|must|will|might|may|could|can)(?:n?['’]t|"
    rf"not)?{_ADVERBS} be"
    rf"|(?:has|seems|appears|ought) to be|seems(?: like)?|remains)\b{_ADVERBS}"
)
_LETTER = r"(?:option |choice )?[*(]{0,3}(?-i:[A-Z])\b(?!['’])"
_MARK = re.compile(
    rf"(?P<label>(?P<tag>{OPENING_TAG})|"
    r"(?:\b|(?<=final_))answer[*_\"' ]{0,4}[:：=]|"
    + _IN_OTHER_LANGUAGES
    + rf"|(?:^|(?<=[#*])) {{0,3}}(?:final )?answer[*_ ]{{0,4}}$|^####(?= ?-?\$?{DECIMAL} ?$))"
    r"|\b(?:(?:answer(?: here| (?:to|among|from) (?:the|this|your) \w{1,12})?|(?:correct|best|"
    r"right) (?:option|choice))"
    rf"[*_]{{0,2}}{_IS}(?:[* ]|__(?=[^\W_])){{0,3}}:?"
    rf"|(?:answer(?! choice)|respond with|(?P<weak>output)) (?={_LETTER}[).]|-?{DECIMAL}(?:[.,!?](?!\d)|$))"
    r"|(?:(?:go|going|stick|sticking) with|lean(?:ing)? (?:more )?towards?"
    rf"|(?:I|we|['’]ll|will|would|['’]d|to|so) (?:choose|pick|select)) (?={_LETTER}(?! "
    r"[a-z]+ing\b)|\w+ \([A-Z]\))"
    r"|(?:go|going|stick|sticking) with (?=-?\d))"
    # The value can also come first.
    rf"|(?<![\w.'’-])(?P<value>(?-i:[A-Z])|{DECIMAL})(?:\)[\w ]{{0,40}}?)?\**{_IS} "
    r"(?:the (?:(?:correct|right|best|intended|final|most \w+) (?:answer|choice|option|one)|answer)\b"
    r"|(?P<verdict>(?:the )?(?:correct|right|best|wrong|incorrect|false))(?=[.,!?]|$| because| since| as\b))",
    re.IGNORECASE | re.MULTILINE,
)
_LEAD_IN = re.compile(r"(?:\n *[-*>] |[\s:]|#+(?=\s)|\*\*(?=\s)|```\w*)*")
_HEADING = re.compile(
    r"[\s*]*\n(?:#+ (?:[0-9]+\. )?\**(?!Option|Choice)[^\W\d]{3,}.*|\*\*(?:Step|Part) [0-9].*)\n+\S"
)
_DISPLAY = re.compile(r"\\\[.*?\\\]|\$\$.*?\$\$", re.DOTALL)
_SENTENCE_BREAK = re.compile(r"[.!?:;]\s|\n|\bbut (?=I\b)")
_CLAUSE_BREAK = re.compile(r", |\b(?:then|so|but|because|since)\b", re.IGNORECASE)
_PREMISE = re.compile(
    r"\b(?:since|because|given(?: that)?|possibility is that) (?:\w+ ){0,2}$", re.I
)
_SOMEONE_ELSES = re.compile(
    r"\b(?:(?<!let)(?<!it)(?<!that)['’]s|his|her|their|given|provided|wrong|incorrect|previous|initial|original)"
    r" (?:\w+ )?$|\baccording to (?!my\b)",
    re.IGNORECASE,
)
_REPORTED = re.compile(
    r"\b(?:says?|said|claim(?:s|ed)|thinks|thought|state[sd]|why)\b[\w ]{0,24}$", re.IGNORECASE
)
_DOUBTED = re.compile(
    r"(?:(?<!\bno )(?<!\ba )(?<!\bwithout )(?<!\bbeyond )(?<!\bany )(?<!\blittle )(?<!n['’]t )(?<!not )"
    r"\b(?:doubt(?:ful)?|wonder(?:ing|ed)?|unsure|unclear|unlikely|no idea|false|untrue)"
    r"|\b(?:nobody|no one) \w+"
    r"|(?:not|n['’]t) (?:\w+ly )?(?:see|understand|know|say|tell|sure|certain|convinced|clear|true))"
    r"(?: why| how| that)? (?:the )?(?:\w+ )?$",
    re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"(?:^|[.!\n] ?)(?:(?:Actually|Wait),? no|No,? wait|Scratch that|That(?: is|['’]s) wrong)[,.!:]"
)
_SELF_REPORTED = re.compile(
    r"\b(?:(?:as|I|we|that|having)(?:['’](?:d|ve|ll))?"
    r"(?: (?:have|would|will|can|was|being|already|just|\w+ly))* (?:say|said|state|stated|claim)"
    r"\b(?! by| in the (?!\w* ?(?:above|steps?|work)))"
    r"|(?:(?:that|this|which|here)(?: is|['’]s| was| explains| shows)|see)(?: \w+ly)? why)\b"
    r"[\w ]{0,24}$",
    re.IGNORECASE,
)


class Answer(NamedTuple):
    value: str
    stance: Stance


class Statement(NamedTuple):
    start: int
    text: str
    """What follows the mark, in which `phrases` finds the value."""
    kind: Literal["box", "tag", "label", "sentence"]
    stance: Stance = "asserts"
    lines: tuple[str, ...] = ()
    """All that a box or tags hold, or else the paragraph that opens on `text`."""


def may_state(text: str) -> bool:
    """A quick test that every text with a statement passes, and few others."""
    return bool(_CUES.search(text.lower()) or _VALUE_THEN_VERB.search(text))


def last_first(text: str) -> list[Statement]:
    """The text's statements of an answer, from the last to the first."""
    if not may_state(text):
        return []
    marks = deque(_MARK.finditer(text), maxlen=MOST_STATEMENTS)
    found = [statement for mark in marks if (statement := _statement(text, mark))]
    return sorted(boxes(text) + found, reverse=True)


def boxes(text: str) -> list[Statement]:
    """The content of each `\\boxed{}` that is closed and not empty, in order.

    Boxes that a sentence lists are one statement: "1 and 6", or "5 or 8".
    """
    found: list[Statement] = []
    last_end = 0
    for box in deque(_BOX.finditer(text), maxlen=MOST_STATEMENTS):
        held, end = _content(text, box)
        if not held or box.start() < last_end:
            continue
        joiner = _joiner(text[last_end : box.start()]) if found else None
        if joiner and found[-1].text != held:
            found[-1] = Statement(found[-1].start, found[-1].text + joiner + held, "box")
        else:
            found.append(Statement(box.start(), held, "box", lines=lines_of(held)))
        last_end = end
    return found


def is_taken_back(following: str) -> bool:
    """Whether the text that follows an answer withdraws it, as "Actually, no." does."""
    return bool(_RETRACTION.search(following[:100].lstrip()))


def lines_of(block: str) -> tuple[str, ...]:
    """The lines that are not blank, without a code fence around them."""
    return tuple(filter(None, map(str.strip, _FENCE.sub("", block.strip()).splitlines())))


def _content(whole: str, box: re.Match[str]) -> tuple[str, int]:
    """What a box holds, and where it ends."""
    text = whole[box.end() : box.end() + LONGEST_DELIMITED]
    if not box[0].endswith("{"):
        held = re.split(r"[\s$]", text, maxsplit=1)[0]
        return held, box.end() + len(held)
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return text[: brace.start()].strip(), box.end() + brace.end()
    return "", box.end()


def _joiner(gap: str) -> str | None:
    """What joins two boxes into one answer, if the text between them does."""
    if len(gap) > 150:
        return None
    plain = unmarked(gap).strip(" *")
    parts = _BETWEEN_PARTS.fullmatch(plain)
    if parts and parts["joiner"]:
        return f" {parts['joiner']} "
    if parts and parts["comma"]:
        return ", "
    return " or " if _BETWEEN_GUESSES.fullmatch(plain) else None


def _statement(text: str, mark: re.Match[str]) -> Statement | None:
    if mark["tag"]:
        tag = _TAG.search(text, mark.end(), mark.end() + LONGEST_DELIMITED)
        if tag and tag["closing"]:
            held = lines_of(text[mark.end() : tag.start()])
            return Statement(mark.start(), "  ".join(held), "tag", lines=held) if held else None
    before = _SENTENCE_BREAK.split(text[max(0, mark.start() - 200) : mark.start()])[-1]
    line, lines = (mark["value"], ()) if mark["value"] else _text_after(text, mark.end())
    if re.search(r'"\w*$', before) and mark["label"]:  # A value in JSON that is not valid.
        value_end = r'(?<=[^\\])"' if line.startswith('"') else r",\s|\}\s*$"
        line = re.split(value_end, line, maxsplit=1)[0]
    if not line:
        return None
    if not mark["label"]:
        asked = re.match(r"[^.!\n]*\?", text[mark.end() : mark.end() + 80])
        if _DOUBTED.search(before):
            return Statement(mark.start(), line, "sentence", "supposes", lines)
        stance = "supposes" if asked else _stance(before, mark)
        quoted = re.match(r'[^"]{1,8}"(?!\w)', line) and '"' not in before
        if quoted or _is_someone_elses(before) or "according to" in line[:40]:
            return None
        return Statement(mark.start(), line, "sentence", stance, lines)
    # "Let me check the answer:" introduces working, where "Final answer:" declares a result.
    if not mark["tag"] and re.search(r"\b(?:the|an|my|our|this|to|your) $", before, re.I):
        goes_on = text[mark.end() : mark.end() + LONGEST_ANSWER].partition(line)[2].strip()
        is_title = goes_on and re.fullmatch(r"\*\*[^\W\d]{3}[^\d.]*\*\*:?|[^\d]{4,}:", line)
        if has_words(line) and (is_title or len(line.split()) > 3):
            return None
        if "=" in line and len(line.split()) > 3:
            return None
        return Statement(mark.start(), line, "sentence", lines=lines)
    return Statement(mark.start(), line, "label", lines=lines)


def _is_someone_elses(before: str) -> bool:
    reported = _REPORTED.search(before) and not _SELF_REPORTED.search(before)
    return bool(reported or _SOMEONE_ELSES.search(before))


def _text_after(whole: str, at: int) -> tuple[str, tuple[str, ...]]:
    """The line that follows a mark, and the lines of its paragraph."""
    if _HEADING.match(whole[at : at + LONGEST_ANSWER]):
        return "", ()
    text = whole[at : at + LONGEST_DELIMITED]
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    if display := _DISPLAY.match(text[:LONGEST_ANSWER]):
        text = " ".join(display[0].split())
    if tag := _TAG.search(text):
        text = text[: tag.start()]
    line, _, rest = text[:LONGEST_ANSWER].partition("\n")
    if line.rstrip("* ").endswith(":"):
        line += " " + " ".join(rest.strip().partition("\n\n")[0].split())
    return line.strip(), lines_of(re.split(r"\n[ ]{0,40}(?:\n|```)", text, maxsplit=1)[0])


def _stance(before: str, mark: re.Match[str]) -> Stance:
    clause = _CLAUSE_BREAK.split(before)[-1]
    if words.SUPPOSITION.search(clause):
        return "supposes"
    if words.denies(mark[0]) != bool(re.search(r"(?:not|n['’]t) (?:think|believe)", clause)):
        return "denies"
    # A step that opens on "then" is the second half of a sentence that opened on "if".
    conditional = words.SUPPOSITION.search(before) or before.startswith("then ")
    conditional = (
        conditional or _PREMISE.search(before) or ("would" in mark[0] and "case" in before)
    )
    hedged = words.HEDGE.search(before + mark[0]) or mark["verdict"] or mark["weak"]
    return "suggests" if conditional or hedged else "asserts"
