"""The input and the result of a training method."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from psutil import virtual_memory

from polyad.arrays import Array, Ints, find_top_k
from polyad.corpus.store import Corpus
from polyad.errors import SettingsError, TrainingError
from polyad.grammar.lexicon import Lexicon
from polyad.models.composition import Composition
from polyad.models.model import Model
from polyad.training.cache import run_cached
from polyad.training.precomputed_counts import CountedCorpus
from polyad.training.settings import Vocabulary
from polyad.training.vocabulary import EncodedCorpus, count_words
from polyad.training.wordnet_files import Wordnet
from polyad.utils.parallel import Workers


class TrainingResult(NamedTuple):
    lexicon: Lexicon
    composition: Composition


@dataclass
class TrainingRun:
    """The inputs of one training run. A method records what it used and skipped in `report`, which is saved."""

    corpus: Corpus
    seed: int
    workers: Workers
    wordnet: Wordnet | None = None
    base_model: Model | None = None  # the model to adapt
    report: dict[str, int | float | str | list[str]] = field(default_factory=dict)

    @cached_property
    def words(self) -> pl.DataFrame:
        if isinstance(self.corpus, CountedCorpus):
            return self.corpus.words
        return run_cached(count_words, self.corpus, self.workers)

    def encode_corpus(self, min_count: int) -> EncodedCorpus:
        """Return the corpus encoded with the words that occur at least `min_count` times."""
        return EncodedCorpus(self.corpus, self.words.filter(pl.col("count") >= min_count), self.workers)

    def require(self, count: int, description: str) -> None:
        """Raise TrainingError if `count` is 0. `description` completes "The corpus gives no ..."."""
        if not count:
            events = self.corpus.report["events"]
            raise TrainingError(
                f"The corpus gives no {description}. It has {self.corpus.token_count:,} tokens and "
                f"{events['with subject and object']:,} events with a subject and an object; "
                "`polyad index` reports more. Add text, or lower the recipe's least_count settings."
            )

    def require_memory(self, byte_count: int, settings: str) -> None:
        """Raise SettingsError unless `byte_count` fits twice, as saving requires. `settings` names those to lower."""
        if 2 * byte_count > (memory := get_memory_limit()):
            raise SettingsError(
                f"These settings need about {2 * byte_count / 2**30:,.1f} GB, and this run can have "
                f"{memory / 2**30:,.1f} GB. Lower {settings}."
            )


def get_memory_limit(root: Path = Path("/")) -> int:
    """Return the physical memory in bytes, or a lower cgroup limit, as in a container or a SLURM job."""
    limits = [int(virtual_memory().total)]
    cgroup_path = root / "proc/self/cgroup"
    groups = cgroup_path.read_text(encoding="utf-8").splitlines() if cgroup_path.exists() else []
    for line in groups:
        _, controllers, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # cgroups version 1, or 2
        for directory in (Path(group), *Path(group).parents):
            with suppress(OSError, ValueError):  # no such limit, or "max"
                limits.append(int(Path(f"{root}/sys/fs/cgroup/{controllers}{directory}/{name}").read_bytes()))
    return min(limits)


def select_words(
    corpus: EncodedCorpus, pos: str, limit: int, settings: Vocabulary, weights: Array | None = None
) -> Ints:
    """Return the ids of the `limit` words of `pos` with the highest `weights`, and of `settings.include`.

    The default weight is a word's count, excluding its uses as a name or a pronoun.
    """
    if weights is None:
        weights = corpus.counts - corpus.words["name"].to_numpy() - corpus.words["pronoun"].to_numpy()
    word_ids = corpus.find_word_ids(pl.col("kind") == pos)
    top_ids = word_ids[find_top_k(weights[word_ids], limit)]
    included_lemmas = [entry.lower().removesuffix(f"/{pos}") for entry in settings.include]
    included_ids = corpus.find_word_ids((pl.col("kind") == pos) & pl.col("lemma").is_in(included_lemmas))
    return np.union1d(top_ids[weights[top_ids] > 0], included_ids)
