"""What an embedder must offer, and the cache in front of every embedder."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cotgraph.data.cache import Cache, digest
from cotgraph.errors import ModelError
from cotgraph.progress import stage

Vectors: TypeAlias = NDArray[np.float32]


class Encoder(Protocol):
    @property
    def identity(self) -> tuple[object, ...]:
        """All that decides the vector of a text, besides the text."""

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        """Yield the positions of some of the texts with their vectors, until all are done."""


def embed(texts: Sequence[str], encoder: Encoder) -> Vectors:
    """A unit vector for each text. Work is saved as it goes, so a stopped run loses little."""
    position = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    distinct = list(position)
    vectors = cached_vectors(
        distinct,
        Cache("embeddings", *encoder.identity),
        np.float32,
        lambda missing: _unit_vectors([distinct[at] for at in missing], encoder),
        getattr(encoder, "seconds_between_saves", 0),
    )
    return vectors if len(position) == len(texts) else vectors[[position[text] for text in texts]]


def cached_vectors(
    texts: Sequence[str],
    cache: Cache,
    precision: type[np.float16] | type[np.float32],
    make: Callable[[list[int]], Iterable[tuple[list[int], Vectors]]],
    seconds_between_saves: float = 0,
) -> Vectors:
    """A vector for each text, from the cache or else from `make`, and as the cache would give it.

    `make` gets the positions of the missing texts. It yields positions in that list with their
    vectors, which are saved as they come.
    """
    keys = [digest(text) for text in texts]
    vectors = np.zeros((0, 0), np.float32)

    def fill(at: int, value: bytes) -> None:
        nonlocal vectors
        row = np.frombuffer(value, precision)
        if not vectors.size:
            vectors = np.empty((len(texts), len(row)), np.float32)
        vectors[at] = row

    missing = []
    for at, value in enumerate(cache.get_many(keys)):
        if value is None:
            missing.append(at)
        else:
            fill(at, value)
    if not missing:
        return vectors
    unsaved: list[tuple[bytes, bytes]] = []
    saved_at = time.monotonic()
    try:
        for chosen, made in make(missing):
            values = [row.astype(precision).tobytes() for row in made]
            unsaved += [(keys[missing[at]], each) for at, each in zip(chosen, values, strict=True)]
            for at, each in zip(chosen, values, strict=True):
                fill(missing[at], each)
            if time.monotonic() - saved_at >= seconds_between_saves:
                cache.put_many(unsaved)
                unsaved = []
                saved_at = time.monotonic()
    finally:
        cache.put_many(unsaved)
    return vectors


def _unit_vectors(texts: list[str], encoder: Encoder) -> Iterator[tuple[list[int], Vectors]]:
    with stage("Embedding", len(texts)) as advance:
        for chosen, vectors in encoder.encode(texts):
            if not np.isfinite(vectors).all():
                raise ModelError("The embedder gave a vector that is not finite. Choose another.")
            advance(len(chosen))
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            yield chosen, vectors / np.maximum(lengths, 1e-12)
