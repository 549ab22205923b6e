"""Calibrating plausibility against the corpus's own sentences.

A percentile says where a score falls among those of real phrases, so the model keeps quantiles of their scores.
Pronouns, numbers and unknown nouns tell little, so they get priors that make them fit like an ordinary noun.
"""

import math
from dataclasses import replace

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.corpus.shard import build_forest
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.grammar.structure import PARTS_OF_SPEECH
from polyad.models.default.composition import Default
from polyad.models.default.fits import Fits
from polyad.models.default.layout import meaning_rows
from polyad.models.default.links import Linked
from polyad.models.default.plausibility import PRIORS
from polyad.models.default.tables import SAMPLED
from polyad.training.vocabulary import EncodedCorpus

_SAMPLES = 2_000  # scores kept for each construction
_QUANTILES = 500  # and for each place of a construction
_SLOT_COUNT = 3  # a link's function and its two arguments
_MOST_SHARDS = 12
_MOST_SENTENCES = 60_000
_ENOUGH_TO_REPLACE = (
    200  # links of one construction; with fewer, an adapted model keeps the first model's scores
)
# A pronoun is judged by the places that it suits well, since "she" is rarely what is eaten.
_VAGUE_QUANTILE = 0.6
_LEAST_ROLE_WEIGHT = 1e-3


def sample_sentences(corpus: EncodedCorpus, numbers: dict[str, Ints]) -> Forest:
    """Trees from all over the corpus. `numbers` maps the corpus's word numbers to each kind's own."""
    all_shards = corpus.corpus.shards
    shards = all_shards[:: math.ceil(len(all_shards) / _MOST_SHARDS)]
    parts, size = [], 0
    for shard in shards:
        forest = build_forest(shard)
        every = 1 + len(forest) * len(shards) // _MOST_SENTENCES
        forest = forest.take(np.arange(0, len(forest), every))
        in_corpus = corpus.read(shard).words[forest.positions]
        words = np.full(len(forest.heads), -1)
        for code, kind in enumerate(PARTS_OF_SPEECH):
            is_of_kind = forest.pos_ids == code
            words[is_of_kind] = numbers[kind][in_corpus[is_of_kind]]
        parts.append((size + np.arange(len(forest)), replace(forest, word_ids=words)))
        size += len(forest)
    return Forest.merge(size, parts)


def calibrated(model: Default, sentences: Forest) -> Default:
    """With the scores that percentiles are taken among, and with priors for pronouns and unknown nouns."""
    assert model.namings is not None
    usual_naming = model.namings[meaning_rows(sentences, model.blocks)]
    is_common = (
        (sentences.word_ids >= 0)
        & (usual_naming < NounType.PRONOUN)
        & (sentences.noun_types == NounType.COMMON)
    )
    is_common = np.append(is_common, True)  # for -1, an absent word
    fits = Fits(replace(model, stand_ins=[]), sentences)
    fits.links = [each.only(np.flatnonzero(is_common[each.members].all(axis=1))) for each in fits.links]
    if model.word_samples is None:
        samples = np.zeros((len(SAMPLED), _SAMPLES), np.float32)
        word_samples, enough = np.zeros((len(SAMPLED), _SLOT_COUNT, _QUANTILES), np.float32), 1
    else:
        samples, word_samples, enough = model.samples.copy(), model.word_samples.copy(), _ENOUGH_TO_REPLACE
    fits.links = [each for each in _with_parts_of_clauses(fits.links) if len(each.function) >= enough]

    rng = np.random.default_rng(0)
    for construction, scores in fits.link_scores():
        if len(scores) >= enough:
            samples[construction] = rng.permutation(_quantiles(scores, _SAMPLES))
    for construction, slot_index, _, shares in fits.shares():
        if len(shares) >= enough:
            word_samples[construction, slot_index] = _quantiles(shares, _QUANTILES)
    return replace(model, samples=samples, word_samples=word_samples, priors=_with_vague_nouns(model, fits))


def _with_parts_of_clauses(links: list[Linked]) -> list[Linked]:
    """A subject or an object alone is also compared with those of whole clauses."""
    by_name = {each.name: each for each in links}
    if clauses := by_name.get("clause"):
        _, verb, subject, object_ = clauses.only(clauses.first >= 0)
        absent = np.full(len(verb), -1)
        for name, noun in (("subject", subject), ("clause", object_)):
            members = np.column_stack([verb, absent, noun])
            if name in by_name:
                members = np.vstack([by_name[name].members, members])
            by_name[name] = Linked(name, *members.T)
    return list(by_name.values())


def _with_vague_nouns(model: Default, fits: Fits) -> Floats:
    """Priors with which a pronoun, a number or an unknown noun suits its place as well as the usual noun there."""
    assert model.namings is not None
    vague = np.flatnonzero(model.namings[model.blocks["noun"]] >= NounType.PRONOUN)
    vague[-1] = -1  # the unknown noun
    vectors = model.selection["noun"].take(vague)
    links_by_name = {links.name: links for links in fits.links}
    priors = model.priors.copy()
    for row, (name, slot_index) in enumerate(PRIORS):
        is_noun_argument = slot_index > 0 and RELATION_TYPES[name][slot_index] == "noun"
        if not is_noun_argument or name not in links_by_name:
            continue
        links = links_by_name[name]
        filled = links.only(links.members[:, slot_index] >= 0)
        if not len(filled.function):
            continue
        usual = np.median(
            fits.scorer.association(name, slot_index, filled.function, filled.members[:, slot_index])
        )
        part = "p" if slot_index == 1 else "q"  # the function's row for its first or its second argument
        functions = model.selection[f"{name}.{part}"].take(fits.scorer.words.numbers[filled.function])
        theirs = np.quantile(functions @ vectors.T, _VAGUE_QUANTILE, axis=0)
        priors[row, vague] = (usual - theirs) / max(model.weights.role_share, _LEAST_ROLE_WEIGHT)
    return priors


def _quantiles(values: Array, count: int) -> Floats:
    return np.quantile(values, (np.arange(count) + 0.5) / count)
