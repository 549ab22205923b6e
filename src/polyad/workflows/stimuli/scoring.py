"""Scoring a table of stimuli: each row gains its scores, its parsed words, and a status."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from polyad.errors import SettingsError
from polyad.models.model import Model, as_model
from polyad.utils.paths import PathLike, as_path
from polyad.utils.table_reader import normalize_header
from polyad.utils.table_writer import check_output, write_extended
from polyad.workflows.stimuli.by_word import score_words
from polyad.workflows.stimuli.clause_measures import REQUIRED_ROLES, MainClauses, measure_similarity
from polyad.workflows.stimuli.input_files import open_stimuli
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import (
    MEASURES,
    MeasureResult,
    MeasureResults,
    measure_plausibility,
    score_plausibility,
)
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.parsed_words import build_lemma_columns
from polyad.workflows.stimuli.rows import Rows, as_frame, as_names, extend_frame
from polyad.workflows.stimuli.status_column import build_status_column
from polyad.workflows.stimuli.stimulus_parsing import Stimuli
from polyad.workflows.stimuli.word_measures import WordMeasures


@dataclass(frozen=True)
class ScoredTable:
    """The result of scoring a table.

    Attributes:
        columns: the added columns. The last is the status.
        prefix: of all added columns; non-empty if a name would otherwise collide with an input column.
        measures: the measures that have columns.
        word_rows: when scoring by word, the input row of each word.
    """

    materials: Materials
    columns: pl.DataFrame
    prefix: str
    measures: list[str] = field(default_factory=list)
    has_explicit_measures: bool = False
    word_rows: list[int] | None = None

    @property
    def statuses(self) -> pl.Series:
        return self.columns[f"{self.prefix}status"]

    @property
    def numbered_columns(self) -> pl.DataFrame:
        """`columns`, preceded by the 1-based input row when scoring by word, for printing without the input."""
        if self.word_rows is None:
            return self.columns
        return self.columns.select(pl.Series("row", self.word_rows) + 1, pl.all())

    @property
    def has_score(self) -> pl.Series:
        scores = pl.col(pl.Float32, pl.Float64)
        return self.columns.select(pl.any_horizontal(scores.is_not_null())).to_series()

    def concatenate_versions(self, name: str) -> pl.Series:
        """Concatenate the column `name` over all versions. Similarity is assigned to the first version."""
        keys = [self.prefix + name + suffix for suffix in self.materials.versions]
        if name.startswith("similarity"):
            keys[0] = self.prefix + name
        nulls = pl.repeat(None, self.materials.rows.row_count, dtype=pl.Float64, eager=True)
        columns = [self.columns.get_column(key, default=nulls).cast(pl.Float64) for key in keys]
        return pl.concat(columns).alias(name)


def score(
    frame: Any,
    model: Model | PathLike | None = None,
    *,
    measures: Iterable[str] = (),
    columns: NamedColumns | None = None,
    by_word: bool = False,
) -> Any:
    """Return a copy of a table of stimuli, with score columns appended.

    Args:
        frame: a pandas or Polars data frame or series, or a list of sentences.
        model: a Model or its directory; the bundled model if None.
        measures: such as "plausibility". If empty, all that apply.
        columns: non-standard headers, as in {"sentence": "Item text"} or {"sentence": ["Start", "End"]}.
        by_word: return one row per word, repeating the cells of its stimulus.

    Returns:
        A pandas frame for pandas input, and otherwise a Polars frame. A row that cannot be scored has null scores,
        and its status gives the reason.

    Raises:
        InputError: if the columns contain no stimuli, or are ambiguous.
        SettingsError: if a measure or a part is unknown.

    >>> score(["The chef cooked the pasta."], measures=["plausibility"])["status"].to_list()
    ['ok']
    """
    table = as_frame(frame)
    scored = score_rows(Rows.from_frame(table), as_model(model), measures, columns or {}, by_word)
    return extend_frame(table, scored.columns, scored.word_rows)


def score_file(
    source: PathLike,
    output: PathLike,
    model: Model | PathLike | None = None,
    *,
    measures: Iterable[str] = (),
    columns: NamedColumns | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    by_word: bool = False,
) -> ScoredTable:
    """Apply `score` to the file `source`, and write `output`. Each may be CSV, TSV, xlsx or JSON Lines.

    `header_row` is 1-based, or 0 for no header. It and `separator`, such as ";" or "tab", are detected if None.
    """
    check_output(as_path(source), as_path(output))
    table, rows = open_stimuli(as_path(source), columns or {}, sheet, header_row, separator)
    scored = score_rows(rows, as_model(model), measures, columns or {}, by_word)
    write_extended(table, scored.columns, as_path(output), scored.word_rows)
    return scored


def score_rows(
    rows: Rows, model: Model, measures: Iterable[str], named_columns: NamedColumns, by_word: bool
) -> ScoredTable:
    requested = resolve_measures(measures)
    if by_word and requested:
        raise SettingsError(f"Scoring by word takes no measures, got {', '.join(requested)}. Omit them.")
    materials = Materials.from_rows(rows, model, named_columns)
    return score_each_word(materials) if by_word else score_each_row(materials, requested)


def resolve_measures(names: Iterable[str]) -> list[str]:
    """Return the key of MEASURES for each of `names`, ignoring case and punctuation."""
    measure_by_key = {normalize_header(name): name for name in MEASURES}
    names = as_names(names)
    for name in names:
        if normalize_header(name) not in measure_by_key:
            raise SettingsError(f"A measure must be one of {', '.join(MEASURES)}, got {name!r}.")
    return [measure_by_key[normalize_header(name)] for name in names]


def score_each_word(materials: Materials) -> ScoredTable:
    words = score_words(materials)
    columns = words.drop("phrase")
    prefix = materials.rows.find_unused_prefix(columns.columns)
    added = columns.rename(lambda name: prefix + name)
    return ScoredTable(materials, added, prefix, word_rows=words["phrase"].to_list())


def score_each_row(
    materials: Materials, requested: Sequence[str] = (), defaults: Iterable[str] = MEASURES
) -> ScoredTable:
    """Compute the `requested` measures or, if there are none, the `defaults` that apply to at least one row."""
    if "similarity" in requested and len(materials.versions) < 2:
        raise SettingsError("Similarity needs two stimuli per row, such as columns sentence1 and sentence2.")
    results = _compute_measures(materials, list(requested or defaults))
    if not requested:
        results = _drop_empty_measures(results, materials)

    columns: dict[str, pl.Series] = {}
    for (measure, suffix), result in results.items():
        columns |= {name + suffix: column for name, column in result.to_columns(measure).items()}
    for suffix, stimuli in materials.versions.items():
        lemmas = build_lemma_columns(stimuli.parsed_batch.forest, materials.model.lexicon)
        columns |= {name + suffix: column for name, column in lemmas.items()}
    columns["status"] = build_status_column(materials, results, should_report_skips=bool(requested))

    prefix = materials.rows.find_unused_prefix(list(columns))
    added = pl.DataFrame({prefix + name: column for name, column in columns.items()})
    measures = list(dict.fromkeys(measure for measure, _ in results))
    return ScoredTable(materials, added, prefix, measures, has_explicit_measures=bool(requested))


def _compute_measures(materials: Materials, measures: list[str]) -> MeasureResults:
    """Return the results ordered by `measures`, and then by version."""
    model, versions = materials.model, materials.versions
    names = [name for name in measures if name != "similarity"]
    by_version = {suffix: _measure_version(model, stimuli, names) for suffix, stimuli in versions.items()}
    results: MeasureResults = {}
    for measure in measures:
        if measure != "similarity":
            results |= {(measure, suffix): by_version[suffix][measure] for suffix in versions}
        elif len(versions) > 1:
            first, second, *_ = versions.values()
            results[measure, ""] = measure_similarity(model, first.similarity_batch, second.similarity_batch)
    return results


def _measure_version(model: Model, stimuli: Stimuli, measures: list[str]) -> dict[str, MeasureResult]:
    clauses = MainClauses(model, stimuli.parsed_batch.forest)
    words = WordMeasures(model, stimuli)
    results = {}
    for measure in measures:
        if measure == "plausibility":
            results[measure] = measure_plausibility(model, stimuli.plausibility_batch)
            if any(stimuli.has_inline_target):  # the plausibility of those rows is that of their target
                values = score_plausibility(model, stimuli.batch_without_targets).values
                results[measure].extra_columns["sentence_plausibility"] = pl.Series(values, nan_to_null=True)
        else:
            results[measure] = (clauses if measure in REQUIRED_ROLES else words).compute_measure(measure)
    if results and "plausibility" not in results:
        # Plausibility warnings, such as for a negation or an unknown name, apply to every fit.
        warnings = score_plausibility(model, stimuli.batch_without_targets).notes
        for result in results.values():
            result.warnings.update(warnings)
    return results


def _drop_empty_measures(results: MeasureResults, materials: Materials) -> MeasureResults:
    """Drop the `results` without any value, such as agent fit for noun phrases.

    Keep target fit if a target has an error, so that the status reports it. If nothing else remains, keep
    similarity and plausibility.
    """
    nonempty = {}
    for (measure, suffix), result in results.items():
        has_target_error = measure == "target_fit" and materials.versions[suffix].target_errors
        if has_target_error or not np.isnan(result.values).all():
            nonempty[measure, suffix] = result
    return nonempty or {key: results[key] for key in results if key[0] in ("similarity", "plausibility")}
