"""Naming a theme without a language model: by its telling words and its most typical steps."""

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints, RaggedArray
from cotgraph.text import shorten, unlisted

_LABEL_LENGTH = 90
_EXAMPLES = 5
_KEYWORDS = 4

_TERM = regex.compile(r"\p{Han}{1,2}|(?<![\\\p{L}])\p{L}{3,}+|\b[B-H]\b|\d{2,}")
_PLAIN_SENTENCE = regex.compile(r"[\p{Lu}\p{Lo}\d](?![.)] )(?!.*\*\*).*[.?!。]", regex.DOTALL)
_PLAIN_WORDS = (
    "the and that this these those for are was has have had not but with from which who what "
    "let also then there their they she her his its can could would should might maybe wait "
    "okay hmm does doesn don isn about because since therefore thus now just all any each into "
    "than too need some something how been being more think "
)
_PLAIN = frozenset(_PLAIN_WORDS.split())


def describe_themes(clusters: pd.DataFrame, labels: Ints) -> pd.DataFrame:
    """A row for each theme, with a label, keywords, examples and its size."""
    texts = [unlisted(text) for text in clusters["text"]]
    steps = clusters["steps"].to_numpy(np.float64)
    terms, names = _terms(texts)
    weights = _telling(terms, labels, steps, len(names))
    scores = np.bincount(terms.owners, weights[labels[terms.owners], terms.items], len(texts))
    # Typical: rich in the theme's words without being long, used by many rollouts, and
    # better a whole sentence than a fragment or a heading.
    typical = (
        (scores + 1e-9) / np.sqrt(terms.lengths + 3) * np.log1p(clusters["rollouts"].to_numpy())
    )
    typical *= [1 if _PLAIN_SENTENCE.fullmatch(text) else 0.7 for text in texts]
    rows = []
    for theme, weight in enumerate(weights):
        members = np.flatnonzero(labels == theme)
        best = members[np.argsort(-typical[members], kind="stable")[:_EXAMPLES]]
        keywords = np.argsort(-weight, kind="stable")[:_KEYWORDS]
        rows.append(
            {
                "id": theme,
                "label": shorten(texts[best[0]], _LABEL_LENGTH),
                "keywords": [names[term] for term in keywords if weight[term] > 0],
                "examples": clusters["text"].iloc[best].tolist(),
                "clusters": len(members),
                "steps": int(steps[members].sum()),
            }
        )
    return pd.DataFrame(rows)


def _terms(texts: list[str]) -> tuple[RaggedArray, list[str]]:
    numbers: dict[str, int] = {}
    rows = []
    for text in texts:
        terms = dict.fromkeys(t if len(t) == 1 else t.casefold() for t in _TERM.findall(text))
        rows.append([numbers.setdefault(t, len(numbers)) for t in terms if t not in _PLAIN])
    return RaggedArray.of(rows), list(numbers)


def _telling(terms: RaggedArray, labels: Ints, steps: Floats, count: int) -> Floats:
    """For each theme and term: how common the term is there, times how much commoner than elsewhere."""
    uses = sparse.coo_array(
        (steps[terms.owners], (labels[terms.owners], terms.items)), (labels.max() + 1, count)
    ).toarray()
    inside = uses / np.bincount(labels, steps)[:, None]
    overall = uses.sum(axis=0) / steps.sum()
    return np.asarray(inside * np.log(np.maximum(inside / overall, 1.01)))
