"""Identifying a file that is not plain text by its signature, for error messages."""

import io
import re
from pathlib import Path
from zipfile import BadZipFile, ZipFile

XLSX_TYPE = "an Excel workbook (.xlsx)"

_PREFIX_BYTES = 128
_ZIP_TYPE = "a zip archive"
# The first match applies. Each pattern has a control byte or syntax that no sentence starts with.
_TYPE_BY_SIGNATURE = {
    rb"%PDF-\d": "a PDF file",
    rb"\{\\rtf\d": "an RTF document",
    rb"\x89PNG\r\n": "a PNG image",
    rb"\xff\xd8\xff": "a JPEG image",
    rb"GIF8[79]a": "a GIF image",
    rb"II\*\x00|MM\x00\*": "a TIFF image",
    rb"\xd0\xcf\x11\xe0": "a legacy Office file (.xls or .doc) or a password-protected one",
    rb"PK\x03\x04.*opendocument\.spreadsheet": "an OpenDocument spreadsheet (.ods)",
    rb"PK\x03\x04.*opendocument\.text": "an OpenDocument text document (.odt)",
    rb"PK\x03\x04.*application/epub": "an EPUB book",
    rb"PK\x03\x04|PK\x05\x06": _ZIP_TYPE,
    rb"PAR1\x15": "a Parquet file",
    rb"\$FL[23]@": "an SPSS data file (.sav)",
    rb"SQLite format 3\x00": "an SQLite database",
}
_TYPE_BY_ZIP_MEMBER = {
    "word/document.xml": "a Word document (.docx)",
    "xl/workbook.xml": XLSX_TYPE,
    "xl/workbook.bin": "a binary Excel workbook (.xlsb)",
    "ppt/presentation.xml": "a PowerPoint presentation (.pptx)",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}


def identify_file_type(source: Path | bytes) -> str | None:
    """Return a noun phrase for the format of a regular file or its content, or None for text and unknown formats.

    >>> identify_file_type(b"%PDF-1.7"), identify_file_type(b"item,sentence")
    ('a PDF file', None)
    """
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        prefix = file.read(_PREFIX_BYTES)
        matches = (
            name for pattern, name in _TYPE_BY_SIGNATURE.items() if re.match(pattern, prefix, re.DOTALL)
        )
        if (file_type := next(matches, None)) != _ZIP_TYPE:
            return file_type
        try:
            members = ZipFile(file).namelist()
        except (BadZipFile, ValueError, NotImplementedError):
            return _ZIP_TYPE
    return next((name for member, name in _TYPE_BY_ZIP_MEMBER.items() if member in members), _ZIP_TYPE)
