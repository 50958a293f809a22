"""A typed door to numba, for the inner loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first call, and keep the machine code on disk."""
    return cast(F, numba.njit(cache=True, nogil=True)(function))
