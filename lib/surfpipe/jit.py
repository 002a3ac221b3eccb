"""Compilation of hot loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL and divides by zero as NumPy does."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # With no writable folder, compile on every run instead.
        compiled.enable_caching()
    return cast(F, compiled)
