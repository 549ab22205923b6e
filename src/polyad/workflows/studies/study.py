"""`Study`, the result of `profile`, `contrast`, `narratives` and `shift`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from polyad.search.hits import CHUNK_ROWS
from polyad.search.index import EventIndex
from polyad.utils.paths import as_path
from polyad.utils.table_writer import save_tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Study:
    """A result table, with the source sentences of each row. Iteration yields the rows as dicts.

    Attributes:
        notes: the sample size, and warnings about excluded data.
        unit: the metadata field that is the independent unit of the test, "document", or None if nothing is tested.

    Example:
        study = contrast("archive", by="party")
        study.table(20), study.sentences(), study.notes
    """

    index: EventIndex
    rows: pl.DataFrame  # with the id of an example `sentence`, where a row has one
    # Returns each row's key columns with every `sentence` counted, and its `event` id where it counts events.
    build_evidence: Callable[[], pl.DataFrame]
    draw: Callable[[pl.DataFrame], "Figure"]
    notes: list[str] = field(default_factory=list)
    unit: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.table().iter_rows(named=True)

    def __repr__(self) -> str:
        return "\n".join([repr(self.rows.drop("sentence", strict=False)), *self.notes])

    def table(self, limit: int | None = None) -> pl.DataFrame:
        """Return the first `limit` rows (default: all), with an `example` sentence, its source and its metadata."""
        return self.attach_examples(self.rows[:limit])

    def attach_examples(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Replace the `sentence` ids in `rows`, taken from the result or the evidence, with their text and source."""
        if "sentence" not in rows.columns:
            return rows
        sources = self.index.read_sources(rows["sentence"].drop_nulls().to_numpy())
        sources = sources.select(pl.col("text").alias("example"), pl.exclude("text"))
        has_sentence = rows["sentence"].is_not_null()
        source_rows = (has_sentence.cum_sum().cast(pl.Int64) - 1).set(~has_sentence, None)
        return rows.drop("sentence", "event", strict=False).hstack(
            [column.gather(source_rows) for column in sources]
        )

    def sentences(self) -> pl.DataFrame:
        """Return a row for every counted occurrence, with its sentence."""
        return pl.concat(self._iter_sentence_chunks())

    def figure(self) -> "Figure":
        """Return a Matplotlib figure of the top-ranked rows."""
        from polyad.workflows.studies.figures import apply_paper_style

        with apply_paper_style():
            return self.draw(self.rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table as .csv, .tsv, .xlsx or .parquet."""
        save_tables([self.table()], as_path(path))

    def save_sentences(self, path: str | os.PathLike[str]) -> None:
        """Write `sentences` in any of the formats of `save`."""
        save_tables(self._iter_sentence_chunks(), as_path(path))

    def save_figure(self, path: str | os.PathLike[str]) -> None:
        """Write the figure as .pdf, .svg or .png."""
        from polyad.workflows.studies.figures import save_figure

        save_figure(self.figure(), as_path(path))

    def _iter_sentence_chunks(self) -> Iterator[pl.DataFrame]:
        evidence = self.build_evidence()
        for start in range(0, len(evidence) or 1, CHUNK_ROWS):
            yield self.attach_examples(evidence.slice(start, CHUNK_ROWS))
