"""Loops that run as plain Python on small input and compiled on large input, with the same results.

Importing Numba takes longer than a whole query, so it is imported only once that pays. A jitable function must be
valid both as Python and for Numba. It reads records by attribute, and allocates nothing.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from threading import Lock
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Plain Python processes this many tokens in the time that it takes to load a compiled loop, and to compile one.
TOKENS_WORTH_LOADING = 60_000
TOKENS_WORTH_COMPILING = 500_000

_token_count = 0  # cumulative, so that many small batches count as a large one
_unregistered: list[Callable[..., Any]] = []
_lock = Lock()


def mark_jitable(function: Function) -> Function:
    """Let compiled loops call `function`, which stays plain Python for other callers."""
    _unregistered.append(function)
    return function


def compile_if_worthwhile(loop: Function, tokens: int) -> Function | None:
    """Return `loop` as a kernel, or None if plain Python will process `tokens` tokens sooner.

    Tokens that were interpreted only because `loop` was not yet compiled are counted on disk, so repeated
    medium-sized runs compile it once they have together cost as much as that.
    """
    global _token_count
    with _lock:
        _token_count += tokens
        if _token_count <= TOKENS_WORTH_LOADING:
            return None
        from polyad.utils.jit import get_cache_file, list_compiled_files

        kernel: Function = _create_kernel(loop)
        counter_file = get_cache_file(kernel, ".tokens")
        if _token_count > TOKENS_WORTH_COMPILING or not counter_file or list_compiled_files(kernel):
            return kernel
        with suppress(OSError, ValueError):
            tokens += int(counter_file.read_bytes())
        with suppress(OSError):
            counter_file.write_bytes(b"%d" % tokens)
        return kernel if tokens > TOKENS_WORTH_COMPILING else None


@cache
def _create_kernel(loop: Any) -> Any:
    from polyad.utils.jit import compile_kernel, register_inner_function

    while _unregistered:
        register_inner_function(_unregistered.pop(), inline=False)
    return compile_kernel(loop)


@cache
def get_record_dtype(fields: tuple[str, ...]) -> "np.dtype[np.void]":
    """Return the dtype of a compiled loop's records. Every field is an int64."""
    return np.dtype([(name, np.int64) for name in fields], align=True)


def create_python_records(fields: Sequence[str], count: int) -> list[SimpleNamespace]:
    """Create `count` zeroed records, in the form that plain Python reads fastest."""
    zeros = dict.fromkeys(fields, 0)
    return [SimpleNamespace(**zeros) for _ in range(count)]
