"""Embeddings from an OpenAI-compatible server.

An address and a name do not settle which model answers: many servers ignore the name. So a model
is known by its vector for one fixed text, its fingerprint, and that text goes with every request.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cotgraph.data.cache import Cache
from cotgraph.embeddings.encoder import Vectors
from cotgraph.errors import ModelError
from cotgraph.interface import option
from cotgraph.llm.caller import Caller
from cotgraph.llm.endpoint import Endpoint
from cotgraph.llm.http import Transient
from cotgraph.progress import note

TEXTS_A_CALL = 31  # With the fixed text, the most that Text Embeddings Inference takes by default.
FIXED_TEXT = "So the ferry carries 12 cars, not 14."
_SAME_MODEL = 0.995  # A server's arithmetic varies a little with the batch.


class RemoteEncoder:
    """An `Encoder` with the key rules and the retries of every other call.

    With `recheck`, it is the model that answers now. Without, it is the one that answered last,
    so that what is cached can be read while the server is down.
    """

    def __init__(self, model: str, endpoint: Endpoint, *, recheck: bool = True) -> None:
        self.model = model
        self.endpoint = endpoint
        self.recheck = recheck
        self.url = Caller(endpoint).address.url

    @property
    def identity(self) -> tuple[object, ...]:
        return self.model, self.url, self._fingerprint

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        expected = self._fingerprint
        for batch, vectors in self._fetch(texts):
            if not _alike(vectors[-1].tolist(), expected):
                raise ModelError(
                    f"Another model now answers as {self.model} at {self.url}, and its vectors "
                    "cannot be mixed with the earlier ones. Put the server right, or ingest "
                    f"again with {option('replace', True)}."
                )
            yield batch, vectors[:-1]

    @cached_property
    def _fingerprint(self) -> list[float]:
        cache = Cache("fingerprints", self.model, self.url)
        known: list[list[float]] = json.loads(cache.get(b"newest first") or b"[]")
        if known and not self.recheck:
            return known[0]
        [(_, [vector])] = self._fetch([])
        found = next((each for each in known if _alike(each, vector.tolist())), vector.tolist())
        if known and found != known[0]:
            note(f"Another model than last time answers at {self.url}. Only its vectors are used.")
        cache.put(b"newest first", json.dumps([found, *(k for k in known if k != found)]).encode())
        return found

    def _fetch(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        """Batches of positions with their vectors, after which comes that of the fixed text."""
        caller = Caller(self.endpoint)

        def fetch(batch: list[int]) -> Vectors:
            inputs = [*(texts[at] or " " for at in batch), FIXED_TEXT]  # OpenAI refuses "".
            body = {"model": self.model, "input": inputs, "encoding_format": "float"}
            return caller.post("/embeddings", body, lambda reply: self._read(reply, len(inputs)))

        positions = list(range(len(texts)))
        batches = [positions[at : at + TEXTS_A_CALL] for at in positions[::TEXTS_A_CALL]]
        return caller.run(batches or [[]], fetch)

    def _read(self, reply: dict[str, Any], count: int) -> Vectors:
        try:
            # Gemini leaves out an index of 0.
            by_index = {item.get("index", 0): item["embedding"] for item in reply["data"]}
            vectors = np.array([by_index[index] for index in range(count)], np.float32)
            whole = len(reply["data"]) == count and vectors.ndim == 2
            if whole and np.isfinite(vectors).all() and vectors.any(axis=1).all():
                return vectors
        except (AttributeError, KeyError, TypeError, ValueError):
            pass
        raise Transient(f"{self.url} did not send one usable vector for each of {count} texts.")


def _alike(first: list[float], second: list[float]) -> bool:
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return len(first) == len(second) and bool(np.dot(first, second) >= _SAME_MODEL * lengths)
