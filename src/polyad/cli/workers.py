"""Worker setup for long-running commands."""

import os
import sys

from polyad.utils.parallel import Workers


def create_workers(workers: int | None, scheduler: str | None = None) -> Workers:
    """Return the worker pool. Call this before importing Polars, which sizes its thread pool once."""
    if workers is not None and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(workers)
    if scheduler is not None:
        from polyad.utils.cluster import connect

        connect(scheduler)  # report an invalid address before any work
    return Workers(workers, progress=True, scheduler=scheduler)
