"""A wordnet in the numbers of a model's words: what it says of each sense, and which words belong together."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property

import numpy as np
from scipy import sparse

from polyad.arrays import Floats, Ints, row_dots, unit_rows
from polyad.training.wordnet_files import Wordnet

# What describes a sense. Chosen by how well the description picks the sense of WordNet's own example sentences.
_DESCRIPTION = {
    "own words": 0.8,
    "definition": 1.7,
    "examples": 0.5,
    "broader words": 1.0,
    "broader definitions": 0.5,
    "narrower words": 0.5,
    "narrower definitions": 0.6,
    "similar": 1.2,
    "derived": 0.7,
    "much broader": 0.4,
    "siblings": 0.9,
}
# How strongly each relation draws two words together.
_PULLS = {"same": 1.0, "broader": 0.6, "narrower": 0.15, "similar": 0.7, "derived": 0.15}
_RANK_DECAY = 1.3  # a sense's share starts as its rank to minus this power
_SENSE_PULL = 0.4  # of a word's own senses' descriptions, beside those relations
_COMPOUND_WEIGHT = 0.7  # of the parts of "motor vehicle", beside the words of a definition
_DEFINITION_WEIGHT = 0.3  # of a related synset's definition, beside its words
_INDIRECT_OPPOSITE = 0.3  # the strength of an opposite's similar word, beside the opposite itself
_OPPOSITES_SMOOTHING = 0.3  # so that a word with only a weak opposite is pushed less
_FULLY_OPPOSITE = 1 / 6  # from this strength up; words that are opposite only in rare senses are pushed less
_LEAST_OPPOSITE = 0.08  # the strength from which a pair is stored
_PUSHING_ROUNDS = 3
_SHARE_POWER = 0.2  # how much a synonym is preferred for having few other senses
_SYNONYMS = 6  # kept for each sense
_OWN_SYNSET_WEIGHT = 100  # so that a synset's own words come before those of its neighbours
_TYPICAL_TOKENS = 1e7  # turns a frequency into a count
_DAMPING = 0.75
_WORD = re.compile(r"[^\W\d_]+")  # letters only


class SenseGraph:
    """A *sense* is a pair of a word and a synset. They are sorted by word, and then by the wordnet's rank."""

    def __init__(
        self,
        wordnet: Wordnet,
        words: Mapping[tuple[str, str], int],
        in_text: Callable[[str], int],
        context_weights: Floats,
    ) -> None:
        """`words` numbers each (lemma, kind). `in_text` finds a word of a definition, or gives -1."""
        self._wordnet = wordnet
        self._in_text = cache(in_text)
        self._cues = context_weights
        synset_count = len(wordnet.synset_ids)
        self._shape = synset_count, len(context_weights)
        senses = sorted(
            (words[entry], rank, synset)
            for entry, synsets in wordnet.senses.items()
            if entry in words
            for rank, synset in enumerate(synsets, 1)
        )
        self.words, ranks, self.synsets = np.array(senses, np.int64).reshape(-1, 3).T
        self.starts = np.searchsorted(self.words, np.arange(len(context_weights) + 1))
        falling = ranks**-_RANK_DECAY
        self.shares = falling / np.bincount(self.words, falling)[self.words]
        # (synsets, words): how much of each word belongs to each synset
        self._members = _matrix(self.shares, self.synsets, self.words, self._shape)
        self._related = {}  # (synsets, synsets) for each relation
        for name, pairs in wordnet.relations.items():
            sources, targets = np.array(pairs, np.int64).reshape(-1, 2).T
            self._related[name] = (
                _matrix(np.ones(len(pairs)), sources, targets, (synset_count, synset_count)) > 0
            )

    def sense_meanings(self, meanings: Floats) -> Floats:
        """(senses, d) of length 1: the mean of the words that describe each sense, but for the word itself."""
        return unit_rows(self._descriptions @ meanings)

    def drawn_together(self, meanings: Floats, pull: float, push: float) -> Floats:
        """(words, d): each word moves toward its relatives and its senses, and away from its opposites."""
        relatives = _damped(sum(weight * self._between(name) for name, weight in _PULLS.items()))
        opposites = self._opposites
        opposites = (
            sparse.diags_array(1 / (opposites.sum(axis=1) + _OPPOSITES_SMOOTHING), dtype=np.float32)
            @ opposites
        )
        senses = _matrix(
            self.shares, self.words, np.arange(len(self.words)), (len(meanings), len(self.words))
        )
        start = meanings + _SENSE_PULL * pull * (senses @ self.sense_meanings(meanings))
        moved = meanings
        for _ in range(2):  # the second round reaches the relatives' relatives
            moved = unit_rows(start + pull * (relatives @ moved) - push * (opposites @ moved))
        return moved

    def kept_apart(self, meanings: Floats, most: float) -> Floats:
        """(words, d): opposites move apart until their cosine is about `most`, and take their synonyms along."""
        pairs = self._between("opposite").tocoo()
        synonyms = _damped(self._between("same") + _PULLS["similar"] * self._between("similar"))
        for _ in range(_PUSHING_ROUNDS):
            excess = np.maximum(0, row_dots(meanings[pairs.row], meanings[pairs.col]) - most)
            excess *= np.minimum(1, pairs.data * (1 / _FULLY_OPPOSITE))
            pushes = np.bincount(pairs.row, excess > 0, len(meanings))[pairs.row]
            lengths = excess / 2 / np.sqrt(np.maximum(pushes, 1))  # each word of a pair goes half the way
            steps = _matrix(lengths, pairs.row, pairs.col, pairs.shape) @ meanings
            meanings = unit_rows(meanings - steps - synonyms @ steps / 2)
        return meanings

    def opposite_pairs(self) -> Ints:
        """(pairs, 2) sorted, in both orders: opposites and their synonyms, unless the two are also synonyms."""
        pairs = (self._opposites - self._between("same")).tocoo()
        kept = np.column_stack([pairs.row, pairs.col])[pairs.data >= _LEAST_OPPOSITE]
        return np.unique(np.vstack([kept, kept[:, ::-1]]), axis=0).astype(np.int32)

    def synonyms(self, senses: Ints, frequencies: Floats) -> Ints:
        """(senses, _SYNONYMS), padded with -1: the synset's other words, then those of similar and broader ones.

        Among those, a word comes first if it is often used in that sense.
        """
        uses = _TYPICAL_TOKENS * self.shares * frequencies[self.words]
        fitness = _matrix(np.log1p(uses) * self.shares**_SHARE_POWER, self.synsets, self.words, self._shape)
        synsets = self.synsets[senses]
        near = (self._related["similar"] + self._related["broader"]).astype(np.float32)[synsets]
        scores = (_OWN_SYNSET_WEIGHT * fitness[synsets] + near @ fitness).tocoo()  # (senses, words)

        order = np.lexsort((-scores.data, scores.row))
        rows, candidates = scores.row[order], scores.col[order]
        is_other_word = candidates != self.words[senses][rows]
        rows, candidates = rows[is_other_word], candidates[is_other_word]
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)  # within each row
        kept = ranks < _SYNONYMS
        table = np.full((len(senses), _SYNONYMS), -1, np.int32)
        table[rows[kept], ranks[kept]] = candidates[kept]
        return table

    @cached_property
    def _descriptions(self) -> sparse.csr_array:
        """(senses, words): how much each word counts in the description of each sense."""
        related = {name: each.astype(np.float32) for name, each in self._related.items()}
        members = self._members
        definitions = self._bags(self._wordnet.definitions.items())
        # "motor vehicle" is no word of the model, but its parts are.
        compounds = (
            (synset, lemma)
            for (lemma, _), own in self._wordnet.senses.items()
            if " " in lemma
            for synset in own
        )
        definitions += _COMPOUND_WEIGHT * self._bags(compounds)
        both = members + _DEFINITION_WEIGHT * definitions
        broader = related["broader"]
        parts = {
            "own words": members,
            "definition": definitions,
            "examples": self._bags(self._wordnet.examples.items()),
            "broader words": broader @ members,
            "broader definitions": broader @ definitions,
            "narrower words": related["narrower"] @ members,
            "narrower definitions": related["narrower"] @ definitions,
            "similar": related["similar"] @ both,
            "derived": related["derived"] @ both,
            "much broader": broader @ broader @ both,
            "siblings": broader @ _damped(related["narrower"] @ members),
        }
        weighted = (weight * _damped(parts[name][self.synsets]) for name, weight in _DESCRIPTION.items())
        whole = sparse.coo_array(sum(weighted))
        others = whole.col != self.words[whole.row]
        return _matrix(whole.data[others], whole.row[others], whole.col[others], whole.shape)

    @cached_property
    def _opposites(self) -> sparse.csr_array:
        """(words, words). An adjective that is similar to an opposite is opposite too, though less so."""
        direct, similar = (self._related[name].astype(np.float32) for name in ("opposite", "similar"))
        return self._between("opposite") + _INDIRECT_OPPOSITE * self._through(
            similar @ direct + direct @ similar
        )

    def _between(self, relation: str) -> sparse.csr_array:
        """(words, words) for one of the wordnet's relations, or for "same": being in one synset."""
        if relation == "same":
            return self._through(sparse.eye_array(self._members.shape[0]))
        return self._through(self._related[relation])

    def _through(self, synsets: sparse.csr_array) -> sparse.csr_array:
        """(words, words): how strongly a relation between synsets holds between two different words."""
        pairs = (self._members.T @ synsets.astype(np.float32) @ self._members).tocoo()
        others = pairs.row != pairs.col
        return _matrix(np.sqrt(pairs.data[others]), pairs.row[others], pairs.col[others], pairs.shape)

    def _bags(self, texts: Iterable[tuple[int, str]]) -> sparse.csr_array:
        """(synsets, words): the words of each synset's text, weighed by their cues."""
        found = [
            (synset, self._in_text(word)) for synset, text in texts for word in _WORD.findall(text.lower())
        ]
        synsets, words = np.array([pair for pair in found if pair[1] >= 0], np.int64).reshape(-1, 2).T
        return _matrix(self._cues[words], synsets, words, self._shape)


def _matrix(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, ...]) -> sparse.csr_array:
    return sparse.csr_array((values.astype(np.float32), (rows, columns)), shape=shape)


def _damped(matrix: sparse.csr_array) -> sparse.csr_array:
    """Rows scaled so that many entries count for a little more than few do."""
    return sparse.diags_array(((matrix.sum(axis=1) + 1) ** -_DAMPING).astype(np.float32)) @ matrix
