"""Naming a theme without a language model.

A theme is a topic, and holds steps on either side of a question. So it is named by its key phrases,
and its typical steps are only examples.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from cotgraph.data.arrays import Floats, Ints, RaggedArray
from cotgraph.ingest.language.content import stem
from cotgraph.ingest.themes.key_phrases import is_talk, phrases_in, usual_spellings
from cotgraph.text import plain_text, shorten

ANSWER_THEME = "States an answer"
LABEL_LENGTH = 90

_NO_TOPIC = "Various steps"
_EXAMPLES = 5
_KEYWORDS = 6
_PHRASES_A_NAME = 3
_CANDIDATES = 100
_USED_BY = 0.5
"""A name holds a phrase only if this share of the theme's rollouts use it there."""
_TALK_WEIGHT = 0.4
_WHOLE_SENTENCE = regex.compile(r"[\p{Lu}\p{Lo}].{10,160}[.?!。]")


def describe_themes(paths: RaggedArray, clusters: pd.DataFrame, labels: Ints) -> pd.DataFrame:
    """A row for each theme, with its label, key phrases, typical steps and size."""
    texts = clusters["text"].tolist()
    steps = clusters["steps"].to_numpy(np.float64)
    answers = (clusters["role"] == "answer").to_numpy()
    # The empty phrase keeps the vocabulary from being empty.
    counter = CountVectorizer(analyzer=lambda text: ["", *phrases_in(text)], binary=True)
    has_phrase = sparse.csr_array(counter.fit_transform(texts))
    phrases = counter.get_feature_names_out()
    weights = _weights(has_phrase, steps, labels)
    weights[:, phrases == ""] = 0
    owners, visited = paths.visits()
    visits = sparse.csr_array((np.ones(len(owners)), (owners, visited)), (len(paths), len(texts)))
    rows = []
    for theme, weight in enumerate(weights):
        members = np.flatnonzero(labels == theme)
        rollouts = len(np.unique(owners[labels[visited] == theme]))
        candidates = np.argsort(-weight, kind="stable")[: min(_CANDIDATES, (weight > 0).sum())]
        uses = visits[:, members] @ has_phrase[members][:, candidates]
        shares = (uses.toarray() > 0).sum(axis=0) / max(rollouts, 1)
        typicality = has_phrase[members] @ weight / np.sqrt(has_phrase[members].sum(axis=1) + 2)
        typicality = (typicality + 1e-9) * np.log1p(clusters["rollouts"].to_numpy()[members])
        typical = [
            texts[at] for at in members[np.argsort(-typicality, kind="stable")][:_CANDIDATES]
        ]
        label, keywords = _name(phrases[candidates].tolist(), weight[candidates], shares, typical)
        if steps[members] @ answers[members] > 0.9 * steps[members].sum():
            label = ANSWER_THEME
        rows.append(
            {
                "id": theme,
                "label": label,
                "keywords": keywords,
                "examples": _examples(typical),
                "clusters": len(members),
                "steps": int(steps[members].sum()),
                "rollouts_with_step": rollouts,
            }
        )
    return pd.DataFrame(rows)


def _weights(has_phrase: "sparse.csr_array[np.int64]", steps: Floats, labels: Ints) -> Floats:
    """For each theme and phrase: how common it is there, times how much commoner than overall."""
    sizes = sparse.csr_array((steps, (labels, np.arange(len(labels)))))
    inside = (sizes @ has_phrase).toarray() / np.bincount(labels, steps)[:, None]
    overall = steps @ has_phrase / steps.sum()
    return np.asarray(inside * np.log(np.maximum(inside / overall, 1.01)))


def _name(
    phrases: Sequence[str], weights: Floats, shares: Floats, typical: Sequence[str]
) -> tuple[str, list[str]]:
    """The label and the key phrases. `shares` are of the theme's rollouts that use each phrase."""
    # "Mother's side" says more than "side", though it cannot be commoner.
    scores = weights * np.array([len(phrase.split()) ** 0.75 for phrase in phrases])
    scores *= [_TALK_WEIGHT if is_talk(phrase) else 1 for phrase in phrases]
    ranked = np.argsort(-scores, kind="stable").tolist()
    spellings = usual_spellings(typical)

    def best(places: list[int], count: int) -> list[str]:
        chosen = _distinct([phrases[at] for at in places])[:count]
        return [" ".join(spellings.get(word, word) for word in each.split()) for each in chosen]

    keywords = best(ranked, _KEYWORDS)
    if common := best([at for at in ranked if shares[at] >= _USED_BY], _PHRASES_A_NAME):
        label = ", ".join(common)
    elif keywords:
        label = f"Various: {', '.join(keywords[:_PHRASES_A_NAME])}"
    else:
        label = _NO_TOPIC
    return shorten(label, LABEL_LENGTH), keywords


def _distinct(phrases: Sequence[str]) -> list[str]:
    """The phrases that repeat no word of those kept before them."""
    kept: list[str] = []
    said: set[str] = set()
    for phrase in phrases:
        words = {stem(word.removesuffix("'s")) for word in phrase.split() if len(word) > 3}
        words = words or {phrase}
        if said.isdisjoint(words):
            kept.append(phrase)
            said |= words
    return kept


def _examples(typical: Sequence[str]) -> list[str]:
    """The most typical steps, whole sentences first."""
    leading = typical[: 5 * _EXAMPLES]
    return sorted(leading, key=lambda text: not _WHOLE_SENTENCE.fullmatch(plain_text(text)))[
        :_EXAMPLES
    ]
