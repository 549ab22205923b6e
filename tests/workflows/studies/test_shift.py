"""The corpora here are model-written."""

import numpy as np
import pytest
from parses import conllu
from sklearn.metrics import mutual_info_score

import polyad
from polyad.arrays import unit_rows
from polyad.workflows.studies import shift_statistics
from polyad.workflows.studies.shift_statistics import assign_blocks, compare_contexts, compare_senses

FACTORY = "workers=worker/NNS/2/nsubj built=build/VBD/0/root steel/NN/4/compound plants=plant/NNS/2/obj"
GARDEN = "gardeners=gardener/NNS/2/nsubj watered=water/VBD/0/root leafy/JJ/4/amod plants=plant/NNS/2/obj"
STABLE_SENTENCE = "chefs=chef/NNS/2/nsubj ran=run/VBD/0/root restaurants=restaurant/NNS/2/obj"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("shift") / "corpus.conllu"
    path.write_text(
        "".join(
            f"# newdoc id = {n}\n# meta::year = {1900 + n}\n"
            + conllu(
                *[GARDEN] * (4 if n < 10 else 1), *[FACTORY] * (0 if n < 10 else 3), *[STABLE_SENTENCE] * 3
            )
            for n in range(20)
        )
    )
    return path


def test_senses_have_proportions_and_examples(corpus):
    study = polyad.shift(corpus, "plants", by="year:10")
    rows = study.table()
    assert rows.select("group", "count", "share").rows() == [
        ("1900", 40, 1),
        ("1910", 10, 0.25),
        ("1900", 0, 0),
        ("1910", 30, 0.75),
    ]
    example_subjects = [text and text.split()[0] for text in rows["example"]]
    assert example_subjects == ["gardeners", "gardeners", None, "workers"]
    assert rows["significant"].all()
    assert len(study.sentences()) == 80
    assert set(polyad.shift(corpus, "run", by="year:10").table()["significant"]) == {False}


def test_shifting_words_rank_first(corpus):
    top_row, *other_rows = polyad.shift(corpus, by="year:10")
    assert (top_row["word"], top_row["significant"]) == ("plant", True)
    assert "run" in [row["word"] for row in other_rows if not row["significant"]]


def test_empty_word_list_tests_all_words(corpus):
    assert polyad.shift(corpus, [], by="year:10").table().equals(polyad.shift(corpus, by="year:10").table())


def test_role_filter_selects_sentences(corpus):
    study = polyad.shift(corpus, "plant", by="year:10", subject="gardener")
    assert study.table()["count"].to_list() == [40, 10]


def test_shift_matches_mutual_information():
    labels = np.arange(200) % 2
    senses = np.random.default_rng(0).random((200, 10)) < np.where(labels, 0.8, 0.3)[:, None]
    counts = np.column_stack([(~senses).sum(axis=1), senses.sum(axis=1)]).astype(np.float32)
    expected = mutual_info_score(np.repeat(labels, 10), senses.ravel()) / np.log(2)
    assert compare_senses(counts, np.array([0, 2]), labels).effect_size == pytest.approx(
        [expected], abs=0.003
    )


def test_context_test_keeps_false_positive_rate():
    rng, labels = np.random.default_rng(0), np.arange(30) % 3
    counts = rng.integers(0, 30, (5, 30)).astype(np.float32)
    sums = counts[..., None] * unit_rows(rng.standard_normal((5, 30, 16), np.float32))
    results = (compare_contexts(sums, counts, np.arange(5), rng.permutation(labels)) for _ in range(60))
    assert sum((result.p_value <= 0.05).any() for result in results) <= 6
    sums[0, labels == 1, 0] += counts[0, labels == 1]
    is_significant = compare_contexts(sums, counts, np.arange(5), labels).p_value <= 0.05
    assert is_significant.tolist() == [True, False, False, False, False]


def test_blocks_stay_within_groups(monkeypatch):
    monkeypatch.setattr(shift_statistics, "MAX_UNITS", 10)
    labels = np.arange(27) % 2
    block_ids, groups = assign_blocks(labels)
    assert groups[block_ids].tolist() == labels.tolist()
    assert np.bincount(block_ids).max() == 3


def test_shift_rejects_unsupported_inputs(corpus, write_file, latent_model):
    german = "".join(
        f"# newdoc id = {n}\n"
        + conllu("Bauer/NOUN+NN/2/sb kaufte=kaufen/VERB+VVFIN/0/ROOT Land/NOUN+NN/2/oa")
        for n in "ab"
    )
    with pytest.raises(polyad.PolyadError, match="Train one of its language"):
        polyad.shift(write_file(german), "Land", by="document")
    with pytest.raises(polyad.PolyadError, match="has no senses"):
        polyad.shift(corpus, "plant", by="year:10", model=latent_model)
    with pytest.raises(polyad.PolyadError, match="never use 'bank'"):
        polyad.shift(corpus, "bank", by="year:10")


@pytest.mark.parametrize("word", [["plant"], []])
def test_cli_prints_and_plots(corpus, run_cli, tmp_path, word):
    assert "%" in run_cli("shift", corpus, *word, "--by", "year:10", "--figure", tmp_path / "a.svg").stdout
    assert "plant" in (tmp_path / "a.svg").read_text()


def test_rare_words_keep_false_positive_rate():
    rng, labels = np.random.default_rng(0), np.arange(40) % 2
    counts = (rng.random((40, 600)) < 0.1) * rng.geometric(0.3, (40, 600))
    counts[0] += 1
    results = (
        compare_senses(counts.astype(np.float32), np.arange(0, 601, 2), rng.permutation(labels))
        for _ in range(40)
    )
    assert sum((result.p_value <= 0.05).any() for result in results) <= 4
