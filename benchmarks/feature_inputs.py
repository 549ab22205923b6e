"""The inputs of features.py, scaling.py and first_use.py, in three sizes, all made from one file of raw text.

python benchmarks/feature_inputs.py TEXT.jsonl WORK

TEXT has some millions of words of English: on each line a document's "text", and the "source" that it is from.
"""

import csv
import gzip
import os
import random
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

RATERS = 10


class Size(NamedTuple):
    stride: int  # keep one document in this many
    phrases: int
    sentences: int  # also the number of rated pairs


SIZES = {
    "small": Size(stride=50, phrases=100, sentences=100),
    "usual": Size(stride=10, phrases=10_000, sentences=1_000),
    "large": Size(stride=1, phrases=100_000, sentences=10_000),
}


class Inputs(NamedTuple):
    directory: Path

    def __truediv__(self, name: str) -> Path:
        return self.directory / name

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def size(self) -> Size:
        return SIZES[self.name]

    @property
    def tokens(self) -> int:
        return int((self / "tokens.txt").read_text())

    def read_lines(self, name: str) -> list[str]:
        return (self / name).read_text(encoding="utf-8").splitlines()

    def read_rows(self, name: str) -> list[list[str]]:
        return list(csv.reader(self.read_lines(name)))[1:]

    def read_all_sentences(self) -> list[str]:
        collected = []
        for path in sorted((self / "parses").glob("*.gz")):
            collected += re.findall(
                r"^# text = (.*)", gzip.decompress(path.read_bytes()).decode(), re.MULTILINE
            )
        return collected

    def write_lines(self, name: str, lines: Iterable[str]) -> None:
        (self / name).write_text("\n".join(lines), encoding="utf-8")

    def write_table(self, name: str, header: list[str], rows: Iterable) -> None:
        with (self / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])


def prepare(text: Path, work: Path) -> None:
    import polyad
    from polyad.interop.export import export
    from polyad.search import search

    documents, model = text.read_bytes().splitlines(keepends=True), polyad.load()
    for name, size in reversed(SIZES.items()):  # the largest first, which compiles every loop
        inputs = Inputs(work / name)
        inputs.directory.mkdir(parents=True, exist_ok=True)
        os.environ["POLYAD_CACHE"] = str(inputs / "cache")
        (inputs / "text.jsonl").write_bytes(b"".join(documents[:: size.stride]))
        polyad.parse(inputs / "text.jsonl", inputs / "parses")
        tokens = polyad.index(inputs / "parses", inputs / "store")["read"]["tokens"]
        inputs.write_lines("tokens.txt", [str(tokens)])
        search(inputs / "store", verb="say")  # builds the search index
        export(model, "numpy", inputs / "vectors.npz", kind="adverb" if name == "small" else None)
        _write_lemmas(inputs)
        _write_phrases(inputs, model)
        _write_sentences(inputs)
    polyad.train(work / "usual/store", "van-de-cruys").save(work / "latent")
    for recipe in (
        "default",
        "fried-count",
        "fried-predict",
        "additive",
    ):  # so that no job waits for the compiler
        polyad.train(work / "small/store", recipe)
    model.encodings(Inputs(work / "large").read_lines("sentences.txt"))
    _write_docbin(Inputs(work / "small"))
    if not (work / "model2vec").exists():
        distill_static_model(work / "model2vec")


def distill_static_model(directory: Path) -> None:
    """Distill model2vec's static vectors from all-MiniLM-L6-v2."""
    from model2vec.distill import distill

    distill("sentence-transformers/all-MiniLM-L6-v2", device="cpu").save_pretrained(directory)


def _write_lemmas(inputs: Inputs) -> None:
    """Write one sentence per line, the fastest input format for gensim."""
    import numpy as np

    from polyad.corpus.store import Corpus

    with (inputs / "lemmas.txt").open("w", encoding="utf-8") as file:
        for shard in Corpus.open(inputs / "store").shards:
            terms = shard.read("terms")[shard.read("tokens", "term")["term"]]
            is_word = ~terms["kind"].is_in(["punctuation", "number", "other"]).to_numpy()
            lemmas = np.where(is_word, terms["lemma"].to_numpy(), "")
            for sentence in np.split(lemmas, shard.read("sentences")["length"].cum_sum()[:-1]):
                print(*filter(None, sentence), file=file)


def _write_phrases(inputs: Inputs, model) -> None:
    """Write the text's events, such as "bank raise rate in march", including unknown words."""
    import polyad

    events = polyad.events(inputs / "store").drop_nulls(["subject", "object"])
    collected = set()
    for *clause, prepositions in events["subject", "verb", "object", "prepositions"].iter_rows():
        adjunct = prepositions[0].values() if prepositions else []
        collected.add(" ".join([*clause, *adjunct]))
    rng = random.Random(0)
    phrases = rng.sample(sorted(collected), inputs.size.phrases)
    pairs = list(zip(phrases, phrases[1:] + phrases[:1], strict=True))
    inputs.write_lines("phrases.txt", phrases)
    inputs.write_table("pairs.csv", ["sentence1", "sentence2"], pairs)
    ratings = ([*pair, rng.randint(1, 7)] for pair in pairs[: inputs.size.sentences] for _ in range(RATERS))
    inputs.write_table("ratings.csv", ["phrase1", "phrase2", "rating"], ratings)

    # Substitutes and fillers need a clause of known words.
    unknown = model.plausibilities(phrases[:2_000]).problems
    known = [phrase for index, phrase in enumerate(phrases[:2_000]) if index not in unknown]
    is_clause = [[role for role, _ in model.read(item)] == ["subject", "verb", "object"] for item in known]
    inputs.write_lines(
        "clauses.txt", (item for item, is_selected in zip(known, is_clause, strict=True) if is_selected)
    )


def _write_sentences(inputs: Inputs) -> None:
    """Write a random sample of sentences: as a list, as items in two conditions, and with target words."""
    sentences = random.Random(0).sample(inputs.read_all_sentences(), inputs.size.sentences)
    inputs.write_lines("sentences.txt", sentences)
    items = [[index // 2, "ab"[index % 2], text] for index, text in enumerate(sentences)]
    inputs.write_table("items.csv", ["item", "condition", "sentence"], items)
    last_words = [["", *re.findall(r"[A-Za-z]+", text)][-1] for text in sentences]
    inputs.write_table("targets.csv", ["sentence", "target"], zip(sentences, last_words, strict=True))


def _write_docbin(inputs: Inputs) -> None:
    """Write the parses as a spaCy DocBin."""
    from spacy.tokens import DocBin
    from spacy.training.converters import conllu_to_docs

    text = "".join(gzip.decompress(path.read_bytes()).decode() for path in (inputs / "parses").glob("*.gz"))
    DocBin(docs=conllu_to_docs(text, n_sents=100, no_print=True)).to_disk(inputs / "parses.spacy")


if __name__ == "__main__":
    prepare(*(Path(argument).absolute() for argument in sys.argv[1:]))
