"""Time `polyad parse` beside spaCy's stock `nlp.pipe` without NER, on one core, by CPU time.

python benchmarks/parsing.py TEXT [--spacy-model NAME]

Without --spacy-model, the bundled parser runs beside en_core_web_sm. Both get the same paragraphs.
Neither time includes loading. Ours includes reading the file and writing compressed CoNLL-U.
"""

import argparse
import gzip
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
from threadpoolctl import threadpool_limits
from timing import measure_cpu_seconds

from polyad.corpus.api import parse
from polyad.corpus.formats.sources import RAW_FORMATS, find_sources
from polyad.corpus.preprocessing.documents import read_documents
from polyad.corpus.preprocessing.paragraphs import Paragraph, split_paragraphs
from polyad.corpus.preprocessing.parser_selection import BUNDLED_PARSER_NAME
from polyad.corpus.preprocessing.worker import parse_chunk
from polyad.corpus.store import ReadOptions

# A token's form, the offset to its head, its relation and its lemma.
Token = tuple[str, int, str, str]


def parse_with_polyad(text: Path, pipeline: str | None) -> tuple[list[Token], float]:
    """Return the tokens and the CPU seconds."""
    parse_chunk(
        pipeline or BUNDLED_PARSER_NAME, ("", [Paragraph("", "This compiles the loops.", "")] * 3_000)
    )
    with TemporaryDirectory() as directory:
        seconds = measure_cpu_seconds(lambda: parse(text, directory, spacy_model=pipeline, workers=1))
        written = b"".join(
            gzip.decompress(path.read_bytes()) for path in sorted(Path(directory).glob("*.gz"))
        )
    rows = (line.split("\t") for line in written.decode().split("\n") if line[:1].isdigit())
    tokens = [
        (form, 0 if head == "0" else int(head) - int(number), relation.lower(), lemma)
        for number, form, lemma, _, _, _, head, relation, _, _ in rows
    ]
    return tokens, seconds


def parse_with_spacy(text: Path, pipeline: str) -> tuple[list[Token], float]:
    """Return the tokens and the CPU seconds. Only the time in `nlp.pipe` counts."""
    paragraphs = [
        paragraph.text
        for source in find_sources(text, RAW_FORMATS)
        for document in read_documents(source, ReadOptions())
        for paragraph in split_paragraphs(document, 1)
    ]
    nlp = spacy.load(pipeline, exclude=["ner"])
    tokens, seconds = [], 0.0
    start = time.process_time()
    for doc in nlp.pipe(paragraphs):
        seconds += time.process_time() - start
        tokens += [(token.text, token.head.i - token.i, token.dep_.lower(), token.lemma_) for token in doc]
        start = time.process_time()
    return tokens, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--spacy-model")
    options = parser.parse_args()
    threadpool_limits(1)
    polyad_tokens, our_seconds = parse_with_polyad(options.text, options.spacy_model)
    stock, stock_seconds = parse_with_spacy(options.text, options.spacy_model or "en_core_web_sm")

    print(f"{len(stock):,} tokens, as spaCy counts them")
    if options.spacy_model:
        differing = sum(a != b for a, b in zip(polyad_tokens, stock, strict=True))
        print(f"{differing:,} with another head, relation or lemma")
    our_rate, stock_rate = len(stock) / our_seconds, len(stock) / stock_seconds
    print(f"Tokens a second: ours {our_rate:,.0f}, stock {stock_rate:,.0f}, {our_rate / stock_rate:.2f}x")


if __name__ == "__main__":
    main()
