"""Numbers in Chinese characters, which Japanese shares."""

import re

_DIGITS = {sign: value for value, sign in enumerate("零一二三四五六七八九")} | {"两": 2}
_PLACES = {"十": 10, "百": 100, "千": 1000}
_GROUPS = {"万": 10**4, "亿": 10**8}
_DIGIT = "[一二两三四五六七八九]"
_GROUP = (
    rf"(?=[一二两三四五六七八九十])(?:{_DIGIT}千)?(?:零?{_DIGIT}百)?(?:零?{_DIGIT}?十)?"
    # Speech drops the last place: 一百五 is 150. Such a number is not read.
    rf"(?:零?(?<![百千万亿]){_DIGIT})?"
)
_COUNTER = "[个個只人本元岁歳天次种件张条名位米]"
# The same characters stand in words, such as 一定 and 统一, so what is beside them must fit.
_NUMERAL = re.compile(
    rf"(?:^|(?<=[负是为有共或 ])|(?<=分之))(?:(?:{_GROUP}亿零?)?(?:{_GROUP}万零?)?(?:{_GROUP})?|零)"
    rf"(?<=[零一二两三四五六七八九十百千万亿])(?=$|[。,.或]|分之|です|{_COUNTER})"
)


def in_digits(text: str) -> str:
    """`一百零五个` as `105个`."""
    if text.isascii():
        return text
    return _NUMERAL.sub(lambda numeral: str(_value(numeral[0])) if numeral[0] else "", text)


def _value(numeral: str) -> int:
    total = 0
    group = 0
    digit = 0
    for sign in numeral:
        if sign in _DIGITS:
            digit = _DIGITS[sign]
            continue
        if sign in _PLACES:
            group += (digit or 1) * _PLACES[sign]
        else:
            total += (group + digit) * _GROUPS[sign]
            group = 0
        digit = 0
    return total + group + digit
