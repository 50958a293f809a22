"""All that decides what a user's embedder does, as values that JSON can hold."""

import dis
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np


class _Opaque(Exception):
    """A value whose state cannot be read."""


def describe(embedder: object) -> object | None:
    """The same in every process for the same embedder. None if a part of it cannot be read."""
    try:
        return _described(embedder)
    except (_Opaque, RecursionError):
        return None


def is_sentence_transformer(value: object) -> bool:
    library = sys.modules.get("sentence_transformers")
    return library is not None and type(value) is library.SentenceTransformer


def _described(value: Any) -> object:
    if value is None or type(value) in (bool, int, float, complex, str, bytes):
        return repr(value)
    if type(value) in (list, tuple):
        return [_described(each) for each in value]
    if type(value) in (set, frozenset):
        return sorted(repr(_described(each)) for each in value)
    if type(value) is dict:
        return _described(list(value.items()))
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [str(value.dtype), value.shape, _checksum(value)]
    if is_sentence_transformer(value):
        return _model(value)
    if isinstance(value, MethodType):
        return [value.__name__, _described(value.__self__)]
    if isinstance(value, functools.partial):
        return _described([value.func, value.args, value.keywords])
    if isinstance(value, CodeType):
        return _described([value.co_code, value.co_consts, value.co_names])
    if isinstance(value, ModuleType) and _is_library(value.__name__):
        return value.__name__
    if isinstance(value, FunctionType) and not _is_library(value.__module__):
        return _function(value)
    if (inspect.isclass(value) or inspect.isroutine(value)) and _is_library(value.__module__):
        return [value.__module__, value.__qualname__, _closure(value)]
    raise _Opaque


def _function(function: FunctionType) -> object:
    """Its code, and every value from outside that the code uses."""
    names = sorted(set(_global_names(function.__code__)) & function.__globals__.keys())
    used = [function.__globals__[name] for name in names]
    own = [function.__code__, function.__defaults__, function.__kwdefaults__, used]
    return [_described(own), _closure(function)]


def _closure(function: object) -> object:
    try:
        values = [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]
    except ValueError:  # A variable that is not yet set.
        raise _Opaque from None
    return _described(values)


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_names(instruction.argval)


def _model(model: Any) -> object:
    import torch

    weights = [
        [name, _checksum(tensor.cpu().flatten().view(torch.uint8).numpy())]
        for name, tensor in model.state_dict().items()
    ]
    options = [model.max_seq_length, model.truncate_dim, model.prompts, model.default_prompt_name]
    vocabulary = sorted(model.tokenizer.get_vocab().items())
    return [weights, repr(model), _described(options), vocabulary]


def _checksum(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


def _is_library(module: str | None) -> bool:
    """Whether a module is Python's or an installed package's, as against the user's own."""
    package = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    installed = "site-packages" in file or "dist-packages" in file
    return package != "__main__" and (installed or package in sys.stdlib_module_names)
