"""Summaries of repeated, marked and crossed stimuli, and their figure."""

import sys
import unicodedata
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm
from statsmodels.stats.multitest import multipletests

import polyad
from polyad.workflows.stimuli.anova import compute_effects
from polyad.workflows.stimuli.conditions import score_for_summary, summarize_scored
from polyad.workflows.stimuli.design import get_version_condition
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.methods_paragraph import format_scoring_paragraph
from polyad.workflows.stimuli.plot import build_figure
from polyad.workflows.stimuli.rows import Rows
from polyad.workflows.stimuli.significance import correct_holm

EVENTS = [
    ("chef", "cooked", "pasta"),
    ("dog", "bit", "man"),
    ("author", "wrote", "book"),
    ("cat", "ate", "fish"),
]
USUAL = [f"The {agent} {verb} the {patient}." for agent, verb, patient in EVENTS]
REVERSED = [f"The {patient} {verb} the {agent}." for agent, verb, patient in EVENTS]
TABLE = pl.DataFrame(
    {"item": list("abcd") * 2, "order": ["usual"] * 4 + ["reversed"] * 4, "sentence": USUAL + REVERSED}
)
# The second age lists the orders in the opposite sequence.
CROSSED = pl.concat(
    [
        TABLE.with_columns(age=pl.lit("plain")),
        TABLE.reverse().with_columns(pl.col("sentence").str.replace("The", "The old"), age=pl.lit("old")),
    ]
)


@pytest.fixture(scope="module")
def model():
    return polyad.load()


def describe_table(table, conditions, model):
    scored = score_for_summary(Materials.from_rows(Rows.from_frame(table), model, {}))
    summary = summarize_scored(scored, conditions, "item")
    return summary, format_scoring_paragraph(scored, summary)


@pytest.mark.parametrize("item", [None, "item", "trial"])
def test_repeated_stimuli_count_once(item, model):
    respaced = TABLE.with_columns(pl.col("sentence").str.replace(" ", "  ").str.strip_chars("."))
    copies = [TABLE, TABLE, respaced, TABLE.filter(item="a")]
    trials = pl.concat(
        copy.with_columns(trial=pl.col("item") + str(index)) for index, copy in enumerate(copies)
    )
    summary = polyad.summarise(trials, "order", item, model=model)
    usual, reversed_ = (model.plausibilities(sentences).values for sentences in (USUAL, REVERSED))
    expected = (
        stats.ttest_rel(usual, reversed_) if item else stats.ttest_ind(usual, reversed_, equal_var=False)
    )
    assert summary.means["n"].to_list() == [4, 4]
    assert summary.differences["p"][0] == pytest.approx(expected.pvalue, rel=1e-3)
    assert set(summary.confounds["n"]) == {4 if item else 8}
    assert "18 are repetitions" in summary.warnings[0]


def test_repeated_versions_count_once(model):
    summary = polyad.summarise({"plausible": USUAL * 3, "implausible": REVERSED * 3}, "version", model=model)
    assert set(summary.means["n"]) == set(summary.differences["n"]) == {4}


def test_distinct_targets_are_not_repetitions(model):
    table = {
        "order": list("aabb"),
        "sentence": [USUAL[0]] * 2 + [REVERSED[0]] * 2,
        "target": ["chef", "pasta"] * 2,
    }
    means = polyad.summarise(table, "order", model=model).means
    assert dict(means.select("measure", "n").rows()) == {"plausibility": 1, "target_fit": 2}


def test_constant_difference_has_no_p(model):
    confounds = polyad.summarise(CROSSED.filter(order="usual"), "age", "item", model=model).confounds
    assert confounds.filter(measure="length").select("difference", "low", "p", "differs").row(0) == (
        -4,
        None,
        None,
        True,
    )


def test_levels_have_one_order(model):
    summary = polyad.summarise(CROSSED, ["age", "order"], "item", model=model)
    assert summary.means["condition"].to_list() == [
        "plain / usual",
        "plain / reversed",
        "old / usual",
        "old / reversed",
    ]
    assert summary.differences.select("first", "second").row(-1) == ("old / usual", "old / reversed")


def test_numeric_levels_ascend(model):
    codes = TABLE.with_columns(pl.col("order").replace({"usual": "10", "reversed": "9"}))
    assert polyad.summarise(codes, "order", model=model).means["condition"].to_list() == ["9", "10"]


@pytest.mark.parametrize("label", ["né", "prévu"])
def test_unicode_variants_are_one_condition(label, model):
    labels = [label, unicodedata.normalize("NFD", label), f"{label}\u200b", label] + ["other"] * 4
    means = polyad.summarise(TABLE.with_columns(order=pl.Series(labels)), "order", model=model).means
    assert means.select("condition", "n").rows() == [(label, 4), ("other", 4)]


def test_marked_and_unmarked_scores_are_not_mixed(model):
    marked = TABLE.with_columns(pl.col("sentence").str.replace(r"(\w+)\.", "*$1*."))
    summary, paragraph = describe_table(pl.concat([TABLE[:1], marked[1:]]), ["order"], model)
    assert summary.means["measure"].to_list() == ["sentence_plausibility"] * 2 + ["target_fit"] * 2
    assert summary.means["mean"][0] == pytest.approx(model.plausibilities(USUAL).values.mean(), abs=1e-4)
    assert "7 of 8 scores with a marked word" in paragraph
    assert "Plausibility is the marked word's own fit" in describe_table(marked, ["order"], model)[1]


def test_partly_marked_pairs_use_sentence_similarity(model):
    table = {
        "group": list("aabb"),
        "sentence1": ["The chef *cooked* the pasta.", *USUAL[1:]],
        "sentence2": REVERSED,
    }
    means = polyad.summarise(table, "group", model=model, measures=["similarity"]).means
    expected = model.similarities(USUAL[:2], REVERSED[:2]).values.mean()
    assert means.select("measure", "mean").row(0) == (
        "sentence_similarity",
        pytest.approx(expected, abs=1e-4),
    )


def test_version_column_does_not_hide_versions(model):
    table = {"Version": list("ABAB"), "plausible": USUAL, "implausible": REVERSED}
    summary = polyad.summarise(table, get_version_condition(list(table)), model=model)
    assert summary.differences.select("first", "second").rows() == [("plausible", "implausible")]
    assert "--condition versions" in polyad.summarise(table, "version", model=model).warnings[0]


def test_holm_agrees_with_statsmodels():
    p_values = np.array([0.04, np.nan, 0.001, 0.03, 0.6, 0.03, 0.7])
    corrected = correct_holm(p_values)
    assert np.isnan(corrected[1])
    assert np.delete(corrected, 1) == pytest.approx(multipletests(np.delete(p_values, 1), method="holm")[1])


def simulate_cells():
    cells = pd.DataFrame(product(range(9), "xy", "pqr"), columns=["item", "a", "b"])
    return cells.assign(value=np.random.default_rng(0).normal(size=len(cells)) + (cells.a == "x"))


def run_anova(cells):
    values = pl.DataFrame(cells.to_dict("list")).with_columns(
        measure=pl.lit("fit"), condition=pl.col("a") + pl.col("b"), stimuli=pl.col("value").cast(pl.String)
    )
    return compute_effects(values, ["a", "b"], {a + b: [a, b] for a, b in product("xy", "pqr")})


def test_within_item_anova_agrees_with_statsmodels():
    cells = simulate_cells()
    effects, _ = run_anova(cells[1:])  # item 0 is incomplete
    expected = AnovaRM(cells[cells["item"] > 0], "value", "item", ["a", "b"]).fit().anova_table
    assert effects.select("effect", "n").rows() == [("a", 8), ("b", 8), ("a × b", 8)]
    assert effects["F"].to_list() == pytest.approx(expected["F Value"].tolist())
    assert effects["p"][0] == pytest.approx(expected["Pr > F"].iloc[0])
    covariance = cells[cells["item"] > 0].pivot_table("value", "item", "b").cov().to_numpy()
    eigenvalues = np.linalg.eigvalsh((np.eye(3) - 1 / 3) @ covariance @ (np.eye(3) - 1 / 3))
    assert effects["df"][1] == pytest.approx(eigenvalues.sum() ** 2 / np.square(eigenvalues).sum())


def test_between_item_anova_is_type_3():
    cells = simulate_cells()[4:].assign(item=range(50))
    expected = anova_lm(ols("value ~ C(a, Sum) * C(b, Sum)", cells).fit(), typ=3)["PR(>F)"].iloc[1:4]
    assert run_anova(cells)[0]["p"].to_list() == pytest.approx(expected.tolist())


def test_mixed_anova_agrees_with_one_way_tests():
    cells = simulate_cells().assign(item=lambda table: table["item"].astype(str) + table.b)
    wide = cells.pivot_table("value", ["b", "item"], "a")
    expected = [
        stats.f_oneway(*(scores[b] for b in "pqr")).pvalue for scores in (wide.x + wide.y, wide.x - wide.y)
    ]
    assert run_anova(cells)[0]["p"][1:].to_list() == pytest.approx(expected)


def test_anova_reports_why_it_is_missing(monkeypatch):
    effects, warnings = run_anova(simulate_cells().query("a != 'x' or b != 'p'"))
    assert effects.is_empty() and "not fully crossed" in warnings[0]
    monkeypatch.setitem(sys.modules, "statsmodels.regression.linear_model", None)
    assert "[statistics]" in run_anova(simulate_cells())[1][0]


def test_paragraph_names_only_the_tests_run(model):
    crossed, single = (
        describe_table(CROSSED, ["age", "order"], model)[1],
        describe_table(TABLE, ["order"], model)[1],
    )
    assert "age (2 levels) and order (2 levels)" in crossed and "Holm" in crossed
    assert "paired t tests" in single
    assert not any(name in single for name in ("Holm", "Welch", "variance"))


def test_figure_connects_only_paired_cells(model):
    (axes,) = build_figure(polyad.summarise(CROSSED, ["age", "order"], "item", model=model)).axes
    ticks = np.round(np.array(axes.collections[0].get_segments())[:, :, 0])
    assert ticks.tolist() == [[0, 0]] * 4 + [[1, 1]] * 4
    (axes,) = build_figure(polyad.summarise(CROSSED, ["age", "order"], model=model)).axes
    assert not axes.collections[0].get_segments()


def test_figure_files_suit_a_paper(model, tmp_path):
    label = "an unmodified subject with a definite article, as in the first experiment's materials"
    table = CROSSED.with_columns(pl.col("age").replace("plain", label))
    summary = polyad.summarise(table, ["age", "order"], "item", model=model)
    for suffix in ("png", "pdf", "svg"):
        summary.plot(tmp_path / f"figure.{suffix}")
    assert Image.open(tmp_path / "figure.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    texts = [element.text for element in ElementTree.parse(tmp_path / "figure.svg").iterfind(".//{*}text")]
    assert {"age", "order", "usual", "reversed"} <= set(texts)
    assert label in " ".join(texts)


def test_figure_of_versions_omits_their_similarity(model):
    summary = polyad.summarise({"plausible": USUAL, "implausible": REVERSED}, "version", model=model)
    assert [axes.get_ylabel() for axes in build_figure(summary).axes] == ["Plausibility"]
