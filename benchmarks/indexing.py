"""Time reading and indexing on one core, by CPU time.

python benchmarks/indexing.py DIRECTORY [--tokens N] [--parts N]

DIRECTORY holds CoNLL-U files of equal size with spaCy's English labels. The first sentences of the first are
written again in each other format. `--parts 0` leaves out the comparison of many files with one.
"""

import argparse
import gzip
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

os.environ["POLARS_MAX_THREADS"] = "1"

import conllu
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from timing import measure_cpu_seconds
from xopen import xopen

import polyad
from polyad.corpus.formats.blocks import read_blocks
from polyad.corpus.formats.sources import PARSED_FORMATS, find_sources
from polyad.corpus.indexing import read_parses
from polyad.corpus.store import Corpus
from polyad.training.counts import Window, compute_window_associations, count_triples
from polyad.training.run import TrainingRun
from polyad.utils.parallel import Workers


class Row(NamedTuple):
    """A line of CoNLL-U."""

    id: str
    form: str
    lemma: str
    upos: str
    tag: str
    features: str
    head: str
    label: str
    graph: str
    other: str


Sentence = list[Row]

# Near enough to each parser's own labels that its scheme has the usual work to do.
WACKY = {
    "nsubj": "SBJ",
    "nsubjpass": "SBJ",
    "dobj": "OBJ",
    "xcomp": "OBJ",
    "ccomp": "OBJ",
    "pobj": "PMOD",
    "prep": "ADV",
    "advmod": "ADV",
    "conj": "COORD",
    "cc": "CC",
    "punct": "P",
    "ROOT": "ROOT",
    "root": "ROOT",
    "aux": "VMOD",
}
CANDC = {
    "nsubj": "ncsubj {} {} _",
    "nsubjpass": "ncsubj {} {} obj",
    "dobj": "dobj {} {}",
    "pobj": "dobj {} {}",
    "det": "det {} {}",
    "aux": "aux {} {}",
    "xcomp": "xcomp _ {} {}",
    "conj": "conj {} {}",
    "relcl": "cmod _ {} {}",
}


def read_first_sentences(path: Path, tokens: int) -> Iterator[Sentence]:
    sentence: Sentence = []
    with xopen(path, threads=0, encoding="utf-8") as file:
        for line in file:
            if line[0].isdigit():
                sentence.append(Row(*line.rstrip("\n").split("\t")))
            elif sentence:
                yield sentence
                tokens, sentence = tokens - len(sentence), []
                if tokens <= 0:
                    return


def as_conllu(rows: Sentence) -> str:
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"


def as_conllx(rows: Sentence) -> str:
    return as_conllu([row._replace(graph="_", other="_") for row in rows])


def as_wacky(rows: Sentence) -> str:
    lines = ("\t".join([r.form, r.lemma, r.tag, r.id, r.head, WACKY.get(r.label, "NMOD")]) for r in rows)
    return "\n".join(["<s>", *lines, "</s>\n"])


def as_candc(rows: Sentence) -> str:
    names = {row.id: f"{row.form}_{index}" for index, row in enumerate(rows)}
    relations = [
        "(" + CANDC.get(row.label, "ncmod _ {} {}").format(names[row.head], names[row.id]) + ")"
        for row in rows
        if row.head != "0" and row.label != "punct"
    ]
    words = " ".join(f"{row.form}|{row.lemma}|{row.tag}|I-NP|O|N" for row in rows)
    return "\n".join([*relations, f"<c> {words}\n\n"])


def as_docbin(sentences: list[Sentence]) -> bytes:
    vocab, docs = Vocab(), DocBin()
    for start in range(0, len(sentences), 50):
        rows, heads = [], []
        for sentence in sentences[start : start + 50]:
            heads += [len(rows) + (int(row.head) or int(row.id)) - 1 for row in sentence]
            rows += sentence
        _, words, lemmas, pos, tags, _, _, deps, *_ = map(list, zip(*rows, strict=True))
        docs.add(Doc(vocab, words, lemmas=lemmas, pos=pos, tags=tags, deps=deps, heads=heads))
    return docs.to_bytes()


def read(path: Path) -> None:
    for block in read_blocks(find_sources(path, PARSED_FORMATS), None, lambda _: None):
        read_parses(block, False)


def read_with_peer(path: Path) -> None:
    with xopen(path, threads=0, encoding="utf-8") as file:
        for _ in conllu.parse_incr(file):
            pass


def index_and_count(files: list[Path], temp_directory: Path) -> None:
    """Index `files`, and count as the van-de-cruys recipe does."""
    with TemporaryDirectory(dir=temp_directory) as directory:
        os.environ["POLYAD_CACHE"] = directory
        polyad.index(files, Path(directory, "store"), workers=1)
        corpus = TrainingRun(Corpus.open(Path(directory, "store")), 0, Workers(1)).encode_corpus(2)
        count_triples(corpus)
        compute_window_associations(
            corpus, corpus.find_word_ids(corpus.words["kind"] == "noun")[:10_000], Window()
        )


def write_formats(sentences: list[Sentence], directory: Path) -> dict[str, Path]:
    """Write the sentences in each format. All are compressed, since a DocBin always is."""
    writers = {"CoNLL-U": as_conllu, "CoNLL-X": as_conllx, "WaCky": as_wacky, "C&C": as_candc}
    paths = {label: directory / f"{label}.gz" for label in writers} | {"DocBin": directory / "a.spacy"}
    for label, writer in writers.items():
        paths[label].write_bytes(gzip.compress("".join(map(writer, sentences)).encode(), compresslevel=6))
    paths["DocBin"].write_bytes(as_docbin(sentences))
    return paths


def compare_formats(paths: dict[str, Path], tokens: int, temp_directory: Path) -> None:
    def index(path: Path) -> None:
        polyad.index(path, temp_directory / "store", workers=1)

    def measure_rates(job) -> dict[str, float]:
        return {
            label: tokens / measure_cpu_seconds(partial(job, path), repeats=3)
            for label, path in paths.items()
        }

    reading, indexing = measure_rates(read), measure_rates(index)
    print(f"{tokens:,} tokens. Tokens a second, and against CoNLL-U: reading; indexing")
    for label in paths:
        cells = (
            f"{rates[label]:12,.0f} {rates[label] / rates['CoNLL-U']:5.2f}x" for rates in (reading, indexing)
        )
        print(f"{label:8}", *cells)
    peer = tokens / measure_cpu_seconds(partial(read_with_peer, paths["CoNLL-U"]))
    print(f"conllu   {peer:12,.0f}; our indexing is {indexing['CoNLL-U'] / peer:.1f}x its reading")


def compare_sizes(files: list[Path], temp_directory: Path) -> None:
    """Time all `files` against the first. The short runs are averaged, since load affects the long one."""

    def time_files(paths: list[Path]) -> float:
        return measure_cpu_seconds(partial(index_and_count, paths, temp_directory))

    before = [time_files(files[:1]) for _ in range(2)]
    many = time_files(files)
    one = mean(before + [time_files(files[:1]) for _ in range(2)])
    print(f"Indexing and counting: 1 file {one:.2f} s, {len(files)} files {many:.1f} s, {many / one:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--parts", type=int, default=10)
    options = parser.parse_args()
    files = [source.path for source in find_sources(options.directory, PARSED_FORMATS)]
    sentences = list(read_first_sentences(files[0], options.tokens))
    tokens = sum(map(len, sentences))
    with TemporaryDirectory() as name:
        temp_directory = Path(name)
        paths = write_formats(sentences, temp_directory)
        del sentences  # or the garbage collector walks them while we time
        compare_formats(paths, tokens, temp_directory)
        if options.parts:
            index_and_count([paths["CoNLL-U"]], temp_directory)  # loads the compiled loops
            compare_sizes(files[: options.parts], temp_directory)


if __name__ == "__main__":
    main()
