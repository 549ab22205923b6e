"""Tests of type inference for metadata fields, through filters and groups."""

import polars as pl
import pytest

from polyad import PolyadError
from polyad.search.metadata_fields import group_documents
from polyad.search.metadata_filter import filter_documents, split_conditions


def build_documents(name, values):
    """Return documents a, b, c... whose field `name` has the "|"-separated `values`."""
    cells = [value or None for value in values.split("|")]
    return pl.DataFrame({"document": list("abcdefgh"[: len(cells)]), f"meta_{name}": cells})


def select_ids(name, values, condition):
    documents = build_documents(name, values)
    return "".join(documents["document"].filter(filter_documents(documents, name + condition)))


@pytest.mark.parametrize(
    ("name", "values", "condition", "expected"),
    [
        ("size", "2,400|80|31,000", "<100", "b"),
        ("size", "2.400|80|31.000", "<100", "b"),
        ("size", "2 400|80|1'200|1,00,000", ">1,000", "acd"),
        ("size", "2,400|0,5|1.200,5", "<3", "ab"),
        ("size", "2.400|0.5|1,200.5", "<3", "ab"),
        ("price", "$1,200|$15.50|−3|1e2", "=0..100", "bd"),
        ("size", "\uff12\uff0e\uff15|7", "<3", "a"),
        ("year", "1851.0|1851|1852", "=1851", "ab"),
        ("year", "1851|1851-03-02|1852", "=1851", "ab"),
        ("code", "007|7|8", "=7", "b"),
        ("post", "90071992547409921|90071992547409922", "=90071992547409922", "b"),
        ("part", "2.1|2.10|2.9", ">2.2", "bc"),
        ("section", "2.1|2.11|2.9|3.1", "=2.9..2.11", "bc"),
        ("release", "1.2.3|1.10.0|2.0", "=1", "ab"),
        ("sent", "18510302|19210000", ">1920", "b"),
        ("date", "185103|192101", "=1851-03", "a"),
        ("date", "44197|36526.5", "=2021-01-01", "a"),
        ("created_utc", "1609459200|946684800000", "<2001", "b"),
        ("date", "25/03/1851|04/03/1851|03/04/1851|1851-03-09", "=1851-03", "abd"),
        ("date", "03/25/1851|04/03/1851|03/04/1851", "=1851-03", "ac"),
        ("date", "25.3.1851|4.3.1851|1851-03-04", "=04/03/1851", "bc"),
        ("date", "04/03/1851|03/04/1852", "=1851", "a"),
        ("date", "1851-03-02|1851-03-02T23:00:00-05:00|1851-03-03 00:00", "=1851-03-02", "ab"),
        ("date", "1851-03-02 09:00|1851-03-02 15:30", ">1851-03-02 12:00", "b"),
        ("date", "1851/3/2|1851.03.02|2 Mar 1851|March 2nd, 1851|April 1851", "=1851-03-02", "abcd"),
        ("date", "-0044-03-15|0850-03-02|1851", "<900", "ab"),
        ("title", "1984|Emma|Kim", "=1984", "a"),
    ],
)
def test_where_compares_typed_values(name, values, condition, expected):
    assert select_ids(name, values, condition) == expected


@pytest.mark.parametrize(
    ("name", "values", "condition", "expected", "warning"),
    [
        ("year", "1851|c. 1851|c. 1851", "=1851", "a", "2 documents whose year is not a number: 'c. 1851'"),
        ("date", "1851-03-02|3/2/51|1850-1859", "<1900", "a", "not a date: '1850-1859', '3/2/51'"),
        ("date", "1851-03-02|1851|1850", "<1851-06", "ac", "less precise than the condition: '1851'"),
        ("date", "1851-03-02|44197", ">1900", "b", "44197 is 2021-01-01"),
        ("size", "1.234|2.345", "<2", "a", "'1.234' as 1.234"),
        ("size", "5000|6000|1851-03-02", ">1", "ab", "not a number: '1851-03-02'"),
        ("party", "Whig|Tory|", "!=Whig", "b", "1 document with no party"),
    ],
)
def test_where_reports_exclusions(name, values, condition, expected, warning, caplog):
    assert select_ids(name, values, condition) == expected
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("values", "condition", "message"),
    [
        ("04/03/1851|05/06/1851", "=1851-03", "'04/03/1851' could be 1851-03-04 or 1851-04-03"),
        ("04/03/1851|25/06/1851|06/25/1851", "=1851-03", "'04/03/1851' could be"),
        ("1851-03-04", ">04/03/1851", "must be a date"),
        ("4/3/51|25/3/51", ">1850", "Write dates as"),
        ("1851|1852", "=1851-52", "must not end before it starts"),
    ],
)
def test_where_rejects_ambiguous_dates(values, condition, message):
    with pytest.raises(PolyadError, match=message):
        select_ids("date", values, condition)


@pytest.mark.parametrize(
    ("by", "values", "expected_names", "expected_ids"),
    [
        ("part", "2.10|2.1|2.9", ["2.1", "2.9", "2.10"], [2, 0, 1]),
        ("score", "2.50|2.5|2.25", ["2.25", "2.5"], [1, 1, 0]),
        ("code", "007|7", ["007", "7"], [0, 1]),
        ("year", "1851.0|n.d.|1851|999", ["999", "1851", "n.d."], [1, 2, 1, 0]),
        ("date", "25/03/1851|1851-03-25T08:00|2 Jan 1851", ["1851-01-02", "1851-03-25"], [1, 1, 0]),
        ("date:10", "04/03/1851|18790102", ["1850", "1860", "1870"], [0, 2]),
        ("score:0.1", "0.3|0.45", ["0.3", "0.4"], [0, 1]),
        ("year:10", "-44|-31", ["-50", "-40"], [0, 1]),
    ],
)
def test_groups_use_typed_values(by, values, expected_names, expected_ids):
    groups = group_documents(build_documents(by.partition(":")[0], values), by)
    assert (groups.names, groups.document_group_ids.tolist()) == (expected_names, expected_ids)


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        ("Eyre, Jane|Eyre|Pip", "eyre,jane, Pip", ["x=Eyre, Jane", "x=Pip"]),
        ("Eyre, Jane|Eyre|Pip", "!=Eyre, Jane, != Eyre,", ["x!=Eyre, Jane", "x!=Eyre"]),
        ("1,500|20", ">1,000, <2,000", ["x>1,000", "x<2,000"]),
        ("1851|1852", "1851,1852", ["x=1851", "x=1852"]),
        ("1851|1852", "1840..1851,1852", ["x=1840..1851", "x=1852"]),
    ],
)
def test_split_conditions_preserves_commas(values, text, expected):
    assert split_conditions(build_documents("x", values), "x", text) == expected
