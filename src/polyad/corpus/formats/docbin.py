"""Reader for spaCy's DocBin files, whose tokens are already integer columns."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import polars as pl
import srsly  # type: ignore[import-untyped]
from spacy.attrs import IDS  # type: ignore[import-not-found]
from spacy.strings import StringStore

from polyad.arrays import Array, Ints
from polyad.corpus.fast_spacy import columns as spacy_columns
from polyad.corpus.formats import parsed_block
from polyad.corpus.formats.blocks import Block
from polyad.corpus.formats.parsed_block import ERROR_MESSAGES, SKIP_BAD_HINT, WORD_COLUMNS, ParsedBlock
from polyad.corpus.formats.scan_result import check_trees
from polyad.corpus.formats.sources import Source
from polyad.errors import InputError

# Decompression dominates. xopen installs isal, a much faster zlib, on supported processors.
zlib = import_module("isal.isal_zlib" if find_spec("isal") else "zlib")
_COMPRESSION_RATIO = 20  # an overestimate, so that the output buffer is not reallocated
_FIELD_SCHEMA = pl.Schema({"sentence": pl.Int32, "key": pl.String, "value": pl.String})


def read_docbin(block: Block, skip_bad: bool) -> ParsedBlock:
    source = block.segments[0].source
    try:
        return _convert_docbin(_DocBin(block.data), source, skip_bad)
    except (zlib.error, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{source.path} is cut short, damaged or not a spaCy DocBin ({error!r}).") from error


class _DocBin:
    """The raw arrays of the file. spaCy's DocBin class would create an object per document."""

    def __init__(self, data: bytearray) -> None:
        payload = srsly.msgpack_loads(zlib.decompress(data, bufsize=_COMPRESSION_RATIO * len(data) + 1))
        self._attributes: list[int] = payload["attrs"]
        self._strings = StringStore(payload["strings"])
        self._rows = np.frombuffer(payload["tokens"], np.uint64).reshape(-1, len(self._attributes))
        self.spaces = np.frombuffer(payload["spaces"], bool)  # (tokens,)
        self.lengths = np.frombuffer(payload["lengths"], np.int32)  # (documents,)
        self._user_data = payload.get("user_data") or [None] * len(self.lengths)
        if not self.lengths.sum() == len(self._rows) == len(self.spaces) or (self.lengths < 0).any():
            raise ValueError("document lengths do not sum to the token count")

    def get_column(self, name: str) -> Array:
        """Return the (tokens,) values of attribute `name`, or zeros if it was not saved."""
        if IDS[name] not in self._attributes:
            return np.zeros(len(self._rows), np.uint64)
        return self._rows[:, self._attributes.index(IDS[name])]

    def factorize(self, names: list[str], keep: Array | slice) -> tuple[list[pl.Series], Ints]:
        """Return the unique combinations of attributes `names` among tokens `keep` as text, and each token's id."""
        columns = np.flatnonzero(np.isin(self._attributes, [IDS[name] for name in names]))
        first_rows, ids = spacy_columns.factorize_rows(self._rows[keep], columns)
        return [self._lookup_strings(self.get_column(name)[keep][first_rows]) for name in names], ids

    def _lookup_strings(self, keys: Array) -> pl.Series:
        first_rows, ids = spacy_columns.factorize_columns([keys])
        texts = pl.Series([self._strings[key] or "_" for key in keys[first_rows].tolist()], dtype=pl.String)
        return texts.str.replace_all(r"\s", " ").gather(ids)

    def iter_fields(self, document: int) -> Iterator[tuple[str, str]]:
        """Yield the scalar values in the `user_data` of `document`, including extension attributes."""
        packed = self._user_data[document]
        for key, value in (srsly.msgpack_loads(packed, use_list=False) if packed else {}).items():
            match key, value:
                case ((str(name) | ("._.", str(name), None, None)), (str() | int() | float())):
                    yield name, str(value)


def _convert_docbin(docs: _DocBin, source: Source, skip_bad: bool) -> ParsedBlock:
    token_count = len(docs.spaces)
    if token_count and not docs.get_column("DEP").any():
        raise InputError(f"{source.path} holds no dependency parses. Save its text, and use `polyad parse`.")
    document_ends = np.cumsum(docs.lengths)
    document_starts = document_ends - docs.lengths
    head = docs.get_column("HEAD").astype(np.int64).clip(-token_count, token_count)
    # An arc that leaves its document invalidates one sentence, and must not merge two.
    target = np.arange(token_count) + head
    min_target, target_limit = document_starts.repeat(docs.lengths), document_ends.repeat(docs.lengths)
    is_external = (target < min_target) | (target >= target_limit)

    # These four arrays have shape (sentences,).
    starts = spacy_columns.find_sentence_starts(np.where(is_external, 0, head))
    lengths = np.diff(starts, append=token_count)
    errors = check_trees(head, starts)
    document_indexes = np.searchsorted(document_ends, starts, side="right")
    if errors.any() and not skip_bad:
        index = np.flatnonzero(errors)[0]
        token = starts[index] - document_starts[document_indexes[index]]
        location = f"document {document_indexes[index] + 1}, token {token + 1}"
        raise InputError(f"{source.path}, {location}: {ERROR_MESSAGES[errors[index]]}. {SKIP_BAD_HINT}")

    keep = np.repeat(errors == 0, lengths) if errors.any() else slice(None)  # a slice avoids a copy
    words, word = docs.factorize(spacy_columns.WORD_ATTRIBUTES, keep)
    [labels], relation = docs.factorize(["DEP"], keep)
    head, joined = head[keep].astype(np.int16), ~docs.spaces[keep]
    tokens = pl.DataFrame({"word": word, "relation": relation, "head": head, "joined": joined})
    name = parsed_block.escape_file_name(source.name)
    ids, fields = _extract_metadata(docs, name, document_indexes)
    nulls = pl.repeat(None, len(starts), dtype=pl.String, eager=True)
    sentences = {
        "source": nulls.fill_null(name),
        "opens_source": np.arange(len(starts)) == 0,
        "length": lengths.astype(np.int32),
        "skipped": errors != 0,
        "document": ids,
        "id": nulls,
        "text": nulls,
    }
    word_table = pl.DataFrame(words, WORD_COLUMNS)
    return ParsedBlock(tokens, word_table, labels.to_list(), pl.DataFrame(sentences), fields)


def _extract_metadata(docs: _DocBin, name: str, document_indexes: Ints) -> tuple[pl.Series, pl.DataFrame]:
    """Return the id of the document that each sentence starts (or null), and the other document fields.

    `document_indexes` has shape (sentences,).
    """
    ids: list[str | None] = [None] * len(document_indexes)
    fields = []
    for sentence in np.flatnonzero(np.diff(document_indexes, prepend=-1)).tolist():
        ids[sentence] = f"{name}#{document_indexes[sentence] + 1}"
        for key, value in docs.iter_fields(document_indexes[sentence]):
            if key == "id":
                ids[sentence] = value
            else:
                fields.append((sentence, key, value))
    return pl.Series(ids, dtype=pl.String), pl.DataFrame(fields, _FIELD_SCHEMA, orient="row")
