"""The peers of features.py. Each `prepare_` function loads a tool and returns the call to time."""

import json
import os
import random
import subprocess
import tomllib
from importlib.resources import files
from itertools import cycle, islice

from feature_inputs import RATERS, Inputs

SAMPLE = 2_000  # phrases that a neural model gets, of a longer list
LANGUAGE_MODEL_SAMPLE = 100  # and that a language model gets
CORES = os.cpu_count()


def get_sample_stride(inputs: Inputs) -> int:
    """Return n such that spaCy and conllu get 1/n of the input, enough to amortize process start-up."""
    return max(1, inputs.tokens // 1_000_000)


def prepare_spacy_pipe(inputs: Inputs):
    """Use one process per core."""
    import spacy

    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    lines = inputs.read_lines("text.jsonl")[:: get_sample_stride(inputs)]
    texts = [" ".join(part.split()) for line in lines for part in json.loads(line)["text"].split("\n\n")]
    return lambda _: sum(map(len, nlp.pipe(texts, n_process=CORES, batch_size=64)))


def prepare_conllu_reading(inputs: Inputs):
    import conllu
    from xopen import xopen

    report = json.loads((inputs / "store/corpus.json").read_bytes())["report"]
    count = report["read"]["sentences"] // get_sample_stride(inputs)

    def read(_):
        with xopen(inputs / "parses/part-00000.conllu.gz", encoding="utf-8") as file:
            for _ in islice(conllu.parse_incr(file), count):
                pass

    return read


def prepare_dependency_matcher(inputs: Inputs):
    """Match "bank" as the subject of "raise" in a DocBin."""
    from spacy.matcher import DependencyMatcher
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocab = Vocab()
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"LEMMA": "raise"}}
    subject = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "subject"}
    matcher = DependencyMatcher(vocab)
    matcher.add("event", [[verb, subject | {"RIGHT_ATTRS": {"DEP": "nsubj", "LEMMA": "bank"}}]])
    return lambda _: [matcher(doc) for doc in DocBin().from_disk(inputs / "parses.spacy").get_docs(vocab)]


def read_default_recipe() -> dict:
    """Read as plain TOML, so that no peer's time includes importing Polyad's training."""
    return tomllib.loads(
        files("polyad").joinpath("training/recipes/default.toml").read_text(encoding="utf-8")
    )


def prepare_gensim_pass(inputs: Inputs):
    """Run one epoch with the default recipe's settings."""
    from gensim.models import Word2Vec

    settings, text = read_default_recipe()["meanings"], str(inputs / "lemmas.txt")
    model = Word2Vec(
        sg=1,
        vector_size=settings["dimensions"],
        window=settings["window"],
        negative=settings["negatives"],
        sample=settings["subsample"],
        workers=CORES,
    )
    model.build_vocab(corpus_file=text)
    return lambda _: model.train(corpus_file=text, total_words=model.corpus_total_words, epochs=1)


def _load_encoder():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def prepare_encoder_loading(_: Inputs):
    import sentence_transformers  # noqa: F401

    return lambda _: _load_encoder()


def prepare_encoder(batch: int):
    def prepare(inputs: Inputs):
        model, batches = _load_encoder(), _iter_batches(inputs, batch)
        return lambda _: model.encode(next(batches), batch_size=32)

    return prepare


def prepare_encoder_of_sentences(inputs: Inputs):
    model, texts = _load_encoder(), random.Random(0).choices(inputs.read_all_sentences(), k=SAMPLE)
    return lambda _: model.encode(texts, batch_size=32)


def prepare_single_sentences(inputs: Inputs):
    model, texts = _load_encoder(), inputs.read_lines("sentences.txt")
    return lambda _: [model.encode(text) for text in texts]


def prepare_encoder_and_bootstrap(inputs: Inputs):
    import numpy as np
    from scipy.stats import bootstrap, spearmanr

    model, rows = _load_encoder(), inputs.read_rows("ratings.csv")[: SAMPLE * RATERS // 2]
    ratings = np.array([float(row[2]) for row in rows]).reshape(-1, RATERS)

    def evaluate(_):
        a, b = (model.encode([row[side] for row in rows[::RATERS]], batch_size=32) for side in (0, 1))
        scores = (a * b).sum(axis=1)
        bootstrap(
            [np.arange(len(a))],
            lambda items: spearmanr(scores[items].repeat(RATERS), ratings[items].ravel()).statistic,
            n_resamples=1_000,
            method="percentile",
        )

    return evaluate


def _load_language_model():
    """Return a function from texts to each token's softmax normalizer, which is nearly all the work."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "distilbert/distilgpt2"
    model, tokenizer = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.eos_token

    @torch.inference_mode()
    def score(texts):
        return model(**tokenizer(texts, padding=True, return_tensors="pt")).logits.logsumexp(-1)

    return score


def prepare_language_model(batch: int):
    def prepare(inputs: Inputs):
        score, batches = _load_language_model(), _iter_batches(inputs, batch)
        return lambda _: score(next(batches))

    return prepare


def prepare_surprisals(inputs: Inputs):
    """Score batches of ten sentences of similar length."""
    score, texts = (
        _load_language_model(),
        sorted(inputs.read_lines("sentences.txt")[:LANGUAGE_MODEL_SAMPLE], key=len),
    )
    return lambda _: [score(texts[start : start + 10]) for start in range(0, LANGUAGE_MODEL_SAMPLE, 10)]


def prepare_masked_model(inputs: Inputs):
    """Predict the second word of a clause."""
    from transformers import pipeline

    fill = pipeline("fill-mask", "distilbert/distilbert-base-uncased", top_k=10)
    texts = cycle(f"{item.split()[0]} [MASK] {item.split()[-1]}" for item in inputs.read_lines("clauses.txt"))
    return lambda _: fill(next(texts))


def _load_static_encoder(inputs: Inputs):
    from model2vec import StaticModel

    return StaticModel.from_pretrained(inputs.directory.parent / "model2vec")


def prepare_static_encoder(batch: int):
    def prepare(inputs: Inputs):
        model, batches = _load_static_encoder(inputs), _iter_batches(inputs, batch)
        return lambda _: model.encode(next(batches))

    return prepare


def prepare_static_sentences(inputs: Inputs):
    model, texts = _load_static_encoder(inputs), inputs.read_all_sentences()
    return lambda _: model.encode(texts)


def prepare_gensim_saving(inputs: Inputs):
    import numpy as np
    from gensim.models import KeyedVectors

    saved = np.load(inputs / "vectors.npz")
    vectors = KeyedVectors(saved["vectors"].shape[1])
    vectors.add_vectors(saved["labels"].tolist(), saved["vectors"])
    return lambda directory: vectors.save_word2vec_format(str(directory / "vectors"))


def prepare_zgrep(inputs: Inputs):
    command = ["zgrep", "-c", "raise", *(inputs / "parses").glob("*.gz")]
    return lambda _: subprocess.run(
        command, env=os.environ | {"LC_ALL": "C"}, capture_output=True, check=True
    )


def _iter_batches(inputs: Inputs, size: int):
    phrases = cycle(inputs.read_lines("phrases.txt"))
    return iter(lambda: [next(phrases) for _ in range(size)], None)
