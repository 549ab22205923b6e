"""The measures of a stimulus, and their common result type."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats, Ints
from polyad.errors import UnsupportedError
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.models.batches import Scores
from polyad.models.model import Model
from polyad.models.score_warnings import Warnings

MEASURES = {
    "similarity": "the cosine of the two stimuli's composed vectors",
    "plausibility": "the summed fit of all linked words in a stimulus",
    "target_fit": "how well the critical word fits the words that it is linked to",
    "target_rank": "the critical word's rank, by that fit, among the commonest words of its kind",
    "agent_fit": "the plausibility of the subject with the verb alone",
    "patient_fit": "the plausibility of the verb with the object alone",
    "patient_fit_given_agent": "the plausibility of subject, verb and object, less the agent fit",
    "role_reversal": "the plausibility of subject, verb and object, less that with the two nouns exchanged",
    "recipient_fit": "the fit of the main verb's recipient, given the other words",
    "instrument_fit": 'the fit of the main clause\'s noun after "with", given the other words',
    "location_fit": 'the fit of the main clause\'s noun after "in", "on" or "at", given the other words',
}
# The other measures take their percentiles from corpus scores that the model stores.
RANDOM_REFERENCE_MEASURES = ("similarity", "patient_fit_given_agent", "role_reversal")
NO_RELATION_STATUS = "The word is linked to none that the model can judge it by."


@dataclass(frozen=True)
class MeasureResult:
    """The values of one measure for all rows.

    Attributes:
        values: (rows,), NaN for a row without a value.
        percentiles: (rows,), or None if the measure has no percentiles.
        errors: why a row has no value, excluding parse errors.
        skip_reasons: why the measure does not apply to a row, such as patient fit to an intransitive.
        warnings: the caveats on a row's value.
        extra_columns: additional output columns, by name.
    """

    values: Floats
    percentiles: Floats | None
    errors: dict[int, str] = field(default_factory=dict)
    skip_reasons: dict[int, str] = field(default_factory=dict)
    warnings: Warnings = field(default_factory=dict)
    extra_columns: dict[str, pl.Series] = field(default_factory=dict)

    def to_columns(self, name: str) -> dict[str, pl.Series]:
        """Return the output columns, given the measure's `name`."""
        values = pl.Series(self.values, nan_to_null=True)
        columns = {name: values.cast(pl.Int64) if name == "target_rank" else values}
        if self.percentiles is not None:
            columns[f"{name}_percentile"] = pl.Series(self.percentiles, nan_to_null=True)
        return columns | self.extra_columns


# Keyed by measure name and version suffix, as in ("agent_fit", "_2").
MeasureResults = dict[tuple[str, str], MeasureResult]


def measure_plausibility(model: Model, batch: ParsedBatch) -> MeasureResult:
    scores = score_plausibility(model, batch)
    percentiles = scores if np.isnan(scores.values).all() else model.percentiles(batch)
    errors = get_scoring_errors(scores, batch)
    return MeasureResult(scores.values, percentiles.values, errors, warnings=scores.notes)


def score_plausibility(model: Model, batch: ParsedBatch) -> Scores:
    """Score `batch`. If `model` does not support plausibility, return that error for every row."""
    try:
        return model.plausibilities(batch)
    except UnsupportedError as error:
        return Scores(np.full(batch.size, np.nan), dict.fromkeys(range(batch.size), error))


def get_scoring_errors(scores: Scores, *batches: ParsedBatch) -> dict[int, str]:
    """Return the errors of `scores` in the rows that have no parse error in `batches`."""
    rows = set(scores.problems).difference(*(batch.errors for batch in batches))
    return {row: str(scores.problems[row]) for row in sorted(rows)}


def assign_message(mask: Array, message: str) -> dict[int, str]:
    """Map the index of each true entry of `mask` to `message`."""
    return dict.fromkeys(np.flatnonzero(mask).tolist(), message)


def compute_phrase_means(values: Floats, phrase_ids: Ints, phrase_count: int) -> Floats:
    """Return (phrase_count,) the means of `values` grouped by `phrase_ids`, with NaN for an empty group."""
    with np.errstate(invalid="ignore"):
        return np.bincount(phrase_ids, values, phrase_count) / np.bincount(phrase_ids, minlength=phrase_count)
