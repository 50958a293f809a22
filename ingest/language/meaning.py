"""What a step says. Embeddings hardly see a changed number or a "not", so these are read by rule."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

import regex

from cotgraph.ingest.language import phrases, quantities, statements, values, words
from cotgraph.ingest.language.opposites import sides_taken
from cotgraph.ingest.language.quantities import Fact, Quantity
from cotgraph.ingest.language.statements import Answer
from cotgraph.ingest.language.subjects import subject_of

Claim: TypeAlias = frozenset[Fact]
"""(slot, value) facts, such as ("result", "7"). `clash` compares two claims."""
Mood: TypeAlias = Literal["asserts", "supposes", "asks"]

_LIST_MARK = re.compile(
    r"[\s#>*•_-]{0,12}+(?:\d{1,3}[.)](?= )|(?i:step) \d{1,3}\b(?! [a-z]))|\s*[*•-] "
)
_LONE_CAPITAL = re.compile(r"[A-Z](?<!\w.)\b")
_OPTION = regex.compile(
    # "A" is also an article, "I" a pronoun, and the letters of "U.S." and "N + 1" are no options.
    r"(?<![\w'’/\\.^-]|[+*] )(?:[B-HJ-Z]|(?<=\w |\()A|A(?! (?!is\b|and\b|or\b|was\b|\w+s\b)\p{Ll})"
    r"|(?<=\()I(?=\))|(?<=(?i:option|choice) )I(?! \p{Ll})|I(?= is\b)|(?<=\b(?:is|be|with):? )I(?=[.,]|$))"
    r"(?![\w/-]| ?[+*=^]|\.\p{Lu})"
)
_CLAUSE_END = re.compile(r"[,;:.?!] |[()](?=\w\w)|\b(?:but|and|while|whereas|because|since|so)\b")
_CONTRAST = regex.compile(
    r"not (?<=(?:[,(] ?|\b(?:and|but) )not )(?:-?\d[\d.]*+|\(?[A-Z]\b\)?)(?! \p{L})"
)
_QUESTION = re.compile(r"[?？][\"”')*]*$")


class Meaning(NamedTuple):
    results: tuple[Quantity, ...]
    """The numbers that the step states, in order. In "3 * 2 = 6 tulips", 3 and 2 are none."""
    options: tuple[str, ...]
    """The capital letters that it names as options, in order."""
    denies: bool
    """Whether some clause is negative. "Not wrong" is not."""
    mood: Mood
    answer: Answer | None
    """The last answer that it speaks of as its own, as `answer_value` spells it. "The professor's
    answer is B" has none."""
    claim: Claim
    """All of that and more, as facts that tell whether two steps can mean the same."""

    @property
    def named(self) -> frozenset[str]:
        """The values of its results, and its options."""
        return frozenset([*(result.value for result in self.results), *self.options])


@lru_cache(maxsize=250_000)
def parse(text: str) -> Meaning:
    """Read a step. The result is cached, so every stage may ask again. The word rules are English."""
    mark = _LIST_MARK.match(text)
    plain = values.unmarked(text[mark.end() :] if mark else text).strip()
    answer = _answer(text)
    said = set(words.WORD.findall(plain.lower()))
    if not said.isdisjoint(values.NUMBER_WORDS):
        plain = values.in_digits(plain)
    if "not" in said:
        plain = _CONTRAST.sub("", plain)
    plain = quantities.without_glosses(plain)
    results, labels, facts = quantities.read(plain)
    options = list(_OPTION.finditer(plain)) if _LONE_CAPITAL.search(plain) else []
    negative = list(_negative_clauses(plain)) if words.may_deny(said) else []
    for at, slot, name in [*labels, *((each.start(), "option", each[0]) for each in options)]:
        facts += [(slot, name), (f"{slot} {name}", str(any(at in each for each in negative)))]
    if answer:
        facts.append(("answer", answer.value))
    mood = _mood(plain, said)
    facts += [("denies", str(bool(negative))), ("mood", mood), *sides_taken(plain, said)]
    facts += subject_of(plain)
    letters = tuple(dict.fromkeys(each[0] for each in options))
    return _shared(Meaning(results, letters, bool(negative), mood, answer, frozenset(facts)))


def stated_answer(text: str) -> Answer | None:
    """The last answer that a step speaks of as its own, as written. Far cheaper than `parse`."""
    for statement in statements.last_first(text):
        if value := phrases.evident_value(statement.text, declared=statement.kind != "sentence"):
            return Answer(value, statement.stance)
    return None


def answer_value(answer: str) -> str:
    """An answer as `parse` spells values: `**0.50**` is `0.5`, `(b)` is `B`, `Paris` is `paris`."""
    text = values.tidy(answer)
    return values.choice(text) or values.canonical(text) or text.casefold()


def clash(a: Claim, b: Claim) -> bool:
    """Whether two claims fill one slot in ways of which neither contains the other.

    The results {7} clash with {10}, and not with {7, 10}.
    """
    return not {slot for slot, _ in a - b}.isdisjoint(slot for slot, _ in b - a)


@lru_cache(maxsize=50_000)
def _shared(meaning: Meaning) -> Meaning:
    """One object for the many texts that parse alike, which keeps the cache of texts small."""
    return meaning


def _answer(text: str) -> Answer | None:
    answer = stated_answer(text)
    return answer and answer._replace(value=answer_value(answer.value))


def _negative_clauses(text: str) -> Iterator[range]:
    start = 0
    for end in [*(mark.end() for mark in _CLAUSE_END.finditer(text)), len(text)]:
        if words.denies(text[start:end]):
            yield range(start, end)
        start = end


def _mood(text: str, said: set[str]) -> Mood:
    if _QUESTION.search(text[-8:]):
        return "asks"
    if said.isdisjoint(words.SUPPOSING_WORDS):
        return "asserts"
    # What follows "because" is a reason for the statement, and leaves it an assertion.
    found = words.SUPPOSITION.search(text.partition(" because ")[0])
    if not found:
        return "asserts"
    return "asks" if found["question"] else "supposes"
