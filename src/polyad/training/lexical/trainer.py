"""Fried (2015): adjectives and verbs as low-rank tensors, regressed onto their phrases' corpus vectors."""

from typing import Literal

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats, Ints, unit_rows
from polyad.errors import InputError, SettingsError
from polyad.models.lexical.composition import Lexical
from polyad.models.pointwise.composition import Pointwise
from polyad.tensors import FitSettings, fit
from polyad.training.cache import run_cached
from polyad.training.embeddings.skipgram import SkipGram
from polyad.training.embeddings.vector_files import read_vectors
from polyad.training.lexical.count_vectors import CountSettings, compute_count_vectors
from polyad.training.lexical.phrase_tables import PhraseSettings, SelectedPhrases, select_phrases
from polyad.training.lexical.prediction_vectors import predict_vectors
from polyad.training.lexical.word_functions import FunctionSettings, PhraseExamples, fit_functions
from polyad.training.run import TrainingResult, TrainingRun, select_words
from polyad.training.settings import Section, Vocabulary
from polyad.training.vocabulary import EncodedCorpus
from polyad.training.word_forms import build_lexicon
from polyad.utils.paths import as_path

_FUNCTION_POS = "adjective", "verb"


class Settings(Section):
    vectors: Literal["count", "predict"]
    composition: Literal["function", "add", "multiply"] = "function"
    noun_vectors: str = ""
    unit_length: bool = True
    vocabulary: Vocabulary
    phrases: PhraseSettings = PhraseSettings()
    count: CountSettings = CountSettings()
    skipgram: SkipGram = SkipGram()
    fit: FunctionSettings = FunctionSettings()


def train(run: TrainingRun, settings: Settings) -> TrainingResult:
    corpus = run.encode_corpus(settings.vocabulary.least_count)
    nouns = select_words(corpus, "noun", settings.vocabulary.nouns, settings.vocabulary)
    if settings.phrases.pronouns:
        nouns = np.union1d(nouns, corpus.find_word_ids(2 * pl.col("pronoun") > pl.col("count")))
    pretrained = None
    if settings.noun_vectors:
        nouns, pretrained = _load_noun_vectors(run, corpus, nouns, settings)
    selected = select_phrases(run, corpus, nouns, settings.vocabulary, settings.phrases)
    lexicon = build_lexicon(corpus, selected.words, has_compounds=settings.composition != "function")
    if settings.composition != "function":
        word_vectors = _compute_word_vectors(run, corpus, selected, settings)
        return TrainingResult(lexicon, Pointwise(settings.composition, *word_vectors))

    vectors = compute_phrase_vectors(run, corpus, selected, settings)
    if pretrained is not None:
        # An adjective's result must be an argument again, so its phrases move to the pretrained space.
        projection = fit([vectors["noun"]], pretrained, FitSettings(rank="full"), run.seed).tensor
        vectors |= {"noun": pretrained, "adjective": projection.apply(vectors["adjective"])}
    return TrainingResult(lexicon, fit_composition(run, corpus, selected, vectors, settings))


def compute_phrase_vectors(
    run: TrainingRun, corpus: EncodedCorpus, selected: SelectedPhrases, settings: Settings
) -> dict[str, Floats]:
    """Return embeddings by POS: of nouns, of adjective phrases in the noun space, and of verb phrases."""
    if settings.vectors == "predict":
        words, pairs, triples = _train_embeddings(run, corpus, selected, settings.skipgram)
        nouns = words[selected.words["noun"]]
    else:
        tables = [selected.words["noun"], selected.phrases["adjective"]]
        nouns, pairs = compute_count_vectors(corpus, tables, settings.count, run.seed)
        (triples,) = compute_count_vectors(corpus, [selected.phrases["verb"]], settings.count, run.seed)
    return {"noun": nouns, "adjective": pairs, "verb": triples}


def fit_composition(
    run: TrainingRun,
    corpus: EncodedCorpus,
    selected: SelectedPhrases,
    vectors: dict[str, Floats],
    settings: Settings,
) -> Lexical:
    """Fit every adjective and verb to its phrases. `vectors` comes from `compute_phrase_vectors`."""
    if settings.unit_length:
        vectors = {pos: unit_rows(rows) for pos, rows in vectors.items()}
    functions = []
    for pos in _FUNCTION_POS:
        examples = _build_examples(pos, corpus, selected, vectors)
        run.report[f"{pos} phrases used"] = len(examples.targets)
        run.report[f"skipped: {pos} phrases with no context"] = len(vectors[pos]) - len(examples.targets)
        functions.append(_fit_pos(run, examples, settings.fit))
    adjectives, verbs = functions
    return Lexical(vectors["verb"].shape[1], vectors["noun"], *adjectives, *verbs)


def _build_examples(
    pos: str, corpus: EncodedCorpus, selected: SelectedPhrases, vectors: dict[str, Floats]
) -> PhraseExamples:
    """Build the regression examples of one POS, skipping phrases with no context and so no vector."""
    has_vector = vectors[pos].any(axis=1)
    phrases = selected.phrases[pos][has_vector]
    heads, nouns = phrases[:, 0], phrases[:, 1:]
    return PhraseExamples(
        pos=pos,
        lemmas=corpus.get_lemmas(selected.words[pos]),
        starts=np.append(np.searchsorted(heads, selected.words[pos]), len(phrases)),
        arguments=corpus.build_index_map(selected.words["noun"])[nouns],
        nouns=vectors["noun"],
        targets=vectors[pos][has_vector],
    )


def _compute_word_vectors(
    run: TrainingRun, corpus: EncodedCorpus, selected: SelectedPhrases, settings: Settings
) -> list[Floats]:
    """Return noun, verb and adjective embeddings in one space."""
    tables = [selected.words[pos] for pos in ("noun", "verb", "adjective")]
    if settings.vectors == "count":
        return compute_count_vectors(corpus, tables, settings.count, run.seed)
    words, _, _ = _train_embeddings(run, corpus, selected, settings.skipgram)
    return [words[table] for table in tables]


def _train_embeddings(
    run: TrainingRun, corpus: EncodedCorpus, selected: SelectedPhrases, settings: SkipGram
) -> tuple[Floats, Floats, Floats]:
    pairs, triples = (selected.phrases[pos] for pos in _FUNCTION_POS)
    float_count = (
        (2 * len(corpus.words) + len(pairs) + len(triples)) * settings.dimensions * settings.replicas
    )
    run.require_memory(4 * float_count, "skipgram.dimensions, skipgram.replicas or phrases.most")
    return run_cached(predict_vectors, corpus, pairs, triples, settings, run.seed)


def _load_noun_vectors(
    run: TrainingRun, corpus: EncodedCorpus, nouns: Ints, settings: Settings
) -> tuple[Ints, Floats]:
    """Return the `nouns` that the file `settings.noun_vectors` contains, and their vectors."""
    if settings.composition != "function":
        raise SettingsError(
            'noun_vectors needs composition = "function": the baselines have one space for all words.'
        )
    lemmas = corpus.get_lemmas(nouns)
    vectors = read_vectors(as_path(settings.noun_vectors), set(lemmas))
    if not vectors:
        raise InputError(
            f"{settings.noun_vectors} has a vector for none of the corpus's nouns, such as "
            f"{', '.join(lemmas[:3])}. Its keys should be plain words, with no part of speech."
        )
    run.report["skipped: nouns that the vector file lacks"] = [
        lemma for lemma in lemmas if lemma not in vectors
    ]
    has_vector = [lemma in vectors for lemma in lemmas]
    return nouns[has_vector], np.stack([vectors[lemma] for lemma in lemmas if lemma in vectors])


def _fit_pos(
    run: TrainingRun, examples: PhraseExamples, settings: FunctionSettings
) -> tuple[Floats, Ints, Array]:
    """Return the parameters, ranks and back-off flags of one POS, as `Lexical` takes them."""
    pos = examples.pos
    if examples.lemmas:
        run.require(len(examples.targets), f"{pos} phrase with a context")
    if settings.rank == "full" and settings.solver == "gradient":
        entry_count = examples.targets.shape[1] * examples.nouns.shape[1] ** examples.arguments.shape[1]
        run.require_memory(4 * entry_count * len(examples.lemmas), f"fit.rank or vocabulary.{pos}s")
    parameters, ranks, backoffs, losses = run_cached(fit_functions, examples, settings, run.seed, run.workers)
    run.report[f"{pos} parameters"] = len(parameters)
    if not np.isnan(losses).all():
        run.report[f"{pos}s' mean held-out loss"] = float(np.nanmean(losses))
    run.report[f"{pos}s that backed off"] = [examples.lemmas[word] for word in np.flatnonzero(backoffs)]
    return parameters, ranks, backoffs
