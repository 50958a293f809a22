"""Naming a theme without a language model: by its most typical step, as far as that is true of it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from cotgraph.data.arrays import Floats, Ints, RaggedArray, Spans
from cotgraph.ingest.language import clash, parse, values
from cotgraph.ingest.language.content import content_words, has_content
from cotgraph.text import plain_text, shorten

ANSWER_THEME = "States an answer"
LABEL_LENGTH = 90
_EXAMPLES, _KEYWORDS, _CANDIDATES = 5, 4, 25
_TRUE_OF = 0.75
"""A name holds a value or a verdict only if this share of the theme's rollouts state it there."""

_TERM = regex.compile(r"\p{Han}{1,2}|(?<![\\\p{L}])\p{L}{3,}+|\b[B-H]\b|\d{2,}")
_PLAIN_SENTENCE = regex.compile(r"[\p{Lu}\p{Lo}\d].*[.?!。]", regex.DOTALL)
_VALUE = regex.compile(
    r"(?<![\p{L}^_\d.])\d+(?:[.,]\d+)*|(?<![\w'’])(?:[B-H]|(?<=\w |\()A)(?![\w'’])"
)
_NEXT_WORD = regex.compile(r" (\p{L}{3,})")
_VERDICT = regex.compile(
    r"\b(?:(?:in)?correct|right|wrong|true|false|(?:in)?valid|best|acceptable|fine|okay|ok)\b(?!,)",
    regex.I,
)

Share = Callable[[Callable[[str], bool]], float]
"""The share of a theme's rollouts that have a step in it for whose text a test holds."""


class _Use(NamedTuple):
    """A value as a text uses it. That "5 roses" is common does not make "= 5 flowers" so."""

    value: str
    counted: str
    is_result: bool

    @classmethod
    def of(cls, found: "regex.Match[str]") -> "_Use":
        word = _NEXT_WORD.match(found.string, found.end()) if found[0][0].isdigit() else None
        counted = word[1].casefold().removesuffix("s") if word and _tells(word[1]) else ""
        return cls(found[0], counted, found.string[: found.start()].rstrip().endswith("="))

    def covers(self, other: "_Use") -> bool:
        same = self.value == other.value and self.counted in ("", other.counted)
        return same and self.is_result <= other.is_result


def describe_themes(
    paths: RaggedArray, clusters: pd.DataFrame, labels: Ints, spans: Spans
) -> pd.DataFrame:
    """A row for each theme, with a label, keywords, examples and its size."""
    texts, steps = clusters["text"].tolist(), clusters["steps"].to_numpy(np.float64)
    typical, keywords = _typical(texts, steps, labels)
    typical *= np.log1p(clusters["rollouts"].to_numpy())
    answers = (clusters["role"] == "answer").to_numpy()
    owners, visited = paths.visits()
    rows = []
    for theme in range(labels.max() + 1):
        members = np.flatnonzero(labels == theme)
        best = members[np.argsort(-typical[members], kind="stable")[:_CANDIDATES]]
        inside = labels[visited] == theme
        with_span = spans.labels.owners[spans.labels.items == theme]
        share = _share(texts, owners[inside], visited[inside], with_span)
        only_answers = steps[members] @ answers[members] > 0.9 * steps[members].sum()
        candidates = [(texts[at], typical[at]) for at in best]
        rows.append(
            {
                "id": theme,
                "label": ANSWER_THEME
                if only_answers
                else _name(candidates, keywords[theme], share),
                "keywords": keywords[theme],
                "examples": [texts[at] for at in best[:_EXAMPLES]],
                "clusters": len(members),
                "steps": int(steps[members].sum()),
                "rollouts_with_step": len(np.unique(owners[inside])),
            }
        )
    return pd.DataFrame(rows)


def _typical(texts: Sequence[str], steps: Floats, labels: Ints) -> tuple[Floats, list[list[str]]]:
    """How rich each text is in its theme's telling words without being long, and those words."""
    counter = CountVectorizer(analyzer=_terms, binary=True)
    terms = sparse.csr_array(counter.fit_transform(texts))
    # A term's weight in a theme: how common it is there, times how much commoner than overall.
    sizes = sparse.csr_array((steps, (labels, np.arange(len(labels)))))
    inside = (sizes @ terms).toarray() / np.bincount(labels, steps)[:, None]
    weights = inside * np.log(np.maximum(inside / (steps @ terms / steps.sum()), 1.01))
    weights[:, 0], names = 0, counter.get_feature_names_out()
    scores = (terms @ weights.T)[np.arange(len(texts)), labels]
    best = np.argsort(-weights, axis=1, kind="stable")[:, :_KEYWORDS]
    keywords = [
        [names[at] for at in row if weights[theme, at] > 0] for theme, row in enumerate(best)
    ]
    return (scores + 1e-9) / np.sqrt(terms.sum(axis=1) + 2), keywords


def _share(texts: Sequence[str], owners: Ints, visited: Ints, with_span: Ints) -> Share:
    """The lesser of two shares: of the rollouts with any step in the theme, and with a span of it."""
    members, which = np.unique(visited, return_inverse=True)
    counted = [each for each in (np.unique(owners), np.unique(with_span)) if len(each)]

    def share(holds: Callable[[str], bool]) -> float:
        stating = owners[np.array([holds(texts[at]) for at in members.tolist()])[which]]
        return min(float(np.isin(each, stating).mean()) for each in counted)

    return share


def _name(candidates: Sequence[tuple[str, float]], keywords: Sequence[str], share: Share) -> str:
    """The most typical text with its rarer values blanked, or else the theme's topic."""

    @cache
    def common(use: _Use) -> bool:
        def has(text: str) -> bool:
            return use.value in text and any(map(use.covers, map(_Use.of, _VALUE.finditer(text))))

        return share(has) >= _TRUE_OF

    best, best_score = "", 0.0
    for given, score in candidates:
        if score <= best_score:
            break
        text = regex.sub(r"(?i)^step \d+[:.] ", "", plain_text(given)).rstrip(",;:")
        name = _VALUE.sub(lambda m: m[0] if common(_Use.of(m)) else "…", values.in_digits(text))
        blanks = name.count("…")
        score *= 0.75**blanks * (
            1 if _PLAIN_SENTENCE.fullmatch(text) else 0.7 if text[:1].isupper() else 0.4
        )
        score *= (1 if has_content(name) else 0.3) * (1 if len(name) <= LABEL_LENGTH else 0.6)
        if score > best_score and _verdict_holds(text, share):
            best, best_score = name if blanks else text, score
    topic = [
        word for word in keywords if word.isalpha() and len(word) > 1 and not _VERDICT.match(word)
    ]
    return shorten(best or f"On {', '.join(topic) or 'various things'}", LABEL_LENGTH)


def _verdict_holds(text: str, share: Share) -> bool:
    meaning = parse(text)
    if meaning.mood == "asks" or not (meaning.denies or _VERDICT.search(text)):
        return True
    words = set(content_words(text))

    def agrees(other: str) -> bool:
        near = len(words.intersection(content_words(other))) >= 0.6 * len(words)
        return (
            near
            and not clash(meaning.claim, parse(other).claim)
            and (meaning.denies or bool(_VERDICT.search(other)))
        )

    return share(agrees) >= _TRUE_OF


def _terms(text: str) -> list[str]:
    """The telling words of a text, after an empty one that keeps the vocabulary from being empty."""
    words = (word if len(word) == 1 else word.casefold() for word in _TERM.findall(text))
    return ["", *(word for word in words if len(word) == 1 or _tells(word))]


@cache
def _tells(word: str) -> bool:
    return bool(content_words(word))
