"""The words of a step that say something about the problem, as against talk about the talking."""

import re
from functools import lru_cache

import regex

from cotgraph.ingest.language.words import FUNCTION_WORDS

_TOKEN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|(?<![\\\p{L}])\p{L}++|\d+(?:\.\d+)?")
_ENDING = re.compile(r"(?<=...)(?:ies|ing|ed|es|(?<!s)s|ly|e|y)$")
_FORMULA = re.compile(r"[\w)}] ?(?:[=+*×÷^<>≤≥]|\\(?:times|cdot)) ?[-\w({\\]|[\d)] ?[-−/] ?[\d(]")
_TALK = """
    s t d m ll re ve don doesn isn didn let lets okay ok alright hmm wait well yes yeah right good
    sure actually really quite very much bit little like kind sort way thing something anything
    think thought see look go going get got come take make try want need seem know recall remember
    consider reconsider say said tell mention state give given provide present show write note ask
    mean answer question problem solution solve result final finally conclusion conclude summary
    summarize explanation explain reason reasoning step first second third next last start begin
    continue proceed break down up back out through off work approach method plan information detail
    careful carefully check double recheck verify verification confirm review ensure correct
    mistake error find determine figure identify analyze analysis understand calculate calculation
    compute computation evaluate simplify substitute plug use apply get obtain follow following
    above below earlier previous user response format form output option choice clear clarify
    possible possibly probably likely alternatively another other different same sense true case
    point part process path logic based according please simple simply straightforward value
    expression equation known done tackle confuse confused one boxed text
"""


def stem(word: str) -> str:
    return _ENDING.sub("", word)


_EMPTY = frozenset(map(stem, [*FUNCTION_WORDS, *_TALK.split()]))


def tokens(text: str) -> list[str]:
    """Words and numbers in lower case, without a list marker or LaTeX commands."""
    return _TOKEN.findall(re.sub(r"^[\s#*>•-]*(?:\d{1,2}[.)] )?", "", text[:1000]).casefold())


def content_words(text: str) -> list[str]:
    """The stems of the words and numbers that are neither function words nor talk about the work."""
    return list(filter(None, map(_content, tokens(text))))


@lru_cache(maxsize=100_000)
def _content(token: str) -> str | None:
    lone_letter = len(token) == 1 and token.isascii() and token.isalpha()
    return None if lone_letter or stem(token) in _EMPTY else stem(token)


def has_formula(text: str) -> bool:
    return bool(_FORMULA.search(text))


def has_content(text: str) -> bool:
    """False for a step such as "Provide explanation." or "Let's think this through."."""
    return len(set(content_words(text))) >= 2 or has_formula(text)
