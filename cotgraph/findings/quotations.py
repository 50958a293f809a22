"""Quoting what an idea's passages share, and checking it against them by the local judge.

The choice never looks at how a rollout ends, so it costs a test of the idea nothing.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cotgraph.data.arrays import Bools, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.embeddings.entailment import entails
from cotgraph.findings.clauses import clauses
from cotgraph.findings.passages import sentence
from cotgraph.ingest.language import Prompts, parse
from cotgraph.ingest.language.content import content_words
from cotgraph.text import plain_text

LEAST_AGREEMENT = 0.7
_MOST_READ, _CANDIDATES = 200, 8
_ROUNDS = ((6, 3), (16, 1))
"""How many passages have been put to the candidates by the end of a round, and how many stay."""
_SCORED = 24
_HOPELESS = 0.5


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
        typical: The idea's most typical text, whose results and options a quotation must state.
        earlier: How the idea was quoted before. That stays if it still fits.
    """
    # An order that each rollout has by itself keeps the sample when a few rollouts come or go.
    ordinals = sorted(
        np.flatnonzero(marked.lengths).tolist(), key=lambda at: zlib.crc32(at.to_bytes(4))
    )
    passages = [sentence(rollouts, steps, at, marked[at][0]) for at in ordinals[:_MOST_READ]]
    if earlier and (kept := _scored(earlier, passages[:_SCORED])):
        return kept
    prompts = Prompts.of(rollout.prompt for rollout in rollouts)
    best = _best(_candidates(passages, typical, prompts), passages)
    if best is None:
        return None
    # The passages that chose it flatter it, so it is scored on others as far as there are any.
    return _scored(best, passages[: _ROUNDS[-1][0] + _SCORED][-_SCORED:])


def _candidates(passages: list[str], typical: str, prompts: Prompts) -> list[str]:
    """The clauses whose words the passages share most."""
    words = [set(content_words(each)) for each in passages]
    holding = Counter(word for own in words for word in own)
    meaning = parse(typical)
    stated = {each.value for each in meaning.results if each not in prompts.quantities}
    stated |= set(meaning.options)
    scores: dict[frozenset[str], tuple[float, str]] = {}
    for text in dict.fromkeys(clause for each in passages for clause in clauses(each)):
        if not stated <= parse(text).named:
            continue
        own = frozenset(content_words(text))
        score = sum(holding[word] / len(passages) - 0.6 for word in own) - len(text) / 500
        scores[own] = max(scores.get(own, (score, text)), (score, text))
    return [text for _, text in sorted(scores.values(), reverse=True)[:_CANDIDATES]]


def _best(candidates: list[str], passages: list[str]) -> str | None:
    for count, staying in _ROUNDS:
        if not candidates:
            break
        shares = _say(passages[:count], candidates).mean(axis=1)
        order = np.argsort(-shares, kind="stable")[:staying]
        candidates = [candidates[at] for at in order if shares[at] >= _HOPELESS]
    return candidates[0] if candidates else None


def _scored(text: str, passages: list[str]) -> Quotation | None:
    agreement = float(_say(passages, [text]).mean())
    return Quotation(text, agreement) if agreement >= LEAST_AGREEMENT else None


def _say(passages: list[str], texts: list[str]) -> Bools:
    """A row for each text and a column for each passage: whether that passage says it."""
    plain = [plain_text(each) for each in passages]
    pairs = [(passage, text) for text in texts for passage in plain]
    verdicts = {pair: True for pair in pairs if _holds(*pair)}
    asked = [pair for pair in dict.fromkeys(pairs) if pair not in verdicts]
    if asked:
        verdicts.update(zip(asked, entails(asked), strict=True))
    return np.array([verdicts[pair] for pair in pairs]).reshape(len(texts), len(passages))


def _holds(passage: str, text: str) -> bool:
    """The passage asserts these very words, which takes no judge."""
    return _letters(text) in map(_letters, [passage, *clauses(passage)])


def _letters(text: str) -> str:
    return re.sub(r"\s+|\.$", "", text.casefold())
