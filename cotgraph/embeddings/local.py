"""Embeddings from a model on this machine. Importing this module does not load torch."""

import gc
import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np

from cotgraph.embeddings.encoder import Vectors
from cotgraph.embeddings.parallel_batches import gpu_is_full, map_batches, note_full_gpu
from cotgraph.errors import ModelError
from cotgraph.progress import note

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

T = TypeVar("T")

_TOKENS_A_BATCH = 1536
_FEWEST_TOKENS = 100


class LocalEncoder:
    """A sentence-transformers model, on a GPU where there is one."""

    seconds_between_saves = 5
    """A save waits for the disk. What is paid for is saved at once; this can be done again."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def identity(self) -> tuple[object, ...]:
        return self.name, best_precision(), revision(self.name, lambda: self._model)

    @property
    def _model(self) -> "SentenceTransformer":
        from sentence_transformers import SentenceTransformer

        return cast(SentenceTransformer, load(SentenceTransformer, self.name))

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
    """The encoder for a model name, made at most once in a process."""
    return LocalEncoder(name)


def best_precision() -> Literal["float32", "bfloat16"]:
    """bfloat16 on a processor that has it natively. A GPU is fast enough in float32."""
    import torch

    if torch.accelerator.is_available():
        return "float32"
    features = torch.cpu.get_capabilities()
    return "bfloat16" if features.get("avx512_bf16") or features.get("amx_bf16") else "float32"


def revision(name: str, download: Callable[[], object]) -> object:
    """What tells a model's weights from others that had its name: a commit, or a folder's dates."""
    if Path(name).is_dir():
        files = sorted(path for path in Path(name).rglob("*") if path.is_file())
        return [(str(path.resolve()), path.stat().st_mtime_ns) for path in files]
    if not _commit(name):
        download()
    return _commit(name)


def release_models() -> None:
    """Give back the memory of the loaded models. They load again when they are needed."""
    load.cache_clear()
    gc.collect()


@lru_cache(maxsize=4)
def load(make: Callable[..., T], name: str) -> T:
    """Load a sentence-transformers model. The hub is asked only for what is not on disk."""
    import transformers

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()

    def attempt(local_files_only: bool) -> T:
        on_device = partial(
            make,
            name,
            revision=_commit(name),
            local_files_only=local_files_only,
            model_kwargs={"dtype": best_precision()},
        )
        try:
            model: Any = on_device()
        except RuntimeError as error:
            if not gpu_is_full(error):
                raise
            note_full_gpu()
            model = on_device(device="cpu")
        # Without its files, a tokenizer loads all the same, and knows no word.
        if getattr(model.tokenizer, "vocab_size", _FEWEST_TOKENS) < _FEWEST_TOKENS:
            raise FileNotFoundError("its tokenizer's files are missing")
        return cast(T, model)

    # The hub, its HTTP client and the loaders share no root error.
    if not Path(name).is_dir():
        with suppress(Exception):
            return attempt(local_files_only=True)
        note(f"Downloading {name} from Hugging Face (once).")
    try:
        return attempt(local_files_only=False)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The model {name} could not be loaded: {cause}\n"
            "Check its name and the network, or give a folder that holds all of the model's files."
        ) from error


def download(name: str) -> None:
    """Fetch a model's files ahead of its use, unless its download has begun before."""
    from huggingface_hub import snapshot_download

    if not (_commit(name) or Path(name).is_dir()):
        wanted = ["*.json", "*.txt", "*.model", "model.safetensors"]
        snapshot_download(
            name,
            allow_patterns=wanted,
            ignore_patterns=["onnx/*", "openvino/*"],
            cache_dir=_hub_folder(),
        )


def _hub_folder() -> Path:
    from huggingface_hub import constants

    return Path(os.environ.get("SENTENCE_TRANSFORMERS_HOME") or constants.HF_HUB_CACHE)


def _commit(name: str) -> str | None:
    """The commit of a model that was downloaded, or whose download has begun."""
    for repository in (name, f"sentence-transformers/{name}"):
        path = _hub_folder() / f"models--{repository.replace('/', '--')}" / "refs" / "main"
        if path.is_file():
            return path.read_text().strip()
    return None
