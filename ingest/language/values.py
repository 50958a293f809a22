"""How values are written: markup, numbers in digits and in words, and option letters."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

LONGEST_ANSWER = 500
"""Patterns here see no more than this, which keeps hostile text cheap."""

DECIMAL = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)"
UNSIGNED = (
    rf"(?:[0-9]+ ?)?\\frac\{{-?[0-9]+\}}\{{[0-9]+\}}|[0-9]+ [0-9]+/[0-9]+"
    rf"|{DECIMAL}(?:[eE][-+]?[0-9]+|/{DECIMAL})?"
)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALE = "|".join(_SCALES)

_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split("|"))} | {
    word: 10 * value for value, word in enumerate(_TENS.split("|"), start=2)
}
_BELOW_100 = rf"(?:(?:{_TENS})(?:[ -](?:{'|'.join(_SMALL.split('|')[1:10])}))?|{_SMALL})\b"
_SPELLED = re.compile(
    # "This one" and "one of them" count nothing.
    r"\b(?:(?:this|that|the|each|which|no|any|by|right|correct|best|other|only|odd) one\b(?! hundred)"
    r"|one (?:of|by|another|more|can|must|might|could|would)\b"
    rf"|(?P<number>{_BELOW_100}(?:(?: (?:hundred|{SCALE})){{1,2}}\b(?:(?: "
    rf"and)? {_BELOW_100})?){{0,6}})(?!'))",
    re.IGNORECASE | re.ASCII,
)
_MARKUP = re.compile(r"[^ -#%-)+-\[\]a-z’“”—]|  |^ ?-?[0-9]+ [0-9]")

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[−–]", "-"),
        (r"\{,\}(?![0-9]{3}(?![0-9]))|(?<=\b0)\{,\}", "."),
        (r"\{,\}|,\\!", ","),
        (r"[，]", ", "),
        (r"(?<=[0-9])(?:\\[, ]|[\u2009\u202f\xa0])(?=[0-9]{3}(?![0-9]))", ","),
        (r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[!,;:]", ""),
        (r"(?<!\\)\\ |~|\\q?quad", " "),
        (r"\\[dt]frac", r"\\frac"),
        (r"\\frac ?([0-9]) ?([0-9])", r"\\frac{\1}{\2}"),
        (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox|boxed|fbox) ?\{([^{}]*)\}", r"\1"),
        (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox|boxed|fbox) ?\{([^{}]*)\}", r"\1"),
        (r"\^ ?\{?\\circ\}?|°", ""),
        (r"\\%", "%"),
        (r"(?<=[0-9])\*\*(?=[0-9])", "^"),
        (r"(?<![0-9a-z)])\*\*|\*\*(?![0-9(])|__|`|\\?\$|[€£¥]|(?<!\\)\\[()\[\]]", ""),
        (r"\s+", " "),
        (r"^( ?-?[0-9]{1,3}) ([0-9]{3})(?=(?:\.[0-9]*)? ?$)", r"\1,\2"),
    )
]
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?P<top>{DECIMAL}(?:[eE][-+]?[0-9]{{1,2}})?)(?: ?/ ?(?P<low>{DECIMAL}))?"
    rf"|(?:(?P<whole>[0-9]+) ?)?\\frac\{{(?P<over>-?[0-9]+)\}}\{{(?P<under>[0-9]+)\}}"
    rf"|(?P<units>[0-9]+) (?P<part>[0-9]+)/(?P<of>[0-9]+))"
    rf"(?: (?P<scale>{SCALE}))?(?P<percent> ?%| percent)?"
)
_UNIT = re.compile(
    r"(?: (?!(?:and|sqrt)\b)[^\W\d_]{3,}| [mgs]"
    r"| ?(?:[cmk]m|[mk]g|m[lL]|ft|in|lb|oz|hr|st|nd|rd|th))"
    r"\b(?:[^\W\d_]|[ /]|\^\{?[23]\}?)*"
)
_WORD = re.compile(r"(?<![\\A-Za-z])(?:[^\W\d_]{3,}|(?i:is|it|so|of|to|be|we|am|pm)\b)")
_FUNCTIONS = {"sqrt", "sin", "cos", "tan", "log", "exp", "abs", "inf", "pmatrix", "bmatrix"}


def unmarked(text: str) -> str:
    """Text on one line, without Markdown and maths delimiters, and with the digits 0 to 9 only."""
    if not _MARKUP.search(text):
        return text
    text = re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.digit(digit[0])), text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def bare(answer: str) -> str:
    """An answer without its markup, its quotation marks and its full stop."""
    if len(answer) > LONGEST_ANSWER:
        return answer.strip()
    return unmarked(answer).lstrip(' *#"“').rstrip(' *#."”;:。')


def in_digits(text: str) -> str:
    """`two hundred and thirty two cats` as `232 cats`."""
    return _SPELLED.sub(lambda match: _summed(match[0]) if match["number"] else match[0], text)


def _summed(spelled: str) -> str:
    total = group = 0
    for word in re.split("[ -]", spelled.lower()):
        if word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + NUMBER_WORDS.get(word, 0)
    return str(total + group)


@lru_cache(maxsize=50_000)
def canonical(text: str) -> str | None:
    """One spelling for all ways to write a bare number: `19`, `0.5`, `2/3`."""
    value = number(text)
    if value is None or value.denominator == 1 or 10**12 % value.denominator:
        return None if value is None else str(value)
    return f"{Decimal(value.numerator) / value.denominator:f}"


def number(text: str) -> Fraction | None:
    """The exact value of a bare plain number or fraction. A percentage counts as its figure."""
    if len(text) > LONGEST_ANSWER or not (match := _NUMBER.fullmatch(text)):
        return None
    top = Fraction((match["top"] or match["over"] or match["part"]).replace(",", ""))
    low = Fraction((match["low"] or match["under"] or match["of"] or "1").replace(",", ""))
    if not low:
        return None
    value = (int(match["whole"] or match["units"] or 0) + top / low) * _SCALES.get(
        match["scale"], 1
    )
    return -value if match["sign"] == "-" else value


def without_unit(text: str) -> str:
    """`7 cousins` as `7`. Any other text stays as it is."""
    match = _NUMBER.match(text[:LONGEST_ANSWER])
    return match[0] if match and _UNIT.fullmatch(text, match.end()) else text


def tidy(answer: str) -> str:
    """A found answer as it is shown: `**019.0**` as `19`."""
    text = without_unit(bare(answer))
    if re.fullmatch(r"-?[0-9]{1,3}(?: [0-9]{3})+", text):
        text = text.replace(" ", "")
    if len(text) <= LONGEST_ANSWER and re.fullmatch(rf"[-+]? ?{DECIMAL}", text):
        digits = f"{Decimal(re.sub('[, ]', '', text)):f}"
        digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
        return "0" if digits == "-0" else digits
    return text


def choice(text: str) -> str | None:
    """The letter of a bare `B`, `(b)` or `B)`."""
    match = re.fullmatch(r"\(?([A-Za-z])\)?", text)
    return match[1].upper() if match else None


def choices(text: str) -> str | None:
    """The letters of a bare `B, D`, `(B) and (D)` or `BD`, in order."""
    if not re.fullmatch(
        r"\(?[A-J]\)?(?:(?:[,;、] ?| |,? (?:and|&) )\(?[A-J]\)?)+|(?=..)A?B?C?D?E?", text
    ):
        return None
    return ", ".join(sorted(set(re.findall(r"[A-J]", text))))


def has_words(text: str) -> bool:
    """Whether bare text holds prose, and not only mathematics."""
    return any(word not in _FUNCTIONS for word in _WORD.findall(text))
