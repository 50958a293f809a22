"""Vectors for many similar texts, of which the large model reads only those that tell most.

A small model and the texts' words give a kernel. Pivoted Cholesky chooses the texts that the others
explain least, and kernel regression from those gives the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from cotgraph.data.cache import Cache, digest
from cotgraph.data.settings import DEFAULT_EMBEDDER, BuildSettings
from cotgraph.embeddings.encoder import Encoder, Vectors, cached_vectors, embed
from cotgraph.embeddings.local import local_encoder
from cotgraph.progress import stage

SMALL_EMBEDDER = "sentence-transformers/paraphrase-MiniLM-L3-v2"
FEWEST_TEXTS = 2000
"""Below this, loading a second model costs about what it saves."""

_SHARE = 0.2
_MOST_CHOSEN = 4000
_POOL = 20_000
_HIGHEST_THRESHOLD = 0.8
_SHARPNESS = 1.5
_WORD_WEIGHT = 0.2
_RIDGE = 0.02
_STRETCH = 0.35
"""Regression draws vectors together, and makes one the shorter the less sure it is of it. Stretched
to length 1 they would pass the threshold too often, and unstretched too seldom."""
_BLOCK = 4096
_PIVOTS_AT_ONCE = 96

Rows = NDArray[np.int64]


def basis_for(texts: Sequence[str], settings: BuildSettings) -> str | None:
    """A name for the vectors that are inferred from these texts; None if all are to be embedded."""
    suits = settings.embedder == DEFAULT_EMBEDDER and settings.threshold <= _HIGHEST_THRESHOLD
    wanted = suits if settings.exact is None else not settings.exact
    return digest(list(texts)).hex() if wanted and len(texts) >= FEWEST_TEXTS else None


def embed_steps(texts: Sequence[str], uses: Rows, encoder: Encoder, basis: str | None) -> Vectors:
    """A vector for each distinct text of a graph. Texts that are added later are embedded exactly."""
    if basis is None:
        return embed(texts, encoder)

    def make(missing: list[int]) -> Iterator[tuple[list[int], Vectors]]:
        lacking = [texts[at] for at in missing]
        few = len(missing) < max(FEWEST_TEXTS, len(texts) // 2)
        found = embed(lacking, encoder) if few else infer(lacking, uses[missing], encoder)
        # As one batch, so that all are saved or none: a second inference would differ.
        yield list(range(len(missing))), found

    return cached_vectors(texts, Cache("embeddings", *encoder.identity, basis), np.float16, make)


def infer(texts: Sequence[str], uses: Rows, encoder: Encoder) -> Vectors:
    """`texts` come commonest first. An inferred vector is a little shorter than 1."""
    kernel = _Kernel.of(texts)
    with stage("Choosing the steps to embed"):
        chosen = _pivots(kernel, uses[:_POOL], min(int(_SHARE * len(texts)), _MOST_CHOSEN))
    exact = embed([texts[at] for at in chosen], encoder)
    mean = exact.mean(axis=0)
    ridge = _RIDGE * np.eye(len(chosen), dtype=np.float32)
    weights = linalg.solve(kernel.between(chosen, chosen) + ridge, exact - mean, assume_a="pos")
    # The words' part of the kernel is linear, so it comes down to one vector for each term.
    terms = np.unique(kernel.words[chosen].indices)
    words = kernel.words[:, terms]
    of_terms = _WORD_WEIGHT * (words[chosen].T @ weights)
    vectors = np.empty((len(texts), exact.shape[1]), np.float32)
    for first in range(0, len(texts), _BLOCK):
        rows = np.arange(first, min(first + _BLOCK, len(texts)))
        block = mean + kernel.by_meaning(rows, chosen) @ weights + words[rows] @ of_terms
        lengths = np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1e-6)
        vectors[rows] = block / np.maximum(lengths**_STRETCH, lengths)
    vectors[chosen] = exact
    return vectors


@dataclass(frozen=True)
class _Kernel:
    rough: Vectors
    words: Any

    @classmethod
    def of(cls, texts: Sequence[str]) -> "_Kernel":
        from sklearn.feature_extraction.text import TfidfVectorizer

        counter = TfidfVectorizer(
            ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]", dtype=np.float32
        )
        return cls(embed(texts, local_encoder(SMALL_EMBEDDER)), counter.fit_transform(texts))

    def by_meaning(self, rows: Rows, columns: Rows) -> Vectors:
        return np.exp(_SHARPNESS * (self.rough[rows] @ self.rough[columns].T - 1), dtype=np.float32)

    def between(self, rows: Rows, columns: Rows) -> Vectors:
        shared = (self.words[rows] @ self.words[columns].T).toarray()
        return np.asarray(self.by_meaning(rows, columns) + _WORD_WEIGHT * shared, np.float32)


def _pivots(kernel: _Kernel, uses: Rows, count: int) -> Rows:
    """Pivoted Cholesky among the first texts, a block at a time. A common text counts for more."""
    pool = np.arange(len(uses))
    weights = np.sqrt(uses).astype(np.float32)
    unexplained = np.full(len(pool), 1 + _WORD_WEIGHT, np.float32)
    factor = np.zeros((count, len(pool)), np.float32)
    chosen: list[int] = []
    while (done := len(chosen)) < count:
        known = factor[:done]
        best = np.argsort(-unexplained * weights, kind="stable")[: 4 * _PIVOTS_AT_ONCE]
        among = kernel.between(best, best) - known[:, best].T @ known[:, best]
        among *= np.sqrt(np.outer(weights[best], weights[best]))
        order = linalg.lapack.spstrf(among)[1] - 1
        new = best[order[: min(_PIVOTS_AT_ONCE, count - done)]]
        rest = kernel.between(new, pool) - known[:, new].T @ known
        root = linalg.cholesky(rest[:, new] + _RIDGE * np.eye(len(new), dtype="f"), lower=True)
        added = factor[done : done + len(new)] = linalg.solve_triangular(root, rest, lower=True)
        unexplained -= (added**2).sum(axis=0)
        unexplained[new] = -1
        chosen += new.tolist()
    return np.array(chosen)
