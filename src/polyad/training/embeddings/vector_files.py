"""A reader for word vectors: word2vec's binary format, and the text format of word2vec, GloVe and fastText."""

import logging
import re
import zlib
from collections.abc import Container, Iterator
from itertools import chain, islice
from lzma import LZMAError
from pathlib import Path
from typing import BinaryIO

import numpy as np
from xopen import xopen

from polyad.arrays import Floats
from polyad.errors import InputError

_HEADER = re.compile(rb"\s*(\d+)[ \t]+(\d+)\s*")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_FORMAT_HINT = "Each line should hold a word and then its numbers, with spaces between and decimal points."
_PROBE_LINES = 20
_LONG_KEY_BYTES = 40
_log = logging.getLogger(__name__)

_Record = tuple[str, Floats] | None  # a key and its vector, or None for a key that is not UTF-8


def read_vectors(path: Path, vocabulary: Container[str]) -> dict[str, Floats]:
    """Read the vectors of the lowercase words in `vocabulary`. The file may be compressed.

    A word takes the first key that matches exactly or, failing that, the first that differs only in case. A file
    is binary if its name contains ".bin".
    """
    exact: dict[str, Floats] = {}
    other_case: dict[str, Floats] = {}
    iter_records = _iter_binary_records if ".bin" in path.name.lower() else _iter_text_records
    skipped_count = 0
    try:
        with xopen(path, "rb", threads=0) as file:
            for record in iter_records(file, path, vocabulary):
                if record is None:
                    skipped_count += 1
                    continue
                key, vector = record
                if not np.isfinite(vector).all():
                    raise InputError(f"{path}: the vector of {key!r} holds NaN or infinity. Remove it.")
                matches = exact if key == key.lower() else other_case
                matches.setdefault(key.lower(), vector)
    except (OSError, EOFError, LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the vectors in {path}: {reason}.") from error
    if skipped_count:
        keys = "1 key" if skipped_count == 1 else f"{skipped_count:,} keys"
        _log.warning("Skipped %s in %s: truncated inside a character, or not UTF-8.", keys, path)
    return other_case | exact


def _iter_binary_records(file: BinaryIO, path: Path, vocabulary: Container[str]) -> Iterator[_Record]:
    if not (header := _HEADER.fullmatch(file.readline(100))):
        raise InputError(f"{path} lacks word2vec's binary header of two numbers. Save it as text.")
    count, dimension = map(int, header.groups())
    for index in range(count):
        raw_key = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            raw_key += byte
        if len(values := file.read(4 * dimension)) < 4 * dimension:
            raise InputError(f"{path} is truncated after {index:,} of {count:,} vectors. Copy it again.")
        try:
            key = raw_key.decode().strip()
        except UnicodeDecodeError:
            yield None
            continue
        if key.lower() in vocabulary:
            yield key, np.frombuffer(values, "<f4")
    if file.read(100).strip():
        raise InputError(f"{path} has data after {count:,} vectors. If it is text, drop .bin from its name.")


def _iter_text_records(file: BinaryIO, path: Path, vocabulary: Container[str]) -> Iterator[_Record]:
    stripped = (line.removeprefix(_BYTE_ORDER_MARK) for line in file)
    lines = ((number, line) for number, line in enumerate(stripped, 1) if line.strip())
    probe_lines = list(islice(lines, _PROBE_LINES))
    if not probe_lines:
        raise InputError(f"{path} is empty. {_FORMAT_HINT}")
    if header := _HEADER.fullmatch(probe_lines[0][1]):
        count, dimension = map(int, header.groups())
        del probe_lines[0]
    else:
        count = None
        median_fields = int(
            np.median([len(line.split()) for _, line in probe_lines])
        )  # a few keys may hold spaces
        dimension = max(1, median_fields - 1)
    row_count = 0
    for number, line in chain(probe_lines, lines):
        row_count += 1
        raw_key, *values = line.strip().rsplit(None, dimension)
        if len(values) == dimension and _is_truncated(raw_key):
            yield None
            continue
        try:
            key = raw_key.decode()
            if len(values) < dimension or _has_extra_value(key):
                raise ValueError(f"{dimension} numbers were expected")
            if key.lower() in vocabulary or row_count == 1:  # always parse line 1, to detect a wrong format
                vector = np.array([float(value.decode()) for value in values], np.float32)
                if key.lower() in vocabulary:
                    yield key, vector
        except UnicodeError as error:
            raise InputError(
                f"{path}, line {number} is not UTF-8 text. Save it as UTF-8 or, if it is binary, name it .bin."
            ) from error
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {str(error)[:80]}. {_FORMAT_HINT}") from error
    if count not in (None, row_count):
        raise InputError(f"{path} holds {row_count:,} vectors, but its header says {count:,}. Copy it again.")


def _is_truncated(raw_key: bytes) -> bool:
    """Return whether word2vec truncated the key inside a UTF-8 character. Short Latin-1 keys only appear so."""
    try:
        raw_key.decode()
    except UnicodeDecodeError as error:
        is_latin_1 = raw_key[: error.start].isascii() and len(raw_key) < _LONG_KEY_BYTES
        return error.reason == "unexpected end of data" and not is_latin_1
    return False


def _has_extra_value(key: str) -> bool:
    """Return whether `key`, which appears to contain a space, is really a word and one surplus decimal value."""
    return re.search(r"\s[-+]?\d*\.\d+(e[-+]?\d+)?$", key) is not None
