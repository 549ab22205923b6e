"""Text that only looks like a marked word is text."""

import numpy as np
import pytest

import polyad


@pytest.fixture(scope="module")
def model():
    return polyad.load()


def test_brackets_do_not_mark_target(model):
    first, second = "The council approved the budget.", "A fox crossed the meadow."
    assert model.similarity(f"{first} [Laughter]", f"{second} [Laughter]") < 0.5
    assert model.parse("She [sold] the mill.").target is None


def test_batches_ignore_emphasis(model):
    plain, emphasized = "The soup was truly cold.", "The soup was *truly* cold."
    assert np.array_equal(model.encode([emphasized]), model.encode([plain]))
    assert model.similarities([emphasized], [plain]).values == pytest.approx([1])
    assert model.percentiles([emphasized]).values == model.percentiles([plain]).values
    assert model.neighbours(plain, among=[emphasized]) == [(emphasized, pytest.approx(1))]


def test_batches_read_marks_on_request(model):
    text = "The *bank* raised its rates."
    assert np.array_equal(model.encode([text], marks=True)[0], model.encode(text))
    assert not np.allclose(model.encode([text])[0], model.encode(text), atol=0.01)
    assert model.plausibilities([text], marks=True).values[0] == model.plausibility(text)


def test_query_and_score_name_target(model, run_cli):
    import polars as pl

    assert "marked word 'lent'" in run_cli("similarity", "she *lent* money", "give").stderr
    scored = polyad.score(pl.DataFrame({"sentence": ["She *lent* him money."]}), model)
    assert scored["target_lemma"].to_list() == ["lend"]


def test_symbol_is_not_misspelling(model):
    assert np.isfinite(model.plausibility("Wages fell 3%."))


def test_suggestions_include_inflected_forms(model):
    with pytest.raises(polyad.PolyadError, match="Near words: guarded"):
        model.plausibility("the porter gaurded the bags")


def test_unknown_words_lower_coverage(model, write_file):
    ratings = write_file("phrase1,phrase2,rating\ndog,cat,6\ndog,table,1\ncar,van,5\nqzxt,wwbn,2\n", "r.csv")
    assert polyad.evaluate(model, ratings)[0]["coverage"] == 0.75
