"""Loops that Numba compiles once, and then keeps on disk."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def compiled[F: Callable[..., Any]](function: F) -> F:
    kernel = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    # Where no folder can be written to, each job compiles for itself.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return kernel
