"""Time skip-gram with PV-DBOW beside gensim's Doc2Vec, on the same labelled sentences and the same cores.

python benchmarks/skipgram.py CORPUS [--data DIR] [--every N] [--passes N] [--workers N] [--negatives N]...

Times are processor time of the training alone: the text is in memory, and gensim has built its vocabulary.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument

from polyad.corpus.store import Corpus
from polyad.evaluation.evaluate import evaluate
from polyad.models.model import Model
from polyad.models.pointwise.composition import Pointwise
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.skipgram import SkipGram, train_skipgram
from polyad.training.lexical.phrase_tables import select_phrases
from polyad.training.lexical.prediction_vectors import build_labelled_text
from polyad.training.recipe import load_recipe
from polyad.training.run import TrainingRun, select_words
from polyad.training.word_forms import build_lexicon
from polyad.utils.parallel import Workers


def train_with_polyad(
    texts: list[EncodedText], counts: np.ndarray, settings: SkipGram, seed: int, workers: Workers
):
    labels, tokens = 1 + max(text.labels.max() for text in texts), int(counts.sum())
    train_skipgram(
        lambda _: [texts[0].slice_sentences(slice(0, 9))], counts, labels, 99, settings, seed, workers
    )  # compiles
    start = time.process_time()
    weights = train_skipgram(lambda _: texts, counts, labels, tokens, settings, seed, workers)
    return time.process_time() - start, weights.inputs[: len(counts)]


def train_with_gensim(
    texts: list[EncodedText], counts: np.ndarray, settings: SkipGram, seed: int, workers: Workers
):
    names = np.arange(len(counts)).astype(str).astype(object)
    documents = [
        TaggedDocument(words.tolist(), [label] if label >= 0 else [])
        for text in texts
        for words, label in zip(
            np.split(names[text.words], text.starts[1:-1]), text.labels.tolist(), strict=True
        )
    ]
    model = Doc2Vec(
        dm=0,
        dbow_words=1,
        vector_size=settings.dimensions,
        window=settings.window,
        hs=int(not settings.negatives),
        negative=settings.negatives,
        alpha=settings.rate,
        sample=settings.subsample,
        min_count=1,
        seed=seed,
        workers=workers.thread_count,
    )
    model.build_vocab(documents)
    start = time.process_time()
    model.train(documents, total_examples=len(documents), epochs=settings.passes)
    return time.process_time() - start, model.wv[names.tolist()]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a corpus store")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--every", type=int, default=12, help="use one shard in this many")
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--negatives", type=int, action="append", help="0 is hierarchical softmax")
    options = parser.parse_args()

    full_corpus, recipe = Corpus.open(options.corpus), load_recipe("fried-predict").settings
    part = replace(
        full_corpus,
        shards=full_corpus.shards[:: options.every],
        fingerprint=f"{full_corpus.fingerprint}/{options.every}",
    )
    run, vocabulary = TrainingRun(part, options.seed, Workers(options.workers)), recipe.vocabulary
    corpus = run.encode_corpus(vocabulary.least_count)
    words = {
        pos: select_words(corpus, pos, vocabulary.nouns, vocabulary) for pos in ("noun", "verb", "adjective")
    }
    tables = list(select_phrases(run, corpus, words["noun"], vocabulary, recipe.phrases).phrases.values())
    texts = list(corpus.map(lambda shard: build_labelled_text(shard, tables, (options.seed,))))
    counts = np.bincount(np.concatenate([text.words for text in texts]))
    lexicon = build_lexicon(corpus, words, has_compounds=False)
    print(f"{counts.sum():,} words with the labelled copies, {sum(map(len, tables)):,} labels")

    for negatives in options.negatives or (0, 5):
        settings = recipe.skipgram.model_copy(update={"negatives": negatives, "passes": options.passes})
        peer = None
        for train in train_with_gensim, train_with_polyad:
            seconds, vectors = train(texts, counts, settings, options.seed, run.workers)
            model = Model(lexicon, Pointwise("add", *(vectors[word_ids] for word_ids in words.values())), {})
            rows = evaluate(model, ["men-dev", "men", "simlex999"], options.data)
            scores = "  ".join(f"{row['benchmark']} {row['score']:.3f}" for row in rows)
            peer = peer or seconds
            print(
                f"{negatives} negatives, {train.__name__:18}{seconds:7.1f} s {peer / seconds:5.1f}x  {scores}",
                flush=True,
            )


if __name__ == "__main__":
    main()
