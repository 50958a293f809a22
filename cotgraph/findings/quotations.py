"""Quoting what an idea's passages share, and checking it against them by the local judge.

The choice never looks at how a rollout ends, so it costs a test of the idea nothing.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cotgraph.data.arrays import Bools, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.embeddings.entailment import entails
from cotgraph.findings.clauses import clauses, is_plan
from cotgraph.findings.passages import sentence
from cotgraph.ingest.language import Prompts, parse, values
from cotgraph.ingest.language.content import content_words, has_formula
from cotgraph.text import plain_text

_LEAST_AGREEMENT = 0.7
_MOST_READ = 200
_CANDIDATES = 8
_SCORED = 24
_ROUNDS = ((6, 3), (16, 1))
"""How many passages have been put to the candidates by the end of a round, and how many stay."""
_HOPELESS = 0.4
_HANDICAP = 0.025
_WORD_COSTS = (0.55, 0.7, 0.4)
"""A word counts for a candidate if more than this share of the passages hold it. Each cost ranks
the candidates once, as no one cost suits both ideas with many synonyms and those with few."""
_RAREST = 0.15
_CORE = 0.8
"""A candidate has no word or result of fewer passages, and half of the words of more."""
_FEWEST_WORDS = 3
_LEAST_IN_COMMON = 0.3
"""The share of a text's words that a passage must hold. With fewer, the judge's yes is mostly wrong."""
_EACH = re.compile(r"\b(?:each|every|per|apiece|in a|in one)\b", re.IGNORECASE)
_VARIABLE = re.compile(r"(?<![a-z])[a-z](?= ?[-+*/^=)])")
_WORKING = re.compile(r" ?\([^()]*[=\d] [^()]*\d[^()]*\)|\b\d+(?: ?[-+*×x/] ?\d+)+ ?= ?")


class Quotation(NamedTuple):
    text: str
    agreement: float
    """The share of the idea's passages that say it."""


def quote(
    rollouts: Sequence[Rollout],
    steps: Steps,
    marked: RaggedArray,
    typical: str,
    earlier: str | None = None,
) -> Quotation | None:
    """The wording that most of an idea's passages say; None if too few say any.

    Args:
        rollouts: All of the graph's.
        steps: Their steps.
        marked: For each rollout, the steps that say the idea.
        typical: The idea's most typical text, whose result and options a quotation must state.
        earlier: How the idea was quoted before. That stays if it still fits.
    """
    # An order that each rollout has by itself keeps the sample when a few rollouts come or go.
    ordinals = sorted(
        np.flatnonzero(marked.lengths).tolist(), key=lambda at: zlib.crc32(at.to_bytes(4))
    )
    sentences = [sentence(rollouts, steps, at, marked[at][0]) for at in ordinals[:_MOST_READ]]
    passages = [plain_text(each) for each in sentences]
    # The passages that choose a wording flatter it, so it is scored on others as far as there are any.
    scoring = passages[: _ROUNDS[-1][0] + _SCORED][-_SCORED:]
    if earlier and earlier in clauses(earlier) and (kept := _scored(earlier, scoring)):
        return kept
    prompts = Prompts.of(rollout.prompt for rollout in rollouts)
    best = _best(_candidates(sentences, typical, prompts), passages)
    return None if best is None else _scored(best, scoring)


def _candidates(sentences: list[str], typical: str, prompts: Prompts) -> list[str]:
    """The clauses with most of the words that the sentences share, and fewest others."""
    shared = _Shared([plain_text(each) for each in sentences])
    wordings: dict[frozenset[str], str] = {}
    for text in sorted({each for own in sentences for each in clauses(own)}, key=_plainest_first):
        if shared.allows(text) and _keeps_the_point(text, typical, prompts):
            wordings.setdefault(_words(text), text)
    totals = np.array([sum(map(shared.share, own)) for own in wordings])
    sizes = np.array([len(own) for own in wordings])
    rankings = [np.argsort(cost * sizes - totals, kind="stable") for cost in _WORD_COSTS]
    in_turns = dict.fromkeys(np.column_stack(rankings).ravel().tolist())
    texts = list(wordings.values())
    return [texts[at] for at in in_turns][:_CANDIDATES]


class _Shared:
    """How many of an idea's passages hold each word, and state each result."""

    def __init__(self, passages: list[str]) -> None:
        self._size = len(passages)
        self._holding: Counter[object] = Counter()
        for each in passages:
            self._holding.update({*_words(each), *parse(each).results})
        words = {word for each in passages for word in _words(each) if not word[0].isdigit()}
        self._core = {word for word in words if self.share(word) >= _CORE}

    def share(self, word_or_result: object) -> float:
        return self._holding[word_or_result] / self._size

    def allows(self, text: str) -> bool:
        words = _words(text)
        results = parse(text).results
        if min(map(self.share, [*words, *results]), default=0) < _RAREST:
            return False
        if results and self.share("each") > 0.5 and "each" not in words:
            return False  # The count would be of something else.
        return 2 * len(self._core & words) >= len(self._core)


def _keeps_the_point(text: str, typical: str, prompts: Prompts) -> bool:
    """A wording can fit every passage by saying nothing, as "There is 1 child" does."""
    if _substance(text) < min(_FEWEST_WORDS, _substance(typical)):
        return False
    if prompts.restated_by(text) and not prompts.restated_by(typical):
        return False
    if is_plan(text):  # Every rollout sets out to find what the prompt asks for.
        asked = {word for pair in prompts.word_pairs for word in pair}
        if _words(text) <= asked | _words("each total number"):
            return False
    has_no_word = all(word[0].isdigit() for word in _words(text))
    if has_no_word and _variables(text) - set("".join(prompts.expressions).casefold()):
        return False  # "x = 6 - 3" does not say what x is.
    meaning = parse(typical)
    stated = {each.value for each in meaning.results[-1:] if each not in prompts.quantities}
    return stated | set(meaning.options) <= parse(text).named


def _substance(text: str) -> int:
    """How many content words it has, with all of its numbers as one."""
    return len({"0" if word[0].isdigit() else word for word in _words(text)})


def _plainest_first(text: str) -> tuple[bool, int, str]:
    return not text.endswith("."), len(text), text


def _best(candidates: list[str], passages: list[str]) -> str | None:
    """Of candidates that fit about equally, the first has most of what the passages share."""
    handicaps = dict(zip(candidates, _HANDICAP * np.arange(len(candidates)), strict=True))
    for count, staying in _ROUNDS:
        if not candidates:
            break
        said = _say(passages[:count], candidates)
        shares = (
            said.mean(axis=1) + (said | _reword(passages[:count], candidates)).mean(axis=1)
        ) / 2
        order = np.argsort([handicaps[each] for each in candidates] - shares, kind="stable")
        candidates = [candidates[at] for at in order[:staying] if shares[at] >= _HOPELESS]
    return candidates[0] if candidates else None


def _scored(text: str, passages: list[str]) -> Quotation | None:
    agreement = float((_say(passages, [text]) | _reword(passages, [text])).mean())
    return Quotation(text, agreement) if agreement >= _LEAST_AGREEMENT else None


def _reword(passages: list[str], texts: list[str]) -> Bools:
    """As `_say`, for passages that say a text with one other word."""
    return np.array([[_differs_in_a_word(each, text) for each in passages] for text in texts])


def _differs_in_a_word(passage: str, text: str) -> bool:
    """The judge knows few synonyms. To it, "2 sisters have 1 child" is not "2 aunts have 1 child".

    The passages of an idea take no opposite sides, so where the result with its unit and all other
    numbers and words agree, one word may differ.
    """
    results = parse(text).results
    if not results or results[-1] not in parse(passage).results or _ruled_out(passage, text):
        return False
    return (
        len(_words(text)) > _FEWEST_WORDS and len(_words(text) - _words(passage) - {"total"}) <= 1
    )


def _say(passages: list[str], texts: list[str]) -> Bools:
    """A row for each text and a column for each passage: whether that passage says it."""
    pairs = [(passage, text) for text in texts for passage in passages]
    possible = [pair for pair in dict.fromkeys(pairs) if not _ruled_out(*pair)]
    said = {pair for pair in possible if _has_its_words(*pair)}
    if asked := [pair for pair in possible if pair not in said]:
        verdicts = entails([_for_judge(*pair) for pair in asked])
        said.update(pair for pair, verdict in zip(asked, verdicts, strict=True) if verdict)
    return np.array([pair in said for pair in pairs], bool).reshape(len(texts), len(passages))


def _ruled_out(passage: str, text: str) -> bool:
    """The judge hardly sees a number, an option or "each", so a passage must have the text's."""
    own = _words(passage)
    wanted = _words(text)
    required = {word for word in wanted if word[0].isdigit()}
    if not has_formula(text):  # "The 2 aunts have 1 child" is said without the 2.
        required &= {result.value for result in parse(text).results[-1:]}
        required |= wanted & {"each"}
    # To the judge, any plan entails any other.
    least = 1 if is_plan(text) else _LEAST_IN_COMMON
    return bool(
        required - own
        or (has_formula(text) and _variables(text) - _variables(passage))
        or set(parse(text).options) - set(parse(passage).options)
        or len(wanted & own) < least * len(wanted)
    )


def _variables(text: str) -> set[str]:
    return set(_VARIABLE.findall(text.casefold()))


def _has_its_words(passage: str, text: str) -> bool:
    """Some clause of the passage has a text's stance, results and words, which takes no judge."""
    meaning = parse(text)
    for part in [passage, *clauses(passage)]:
        said = parse(part)
        if (said.denies, said.mood) != (meaning.denies, meaning.mood) or meaning.named - said.named:
            continue
        # The order of words tells who does what to whom, but not in a sum.
        if _words(text) <= _words(part) and (has_formula(text) or _in_order(text, part)):
            return True
    return False


def _in_order(text: str, passage: str) -> bool:
    remaining = iter(content_words(values.in_digits(passage)))
    return all(word in remaining for word in content_words(values.in_digits(text)))


def _for_judge(passage: str, text: str) -> tuple[str, str]:
    """Sums confuse the judge, so it reads "have 5 - 3 = 2 children" as "have 2 children"."""
    if not has_formula(text):
        passage = _WORKING.sub("", passage)
    return values.in_digits(passage), values.in_digits(text)


@lru_cache(maxsize=10_000)
def _words(text: str) -> frozenset[str]:
    """Its content words, and "each", on which the sense of a count hangs."""
    words = frozenset(content_words(values.in_digits(text)))
    return words | {"each"} if _EACH.search(text) else words
