import io
from zipfile import ZipFile

import pytest

from polyad.errors import InputError
from polyad.utils.file_signatures import identify_file_type
from polyad.utils.table_reader import read_table, read_text


def build_zip(member_name, content=""):
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(member_name, content)
    return buffer.getvalue()


SAMPLES = {
    "PDF": b"%PDF-1.4\n1 0 obj\n",
    "RTF": rb"{\rtf1\ansi The cat chased the moth.\par}",
    "PNG": b"\x89PNG\r\n\x1a\n\0\0",
    "JPEG": b"\xff\xd8\xff\xe0\0\x10JFIF",
    "legacy Office": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "Word document": build_zip("word/document.xml"),
    "OpenDocument spreadsheet": build_zip("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
    "zip archive": build_zip("stimuli.csv"),
}


@pytest.mark.parametrize("expected", SAMPLES)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_error_names_file_type(tmp_path, expected, suffix):
    path = tmp_path / f"stimuli{suffix}"
    path.write_bytes(SAMPLES[expected])
    with pytest.raises(InputError, match=f"is an? {expected}"):
        read_table(path, any, "a header")
    with pytest.raises(InputError, match=f"is an? {expected}"):
        read_text(path)


@pytest.mark.parametrize("content", [b"", b"PK,PD\n1,2\n", b"PAR1,PAR2\n", b'{"sentence": "%PDF-1"}'])
def test_text_has_no_file_type(content):
    assert identify_file_type(content) is None
