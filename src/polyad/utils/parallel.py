"""Ordered parallel map with a progress bar: in threads, in processes or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from polyad.errors import SettingsError
from polyad.utils.cluster import open_cluster_executor
from polyad.utils.process_pool import open_process_pool

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """The core count (all by default), whether to show progress on stderr, and a Dask scheduler's address.

    Threads suffice for Numba, BLAS and Polars, which release the GIL. Work that holds the GIL sets `processes`.
    """

    count: int | None = None
    progress: bool = False
    scheduler: str | None = None
    processes: bool = False

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise SettingsError(f"workers must be at least 1, not {self.count}.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle as one worker: a remote task has one core, and starts no subtasks."""
        return Workers, (1,)

    @property
    def thread_count(self) -> int:
        core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.count or core_count or 1

    @property
    def local(self) -> "Workers":
        """The same cores, as threads of this process."""
        return replace(self, scheduler=None, processes=False)

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], label: str | None = None
    ) -> Iterator[Result]:
        """Yield the results in the order of `items`. Only a few are computed ahead, so memory stays bounded.

        `function` may run on another machine, and more than once, so it must have no side effects.
        """
        with self.show_progress(label, len(items) if isinstance(items, Sized) else None) as advance:
            for result in self._iter_results(function, items):
                yield result
                advance(1)

    def run(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        """Call `function` on each item for its side effects, such as writing an array slice, in local threads."""
        for _ in self.local.map(function, items):
            pass

    @contextmanager
    def open_thread_pool(self) -> Iterator[Callable[[Callable[[Any], object], Iterable[Any]], object]]:
        """Yield a variant of `run` that reuses its threads between calls, for thousands of short rounds."""
        with ThreadPoolExecutor(self.thread_count) as pool:
            yield lambda function, items: list(pool.map(function, items))

    @contextmanager
    def show_progress(self, label: str | None, total: float | None) -> Iterator[Callable[[float], None]]:
        """Yield a function that advances a progress bar by an amount. Without a `label`, no bar is shown."""
        if not (self.progress and label):
            yield lambda _: None
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), redirect_stdout=False) as progress:
            task = progress.add_task(label, total=total)
            yield lambda amount: progress.advance(task, amount)

    def _iter_results(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        if self.scheduler is not None:
            with open_cluster_executor(function, self.scheduler) as (submit, get_capacity):
                yield from _map_bounded(submit, items, get_capacity)
        elif self.thread_count == 1:
            yield from map(function, items)
        else:
            with ExitStack() as stack:
                queue_size = self.thread_count
                if self.processes:
                    function = stack.enter_context(open_process_pool(function))
                    queue_size *= 2
                pool = ThreadPoolExecutor(self.thread_count)
                stack.callback(pool.shutdown, cancel_futures=True)
                yield from _map_bounded(lambda item: pool.submit(function, item), items, lambda: queue_size)


def _map_bounded(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], get_capacity: Callable[[], int]
) -> Iterator[Result]:
    """Map in order, like `Executor.map`, but keep only `get_capacity()` futures pending."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > get_capacity():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
