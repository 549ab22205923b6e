"""Jobs that may outlive a request. Their results are cached for later pages and downloads."""

import logging
import math
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from flask import has_request_context

Result = TypeVar("Result")
JobKey = tuple[Hashable, ...]  # starts with the id of the upload that the job reads
_MAX_FINISHED_JOBS = 8
_ERROR_TTL_SECONDS = 10  # long enough for the page to show the error, whose cause may be transient
_JIT_LOGGER = "polyad.utils.jit"  # its only warning, that it is compiling, is stale once there is a result
_thread_state = threading.local()  # `job` is the job that this thread runs


class _JobWarningHandler(logging.Handler):
    """Collects the warnings logged by a job's thread, for display on its page."""

    def emit(self, record: logging.LogRecord) -> None:
        if (job := getattr(_thread_state, "job", None)) is None:
            if logging.lastResort and not has_request_context():  # a phrase page already shows its warnings
                logging.lastResort.handle(record)
        elif record.name != _JIT_LOGGER and record.getMessage() not in job.warnings:
            job.warnings.append(record.getMessage())


_WARNING_HANDLER = _JobWarningHandler(logging.WARNING)


class BackgroundJob(Generic[Result]):
    """Runs `function` in a daemon thread, so that Ctrl-C does not wait for it."""

    def __init__(self, function: Callable[[], Result]) -> None:
        self.start_time = time.monotonic()
        self.warnings: list[str] = []
        self._error: Exception | None = None
        self._failure_time = math.inf
        self._thread = threading.Thread(target=self._run, args=[function], daemon=True)
        self._thread.start()

    @property
    def should_retry(self) -> bool:
        return time.monotonic() - self._failure_time > _ERROR_TTL_SECONDS

    def wait(self, timeout: float | None = None) -> bool:
        """Block for at most `timeout` seconds, and return whether the job has finished."""
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def get_result(self) -> Result:
        self._thread.join()
        if self._error:
            raise self._error
        return self._result

    def _run(self, function: Callable[[], Result]) -> None:
        _thread_state.job = self
        try:
            self._result = function()
        except Exception as error:  # re-raised by get_result
            self._error = error
            self._failure_time = time.monotonic()


class JobCache:
    """Holds all running jobs, and the _MAX_FINISHED_JOBS most recently used finished jobs."""

    def __init__(self) -> None:
        self._jobs: dict[JobKey, BackgroundJob[Any]] = {}
        self._lock = threading.Lock()
        logging.getLogger("polyad").addHandler(_WARNING_HANDLER)

    def get_or_start(self, key: JobKey, function: Callable[[], Result]) -> BackgroundJob[Result]:
        with self._lock:
            job = self._jobs.pop(key, None)
            if job is None or job.should_retry:
                job = BackgroundJob(function)
            self._jobs[key] = job  # reinserted as the most recently used
            finished_keys = [old_key for old_key, old_job in self._jobs.items() if old_job.wait(timeout=0)]
            for old_key in finished_keys[:-_MAX_FINISHED_JOBS]:
                del self._jobs[old_key]
            return job

    def discard(self, upload_id: str) -> None:
        """Remove the jobs of `upload_id`. Wait for running jobs, which may still write to the cache directory."""
        with self._lock:
            removed_jobs = [self._jobs.pop(key) for key in list(self._jobs) if key[0] == upload_id]
        for job in removed_jobs:
            job.wait()
