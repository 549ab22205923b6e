"""Skip-gram with PV-DBOW, against the gradient written out, planted topics, and gensim."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from scipy.special import expit

from polyad.arrays import unit_rows
from polyad.training.embeddings import checkpoints
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.sampling import build_noise_table, compute_keep_thresholds
from polyad.training.embeddings.skipgram import SkipGram, _build_huffman_paths, train_skipgram
from polyad.utils.parallel import Workers

TOPIC_COUNT, TOPIC_SIZE, SENTENCE_LENGTH = 6, 10, 8
OBJECTIVES = pytest.mark.parametrize("negatives", [0, 5], ids=["hierarchical softmax", "negative sampling"])


@pytest.fixture(scope="module")
def topics():
    """Topics on a ring: a sentence has words of its own topic and of the next. Half carry it as their label."""
    rng = np.random.default_rng(0)
    topic = rng.integers(TOPIC_COUNT, size=3_000)
    words = (
        TOPIC_SIZE * topic[:, None] + rng.integers(2 * TOPIC_SIZE, size=(len(topic), SENTENCE_LENGTH))
    ) % (TOPIC_COUNT * TOPIC_SIZE)
    text = EncodedText.from_lengths(words.ravel(), np.full(len(topic), SENTENCE_LENGTH))
    return text._replace(labels=np.where(rng.random(len(topic)) < 0.5, topic, -1).astype(np.int32))


def train(text, labels=TOPIC_COUNT, seed=0, workers=1, **overrides):
    settings = SkipGram(**{"dimensions": 20, "passes": 3, "subsample": 0} | overrides)
    counts = np.bincount(text.words)
    return train_skipgram(lambda _: [text], counts, labels, len(text.words), settings, seed, Workers(workers))


def compute_cosines(vectors):
    return unit_rows(vectors) @ unit_rows(vectors).T


def test_huffman_codes_are_optimal_and_prefix_free():
    starts, nodes, bits = _build_huffman_paths(np.array([45, 16, 13, 12, 9, 5]))
    assert np.diff(starts).tolist() == [1, 3, 3, 3, 4, 4]
    assert set(nodes) == set(range(5))
    codes = ["".join(str(int(bit)) for bit in bits[a:b][::-1]) for a, b in pairwise(starts)]
    assert not any(a.startswith(b) or b.startswith(a) for a, b in combinations(codes, 2))


def test_hierarchical_softmax_learns_conditional_probabilities():
    """In one-word sentences only the label predicts, so the optimum is p(word | label) itself."""
    probabilities = np.array([[0.5, 0.3, 0.1, 0.1], [0.05, 0.15, 0.2, 0.6]])
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=20_000).astype(np.int32)
    words = (rng.random((len(labels), 1)) > probabilities.cumsum(axis=1)[labels]).sum(axis=1)
    inputs, outputs = train(
        EncodedText.from_lengths(words, np.ones(len(words), int))._replace(labels=labels), 2
    )
    starts, nodes, bits = _build_huffman_paths(np.bincount(words))
    branches = expit(inputs[4:] @ outputs[nodes].T * (2 * bits - 1))
    assert np.multiply.reduceat(branches, starts[:-1], axis=1) == pytest.approx(probabilities, abs=0.02)


@OBJECTIVES
def test_embeddings_cluster_by_topic(topics, negatives):
    words, labels = np.split(train(topics, negatives=negatives).inputs, [TOPIC_COUNT * TOPIC_SIZE])
    topic = np.arange(len(words)) // TOPIC_SIZE
    assert (topic[(compute_cosines(words) - np.eye(len(words))).argmax(axis=1)] == topic).all()
    nearest = topic[(unit_rows(labels) @ unit_rows(words).T).argmax(axis=1)]
    assert set((nearest - np.arange(TOPIC_COUNT)) % TOPIC_COUNT) <= {0, 1}


@OBJECTIVES
def test_similarities_match_gensim(topics, negatives):
    documents = [
        TaggedDocument(words.astype(str).tolist(), [label] if label >= 0 else [])
        for words, label in zip(
            topics.words.reshape(-1, SENTENCE_LENGTH), topics.labels.tolist(), strict=True
        )
    ]
    options = {"vector_size": 20, "epochs": 3, "sample": 0, "negative": negatives, "hs": int(not negatives)}
    oracle = Doc2Vec(documents, dm=0, dbow_words=1, workers=1, **options)
    expected = np.vstack(
        [oracle.wv[[str(word) for word in range(TOPIC_COUNT * TOPIC_SIZE)]], oracle.dv.vectors]
    )
    actual = train(topics, negatives=negatives).inputs
    assert np.abs(compute_cosines(actual) - compute_cosines(expected)).mean() < 0.05


@OBJECTIVES
def test_result_depends_on_seed_not_workers(topics, negatives):
    serial, parallel, reseeded = (
        train(topics, seed=s, workers=w, negatives=negatives) for s, w in ((0, 1), (0, 3), (1, 1))
    )
    assert all((a == b).all() for a, b in zip(serial, parallel, strict=True))
    assert not np.allclose(serial.inputs, reseeded.inputs)


@pytest.mark.parametrize(("replicas", "damaged"), [(1, False), (5, False), (2, True)])
def test_interrupted_run_resumes_from_checkpoint(topics, replicas, damaged, tmp_path, monkeypatch):
    """An epoch has 12 chunks, so a step of five replicas spans two epochs."""
    monkeypatch.setattr(checkpoints, "_SAVE_INTERVAL_FACTOR", 0)
    settings, counts = SkipGram(dimensions=20, passes=4, replicas=replicas), np.bincount(topics.words)
    checkpoint, epochs = checkpoints.Checkpoint(tmp_path / "state"), []

    def run(checkpoint, stop=None):
        def read_epoch(epoch):
            epochs.append(epoch)
            if epoch == stop:
                raise KeyboardInterrupt
            return [topics]

        epochs.clear()
        return train_skipgram(
            read_epoch, counts, TOPIC_COUNT, len(topics.words), settings, 0, Workers(1), checkpoint
        )

    expected = run(None)
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint, stop=3)
    if damaged:
        checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:-100])
    assert np.array_equal(np.concatenate(run(checkpoint)), np.concatenate(expected))
    assert epochs == ([0, 1, 2, 3] if damaged else [2, 3])
    assert not list(tmp_path.iterdir())


@OBJECTIVES
def test_handles_empty_sentences_and_one_word(negatives):
    text = EncodedText.from_lengths(np.zeros(3, int), np.array([0, 3, 0]))
    assert np.isfinite(train(text, negatives=negatives).inputs).all()


def test_noise_and_subsampling_match_word2vec():
    counts = np.repeat([10_000, 81, 16], 50)
    frequencies = np.bincount(build_noise_table(counts) // 50)
    assert frequencies / frequencies.sum() == pytest.approx(np.array([1_000, 27, 8]) / 1_035, abs=0.001)
    assert compute_keep_thresholds(np.array([4_000, 95_999, 1]), 0.01)[[0, 2]] / 2**30 == pytest.approx(
        [0.5 + 0.25, 1]
    )
