"""Measures of one word of a stimulus: its target, recipient, instrument or location."""

from functools import cached_property

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats
from polyad.errors import UnsupportedError
from polyad.grammar.forest import NODE_ROLES
from polyad.models.model import Model
from polyad.workflows.stimuli.forest_editing import add_conjuncts, deduplicate_target_phrases
from polyad.workflows.stimuli.measures import (
    NO_RELATION_STATUS,
    MeasureResult,
    assign_message,
    compute_phrase_means,
)
from polyad.workflows.stimuli.parsed_words import build_word_table
from polyad.workflows.stimuli.stimulus_parsing import Stimuli

_COMPLETION_COUNT = 5
_PREPOSITIONS = {"recipient": ["to"], "instrument": ["with"], "location": ["in", "on", "at"]}
_NO_TARGET_STATUS = "No word is marked. Put asterisks round one, or name it in a column called target."


class WordMeasures:
    """The single-word measures of one version's stimuli."""

    def __init__(self, model: Model, stimuli: Stimuli) -> None:
        self._model = model
        self._stimuli = stimuli
        self._forest = stimuli.parsed_batch.forest
        self._is_parsed = np.diff(self._forest.starts) > 0

    def compute_measure(self, name: str) -> MeasureResult:
        try:
            if name == "target_fit":
                return self._target_fit
            if name == "target_rank":
                return self._compute_target_rank()
            role = name.removesuffix("_fit")
            return self._compute_fit(self._find_role_fillers(role), f"The main verb has no {role}.")[0]
        except UnsupportedError as error:
            errors = assign_message(self._is_parsed, str(error))
            return MeasureResult(np.full(len(self._forest), np.nan), None, errors)

    @cached_property
    def _words(self) -> pl.DataFrame:
        return build_word_table(self._forest, self._model.lexicon)

    @cached_property
    def _target_fit(self) -> MeasureResult:
        result, incremental_fits = self._compute_fit(self._words["is_target"].to_numpy(), _NO_TARGET_STATUS)
        for row, error in self._stimuli.target_errors.items():
            result.errors[row] = error
            result.skip_reasons.pop(row, None)
        result.extra_columns["target_fit_so_far"] = pl.Series(incremental_fits, nan_to_null=True)
        return result

    def _compute_target_rank(self) -> MeasureResult:
        fit = self._target_fit
        # Ranking scores thousands of words, and a table of trials repeats each stimulus per participant.
        unique_rows, group_ids = deduplicate_target_phrases(self._forest)
        completions = self._model.completions(self._stimuli.parsed_batch.take(unique_rows), _COMPLETION_COUNT)
        texts = [" ".join(word.replace(" ", "_") for word in words) or None for words in completions.words]
        columns = {"target_completions": pl.Series(texts, dtype=pl.String).gather(group_ids)}
        ranks = completions.ranks[group_ids]
        return MeasureResult(ranks, None, fit.errors, fit.skip_reasons, extra_columns=columns)

    def _compute_fit(self, mask: Array, skip_reason: str) -> tuple[MeasureResult, Floats]:
        """Return each phrase's mean fit and mean incremental fit, over the words in the (rows,) `mask`.

        `skip_reason` is reported for a phrase that has no such word.
        """
        phrase_count, phrase_ids = len(self._forest), self._forest.phrase_ids
        has_word = np.bincount(phrase_ids[mask], minlength=phrase_count) > 0
        # Most stimuli lack an optional role such as instrument, and need not be scored.
        fits = self._model.word_fits(self._stimuli.parsed_batch.take(np.flatnonzero(has_word)))
        is_scored = has_word[phrase_ids]
        is_included = mask[is_scored] & ~np.isnan(fits.fit)
        values, percentiles, incremental_fits = (
            compute_phrase_means(column[is_included], phrase_ids[is_scored][is_included], phrase_count)
            for column in (fits.fit, fits.percentile, fits.fit_so_far)
        )
        errors = assign_message(has_word & np.isnan(values), NO_RELATION_STATUS)
        skip_reasons = assign_message(self._is_parsed & ~has_word, skip_reason)
        return MeasureResult(values, percentiles, errors, skip_reasons), incremental_fits

    def _find_role_fillers(self, role: str) -> Array:
        """Return a (rows,) mask of the main clause's nouns in `role`, a key of _PREPOSITIONS."""
        heads = self._forest.heads
        is_main = self._words["is_main"].to_numpy()
        is_object = self._has_role("object")
        can_govern = is_main & (heads < 0)
        if role != "recipient":
            # Parsers are least reliable in attaching "with a knife" to the verb or to its object.
            can_govern |= is_main & is_object
        has_matching_lemma = self._words["lemma"].is_in(_PREPOSITIONS[role]).to_numpy()
        is_preposition = self._has_role("preposition") & has_matching_lemma
        is_filler = is_object & (is_preposition & can_govern[heads])[heads]
        if role == "recipient":
            is_filler |= is_main & self._has_role("recipient")
        return add_conjuncts(self._forest, is_filler)

    def _has_role(self, role: str) -> Array:
        return np.asarray(self._forest.roles == NODE_ROLES.index(role))
