"""An embedder that the user passes in Python. It cannot be stored, so a graph keeps only its name.

The name comes from the embedder's description, and from its vectors for a few fixed texts, which
show a change in what no description reaches: a file, a server, or the state of an object.
"""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import MethodType
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cotgraph.data.cache import Cache, digest
from cotgraph.embeddings.description import describe, is_sentence_transformer
from cotgraph.embeddings.encoder import Vectors
from cotgraph.errors import InputError, ModelError

PREFIX = "python:"
_TEXTS_A_CALL = 1024
_FIXED_TEXTS = [
    "So the ferry carries 12 cars, not 14.",
    "Wait, let me check whether x^2 + 3x = 10 has a negative root.",
    "The user wants an answer in French, but the test file is missing. " * 12,
]
_TOLERANCE = 0.01  # A server's arithmetic varies a little from call to call.


class TextModel(Protocol):
    def encode(self, texts: list[str], /) -> ArrayLike: ...


Embedder: TypeAlias = str | TextModel | Callable[[list[str]], ArrayLike]
"""A model's name or address; or a function, or an object's `encode`, from texts to a row for each."""

_given: dict[str, object] = {}


def name_of(embedder: Embedder) -> str:
    """Remember an embedder for this process, under a name that no other embedder has."""
    if isinstance(embedder, str):
        return embedder
    if not (callable(embedder) or hasattr(embedder, "encode")):
        raise InputError("embedder takes a model's name, a function, or an object with encode.")
    source = _source(embedder)
    description = describe(source) or uuid.uuid4().hex
    vectors = _fingerprint(source)
    # What a function keeps of its own calls, such as a count, makes it no other embedder. But a
    # model's description is exact, and shows even a little training.
    if not is_sentence_transformer(source):
        for name, given in _given.items():
            if _is_same(given, source) and _claim(name, vectors):
                return name
    title = getattr(source, "__name__", type(source).__name__)
    name = f"{PREFIX}{title}#{digest(description).hex()[:12]}"
    # The first vectors that were seen of this description stand for all that are like them.
    cache = Cache("fingerprints", name)
    seen: list[list[list[float]]] = json.loads(cache.get(b"all") or b"[]")
    first = next((each for each in seen if _alike(each, vectors)), None)
    if first is None:
        first = vectors.tolist()
        cache.put(b"all", json.dumps([*seen, first]).encode())
    name += digest(first).hex()[:8]
    _claim(name, vectors)
    _given[name] = source
    return name


def give_again(embedder: Embedder, name: str) -> None:
    """Let an embedder stand for the one that a stored graph names."""
    if not name.startswith(PREFIX) or isinstance(embedder, str):
        raise InputError(
            f"embedder is for a graph that was embedded by a function. This one has {name}."
        )
    source = _source(embedder)
    if not _claim(name, _fingerprint(source)):
        raise InputError(
            f"This embedder gives other vectors than {name}, which built the graph. Pass that one, "
            "or ingest again with this one."
        )
    _given[name] = source


def _source(embedder: object) -> object:
    """`model.encode` is the same embedder as `model`."""
    if isinstance(embedder, MethodType) and embedder == getattr(embedder.__self__, "encode", None):
        return embedder.__self__
    return embedder


def _is_same(first: object, second: object) -> bool:
    # Each use of `model.method` makes a new object, which equals the earlier ones.
    return first is second or (isinstance(first, MethodType) and first == second)


def _fingerprint(embedder: object) -> Vectors:
    """Its vectors for the fixed texts. One that only looks up the graph's own texts has none."""
    try:
        return np.nan_to_num(_call(embedder, _FIXED_TEXTS))
    except ModelError as error:
        if not isinstance(error.__cause__, LookupError):
            raise
        return np.zeros((0,), np.float32)


def _claim(name: str, vectors: Vectors) -> bool:
    """Whether these vectors of the fixed texts are the name's. If it has none yet, they now are."""
    cache = Cache("fingerprints", PREFIX)
    if known := cache.get(name.encode()):
        return _alike(json.loads(known), vectors)
    cache.put(name.encode(), json.dumps(vectors.tolist()).encode())
    return True


def _alike(known: ArrayLike, vectors: Vectors) -> bool:
    if np.shape(known) != vectors.shape:
        return False
    return bool(np.linalg.norm(vectors - np.asarray(known)) <= _TOLERANCE * np.linalg.norm(vectors))


def _call(embedder: object, texts: Sequence[str], width: int | None = None) -> Vectors:
    function: Callable[[list[str]], ArrayLike] = getattr(embedder, "encode", embedder)  # type: ignore[arg-type]
    try:
        vectors = np.asarray(function(list(texts)), np.float32)
    except Exception as error:  # It is the user's code.
        raise ModelError(f"The embedder failed: {error!r}") from error
    is_table = vectors.ndim == 2 and vectors.size and len(vectors) == len(texts)
    if not is_table or width not in (None, vectors.shape[1]):
        raise ModelError(
            f"The embedder gave an array of the shape {vectors.shape} for {len(texts)} "
            "texts. It must give a row for each, all of one length."
        )
    return vectors


@dataclass(frozen=True)
class OwnEncoder:
    name: str

    @property
    def identity(self) -> tuple[object, ...]:
        return (self.name,)

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        if (embedder := _given.get(self.name)) is None:
            raise ModelError(
                f"This needs the embedder that built the graph, {self.name}, which was passed in "
                "Python. Pass it again: workspace.graph(NAME, embedder=...)."
            )
        if not _claim(self.name, _fingerprint(embedder)):
            raise ModelError(
                f"The embedder {self.name} has changed since it built the graph, and its vectors "
                "cannot be mixed with the earlier ones. Ingest again with it."
            )
        width = None
        for first in range(0, len(texts), _TEXTS_A_CALL):
            vectors = _call(embedder, texts[first : first + _TEXTS_A_CALL], width)
            width = vectors.shape[1]
            yield list(range(first, first + len(vectors))), vectors
