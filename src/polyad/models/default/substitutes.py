"""The words that could replace one word of a phrase in the default model, and keep its meaning."""

import numpy as np

from polyad.arrays import Array, Floats, Ints, find_top_k, row_dots, unit_rows
from polyad.grammar.forest import Forest
from polyad.models.default.fits import Fits
from polyad.models.default.meanings import WordMeanings
from polyad.models.default.quantization import products
from polyad.models.default.tables import Tables

_COMMON_WORDS = 1_000
_WORDS_FOR_A_TOPIC = 4  # with this many other words, a phrase's topic counts half
_SHORTLIST = 300  # candidates beyond the k wanted whose senses and fits are worked out
_CLEARLY_NEARER = 0.15  # a difference of cosines


def substitute_scores(tables: Tables, forest: Forest, row: int, candidates: Ints, k: int) -> Floats:
    """(candidates,) for the word in this row of a forest of one phrase. Those far from the k best are NaN.

    A candidate scores its likeness to the word's sense here, its fit to the word's links and to the rest of the
    phrase, and a bonus if the wordnet gives it for this sense. An opposite comes last.
    """
    words = WordMeanings(tables, forest)
    meaning_rows = tables.blocks[forest.get_pos(row)].start + candidates
    (meaning,) = _in_place_of(words, row, words.rows[[row]])
    topic = _topic(words, row)
    # Rare words have the least certain vectors, and are the least use.
    bonuses = _synonym_bonuses(words, row, meaning_rows) - tables.weights.substitute_rarity * log_ranks(
        candidates
    )

    rough_scores = products((tables.directions, meaning_rows), times=meaning + topic) + bonuses
    shortlist = find_top_k(rough_scores, k + _SHORTLIST)
    listed = meaning_rows[shortlist]
    scores = np.full(len(candidates), np.nan)
    scores[shortlist] = (
        row_dots(_in_place_of(words, row, listed), meaning)
        + tables.directions.take(listed) @ topic
        + bonuses[shortlist]
        + _fit_gains(tables, forest, row, candidates[shortlist])
        - _is_on_the_other_side(tables, words.rows[row], listed)
    )
    return scores


def log_ranks(words: Ints) -> Floats:
    """Near 0 for the commonest words of a kind, and larger for rarer ones. A word's number is its rank."""
    return np.log1p(words / _COMMON_WORDS)


def _topic(words: WordMeanings, row: int) -> Floats:
    """(d,) the direction of the phrase's other words, times how much it counts."""
    is_other = np.arange(len(words.rows)) != row
    others = len(words.rows) - 1
    weight = words.weights.substitute_topic * others / (others + _WORDS_FOR_A_TOPIC)
    return weight * unit_rows((is_other * words.importances) @ words.means)


def _in_place_of(words: WordMeanings, row: int, others: Ints) -> Floats:
    """(others, d) of length 1: what each of these rows of the meanings would mean in the context of this row."""
    tables = words.tables
    meanings = tables.directions.take(others)
    if tables.senses is None:
        return meanings
    contexts = np.repeat(words.contexts[[row]], len(others), axis=0)
    return tables.senses.shifted(others, meanings, contexts, tables.weights.substitute_sense)


def _fit_gains(tables: Tables, forest: Forest, row: int, candidates: Ints) -> Floats:
    """(candidates,) how much better than the word itself each fits its links."""
    weights = tables.weights
    scorer, _, links = Fits(tables, forest).with_candidates(row, np.append(candidates, forest.word_ids[row]))
    gains = np.zeros(len(candidates))
    for link in links:
        fits = scorer.fit(link)
        # To fit far better than the word itself makes a candidate no more of a paraphrase.
        gain = np.minimum(fits[:-1] - fits[-1], weights.substitute_most)
        gains += weights.substitute_fit / np.sqrt(len(links)) * gain
    return gains


def _is_on_the_other_side(tables: Tables, word: int, candidates: Ints) -> Array:
    """Whether each is an opposite, or is nearer to one than to the word, as *drop* is to *fall* and not to *rise*."""
    opposites = tables.opposites_of(word)
    cosines = tables.directions.take(candidates) @ tables.directions.take(np.append(word, opposites)).T
    to_word = cosines[:, 0]
    is_nearer: Array = cosines.max(axis=1) > to_word + _CLEARLY_NEARER
    return np.isin(candidates, opposites) | is_nearer


def _synonym_bonuses(words: WordMeanings, row: int, candidates: Ints) -> Floats:
    """Each of a sense's synonyms gains by that sense's weight here, and the first of them most."""
    tables = words.tables
    bonuses = np.zeros(len(tables.meaning_codes) + 1)  # the last is for the padding, -1
    if tables.senses is not None and tables.sense_synonyms is not None:
        if len(senses := tables.senses.of(words.rows[row])):
            (weights,) = words.sense_weights(np.array([row]))
            synonyms = tables.sense_synonyms[senses]
            ranks = 1 + np.arange(synonyms.shape[1])
            np.add.at(bonuses, synonyms, np.sqrt(weights[:, None] / ranks))
    return tables.weights.substitute_synonym * bonuses[candidates]
