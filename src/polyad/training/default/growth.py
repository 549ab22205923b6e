"""Growing a model's vocabulary to hold the words of a new corpus.

Within each kind, the first model's words keep their numbers, and the new ones follow. Three sets of words meet
here: the *old* ones of the first model, those *present* in the corpus, and all those of the *grown* model.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.grammar.lexicon import TAGS, Lexicon
from polyad.grammar.structure import PARTS_OF_SPEECH
from polyad.models.default.layout import consecutive
from polyad.training.default.assembly import stored_rows
from polyad.training.default.model_words import ModelWords
from polyad.training.vocabulary import EncodedCorpus
from polyad.training.word_forms import build_lexicon

_FORM, _TAG, _WORD = range(3)  # columns of a lexicon's entries


@dataclass(frozen=True)
class Growth:
    """How a corpus's words line up with a model's, once the model has grown to hold them all."""

    old_sizes: dict[str, int]
    present: ModelWords  # for each kind, the corpus's words that the model has and then the new ones
    indexes: dict[str, Ints]  # each present word's number within its kind, in the grown model

    @classmethod
    def of(cls, corpus: EncodedCorpus, lexicon: Lexicon, least_count: int) -> "Growth":
        """A word that the lexicon lacks is added if the corpus has it `least_count` times."""
        old_sizes = {kind: len(lexicon.words.get(kind, ())) for kind in PARTS_OF_SPEECH}
        selected: dict[str, Ints] = {}
        indexes: dict[str, Ints] = {}
        has_letter = pl.col("lemma").str.contains(r"\p{Alphabetic}")
        for kind in PARTS_OF_SPEECH:
            candidates = corpus.find_word_ids((pl.col("kind") == kind) & has_letter)
            numbers = np.array(
                [lexicon.find_exact(lemma, kind) for lemma in corpus.get_lemmas(candidates)], np.int64
            )
            # Of two spellings of one known word, the commoner comes first and stands for it.
            _, firsts = np.unique(numbers, return_index=True)
            known = firsts[numbers[firsts] >= 0]
            new = np.flatnonzero((numbers < 0) & (corpus.counts[candidates] >= least_count))
            selected[kind] = candidates[np.append(known, new)]
            indexes[kind] = np.append(numbers[known], old_sizes[kind] + np.arange(len(new)))
        return cls(old_sizes, ModelWords(corpus, selected), indexes)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of words of each kind in the grown model."""
        return {
            kind: int(max(size, self.indexes[kind].max(initial=-1) + 1))
            for kind, size in self.old_sizes.items()
        }

    @cached_property
    def blocks(self) -> dict[str, slice]:
        """Each kind's rows among all the grown model's words."""
        return consecutive(self.sizes)

    @cached_property
    def rows(self) -> Ints:
        """Each present word's row among all the grown model's words."""
        return np.concatenate([self.blocks[kind].start + indexes for kind, indexes in self.indexes.items()])

    @cached_property
    def old_rows(self) -> Ints:
        """The same for each of the first model's words."""
        return np.concatenate(
            [self.blocks[kind].start + np.arange(size) for kind, size in self.old_sizes.items()]
        )

    @cached_property
    def is_new(self) -> Array:
        """For each present word."""
        return ~np.isin(self.rows, self.old_rows)

    def expanded(self, stored: Array | None) -> Array:
        """One of the first model's arrays that has a row for each word, with zeros for the new words."""
        assert stored is not None
        values = np.zeros((sum(self.sizes.values()), *stored.shape[1:]), stored.dtype)
        values[self.old_rows] = stored[stored_rows(self.old_sizes)[:-1]]
        return values

    def renumbered(self, old: Ints | None) -> Ints | None:
        """Words given as rows of the first model's tables, as rows of the grown model's. -1 stays."""
        if old is None:
            return None
        before = stored_rows(self.old_sizes)[:-1]
        after = np.full(before.max() + 2, -1, np.int32)
        after[before] = stored_rows(self.sizes)[self.old_rows]
        return after[old]

    def expand_lexicon(self, old: Lexicon) -> Lexicon:
        """The lexicon with the new words, and those of their forms that do not yet have that use."""
        is_new = self.present.by_kind(self.is_new)
        added = {kind: words[is_new[kind]] for kind, words in self.present.selected.items()}
        if not any(map(len, added.values())):
            return old
        new = build_lexicon(self.present.corpus, added, has_compounds=True)
        forms = sorted({*old.forms, *new.forms})

        new_entries = _entries_among(forms, new)
        words_before = np.array([self.old_sizes[kind] if kind else 0 for kind in TAGS.values()], np.int32)
        new_entries[:, _WORD] += words_before[new_entries[:, _TAG]]
        entries = np.vstack([_entries_among(forms, old), new_entries])
        _, firsts = np.unique(entries[:, _FORM] * len(TAGS) + entries[:, _TAG], return_index=True)
        return replace(
            old,
            words={kind: old.words.get(kind, []) + new.words.get(kind, []) for kind in old.words | new.words},
            counts=_joined(old.counts, new.counts),
            frames=_joined(old.frames, new.frames),
            names=np.append(old.names, new.names),
            forms=forms,
            entries=entries[np.sort(firsts)],
        )


def _entries_among(forms: list[str], lexicon: Lexicon) -> Ints:
    """A lexicon's entries, with its forms numbered as in a longer list."""
    number_of = {form: number for number, form in enumerate(forms)}
    entries = lexicon.entries.copy()
    entries[:, _FORM] = np.array([number_of[form] for form in lexicon.forms])[entries[:, _FORM]]
    return entries


def _joined(old: dict[str, Ints], new: dict[str, Ints]) -> dict[str, Ints]:
    return {kind: np.concatenate([each[kind] for each in (old, new) if kind in each]) for kind in old | new}
