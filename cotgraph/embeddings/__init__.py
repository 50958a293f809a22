"""Texts to unit vectors: each distinct text once, cached on disk."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cotgraph.data.cache import Cache, digest
from cotgraph.embeddings import local_models
from cotgraph.embeddings.parallel_batches import in_lanes
from cotgraph.errors import ModelError
from cotgraph.progress import stage

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Vectors: TypeAlias = NDArray[np.float32]

_TOKENS_A_BATCH = 1536


class Encoder(Protocol):
    @property
    def identity(self) -> tuple[object, ...]:
        """All that decides the vector of a text, besides the text."""

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        """Yield the positions of some of the texts with their vectors, until all are done."""


class LocalEncoder:
    """A sentence-transformers model, on a GPU where there is one."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def identity(self) -> tuple[object, ...]:
        folder = Path(self.name)
        # A folder can be trained further, or mean another model from another working directory.
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        stamps = [(str(path.resolve()), path.stat().st_mtime_ns) for path in files]
        return self.name, local_models.best_precision(), stamps

    @cached_property
    def _model(self) -> "SentenceTransformer":
        from sentence_transformers import SentenceTransformer

        return local_models.load(SentenceTransformer, self.name, local_models.best_precision())

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        def run(model: "SentenceTransformer", batch: list[int]) -> tuple[list[int], Vectors]:
            chosen = [texts[at] for at in batch]
            vectors = model.encode(chosen, batch_size=len(batch), show_progress_bar=False)
            return batch, vectors.astype(np.float32)

        return in_lanes(self._model, run, _batches(self._token_counts(texts)))

    def _token_counts(self, texts: Sequence[str]) -> list[int]:
        tokenizer = self._model.tokenizer
        if not callable(tokenizer):  # A static embedding has no padding to save.
            return [len(text) for text in texts]
        return [
            len(tokens)
            for first in range(0, len(texts), 4096)
            for tokens in tokenizer(list(texts[first : first + 4096]), truncation=True).input_ids
        ]


def _batches(lengths: Sequence[int]) -> list[list[int]]:
    """Positions of texts with about equally many tokens, so that little is spent on padding."""
    batches: list[list[int]] = []
    for at in np.argsort(lengths, kind="stable").tolist():
        if not batches or (len(batches[-1]) + 1) * lengths[at] > _TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(at)
    # Long and short texts take turns, so that the estimate of the time left is fair.
    random.Random(0).shuffle(batches)
    return batches


@lru_cache(maxsize=2)
def local_encoder(name: str) -> LocalEncoder:
    """The encoder for a model name, loaded at most once in a process."""
    return LocalEncoder(name)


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
    with stage("Embedding", len(missing)) as advance:
        for chosen, vectors in encoder.encode([texts[index] for index in missing]):
            if not np.isfinite(vectors).all():
                raise ModelError("The embedder gave a vector that is not finite. Choose another.")
            unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            indices = [missing[at] for at in chosen]
            cache.put_many((keys[i], row.tobytes()) for i, row in zip(indices, unit, strict=True))
            advance(len(chosen))
            yield indices, unit
