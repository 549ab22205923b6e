"""Van de Cruys, Poibeau and Korhonen (2013): noun factors by NMF, and each verb's matrix by projection."""

from typing import Literal

import numpy as np
from pydantic import Field

from polyad.arrays import Floats, Ints, unit_rows
from polyad.training.cache import run_cached
from polyad.training.counts import Window, compute_window_associations, count_triples
from polyad.training.embeddings.nmf import fit_nmf
from polyad.training.embeddings.weighting import compute_pmi
from polyad.training.latent.core import build_factored_model, build_mixture_model, build_projected_verbs
from polyad.training.run import TrainingResult, TrainingRun, select_words
from polyad.training.settings import Section, Vocabulary
from polyad.training.vocabulary import EncodedCorpus
from polyad.training.word_forms import build_lexicon


class NmfSettings(Section):
    factors: int = Field(300, ge=1, le=2_000)
    verb_factors: int = Field(0, ge=0, le=2_000)
    updates: int = Field(100, ge=1)
    step: float = Field(1.0, gt=0, lt=2)
    scale: Literal["length", "sum"] = "length"


class Settings(Section):
    vocabulary: Vocabulary
    window: Window = Window()
    nmf: NmfSettings = NmfSettings()
    triples: Literal["pmi", "count"] = "pmi"


def train(run: TrainingRun, settings: Settings) -> TrainingResult:
    corpus = run.encode_corpus(settings.vocabulary.least_count)
    nouns = select_words(corpus, "noun", settings.vocabulary.nouns, settings.vocabulary)
    verbs, triples, counts = _select_verbs(corpus, nouns, settings.vocabulary)
    run.require(len(verbs), "verb with a common noun as subject and another as object")
    factors, verb_factors = settings.nmf.factors, settings.nmf.verb_factors
    float_count = (1 + verb_factors) * factors**2 + 2 * len(nouns) * factors
    run.require_memory(4 * float_count, "nmf.verb_factors or nmf.factors")

    weights = _compute_triple_weights(run, triples, counts, settings)
    projected = build_projected_verbs(
        triples, weights, _fit_factors(run, corpus, nouns, factors, settings), len(verbs)
    )
    lexicon = build_lexicon(corpus, {"noun": nouns, "verb": verbs}, has_compounds=False)
    if verb_factors:
        mixtures = _fit_factors(run, corpus, verbs, verb_factors, settings)
        return TrainingResult(lexicon, build_mixture_model(projected, mixtures, run.workers))
    return TrainingResult(lexicon, build_factored_model(projected, run.workers))


def _select_verbs(corpus: EncodedCorpus, nouns: Ints, vocabulary: Vocabulary) -> tuple[Ints, Ints, Ints]:
    """Return the most frequent verbs with `nouns`, their (n, 3) triples as model word ids, and the (n,) counts."""
    verb, subject, object_, count = run_cached(count_triples, corpus).to_numpy().T
    noun_index = corpus.build_index_map(nouns)
    has_nouns = (noun_index[subject] >= 0) & (noun_index[object_] >= 0)
    verb_counts = np.bincount(verb[has_nouns], count[has_nouns], len(corpus.words))
    verbs = select_words(corpus, "verb", vocabulary.verbs, vocabulary, verb_counts)
    verbs = verbs[verb_counts[verbs] > 0]
    triples = np.column_stack([corpus.build_index_map(verbs)[verb], noun_index[subject], noun_index[object_]])
    is_known = (triples >= 0).all(axis=1)
    return verbs, triples[is_known], count[is_known]


def _compute_triple_weights(run: TrainingRun, triples: Ints, counts: Ints, settings: Settings) -> Floats:
    """Return the (n,) cells of the tensor X, and report the skipped triples."""
    if settings.triples == "pmi":
        weights: Floats = np.maximum(compute_pmi(list(triples.T), counts), 0)
    else:
        weights = counts.astype(np.float32)
    used_count = int(np.count_nonzero(weights))
    run.require(used_count, "triple whose words occur together more than by chance")
    run.report["distinct triples used"] = used_count
    run.report["skipped: triples with a PMI of 0 or less"] = len(weights) - used_count
    transitive_count = run.corpus.report["events"]["with subject and object"]
    run.report["skipped: events with a pronoun, a name or a rare word"] = transitive_count - int(counts.sum())
    return weights


def _fit_factors(
    run: TrainingRun, corpus: EncodedCorpus, words: Ints, factors: int, settings: Settings
) -> Floats:
    """Return the (words, factors) W of V = W H, where V has the words' positive PMI with their contexts."""
    v = compute_window_associations(corpus, words, settings.window)
    run.require(v.nnz, "word with a context outside the stop list")
    w, _ = run_cached(fit_nmf, v, factors, settings.nmf.updates, run.seed, run.workers, settings.nmf.step)
    if settings.nmf.scale == "length":
        return unit_rows(w.T).T.copy()
    return w  # each column sums to 1
