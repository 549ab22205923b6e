"""What the corpus's clauses say of roles: who usually has each, and what a pronoun or a name stands for.

`clauses` is the (n, 4) table of `gather_clauses`, and `counts` the (links, places, words) table of `count_links`.
"""

import numpy as np
from scipy import sparse

from polyad.arrays import Array, Floats, Ints, find_top_k, split_into_slices, unit_rows
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.models.default.plausibility import PRIORS
from polyad.training.default.meanings import weighted_mean
from polyad.training.embeddings.regression import predict_ridge

_SMOOTHING = 20  # what is expected of a word counts as this many of its uses
_HALF_TRUSTED_AT = 5  # expected uses in a place; a word with so many weighs half in the regression
_TYPICAL_NAMES = 200
_USUAL_NOUN_WEIGHT = 1e-3  # so that a pronoun that shares no place with a noun gets the usual noun's vector
_MOST_REGRESSED = 200_000  # clauses
_BATCH = 1 << 14
_VERB, _SUBJECT, _OBJECT = range(3)  # columns of `clauses`


def role_shares(
    counts: Ints, totals: dict[str, Ints], meanings: dict[str, Floats], earlier: Floats | None = None
) -> Floats:
    """(PRIORS, words): the log share of a word's uses that are in each place, less that of the words that are there.

    A rare word has about the share that an `earlier` model gave it or else that words of like meaning have, so
    that a *beekeeper* can act and receive though the corpus never shows one doing so.
    """
    priors = np.zeros((len(PRIORS), counts.shape[2]), np.float32)
    for row, (name, slot_index) in enumerate(PRIORS):
        kind = RELATION_TYPES[name][slot_index] or "noun"
        total = totals[kind]
        seen = _count_by_slot(counts, name, slot_index, len(total))
        if not seen.any():
            priors[row] = 0 if earlier is None else earlier[row]
            continue
        usual = seen.sum() / total.sum()
        if earlier is None:
            expected = _expected_by_meaning(seen, total * usual, meanings[kind])
        else:
            expected = np.exp(earlier[row, : len(total)])
        expected *= seen.sum() / (expected @ total)
        weight = max(_SMOOTHING, 1 / usual)  # enough uses to expect one in this place
        shares = np.log((seen + weight * expected) / (total + weight))
        priors[row, : len(total)] = shares - shares @ seen / seen.sum()
    return priors


def _expected_by_meaning(seen: Ints, null_value: Floats, meanings: Floats) -> Floats:
    """(words,): how many times more than by chance words of this meaning are seen in a place."""
    log_ratios = np.log((seen + 0.5) / (null_value + 0.5)).astype(np.float32)
    trust = null_value / (null_value + _HALF_TRUSTED_AT)
    return np.exp(predict_ridge(log_ratios[:, None], meanings, trust).ravel())


def pronoun_vectors(clauses: Ints, nouns: Floats, pronouns: Ints) -> Floats:
    """(pronouns, d): the mean of the nouns that fill the same slots. So "she" is like people, and "it" like things."""
    verbs = clauses[:, _VERB]
    slots = np.concatenate([2 * verbs, 2 * verbs + 1])  # each verb's subject and its object
    words = np.concatenate([clauses[:, _SUBJECT], clauses[:, _OBJECT]])
    cells = slots[words >= 0], words[words >= 0]
    fills = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (slots.max() + 1, len(nouns)))

    is_noun = ~np.isin(np.arange(len(nouns)), pronouns)
    noun_counts = fills @ is_noun.astype(np.float32)
    slot_means = fills @ (nouns * is_noun[:, None]) / np.maximum(noun_counts, 1)[:, None]
    usual = weighted_mean(slot_means, noun_counts)
    # A slot weighs the pronoun's count there times its share there, which favours the slots that are typical of it.
    weights = fills[:, pronouns].toarray() ** 2 / np.maximum(fills.sum(axis=1), 1)[:, None]
    weights = (weights * (noun_counts > 0)[:, None]).T  # (pronouns, slots)
    sums: Floats = weights @ slot_means + _USUAL_NOUN_WEIGHT * usual
    means: Floats = sums / (weights.sum(axis=1, keepdims=True) + _USUAL_NOUN_WEIGHT)
    return means.astype(np.float32)


def intransitivity(clauses: Ints, verbs: int) -> Floats:
    """(verbs,) from 0 to 1: how far a verb is also used with a subject alone, as *melt* is and *arrest* is not."""
    verb, _, _, is_intransitive = clauses[clauses[:, _SUBJECT] >= 0].T
    intransitive = np.bincount(verb[is_intransitive == 1], minlength=verbs)
    transitive = np.bincount(verb[is_intransitive == 0], minlength=verbs)
    return np.minimum(1, 2 * intransitive / (transitive + 1)) ** 2


def stand_ins(counts: Ints, totals: Ints, nouns: Floats, is_name: Array) -> list[int]:
    """Two nouns to stand in for unknown names: a typical person's name, and a typical place's.

    People are the names that are mostly subjects, and places those that mostly follow "of", "in" and the like.
    """
    found = []
    for link, slot_index in (("clause", 1), ("attribute", 2)):
        seen = _count_by_slot(counts, link, slot_index, len(nouns)) * is_name
        typical = find_top_k(seen * (seen / totals) ** 2, min(_TYPICAL_NAMES, int(np.count_nonzero(seen))))
        if len(typical):
            centre = weighted_mean(nouns[typical], np.sqrt(seen[typical]))
            found.append(int(typical[np.argmax(unit_rows(nouns[typical]) @ centre)]))
    return found


def gap_predictions(clauses: Ints, nouns: Floats, verbs: Floats) -> Floats:
    """(2, d, d): ridge regressions from (verb + the other noun) to a clause's subject, and to its object."""
    whole = clauses[(clauses[:, [_VERB, _SUBJECT, _OBJECT]] >= 0).all(axis=1)]
    whole = whole[:: 1 + len(whole) // _MOST_REGRESSED]
    size = nouns.shape[1]
    matrices = []
    for gap, other in ((_SUBJECT, _OBJECT), (_OBJECT, _SUBJECT)):
        gram, cross = np.zeros((size, size)), np.zeros((size, size))
        for rows in split_into_slices(len(whole), _BATCH):
            rest = verbs[whole[rows, _VERB]] + nouns[whole[rows, other]]
            gram += rest.T @ rest
            cross += rest.T @ nouns[whole[rows, gap]]
        penalty = np.trace(gram) / size + 1e-6
        matrices.append(np.linalg.solve(gram + penalty * np.eye(size), cross))
    return np.array(matrices, np.float32)


def _count_by_slot(counts: Ints, link: str, slot_index: int, words: int) -> Ints:
    """(words,): how often each word fills one place of one link."""
    return counts[list(RELATION_TYPES).index(link), slot_index, :words]
