"""The bundled parser, on model-written texts."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyad.errors import ModelError
from polyad.reading.parser import inference, network
from polyad.reading.parser.labels import ROOT
from polyad.reading.parser.tokenizer import MAX_TOKENS
from polyad.reading.reader import read

EXPECTED_LABELS = {
    "The sculptor is carving marble.": "det nsubj aux root dobj punct",
    "The widow sent the mayor a basket.": "det nsubj root det dative det dobj punct",
    "The kitten that the girl rescued drank milk.": "det nsubj dobj det nsubj relcl root dobj punct",
    "The painting stolen by the guard vanished.": "det nsubj acl agent det pobj root punct",
    "The ferry left last night.": "det nsubj root amod npadvmod punct",
    "The carrot was not peeled by Oluwaseun.": "det nsubjpass auxpass neg root agent pobj punct",
    "The spoon stirred the grandmother.": "det nsubj root det dobj punct",
    "The frumious snark gimbled a tove.": "det amod nsubj root det dobj punct",
    "Miners Reject Pay Offer": "nsubj root compound dobj",
    "TAILOR MENDS COAT": "nsubj root dobj",
    "pilot fly plane": "nsubj root dobj",
    "tool that farmer use": "root dobj nsubj relcl",
    "green door": "amod root",
}


def get_labels(parses, sentence=0):
    return " ".join(row[-1] for row in parses.rows(sentence))


def test_sentences_headlines_and_lemma_phrases():
    parses = read(list(EXPECTED_LABELS))
    assert {text: get_labels(parses, index) for index, text in enumerate(EXPECTED_LABELS)} == EXPECTED_LABELS
    assert parses.doubtful.mean() < 0.2


def test_rows_match_conllu_columns():
    assert read(["She's been raking those leaves"]).rows(0) == [
        ("She", "she", "PRON", "PRP", 4, "nsubj"),
        ("'s", "have", "AUX", "VBZ", 4, "aux"),
        ("been", "be", "AUX", "VBN", 4, "aux"),
        ("raking", "rake", "VERB", "VBG", 0, "root"),
        ("those", "those", "DET", "DT", 6, "det"),
        ("leaves", "leaf", "NOUN", "NNS", 4, "dobj"),
    ]


def test_hints_resolve_ambiguity():
    assert get_labels(read(["bear hugs"], expect="noun")) == "compound root"
    assert get_labels(read(["bear hugs"], expect="verb")) == "nsubj root"
    parses = read(["water plants"] * 3, marks=[(0, 5, "verb"), (0, 5, "noun"), None])
    assert [parses.rows(index)[0][2] for index in (0, 1)] == ["VERB", "NOUN"]
    assert parses.target_tokens.tolist() == [0, 2, -1]


def test_target_span_skips_clitic():
    parses = read(["We don't mind", "the fox's den"], marks=[(3, 8), (4, 9)])
    assert [parses.words[parses.form[index]] for index in parses.target_tokens] == ["do", "fox"]


def test_second_best_differs_from_best():
    first, second = read(list(EXPECTED_LABELS)), read(list(EXPECTED_LABELS), runner_up=True)
    assert all(get_labels(first, index) != get_labels(second, index) for index in range(len(EXPECTED_LABELS)))
    assert (first.confidence + second.confidence <= 1 + 1e-6).all()


def test_shuffling_lowers_confidence():
    rng = np.random.default_rng(0)
    texts = [text.rstrip(".").lower().split() for text in EXPECTED_LABELS if text.endswith(".")] * 5
    shuffled = read([" ".join(rng.permutation(words)) for words in texts])
    assert shuffled.confidence.mean() < read([" ".join(words) for words in texts]).confidence.mean() - 0.15


WORDS = st.sampled_from("the dog saw who , . ? and not by running 7 🙂".split()) | st.text(max_size=4)


@given(
    st.lists(st.lists(WORDS, max_size=12).map(" ".join), max_size=4),
    st.sampled_from([None, "noun", "verb"]),
    st.booleans(),
)
def test_random_text_yields_trees(texts, expect, runner_up):
    parses = read(texts, expect=expect, runner_up=runner_up)
    assert ((parses.confidence >= 0) & (parses.confidence <= 1)).all()
    assert ((parses.label == ROOT) == (parses.head == 0)).all()
    for first, last in pairwise(parses.sentence_starts):
        ancestors = np.arange(first, last)
        for _ in range(first, last):
            ancestors += parses.head[ancestors]
        assert len(set(ancestors)) == 1 and first <= ancestors[0] < last


def test_fragments_have_low_confidence():
    parses = read(["dogs chase cats and " * MAX_TOKENS])
    assert len(parses.form) == 4 * MAX_TOKENS
    assert parses.doubtful.all()


def test_compiled_batches_match_single_inputs(monkeypatch):
    texts = list(EXPECTED_LABELS)
    expected = [read([text]) for text in texts]
    monkeypatch.setattr(inference, "MIN_COMPILED_TOKENS", 0)
    monkeypatch.setattr(inference, "_BATCH_TOKENS", 60)
    serial, parallel = read(texts, workers=1), read(texts, workers=2)
    assert [serial.rows(index) for index in range(len(texts))] == [parses.rows(0) for parses in expected]
    assert serial.confidence == pytest.approx([parses.confidence[0] for parses in expected], abs=2e-3)
    assert serial.confidence.tolist() == parallel.confidence.tolist()


def test_query_avoids_heavy_imports():
    code = "import sys; from polyad.reading.reader import read; read(['Owls hunt.']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"numba", "polars", "scipy", "spacy", "torch"}.isdisjoint(modules.split())


def test_corrupt_weights_raise_model_error(monkeypatch, write_file):
    monkeypatch.setattr(
        network, "WEIGHTS_PATH", write_file(network.WEIGHTS_PATH.read_bytes()[:99_999], "weights.safetensors")
    )
    with pytest.raises(ModelError, match="missing or damaged"):
        network.load_bundled_network.__wrapped__()
