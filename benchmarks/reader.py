"""Accuracy and speed of the bundled English parser.

python benchmarks/reader.py roles en_ewt-ud-dev.conllu [--spacy-model NAME]
python benchmarks/reader.py stimuli [--spacy-model NAME]
python benchmarks/reader.py strings JUDGEMENTS
python benchmarks/reader.py speed TEXT

With --spacy-model, that pipeline's parses go through the same resolver instead.
"""

import argparse
import csv
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import conllu
import numpy as np
from threadpoolctl import threadpool_limits
from timing import measure_cpu_seconds, run, run_polyad

import polyad
from polyad.evaluation.benchmarks import BENCHMARKS
from polyad.evaluation.files import BenchmarkFiles
from polyad.grammar.morphology import EXCEPTIONS_PATH
from polyad.grammar.sentence import Sentence
from polyad.reading.parser.network import WEIGHTS_PATH
from polyad.reading.parser.parses import LOW_CONFIDENCE_THRESHOLD
from polyad.reading.reader import read

ROLES = ("subject", "verb", "object", "recipient")
STIMULI = Path(__file__).parent / "data/stimuli.tsv"


def get_main_clause(sentence: Sentence) -> tuple[str, ...]:
    """Return the lemmas in ROLES, with "" for a role that is empty."""
    root = sentence.tree
    if root is None:
        return ("",) * len(ROLES)
    nodes = [root if role == "verb" else root.get(role) for role in ROLES]
    return tuple(sentence.tokens[node.word].lemma.lower() if node else "" for node in nodes)


def count_role_fillers(model: polyad.Model, sentence: str | Sentence) -> Counter[tuple[str, str]]:
    return Counter((role, word) for role, word in model.read(sentence) if role in ROLES)


def show_flags(texts: list[str], is_right: list[bool]) -> None:
    """Print the calibration of the parser's confidence."""
    parses, right = read(texts), np.array(is_right)
    confidence = np.minimum.reduceat(parses.confidence, parses.text_starts[:-1])
    flagged = confidence < LOW_CONFIDENCE_THRESHOLD
    print(f"Flagged: {flagged.mean():.1%} of all, and {flagged[~right].sum()} of the {(~right).sum()} wrong")
    bins = np.digitize(confidence, [0.5, 0.7, 0.9, 0.98])
    for bin_index in np.unique(bins):
        in_bin = bins == bin_index
        print(
            f"  {in_bin.sum():4} with confidence {confidence[in_bin].mean():.2f}: {right[in_bin].mean():.0%} right"
        )


def evaluate_roles(options: argparse.Namespace) -> None:
    """Print role F1 over the sentences that have 4 to 30 words and a subject."""
    selected = [
        sentence
        for sentence in conllu.parse(options.path.read_text(encoding="utf-8"))
        if 4 <= len(sentence.filter(upos=lambda upos: upos not in ("PUNCT", "_"))) <= 30
        and sentence.filter(deprel=lambda label: label.startswith("nsubj"))
    ]
    with TemporaryDirectory() as directory:
        Path(directory, "gold.conllu").write_text(
            "".join(item.serialize() for item in selected), encoding="utf-8"
        )
        golds = polyad.sentences(Path(directory, "gold.conllu"))
    texts = [sentence.metadata["text"] for sentence in selected]
    model = polyad.load(spacy_model=options.spacy_model)
    shared = total = rejected = 0
    is_right = []
    for text, gold in zip(texts, golds, strict=True):
        right = count_role_fillers(model, gold) if gold.tree else Counter()
        try:
            actual = count_role_fillers(model, text)
            is_right.append(get_main_clause(model.parse(text)) == get_main_clause(gold))
        except polyad.PolyadError:
            actual = Counter()
            rejected += 1
            is_right.append(False)
        shared += (right & actual).total()
        total += right.total() + actual.total()
    print(f"{len(texts):,} sentences, {rejected} refused. Role F1 {2 * shared / total:.3f}")
    print(f"Main clause right: {np.mean(is_right):.1%}")
    if not options.spacy_model:
        show_flags(texts, is_right)


def evaluate_stimuli(options: argparse.Namespace) -> None:
    """Print main-clause accuracy on the model-written stimuli."""
    lines = [line for line in STIMULI.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    model, is_right = polyad.load(spacy_model=options.spacy_model), []
    for row in rows:
        actual = get_main_clause(model.parse(row["sentence"]))
        is_right.append(actual == tuple(row[role] for role in ROLES))
        if not is_right[-1]:
            print(f"  {row['kind']}: {row['sentence']} -> {actual}")
    right, is_hard = np.array(is_right), np.array([row["kind"].startswith("hard") for row in rows])
    print(
        f"Main clause right: {right.mean():.1%}; plain {right[~is_hard].mean():.1%}, hard {right[is_hard].mean():.1%}"
    )
    if not options.spacy_model:
        show_flags([row["sentence"] for row in rows], is_right)


class StringInputModel:
    """A model wrapper that converts each phrase to a string of its lemmas."""

    def __init__(self, model: polyad.Model, convert_single_words: bool = True) -> None:
        self.model, self.convert_single_words = model, convert_single_words

    def similarities(self, firsts, seconds, marks=False):
        return self.model.similarities(map(self.to_text, firsts), map(self.to_text, seconds))

    def encodings(self, phrases):
        return self.model.encodings(map(self.to_text, phrases))

    def to_text(self, phrase: polyad.Phrase | Sentence) -> str | polyad.Phrase:
        if isinstance(phrase, polyad.Phrase):
            return str(phrase) if self.convert_single_words or " " in str(phrase) else phrase
        head, verb, noun = (token.form for token in phrase.tokens)  # RELPRON's relative clauses
        return f"{head} that {verb} {noun}" if phrase.tree.get("subject of") else f"{head} that {noun} {verb}"


def evaluate_strings(options: argparse.Namespace) -> None:
    """Print each benchmark's score with its items as Phrases and as strings."""
    model = polyad.load()
    for name in ("gs11", "gs12", "ks14", "ml08", "ml10-an", "ml10-nn", "ml10-vo", "relpron"):
        task, scores = BENCHMARKS[name](BenchmarkFiles(options.path)), []
        for values in map(
            task.predict,
            (model, StringInputModel(model), StringInputModel(model, convert_single_words=False)),
        ):
            filled = np.nan_to_num(values, nan=np.nanmedian(values))
            [score] = task.measure(filled, np.ones((1, len(filled))))  # one sample, with each item once
            scores.append(score)
        print("{:8} as Phrases {:.3f}, as strings {:.3f}, but for lone words {:.3f}".format(name, *scores))


def measure_speed(options: argparse.Namespace) -> None:
    """Compare CPU time, with one BLAS thread on each side."""
    import torch
    from sentence_transformers import SentenceTransformer

    threadpool_limits(1)
    torch.set_num_threads(1)
    paragraphs = options.path.read_text(encoding="utf-8").splitlines()
    parses = read(paragraphs)
    owners = np.repeat(np.arange(len(paragraphs)), np.diff(parses.text_starts))
    spans = zip(
        owners,
        parses.start[parses.sentence_starts[:-1]],
        parses.end[parses.sentence_starts[1:] - 1],
        strict=True,
    )
    sentences = [paragraphs[owner][start:end] for owner, start, end in spans]
    events = polyad.events(options.path).select("subject", "verb", "object").drop_nulls().rows()
    batches = {
        "real sentences": sentences,
        "three lemmas": [" ".join(event) for event in events],
        "five words with articles": [
            f"the {subject} {verb}s the {object_}" for subject, verb, object_ in events
        ],
    }
    model, peer = polyad.load(), SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    for name, texts in batches.items():
        sample = texts[:: len(texts) // 500]
        rate = len(texts) / measure_cpu_seconds(partial(model.encodings, texts), repeats=3)
        peer_rate = len(sample) / measure_cpu_seconds(partial(peer.encode, sample, batch_size=64), repeats=2)
        print(
            f"{len(texts):,} of {name}: {rate:,.0f} a second, the peer {peer_rate:,.0f}; {rate / peer_rate:.0f}x"
        )

    with TemporaryDirectory() as cache:
        query = ("similarity", "The dog bit the man.", "A hound attacked him.")
        seconds = min(run_polyad(*query, cache=cache).cpu for _ in range(9))
    numpy_seconds = min(run(sys.executable, "-c", "import numpy").cpu for _ in range(9))
    print(f"One `polyad similarity`: {seconds:.3f} s, {seconds / numpy_seconds:.1f}x importing NumPy")
    print(f"Size: {(WEIGHTS_PATH.stat().st_size + EXCEPTIONS_PATH.stat().st_size) / 1e6:.1f} MB")


if __name__ == "__main__":
    jobs = {
        "roles": evaluate_roles,
        "stimuli": evaluate_stimuli,
        "strings": evaluate_strings,
        "speed": measure_speed,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=jobs)
    parser.add_argument("path", type=Path, nargs="?")
    parser.add_argument("--spacy-model")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
