"""spaCy tokens as integer columns, which avoids a Python object per token."""

from typing import TypeAlias

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from polyad.arrays import Array, Ints
from polyad.utils.jit import compile_kernel

# Maps a spaCy attribute name, such as "LEMMA", to a (tokens,) array. Strings are 64-bit hashes.
Columns: TypeAlias = dict[str, Array]

# The attributes that identify a word, in CoNLL-U column order.
WORD_ATTRIBUTES = ["ORTH", "LEMMA", "POS", "TAG", "MORPH"]
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


def read_columns(docs: list[Doc], names: list[str]) -> Columns:
    """Return the attributes `names` of all tokens of `docs`, concatenated."""
    rows = np.concatenate([doc.to_array(names).reshape(-1, len(names)) for doc in docs])  # type: ignore[arg-type]
    return dict(zip(names, rows.T.copy(), strict=True))


def build_doc(vocab: Vocab, columns: Columns) -> Doc:
    """Build one Doc from `columns`."""
    words = [vocab.strings[key] for key in columns["ORTH"].tolist()]
    doc = Doc(vocab, words, columns["SPACY"].astype(bool).tolist() if "SPACY" in columns else None)
    names = [name for name in columns if name not in ("ORTH", "SPACY")]
    return doc.from_array(names, np.column_stack([columns[name] for name in names]))  # type: ignore[arg-type]


def factorize_columns(columns: list[Array]) -> tuple[Ints, Ints]:
    """Compute the index and inverse of `np.unique(axis=0)` by hashing, in order of appearance.

    Returns the (unique,) first row of each combination of values, and the (rows,) id of each row's combination.
    """
    return factorize_rows(np.column_stack(columns), np.arange(len(columns)))


@compile_kernel
def factorize_rows(rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """Compute `factorize_columns` for the `columns` of the 2-D array `rows`, without copying them."""
    size = 1 << int(np.log2(2 * len(rows) + 1) + 1)  # a power of two, and at most half full
    table = np.zeros(size, np.int32)  # open addressing: a slot holds an id plus 1, or 0 if free
    first_rows = np.empty(len(rows), np.int32)
    ids = np.empty(len(rows), np.int32)
    unique_count = 0
    for row in range(len(rows)):
        hash_value = np.int64(0)
        for column in columns:
            hash_value = (hash_value + np.int64(rows[row, column])) * _HASH_MULTIPLIER
        slot = (hash_value >> 32) & (size - 1)
        while table[slot]:
            candidate = first_rows[table[slot] - 1]
            is_different = False
            for column in columns:
                is_different |= rows[row, column] != rows[candidate, column]
            if not is_different:
                break
            slot = (slot + 1) & (size - 1)
        if not table[slot]:
            first_rows[unique_count] = row
            unique_count += 1
            table[slot] = unique_count
        ids[row] = table[slot] - 1
    return first_rows[:unique_count], ids


def find_sentence_starts(head: Ints) -> Ints:
    """Return the first token of each sentence, given (tokens,) `head` offsets. No arc crosses a boundary."""
    token = np.arange(len(head))
    # The rightmost head among tokens up to each index, and the leftmost head from that index on.
    rightmost = np.maximum.accumulate(token + np.maximum(head, 0))
    leftmost = np.minimum.accumulate((token + np.minimum(head, 0))[::-1])[::-1]
    return np.flatnonzero((leftmost == token) & (np.append(-1, rightmost[:-1]) < token))
