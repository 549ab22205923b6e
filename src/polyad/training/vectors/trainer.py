"""Training a vector for each word: its positive PMI with the contexts in a window."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from polyad.arrays import Floats
from polyad.errors import ModelError, SettingsError, UnsupportedError
from polyad.grammar.structure import Node
from polyad.models.composition import Composition
from polyad.models.registry import build_composition, get_composition_class
from polyad.training.counts import Window, compute_window_associations
from polyad.training.run import TrainingResult, TrainingRun, select_words
from polyad.training.settings import Section, Vocabulary
from polyad.training.word_forms import build_lexicon


class Settings(Section):
    composition: str
    options: dict[str, str | float | bool] = Field(default_factory=dict)
    vocabulary: Vocabulary
    window: Window = Window()

    def build(self, nouns: Floats, verbs: Floats, adjectives: Floats) -> Composition:
        values = {**self.options, "nouns": nouns, "verbs": verbs, "adjectives": adjectives}
        return build_composition(get_composition_class(self.composition), values)

    @model_validator(mode="after")
    def _validate_composition(self) -> Self:
        try:
            placeholder = np.zeros((1, 1), np.float32)
            self.build(placeholder, placeholder, placeholder)
        except (TypeError, ModelError) as error:
            raise SettingsError(f"The recipe's composition or options are invalid: {error}") from error
        return self


def train(run: TrainingRun, settings: Settings) -> TrainingResult:
    vocabulary = settings.vocabulary
    corpus = run.encode_corpus(vocabulary.least_count)
    limits = {"noun": vocabulary.nouns, "verb": vocabulary.verbs, "adjective": vocabulary.adjectives}
    word_ids_by_pos = {pos: select_words(corpus, pos, limit, vocabulary) for pos, limit in limits.items()}
    run.require(len(word_ids_by_pos["noun"]) * len(word_ids_by_pos["verb"]), "nouns and verbs")
    words = np.concatenate(list(word_ids_by_pos.values()))
    context_count = min(settings.window.contexts, len(corpus.words))
    run.require_memory(4 * len(words) * context_count, "the vocabulary or window.contexts")
    associations = compute_window_associations(corpus, words, settings.window)
    run.require(associations.nnz, "word with a context outside the stop list")
    ends = np.cumsum([len(ids) for ids in word_ids_by_pos.values()])
    composition = settings.build(*np.split(associations.toarray(), ends[:-1]))
    return TrainingResult(
        build_lexicon(corpus, word_ids_by_pos, _can_compose_compounds(composition)), composition
    )


def _can_compose_compounds(composition: Composition) -> bool:
    """Return whether `composition` accepts a noun compound, as in "tax charge"."""
    try:
        composition.space(Node("noun", 0).add_dependent("modifier", Node("noun", 1)))
    except UnsupportedError:
        return False
    return True
