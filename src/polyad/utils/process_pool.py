"""A process pool for work that holds the GIL.

`ProcessPoolExecutor` is unsuitable. On macOS and Windows its workers import the caller's script, which fails unless
that script has a `__main__` guard, and they outlive a parent that is killed. A worker here only reads pickled
calls from its standard input, so it exits when that pipe closes.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from polyad.errors import WorkerError

_STDOUT, _STDERR = 1, 2  # file descriptors


@contextmanager
def open_process_pool(function: Callable[[Any], Any]) -> Iterator[Callable[[Any], Any]]:
    """Yield a proxy for `function`. Each thread that calls the proxy gets a worker process of its own."""
    thread_state = threading.local()

    def call_worker(item: object) -> object:
        if not hasattr(thread_state, "worker"):
            thread_state.worker = _start_worker()
            stack.callback(_stop_worker, thread_state.worker)
        worker = thread_state.worker
        try:
            worker.stdin.write(pickle.dumps((function, item)))
            worker.stdin.flush()
            result, error = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as cause:
            raise WorkerError(
                "A worker process died, perhaps for lack of memory. Run again with fewer --workers."
            ) from cause
        if error:
            raise error
        return result

    with ExitStack() as stack:
        yield call_worker


def _start_worker() -> "subprocess.Popen[bytes]":
    """Start an interpreter that runs `_serve`, with this process's import path."""
    code = f"import sys; sys.path[:] = {list(map(str, sys.path))!r}; from {__name__} import _serve; _serve()"
    return subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Only the parent should get Ctrl-C. The first option does that on POSIX, and the second on Windows.
        process_group=0 if sys.platform != "win32" else None,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _stop_worker(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:  # closing the pipe to a dead process can fail
        worker.kill()


def _serve() -> None:
    """Run the worker loop: answer each (function, item) with (result, error)."""
    replies = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(_STDERR, _STDOUT)  # library output must not corrupt the replies
    with suppress(EOFError, OSError, pickle.UnpicklingError), replies:  # the parent has exited
        while True:
            function, item = pickle.load(sys.stdin.buffer)
            try:
                reply: tuple[object, Exception | None] = function(item), None
            except Exception as error:
                reply = None, error
            replies.write(pickle.dumps(reply))
            replies.flush()
