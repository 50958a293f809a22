"""Reading a value out of a phrase: a quantity, a choice letter, yes or no, or a few words."""

import re

from cotgraph.ingest.language import extent, literals, values, words
from cotgraph.ingest.language.values import FUNCTION, LONGEST_ANSWER, SCALE, UNSIGNED

VERDICTS = ("yes", "no", "true", "false")

_PLAIN = rf"(?:(?<![\w)])-)?(?:{UNSIGNED})"
# In "7,5" and "12 500" the last digits are no number of their own.
_GROUPED = r"(?<![0-9,])-?[0-9]+,[0-9]{1,2}(?![0-9]|,[0-9])|-?[0-9]{1,3}(?: [0-9]{3})+(?![0-9])"
_TERM = rf"(?:{_GROUPED}|{_PLAIN})(?: ?(?:\^|\\sqrt|√)(?:\{{[^{{}}]*\}}|-?[0-9]+)| ?(?:\\pi|π)|:[0-9]+)*"
_FIGURE = re.compile(
    rf"(?<![A-Za-z0-9_^.])(?<![_^]\{{)(?:\\sqrt\{{[0-9]+\}}|√[0-9]+|{_TERM}"
    rf"(?: ?(?:\\times|×|x) ?10\^\{{?-?[0-9]+\}}?)?)(?: (?:{SCALE})(?!aire))?%?"
)
_ASIDE = re.compile(
    rf"(?<![-+*/^=]) \((?!(?:or|maybe|perhaps) |at most\))"
    rf"(?=[^()]*(?<![\\A-Za-z])(?!{FUNCTION}\b)[A-Za-z]{{3}})"
    r"[^()]*\)?|(?<=[0-9]) \([^()a-z]*\)$"
)
_SENTENCE_END = re.compile(
    r"(?<=[^.\s])(?<![ap]\.m)\.(?=\s|$)|[?。]|;(?! ?[-0-9(]| ?[a-z] ?=)|(?<![0-9])!"
    r"|!(?=[*_]*(?:$| [A-Z]))|  (?=[A-Z#`])|(?<=[ap]\.m)\.(?= [A-Z]|$)"
)
# A comma or a dash ends the value only where prose follows, and not more mathematics.
_CLAUSE_END = re.compile(
    rf", (?!{FUNCTION}\b|pi\b|(?:and|or)(?: [a-z]+)? (?:[-0-9\\(]|[a-zA-Z] ?=))(?=[A-Za-z]{{2}}|I )"
    rf"| [-—–] (?!{FUNCTION})(?=[A-Za-z]{{4}}|[A-Za-z]{{2,3}} [A-Za-z0-9])"
    r"|—| (?:because|since|but) "
)
# After words, a comma goes on with a list unless one of these opens a remark.
_REMARK = re.compile(
    rf"(?:,| [-—–]) (?=(?!(?:and|or)\b)(?:{'|'.join(sorted(words.FUNCTION_WORDS))}|I|[a-z]+(?:ly|ing|ed) )\b"
    r"|[a-z]+ly$|(?:\w+ ){3})|—| (?:because|since|but) "
)
_SIDE_CLAUSE = re.compile(
    r",? (?:[0-9]+ )?(?:of wh(?:ich|om)|among (?:which|whom|them)|including|because|since)\b"
    r"|[,;] (?:with|[0-9]+ of them|and [0-9]+ of (?:them|these|those))\b"
    r"|(?<!\band)(?<!\bbut)(?<!\bso),? (?:after|when|if|given|assuming)\b"
    r"(?!.*(?:\b(?:is|are|has|have|so)|=|, [a-z]+ [a-z]+) -?[0-9])"
)
_ANY_MATHS = re.compile(r"[0-9\\π∞½¼¾⅐-⅞²³√]|\w\)? ?[-+*^/] ?\w|\w\(")
# The left side of `2x = 6` or `x + 1 = 6` names no result, as that of `f(2x) = 6` does.
_UNSOLVED = re.compile(
    r"[A-Za-z].*[-+]|[-+].*[A-Za-z]|[0-9*/{√](?!x ?[0-9])[A-Za-z](?![A-Za-z])"
    r"|[*/] [a-z]\b|(?<![\\A-Za-z])(?<![0-9] )[A-Za-z] ?[*/^²³]"
)
_ARGUMENTS = re.compile(r"(?<=[A-Za-z])\([^()]*\)|_\{[^{}]*\}")
_VERB = re.compile(r"(?:\b(?:is|are|be|has|have|equals|total of)|[=≈:]) ?(?:[a-z]+ ){0,3}$")
_MATHS = re.compile(r"\$\$?([^$]+)\$|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_LEADING_LETTER = re.compile(
    r"(?:(?i:option|choice|letter) )?"
    r"(?:[(\[]([A-Za-z])[)\]]|([A-Za-z])(?:$|[).:](?!\w))"
    r"|([A-Z])(?:,| [-—–(]| (?:because|since|as|is|and|or)\b)|([B-HJ-Z]) )"
)
_NAMED_LETTER = re.compile(r"(?<!\w)\(([A-Z])\)|\b(?i:option|choice) ([A-Z])\b|\bis ([A-Z])$")
_EITHER = re.compile(
    r"\(?([A-Z])\)?(?:,? \(?(?:or (?:[a-z]+ )?|(?:but )?(?:maybe|perhaps|possibly) )|或者?"
    r"| and(?:/or)? |, ?|/| & | ?(?:→|->) ?| )"
    r"\(?([A-Z])\)?(?![\w']| (?!or\b|and\b)[a-z]| ?=)"
)
_DENIED = re.compile(rf"(?:\bnot|n['’]t|\bcannot|\bnever)(?: be| equal(?: to)?)? {_PLAIN}")
_NO_VALUE = re.compile(
    r"(?:not|correct|right|wrong|incorrect|consistent|reasonable|based|that|as|in|unclear"
    r"|unknown|cannot|indeed|valid|verified|confirmed|sorry|I(?= [a-z]|'))\b",
    re.IGNORECASE,
)


def result(text: str) -> str:
    """An expression as an answer: `3 + 4 = 7` and `x = 7` come to 7."""
    text = re.sub(r"^\([A-E]\) (?=[-0-9\\])", "", values.bare(text))
    if len(text) > LONGEST_ANSWER:
        return text
    text = extent.in_symbols(text)
    *sides, last = re.split(r"(?<![<>!])=|≈|\\approx", text)
    several = any(re.search(r"[,;] ?[A-Za-z]| or | and ", side) for side in sides)
    working = len(sides) > 1 or not _UNSOLVED.search(_ARGUMENTS.sub("", "".join(sides)))
    if sides and working and not several and values.number(values.tidy(last)) is not None:
        text = last
    return values.tidy(text) or text


def quantity(statement: str) -> str | None:
    """The number or expression that a statement gives."""
    sentence = _sentence(statement)
    if _NO_VALUE.match(sentence) and not re.match(r"(?i:based|in|indeed|as|that|I)\b", sentence):
        return None
    for written in (extent.in_symbols(sentence), extent.in_figures(sentence)):
        for clause in _CLAUSE_END.split(written):
            if not values.has_words(clause) and _ANY_MATHS.search(clause):
                return result(clause.rstrip(", ").removesuffix(" +"))
            if figure := _asserted_figure(clause):
                return _enclosing_maths(statement, figure[0]) or _whole(figure)
    return None


def expression(statement: str, like: str) -> str | None:
    """As `quantity`, or else a string of symbols such as `A → B`."""
    if found := quantity(statement):
        return found
    sentence = _CLAUSE_END.split(_sentence(statement))[0]
    return None if values.has_words(sentence) else few_words(statement, like)


def last_number(response: str) -> str | None:
    """The last number of a response's main clause, with all that it is a part of."""
    if spelled := _spelled_ending(response):
        return spelled
    digit = re.search(r"[0-9]", response[::-1])
    if not digit:
        return None
    end = len(response) - digit.start()
    start = max(0, end - LONGEST_ANSWER + 40)
    text = response[start : end + 40]
    # The numbers of two lines are not one sequence.
    plain = _DENIED.sub("not", values.bare(text.strip().replace("\n", "¶")))
    plain = extent.in_symbols(plain)
    if not start and not values.has_words(plain) and "¶" not in plain:
        return result(plain)
    if total := _total_before_its_parts(plain):
        return total
    figures = list(_FIGURE.finditer(_main_clause(_ASIDE.sub("", plain))))
    figures = figures or list(_FIGURE.finditer(plain))
    if not figures or (start and not figures[-1].start()):
        return None
    return _enclosing_maths(text, figures[-1][0]) or _whole(figures[-1])


def last_expression(response: str) -> str | None:
    """The response if it is all mathematics, else the mathematics on which it ends."""
    tail = response.rstrip()[-LONGEST_ANSWER:]
    if len(response) <= LONGEST_ANSWER and not values.has_words(values.bare(tail)):
        return result(tail) or None
    spans = list(_MATHS.finditer(tail))
    if not spans or len(tail) - spans[-1].end() >= 4:
        return None
    return result(spans[-1][0]) or None


def choice(statement: str) -> str | None:
    """The letter that a statement picks. Two letters are an answer too, though never right."""
    text = values.bare(statement)
    if re.match(
        r"(?i:option )?\(?[A-Z]\)? (?:and \S+ )?(?:is|are) (?:both )?(?:not|wrong|inc)", text
    ):
        return None
    if either := _EITHER.match(text):
        return f"{either[1]} or {either[2]}"
    if re.match(r"\(?[A-Z]\)?,? or (?:maybe |perhaps )?(?:none|neither)\b", text):
        return _sentence(statement)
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
    word = "|".join(VERDICTS)
    if re.match(rf"({word})[,;] ?(?:or |and )?(?:maybe |perhaps )?(?:{word})(?:$|[,;.])", opening):
        return _sentence(statement).lower()  # A list of verdicts, or a hedge.
    match = re.match(rf"({word})(?:$|[,.!:;]| [-—–(]| (?:it|because)\b|—)", opening)
    return match[1] if match else None


def sole_verdict(response: str) -> str | None:
    """The yes or no that ends or opens a response."""
    lines = response.strip().splitlines()
    closing = re.search(rf"\b(?:is|so|therefore)[:,]? ({'|'.join(VERDICTS)})$", _ending(lines[-1]))
    return verdict(lines[-1]) or (closing and closing[1]) or verdict(lines[0])


def few_words(statement: str, like: str = "") -> str | None:
    """The few words that a statement gives, cut no finer than `like` is."""
    statement = statement.replace(";", ",") if "," in like and ";" not in like else statement
    text = values.bare(statement) if re.search(r"[.(;?!]", like) else _sentence(statement)
    if "," not in like:
        text = _REMARK.split(text)[0]
    if " is " not in like and text.count(" is ") == 1:
        text = text.partition(" is ")[2]
    if not _NO_VALUE.match(like):
        text = re.sub(r"^(?i:in|on|at) (?=the \w+(?: \w+)?$)", "", text)
    prose = _length(text) > _length(like) + 4 or (": " in text and ":" not in like)
    if prose or (_NO_VALUE.match(text) and not _NO_VALUE.match(like)):
        return None
    return values.tidy(text) or None


def all_words(held: str, like: str) -> str | None:
    """The words between answer tags: all of them, unless they are a sentence about the answer."""
    if re.search(r" (?:is|because|since) ", held):
        return few_words(held, like)
    text = values.bare(held)
    return values.tidy(text if "(" in like else _ASIDE.sub("", text)) or None


def sole_words(response: str, like: str) -> str | None:
    """A response about as short as `like`, or the name on which a one-line response ends."""
    if len(response) > LONGEST_ANSWER or "\n" in response.strip():
        return None
    text = values.tidy(response)
    ending = re.search(r" (?:is|was|are) (\*\*[^*]+\*\*|[A-Z][^,.]*)\.?$", response.strip())
    if ending and _length(text) > _length(like) + 1:
        text = values.tidy(ending[1])
    evasive = _NO_VALUE.match(text) and not _NO_VALUE.match(like)
    return None if evasive or _length(text) > _length(like) + 1 or not text else text


def anything(statement: str) -> str | None:
    """A statement's value when nothing tells which kind to expect."""
    text = values.bare(statement)
    letter = (
        choice(text) if _LEADING_LETTER.match(text) and not re.match(r". [-+=]", text) else None
    )
    if found := letter or verdict(statement):
        return found
    figure = quantity(statement) if re.search(r"[0-9\\]", _sentence(statement)) else None
    return figure or few_words(statement)


def evident_value(statement: str, declared: bool) -> str | None:
    """As `anything`, but prose such as "the answer is different for 2 of them" gives nothing."""
    opening = values.in_digits(values.bare(statement[:80]))
    evident = re.match(
        r"(?:that .*|about |minus |negative |option |choice )?(?:\W*[0-9A-Z\\]|yes\b|no\W*$)",
        opening,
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
        is_value = re.fullmatch(r'[^"]*\w[^"]*', text)
        return (verdict(text) or result(text)) if is_value else None
    if len(text.split()) <= 6 and len(_FIGURE.findall(text)) == 1:
        return last_number(response)
    return None if values.has_words(text) or not re.search(r"[0-9]", text) else result(text)


def _sentence(statement: str) -> str:
    """A statement's first sentence, bare and without its asides."""
    first = _SENTENCE_END.split(statement.replace("\\;", " "), maxsplit=1)[0]
    return values.bare(_ASIDE.sub("", values.bare(first)))


def _ending(line: str) -> str:
    return values.bare(line[-60:]).lower()


def _length(text: str) -> int:
    return len(re.findall(r"[^\s,]+", text))


def _asserted_figure(clause: str) -> re.Match[str] | None:
    """The number that a clause asserts: in "the 3 vases have 21 roses", 21."""
    figures = list(_FIGURE.finditer(clause))
    if not figures:
        return None
    after_equals = [figure for figure in figures if clause[: figure.start()].rstrip()[-1:] == "="]
    asserted = [figure for figure in figures if _VERB.search(clause[: figure.start()])]
    return (after_equals[-1:] or asserted or figures)[0]


def _whole(figure: re.Match[str]) -> str:
    return values.tidy(extent.around(figure.string, *figure.span()))


def _main_clause(text: str) -> str:
    """Without a closing side clause, such as "of which 6 are silver"."""
    closing = re.split(r"(?<=[.!?]) (?=[A-Z])|¶", text)[-1]
    first = _FIGURE.search(closing)
    side = first and _SIDE_CLAUSE.search(closing, first.end())
    if not side or re.search(r"\b(?:so|therefore|thus|hence)\b", closing[side.end() :]):
        return text
    return text[: len(text) - len(closing) + side.start()]


def _spelled_ending(response: str) -> str | None:
    """The number in words that the last sentence asserts, if that has no digits."""
    line = values.bare(response.rstrip()[-LONGEST_ANSWER:].rpartition("\n")[2])
    closing = re.split(r"(?<=[.!?]) (?=[A-Z])", line)[-1]
    if re.search(r"[0-9]", closing) or words.denies(closing) or closing.endswith("?"):
        return None
    figures = list(_FIGURE.finditer(_main_clause(extent.in_figures(closing))))
    if not figures:
        return None
    figure = figures[-1]
    before = figure.string[: figure.start()]
    after = figure.string[figure.end() :]
    points_back = re.search(r"\b(?i:the|these|those|all|both|her|his|their|in) $", before)
    # After working in digits, "It can be done two ways" is a remark, and no result.
    concludes = _VERB.search(before) or re.search(r"\b(?:with|gets?|leaves|makes) $", before)
    if points_back or (re.search(r"[0-9]", response) and not concludes):
        return None
    if len(after.split()) > (4 if before else 1):
        return None
    return _whole(figure)


def _total_before_its_parts(text: str) -> str | None:
    """In "21 flowers: 15 roses and 6 tulips", 21."""
    closing = re.split(r"(?<=[.!?]) (?=[A-Z])", text)[-1]
    head, *parts = re.split(
        r":|,? (?:which is|made up of|including|namely)| [—–(]|, (?=[0-9])", closing, maxsplit=1
    )
    totals = list(map(values.number, _FIGURE.findall(head)))
    pieces = list(map(values.number, _FIGURE.findall("".join(parts))))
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
