"""Find near words: substitutes for a query word with a similar embedding and similar selectional preferences."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from polyad.arrays import Array, Floats, Ints, find_top_k, unit_rows
from polyad.errors import PolyadError, UnsupportedError
from polyad.grammar.structure import Node
from polyad.models.model import Model
from polyad.search.antonyms import is_dissimilar, is_possible_antonym
from polyad.search.bundled_model import resolve_model
from polyad.search.hits import QueryExpansion
from polyad.search.index import ROLES, EventIndex
from polyad.search.lemma_normalization import is_same_language
from polyad.search.scope import RoleQuery, get_role_pos
from polyad.search.word_matching import find_lemma_ids, match_word

_OVERSAMPLING_FACTOR = 3  # nearest neighbors to rerank for each requested near word
_MIN_RELATIVE_SCORE = 0.7  # as a proportion of the best candidate's score
_MAX_COSINE = 0.999  # only an exact match scores 1
_CONTEXT_WORD_COUNT = 400  # preferences are compared over this many of the most frequent nouns or verbs
_BASELINE_WORD_COUNT = 20  # a context word's baseline plausibility is its mean over about this many words
_MIN_ROLE_MARGIN = 2  # the difference in log plausibility at which a noun prefers one role to the other
_OPPOSITE_ROLE = {"subject": "object", "object": "subject"}


def expand_query(
    index: EventIndex,
    role_queries: Mapping[str, RoleQuery],
    model: Model | str | None,
    limit: int,
    min_cosine: float,
    excluded_words: Sequence[str],
) -> QueryExpansion:
    """Find the near words in `index` for the subject, verb and object of `role_queries`.

    Args:
        limit: the maximum number of near words for each query word.
        min_cosine: the minimum similarity to the query word.
        excluded_words: words, in any form, that must not be returned.
    """
    model = resolve_model(model)
    if not is_same_language(model.lexicon, index.lemmas):
        warning = "No near words: the model has few of this corpus's verbs. Use a model of its language."
        return QueryExpansion(warnings=[warning])
    lemmas_by_role = {role: role_queries[role].lemmas for role in ROLES if role in role_queries}
    expansion = QueryExpansion()
    for role, lemmas in lemmas_by_role.items():
        pos = get_role_pos(role)
        try:
            candidates = _find_candidates(model, lemmas_by_role, role, limit, min_cosine)
        except UnsupportedError:
            return QueryExpansion(warnings=["No near words: this model cannot compare single words."])
        allowed = set(index.decode_lemmas(find_lemma_ids(index, list(candidates), [pos]))) - set(lemmas)
        for word in excluded_words:
            allowed -= set(match_word(index, word, pos).lemmas)
        related = {lemma: cosine for lemma, cosine in candidates.items() if lemma in allowed}
        if index.is_english:
            expansion.words[role] = {
                lemma: cosine
                for lemma, cosine in related.items()
                if not is_possible_antonym(lemmas, lemma, pos) and not is_dissimilar(lemmas, lemma, pos)
            }
        elif related:
            expansion.warnings.append(
                f"No near words for the {role}: Polyad can exclude antonyms only in English. "
                f"Add any of these related words to the query: {', '.join(related)}."
            )
    return expansion


def _find_candidates(
    model: Model, lemmas_by_role: Mapping[str, Sequence[str]], role: str, limit: int, min_cosine: float
) -> dict[str, float]:
    """Map candidate lemmas to their cosine with the nearest query word in `role`. Names and unknown words have none."""
    pos = get_role_pos(role)
    is_participant = role in _OPPOSITE_ROLE
    opposite_lemmas = lemmas_by_role.get(_OPPOSITE_ROLE[role], []) if is_participant else []
    opposite_cosines = _compute_cosines(model, opposite_lemmas, pos).values()
    verb_ids = _lookup_word_ids(model, lemmas_by_role.get("verb", []), "verb") if is_participant else []
    cosine_by_lemma: dict[str, float] = {}
    for word_id, cosines in _compute_cosines(model, lemmas_by_role[role], pos).items():
        # A word that is closer to the other participant would match the reversed event.
        cosines = np.where(cosines >= np.max([cosines, *opposite_cosines], axis=0), cosines, 0)
        cosines[word_id] = 0
        candidates = find_top_k(cosines, _OVERSAMPLING_FACTOR * limit)
        candidates = candidates[cosines[candidates] >= min_cosine]
        for verb_id in verb_ids:
            candidates = candidates[~_has_opposite_role(model, verb_id, word_id, candidates)]
        if not len(candidates):
            continue
        scores = cosines[candidates] * _compare_preferences(model, role, word_id, candidates)
        top = find_top_k(scores, limit)
        for candidate in candidates[top[scores[top] >= _MIN_RELATIVE_SCORE * scores.max()]]:
            lemma = model.lexicon.words[pos][candidate]
            cosine = max(float(cosines[candidate]), cosine_by_lemma.get(lemma, 0))
            cosine_by_lemma[lemma] = min(cosine, _MAX_COSINE)
    return cosine_by_lemma


def _lookup_word_ids(model: Model, words: Sequence[str], pos: str) -> list[int]:
    """Return the distinct ids of `words`, skipping unknown words."""
    word_ids = []
    for word in words:
        with suppress(PolyadError):
            word_ids.append(model.lexicon.get_word_id(word, pos))
    return list(dict.fromkeys(word_ids))


def _compute_cosines(model: Model, words: Sequence[str], pos: str) -> dict[int, Floats]:
    """Map the id of each known non-name in `words` to its cosine with every word of `pos`, or 0 with a name."""
    template = Node(pos, 0)
    all_ids = np.arange(len(model.lexicon.words[pos]))[:, None]
    is_name = model.lexicon.names if pos == "noun" else np.zeros(len(all_ids), bool)
    cosines_by_id = {}
    for word_id in _lookup_word_ids(model, words, pos):
        if not is_name[word_id]:
            cosines = model.composition.compute_similarities(template, all_ids[[word_id]], template, all_ids)
            cosines_by_id[word_id] = np.where(is_name, 0, np.nan_to_num(cosines))
    return cosines_by_id


def _score_pairs(model: Model, role: str, verb_ids: Ints, noun_ids: Ints) -> Floats:
    """Return the plausibility of each noun in `role` of its verb. The id arrays are broadcast together."""
    verb_ids, noun_ids = np.broadcast_arrays(verb_ids, noun_ids)
    template = Node("verb", 0).add_dependent(role, Node("noun", 1))
    pairs = np.column_stack([verb_ids.ravel(), noun_ids.ravel()])
    return model.composition.score_plausibility(template, pairs).reshape(verb_ids.shape)


def _has_opposite_role(model: Model, verb_id: int, noun_id: int, candidates: Ints) -> Array:
    """Mask the `candidates` that prefer the role opposite to the noun's: police arrest, and suspects are arrested."""
    noun_ids = np.append(noun_id, candidates)
    try:
        subject_scores = _score_pairs(model, "subject", np.array(verb_id), noun_ids)
        margins = subject_scores - _score_pairs(model, "object", np.array(verb_id), noun_ids)
    except UnsupportedError:
        return np.zeros(len(candidates), bool)
    signs = np.where(abs(margins) > _MIN_ROLE_MARGIN, np.sign(margins), 0)
    is_opposite: Array = signs[0] * signs[1:] < 0
    return is_opposite


def _compare_preferences(model: Model, role: str, word_id: int, candidates: Ints) -> Floats:
    """Return the correlation, clipped at 0, of each candidate's selectional preferences with those of `word_id`.

    This separates "murder" from "arrest" and "protest" from "protester", whose embeddings are similar.
    """
    frequent_nouns = np.flatnonzero(~model.lexicon.names)[:_CONTEXT_WORD_COUNT]
    frequent_verbs = np.arange(len(model.lexicon.words["verb"]))[:_CONTEXT_WORD_COUNT]
    frequent_ids = frequent_verbs if role == "verb" else frequent_nouns
    baseline_ids = frequent_ids[:: len(frequent_ids) // _BASELINE_WORD_COUNT + 1]

    def score_contexts(word_ids: Ints, noun_role: str) -> Floats:
        """Return (words, context words) plausibility scores."""
        if role == "verb":
            return _score_pairs(model, noun_role, word_ids[:, None], frequent_nouns)
        return _score_pairs(model, noun_role, frequent_verbs, word_ids[:, None])

    def compute_correlations(noun_role: str) -> Floats:
        baseline = score_contexts(baseline_ids, noun_role).mean(axis=0)
        preferences = score_contexts(np.append(word_id, candidates), noun_role) - baseline
        profiles = unit_rows(preferences - preferences.mean(axis=1, keepdims=True))
        correlations: Floats = np.maximum(profiles[1:] @ profiles[0], 0)
        return correlations

    try:
        if role == "verb":
            return np.minimum(compute_correlations("subject"), compute_correlations("object"))
        return compute_correlations(role)
    except UnsupportedError:  # a model without plausibility scores ranks by cosine alone
        return np.ones(len(candidates))
