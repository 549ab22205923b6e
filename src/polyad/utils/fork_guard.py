"""A guard against running Polars in a forked process, whose inherited thread pool has no threads and hangs."""

import os
from functools import cache

from polyad.errors import WorkerError


@cache
def _get_first_process_id() -> int:
    return os.getpid()


def reject_forked_process() -> None:
    """Raise WorkerError if this process was forked from one that had already called this function."""
    if _get_first_process_id() != os.getpid():
        raise WorkerError(
            "This process was forked after Polyad had read a table or a corpus, and would hang. Start workers with "
            'multiprocessing.get_context("spawn") instead of "fork".'
        )
