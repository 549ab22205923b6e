"""The status of each row: its parse errors, the reason for each null score, and its warnings."""

from collections import defaultdict

import polars as pl

from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import MeasureResults

OK = "ok"


class _RowStatus:
    """The deduplicated messages of one row."""

    def __init__(self) -> None:
        self._null_columns: dict[str, list[str]] = {}  # by the message that explains them

    def add_error(self, message: str, *null_columns: str) -> None:
        self._null_columns.setdefault(message, []).extend(null_columns)

    def add_warning(self, warning: str) -> None:
        """Add `warning`, replacing any message without columns that is a prefix of it."""
        self._null_columns = {
            message: columns
            for message, columns in self._null_columns.items()
            if columns or not warning.startswith(message)
        }
        self._null_columns.setdefault(warning, [])

    def __str__(self) -> str:
        return " ".join(
            f"No {', '.join(columns)}: {message}" if columns else message
            for message, columns in self._null_columns.items()
        )


def build_status_column(
    materials: Materials, results: MeasureResults, should_report_skips: bool
) -> pl.Series:
    """Return the status of each row. With `should_report_skips`, also report why a measure does not apply."""
    is_similarity_only = all(measure == "similarity" for measure, _ in results)
    versions = materials.versions.values()
    batches = [
        stimuli.similarity_batch if is_similarity_only else stimuli.parsed_batch for stimuli in versions
    ]
    statuses: dict[int, _RowStatus] = defaultdict(_RowStatus)
    for batch in batches:
        for row, error in batch.errors.items():
            statuses[row].add_error(str(error))
    for (measure, suffix), result in results.items():
        messages = result.errors | result.skip_reasons if should_report_skips else result.errors
        for row, message in messages.items():
            statuses[row].add_error(message, measure + suffix)
    for result in results.values():
        for row, score_warnings in result.warnings.items():
            for score_warning in score_warnings:
                statuses[row].add_warning(str(score_warning))
    for stimuli, batch in zip(versions, batches, strict=True):
        for row, warning in [*stimuli.warnings.items(), *batch.low_confidence_warnings.items()]:
            if row not in batch.errors:
                statuses[row].add_warning(str(warning))
    return pl.Series([str(statuses.get(row, OK)) for row in range(materials.rows.row_count)], dtype=pl.String)
