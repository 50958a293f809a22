"""Embeddings from a model on this machine. Importing this module does not load torch."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from cotgraph.embeddings.encoder import Vectors
from cotgraph.embeddings.parallel_batches import map_batches
from cotgraph.errors import ModelError
from cotgraph.progress import note

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

T = TypeVar("T")

_TOKENS_A_BATCH = 1536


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
        return self.name, best_precision(), stamps

    @cached_property
    def _model(self) -> "SentenceTransformer":
        from sentence_transformers import SentenceTransformer

        return load(SentenceTransformer, self.name)

    def encode(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Vectors]]:
        def run(model: "SentenceTransformer", batch: list[int]) -> tuple[list[int], Vectors]:
            chosen = [texts[at] for at in batch]
            vectors = model.encode(chosen, batch_size=len(batch), show_progress_bar=False)
            return batch, vectors.astype(np.float32)

        return map_batches(self._model, run, _batches(self._token_counts(texts)))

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


def best_precision() -> Literal["float32", "bfloat16"]:
    """bfloat16 on a processor that has it natively. A GPU is fast enough in float32."""
    import torch

    if torch.accelerator.is_available():
        return "float32"
    features = torch.cpu.get_capabilities()
    return "bfloat16" if features.get("avx512_bf16") or features.get("amx_bf16") else "float32"


def load(make: Callable[..., T], name: str) -> T:
    """Load a sentence-transformers model. The hub is asked only if the model is not on disk."""
    import transformers

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    options = {"model_kwargs": {"dtype": best_precision()}}
    try:
        return make(name, local_files_only=True, **options)
    except (OSError, ValueError):
        note(f"Downloading {name} from Hugging Face (once).")
    try:
        return make(name, **options)
    except Exception as error:  # The hub, its HTTP client and the loaders share no root error.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The model {name} could not be loaded: {cause}\n"
            "Check its name and the network, or give a folder that holds the model."
        ) from error
