"""The pipeline from parsed corpora to the parser's files. Each table is cached on disk, so a rerun resumes."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import torch
from safetensors.numpy import load_file, save

from polyad.arrays import Array, Floats
from polyad.grammar.morphology import EXCEPTIONS_PATH
from polyad.reading.parser.features import WordTable
from polyad.reading.parser.network import WEIGHTS_PATH, Network
from polyad.training.reader import calibration, clusters, treebank
from polyad.training.reader.conventions import harmonize_parses
from polyad.training.reader.conversion import convert_from_ud
from polyad.training.reader.lemma_table import write_lemma_table
from polyad.training.reader.network import TrainableNetwork
from polyad.training.reader.synthetic.lemma_phrases import LemmaPhraseGenerator
from polyad.training.reader.synthetic.sentences import SentenceGenerator
from polyad.training.reader.synthetic.usage import WordSampler, count_collocations
from polyad.training.reader.teacher import parse_with_teacher
from polyad.training.reader.training_loop import TRAINED_LENGTHS, train_network
from polyad.training.reader.treebank import Token, sample_sentences
from polyad.training.reader.wordnet import WordNet
from polyad.utils.atomic_io import write_atomically

_PILOT_ROUNDS = 2
_CORPUS_PROPORTION = 0.5  # of the parsed corpora's sentences, used for training
_SENTENCES_PER_ROUND, _PHRASES_PER_ROUND = 8_000, 12_000  # synthetic
# The teacher is a slow, accurate parser. This proportion of its input is random, and the rest is disputed.
_RANDOM_PROPORTION = 0.6
_TEACHER_LENGTHS = range(2, 81)
_MAX_SYNTHETIC_ROUNDS = 32  # later rounds reuse the sentences
# Each source holds out about this many sentences for calibration, in consecutive runs.
_HELD_OUT_SENTENCES, _HELD_OUT_RUN_LENGTH = 750, 25
_log = logging.getLogger(__name__)


@dataclass
class ParserBuild:
    parse_paths: Sequence[Path]  # CoNLL-U with spaCy's English labels
    treebank_path: Path  # gold CoNLL-U with UD labels and Penn tags
    wordnet: WordNet
    work_directory: Path
    teacher: str  # a spaCy pipeline
    teacher_tokens: int
    rounds: int  # of a million tokens each
    is_update: bool = False  # start from the bundled weights, and keep the tables and the calibration

    def run(self) -> None:
        """Write the weights to WEIGHTS_PATH and, unless this is an update, the lemma table to EXCEPTIONS_PATH."""
        self.work_directory.mkdir(parents=True, exist_ok=True)
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        if not self.is_update:
            tag_counts = self._feature_counts.filter(trait="tag").rename({"value": "tag"})
            write_lemma_table(EXCEPTIONS_PATH, tag_counts, self.wordnet)
            disputed = harmonize_parses(self._load_or_build("teacher-disputed", self._parse_disputed))
            self._sources["teacher"] = pl.concat([self._sources["teacher"], disputed])
        with write_atomically(WEIGHTS_PATH) as path:
            path.write_bytes(save(self._train(self._sources, self.rounds)))

    def _load_or_build(self, name: str, build_table: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Read the table `name` from the work directory, after building it if it is missing."""
        path = self.work_directory / f"{name}.parquet"
        if not path.exists():
            _log.info("Building %s", path.name)
            with write_atomically(path) as staging_path:
                build_table().write_parquet(staging_path)
        return pl.read_parquet(path)

    def _sum_counts(self, count: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        tables = map(treebank.read_token_table, self.parse_paths)
        return pl.concat(map(count, tables)).group_by(pl.exclude("count")).sum()

    @cached_property
    def _feature_counts(self) -> pl.DataFrame:
        return self._load_or_build("uses", lambda: self._sum_counts(clusters.count_word_features))

    @cached_property
    def _word_clusters(self) -> tuple[WordTable, Floats]:
        return clusters.cluster_words(self._feature_counts, self.wordnet)

    @cached_property
    def _sampler(self) -> WordSampler:
        collocations = self._load_or_build("links", lambda: self._sum_counts(count_collocations))
        return WordSampler(collocations, self.wordnet, Random(0))

    @cached_property
    def _corpus(self) -> pl.DataFrame:
        tables = (
            sample_sentences(table, _CORPUS_PROPORTION, TRAINED_LENGTHS, np.random.default_rng(0))
            for table in map(treebank.read_token_table, self.parse_paths)
        )
        return self._load_or_build("corpus", lambda: pl.concat(map(harmonize_parses, tables)))

    def _sample_corpus(self, token_count: float, seed: int) -> pl.DataFrame:
        """Sample about `token_count` tokens, in sentences of _TEACHER_LENGTHS."""
        eligible = sample_sentences(self._corpus, 1, _TEACHER_LENGTHS, np.random.default_rng(seed))
        probability = token_count / len(eligible)
        return sample_sentences(eligible, probability, _TEACHER_LENGTHS, np.random.default_rng(seed))

    @cached_property
    def _sources(self) -> dict[str, pl.DataFrame]:
        """The training tables by source."""

        def convert_treebank() -> pl.DataFrame:
            sentences = treebank.split_sentences(treebank.read_token_table(self.treebank_path))
            return treebank.build_table(map(convert_from_ud, sentences))

        def parse_random_sample() -> pl.DataFrame:
            token_count = _RANDOM_PROPORTION * self.teacher_tokens
            return parse_with_teacher(self._sample_corpus(token_count, seed=1), self.teacher)

        def generate_table(name: str, generate: Callable[[], list[Token]], size: int) -> pl.DataFrame:
            self._sampler.random.seed(0)
            sentences = (
                generate() for _ in range(size * np.clip(self.rounds, _PILOT_ROUNDS, _MAX_SYNTHETIC_ROUNDS))
            )
            return self._load_or_build(name, lambda: harmonize_parses(treebank.build_table(sentences)))

        sentences, phrases = SentenceGenerator(self._sampler), LemmaPhraseGenerator(self._sampler)
        sources = {
            "treebank": self._load_or_build("treebank", convert_treebank),
            "sentences": generate_table("sentences", sentences.generate_sentence, _SENTENCES_PER_ROUND),
            "lemma phrases": generate_table("bare-forms", phrases.generate_phrase, _PHRASES_PER_ROUND),
        }
        if self.is_update:
            return sources | {"teacher": self._corpus}
        teacher_table = harmonize_parses(self._load_or_build("teacher-random", parse_random_sample))
        return sources | {"corpus": self._corpus, "teacher": teacher_table}

    def _parse_disputed(self) -> pl.DataFrame:
        """Spend the rest of the teacher's tokens on sentences where a pilot network and the corpus disagree."""
        pilot = Network.from_arrays(self._train(self._sources, _PILOT_ROUNDS))
        token_count = (1 - _RANDOM_PROPORTION) * self.teacher_tokens
        table = self._sample_corpus(5 * token_count, seed=2)  # enough if they disagree on a fifth
        result = calibration.parse_table(pilot, table, scorer="final")
        table = treebank.filter_sentences(table, ~calibration.compare_main_clauses(table, result))
        table = sample_sentences(table, token_count / len(table), _TEACHER_LENGTHS, np.random.default_rng(0))
        return parse_with_teacher(table, self.teacher)

    def _train(self, sources: dict[str, pl.DataFrame], rounds: int) -> dict[str, Array]:
        """Train a network on `sources`, and return the arrays of the weights file."""
        training_sources, held_out = _split_held_out(sources)
        torch.manual_seed(0)
        if self.is_update:
            bundled = load_file(WEIGHTS_PATH)
            words, network = Network.from_arrays(bundled).words, TrainableNetwork.from_arrays(bundled)
        else:
            words, centers = self._word_clusters
            network = TrainableNetwork(centers)
        word_arrays = {f"words.{name}": getattr(words, name) for name in ("hashes", "rows", "clusters")}
        for _ in train_network(network, training_sources, words, rounds):
            with write_atomically(self.work_directory / "latest.safetensors") as path:  # for monitoring
                path.write_bytes(save(network.export_arrays() | word_arrays))
        arrays: dict[str, Array] = network.export_arrays() | word_arrays
        if self.is_update:  # the parses may be the parser's own, on which it would seem always right
            return arrays | {name: array for name, array in bundled.items() if name.endswith(".calibration")}
        return arrays | calibration.fit_calibrations(Network.from_arrays(arrays), held_out)


def _split_held_out(sources: dict[str, pl.DataFrame]) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
    """Split `sources` into training tables and calibration sentences. The corpus is too noisy for calibration."""
    training_sources, held_out = dict(sources), []
    for name, table in sources.items():
        if name != "corpus":
            sentence_count = len(treebank.count_tokens(table))
            run_ids = np.arange(sentence_count) // _HELD_OUT_RUN_LENGTH
            is_held_out = run_ids % max(sentence_count // _HELD_OUT_SENTENCES, 2) == 0
            training_sources[name] = treebank.filter_sentences(table, ~is_held_out)
            held_out.append(treebank.filter_sentences(table, is_held_out))
    return training_sources, pl.concat(held_out)
