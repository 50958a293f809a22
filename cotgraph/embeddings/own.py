"""An embedder that the user passes in Python. It cannot be stored, so a graph keeps only its name."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cotgraph.embeddings.encoder import Vectors
from cotgraph.errors import InputError, ModelError

PREFIX = "python:"
_TEXTS_A_CALL = 1024


class Model(Protocol):
    def encode(self, texts: list[str], /) -> ArrayLike: ...


Embedder: TypeAlias = str | Model | Callable[[list[str]], ArrayLike]
"""A model's name or address; or a function, or an object's `encode`, from texts to a row for each."""

_given: dict[str, object] = {}


def name_of(embedder: Embedder) -> str:
    """Remember an embedder for this process. Its name is new, so its vectors mix with no other's."""
    if isinstance(embedder, str):
        return embedder
    if not (callable(embedder) or hasattr(embedder, "encode")):
        raise InputError("embedder takes a model's name, a function, or an object with encode.")
    title = getattr(embedder, "__name__", type(embedder).__name__)
    known = (each for each, given in _given.items() if given is embedder)
    name = next(known, f"{PREFIX}{title}#{uuid.uuid4().hex[:12]}")
    _given[name] = embedder
    return name


def give_again(embedder: Embedder, name: str) -> None:
    """Let an embedder stand for the one that a stored graph names."""
    if not name.startswith(PREFIX) or isinstance(embedder, str):
        raise InputError(
            f"embedder is for a graph that was embedded by a function. This one has {name}."
        )
    _given[name] = embedder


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
        function: Callable[[list[str]], ArrayLike] = getattr(embedder, "encode", embedder)  # type: ignore[arg-type]
        widths = set()
        for first in range(0, len(texts), _TEXTS_A_CALL):
            batch = list(texts[first : first + _TEXTS_A_CALL])
            try:
                vectors = np.asarray(function(batch), np.float32)
            except Exception as error:  # It is the user's code.
                raise ModelError(f"The embedder failed: {error!r}") from error
            widths.add(vectors.shape[1:])
            if (
                vectors.ndim != 2
                or len(vectors) != len(batch)
                or len(widths) > 1
                or not vectors.size
            ):
                raise ModelError(
                    f"The embedder gave an array of the shape {vectors.shape} for {len(batch)} "
                    "texts. It must give a row for each, all of one length."
                )
            yield list(range(first, first + len(batch))), vectors
