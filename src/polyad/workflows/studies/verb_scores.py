"""Average user-supplied verb scores, such as agency or power, over the events with a word as subject or object."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.errors import InputError
from polyad.search.index import EventIndex
from polyad.search.metadata_fields import NO_GROUP, Groups
from polyad.search.scope import Scope
from polyad.search.word_matching import map_forms_to_lemmas
from polyad.utils.paths import as_path
from polyad.utils.table_reader import Table, normalize_header, parse_number, read_table
from polyad.workflows.studies.study import Study
from polyad.workflows.studies.units import Units, select_units

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VerbScores = dict[str, dict[str, float]]  # score name -> verb -> value

_VERB_HEADERS = {"verb", "verbs", "lemma", "word", "predicate"}
# Connotation frames (Sap et al. 2017) label verbs agency_pos, power_theme and so on.
_LABEL_VALUES = {
    **dict.fromkeys(["pos", "positive", "agent"], 1),
    **dict.fromkeys(["equal", "neutral"], 0),
    **dict.fromkeys(["neg", "negative", "theme"], -1),
}
_MISSING_VALUES = {"", "na", "nan", "n/a", "-"}


def read_scores(source: str | os.PathLike[str] | Mapping[str, float]) -> VerbScores:
    """Read a dict of scores, or a table with a column `verb` in which every other numeric column is a score."""
    if isinstance(source, Mapping):
        values = {str(verb): parse_number(str(score)) for verb, score in source.items()}
        if None in values.values() or not values:
            raise InputError("scores must be a path, or a non-empty dict from verbs to numbers.")
        return {"score": {verb: value for verb, value in values.items() if value is not None}}
    table = read_table(
        as_path(source),
        lambda row: len(row) > 1 and any(normalize_header(cell) in _VERB_HEADERS for cell in row),
        "a column verb, and one for each score",
    )
    header = [cell.strip() for cell in table.rows[table.header_index]]
    verb_column = next(i for i, name in enumerate(header) if normalize_header(name) in _VERB_HEADERS)
    scores: VerbScores = {}
    for column, name in enumerate(header):
        if name and column != verb_column:
            _add_score_column(table, verb_column, column, name, scores)
    if not scores:
        raise InputError(f"{table.path} has no numeric column in addition to {header[verb_column]!r}.")
    return scores


def _add_score_column(table: Table, verb_column: int, column: int, name: str, scores: VerbScores) -> None:
    """Add `column` to `scores` under `name`, unless none of its cells is numeric."""
    cells = {}
    for row_index, row in enumerate(table.rows[table.header_index + 1 :], table.header_index + 1):
        if len(row) > max(verb_column, column) and row[column].strip().lower() not in _MISSING_VALUES:
            cells[row_index] = row[column].strip()
    if all(_parse_score(cell) is None for cell in cells.values()):
        return
    score_by_verb = scores.setdefault(name, {})
    for row_index, cell in cells.items():
        location = table.format_location(row_index)
        if (score := _parse_score(cell)) is None:
            raise InputError(f"{location}: the {name} {cell!r} is not a number.")
        verb = table.rows[row_index][verb_column].strip().lower()
        if verb and score_by_verb.setdefault(verb, score) != score:
            raise InputError(f"{location}: {verb!r} has a different {name} in an earlier row. Keep one.")


def _parse_score(cell: str) -> float | None:
    _, _, label = cell.lower().rpartition("_")
    return _LABEL_VALUES.get(label, parse_number(cell))


def compute_mean_scores(
    scope: Scope,
    is_target: Array,
    scores: VerbScores,
    groups: Groups | None,
    unit: str | None,
    notes: list[str],
) -> Study:
    """Return a row per score, role and group for the fillers in the mask `is_target`, with intervals over units."""
    index = scope.index
    partition = groups or Groups("group", ["all"], np.where(scope.document_mask, 0, NO_GROUP), None)
    units = select_units(index.documents, partition, unit, notes)
    lemmas = map_forms_to_lemmas(index, sorted(set().union(*scores.values())), "verb")
    events_by_role = {
        role: _build_event_table(index, scope.find_events({role: is_target}), partition, units)
        for role in ("subject", "object")
    }
    tables, evidence_tables = [], []
    for name, score_by_verb in scores.items():
        # A lemma's own row sorts last, so it overrides a row for one of its inflected forms.
        verbs = sorted(score_by_verb, key=lambda verb: lemmas.get(verb) == verb)
        score_by_lemma = {lemmas[verb]: score_by_verb[verb] for verb in verbs if verb in lemmas}
        value = pl.col("verb").replace_strict(score_by_lemma, default=None, return_dtype=pl.Float64)
        for role, events in events_by_role.items():
            scored = events.with_columns(score=pl.lit(name), role=pl.lit(role), value=value)
            evidence_tables.append(scored.select("score", "role", "group", "verb", "value", "sentence"))
            all_groups = pl.DataFrame({"score": name, "role": role, "group": partition.names})
            tables.append(all_groups.join(_compute_means(scored), "group", "left", maintain_order="left"))
    rows = pl.concat(tables).with_columns(pl.col("scored", "events", "documents").fill_null(0))
    evidence = pl.concat(evidence_tables).drop_nulls("value")
    if evidence.is_empty():
        notes.append("The table has none of the verbs of these events.")

    def draw(rows: pl.DataFrame) -> "Figure":
        from polyad.workflows.studies import figures

        return figures.plot_mean_scores(rows, groups)

    return Study(index, rows, lambda: evidence, draw, notes, units.field)


def _build_event_table(index: EventIndex, events: Ints, groups: Groups, units: Units) -> pl.DataFrame:
    """Return the verb, document, sentence, unit and group of those `events` that have a group."""
    documents, sentences = index.read_column("document")[events], index.read_column("sentence")[events]
    verbs = index.decode_role("verb", events)
    table = pl.DataFrame({"verb": verbs, "document": documents, "sentence": sentences})
    return table.with_columns(
        unit=units.document_unit_ids[documents], group=groups.get_labels(documents)
    ).drop_nulls("group")


def _compute_means(events: pl.DataFrame) -> pl.DataFrame:
    """Return each group's mean `value`, with its 95% confidence interval.

    A unit has n scored events, whose values sum to s. The mean is sum(s) / sum(n), a ratio of sums over
    units, so its variance is sum((s - n * mean)^2) / sum(n)^2, times Bessel's correction.
    """
    from scipy.special import stdtrit

    unit_sums = events.group_by("group", "unit", maintain_order=True).agg(
        s=pl.col("value").sum(),
        n=pl.col("value").count(),
        events=pl.len(),
        documents=pl.col("document").filter(pl.col("value").is_not_null()).n_unique(),
    )
    s, n = pl.col("s"), pl.col("n")
    mean = s.sum() / n.sum()
    unit_count = (n > 0).sum()
    squares = (s - n * mean).pow(2).sum() * unit_count / (unit_count - 1.0)
    means = unit_sums.group_by("group").agg(
        mean=mean,
        standard_error=squares.sqrt() / n.sum(),
        scored=n.sum(),
        events=pl.col("events").sum(),
        documents=pl.col("documents").sum(),
        units=unit_count,
    )
    dof = means["units"].to_numpy() - 1.0
    margin = means["standard_error"] * stdtrit(np.where(dof > 0, dof, np.nan), 0.975)
    means = means.with_columns(low=means["mean"] - margin, high=means["mean"] + margin)
    return means.select("group", "mean", "low", "high", "scored", "events", "documents").fill_nan(None)
