"""How values are written: markup, numbers in digits and in words, and option letters."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from string import ascii_lowercase

LONGEST_ANSWER = 500
"""Patterns here see no more than this, which keeps hostile text cheap."""

DECIMAL = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)"
UNSIGNED = (
    rf"(?:[0-9]+ ?)?\\frac\{{-?[0-9]+\}}\{{[0-9]+\}}|[0-9]+ [0-9]+/[0-9]+"
    rf"|{DECIMAL}(?:[eE][-+]?[0-9]+|/{DECIMAL})?"
)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
SCALE = "|".join(_SCALES)
_MULTIPLES = _SCALES | {
    "dozen": 12,
    "hundred": 100,
    "百": 100,
    "千": 1000,
    "万": 10**4,
    "亿": 10**8,
}

FUNCTION = r"(?:(?:arc|a)?(?:sin|cos|tan|cot|sec|csc)h?|sqrt|cbrt|log|ln|exp|[aA]bs|floor|ceil)"
MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
)
_VARIABLES = "|".join(
    ascii_lowercase[at : at + length] for length in (3, 4) for at in range(27 - length)
)
"""Letters in a row, as in `4 abc`, are a product and no noun."""
_FOREIGN_MULTIPLE = (
    r"(?i:[mb]il+[ih]?[oóõ](?:n(?:e[ns]?|i)?|es)|milhão|mil+iard(?:e?[ns]?|[oi])"
    r"|mil|mille|mila|tausend|hundert|dutzend|juta|ribu"
    r"|(?:миллион|миллиард|тысяч)\w*|млн|млрд|тыс)"
)
CHANGES_A_NUMBER = (
    rf"(?:{_VARIABLES}|{_FOREIGN_MULTIPLE}"
    r"|(?:at (?:the )?(?:very )?most|and (?:up|above)|grand)(?! \w)"
    rf"|(?:of )?{MONTH}|(?i:[ap]\.?m|bce?|squared|cubed|factorial|pi|lakhs?|crores?"
    rf"|(?:dozen|hundred|{SCALE})(?:th)?s?|hal(?:f|ves)|(?:third|fourth|fifth|sixth|seventh|eighth"
    rf"|ninth|tenth)s|or (?:more|less|fewer|above|below|higher|lower)|(?:plus|minus|times) [a-z]"
    rf"|in base \w+|(?!sec$){FUNCTION}))(?!\w)"
)
"""Any other word after a number is taken for the thing that it counts."""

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
        (r"\{,\}|,\\! ?", ","),
        (r"[，]", ", "),
        (r"(?<=[0-9])(?:\\[, ]|[\u2009\u202f\xa0])(?=[0-9]{3}(?![0-9]))", ","),
        (r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\[!,;:]", ""),
        (r"(?<!\\)\\ |~|\\q?quad", " "),
        (r"\\[cdt]frac", r"\\frac"),
        (r"(?:\^ ?\{?\\circ\}?|°) ?(?:\\(?:text|mathrm) ?\{ ?C\}|C\b)", " Celsius"),
        (r"(?:\^ ?\{?\\circ\}?|°) ?(?:\\(?:text|mathrm) ?\{ ?F\}|F\b)", " Fahrenheit"),
        (r"(?:(?<=[0-9}])|(?<=\\pi))(?=\\(?:text|mathrm)\{[A-Za-z])", " "),
        (r"\\frac ?([0-9]) ?([0-9])", r"\\frac{\1}{\2}"),
        (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox|boxed|fbox) ?\{([^{}]*)\}", r"\1"),
        (r"\\(?:text(?:bf|it|rm)?|math(?:bf|rm)|mbox|boxed|fbox) ?\{([^{}]*)\}", r"\1"),
        (r"\^ ?\{?\\circ\}?|°", ""),
        (r"\\%", "%"),
        # Python's power, as against Markdown's bold.
        (
            r"(?:(?<=[0-9)])|(?<=(?<![A-Za-z])(?<!\*\*)[A-Za-z])|(?<=\bpi))"
            r"(?:\*\*| \*\* )(?=-?[0-9]|\((?![A-Za-z]{3,} )|-?[a-z]\b)",
            "^",
        ),
        (r"(?<![0-9a-z)])\*\*|\*\*(?![0-9(])|__|`|\\?\$|[€£¥]|(?<!\\)\\[()\[\]]", ""),
        (r"\s+", " "),
        (r"^( ?-?[1-9][0-9]{0,2}) ([0-9]{3})(?=(?:\.[0-9]*)? ?$)", r"\1,\2"),
    )
]
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?P<top>{DECIMAL}(?:[eE][-+]?[0-9]{{1,2}})?)(?: ?/ ?(?P<low>{DECIMAL}))?"
    rf"|(?:(?P<whole>[0-9]+) ?)?\\frac\{{(?P<over>-?[0-9]+)\}}\{{(?P<under>[0-9]+)\}}"
    rf"|(?P<units>[0-9]+) (?P<part>[0-9]+)/(?P<of>[0-9]+))"
    rf"(?: ?(?P<scale>{'|'.join(_MULTIPLES)})(?![a-z]))?(?P<percent> ?%| per ?cent\b)?"
)
_REPEATING = re.compile(r"(-?)([0-9]*)\.([0-9]*)(?:\\(?:overline|bar|dot) ?\{?|\()([0-9]+)[})]?")
_TRAILING_OFF = re.compile(r"(\.[0-9]{0,6}?)([0-9]{1,6}?)\2{2,20} ?(?:\.\.\.|…|\\[lc]?dots)")
_UNIT = re.compile(
    rf"(?! ?{CHANGES_A_NUMBER})"
    r"(?: (?!(?:and|but|not)\b)[^\W\d_]{3,}| [mgshLNJWV](?! [a-z]\b)| (?:sq|cu)\.?"
    r"| ?(?:[cdmkn]m|[mk]g|m[lLVAi]|[mn]s|k[JWNV]|Hz|Pa|eV|ft|yd|in|lbs?|oz|hrs?|mins?|mph|st|nd|rd|th)"
    # Other scripts have short words, and Chinese has no spaces.
    r"| ?(?![万亿千百十半多余月负]|分之|.[半多]|.?以[上下])[^\W\d_\x00-\u03ff\u2070-\u218f]+)"
    r"\b(?:(?!\b(?:or|nor|not)\b)[^\W\d_]|[ /]|\^\{?-?[123]\}?)*"
)
_END_OF_MATHS = re.compile(r"(?:(?<=[0-9})π²³])|(?<=\\pi)|(?<=\bpi)) (?=[^\W\d_])")
_WORD = re.compile(
    r"(?<![\\A-Za-z])(?:[^\W\d_π²³¹⁰-⁹ⁿ¼-¾⅐-⅞]{3,}|(?i:is|it|so|of|to|be|we|am|pm)\b)"
)
_NO_WORD = re.compile(rf"{FUNCTION}|inf|[pb]?matrix")


def unmarked(text: str) -> str:
    """Text on one line, without Markdown and maths delimiters, and with the digits 0 to 9 only."""
    if not _MARKUP.search(text):
        return text
    text = re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.digit(digit[0])), text)
    text = re.sub(r"[Ａ-Ｚａ-ｚ]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def bare(answer: str) -> str:
    """An answer without its markup, its quotation marks and its full stop."""
    if len(answer) > LONGEST_ANSWER:
        return answer.strip()
    text = re.sub(r"^[ *]*#+ | #+[ *]*$", "", unmarked(answer))
    text = _TRAILING_OFF.sub(r"\1\\overline{\2}", text)
    return text.lstrip(' *"“').rstrip(' *."”;:。')


def in_digits(text: str) -> str:
    """`two hundred and thirty two cats` as `232 cats`."""
    return _SPELLED.sub(lambda match: _summed(match[0]) if match["number"] else match[0], text)


def _summed(spelled: str) -> str:
    total = 0
    group = 0
    for word in re.split("[ -]", spelled.lower()):
        if word in _SCALES:
            total += group * _SCALES[word]
            group = 0
        elif word == "hundred":
            group *= 100
        else:
            group += NUMBER_WORDS.get(word, 0)
    return str(total + group)


@lru_cache(maxsize=50_000)
def canonical(text: str) -> str | None:
    """One spelling for all ways to write a bare number: `19`, `0.5`, `2/3`."""
    value = number(text)
    if value is None:
        return None
    if value.denominator == 1 or 10**12 % value.denominator:
        return str(value)
    return f"{Decimal(value.numerator) / value.denominator:f}"


def number(text: str) -> Fraction | None:
    """The exact value of a bare plain number or fraction. A percentage counts as its figure."""
    if len(text) > LONGEST_ANSWER:
        return None
    if not (match := _NUMBER.fullmatch(text)):
        return _repeating(text)
    top = Fraction((match["top"] or match["over"] or match["part"]).replace(",", ""))
    low = Fraction((match["low"] or match["under"] or match["of"] or "1").replace(",", ""))
    if not low:
        return None
    value = (int(match["whole"] or match["units"] or 0) + top / low) * _MULTIPLES.get(
        match["scale"], 1
    )
    return -value if match["sign"] == "-" else value


def _repeating(text: str) -> Fraction | None:
    if not (match := _REPEATING.fullmatch(text)):
        return None
    sign, whole, fixed, period = match.groups()
    tail = Fraction(int(period), (10 ** len(period) - 1) * 10 ** len(fixed))
    value = Fraction(f"0{whole}.{fixed}0") + tail
    return -value if sign else value


def without_unit(text: str) -> str:
    """`7 cousins` as `7`, and `4\\pi cm` as `4\\pi`. Any other text stays as it is."""
    if len(text) > LONGEST_ANSWER:
        return text
    match = _NUMBER.match(text)
    if match and _UNIT.fullmatch(text, match.end()):
        return match[0]
    for gap in _END_OF_MATHS.finditer(text):
        maths = text[: gap.start()]
        # Where there are variables, a lone letter is one more.
        is_variable = len(text) == gap.end() + 1 and re.search(r"(?<![\\a-z])[a-z]", maths)
        is_maths = re.match(r"[-0-9(\\√π]|pi\b|sqrt", maths) and not has_words(maths)
        if is_maths and not is_variable and _UNIT.fullmatch(text, gap.start()):
            return maths
    return text


def tidy(answer: str) -> str:
    """A found answer as it is shown: `**019.0**` as `19`."""
    text = without_unit(bare(answer))
    if re.fullmatch(r"-?[1-9][0-9]{0,2}(?: [0-9]{3})+", text):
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
    """The letters of a bare `B, D`, `(B) and (D)` or `BD`, if each is there once."""
    if not re.fullmatch(
        r"\(?[A-J]\)?(?:(?:[,;、] ?| |,? (?:and|&) )\(?[A-J]\)?)+|(?=..)A?B?C?D?E?", text
    ):
        return None
    letters = re.findall(r"[A-J]", text)
    return ", ".join(letters) if len(set(letters)) == len(letters) else None


def has_words(text: str) -> bool:
    """Whether bare text holds prose, and not only mathematics."""
    return not all(map(_NO_WORD.fullmatch, _WORD.findall(text)))
