"""Where a text speaks of its answer: a box, "Answer:", "the answer is", "I'll go with" and the like."""

import re
from collections import deque
from typing import Literal, NamedTuple, TypeAlias

from cotgraph.ingest.language import words
from cotgraph.ingest.language.values import DECIMAL, LONGEST_ANSWER

Stance: TypeAlias = Literal["asserts", "suggests", "supposes", "denies"]
"""`asserts`: "the answer is B", "I'll go with B". `suggests`: "maybe the answer is B", "B is correct",
"if so, the answer is B". `supposes`: "if the answer is B", "the answer is B?". `denies`: "B is wrong"."""

MOST_STATEMENTS = 30
"""Only the last few can win, and a looping model writes thousands."""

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
_BOX = re.compile(r"\\(?:boxed|fbox)(?: ?\{| (?=[0-9A-Z]))")
_BRACE = re.compile(r"\\.|[{}]")
_ADVERBS = (
    r"(?: (?:not|most|more|\w{2,12}ly|indeed|still|just|therefore|then|also|maybe|perhaps)\b){0,3}"
)
_IS = (
    rf"{_ADVERBS} (?:is(?:n['’]t)?|(?:would|should|must|will|might|may|could|can)(?:n?['’]t|"
    rf"not)?{_ADVERBS} be"
    rf"|(?:has|seems|appears|ought) to be|seems(?: like)?|remains)\b{_ADVERBS}"
)
_LETTER = r"(?:option |choice )?[*(]{0,3}(?-i:[A-Z])\b(?!['’])"
_MARK = re.compile(
    r"(?P<label><answer>|(?:\b|(?<=final_))answer[*_\"' ]{0,4}[:：=]|"
    + _IN_OTHER_LANGUAGES
    + rf"|(?:^|(?<=[#*])) {{0,3}}(?:final )?answer[*_ ]{{0,4}}$|^####(?= ?-?\$?{DECIMAL} ?$))"
    r"|\b(?:(?:answer(?: here| (?:to|among|from) (?:the|this|your) \w{1,12})?|(?:correct|best|"
    r"right) (?:option|choice))"
    rf"[*_]{{0,2}}{_IS}[*_ ]{{0,3}}:?"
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
_LEAD_IN = re.compile(r"(?:\n *[-*] |[\s:#>]|\*\*(?=\s)|```\w*)*")
_HEADING = re.compile(r"[\s*]*\n#+ (?:[^\W\d]+ ){2,}.*\n+\S")
_DISPLAY = re.compile(r"\\\[.*?\\\]|\$\$.*?\$\$", re.DOTALL)
_SENTENCE_BREAK = re.compile(r"[.!?:;]\s|\n|\bbut (?=I\b)")
_CLAUSE_BREAK = re.compile(r", |\b(?:then|so|but|because|since)\b", re.IGNORECASE)
_PREMISE = re.compile(
    r"\b(?:since|because|given(?: that)?|possibility is that) (?:\w+ ){0,2}$", re.I
)
_SOMEONE_ELSES = re.compile(
    r"\b(?:(?<!let)(?<!it)(?<!that)['’]s|his|her|their|given|provided|wrong|incorrect|previous|initial|original)"
    r" (?:\w+ )?$|\baccording to (?!my\b)|\b(?:says?|said|claim(?:s|ed)|thinks|thought|"
    r"state[sd]|why)\b[\w ]{0,24}$",
    re.IGNORECASE,
)


class Answer(NamedTuple):
    value: str
    stance: Stance


class Statement(NamedTuple):
    start: int
    text: str
    """What follows the mark, in which `phrases` finds the value."""
    kind: Literal["box", "label", "sentence"]
    stance: Stance = "asserts"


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
    """The content of each `\\boxed{}` that is closed and not empty, in order."""
    last = deque(_BOX.finditer(text), maxlen=MOST_STATEMENTS)
    return [Statement(box.start(), held, "box") for box in last if (held := _content(text, box))]


def _content(whole: str, box: re.Match[str]) -> str:
    text = whole[box.end() : box.end() + LONGEST_ANSWER]
    if not box[0].endswith("{"):
        return re.split(r"[\s$]", text, maxsplit=1)[0]
    depth = 1
    for brace in _BRACE.finditer(text):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return text[: brace.start()].strip()
    return ""


def _statement(text: str, mark: re.Match[str]) -> Statement | None:
    before = _SENTENCE_BREAK.split(text[max(0, mark.start() - 200) : mark.start()])[-1]
    line = mark["value"] or _line_after(text, mark.end())
    if re.search(r'"\w*$', before) and mark["label"]:  # A value in JSON that is not valid.
        line = re.split(
            r'(?<=[^\\])"' if line.startswith('"') else r",\s|\}\s*$", line, maxsplit=1
        )[0]
    if not mark["label"]:
        asked = re.match(r"[^.!\n]*\?", text[mark.end() : mark.end() + 80])
        stance = "supposes" if asked else _stance(before, mark)
        quoted = re.match(r'[^"]{1,8}"(?!\w)', line) and '"' not in before
        own = line and not (quoted or _SOMEONE_ELSES.search(before) or "according to" in line[:40])
        return Statement(mark.start(), line, "sentence", stance) if own else None
    # "Let me check the answer:" introduces working, where "Final answer:" declares a result.
    if mark[0][0] != "<" and re.search(r"\b(?:the|an|my|our|this|to|your) $", before, re.I):
        return Statement(mark.start(), line, "sentence") if 0 < len(line.split()) <= 3 else None
    return Statement(mark.start(), line, "label") if line else None


def _line_after(whole: str, at: int) -> str:
    text = whole[at : at + LONGEST_ANSWER]
    if _HEADING.match(text):
        return ""
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    if display := _DISPLAY.match(text):
        text = " ".join(display[0].split())
    line, _, rest = text.partition("</answer>")[0].partition("\n")
    if line.rstrip("* ").endswith(":"):
        line += " " + " ".join(rest.strip().partition("\n\n")[0].split())
    return line.strip()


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
