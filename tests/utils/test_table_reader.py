"""Reading the table dialects of R, spreadsheets, pandas and text editors."""

import csv
import io
import lzma

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from polyad.errors import InputError
from polyad.utils import table_reader


def read_body(path):
    return table_reader.read_table(path, lambda row: "text" in row, "text").rows[1:]


def test_unquoted_na_is_missing_in_r_output(write_file):
    r_output = '"id","text"\n"NA",NA\nNA,"a,NA,b"\n3,"null"\n'
    assert read_body(write_file(r_output, "a.csv")) == [["NA", ""], ["", "a,NA,b"], ["3", "null"]]
    assert read_body(write_file("id,text\nNA,NA\n", "a.csv")) == [["NA", "NA"]]


def test_r_row_names_get_empty_header(write_file):
    table = table_reader.read_table(
        write_file('"text"\t"n"\n"1"\t"dog"\t2\n', "a.tsv"), lambda row: "text" in row, ""
    )
    assert table.rows == [["", "text", "n"], ["1", "dog", "2"]]


@pytest.mark.parametrize(
    "texts",
    [['"Go, said Bo.', "Ann went.", 'Bo stayed."'], ['"Go," said Bo.', "Ann went."], ['"Go', "Ann went."]],
)
def test_plain_tsv_keeps_literal_quotes(texts, write_file):
    assert read_body(write_file("\n".join(["text", *texts]), "a.tsv")) == [[text] for text in texts]
    expected = [[str(index), text] for index, text in enumerate(texts)]
    assert read_body(write_file("\n".join(map("\t".join, [["id", "text"], *expected])), "a.tsv")) == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts=st.lists(st.text('ab" ,\n', min_size=1), min_size=1, max_size=4))
def test_quoted_tsv_round_trips(texts, write_file):
    file, expected = io.StringIO(), [[str(index), text] for index, text in enumerate(texts)]
    csv.writer(file, delimiter="\t").writerows([["id", "text"], *expected])
    assert read_body(write_file(file.getvalue(), "a.tsv")) == expected


def test_excel_escapes_are_decoded(tmp_path):
    workbook = Workbook()
    workbook.active.append(["text"])
    workbook.active.append(["Dogs_x000D_\nbite_x0009_men."])
    workbook.save(tmp_path / "a.xlsx")
    assert read_body(tmp_path / "a.xlsx") == [["Dogs\nbite\tmen."]]


def test_cell_length_limit(write_file, monkeypatch):
    path = write_file("id,text\n1," + "a" * 200_000, "a.csv")
    assert len(read_body(path)[0][1]) == 200_000
    monkeypatch.setattr(table_reader, "MAX_CELL_CHARACTERS", 150_000)
    with pytest.raises(InputError, match="line 2: a cell has more than 150,000 characters"):
        read_body(path)


def test_compressed_table_is_read_unless_truncated(write_file):
    compressed = lzma.compress("id,text\n1,Café\n".encode("utf-8-sig"))
    assert table_reader.read_table(write_file(compressed, "a.csv.xz"), any, "a header").rows == [
        ["id", "text"],
        ["1", "Café"],
    ]
    with pytest.raises(InputError, match="truncated"):
        table_reader.read_table(write_file(compressed[:-20], "b.csv.xz"), any, "a header")
