"""All that a number in prose is a part of: "minus 3", "3 March", "2x + 3" and "3 or 4" are not 3."""

import re

from cotgraph.ingest.language import chinese, units, values, words
from cotgraph.ingest.language.values import CHANGES_A_NUMBER, DECIMAL, FUNCTION, MONTH, SCALE

_NEARBY = 120
"""Characters before a number in which the rest of its value is looked for."""

_DENOMINATORS = {"half": 2, "halve": 2, "quarter": 4, "hundredth": 100, "thousandth": 1000} | {
    word: value
    for value, word in enumerate(
        ("third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"), start=3
    )
}
_PART = "|".join(_DENOMINATORS)
_OPERATORS = {
    "plus": "+",
    "minus": "-",
    "times": "×",
    "multiplied by": "×",
    "divided by": "/",
    "to the power of": "^",
}
_OR_ELSE = (
    r",? \(?(?:but |though )?"
    r"(?:maybe|perhaps|possibly|(?:it )?(?:could|might|may) (?:also )?be|unless it is|and also) "
)
_FOREIGN_NOT = "nicht|pas|no es|não é|non è|не"
_FOREIGN_OR = "oder|ou|o|oppure|или|atau|veya|lub"
_AT_LEAST = (
    "no fewer than|a minimum of|mindestens|(?:al|pelo|por lo) menos|au moins|almeno"
    "|не менее|как минимум"
)
_AT_MOST = "no more than|a maximum of|höchstens|como máximo|no máximo|au plus|al massimo|не более"
_MORE_THAN = "mehr als|m(?:á|ai)s de|plus de|più di|больше|более"
_LESS_THAN = "weniger als|menos de|moins de|meno di|меньше|менее"
_IN_SYMBOLS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (rf"(?<=[0-9%])(?:{_OR_ELSE}|,? (?:{_FOREIGN_OR}) |或者?)(?=-?[0-9])", " or "),
        (r"\b(?:anything|any number|everything) (?:but|except) (?=-?[0-9])", "other than "),
        (rf"(?:\b(?:{_AT_LEAST}) |至少有?|最少有?)(?=-?[0-9])", "no less than "),
        (rf"(?:\b(?:{_AT_MOST}) |至多有?|最多有?)(?=-?[0-9])", "at most "),
        (rf"(?:\b(?:{_MORE_THAN}) |大于|超过)(?=-?[0-9])", "more than "),
        (rf"(?:\b(?:{_LESS_THAN}) |小于|不到)(?=-?[0-9])", "less than "),
        (rf"(?:\b(?:{_FOREIGN_NOT}) |不是)(?=-?[0-9])", "other than "),
        (r"(?<=[0-9]),? give or take (?=[0-9])", " ± "),
        (
            r"(?<=[0-9])(?: [a-z]+)?(?:, | \()(?:or |maybe |perhaps ){1,2}(more|less|fewer)\)?$",
            r" or \1",
        ),
        (r"(?<=[0-9]) \(at most\)", " at most"),
        (r"(?<![0-9.])([0-9]+)分之([0-9]+)", r"\2/\1"),
        (r"(?<=[0-9]) point (?=[0-9])", "."),
        (rf"\b(?:the )?square root of ({DECIMAL})", r"\\sqrt{\1}"),
        (r"\b(?:plus or minus|positive or negative) (?=[0-9\\])", "±"),
        (r"(?:\b(?:negative|negativo) |负)(?=[0-9\\])", "-"),
        (r"(^|[=:,] ?|\b(?:is|are|was|be|of|gets?|equals|to|at|and|or) )minus (?=[0-9\\])", r"\1-"),
        (r"(?<![0-9] )\b(?:menos|moins|meno|минус) (?=[0-9])", "-"),
        (rf"({DECIMAL})((?: [a-z]+){{0,2}}) below zero", r"-\1\2"),
        (r"(?<=[0-9]) squared\b", "^2"),
        (r"(?<=[0-9]) cubed\b", "^3"),
        (r"(?<=[0-9]) (?:over|out of) ([0-9]+)(?=$|[.,](?![0-9]))", r"/\1"),
        (r"(?<=[0-9]) per ?cent\b", "%"),
    )
]
_OPERATOR_WORD = re.compile(rf"(?<=[0-9]) ({'|'.join(_OPERATORS)}) (?=-?[0-9\\])")
_AND_A_PART = re.compile(rf"(?<=[0-9]) and (?:an?|([0-9]+))[ -]({_PART})s?\b")
# "2 quarters" are coins, unless they are quarters of something.
_PARTS = re.compile(rf"\b([0-9]+)[ -](?!quarters$)({_PART})s?(?=$|[.,]| of\b)")
_ONE_PART = re.compile(rf"(?:^|(?<=\bis ))(?:an? )?({_PART})$|\ban? ({_PART})$", re.IGNORECASE)

_NUMBER = rf"-?{DECIMAL}(?:/[0-9]+)?%?"
_ANY_NUMBER = rf"(?:{_NUMBER}|(?:{'|'.join(values.NUMBER_WORDS)})\b)"
_BRACKET = r"\((?:[^()A-Za-z]|\b[a-z]\b|(?<=[0-9])[a-z]\b){1,40}\)"
_TERM = (
    rf"(?:{_NUMBER}(?:[a-z]\b)?|(?<![\w'’])(?![aAI] [a-z])[A-Za-z](?![\w'’])|π|√[0-9]+"
    rf"|\\[a-z]+(?:\{{[^{{}}]*\}}){{0,2}}|{FUNCTION}?{_BRACKET}|\{{[^{{}}]*\}})"
)
_SIGN = r"(?: ?(?:[-+*×·÷/^±_]|\\times|\\cdot|\\pm) ?)"
_END = r"(?=[)\]]?(?:$|[.;¶](?![0-9])))"
_NOUN = r"(?: [a-z]+){1,2}?"
_AFTER = re.compile(
    rf"(?:{_SIGN}{_TERM}|[a-z]\b(?!['’])|[KMB]\b|[π²³⁰-⁹⁻¼-¾⅐-⅞万亿千百]|个?[半多余]|\w?以[上下]"
    r"|\+(?= [a-z]{2}|$)"
    # A word that joins two numbers may be an "or" or a "to" of any language.
    rf"| (?!(?:{'|'.join(sorted(words.FUNCTION_WORDS - {'a'}))}) )[^\W\d_]+ {_NUMBER}{_END}"
    r"|\.?\\[a-z]+(?:\{[^{}]*\})*"
    rf"|{_BRACKET}|(?:st|nd|rd|th)? {CHANGES_A_NUMBER}| {_NUMBER}(?![\w.)]| [A-Za-z]{{2}})| {_NUMBER}{_END}"
    rf"|,? \(?or (?:[a-z]+ )?{_ANY_NUMBER}\)?| (?:to|by|mod|modulo|x|in base) {_NUMBER}|(?<=%) of {_NUMBER}"
    rf"|(?:(?:[,;]|,? and) {_NUMBER})+{_END}|{_NOUN} or {_NUMBER}"
    rf"|{_NOUN}(?:,|,? (?:and|plus|minus)) {_NUMBER}(?! (?:of|from|on|in)\b)(?: [a-z]+){{1,2}}{_END})*"
)
_BEFORE = re.compile(
    rf"(?:{_TERM}{_SIGN}|(?<![\w.]){_NUMBER}(?: |,? or (?:[a-z]+ )?|{_NOUN} or | (?:mod|x) |(?<=%) of )"
    rf"|(?<!from )(?<![\w.]){_NUMBER} to |(?<![-=])[±√<>≤≥≠] ?"
    rf"|\\(?:pm|[lg]eq?|neq?) ?|\b{FUNCTION}[ (]|\b{MONTH} "
    r"|(?<![A-Za-z])(?i:(?:more|less|fewer|greater|larger|smaller|higher|lower|other) than"
    r"|no less than|at most|(?:somewhere|just|well|slightly) (?:over|under|above|below)|exceeds"
    r"|almost|nearly|minus|twice|double"
    rf"|triple|half|(?:{_PART}|root|square|cube|factorial|reciprocal|multiple|power)s? of|root) "
    r"|(?:^|(?<=\bis )|(?<=\bare ))(?:over|under|above|below|up to) "
    r"|(?<![\w.])(?:[0-9]+[a-z]|[a-z]\^[0-9]) ?= ?)$"
)
_LISTED_BEFORE = re.compile(rf"(?<![\w.]){_NUMBER}(?:[,;]|,? and) $")
_COUNTED_BEFORE = re.compile(rf"(?<![\w.]){_NUMBER}{_NOUN},? and $")
_ENDS = re.compile(_END)
_NOUN_ENDS = re.compile(_NOUN + _END)


def in_symbols(text: str) -> str:
    """Words that change a number in digits, as symbols: `minus 3 and a half` as `-3 1/2`."""
    if not re.search(r"[a-z]{3}| ou? |[^\x00-\x7f]", text):
        return text
    for pattern, replacement in _IN_SYMBOLS:
        text = pattern.sub(replacement, text)
    text = _OPERATOR_WORD.sub(lambda word: f" {_OPERATORS[word[1]]} ", text)
    text = _AND_A_PART.sub(lambda part: f" {part[1] or 1}/{_DENOMINATORS[part[2]]}", text)
    return _PARTS.sub(lambda part: f"{part[1]}/{_DENOMINATORS[part[2]]}", text)


def in_figures(text: str) -> str:
    """As `in_symbols`, with numbers in words too: `negative two thirds` as `-2/3`."""
    text = re.sub(rf"\b[aA] (?=(?:hundred|dozen|{SCALE})\b)", "one ", text)
    text = values.in_digits(chinese.in_digits(text))
    text = re.sub(r"(?<=[0-9] point )[0-9 ]*[0-9]", lambda run: run[0].replace(" ", ""), text)
    text = re.sub(r"(?<=[0-9]) quarters$", "/4", text)
    text = in_symbols(text)
    return _ONE_PART.sub(lambda part: f"1/{_DENOMINATORS[(part[1] or part[2]).lower()]}", text)


def around(text: str, start: int, end: int) -> str:
    """The number at `text[start:end]`, with whatever next to it changes its value."""
    for amount in units.IN_TWO_UNITS.finditer(text):
        if amount.start() <= start < amount.end():
            return amount[0]
    if more := _AFTER.match(text, end):
        end = more.end()
    patterns = [_BEFORE]
    if _ENDS.match(text, end):
        patterns.append(_LISTED_BEFORE)
    elif (noun := _NOUN_ENDS.match(text, end)) and _COUNTED_BEFORE.search(text[:start]):
        patterns.append(_COUNTED_BEFORE)
        end = noun.end()
    nearest = max(0, start - _NEARBY)
    while found := [each for pattern in patterns if (each := pattern.search(text, nearest, start))]:
        start = min(each.start() for each in found)
    value = text[start:end]
    if text[end : end + 1] in (")", "]"):
        if "," in value and text[start - 1 : start] in ("(", "["):
            return text[start - 1 : end + 1]
        if value.count("(") > value.count(")"):
            return text[start : end + 1]
    return value
