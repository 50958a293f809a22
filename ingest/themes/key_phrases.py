"""The phrases of a step that can name a topic. None of them states a value or a verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex

from cotgraph.ingest.language.content import content_words
from cotgraph.ingest.language.values import NUMBER_WORDS
from cotgraph.ingest.language.words import FUNCTION_WORDS, denies
from cotgraph.text import plain_text

ARITHMETIC = "arithmetic"
"""The topic of a step that calculates with numbers alone."""

_LONGEST_READ = 400
_LONGEST_PHRASE = 4
_VARIABLE = r"\d*[a-z]{1,2}(?!\p{L})(?:\^\d)?"
_SUM = rf"{_VARIABLE}(?: ?[+*/] ?{_VARIABLE}){{1,2}}"
_TOKEN = regex.compile(
    r"(?i:\b(?:option|choice|scenario|case|statement) )(?:[A-J]|\d)\b"
    rf"|(?<![\w^]|[-+*/] ?)(?:\({_SUM}\)\^\d|{_SUM})(?![\w^(]| ?[-+*/])"
    r"|\p{Han}{1,2}|(?<![\\\w])\p{L}[\p{L}\p{M}]*+(?:['-]\p{L}+)*+(?!\w)|\d+|\S"
)
_FORMULA = regex.compile(r"\w ?[+*/] ?\w")
_CALCULATES = regex.compile(r"[\d)] ?[-+*/×÷·^] ?\(?\d.*=")
_VERDICT = regex.compile(r"correct(?:ly)?|right|true|valid|best|acceptable|fine|okay|ok|yes|good")
_CONTRACTION = regex.compile(r"(?:let|it|that|there|he|she|what|here)'s|.*'(?:ll|re|ve|d|m|t)")
_LINKS = frozenset(["of", "a", "an", "the", "in", "and", "per", "by", "each"])
_NO_TOPIC = FUNCTION_WORDS | {"many", "much", "more", "other", "need", "want", "step"}


def phrases_in(text: str) -> list[str]:
    """Short formulas, and runs of up to four words that open and close on a word of a topic."""
    words = [_spelled(token) for token in _tokens(text)]
    phrases = [phrase for start in range(len(words)) for phrase in _phrases_from(words, start)]
    if _CALCULATES.search(text, endpos=_LONGEST_READ):
        phrases.append(ARITHMETIC)
    return phrases


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """The commonest capitals of each word, where it does not open a step."""
    counts = Counter(word for text in texts for word in _tokens(text)[1:] if len(word) > 1)
    return {word.casefold(): word for word, _ in reversed(counts.most_common())}


def is_talk(phrase: str) -> bool:
    """Whether a phrase is only about the work, as "break down" and "double-check" are."""
    return not content_words(phrase) and not regex.search(r"[+*/]| [A-J]\b", phrase)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(plain_text(text[:_LONGEST_READ]).replace("’", "'"))


@lru_cache(maxsize=100_000)
def _spelled(token: str) -> str:
    """One spelling for "Option B" and "option B", and for "a + b" and "a+b"."""
    if _FORMULA.search(token):
        return token.replace(" ", "")
    word, space, label = token.partition(" ")
    return word.casefold() + space + label


def _phrases_from(words: list[str], start: int) -> Iterator[str]:
    if not _names_topic(words[start]):
        if _FORMULA.search(words[start]):
            yield words[start]
        return
    for end, word in enumerate(words[start : start + _LONGEST_PHRASE], start + 1):
        if not _names_topic(word) and word not in _LINKS:
            return
        if word not in _LINKS and not word.endswith("'s"):
            yield " ".join(words[start:end])


@lru_cache(maxsize=100_000)
def _names_topic(word: str) -> bool:
    if len(word) == 1 or word.isdigit() or word in NUMBER_WORDS or word in _NO_TOPIC:
        return False
    if _FORMULA.search(word) or (word.isascii() and len(word) == 2):
        return False
    return not (denies(word) or _VERDICT.fullmatch(word) or _CONTRACTION.fullmatch(word))
