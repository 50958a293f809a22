"""Reading a value out of a phrase: a quantity, a choice letter, yes or no, or a few words."""

import re
from collections import deque

from cotgraph.ingest.language import literals, values, words
from cotgraph.ingest.language.values import DECIMAL, LONGEST_ANSWER, SCALE, UNSIGNED

VERDICTS = ("yes", "no", "true", "false")

_PLAIN = rf"(?:(?<![\w)])-)?(?:{UNSIGNED})"
# In "7,5" and "12 500" the last digits are no number of their own.
_GROUPED = r"(?<![0-9,])-?[0-9]+,[0-9]{1,2}(?![0-9]|,[0-9])|-?[0-9]{1,3}(?: [0-9]{3})+(?![0-9])"
_TERM = rf"(?:{_GROUPED}|{_PLAIN})(?: ?(?:\^|\\sqrt|√)(?:\{{[^{{}}]*\}}|-?[0-9]+)| ?(?:\\pi|π)|:[0-9]+)*"
_FIGURE = re.compile(
    rf"(?<![A-Za-z0-9_^.])(?<![_^]\{{)(?:\\sqrt\{{[0-9]+\}}|√[0-9]+|{_TERM}"
    rf"(?: ?(?:\\times|×|x) ?10\^\{{?-?[0-9]+\}}?)?)(?: (?:{SCALE}))?%?"
)
_ASIDE = re.compile(r" \((?=[^()]*[A-Za-z]{3})[^()]*\)?|(?<=[0-9]) \([^()a-z]*\)$")
_SENTENCE_END = re.compile(
    r"(?<=[^.\s])\.(?=\s|$)|[?;。]|(?<![0-9])!|!(?=[*_]*(?:$| [A-Z]))|  (?=[A-Z#`])"
)
_CLAUSE_END = re.compile(r", (?=[A-Za-z]{2}|I )| [-—–] (?=[A-Za-z]{2})|—| (?:because|since|but) ")
_VERB = re.compile(r"(?:\b(?:is|are|be|has|have|equals|total of)|[=≈:]) ?(?:[a-z]+ ){0,3}$")
_MATHS = re.compile(r"\$\$?([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_LEADING_LETTER = re.compile(
    r"(?:(?i:option|choice|letter) )?"
    r"(?:[(\[]([A-Za-z])[)\]]|([A-Za-z])(?:$|[).:](?!\w))"
    r"|([A-Z])(?:,| [-—–(]| (?:because|since|as|is|and|or)\b)|([B-HJ-Z]) )"
)
_NAMED_LETTER = re.compile(r"(?<!\w)\(([A-Z])\)|\b(?i:option|choice) ([A-Z])\b|\bis ([A-Z])$")
_EITHER = re.compile(r"\(?([A-Z])\)?(?: or | and |, ?|/)\(?([A-Z])\)?(?![\w']| [a-z])")
_DENIED = re.compile(rf"(?:\bnot|n['’]t|\bcannot|\bnever)(?: be| equal(?: to)?)? {_PLAIN}")
_NO_VALUE = re.compile(
    r"(?:not|correct|right|wrong|incorrect|consistent|reasonable|based|that|as|in|unclear"
    r"|unknown|cannot|indeed|valid|verified|confirmed|sorry|I(?= [a-z]|'))\b",
    re.IGNORECASE,
)


def result(text: str) -> str:
    """An expression as an answer: `3 + 4 = 7` and `x = 7` come to 7."""
    text = re.sub(r"^\([A-E]\) (?=[-0-9\\])", "", values.bare(text))
    *sides, last = re.split(r"(?<![<>!])=|≈|\\approx", text)
    several = any(re.search(r", ?[A-Za-z]| or | and ", side) for side in sides)
    working = len(sides) > 1 or not re.search(r"[A-Za-z].*[-+]|[-+].*[A-Za-z]", "".join(sides))
    if sides and working and not several and values.number(values.tidy(last)) is not None:
        text = last
    return values.tidy(text) or text


def quantity(statement: str) -> str | None:
    """The number or expression that a statement gives."""
    sentence = _sentence(statement)
    if _NO_VALUE.match(sentence) and not re.match(r"(?i:based|in|indeed|as|that|I)\b", sentence):
        return None
    for clause in _CLAUSE_END.split(sentence):
        if not values.has_words(clause) and re.search(r"[0-9\\π∞]|\w ?[-+^/] ?\w", clause):
            return result(clause.rstrip(", +"))
        if found := _figure(clause):
            return _enclosing_maths(statement, found) or values.tidy(found)
    spelled = _figure(values.in_digits(sentence))
    return spelled and values.tidy(spelled)


def last_number(response: str) -> str | None:
    """The last number of a response, with the mathematics that it is part of."""
    digit = re.search(r"[0-9]", response[::-1])
    if not digit:
        return values.canonical(values.in_digits(values.bare(response)[:LONGEST_ANSWER]))
    end = len(response) - digit.start()
    start = max(0, end - LONGEST_ANSWER + 40)
    text = response[start : end + 40]
    plain = _DENIED.sub("not", values.bare(text))
    if not start and not values.has_words(plain) and "\n" not in text.strip():
        return result(plain)
    figures = deque(_FIGURE.finditer(_ASIDE.sub("", plain)), maxlen=1)
    figures = figures or deque(_FIGURE.finditer(plain), maxlen=1)
    if not figures or (start and not figures[0].start()):
        return None
    if total := _total_before_its_parts(plain):
        return total
    return _enclosing_maths(text, figures[0][0]) or values.tidy(figures[0][0])


def last_expression(response: str) -> str | None:
    """The response if it is all mathematics, else the mathematics on which it ends."""
    tail = response.rstrip()[-LONGEST_ANSWER:]
    if len(response) <= LONGEST_ANSWER and not values.has_words(values.bare(tail)):
        return result(tail) or None
    spans = list(_MATHS.finditer(tail))
    return result(spans[-1][0]) or None if spans and len(tail) - spans[-1].end() < 4 else None


def choice(statement: str) -> str | None:
    """The letter that a statement picks. Two letters are an answer too, though never right."""
    text = values.bare(statement)
    if re.match(
        r"(?i:option )?\(?[A-Z]\)? (?:and \S+ )?(?:is|are) (?:both )?(?:not|wrong|inc)", text
    ):
        return None
    if either := _EITHER.match(text):
        return f"{either[1]} or {either[2]}"
    if re.match(r"[A-Za-z] ?(?:[+*/^]|- ?[0-9(]|- [a-z]\b)", text):
        return values.bare(_sentence(statement))  # An expression, of which the letter is one term.
    if leading := _LEADING_LETTER.match(text):
        return "".join(leading.groups("")).upper()
    sentence = _sentence(statement)
    return None if words.denies(sentence) else _only_letter(sentence)


def choices(statement: str) -> str | None:
    """The letters that a statement picks, where several can be right."""
    return values.choices(_CLAUSE_END.split(_sentence(statement))[0]) or choice(statement)


def program_value(statement: str) -> str | None:
    """The literal that a statement opens on; else the statement as it stands, if that is short."""
    text = statement.strip().removesuffix(".").strip("*` ")
    coded = re.match(r"[\s*]*`([^`]+)`", statement)
    found = next(
        (each for each in (text, coded and coded[1]) if each and literals.literal(each)), None
    )
    return found or (text if len(text.split()) <= 2 else None) or None


def lone_program_value(response: str) -> str | None:
    return program_value(response) if "\n" not in response.strip() else None


def leads_on(statement: str) -> bool:
    """Whether what follows "Answer:" is the start of the working, as in "Answer: Let's see."."""
    return bool(
        re.match(r"(?i:let['’]s|let us|let me|first|to find|to determine|we need)\b", statement)
    )


def sole_choice(response: str) -> str | None:
    """The letter of a response that names only one, or that ends on one."""
    lines = response.strip().splitlines()
    opening = [values.bare(line[:40]) for line in lines[-50:]]
    if letter := values.choice(opening[-1]) or values.choice(values.bare(lines[0])):
        return letter
    listed = [line for line in opening if _LEADING_LETTER.match(line)]
    if len(listed) > 1:
        return None
    if listed == opening[:1] and len(lines) < 50 and (letter := choice(opening[0])):
        return letter
    closing = re.split(r"(?<=[.!?]) (?=[A-Z])", values.bare(lines[-1][-LONGEST_ANSWER:]))[-1]
    return None if words.denies(closing) else _only_letter(closing)


def verdict(statement: str) -> str | None:
    """The yes, no, true or false on which a statement opens."""
    opening = values.bare(statement[:40]).lower()
    match = re.match(rf"({'|'.join(VERDICTS)})(?:$|[,.!:;]| [-—–(]| (?:it|because)\b|—)", opening)
    return match[1] if match else None


def sole_verdict(response: str) -> str | None:
    """The yes or no that ends or opens a response."""
    lines = response.strip().splitlines()
    closing = re.search(rf"\b(?:is|so|therefore)[:,]? ({'|'.join(VERDICTS)})$", _ending(lines[-1]))
    return verdict(lines[-1]) or (closing and closing[1]) or verdict(lines[0])


def few_words(statement: str, like: str = "") -> str | None:
    """The few words that a statement gives, cut no finer than `like` is."""
    text = values.bare(statement) if re.search(r"[.(;?!]", like) else _sentence(statement)
    if "," not in like:
        text = _CLAUSE_END.split(text)[0]
    if " is " not in like:
        text = text.rpartition(" is ")[2]
    text = (
        re.sub(r"^(?i:in|on|at) (?=the \w+(?: \w+)?$)", "", text)
        if not _NO_VALUE.match(like)
        else text
    )
    prose = len(text.split()) > len(like.split()) + 4 or (": " in text and ":" not in like)
    if prose or (_NO_VALUE.match(text) and not _NO_VALUE.match(like)):
        return None
    return values.tidy(text) or None


def sole_words(response: str, like: str) -> str | None:
    """A response about as short as `like`, or the name on which a one-line response ends."""
    if len(response) > LONGEST_ANSWER or "\n" in response.strip():
        return None
    text = values.tidy(response)
    ending = re.search(r" (?:is|was|are) (\*\*[^*]+\*\*|[A-Z][^,.]*)\.?$", response.strip())
    if ending and len(text.split()) > len(like.split()) + 1:
        text = values.tidy(ending[1])
    evasive = _NO_VALUE.match(text) and not _NO_VALUE.match(like)
    return None if evasive or len(text.split()) > len(like.split()) + 1 else text or None


def anything(statement: str) -> str | None:
    """A statement's value when nothing tells which kind to expect."""
    text = values.bare(statement)
    letter = (
        choice(text) if _LEADING_LETTER.match(text) and not re.match(r". [-+=]", text) else None
    )
    figure = quantity(statement) if re.search(r"[0-9\\]", _sentence(statement)) else None
    return letter or verdict(statement) or figure or few_words(statement)


def evident_value(statement: str, declared: bool) -> str | None:
    """As `anything`, but prose such as "the answer is different for 2 of them" gives nothing."""
    opening = values.in_digits(values.bare(statement[:80]))
    evident = re.match(
        r"(?:that .*|about |option |choice )?(?:\W*[0-9A-Z\\]|yes\b|no\W*$)", opening
    )
    return anything(statement) if declared or evident else None


def lone_value(response: str) -> str | None:
    """The value of a response that is little more than a value."""
    text = values.bare(response)
    if len(text) > 80 or "\n" in response.strip():
        return None
    if letter := values.choice(text):
        return letter
    if len(text.split()) == 1:
        return verdict(text) or result(text) if re.fullmatch(r'[^"]*\w[^"]*', text) else None
    if len(text.split()) <= 6 and len(_FIGURE.findall(text)) == 1:
        return last_number(response)
    return None if values.has_words(text) or not re.search(r"[0-9]", text) else result(text)


def _sentence(statement: str) -> str:
    """A statement's first sentence, bare and without its asides."""
    first = _SENTENCE_END.split(statement.replace("\\;", " "), maxsplit=1)[0]
    return values.bare(_ASIDE.sub("", values.bare(first)))


def _ending(line: str) -> str:
    return values.bare(line[-60:]).lower()


def _figure(clause: str) -> str | None:
    """The number that a clause asserts: in "the 3 vases have 21 roses", 21."""
    figures = list(_FIGURE.finditer(clause))
    if not figures:
        return None
    after_equals = [figure for figure in figures if clause[: figure.start()].rstrip()[-1:] == "="]
    asserted = [figure for figure in figures if _VERB.search(clause[: figure.start()])]
    chosen = (after_equals[-1:] or asserted or figures)[0]
    # A hedge or a list is an answer of its own, and not its first number.
    rest = clause[chosen.end() :]
    rivals = re.match(rf" (?:or|to) {DECIMAL}|(?:(?:,|,? and|,? or) {DECIMAL})+$", rest)
    return chosen[0] + (rivals[0] if rivals else "")


def _total_before_its_parts(text: str) -> str | None:
    """In "21 flowers: 15 roses and 6 tulips", 21."""
    closing = re.split(r"(?<=[.!?]) (?=[A-Z])", text)[-1]
    head, *parts = re.split(
        r":|,? (?:which is|made up of|including|namely)| [—–(]|, (?=[0-9])", closing, maxsplit=1
    )
    totals, pieces = (
        list(map(values.number, _FIGURE.findall(each))) for each in (head, "".join(parts))
    )
    whole = (
        totals
        and len(pieces) > 1
        and None not in pieces
        and totals[-1] == sum(filter(None, pieces))
    )
    return values.tidy(_FIGURE.findall(head)[-1]) if whole else None


def _enclosing_maths(text: str, figure: str) -> str | None:
    """The result of the `$...$` that holds a figure, so that `$2x + 1$` is not read as 1."""
    spans = [values.bare(span[0]) for span in _MATHS.finditer(text)]
    outside = values.bare(_MATHS.sub(" ", text))
    holding = [span for span in spans if figure in span and not values.has_words(span)]
    if not holding or figure in _FIGURE.findall(outside):
        return None
    found = result(holding[-1])
    return found if figure in found and "=" not in found else None


def _only_letter(text: str) -> str | None:
    letters = {"".join(groups) for groups in _NAMED_LETTER.findall(text)}
    return letters.pop() if len(letters) == 1 else None
