"""What each word of a forest means where it stands, and how much it counts. vectors.py adds these up."""

import numpy as np

from polyad.arrays import Array, Floats, Ints, unit_rows
from polyad.grammar.forest import POS_IDS, Forest, NounType
from polyad.models.default.clauses import Arguments, own_arguments, understood_arguments
from polyad.models.default.layout import meaning_rows
from polyad.models.default.spelling import identity_signs, spelled
from polyad.models.default.sums import add_rows, sum_by_group
from polyad.models.default.tables import Tables
from polyad.utils.lazy import lazy

# A word that makes up this share of the corpus tells half as much about its neighbours' senses as a rare one.
HALF_CONTEXT_WEIGHT = 1e-3
# With this many other words in a phrase, each one's part in a context is down by a factor of sqrt(2).
_WORDS_FOR_A_TOPIC = 6
_WORDS_OF_A_CLAUSE = 3  # a phrase of up to this many content words is not long at all


class WordMeanings:
    """Arrays have a row for each row of the forest, unless they say otherwise. d is the width of a meaning.

    Attributes:
        rows: each word's row in the model's table of meanings.
        means: (rows, d) each word's mean meaning, whatever its context.
        naming: each word's Naming.
    """

    def __init__(self, tables: Tables, forest: Forest) -> None:
        self.tables = tables
        self.weights = tables.weights
        self.forest = forest
        self.rows = meaning_rows(forest, tables.blocks)
        self.means = tables.unpacked.take(self.rows)
        self.naming = forest.noun_types
        if tables.namings is not None:
            # A known word is a name or a pronoun if it mostly is one, so that capitals cannot change a vector.
            self.naming = np.where(forest.word_ids >= 0, tables.namings[self.rows], forest.noun_types)

    @lazy
    def arguments(self) -> Arguments:
        """A word's tensor reads only its own arguments, so the multilinear form knows no others."""
        return own_arguments(self.forest) if self.tables.is_multilinear else understood_arguments(self.forest)

    @lazy
    def is_content(self) -> Array:
        is_content = self.forest.has_pos("noun", "verb", "adjective", "adverb")
        is_content[self.naming == NounType.PRONOUN] = False
        return is_content

    @lazy
    def length_factor(self) -> Floats:
        """(phrases,) how long each phrase is: 0 for a bare clause, and toward 1 for a long sentence.

        The longer a sentence is, the more ways there are to say the same, and the less sure its parse is. Its
        structure then counts for less, and its rare words for more.
        """
        words = np.bincount(self.forest.phrase_ids[self.is_content], minlength=len(self.forest))
        extra = np.maximum(0, words - _WORDS_OF_A_CLAUSE)
        length_factor: Floats = extra**2 / (extra**2 + self.weights.long_at**2 + 1e-9)
        return length_factor.astype(np.float32)

    @lazy
    def rarities(self) -> Floats:
        """1 for a rare word, and toward 0 for a frequent one: smooth inverse frequency."""
        length_factor = self.length_factor[self.forest.phrase_ids]
        return self.tables.rarities(
            self.rows, self.weights.frequent * self.weights.long_frequent**length_factor
        )

    @lazy
    def importances(self) -> Floats:
        """How much each word counts in itself, wherever it hangs in the tree."""
        forest, weights = self.forest, self.weights
        length_factor = self.length_factor[forest.phrase_ids]
        importances: Floats = self.rarities.copy()
        is_verb = forest.has_pos("verb")
        importances[is_verb] *= weights.verb * weights.long_verb ** length_factor[is_verb]
        # A pronoun is frequent, but in a short phrase it says who did what.
        is_pronoun = self.naming == NounType.PRONOUN
        importances[is_pronoun] += weights.pronoun * (1 - length_factor[is_pronoun])
        importances[forest.is_unknown()] *= weights.unknown
        return importances

    @lazy
    def contexts(self) -> Floats:
        """(rows, d): for each word, `near` times its head and dependents, plus `far` times all the other words."""
        forest, weights = self.forest, self.weights
        phrases, every = forest.phrase_ids, np.arange(len(self.rows))
        # How much each word tells of the others' senses.
        context_weights = np.where(
            self.is_content & (forest.word_ids >= 0), self.tables.rarities(self.rows, HALF_CONTEXT_WEIGHT), 0
        )
        other_context_weights = np.bincount(phrases, context_weights, len(forest))[phrases] - context_weights
        far = (weights.far / np.sqrt(1 + other_context_weights / _WORDS_FOR_A_TOPIC)).astype(np.float32)
        far[other_context_weights == 0] = 0  # or rounding errors would be left, where the context is empty

        # All the other words are the whole phrase, less the word itself.
        of_phrases = sum_by_group(self.means, context_weights, phrases, len(forest))
        contexts: Floats = of_phrases.take(phrases, axis=0)
        contexts *= far[:, None]
        dependents, heads = _neighbours(forest)
        targets = np.concatenate([every, dependents, heads])
        sources = np.concatenate([every, heads, dependents])
        scales = np.concatenate([-far, np.full(2 * len(heads), weights.near, np.float32)])
        add_rows(contexts, targets, scales * context_weights[sources], self.means, sources)
        return contexts

    def sense_weights(self, rows: Ints) -> Floats:
        """(len(rows), most senses): how these words' contexts weigh their senses, padded with zeros."""
        if self.tables.senses is None:
            return np.ones((len(rows), 1), np.float32)
        return self.tables.senses.weights(self.rows[rows], self.contexts[rows])

    def in_context(self) -> Floats:
        """(rows, d), a new array: each word's meaning, moved toward its sense here."""
        senses, weights = self.tables.senses, self.weights
        if senses is None:
            meanings = self.means.copy()
        elif self.tables.is_multilinear:
            meanings = self.means + weights.sense * self._linear_shifts()
        else:
            strengths = np.where(self.forest.has_pos("noun"), weights.noun_sense, weights.sense)
            meanings = senses.shifted(self.rows, self.means, self.contexts, strengths)
        return self._with_spellings(meanings, np.arange(len(meanings)))

    def as_marked(self, rows: Ints) -> Floats:
        """(len(rows), d): these words' meanings, where the sense counts for more than it does in a phrase."""
        senses, weights = self.tables.senses, self.weights
        if senses is None or self.tables.is_multilinear:
            return self.in_context()[rows]
        contexts = self.contexts[rows]
        meanings = senses.shifted(self.rows[rows], self.means[rows], contexts, weights.marked_sense)
        return self._with_spellings(unit_rows(meanings + weights.marked_context * unit_rows(contexts)), rows)

    def frames(self) -> tuple[Ints, Floats]:
        """The rows of the verbs that have a known common noun, and their (verbs, frames) posteriors."""
        forest, frames = self.forest, self.tables.frames
        assert frames is not None
        subjects, objects, _ = self.arguments
        # The last entry is for the row -1, an absent noun.
        is_evidence = np.append((forest.word_ids >= 0) & (self.naming == NounType.COMMON), False)
        verbs = np.flatnonzero(forest.has_pos("verb") & (is_evidence[subjects] | is_evidence[objects]))
        members = np.column_stack([subjects[verbs], verbs, objects[verbs]])
        is_present = is_evidence[members]
        codes = np.zeros((*members.shape, frames.axes.shape[1]), np.float32)
        codes[is_present] = self.means[members[is_present]] @ frames.axes
        return verbs, frames.posteriors(codes, is_present, self.weights.frame_temperature)

    def _with_spellings(self, meanings: Floats, rows: Ints) -> Floats:
        """Changes the meanings of these rows in place.

        A name or a pronoun gains a vector of its own, so that two names are less alike than their meanings are.
        An unknown word or a number has only its spelling.
        """
        forest, patterns = self.forest, self.tables.patterns
        if patterns is None:
            return meanings
        naming, spellings = self.naming[rows], forest.surface_form_ids[rows]
        if len(names := np.flatnonzero((naming == NounType.NAME) | (naming == NounType.PRONOUN))):
            weight = np.float32(self.weights.name_spelling / np.sqrt(patterns.shape[1]))
            signs = identity_signs(self.rows[rows[names]], patterns)
            meanings[names] = unit_rows(meanings[names] + weight * signs)
        if len(unknown := np.flatnonzero((forest.word_ids[rows] < 0) & (spellings >= 0))):
            distinct, indexes = np.unique(spellings[unknown], return_inverse=True)
            lemmas = [forest.lemmas[spelling] for spelling in distinct.tolist()]
            meanings[unknown] = spelled(lemmas, patterns)[indexes]
        return meanings

    def _linear_shifts(self) -> Floats:
        """(rows, d): the senses of the multilinear form.

        A verb reads its own subject and object, and an adjective its noun, through their selection vectors.
        """
        forest, tables = self.forest, self.tables
        assert tables.senses is not None
        subjects, objects, _ = self.arguments
        nouns = np.flatnonzero(forest.has_pos("noun"))
        # The last row is for an absent noun.
        context_weights = np.zeros((len(self.rows) + 1, self.means.shape[1]), np.float32)
        context_weights[nouns] = (
            tables.selection["noun"].take(forest.word_ids[nouns]) @ tables.build_context_matrix
        )
        # An adjective with dependents of its own is a finished phrase before it meets its noun.
        is_leaf = ~np.isin(np.arange(len(self.rows)), forest.heads)
        firsts = np.where(forest.has_role("adjective") & is_leaf, forest.heads, subjects)
        shifts = tables.senses.linear_shifts(self.rows, context_weights[firsts], context_weights[objects])
        shifts[~forest.has_pos("verb", "adjective")] = 0
        return shifts


def _neighbours(forest: Forest) -> tuple[Ints, Ints]:
    """The rows of each dependent and its head. A preposition is skipped: its noun hangs on the word above it."""
    heads = forest.heads
    is_under_preposition = (heads >= 0) & (forest.pos_ids[heads] == POS_IDS["preposition"])
    heads = np.where(is_under_preposition, heads[heads], heads)
    dependents = np.flatnonzero((heads >= 0) & ~forest.has_pos("preposition"))
    return dependents, heads[dependents]
