"""Task execution on a Dask cluster, with the same results as locally."""

import io
import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from polyad.errors import SettingsError, WorkerError, format_install_command
from polyad.version import compute_package_digest

_CONNECT_TIMEOUT_SECONDS = 10
_TASKS_PER_THREAD = 2  # one running and one waiting
_log = logging.getLogger(__name__)
_clients: dict[str, Any] = {}


def connect(address: str) -> Any:
    """Return this process's client for the Dask scheduler at `address`, connecting if needed."""
    try:
        from distributed import Client
    except ImportError as error:
        command = format_install_command("cluster")
        raise SettingsError(f"--scheduler needs Dask. Install it with: {command}") from error
    if address not in _clients or _clients[address].status != "running":
        try:
            _clients[address] = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise SettingsError(
                f"No Dask scheduler answers at {address} ({error}). Give the address that it printed."
            ) from error
        if not _clients[address].nthreads():
            _log.warning("Waiting for a worker to join the cluster at %s.", address)
    return _clients[address]


@contextmanager
def open_cluster_executor(
    function: Callable[[Any], Any], address: str
) -> Iterator[tuple[Callable[[Any], Any], Callable[[], int]]]:
    """Yield a function that submits an item and returns its future, and one that returns how many to queue."""
    client = connect(address)
    from distributed import KilledWorker

    def submit_task(*task: Any) -> Any:
        with warnings.catch_warnings():
            # The scheduler keeps a task's input, so that it can rerun the tasks of a lost worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*task, pure=False)

    def submit(item: object) -> Any:
        return submit_task(_run_task, compute_package_digest(), function_future, _serialize(item))

    def get_capacity() -> int:
        thread_count: int = sum(client.nthreads().values())  # workers may join and leave at any time
        return _TASKS_PER_THREAD * max(thread_count, 1)

    try:
        # Sent once, since a closure can hold a whole vocabulary.
        function_future = submit_task(bytes, _serialize(function))
        yield submit, get_capacity
    except Exception as error:
        if client.status == "running" and not isinstance(error, KilledWorker | CancelledError | OSError):
            raise  # the function's own error
        raise WorkerError(
            f"The cluster at {address} could not finish a task ({error}). See its workers' logs and memory "
            "limits, then run the same command again."
        ) from error


def _serialize(value: object) -> bytes:
    from cloudpickle import Pickler  # type: ignore[import-untyped]
    from numba.extending import is_jitted

    class KernelPickler(Pickler):  # type: ignore[misc]
        """Pickles kernels by name. If they were pickled by value, each worker would recompile them."""

        def reducer_override(self, obj: Any) -> Any:
            if is_jitted(obj):
                return _import_attribute, (obj.py_func.__module__, obj.py_func.__name__)
            return super().reducer_override(obj)

    buffer = io.BytesIO()
    KernelPickler(buffer).dump(value)
    return buffer.getvalue()


def _import_attribute(module: str, name: str) -> object:
    return getattr(import_module(module), name)


def _run_task(client_digest: str, packed_function: bytes, packed_item: bytes) -> object:
    """Run one task on a worker, after checking that the worker has the client's code."""
    from threadpoolctl import threadpool_limits

    if client_digest != compute_package_digest():  # two commits can have one version number
        raise WorkerError("A worker runs another Polyad than the client. Install the same code everywhere.")
    function, item = pickle.loads(packed_function), pickle.loads(packed_item)
    import_module("scipy.linalg")  # it has a BLAS of its own, which can be limited only once it is loaded
    threadpool_limits(1, "blas")  # as in a local run, so that sums have the same order
    return function(item)
