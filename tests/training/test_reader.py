"""Training of the parser, on model-written sentences and a tiny dictionary."""

from importlib.util import find_spec
from random import Random

import numpy as np
import polars as pl
import pytest

from polyad.errors import InputError
from polyad.reading.parser.labels import LABELS, TAGS
from polyad.reading.parser.network import LAYER_COUNT, Network, Packing
from polyad.training.reader import clusters, lemma_table, treebank
from polyad.training.reader.augmentation import augment_sentences
from polyad.training.reader.conventions import harmonize_parses
from polyad.training.reader.conversion import convert_from_ud
from polyad.training.reader.synthetic.lemma_phrases import LemmaPhraseGenerator
from polyad.training.reader.synthetic.sentences import SentenceGenerator
from polyad.training.reader.synthetic.usage import WordSampler, count_collocations
from polyad.training.reader.wordnet import WordNet

needs_torch = pytest.mark.skipif(
    find_spec("torch") is None, reason="needs PyTorch; `make optional` installs it"
)


def parse_tokens(text):
    """Parse tokens written as form/tag/label/head, with heads counted from 0."""
    return [
        treebank.Token(*fields[:3], int(fields[3])) for fields in (token.split("/") for token in text.split())
    ]


def format_arcs(sentence):
    return " ".join(f"{row.label}:{sentence[row.head].form}" for row in sentence)


def assert_trees(table):
    ancestors = treebank.get_head_rows(table)
    for _ in range(6):
        ancestors = ancestors[ancestors]
    roots = np.flatnonzero(table["label"] == "root")
    assert ancestors.tolist() == roots[treebank.get_sentence_ids(table)].tolist()
    assert set(table["label"]) <= set(LABELS) and set(table["tag"]) <= set(TAGS)


CORPUS = treebank.build_table(
    map(
        parse_tokens,
        [
            "The/DT/det/2 old/JJ/amod/2 farmer/NN/nsubj/3 sold/VBD/root/3 milk/NN/dobj/3 in/IN/prep/3 towns/NNS/pobj/5",
            "Ann/NNP/nsubj/2 gladly/RB/advmod/2 picked/VBD/root/2 up/RP/prt/2 the/DT/det/6 farm/NN/compound/6 dog/NN/dobj/2",
            "The/DT/det/2 barking/VBG/amod/2 dog/NN/nsubj/5 of/IN/prep/2 town/NN/pobj/3 slept/VBD/root/5",
            "Leaves/NNS/nsubj/1 look/VBP/root/1 old/JJ/acomp/1",
            "leaf/NN/root/0",
            "Ann/NNP/nsubj/1 cut/VBD/root/1 a/DT/det/3 cut/NN/dobj/1",
        ]
        * 6,
    )
)
WORDNET = WordNet(
    words={
        "noun": {"farmer", "milk", "town", "farm", "dog", "leaf", "leave", "cut"},
        "verb": {"sell", "pick", "sleep", "hop", "hope", "taste", "cut"},
        "adj": {"old"},
        "adv": set(),
    },
    irregular={"noun": {"leaves": ["leaf"]}, "verb": {"sold": ["sell"], "hopped": ["hop"]}, "adj": {}},
    noun_classes={"farmer": "person", "dog": "animal"},
)


@pytest.fixture(scope="module")
def synthetic_tables():
    sampler = WordSampler(count_collocations(CORPUS), WORDNET, Random(0))
    sentences, phrases = SentenceGenerator(sampler), LemmaPhraseGenerator(sampler)
    return {
        "sentences": harmonize_parses(
            treebank.build_table(sentences.generate_sentence() for _ in range(3_000))
        ),
        "lemma phrases": treebank.build_table(phrases.generate_phrase() for _ in range(1_000)),
    }


@pytest.mark.parametrize(
    ("universal", "expected"),
    [
        (
            "It/PRP/nsubj/5 is/VBZ/cop/5 not/RB/advmod/5 in/IN/case/5 the/DT/det/5 barn/NN/root/5",
            "nsubj:is root:is neg:is prep:is det:barn pobj:in",
        ),
        (
            "Ada/NNP/nsubj:pass/3 Bo/NNP/flat/0 was/VBD/aux:pass/3 seen/VBN/root/3 by/IN/case/5 us/PRP/obl:agent/3",
            "compound:Bo nsubjpass:seen auxpass:seen root:seen agent:seen pobj:by",
        ),
        (
            "ants/NNS/root/0 ,/,/punct/2 bees/NNS/conj/0 and/CC/cc/4 flies/NNS/conj/0",
            "root:ants punct:ants conj:ants cc:bees conj:bees",
        ),
        (
            "Leave/VB/root/0 without/IN/mark/2 giving/VBG/advcl/0 him/PRP/iobj/2 tea/NN/obj/2 today/NN/obl:unmarked/2",
            "root:Leave prep:Leave pcomp:without dative:giving dobj:giving npadvmod:giving",
        ),
    ],
)
def test_convert_from_ud(universal, expected):
    assert format_arcs(convert_from_ud(parse_tokens(universal))) == expected


def test_harmonize_small_clauses_and_parataxis():
    sentences = [
        "Let/VB/root/0 me/PRP/nsubj/2 go/VB/ccomp/0",
        "It/PRP/nsubj/1 burned/VBD/ccomp/4 ;/:/punct/4 we/PRP/nsubj/4 fled/VBD/root/4",
        "It/PRP/nsubj/1 burned/VBD/ccomp/4 ,/,/punct/4 we/PRP/nsubj/4 said/VBD/root/4",
    ]
    assert list(
        map(
            format_arcs,
            treebank.split_sentences(harmonize_parses(treebank.build_table(map(parse_tokens, sentences)))),
        )
    ) == [
        "root:Let dobj:Let xcomp:Let",
        "nsubj:burned root:burned punct:fled nsubj:fled parataxis:burned",
        format_arcs(parse_tokens(sentences[2])),
    ]


def test_synthetic_and_augmented_sentences_are_trees(synthetic_tables):
    for table in synthetic_tables.values():
        augmented = augment_sentences(table, 3, np.random.default_rng(0))
        assert_trees(table)
        assert_trees(augmented)
        assert len(augmented) < len(table) and "FARMER" in augmented["form"]
    assert {"dative", "relcl", "acl", "npadvmod", "agent", "csubj", "pcomp"} <= set(
        synthetic_tables["sentences"]["label"]
    )


def test_generator_rejects_small_corpus():
    sampler = WordSampler(count_collocations(CORPUS.head(7)), WORDNET, Random(0))
    with pytest.raises(InputError, match="too few"):
        SentenceGenerator(sampler).generate_sentence()


def test_lemma_table_lists_only_exceptions(tmp_path):
    counts = clusters.count_word_features(CORPUS).filter(trait="tag").rename({"value": "tag"})
    lemma_table.write_lemma_table(tmp_path / "lemmas.txt", counts, WORDNET)
    lines = {line.split()[0]: line for line in (tmp_path / "lemmas.txt").read_text().splitlines()}
    assert "leaves leaf" in lines["plural"] and "towns" not in lines["plural"]
    assert "sold sell tasted taste" in lines["verb"] and "hopped" not in lines["verb"]


@needs_torch
def test_numpy_inference_matches_pytorch(synthetic_tables, monkeypatch):
    import torch

    from polyad.training.reader import calibration, training_loop
    from polyad.training.reader.network import TrainableNetwork

    all_sentences = pl.concat(synthetic_tables.values())
    words, centers = clusters.cluster_words(clusters.count_word_features(all_sentences), WORDNET)
    torch.manual_seed(0)
    trainable = TrainableNetwork(centers)
    table = {"words.hashes": words.hashes, "words.rows": words.rows, "words.clusters": words.clusters}
    before = calibration.parse_table(
        Network.from_arrays(trainable.export_arrays() | table),
        synthetic_tables["lemma phrases"],
        scorer="final",
    )
    monkeypatch.setattr(training_loop, "ROUND_TOKENS", 3_000)
    monkeypatch.setattr(training_loop, "_WARMUP_STEPS", 1)
    list(
        training_loop.train_network(
            trainable,
            dict.fromkeys(training_loop.MIXTURE, synthetic_tables["lemma phrases"]),
            words,
            rounds=3,
        )
    )
    network = Network.from_arrays(trainable.export_arrays() | table)

    after = calibration.parse_table(network, synthetic_tables["lemma phrases"], scorer="final")
    heads = synthetic_tables["lemma phrases"]["head"].to_numpy()
    assert (after.head == heads).mean() > (before.head == heads).mean() + 0.15

    exported = trainable.export_arrays()
    for name, array in TrainableNetwork.from_arrays(exported).export_arrays().items():
        assert np.allclose(array, exported[name]), name

    inputs = network.embed(["the", "old", "dog", "slept"])
    with torch.no_grad():
        expected = trainable.layers[0](torch.tensor(inputs))[0]
        for layer in trainable.layers[1:]:
            expected = expected + layer(expected)[0]
    assert network.compute_states(inputs, Packing(np.array([4])), LAYER_COUNT) == pytest.approx(
        expected.numpy(), abs=5e-3
    )
