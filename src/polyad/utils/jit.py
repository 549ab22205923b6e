"""Compilation of kernels with Numba, and their cache on disk. Only Numba's public API is used."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic, overload, register_jitable

from polyad.errors import OutputError
from polyad.utils.cache_directory import get_cache_directory
from polyad.version import compute_code_digest

Function = TypeVar("Function", bound=Callable[..., Any])
_log = logging.getLogger(__name__)
_config: Any = numba.config
# Sums may be reordered, which lets them vectorize. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "no_cfunc_wrapper": True,  # nothing calls a kernel from C
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def compile_kernel(function: Function) -> Function:
    """Return `function` as a kernel that releases the GIL, is compiled on first call, and is cached on disk."""
    # The name keys Numba's cache, which by itself misses a change in another file that the kernel calls.
    function.__qualname__ += f"_{compute_code_digest(function.__module__)}"
    kernel: Any = numba.njit(**_OPTIONS, nogil=True)(function)
    if not _config.DISABLE_JIT and _configure_cache(kernel):
        _add_cache_verification(kernel)
    return cast(Function, kernel)


def register_inner_function(function: Function, inline: bool = True) -> Function:
    """Let kernels call `function`, which stays plain Python for other callers.

    Without inlining, a freshly compiled kernel and a cached one can call copies that round differently.
    """
    register_jitable(**_OPTIONS, forceinline=inline)(function)
    return function


def borrow_arrays(value: Any) -> Any:
    """In a kernel, return an array, or a nested tuple of arrays, as views without reference counts.

    Passing an array to an inner function costs two atomic operations, and passing such a view costs none.
    `value` must be an argument of the kernel, whose caller keeps it alive. The views must not be returned.
    """
    return value


@intrinsic
def _to_pointer(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), generate


@overload(borrow_arrays, jit_options={"forceinline": True}, strict=False)
def _select_borrow_implementation(value: Any) -> Any:
    if isinstance(value, numba.types.Array) and value.layout == "C":
        return lambda value: numba.carray(_to_pointer(value.ctypes.data), value.shape, value.dtype)  # type: ignore[attr-defined, call-arg]
    if isinstance(value, numba.types.BaseNamedTuple):
        tuple_class = value.instance_class  # type: ignore[attr-defined]
        return lambda value: tuple_class(*borrow_arrays(value[:]))
    if isinstance(value, numba.types.BaseTuple) and len(value):
        return lambda value: (borrow_arrays(value[0]),) + borrow_arrays(value[1:])  # noqa: RUF005
    return lambda value: value


def get_cache_file(kernel: Any, suffix: str) -> Path | None:
    """Return the path of a file of ours beside the compiled code of `kernel`, or None if it has no cache."""
    directory = None if _config.DISABLE_JIT else kernel.stats.cache_path
    return Path(directory, kernel.py_func.__qualname__ + suffix) if directory else None


def list_compiled_files(kernel: Any) -> list[Path]:
    """List Numba's index (.nbi) and code (.nbc) files of `kernel`, which must have a cache."""
    return sorted(Path(kernel.stats.cache_path).glob(f"*.{kernel.py_func.__qualname__}-*.nb[ic]"))


def _configure_cache(kernel: Any) -> bool:
    """Cache beside the source or in the home directory, or else in Polyad's cache. Return whether any is writable."""
    with suppress(RuntimeError):
        kernel.enable_caching()
        return True
    previous_directory = _config.CACHE_DIR
    try:
        _config.CACHE_DIR = str(get_cache_directory("compiled"))
        kernel.enable_caching()
        return True
    except (RuntimeError, OutputError):
        return False
    finally:
        _config.CACHE_DIR = previous_directory


def _add_cache_verification(kernel: Any) -> None:
    """Make `kernel` record a checksum of its cache files, and delete them before loading if it does not match.

    Numba verifies nothing: a truncated file raises an unpickling error, and corrupt machine code crashes.
    """
    load_or_compile, checksum_file = kernel.compile, cast(Path, get_cache_file(kernel, ".crc"))

    def compute_checksum() -> bytes:
        return b"%d" % zlib.crc32(b"".join(path.read_bytes() for path in list_compiled_files(kernel)))

    def compile_verified(signature: Any) -> Any:
        with suppress(OSError):  # another process may be replacing the files
            expected = checksum_file.read_bytes() if checksum_file.exists() else None
            if not kernel.signatures and compute_checksum() != expected:
                for path in list_compiled_files(kernel):
                    path.unlink(missing_ok=True)
        entry_point = load_or_compile(signature)
        if kernel.stats.cache_misses:
            with suppress(OSError):
                checksum_file.write_bytes(compute_checksum())
        return entry_point

    kernel.compile = compile_verified


class _CompilationNotice(event.Listener):
    """Logs the first compilation. Numba sends this event only on a cache miss."""

    has_logged = False

    def on_start(self, compilation: Any) -> None:
        if not self.has_logged and compilation.data["dispatcher"].py_func.__module__.startswith("polyad."):
            self.has_logged = True
            _log.warning("Compiling Polyad's inner loops. That takes some seconds, on first use only.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
