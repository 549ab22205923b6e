"""The guarantees that `save_tables` and `write_extended` share."""

import csv

import openpyxl
import polars as pl
import pytest

from polyad.errors import OutputError
from polyad.utils.table_reader import read_table
from polyad.utils.table_writer import save_tables, write_extended


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_chunks_share_one_escaped_header(tmp_path):
    save_tables([pl.DataFrame({"=name": [text], "n": [-1]}) for text in ("=1+1", "é")], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == "'=name,n\n'=1+1,-1\né,-1\n".encode("utf-8-sig")


def test_csv_escapes_only_added_cells(write_file, tmp_path):
    table = read_table(write_file("id,note\n007,=A1\n\n8,-x\n", "in.csv"), any, "a header")
    write_extended(table, pl.DataFrame({"status": ["=1+1", "ok"]}), tmp_path / "out.csv")
    expected = [["id", "note", "status"], ["007", "=A1", "'=1+1"], ["", "", ""], ["8", "-x", "ok"]]
    assert read_csv(tmp_path / "out.csv") == expected


def test_xlsx_stores_strings_as_text(tmp_path):
    save_tables([pl.DataFrame({"note": ["=1+1"]})], tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx", any, "a header")
    for rows in (None, [0]):  # a copy of the workbook, and a new workbook
        write_extended(table, pl.DataFrame({"status": ["=2+2"]}), tmp_path / "out.xlsx", rows)
        cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
        assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("=2+2", "s")]


def test_xlsx_aligns_added_cells_after_short_rows(write_file, tmp_path):
    table = read_table(write_file("a,b\n1\n", "in.csv"), any, "a header")
    write_extended(table, pl.DataFrame({"score": [0.123456]}), tmp_path / "out.xlsx")
    actual = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert actual == [("a", "b", "score"), ("1", None, 0.1235)]


def test_xlsx_rejects_overlong_text(tmp_path):
    with pytest.raises(OutputError, match="too long for a cell"):
        save_tables([pl.DataFrame({"text": ["a" * 40_000]})], tmp_path / "out.xlsx")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_failed_write_preserves_existing_file(write_file, name):
    def iter_tables():
        yield pl.DataFrame({"n": [1]})
        raise RuntimeError("interrupted")

    output = write_file("previous output", name)
    with pytest.raises(RuntimeError, match="interrupted"):
        save_tables(iter_tables(), output)
    assert output.read_text() == "previous output"
