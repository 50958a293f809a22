"""Loading models that run on this machine. Importing this module does not load torch."""

from collections.abc import Callable
from typing import Literal, TypeAlias, TypeVar

from cotgraph.errors import ModelError
from cotgraph.progress import note

T = TypeVar("T")
Precision: TypeAlias = Literal["float32", "bfloat16"]


def best_precision() -> Precision:
    """bfloat16 on a processor that has it natively. A GPU is fast enough in float32."""
    import torch

    if torch.accelerator.is_available():
        return "float32"
    features = torch.cpu.get_capabilities()
    return "bfloat16" if features.get("avx512_bf16") or features.get("amx_bf16") else "float32"


def load(make: Callable[..., T], name: str, precision: Precision) -> T:
    """Load a sentence-transformers model. The hub is asked only if the model is not on disk."""
    import transformers

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    options = {"model_kwargs": {"dtype": precision}}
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
