"""The view of a scored stimulus table: its summary, and per-word scores."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from polyad.errors import InputError, UnsupportedError
from polyad.models.model import Model
from polyad.utils.table_reader import Table
from polyad.workflows.stimuli.conditions import Summary, summarize_scored
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.scoring import ScoredTable, score_each_row, score_each_word
from polyad.workflows.stimuli.status_column import OK
from polyad.workflows.views.stimulus_columns import TableSource
from polyad.workflows.views.stimulus_phrases import MAX_PHRASE_LENGTH, find_equivalent_phrases

_TRUNCATED_LENGTH = 300  # characters displayed of a text longer than MAX_PHRASE_LENGTH


class ScoreOptions(NamedTuple):
    """The options of `polyad score`."""

    source: TableSource
    headers_by_field: NamedColumns
    conditions: list[str]
    item: str | None


class ScoredRow(NamedTuple):
    row_number: int  # 1-based
    versions: list[list[dict[str, Any]]]  # per version, the rows of `score_each_word`
    phrases: list[str | None]  # per version, a text with the same parse and score, if there is one
    design: dict[str, str]  # the condition and item cells
    scores: dict[str, Any]
    status: str
    is_low_confidence: bool


@dataclass(frozen=True)
class StimuliReport:
    table: Table
    scored: ScoredTable
    by_word: ScoredTable | None  # of the truncated texts. None if the model cannot score single words
    summary: Summary | None
    summary_error: str | None
    design: dict[str, list[str]]  # header -> cells, for the condition and item columns
    low_confidence_rows: set[int]
    row_order: list[int]  # low-confidence parses, then other rows whose status is not OK, then the rest

    @property
    def ok_count(self) -> int:
        return int((self.scored.statuses == OK).sum())

    def require_word_scores(self) -> ScoredTable:
        """Return the result of `polyad score --by-word`, which unlike `by_word` has every word of a long text."""
        materials = self.scored.materials
        return self.by_word if self.by_word and not _has_long_text(materials) else score_each_word(materials)

    def require_summary(self) -> Summary:
        if self.summary is None:
            raise InputError(self.summary_error or "A summary requires a condition column.")
        return self.summary

    def get_rows(self, rows: Sequence[int]) -> list[ScoredRow]:
        scores = _remove_prefix(
            self.scored.columns.select(pl.col(pl.Float32, pl.Float64)), self.scored.prefix
        )
        return [
            ScoredRow(
                row_number=row + 1,
                versions=self._get_word_scores(row),
                phrases=find_equivalent_phrases(self.scored.materials, row),
                design={name: cells[row] for name, cells in self.design.items()},
                scores=scores.row(row, named=True),
                status=self.scored.statuses[row],
                is_low_confidence=row in self.low_confidence_rows,
            )
            for row in rows
        ]

    def _get_word_scores(self, row: int) -> list[list[dict[str, Any]]]:
        if self.by_word is None or self.by_word.word_rows is None:
            texts = [stimuli.texts[row] for stimuli in self.scored.materials.versions.values()]
            return [[{"word": word} for word in _truncate_text(text).split()] for text in texts]
        word_rows = self.by_word.word_rows
        words = self.by_word.columns[bisect_left(word_rows, row) : bisect_right(word_rows, row)]
        versions: list[list[dict[str, Any]]] = []
        for word in _remove_prefix(words, self.by_word.prefix).to_dicts():
            if word["position"] == 1:
                versions.append([])
            versions[-1].append(word)
        return versions


def _remove_prefix(columns: pl.DataFrame, prefix: str) -> pl.DataFrame:
    return columns.rename(lambda name: name.removeprefix(prefix))


def _has_long_text(materials: Materials) -> bool:
    return any(
        len(text) > MAX_PHRASE_LENGTH for stimuli in materials.versions.values() for text in stimuli.texts
    )


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_PHRASE_LENGTH else f"{text[:_TRUNCATED_LENGTH]}…"


def _truncate_materials(materials: Materials) -> Materials:
    """Truncate the long texts for display, so that one cell cannot exceed the word limit of `score_each_word`."""
    versions = {
        suffix: replace(stimuli, texts=list(map(_truncate_text, stimuli.texts)))
        for suffix, stimuli in materials.versions.items()
    }
    return replace(materials, versions=versions)


def report_stimuli(model: Model, options: ScoreOptions) -> StimuliReport:
    """Compute the results of `polyad score` with `options`, both by row and by word."""
    source, headers_by_field, conditions, item = options
    table, rows = source.read(headers_by_field)
    materials = Materials.from_rows(rows, model, headers_by_field)
    scored = score_each_row(materials)
    try:
        by_word = score_each_word(_truncate_materials(materials))
    except UnsupportedError:
        by_word = None
    summary = summary_error = None
    if conditions:
        try:
            summary = summarize_scored(scored, conditions, item)
        except InputError as error:
            summary_error = str(error)
    design_headers = [*conditions, item] if item else conditions
    design = {
        name: rows.get_column(column_index)
        for name in design_headers
        for column_index in rows.find_columns(name)
    }
    versions = materials.versions.values()
    low_confidence = {row for stimuli in versions for row in stimuli.parsed_batch.low_confidence_warnings}
    is_ok = (scored.statuses == OK).to_list()
    order = sorted(range(rows.row_count), key=lambda row: (row not in low_confidence, is_ok[row]))
    return StimuliReport(table, scored, by_word, summary, summary_error, design, low_confidence, order)
