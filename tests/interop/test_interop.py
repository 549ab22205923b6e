"""Each export is loaded by the library that defines its format."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
import spacy
import tensorly
from gensim.models import KeyedVectors
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import polyad.interop.spacy_component
from polyad import Phrase, PolyadError
from polyad.interop.export import export
from polyad.interop.scikit_learn import PhraseEncoder
from polyad.training.embeddings.dissect import read_dissect

PHRASES = ["dog bites man", "man feeds dog", "red car"]


@pytest.fixture(scope="module")
def model(trained_model):
    return trained_model("default")


@pytest.mark.parametrize("to", ["word2vec", "word2vec-binary"])
def test_gensim_loads_words_and_phrases(model, tmp_path, write_file, to):
    export(model, to, tmp_path / "words")
    words = KeyedVectors.load_word2vec_format(tmp_path / "words", binary=to != "word2vec")
    assert len(words) == sum(map(len, model.lexicon.words.values()))
    assert words["dog"] == pytest.approx(model.encode(Phrase(noun="dog")), abs=1e-6)
    assert words["run/verb"] == pytest.approx(model.encode(Phrase(verb="run")), abs=1e-6)

    phrases_path = write_file("\ufeffdog bites man\r\n\r\n red  car \r\ndog bites man", "list.txt")
    export(model, to, tmp_path / "phrases", phrases=phrases_path)
    phrases = KeyedVectors.load_word2vec_format(tmp_path / "phrases", binary=to != "word2vec")
    assert phrases.index_to_key == ["dog_bites_man", "red_car"]
    assert (phrases.vectors == model.encode(["dog bites man", "red car"])).all()


def test_numpy_loads_without_pickle(model, tmp_path):
    export(model, "numpy", tmp_path / "phrases.npz", phrases=PHRASES)
    with np.load(tmp_path / "phrases.npz", allow_pickle=False) as archive:
        assert archive["labels"].tolist() == PHRASES
        assert (archive["vectors"] == model.encode(PHRASES)).all()


def test_dissect_export_has_labeled_matrix(model, tmp_path):
    export(model, "dissect", tmp_path / "space", kind="verb")
    verbs = model.lexicon.words["verb"]
    expected = model.encode([Phrase(verb=verb) for verb in verbs])
    cells = np.loadtxt(tmp_path / "space.dm", str)
    assert cells[:, 0].tolist() == (tmp_path / "space.rows").read_text().split() == verbs
    assert cells[:, 1:].astype(float) == pytest.approx(expected, abs=1e-6)
    assert read_dissect(tmp_path / "space.dm").values.shape == expected.shape


@pytest.mark.parametrize("recipe", ["default", "fried-count"])
def test_tensorly_contraction_matches_model(trained_model, tmp_path, recipe):
    model = trained_model(recipe)
    export(model, "tensorly", tmp_path / "verbs.npz", phrases=["bites", "feed"])
    export(model, "tensorly", tmp_path / "nouns.npz", phrases=["dog", "man"], kind="noun")

    def load_cp(file, name, order):
        with np.load(tmp_path / file) as archive:
            factors = [archive[f"{name}/factor{axis}"] for axis in range(order)]
            return tensorly.cp_tensor.CPTensor((archive[f"{name}/weights"], factors))

    clause = load_cp("verbs.npz", "bite/verb", 3)
    for axis, noun in ((2, "man"), (1, "dog")):
        clause = clause.mode_dot(load_cp("nouns.npz", f"{noun}/noun", 1).to_tensor(), axis)
    vector, multilinear_model = (
        model.readout() @ clause.to_tensor(),
        model.multilinear() if recipe == "default" else model,
    )
    assert vector / np.linalg.norm(vector) == pytest.approx(
        multilinear_model.encode("dog bites man"), abs=1e-4
    )


def test_export_excludes_words_in_other_spaces(latent_model, tmp_path):
    _, size, exclusions = export(latent_model, "numpy", tmp_path / "words.npz")
    assert size == len(latent_model.lexicon.words["noun"])
    assert any("verbs" in reason for reason in exclusions)
    with pytest.raises(PolyadError, match="no word tensors"):
        export(latent_model, "tensorly", tmp_path / "verbs.npz", phrases=["bite"])
    assert not (tmp_path / "verbs.npz").exists()


def test_export_errors_preserve_existing_files(trained_model, run_cli, write_file, tmp_path):
    model = trained_model("fried-count")  # rejects unknown words
    model.save(tmp_path / "model")
    output, phrases_path = (
        write_file("earlier", "out.txt"),
        write_file("dog bites man\n\ncats stalk vooles\n", "list.txt"),
    )
    for arguments, message in (
        (["--to", "word2vec", "-o", output, "--phrases", phrases_path], "list.txt, line 3"),
        (["--to", "word2vec", "-o", phrases_path, "--phrases", phrases_path], "a file to be read"),
        (["--to", "glove", "-o", output], "one of word2vec"),
        (["--to", "tensorly", "-o", output], "--phrases"),
        (["--to", "numpy", "-o", tmp_path / "model" / "weights.safetensors"], "in a model directory"),
    ):
        result = run_cli("export", "-m", tmp_path / "model", *arguments)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert output.read_text() == "earlier"
    result = run_cli(
        "export", "-m", tmp_path / "model", "--to", "word2vec", "-o", output, "--kind", "noun", "--json"
    )
    assert result.rows[0]["count"] == len(output.read_text().splitlines()) - 1


def test_encoder_in_pipeline_distinguishes_roles(model):
    def build_clauses(subjects, objects):
        return [f"{subject} chases {object_}" for subject in subjects for object_ in objects]

    animals, people = ["dog", "wolf", "fox"], ["man", "farmer", "hiker"]
    frame = pd.DataFrame({"phrase": build_clauses(animals, people) + build_clauses(people, animals)})
    columns = ColumnTransformer([("polyad", PhraseEncoder(model), ["phrase"])])
    pipeline = clone(make_pipeline(columns, LogisticRegression())).fit(frame, [1] * 9 + [0] * 9)
    unseen = pd.DataFrame({"phrase": ["hound chases person", "person chases hound"]})
    assert pipeline.predict(unseen).tolist() == [1, 0]


def test_encoder_raises_or_returns_nan_for_unknown_words(trained_model):
    model = trained_model("additive")
    encoder = PhraseEncoder(model).fit(PHRASES)
    assert (encoder.transform(PHRASES) == model.encode(PHRASES)).all()
    assert len(encoder.get_feature_names_out()) == model.encode(PHRASES).shape[1]
    with pytest.raises(PolyadError, match="vooles"):
        encoder.transform(["dog bites vooles"])
    assert np.isnan(encoder.set_params(unknown="nan").transform(["dog bites vooles"])).all()


def test_spacy_component_encodes_sentences_after_reload(model, tmp_path):
    model.save(tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("polyad", config={"model": str(tmp_path / "model")})
    nlp.to_disk(tmp_path / "pipeline")
    nlp = spacy.load(tmp_path / "pipeline")
    first, second = nlp("The dog bites the man. The dog bites vooles.").sents
    assert first._.polyad_vector == pytest.approx(model.encode("dog bites man"))
    assert second._.polyad_vector == pytest.approx(model.encode("dog bites vooles"))
    assert "vooles" in second._.polyad_status
    assert nlp("red car")._.polyad_vector == pytest.approx(model.encode("red car"))


def test_spacy_component_uses_existing_parse(model):
    nlp = spacy.blank("en")
    encoder = nlp.add_pipe("polyad")
    encoder.model = model
    words = ["man", "bites", "dog", "chef", "cooks"]
    parse = {"heads": [1, 1, 1, 4, 4], "deps": ["dobj", "ROOT", "nsubj", "nsubj", "ROOT"]}
    parsed = spacy.tokens.Doc(nlp.vocab, words, pos=["NOUN", "VERB", "NOUN", "NOUN", "VERB"], **parse)
    empty, unparsed, parsed = encoder.pipe([nlp.make_doc(""), nlp.make_doc("man bites dog"), parsed])
    assert (empty._.polyad_vector, empty._.polyad_status) == (None, "The phrase is empty.")
    assert unparsed._.polyad_vector == pytest.approx(model.encode("man bites dog"))
    expected = model.encode(["dog bites man", "chef cooks"])
    assert np.allclose([sentence._.polyad_vector for sentence in parsed.sents], expected, atol=1e-6)
    assert parsed._.polyad_vector == pytest.approx(
        expected.sum(0) / np.linalg.norm(expected.sum(0)), abs=1e-6
    )


FORK_SCRIPT = """
import spacy, polyad.interop.spacy_component
nlp = spacy.load("en_core_web_sm")
nlp.add_pipe("polyad")
first = nlp("The dog bit the man.")._.polyad_vector
print(*(abs(doc._.polyad_vector - first).max() < 1e-5 for doc in nlp.pipe(["The dog bit the man."] * 2, n_process=2, batch_size=1)))
"""


@pytest.mark.skipif(
    find_spec("en_core_web_sm") is None or sys.platform != "linux", reason="needs en_core_web_sm, and forks"
)
def test_spacy_component_works_after_fork():
    process = subprocess.run([sys.executable, "-c", FORK_SCRIPT], capture_output=True, text=True, timeout=120)
    assert process.stdout == "True True\n", process.stderr


def test_encoder_accepts_generator():
    phrases = ["dog bites man", "chef cooks pasta"]
    assert np.array_equal(PhraseEncoder().fit_transform(iter(phrases)), polyad.load().encode(phrases))


def test_encoder_declares_text_input():
    from sklearn.utils import get_tags

    tags = get_tags(PhraseEncoder()).input_tags
    assert (tags.string, tags.two_d_array) == (True, False)


def test_saved_pipeline_contains_model(latent_model, tmp_path):
    latent_model.save(tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("polyad", config={"model": str(tmp_path / "model")})
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "model").rename(tmp_path / "moved")
    vector = spacy.load(tmp_path / "pipeline")("dog bites man")._.polyad_vector
    assert vector == pytest.approx(latent_model.encode("dog bites man"), abs=1e-6)


def test_english_model_rejects_german_doc():
    nlp = spacy.blank("de")
    nlp.add_pipe("polyad")
    with pytest.raises(polyad.PolyadError, match="language is 'de'"):
        nlp("Der Hund beißt den Mann.")
