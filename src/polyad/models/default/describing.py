"""Senses and frames are vectors. This finds the words by which a user can tell what each one stands for."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats, Ints, find_top_k, unit_rows
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node
from polyad.models.composition import Records
from polyad.models.default.fits import Fits
from polyad.models.default.frames import FRAME_ROLES
from polyad.models.default.meanings import WordMeanings
from polyad.models.default.tables import Tables
from polyad.models.word_statistics import get_frequent_word_ids, get_typical_role

_SYNONYMS = 3  # shown for a sense
_PARTNERS = 4  # shown for a sense
_FRAMES = 3  # shown for a clause
_WORDS_OF_A_ROLE = 3  # shown for a frame
_CONTEXT_STRENGTH = 12.0  # how strongly a partner weighs the senses, as the word's whole context


class _Partner(NamedTuple):
    """A word that typically goes with another, as a slot in a shape of those two words."""

    shape: Node
    slot: int
    kind: str


def senses_of(tables: Tables, lexicon: Lexicon, kind: str, word: int) -> Records:
    """A row for each sense, the commonest first. An unambiguous word has one row."""
    senses = tables.senses.of(tables.blocks[kind].start + word) if tables.senses else np.zeros(0, np.int64)
    if tables.senses and len(senses):
        offsets, shares = tables.senses.offsets.take(senses), tables.senses.shares[senses]
    else:
        offsets, shares = np.zeros((1, tables.meanings.width), np.float32), np.ones(1)
    synonyms = _synonyms(tables, lexicon, kind, word, senses, offsets)
    partners = _typical_partners(tables, lexicon, kind, word, offsets, shares)
    return [
        {
            "word": lexicon.words[kind][word],
            "kind": kind,
            "sense": sense + 1,
            "share": share,
            "synonyms": synonyms[sense],
            "arguments": partners[sense],
        }
        for sense, share in enumerate(shares.tolist())
    ]


def frames_here(words: WordMeanings, lexicon: Lexicon) -> Records:
    """For each clause, its likeliest frames, each with the words that it expects in each role."""
    if words.tables.frames is None:
        return []
    table: Records = []
    for row, weights in zip(*words.frames(), strict=True):
        verb = lexicon.get_lemma("verb", words.forest.word_ids[row])
        for frame in find_top_k(weights, _FRAMES).tolist():
            table.append({"verb": verb, "frame": frame, "weight": float(weights[frame])})
    if table:
        frames = [row["frame"] for row in table]
        for role in FRAME_ROLES:
            of_frames = _expected_words(words.tables, lexicon, frames, role)
            for row, expected in zip(table, of_frames, strict=True):
                row[f"{role}s"] = expected
    return table


def _expected_words(tables: Tables, lexicon: Lexicon, frames: list[int], role: str) -> list[list[str]]:
    """For each of these frames, the words that it expects in the role."""
    assert tables.frames is not None
    kind = "verb" if role == "verb" else "noun"
    words = get_frequent_word_ids(lexicon, kind)
    keys = tables.frames.axes @ tables.frames.keys[FRAME_ROLES.index(role)][:, frames]
    scores = tables.directions.dots(tables.blocks[kind].start + words, keys.T) + _familiarity(
        lexicon, kind, words
    )
    return [_best_words(lexicon, kind, words, of_frame, _WORDS_OF_A_ROLE) for of_frame in scores]


def _synonyms(
    tables: Tables, lexicon: Lexicon, kind: str, word: int, senses: Ints, offsets: Floats
) -> list[list[str]]:
    """For each sense: the wordnet's own synonyms first, and then the nearest common words."""
    first = tables.blocks[kind].start
    others = get_frequent_word_ids(lexicon, kind)
    others = others[(others != word) & ~np.isin(first + others, tables.opposites_of(first + word))]
    meanings = tables.directions.take(np.array([first + word])) + tables.weights.substitute_sense * offsets
    cosines = tables.directions.dots(first + others, unit_rows(meanings))
    found = []
    for at in range(len(offsets)):
        listed = []
        if len(senses) and tables.sense_synonyms is not None:
            numbers = (tables.sense_synonyms[senses[at]] - first).tolist()
            listed = [lexicon.words[kind][number] for number in numbers if 0 <= number < tables.sizes[kind]]
        nearest = _best_words(lexicon, kind, others, cosines[at], _SYNONYMS)
        found.append(list(dict.fromkeys(listed + nearest))[:_SYNONYMS])
    return found


def _typical_partners(
    tables: Tables, lexicon: Lexicon, kind: str, word: int, offsets: Floats, shares: Floats
) -> list[list[str]]:
    """For each sense, words that go with the word and that pick this sense out."""
    found: list[list[str]] = [[] for _ in shares]
    partners = _partners(lexicon, kind, word)
    for shape, slot, partner_kind in partners:
        candidates = get_frequent_word_ids(lexicon, partner_kind)
        if not len(candidates):
            continue
        pair = np.full((1, 2), word)
        pair[0, slot] = candidates[0]
        scorer, _, links = Fits(tables, Forest.from_template(shape, pair)).with_candidates(slot, candidates)
        fits = scorer.fit(links[0]) + _familiarity(lexicon, partner_kind, candidates)
        # (senses, candidates): log p(sense | candidate)
        dots = tables.directions.dots(tables.blocks[partner_kind].start + candidates, offsets)
        logits = _CONTEXT_STRENGTH * dots + np.log(shares)[:, None]
        logits -= logits.max(axis=0)
        log_probabilities = logits - np.log(np.exp(logits).sum(axis=0))
        for of_sense, scores in zip(found, fits + 2 * log_probabilities, strict=True):
            of_sense += _best_words(lexicon, partner_kind, candidates, scores, _PARTNERS // len(partners))
    return found


def _partners(lexicon: Lexicon, kind: str, word: int) -> list[_Partner]:
    """The partners that show the senses of this word."""

    def pair(head: str, role: str, dependent: str) -> Node:
        return Node(head, 0).add_dependent(role, Node(dependent, 1))

    with_adjective = pair("noun", "adjective", "adjective")
    match kind:
        case "verb":
            return [_Partner(pair("verb", get_typical_role(lexicon, word), "noun"), 1, "noun")]
        case "noun":
            return [
                _Partner(with_adjective, 1, "adjective"),
                _Partner(pair("verb", "object", "noun"), 0, "verb"),
            ]
        case "adjective":
            return [_Partner(with_adjective, 0, "noun")]
        case "adverb":
            return [_Partner(pair("verb", "adverb", "adverb"), 0, "verb")]
    return []


def _familiarity(lexicon: Lexicon, kind: str, words: Ints) -> Floats:
    """Half the log count. The whole would show the commonest words everywhere, and none would show oddities."""
    return np.log(lexicon.counts[kind][words]) / 2


def _best_words(lexicon: Lexicon, kind: str, words: Ints, scores: Floats, k: int) -> list[str]:
    return [lexicon.words[kind][word] for word in words[find_top_k(scores, k)]]
