"""Discovery of input files, and format detection: by suffix if unambiguous, otherwise by the first lines."""

import logging
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from polyad.corpus.formats import directories
from polyad.corpus.formats.column_variants import CORENLP_START, PLUS_START
from polyad.corpus.formats.streams import open_source
from polyad.corpus.formats.xinclude import XmlLoader, may_have_includes
from polyad.errors import InputError
from polyad.utils.file_signatures import identify_file_type
from polyad.utils.table_reader import COMPRESSION_SUFFIXES, is_workbook, normalize_header

NOT_UTF8_MESSAGE = "this is not UTF-8 text. Save the file as UTF-8."
_HEAD_BYTES = 1 << 16
_log = logging.getLogger(__name__)


class Format(Enum):
    CONLL = "CoNLL-U"
    WACKY = "WaCky"
    CANDC = "C&C"
    DOCBIN = "DocBin"
    TEXT = "plain text"
    WIKI = "WikiExtractor"
    JSON_LINES = "JSON Lines"
    TABLE = "CSV"
    PARQUET = "Parquet"
    TEI = "TEI"
    DISSECT = "DISSECT"


PARSED_FORMATS = {Format.CONLL, Format.WACKY, Format.CANDC, Format.DOCBIN}
RAW_FORMATS = {Format.TEXT, Format.WIKI, Format.JSON_LINES, Format.TABLE, Format.PARQUET, Format.TEI}

_SUFFIX_FORMATS = {
    **dict.fromkeys([".conllu", ".conllup"], Format.CONLL),
    ".spacy": Format.DOCBIN,
    ".parquet": Format.PARQUET,
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], Format.JSON_LINES),
    **dict.fromkeys([".sm", ".dm"], Format.DISSECT),
}
# File signatures, after any blank lines, comments or tags.
_CONLL_START = rb"\A(?:\s|#[^\n]*\n)*+\d+(?:-\d+)?(?:\t[^\t\n]*){5}\t(?:\d+|_)\t"
_SIGNATURES = {
    Format.CONLL: b"|".join([_CONLL_START, PLUS_START, CORENLP_START]),
    Format.WACKY: rb"\A(?:\s|<[^\t\n]*\n)*+(?:[^\t\n]+\t){3}1\t\d+\t[^\t\n]++\s*?$",
    Format.CANDC: rb"\A(?:\s|#[^\n]*\n)*+(?:\([a-z_2]+ (?:\S+ )?\S+_\d+[ )]|<c> \S+\|)",
    Format.TEI: rb"\A\s*<(?:(?=[?!])[\s\S]*?<)?(?:\w+:)?(?:TEI|TEI\.2|teiCorpus)[\s>]",
    Format.WIKI: rb"\A\s*<doc\b",
    Format.JSON_LINES: rb'\A\s*\{\s*"',
}
# Used when no signature matches.
_FALLBACK_FORMATS = dict.fromkeys([".conll", ".conllx"], Format.CONLL)
_FALLBACK_FORMATS |= dict.fromkeys([".csv", ".tsv"], Format.TABLE)
_TEXT_SUFFIX = re.compile(r"(\.(txt|text|md|\d+))?")
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a]")
_MAX_LISTED = 20  # excluded files named in the warning
_MAX_RECORD_BYTES = 1 << 28  # maximum length of the first JSON Lines record that is read for its keys


@dataclass(frozen=True)
class Source:
    """An input file. `name` is the document id of its sentences that are outside any named document."""

    path: Path
    name: str
    format: Format
    corpus_directory: Path  # XIncludes may name only files below it
    included_paths: tuple[Path, ...] = ()  # resolved targets of its XIncludes


def read_head(path: Path) -> bytes:
    """Return the first decompressed bytes of `path`, with LF line endings and no byte-order mark."""
    with open_source(path) as (content, _):
        return re.sub(rb"\r\n?", b"\n", content.read(_HEAD_BYTES).removeprefix(BOM_UTF8))


def find_sources(path: Path, *format_groups: set[Format], text_column: str | None = None) -> list[Source]:
    """Return the file `path` regardless of its format, or the files of the directory `path` in sorted order.

    From a directory, only the first of `format_groups` that is present is selected; a warning lists the other files.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        return _find_directory_sources(path, format_groups, text_column or "text")
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save the stream to a file first.")
    # A workbook is read only if named explicitly. In a directory, it is usually a result, not a corpus.
    file_format = Format.TABLE if is_workbook(path) else _detect_format(path)
    if file_format is None:
        _require_plain_text(path)
    elif file_format not in (Format.TABLE, Format.PARQUET, Format.DOCBIN):
        _reject_binary_file(path)  # a misleading suffix
    return [
        _create_source(path, strip_compression_suffix(path).stem, file_format or Format.TEXT, path.parent)
    ]


def _create_source(path: Path, name: str, file_format: Format, corpus_directory: Path) -> Source:
    loader = XmlLoader(corpus_directory)
    if file_format is Format.TEI and may_have_includes(path):
        loader.load(path)
    for warning in dict.fromkeys(loader.warnings):
        _log.warning(warning)
    return Source(path, name, file_format, corpus_directory, tuple(loader.included_paths))


def drop_included_sources(sources: list[Source]) -> list[Source]:
    """Return `sources` without the files that another of them includes, which would be read twice."""
    included = {path for source in sources for path in source.included_paths if path != source.path.resolve()}
    return [source for source in sources if source.path.resolve() not in included] if included else sources


def _find_directory_sources(
    directory: Path, groups: tuple[set[Format], ...], text_column: str
) -> list[Source]:
    entries = dict(directories.walk_directory(directory))
    formats = _select_corpus_files([file for file in entries if entries[file]], text_column)
    group = next((group for group in groups if group & set(formats.values())), None)
    if group is None:
        names = ", ".join(file_format.value for file_format in Format if file_format in set().union(*groups))
        for file in filter(entries.get, entries):
            _reject_binary_file(file)
        raise InputError(f"{directory} holds no file in any of these formats: {names}. Name each file.")
    sources = []
    for file, file_format in formats.items():
        if file_format in group:
            name = strip_compression_suffix(file.relative_to(directory)).with_suffix("").as_posix()
            sources.append(_create_source(file, name, file_format, directory))
    included = {path for source in sources for path in source.included_paths}
    if excluded := [
        path for path in entries if formats.get(path) not in group and path.resolve() not in included
    ]:
        names = ", ".join(path.relative_to(directory).as_posix() for path in excluded[:_MAX_LISTED])
        more = f" and {len(excluded) - _MAX_LISTED:,} more" if len(excluded) > _MAX_LISTED else ""
        _log.warning("Left out of %s: %s%s. To read one, name it.", directory, names, more)
    sources = drop_included_sources(sources)
    for source in sources:
        if source.format is Format.TEXT:
            _require_plain_text(source.path)
    return sources


def _select_corpus_files(files: list[Path], text_column: str) -> dict[Path, Format]:
    """Return the format of each of `files` that contains corpus data."""
    formats: dict[Path, Format] = {}
    textless: dict[Path, Format] = {}
    for file in files:
        file_format = _detect_format(file)
        if file_format is None:
            has_text_suffix = _TEXT_SUFFIX.fullmatch(_get_suffix(file))
            if has_text_suffix and not directories.is_word2vec_text(read_head(file)):
                formats[file] = Format.TEXT
        elif file_format in (Format.TABLE, Format.JSON_LINES):
            columns = _read_columns(file, file_format, text_column)
            if directories.is_polyad_table(columns):
                continue
            # An unreadable .jsonl file must raise an error, whereas a .json file may be unrelated.
            is_malformed = not columns and file_format is Format.JSON_LINES and _get_suffix(file) != ".json"
            if normalize_header(text_column) in columns or is_malformed:
                formats[file] = file_format
            else:
                textless[file] = file_format
        else:
            formats[file] = file_format
    # Next to a DISSECT matrix, tables without text are counts. Alone, they are read to raise an error.
    return formats | textless if not formats or Format.DISSECT in formats.values() else formats


def _read_columns(file: Path, file_format: Format, text_column: str) -> set[str]:
    if file_format is Format.TABLE:
        return directories.parse_table_columns(read_head(file), text_column)
    with open_source(file) as (content, _):
        lines = iter(lambda: content.readline(_MAX_RECORD_BYTES), b"")
        return directories.parse_record_columns(next((line for line in lines if line.strip()), b""))


def strip_compression_suffix(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSION_SUFFIXES else path


def _get_suffix(path: Path) -> str:
    return strip_compression_suffix(path).suffix.lower()


def _detect_format(path: Path) -> Format | None:
    if _get_suffix(path) in _SUFFIX_FORMATS:
        return _SUFFIX_FORMATS[_get_suffix(path)]
    head = read_head(path)
    matches = (file_format for file_format, pattern in _SIGNATURES.items() if re.match(pattern, head, re.M))
    return next(matches, _FALLBACK_FORMATS.get(_get_suffix(path)))


def _identify_binary_file(path: Path) -> str | None:
    """Return a noun phrase for the type of `path`, after any decompression, or None for text."""
    with open_source(path) as (content, _):
        head = content.read(_HEAD_BYTES)
    if head[257:262] == b"ustar":
        return "a tar archive"
    return identify_file_type(path) or identify_file_type(head)


def _reject_binary_file(path: Path) -> None:
    if file_type := _identify_binary_file(path):
        remedy = (
            "Unpack it first"
            if file_type.endswith("archive")
            else "Save its text as a plain text or CSV file"
        )
        raise InputError(f"{path} is {file_type}, which cannot be read as a corpus. {remedy}.")


def _require_plain_text(path: Path) -> None:
    """Raise InputError if `path` is binary, tabular or markup, which the parser would treat as prose."""
    _reject_binary_file(path)
    head = read_head(path)
    lines = [line.strip() for line in head.splitlines() if line.strip()]
    if b"\0" in head:
        line = head.count(b"\n", 0, head.index(0)) + 1
        if (
            not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
            and len(_CONTROL_BYTE.findall(head)) > len(head) / 50
        ):
            raise InputError(f"{path} is a binary file of an unknown type, which cannot be read as a corpus.")
        raise InputError(f"{path}, line {line}: it holds a zero byte, so {NOT_UTF8_MESSAGE}")
    if sum(line.count(b"\t") >= 2 for line in lines) > len(lines) / 2:
        raise InputError(
            f"{path} has columns, but not those of CoNLL-U, CoNLL-X or WaCky. Convert it to one of those or, "
            "if it is a table, give it a header and the suffix .tsv."
        )
    if re.match(rb"\s*<(\?xml|mediawiki|!doctype|html|text id|s>)", head, re.IGNORECASE):
        raise InputError(f"{path} is markup. Extract its text first; for Wikipedia, with WikiExtractor.")
