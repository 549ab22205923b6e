"""The corpora here are generated."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from parses import clause, conllu
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression

import polyad
from polyad.search import search
from polyad.search.metadata_fields import Groups
from polyad.workflows.studies import keyness
from polyad.workflows.studies.keyness import compare_groups

VERBS = ["build", "tax", "praise", "close", "inspect"]
NEGATED_CLAUSE = "state/NN/3/nsubj never/RB/3/advmod inspect/VBD/0/root mill/NN/3/obj"


@pytest.fixture(scope="module")
def speeches(tmp_path_factory):
    """A corpus where "build" is frequent for Whigs, "close" bursts in one Tory speech, and "praise" trends upward."""
    rng, text = np.random.default_rng(0), ""
    for speech_id in range(40):
        is_whig = speech_id % 2 == 0
        weights = np.array([3 if is_whig else 0.5, 10, 0.5 + speech_id / 8, 40 if speech_id == 1 else 1, 2])
        verbs = rng.choice(VERBS, 60, p=weights / weights.sum())
        text += f"# newdoc id = s{speech_id}\n# meta::party = {'Whig' if is_whig else 'Tory'}\n# meta::year = {1900 + speech_id}\n"
        text += conllu(
            *(clause("state", verb, "mill") for verb in verbs),
            "It/PRP/2/nsubj tax/VBD/0/root",
            *[NEGATED_CLAUSE] * 9 * is_whig,
        )
    path = tmp_path_factory.mktemp("speeches") / "speeches.conllu"
    path.write_text(text)
    return path


def test_dispersed_difference_is_significant_unlike_burst(speeches):
    study = polyad.contrast(speeches, by="party", subject="state")
    rows = {row["verb"]: row for row in study}
    assert (rows["build"]["significant"], rows["build"]["group"]) == (True, "Whig")
    assert rows["build"]["low"] < np.log(6) < rows["build"]["high"] + 0.2
    assert rows["close"]["count_Tory"] > 1.4 * rows["close"]["count_Whig"]
    assert not rows["close"]["significant"]
    assert not rows["inspect"]["significant"]
    assert "Left out 40 events with a pronoun as subject." in study.notes


def test_counts_and_sentences_match_search(speeches):
    study = polyad.contrast(speeches, by="party", subject="state")
    expected = search(speeches, subject="state").count_by("verb", "party")
    assert len(expected) == 2 * len(VERBS)
    for verb, party, count, *_ in expected.rows():
        row = study.table().row(by_predicate=pl.col("verb") == verb, named=True)
        assert (row[f"count_{party}"], row[f"rate_{party}"]) == (count, pytest.approx(1000 * count / 1200))
        assert len(study.sentences().filter(verb=verb, meta_party=party)) == count
        assert (verb in row["example"], row["meta_party"]) == (True, row["group"])


def test_status_all_includes_negated_events(speeches):
    rows = polyad.contrast(speeches, by="party", subject="state", status="all").table()
    assert rows.filter(verb="inspect")["significant"].item()


def test_trend_matches_logistic_regression(speeches):
    row = next(iter(polyad.contrast(speeches, by="year:10", subject="state")))
    hits = search(speeches, subject="state", status="asserted").table()
    decades = hits["meta_year"].cast(int).to_numpy()[:, None] // 10 - 190
    slope = LogisticRegression(C=1e9).fit(decades, hits["verb"] == "praise").coef_.item()
    assert (row["verb"], row["significant"]) == ("praise", True)
    assert row["trend_low"] > 0
    assert row["trend"] == pytest.approx(slope, rel=0.15)  # the prior shrinks it slightly toward 0


@pytest.mark.parametrize("max_permuted_units", [1_000, 0])
def test_bursty_words_keep_false_positive_rate(monkeypatch, max_permuted_units):
    monkeypatch.setattr(keyness, "MAX_PERMUTED_UNITS", max_permuted_units)
    rng = np.random.default_rng(0)
    sizes = rng.integers(20, 400, 40)
    items = np.concatenate([rng.choice(30, size, p=rng.dirichlet(np.full(30, 0.3))) for size in sizes])
    documents, labels = np.repeat(np.arange(40), sizes), (np.arange(40) < 10).astype(int)
    groups, false_positives, chi2_false_positives = Groups("side", ["a", "b"], labels, None), 0, 0
    for _ in range(60):
        shuffled = replace(groups, document_group_ids=rng.permutation(labels))
        rows = compare_groups(documents, items, shuffled, 5)
        false_positives += rows["significant"].any()
        chi2_false_positives += chi2_contingency(rows.select("count_a", "count_b").to_numpy()).pvalue < 0.05
    assert false_positives <= 5
    assert chi2_false_positives == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "era"}, "party, year"),
        ({"by": "party", "where": "party=Whig"}, "2 to 500 groups, got 1"),
        ({"by": "party", "verb": "biuld"}, "Try: build"),
        ({"by": "party", "role": "agent"}, "no role 'agent'"),
        ({"by": "party", "subject": "state", "verb": "tax", "object": "mill"}, "Leave a role open"),
    ],
)
def test_contrast_rejects_invalid_options(speeches, options, message):
    with pytest.raises(polyad.PolyadError, match=message):
        polyad.contrast(speeches, **options)


def test_single_document_groups_are_untested(speeches):
    study = polyad.contrast(speeches, by="document", where="year=1900..1901", subject="state")
    assert set(study.table()["significant"]) == {False}
    assert "needs two documents" in study.notes[-1]


@pytest.mark.parametrize(
    ("by", "figure", "expected_bytes"), [("party", "a.svg", b">build (verb)<"), ("year:10", "a.pdf", b"%PDF")]
)
def test_cli_prints_saves_and_plots(speeches, run_cli, tmp_path, by, figure, expected_bytes):
    assert "build" in run_cli("contrast", speeches, "--by", by).stdout
    output_options = (
        "-o",
        tmp_path / "a.parquet",
        "--sentences",
        tmp_path / "a.csv",
        "--figure",
        tmp_path / figure,
    )
    rows = run_cli("contrast", speeches, "--by", by, *output_options, "--json").rows
    assert rows == pl.read_parquet(tmp_path / "a.parquet").to_dicts()
    assert len(pl.read_csv(tmp_path / "a.csv")) == sum(row["count"] for row in rows)
    assert expected_bytes in (tmp_path / figure).read_bytes()


def test_cli_strips_control_characters(speeches, write_file, run_cli):
    corpus = write_file(speeches.read_text().replace("Whig", "Wh\x1b[2Jig"))
    stdout = run_cli("contrast", corpus, "--by", "party", "--subject", "state").stdout
    assert "Wh [2Jig" in stdout.splitlines()[0]
    assert "\x1b" not in stdout


def test_significant_rows_of_all_roles_come_first(write_file):
    text = "".join(
        f"# newdoc id = {i}\n# meta::side = s{i % 2}\n"
        + conllu(*[clause(["king", "mob"][i % 2], "tax", "mill")] * 5)
        for i in range(20)
    )
    rows = polyad.contrast(write_file(text), by="side").rows
    assert rows["significant"].to_list() == [True, True, False, False]
    assert set(rows["subject"][:2]) == {"king", "mob"}


def test_absent_word_is_rare_in_group(write_file, run_cli):
    text = "".join(
        f"# newdoc id = {i}\n# meta::side = s{i % 3}\n"
        + conllu(*[clause("king", "tax", "mill")] * 20, *[clause("king", "praise", "mill")] * 3 * (i % 3 > 0))
        for i in range(30)
    )
    row = polyad.contrast(write_file(text), by="side", role="verb").rows.row(0, named=True)
    assert (row["verb"], row["count_s0"], row["direction"], row["group"]) == ("praise", 0, "rare", "s0")
    assert "rare in s0" in run_cli("contrast", write_file(text), "--by", "side").stdout
