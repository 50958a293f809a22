"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cotgraph.embeddings.encoder import Vectors
from cotgraph.errors import ModelError
from cotgraph.llm.caller import Caller
from cotgraph.llm.endpoint import Endpoint
from cotgraph.llm.http import Transient
from cotgraph.llm.keys import locate

TEXTS_A_CALL = 32  # The most that Text Embeddings Inference takes by default.


class RemoteEncoder:
    """An `Encoder` with the key rules and the retries of every other call."""

    def __init__(self, model: str, url: str, api_key_env: str | None = None) -> None:
        self.model = model
        self.endpoint = Endpoint(base_url=url, api_key_env=api_key_env, timeout=120)
        self.url = locate(self.endpoint).url
        self.identity = model, self.url

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        caller = Caller(self.endpoint)

        def fetch(batch: list[int]) -> Vectors:
            inputs = [texts[index] or " " for index in batch]  # OpenAI refuses an empty text.
            body = {"model": self.model, "input": inputs, "encoding_format": "float"}
            return caller.post("/embeddings", body, lambda reply: self._read(reply, len(batch)))

        positions = list(range(len(texts)))
        batches = [positions[at : at + TEXTS_A_CALL] for at in positions[::TEXTS_A_CALL]]
        widths = set()
        for batch, vectors in caller.run(batches, fetch):
            widths.add(vectors.shape[1])
            if len(widths) > 1:
                raise ModelError(f"{self.url} sent vectors of several lengths. Check the server.")
            yield batch, vectors

    def _read(self, reply: dict[str, Any], count: int) -> Vectors:
        try:
            by_index = {item["index"]: item["embedding"] for item in reply["data"]}
            vectors = np.array([by_index[index] for index in range(count)], np.float32)
            whole = len(reply["data"]) == count and vectors.ndim == 2
            if whole and np.isfinite(vectors).all() and vectors.any(axis=1).all():
                return vectors
        except (KeyError, TypeError, ValueError):
            pass
        raise Transient(f"{self.url} did not send one usable vector for each of {count} texts.")
