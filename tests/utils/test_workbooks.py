"""Merged cells, formulas, filters and long integers in workbooks."""

import re
from zipfile import ZipFile

import openpyxl
import polars as pl
import pytest
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from polyad.errors import InputError
from polyad.utils.table_reader import read_table
from polyad.utils.table_writer import save_tables, write_extended


@pytest.fixture
def create_workbook(tmp_path):
    def create(rows, merged=(), edit_sheet=None, edit_xml=str):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for cell_range in merged:
            workbook.active.merge_cells(cell_range)
        if edit_sheet:
            edit_sheet(workbook.active)
        workbook.save(tmp_path / "raw.xlsx")
        with ZipFile(tmp_path / "raw.xlsx") as raw, ZipFile(tmp_path / "in.xlsx", "w") as edited:
            for name in raw.namelist():
                edited.writestr(name, edit_xml(raw.read(name).decode()))
        return tmp_path / "in.xlsx"

    return create


def read_workbook(path):
    return read_table(path, lambda row: "text" in row, "text")


def append_scores(source):
    table, output = read_workbook(source), source.with_name("out.xlsx")
    write_extended(table, pl.DataFrame({"score": range(len(table.get_body_rows()))}), output)
    return output


def test_merged_value_fills_range(create_workbook):
    rows = [
        ["Pilot"],
        ["set", "text", "rating"],
        [None, None, "mean", "sd"],
        ["A", "owl", 0],
        [None, "hen"],
        ["End"],
    ]
    table = read_workbook(
        create_workbook(rows, ["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5", "C4:D5", "A6:D6"])
    )
    assert table.rows[table.header_index :] == [
        ["set", "text", "mean", "sd"],
        ["A", "owl", "0", "0"],
        ["A", "hen", "0", "0"],
        ["End", "", "", ""],
    ]


def test_oversized_merge_is_rejected(create_workbook):
    path = create_workbook(
        [["text"], ["owl"]], ["B1:B2"], edit_xml=lambda xml: xml.replace("B1:B2", "B1:XFD9999")
    )
    with pytest.raises(InputError, match=r"merged.*B1:XFD9999"):
        read_workbook(path)


def test_formula_without_value_is_empty(create_workbook, caplog):
    rows = [["text", "n"], ["owl", '=""'], ["hen", ArrayFormula("B3", "=LEN(A3)"), "=1+1"]]
    source = create_workbook(rows, edit_xml=lambda xml: re.sub('<c r="B2"', r'\g<0> t="str"', xml))
    assert read_workbook(source).rows[1:] == [["owl", "", ""], ["hen", "", ""]]
    assert read_workbook(append_scores(source)).rows[1:] == [["owl", "", "", "0"], ["hen", "", "", "1"]]
    assert [("(2, the first in B3)" in message) for message in caplog.messages] == [True] * 3


def test_filter_includes_added_columns(create_workbook):
    source = create_workbook(
        [["text"], ["owl"]], edit_sheet=lambda sheet: setattr(sheet.auto_filter, "ref", "A1:A2")
    )
    assert openpyxl.load_workbook(append_scores(source)).active.auto_filter.ref == "A1:B2"


def test_excel_table_includes_added_columns(create_workbook):
    source = create_workbook(
        [["text"], ["owl"]], edit_sheet=lambda sheet: sheet.add_table(Table(displayName="Items", ref="A1:A2"))
    )
    table = openpyxl.load_workbook(append_scores(source)).active.tables["Items"]
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("A1:B2", "A1:B2", ["text", "score"])


def test_long_integer_is_written_as_text(create_workbook, tmp_path):
    long_id = 9_007_199_254_740_993  # 2**53 + 1
    save_tables([pl.DataFrame({"id": [long_id, 7]})], tmp_path / "ids.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "ids.xlsx").active.values)[1:] == [(str(long_id),), (7,)]
    source = create_workbook([["text"], [77]], edit_xml=lambda xml: xml.replace("<v>77<", f"<v>{long_id}<"))
    assert openpyxl.load_workbook(append_scores(source)).active["A2"].value == str(long_id)
