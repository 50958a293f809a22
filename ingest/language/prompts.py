"""What the prompts of a problem give and ask, against which a step is read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from cotgraph.ingest.language.content import content_words, stem, tokens
from cotgraph.ingest.language.expressions import expressions
from cotgraph.ingest.language.meaning import parse
from cotgraph.ingest.language.quantities import Quantity
from cotgraph.ingest.language.statements import Answer
from cotgraph.ingest.language.values import in_digits
from cotgraph.ingest.language.words import FUNCTION_WORDS

_QUESTION = re.compile(r"\bhow (?:many|much) (\w[^.?!]{0,200})\?", re.IGNORECASE)
_TOTAL = frozenset(map(stem, ["total", "number", "count", "amount", "sum", "add", "overall"]))
_SHARES = frozenset(["each", "per", "every", "least", "most", "from", "more", "fewer"])
# In "... the cousins: 1." a list begins, and in "these 2 are cousins" some are picked out.
_NO_COUNT = re.compile(r":[\s*]*(?:1\.[\s*]*$|[-*•] )|\b(?i:these|those|other|remaining) \**\d")
_MOST_PROMPTS = 50


@dataclass(frozen=True)
class Prompts:
    """Each property is worked out when it is first needed: a study has thousands of problems."""

    texts: tuple[str, ...]

    @classmethod
    def of(cls, prompts: Iterable[str | None]) -> "Prompts":
        return cls(tuple(sorted({prompt for prompt in prompts if prompt})[:_MOST_PROMPTS]))

    @cached_property
    def _lines(self) -> set[str]:
        return {line for text in self.texts for line in re.split(r"(?<=[.?!]) |\n", text)}

    @cached_property
    def word_pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pair for line in self._lines for pair in pairwise(content_words(line)))

    @cached_property
    def quantities(self) -> frozenset[Quantity]:
        return frozenset(each for line in self._lines for each in parse(line[:2000]).results)

    @cached_property
    def expressions(self) -> frozenset[str]:
        return frozenset(each for line in self._lines for each in expressions(line))

    @cached_property
    def question(self) -> list[str]:
        """The words after the last "how many" or "how much", if there is such a question."""
        questions = _QUESTION.findall(self.texts[0]) if self.texts else []
        return tokens(questions[-1]) if questions else []

    @cached_property
    def _asked(self) -> set[str]:
        return set(content_words(" ".join(self.question)))

    @cached_property
    def _counted(self) -> set[str]:
        """What the question counts: in "How many red hens are there?", red hens."""
        return set(map(stem, takewhile(lambda word: word not in FUNCTION_WORDS, self.question)))

    def restated_by(self, text: str) -> bool:
        pairs = list(pairwise(content_words(text)))
        return bool(pairs) and sum(pair in self.word_pairs for pair in pairs) >= 0.75 * len(pairs)

    def answer_in(self, text: str) -> Answer | None:
        """The answer that a step speaks of: as "the answer", or in the words of the question."""
        if answer := parse(text).answer:
            return answer
        count = self.count_in(text)
        return count and Answer(count.value, "asserts")

    def count_in(self, text: str) -> Quantity | None:
        """The number that a step gives in the words of the question.

        To "How many flowers does she use?", "So she uses 21 flowers." gives one, and
        "Each bouquet has 7 flowers." does not.
        """
        if not self._counted or not all(word in text.casefold() for word in self._counted):
            return None
        if self.narrowed_by(text) or _NO_COUNT.search(text):
            return None
        said = set(content_words(text))
        if len(said & self._asked) < 0.66 * len(self._asked) and stem("total") not in said:
            return None
        meaning = parse(text)
        if meaning.mood != "asserts" or meaning.denies or len(meaning.results) != 1:
            return None
        (count,) = meaning.results
        return count if count.unit is None or stem(count.unit) in self._counted else None

    def narrowed_by(self, text: str) -> bool:
        """Whether a text brings in something that the question lacks, as "on her mother's side"."""
        others = set(content_words(in_digits(text))) - self._asked - _TOTAL
        shares = _SHARES.intersection(tokens(text)).difference(self.question)
        return bool(shares) or any(not word[0].isdigit() for word in others)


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
