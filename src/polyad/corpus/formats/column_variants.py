"""CoNLL-U variants with other columns: CoNLL-U Plus, and CoreNLP's `conll` output."""

import re
from codecs import BOM_UTF8
from pathlib import Path

from polyad.errors import InputError

_STANDARD_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
_REQUIRED_COLUMNS = ["ID", "FORM", "HEAD", "DEPREL"]
_CORENLP_COLUMNS = ["ID", "FORM", "LEMMA", "XPOS", "NER", "HEAD", "DEPREL"]

# File signatures: a comment that declares the columns, or a first row of seven cells.
PLUS_START = rb"\A(?:\s|#[^\n]*\n)*?# *global\.columns *=([^\n]*)"
CORENLP_START = rb"\A\s*1(?:\t[^\t\n]+){4}\t\d+\t[^\t\n]+$"


def detect_columns(head: bytes, path: Path) -> list[str] | None:
    """Return the columns of the file that starts with `head`, or None for the standard ten."""
    declaration = re.match(PLUS_START, head)
    if declaration is None:
        return _CORENLP_COLUMNS if re.match(CORENLP_START, head, re.MULTILINE) else None
    columns = declaration[1].decode(errors="replace").upper().split()
    if missing := [name for name in _REQUIRED_COLUMNS if name not in columns]:
        raise InputError(f"{path}: global.columns lacks {', '.join(missing)}. A dependency parse is needed.")
    return None if columns == _STANDARD_COLUMNS else columns


def convert_to_conllu(lines: bytes, columns: list[str]) -> bytes:
    """Convert complete `lines` with `columns` to CoNLL-U, preserving line numbers for error messages."""
    # A missing column maps to an appended "_" cell.
    indexes = [columns.index(name) if name in columns else -1 for name in _STANDARD_COLUMNS]

    def convert_line(line: bytes) -> bytes:
        cells = line.removeprefix(BOM_UTF8).rstrip().split(b"\t")
        # If the first column is not ID, it may hold the token "#".
        is_comment = cells[0].startswith(b"#") and (columns[0] == "ID" or len(cells) != len(columns))
        if is_comment or cells == [b""]:
            return line
        if len(cells) != len(columns):
            return b"0\t_"  # the scanner rejects this row for its column count
        cells.append(b"_")
        return b"\t".join([cells[index] for index in indexes])

    return b"\n".join(map(convert_line, lines.split(b"\n")))
