"""What an embedder must offer, and the cache in front of every embedder."""

import time
from collections.abc import Iterator, Sequence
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
    vectors = np.zeros((0, 0), np.float32)
    for indices, found in _vectors(list(position), encoder):
        if not vectors.size:
            vectors = np.empty((len(position), found.shape[-1]), np.float32)
        vectors[indices] = found
    return vectors if len(position) == len(texts) else vectors[[position[text] for text in texts]]


def _vectors(texts: list[str], encoder: Encoder) -> Iterator[tuple[int | list[int], Vectors]]:
    cache = Cache("embeddings", *encoder.identity)
    keys = [digest(text) for text in texts]
    missing = []
    for index, value in enumerate(cache.get_many(keys)):
        if value is None:
            missing.append(index)
        else:
            yield index, np.frombuffer(value, np.float32)
    if not missing:
        return
    unsaved: list[tuple[bytes, bytes]] = []
    saved_at = time.monotonic()
    try:
        with stage("Embedding", len(missing)) as advance:
            for chosen, vectors in encoder.encode([texts[index] for index in missing]):
                if not np.isfinite(vectors).all():
                    raise ModelError(
                        "The embedder gave a vector that is not finite. Choose another."
                    )
                unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
                indices = [missing[at] for at in chosen]
                unsaved += [(keys[i], row.tobytes()) for i, row in zip(indices, unit, strict=True)]
                if time.monotonic() - saved_at >= getattr(encoder, "seconds_between_saves", 0):
                    cache.put_many(unsaved)
                    unsaved, saved_at = [], time.monotonic()
                advance(len(chosen))
                yield indices, unit
    finally:
        cache.put_many(unsaved)
