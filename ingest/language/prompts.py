"""What the prompts of a problem give and ask, against which a step is read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from cotgraph.ingest.language.content import content_words, stem, tokens
from cotgraph.ingest.language.expressions import expressions
from cotgraph.ingest.language.meaning import parse
from cotgraph.ingest.language.quantities import Quantity
from cotgraph.ingest.language.statements import Answer

_QUESTION = re.compile(r"\bhow (?:many|much) (\w+)[^.?!]{0,200}\?", re.IGNORECASE)
_TOTAL = frozenset(map(stem, ["total", "number", "count", "amount", "sum", "add", "overall"]))
_SHARES = frozenset(["each", "per", "every", "least", "most", "from", "more", "fewer"])
_MOST_PROMPTS = 50


@dataclass(frozen=True)
class Prompts:
    word_pairs: frozenset[tuple[str, str]]
    quantities: frozenset[Quantity]
    expressions: frozenset[str]
    question: str
    """The last "how many" or "how much" question, if there is one."""

    @classmethod
    def of(cls, prompts: Iterable[str | None]) -> "Prompts":
        texts = sorted({prompt for prompt in prompts if prompt})[:_MOST_PROMPTS]
        lines = [line for text in texts for line in re.split(r"(?<=[.?!]) |\n", text)]
        questions = [match[0] for text in texts[:1] for match in _QUESTION.finditer(text)]
        return cls(
            frozenset(pair for line in lines for pair in pairwise(content_words(line))),
            frozenset(each for line in lines for each in parse(line[:2000]).results),
            frozenset(each for line in lines for each in expressions(line)),
            questions[-1] if questions else "",
        )

    def restated_by(self, text: str) -> bool:
        pairs = list(pairwise(content_words(text)))
        return bool(pairs) and sum(pair in self.word_pairs for pair in pairs) >= 0.75 * len(pairs)

    def answer_in(self, text: str) -> Answer | None:
        """The answer that a step speaks of: as "the answer", or in the words of the question.

        To "How many flowers does she use?", "So she uses 21 flowers." states one, and
        "Each bouquet has 7 flowers." does not.
        """
        meaning = parse(text)
        if meaning.answer or not (self.question and meaning.results):
            return meaning.answer
        if meaning.mood != "asserts" or meaning.denies:
            return None
        asked, said = set(content_words(self.question)), set(content_words(text))
        noun, last = stem(tokens(self.question)[2]), meaning.results[-1]
        others = {word for word in said - asked - _TOTAL if not word[0].isdigit()}
        echoes = len(said & asked) >= 0.66 * len(asked) or stem("total") in said
        whole = _SHARES.isdisjoint(set(tokens(text)) - set(tokens(self.question)))
        counted = noun in said and stem(last.unit or noun) == noun
        alone = len(meaning.results) == 1
        stated = echoes and whole and counted and alone and not others
        return Answer(last.value, "asserts") if stated else None


def same_problem(first: str, second: str) -> bool:
    """Whether two prompts pose one problem, though one may add a hint or give other instructions."""
    short, long = (_sentences(each) for each in sorted((first, second), key=len))
    words = iter(word for sentence in long for word in sentence)
    if all(word in words for sentence in short for word in sentence):
        return _core(short) <= set(long)
    shared = sum(len(sentence) for sentence in short if sentence in long)
    core = _core(short)
    return bool(core) and core <= set(long) and 2 * shared >= sum(map(len, short))


def _sentences(prompt: str) -> list[tuple[str, ...]]:
    found = (
        re.findall(r"\w+|[?+*/=<>^-]", each)
        for each in re.split(r"(?<=[.?!:])\s|\n", prompt.casefold())
    )
    return [tuple(each) for each in found if each]


def _core(sentences: list[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """The sentences that ask or give a number."""
    return {each for each in sentences if any(word == "?" or word[0].isdigit() for word in each)}


def poses_problem(prompt: str) -> bool:
    """Whether a prompt asks a question or gives a number."""
    return bool(_core(_sentences(prompt)))
