"""Summaries, compared with direct t tests, and matching, compared with exhaustive search."""

import subprocess
import sys
from itertools import combinations, product

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import polyad
from polyad import PolyadError
from polyad.workflows.stimuli.significance import run_t_test

EVENTS = [
    ("chef", "cooked", "pasta"),
    ("dog", "bites", "man"),
    ("author", "writes", "book"),
    ("soup", "served", "chef"),
]
USUAL = [f"The {agent} {verb} the {patient}." for agent, verb, patient in EVENTS]
REVERSED = [f"The {patient} {verb} the {agent}." for agent, verb, patient in EVENTS]
LONG_TABLE = pl.DataFrame(
    {"item": list("abcd") * 2, "order": ["usual"] * 4 + ["reversed"] * 4, "sentence": USUAL + REVERSED}
)


@pytest.fixture(scope="module")
def model(trained_model):
    return trained_model("default")


@pytest.mark.parametrize(
    ("item", "t_test"),
    [("item", stats.ttest_rel), (None, lambda a, b: stats.ttest_ind(a, b, equal_var=False))],
)
def test_summary_uses_paired_or_welch_test(item, t_test, model):
    a, b = (model.plausibilities(sentences).values for sentences in (USUAL, REVERSED))
    summary = polyad.summarise(LONG_TABLE, "order", item, model=model)
    assert summary.means.select("mean", "low", "high").row(0) == pytest.approx(
        (a.mean(), *stats.ttest_1samp(a, 0).confidence_interval()), abs=1e-3
    )
    assert summary.differences.select("low", "high", "p").row(0) == pytest.approx(
        (*t_test(a, b).confidence_interval(), t_test(a, b).pvalue), abs=1e-3
    )
    assert summary.wrong_way["item"].to_list() == (["d"] if item else [])
    assert not summary.confounds["differs"].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ([[3]], (1, 3, np.nan, np.nan, np.nan, np.nan)),
        ([[0, 0]], (2, 0, 0, 0, 0, 1)),
        ([[5, 5], [3, 3]], (4, 2, np.nan, np.nan, np.nan, np.nan)),
        ([[3.0000001, 3]], (2, 3, np.nan, np.nan, np.nan, np.nan)),
        ([[5], [1, 3]], (3, 3, np.nan, np.nan, np.nan, np.nan)),
        # With one degree of freedom, t is Cauchy: the 97.5% quantile is 12.706, and p = 1 - 2 atan(3) / pi.
        ([[5, 5], [1, 3]], (4, 3, 3 - 12.706, 3 + 12.706, 3, 0.2048)),
    ],
)
def test_t_test_handles_degenerate_samples(samples, expected):
    actual = run_t_test(*(np.array(sample, float) for sample in samples))
    assert tuple(actual) == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_scipy_stats_is_imported_lazily():
    code = "import sys; from polyad import match, score, summarise; print('scipy.stats' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_wide_and_long_layouts_agree(model):
    wide = polyad.summarise(
        {"plausible": USUAL, "implausible": REVERSED}, "version", model=model, measures=["plausibility"]
    )
    long = polyad.summarise(LONG_TABLE, "order", "item", model=model)
    assert wide.differences.select("first", "p").row(0) == (
        "plausible",
        pytest.approx(long.differences["p"][0]),
    )


def test_summary_reports_length_confound_and_plots(model, run_cli, write_file, tmp_path):
    longer = LONG_TABLE.with_columns(
        pl.col("order").replace("usual", "$usual^$"),
        sentence=pl.Series([f"The old {text[4:]}" for text in USUAL] + REVERSED),
    )
    model.save(tmp_path / "model")
    result = run_cli(
        "score",
        write_file(longer.write_csv(), "in.csv"),
        "-o",
        tmp_path / "out.csv",
        "-m",
        tmp_path / "model",
        "--condition",
        "order",
        "--item",
        "item",
        "--json",
    )
    assert {row["measure"]: row["differs"] for row in result.rows if "differs" in row}["length"] is True
    assert (tmp_path / "out-conditions.png").read_bytes().startswith(b"\x89PNG")


def compute_imbalance(groups, pool):
    z = [(group - pool.mean(axis=0)) / pool.std(axis=0) for group in groups]
    return sum(
        weight * np.ptp([(group**power).mean(axis=0) for group in z], axis=0).sum()
        for power, weight in ((1, 1), (2, 0.25))
    )


@pytest.mark.parametrize("seed", range(3))
def test_small_pool_selection_is_optimal(seed):
    pool = np.random.default_rng(seed).normal(size=(14, 2)) + np.repeat([0, 1], 7)[:, None]
    rows = polyad.match(
        {"group": list("a" * 7 + "b" * 7), "x": pool[:, 0], "y": pool[:, 1]}, "group", ["x", "y"], 3
    ).rows
    selections = product(combinations(range(7), 3), combinations(range(7, 14), 3))
    min_imbalance = min(compute_imbalance([pool[list(a)], pool[list(b)]], pool) for a, b in selections)
    assert compute_imbalance([pool[rows[:3]], pool[rows[3:]]], pool) <= min_imbalance + 0.01


def test_match_balances_numeric_and_categorical_columns():
    rng, groups = np.random.default_rng(0), np.arange(900) % 3
    pool = pd.DataFrame(
        {
            "group": groups,
            "x": rng.normal(groups / 2),
            "animate": np.where(rng.random(900) < 0.2 + groups / 4, "yes", "no"),
        },
        index=range(900, 0, -1),
    )
    pool.loc[5, "x"] = np.nan
    result = polyad.match(pool, "group", ["x", "animate"], 30)
    selected = result.table.groupby("group")
    assert (selected.size().tolist(), result.excluded_count) == ([30] * 3, 1)
    assert np.ptp(selected["x"].mean()) < 0.05 < 0.8 < result.balance["d_in_pool"][0]
    assert len(set(selected["animate"].agg(lambda labels: sum(labels == "yes")))) == 1
    assert result.balance["mean"][:3].to_list() == pytest.approx(selected["x"].mean().tolist())
    assert result.rows == polyad.match(pool, "group", ["x", "animate"], 30).rows


def test_match_selects_complete_items():
    pool = {"item": [1, 1, 2, 2, 3, 3, 4], "group": list("abababa"), "x": [1, 2, 9, 1, 2, 1, 1]}
    assert polyad.match(pool, "group", "x", 2, item="item").table["item"].to_list() == [1, 1, 3, 3]


def test_match_command_appends_computed_columns(model, run_cli, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [
        ["Pool"],
        [*LONG_TABLE.columns, "rating"],
        *([*row, index] for index, row in enumerate(LONG_TABLE.rows())),
    ]:
        workbook.active.append(row)
    workbook.save(tmp_path / "pool.xlsx")
    model.save(tmp_path / "model")
    result = run_cli(
        "match",
        tmp_path / "pool.xlsx",
        "--condition",
        "order",
        "--on",
        "frequency",
        "length",
        "-n",
        2,
        "-o",
        tmp_path / "out.xlsx",
        "-m",
        tmp_path / "model",
        "--methods",
    )
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert header == (*LONG_TABLE.columns, "rating", "log_frequency", "length")
    assert [row[:3] for row in rows] == [LONG_TABLE.row(row[3]) for row in rows]
    assert [row[5] for row in rows] == [len(row[2]) for row in rows]
    assert "From 8 candidates, 2 stimuli in each of 2 conditions" in result.stdout


@pytest.mark.parametrize(
    ("condition", "on", "n", "message"),
    [
        ("kind", "x", 1, "no column 'kind'"),
        ("group", "weight", 1, "Cannot match on 'weight'"),
        ("group", "x", 3, "Only 2 rows of 'a'"),
        ("group", "x", 0, "at least 1"),
        ("group", "typo", 1, "'1.o' in row 2"),
        ("group", "count", 1, "thousands"),
        ("same", "x", 1, "gives 1 condition"),
    ],
)
def test_match_rejects_invalid_arguments(condition, on, n, message):
    pool = {
        "group": list("aabb"),
        "x": [1, 2, 3, 4],
        "same": [1] * 4,
        "typo": ["1", "1.o", "2", "3"],
        "count": ["12", "1,250", "7", "8"],
    }
    with pytest.raises(PolyadError, match=message):
        polyad.match(pool, condition, on, n)


@pytest.mark.parametrize("name", ["pool.csv", "pool.txt"])
def test_table_argument_may_follow_on_option(run_cli, write_file, tmp_path, name):
    pool = write_file("group,rating,age\na,1,1\na,5,2\nb,5,2\nb,9,3\n", name)
    result = run_cli(
        "match", "--condition", "group", "--on", "rating", "age", pool, "-n", 1, "-o", tmp_path / "list.csv"
    )
    assert result.exit_code == 0
    assert (tmp_path / "list.csv").read_text() == "group,rating,age\na,5,2\nb,5,2\n"
