"""The one tokeniser, and the matcher that every count, search and tag of a phrase goes by.

A token is a word, a number, a mark of punctuation, a line break, or one character of a script that
sets no spaces. A text holds a phrase where it has the same tokens in a row. Letter case, spaces, the
shape of quotation marks and the value of a number make no difference.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

import regex

from cotgraph.errors import InputError

Phrase: TypeAlias = tuple[str, ...]
Span: TypeAlias = tuple[int, int]

NUMBER = "0"
LINE_BREAK = "\n"
STOPS = (LINE_BREAK, ". ", "? ", "! ")
"""The tokens that end a sentence. The space tells a full stop from the dot in `conftest.py`."""

# Korean sets spaces, but joins its particles to the word before them.
_SYLLABLES = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_UNSPACED = _SYLLABLES + r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
# No token reaches over a space or looks past one, so text may be cut at spaces first.
_TOKEN = regex.compile(
    rf"""
      (?P<word>[\p{{L}}--[{_UNSPACED}]] [[\p{{L}}\p{{M}}\d]--[{_UNSPACED}]]*+ (?:['’][tT]\b)?)
    | (?P<number>\d++ (?:\.\d++ | (?:,\d{{3}}(?!\d))++ (?:\.\d++)?)?)
    | (?P<stop>[.?!] (?=["'”’)\]*]*+(?!\S)) | [。？！।؟])
    | (?P<line>\n | \\n(?![a-z]))
    | (?<=\p{{L}}) ['’] (?i:s|d|m|ll|re|ve) \b
    | [^\s\p{{Cf}}\p{{M}}] \p{{M}}*+
    """,
    regex.VERBOSE | regex.V1,
)
_PLAIN = str.maketrans("‘’“”−–。।؟", "''\"\"--..?", "\ufe0f")
_IS_WORD = regex.compile(r"[\p{L}\d\p{So}]")
_IS_UNSPACED = regex.compile(f"[{_UNSPACED}]")


def scan(text: str) -> list[tuple[str, int, int]]:
    """Each token of a text, with its start and end."""
    return [(_token(match[0], match.lastgroup), *match.span()) for match in _TOKEN.finditer(text)]


def tokens(text: str) -> Phrase:
    return tuple(token for token, _, _ in scan(text))


def parse(phrase: str) -> Phrase:
    """The tokens of a phrase as a user typed it."""
    found = tokens(phrase.strip())
    if not found:
        raise InputError("The phrase is empty. Give one or more words, such as 'the professor'.")
    return found


def find(phrase: str | Phrase, text: str) -> list[Span]:
    """The start and end of each place at which a text holds a phrase. Places may overlap."""
    wanted = parse(phrase) if isinstance(phrase, str) else phrase
    words = [token for token in wanted if token.isascii() and token.isalpha()]
    found: list[Span] = []
    for start, stretch in _stretches(text, whole=LINE_BREAK in wanted):
        plain = _plain(stretch)
        if not all(word in plain for word in words):
            continue
        scanned = scan(stretch)
        own = tuple(token for token, _, _ in scanned)
        found += [
            (start + scanned[at][1], start + scanned[at + len(wanted) - 1][2])
            for at, token in enumerate(own)
            if token == wanted[0] and own[at : at + len(wanted)] == wanted
        ]
    return found


def is_word(token: str) -> bool:
    """A word, a number, a character or an emoji, as against punctuation and endings like 's."""
    return bool(_IS_WORD.match(token))


def is_unspaced(token: str) -> bool:
    """It is one character of a script without spaces, and so may be only a piece of a word."""
    return bool(_IS_UNSPACED.match(token))


def _stretches(text: str, *, whole: bool) -> Iterator[tuple[int, str]]:
    start = 0
    for line in [text] if whole else text.split("\n"):
        yield start, line
        start += len(line) + 1


@lru_cache(maxsize=200_000)
def _token(written: str, kind: str | None) -> str:
    if kind == "number":
        return NUMBER
    if kind == "line":
        return LINE_BREAK
    return _plain(written) + " " if kind == "stop" else _plain(written)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
