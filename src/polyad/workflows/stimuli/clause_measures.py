"""Measures that depend on the main clause: thematic fit, role reversal, and the percentile of similarity."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats
from polyad.grammar.forest import NODE_POS, NODE_ROLES, Forest
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.structure import TRANSITIVE, Node, split_template
from polyad.models.batches import Scores
from polyad.models.model import Model
from polyad.workflows.stimuli.forest_editing import add_conjuncts, attach_dependents, find_roots, split_words
from polyad.workflows.stimuli.measures import (
    RANDOM_REFERENCE_MEASURES,
    MeasureResult,
    assign_message,
    compute_phrase_means,
    get_scoring_errors,
    measure_plausibility,
    score_plausibility,
)
from polyad.workflows.stimuli.reference_phrases import REFERENCE_SIZE, compute_percentiles, sample_phrases

REQUIRED_ROLES = {
    "agent_fit": ("subject",),
    "patient_fit": ("object",),
    "patient_fit_given_agent": ("subject", "object"),
    "role_reversal": ("subject", "object"),
}


class _Signature(NamedTuple):
    """The part of speech of a phrase's head, as an index into NODE_POS, and its arguments."""

    pos_id: int
    has_subject: bool
    has_object: bool

    def build_template(self) -> Node:
        head = Node(NODE_POS[self.pos_id], 0)
        if self.has_subject:
            head = head.add_dependent("subject", Node("noun", 0))
        if self.has_object:
            head = head.add_dependent("object", Node("noun", 0))
        return split_template(head)[0]


class MainClauses:
    """The main verb of each stimulus, with the unmodified head nouns of its subject and object."""

    def __init__(self, model: Model, forest: Forest) -> None:
        self._model = model
        self._forest = forest
        self._roots = find_roots(forest)
        self._is_parsed = self._roots >= 0
        self._root_pos_ids = np.full(len(forest), -1)
        self._root_pos_ids[self._is_parsed] = forest.pos_ids[self._roots[self._is_parsed]]
        self._is_clause = self._root_pos_ids == NODE_POS.index("verb")

    def list_signatures(self) -> list[_Signature]:
        columns = self._root_pos_ids, self._has_role("subject"), self._has_role("object")
        return list(map(_Signature, *(column.tolist() for column in columns)))

    def compute_measure(self, name: str) -> MeasureResult:
        """Compute a measure of REQUIRED_ROLES, averaging over coordinated nouns such as "tea and milk"."""
        roles, phrase_count = REQUIRED_ROLES[name], len(self._forest)
        skip_reasons = assign_message(self._is_parsed & ~self._is_clause, "The stimulus has no main verb.")
        # An event has the forest rows of the verb and of one noun per role.
        events = pl.DataFrame({"phrase": np.arange(phrase_count), "verb": self._roots}).filter(
            self._is_clause
        )
        for role in roles:
            lacks_role = self._is_clause & ~self._has_role(role)
            skip_reasons |= assign_message(lacks_role, f"The main verb has no {role}.")
            events = events.join(self._nouns_by_role[role], on="phrase", maintain_order="left_right")

        words = split_words(self._forest)
        verbs, *nouns = (words.take(events[column].to_numpy()) for column in ("verb", *roles))
        if name in RANDOM_REFERENCE_MEASURES:
            result = _measure_contrast(self._model, name, verbs, *nouns)
        else:
            pairs = ParsedBatch(attach_dependents(verbs, roles[0], nouns[0]))
            result = measure_plausibility(self._model, pairs)

        phrase_ids = events["phrase"].to_numpy()
        compute_means = partial(compute_phrase_means, phrase_ids=phrase_ids, phrase_count=phrase_count)
        percentiles = None if result.percentiles is None else compute_means(result.percentiles)
        errors = {int(phrase_ids[event]): error for event, error in result.errors.items()}
        return MeasureResult(compute_means(result.values), percentiles, errors, skip_reasons)

    def _has_role(self, role: str) -> Array:
        return np.bincount(self._nouns_by_role[role]["phrase"].to_numpy(), minlength=len(self._forest)) > 0

    @cached_property
    def _nouns_by_role(self) -> dict[str, pl.DataFrame]:
        """The phrase id and forest row of each noun in each role."""
        forest, phrase_ids = self._forest, self._forest.phrase_ids
        is_argument = self._is_clause[phrase_ids] & (forest.heads == self._roots[phrase_ids])
        tables = {}
        for role in ("subject", "object"):
            has_role = add_conjuncts(forest, is_argument & (forest.roles == NODE_ROLES.index(role)))
            tables[role] = pl.DataFrame({"phrase": phrase_ids[has_role], role: np.flatnonzero(has_role)})
        return tables


def _score_contrast(model: Model, name: str, verbs: Forest, subjects: Forest, objects: Forest) -> Scores:
    """Return each triple's plausibility minus that of its baseline: reversed, or without the object."""
    baselines = attach_dependents(verbs, "subject", subjects)
    triples = attach_dependents(baselines, "object", objects)
    if name == "role_reversal":
        baselines = attach_dependents(attach_dependents(verbs, "subject", objects), "object", subjects)
    scores = score_plausibility(model, ParsedBatch(triples))
    baseline_scores = score_plausibility(model, ParsedBatch(baselines))
    return Scores(scores.values - baseline_scores.values, baseline_scores.problems | scores.problems)


def _measure_contrast(model: Model, name: str, *verbs_subjects_objects: Forest) -> MeasureResult:
    def score_random_triples() -> Floats:
        words = split_words(sample_phrases(model.lexicon, TRANSITIVE, seed=0))
        rows_by_slot = np.arange(len(words)).reshape(REFERENCE_SIZE, -1).T  # verbs, subjects, objects
        return _score_contrast(model, name, *map(words.take, rows_by_slot)).values

    scores = _score_contrast(model, name, *verbs_subjects_objects)
    if np.isnan(scores.values).all():
        return MeasureResult(scores.values, scores.values, get_scoring_errors(scores))
    percentiles = compute_percentiles(scores.values, model, name, score_random_triples)
    return MeasureResult(scores.values, percentiles, get_scoring_errors(scores))


def measure_similarity(model: Model, first: ParsedBatch, second: ParsedBatch) -> MeasureResult:
    """Compute cosines, with percentiles among random pairs of the same signatures, such as two transitives."""
    scores = model.similarities(first, second)
    signatures = (MainClauses(model, batch.forest).list_signatures() for batch in (first, second))
    rows_by_pair: dict[tuple[_Signature, _Signature], list[int]] = {}
    for row, (has_score, *sides) in enumerate(zip(~np.isnan(scores.values), *signatures, strict=True)):
        if has_score:
            rows_by_pair.setdefault((min(sides), max(sides)), []).append(row)
    percentiles = np.full(first.size, np.nan)
    for pair, rows in rows_by_pair.items():
        score_reference = partial(_score_random_pairs, model, *(side.build_template() for side in pair))
        percentiles[rows] = compute_percentiles(scores.values[rows], model, pair, score_reference)
    errors = get_scoring_errors(scores, first, second)
    return MeasureResult(scores.values, percentiles, errors, warnings=scores.notes)


def _score_random_pairs(model: Model, first_template: Node, second_template: Node) -> Floats:
    if not {first_template.kind, second_template.kind} <= model.lexicon.words.keys():
        return np.zeros(0)
    return model.similarities(
        ParsedBatch(sample_phrases(model.lexicon, first_template, seed=0)),
        ParsedBatch(sample_phrases(model.lexicon, second_template, seed=1)),
    ).values
