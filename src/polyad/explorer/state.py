"""The state of a running explorer: models, corpora, uploads and background jobs."""

from dataclasses import dataclass, field
from pathlib import Path

from polyad.explorer.background_tasks import JobCache
from polyad.explorer.indexing_monitor import IndexingJob
from polyad.explorer.uploads import UploadStore
from polyad.models.model import Model
from polyad.search.index import EventIndex
from polyad.utils.parallel import Workers


@dataclass(frozen=True)
class ExplorerState:
    """The paths appear in the commands that the pages show."""

    model: Model
    index: EventIndex | None = None  # of the corpus given on the command line
    factor_model: Model | None = None  # for the Factors page, if `model` has no factors
    model_path: Path | None = None
    corpus_paths: list[Path] = field(default_factory=list)
    factor_model_path: Path | None = None
    workers: Workers = field(default_factory=Workers)
    uploads: UploadStore = field(default_factory=UploadStore)
    jobs: JobCache = field(default_factory=JobCache)
    indexing_jobs: dict[str, IndexingJob] = field(default_factory=dict)  # by upload id
    indexes: dict[str, EventIndex] = field(default_factory=dict)  # opened indexes, by upload id

    def list_failed_jobs(self) -> list[IndexingJob]:
        return [job for job in list(self.indexing_jobs.values()) if job.error and not job.is_running]

    def close(self) -> None:
        """Discard the indexing jobs, so that no subprocess or staged upload remains."""
        for job in list(self.indexing_jobs.values()):
            job.discard()
