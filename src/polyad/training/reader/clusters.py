"""Distributional word clusters, which give the network features for rare words."""

import warnings

import numpy as np
import polars as pl
from scipy.cluster.vq import kmeans2

from polyad.arrays import Floats, Ints
from polyad.grammar.morphology import lemmatize
from polyad.reading.parser.features import FEATURE_SIZES, WordTable, hash_word, normalize_word_key
from polyad.reading.parser.labels import LABELS, TAGS
from polyad.training.reader.treebank import get_head_rows
from polyad.training.reader.wordnet import NOUN_CLASSES, PARTS_OF_SPEECH, WordNet

_MAX_WORDS = 100_000
_FEATURE_VALUES = {"tag": TAGS, "label": LABELS, "dependent": LABELS}
_ITERATIONS = 8


def count_word_features(table: pl.DataFrame) -> pl.DataFrame:
    """Count each word's tags, labels and dependents' labels, in the columns `key`, `trait`, `value` and `count`."""
    forms = table["form"].unique()
    keys = table["form"].replace_strict(forms, [normalize_word_key(form) for form in forms])
    pairs = {
        "tag": (keys, table["tag"]),
        "label": (keys, table["label"]),
        "dependent": (keys.gather(get_head_rows(table)), table["label"]),
    }
    return pl.concat(
        pl.DataFrame({"key": words, "value": values})
        .group_by("key", "value")
        .len("count")
        .with_columns(trait=pl.lit(feature))
        for feature, (words, values) in pairs.items()
    )


def cluster_words(feature_counts: pl.DataFrame, wordnet: WordNet) -> tuple[WordTable, Floats]:
    """Return the word table and the (clusters, features) centers. The center for unknown words is zero."""
    totals = feature_counts.filter(trait="tag").group_by("key").agg(pl.col("count").sum())
    totals = totals.sort("count", "key", descending=True).head(_MAX_WORDS).with_row_index("row")
    cluster_count = FEATURE_SIZES["cluster"] - 1  # cluster 0 is for unknown words
    centers, clusters = _run_kmeans(_build_profiles(feature_counts, totals, wordnet), cluster_count)

    hashes, ranks = np.unique(np.array(list(map(hash_word, totals["key"])), np.uint32), return_index=True)
    # Only common words get their own embedding.
    rows = np.where(ranks + 1 < FEATURE_SIZES["word"], ranks + 1, 0)
    table = WordTable(hashes, rows.astype(np.uint16), (clusters[ranks] + 1).astype(np.uint16))
    return table, np.pad(centers - centers.mean(axis=0), [(1, cluster_count - len(centers)), (0, 0)])


def _build_profiles(feature_counts: pl.DataFrame, totals: pl.DataFrame, wordnet: WordNet) -> Floats:
    """Return (words, features): the distribution, WordNet classes and log frequency of each word in `totals`."""
    counts = totals["count"].to_numpy()[:, None]

    def compute_sqrt_frequencies(feature: str) -> Floats:
        """Take square roots, so that the Euclidean distance between two words is the Hellinger distance."""
        names = _FEATURE_VALUES[feature]
        rows = feature_counts.filter(pl.col("value").is_in(names), trait=feature)
        rows = rows.join(totals.drop("count"), "key")
        matrix = np.zeros((len(totals), len(names)))
        columns = rows["value"].cast(pl.Enum(names)).to_physical().to_numpy()
        matrix[rows["row"].to_numpy(), columns] = rows["count"].to_numpy()
        return np.asarray(np.sqrt(np.minimum(matrix / counts, 1)))

    blocks = [
        compute_sqrt_frequencies("tag"),
        0.5 * compute_sqrt_frequencies("label"),
        0.5 * compute_sqrt_frequencies("dependent"),
        0.5 * np.array([_get_wordnet_features(key, wordnet) for key in totals["key"]]),
        0.1 * np.log(counts),
    ]
    return np.hstack(blocks).astype(np.float32)


def _run_kmeans(profiles: Floats, max_clusters: int) -> tuple[Floats, Ints]:
    """Return at most `max_clusters` centers, and each row's cluster. `profiles` is in descending frequency."""
    rng = np.random.default_rng(0)
    # Every second center is initialized from the frequent words, whose profiles differ most.
    frequent_rows = rng.integers(min(len(profiles), 5 * max_clusters), size=max_clusters)
    random_rows = rng.integers(len(profiles), size=max_clusters)
    seed_rows = np.unique(np.where(np.arange(max_clusters) % 2, frequent_rows, random_rows))
    with warnings.catch_warnings(action="ignore"):  # empty clusters are harmless
        centers, clusters = kmeans2(profiles, profiles[seed_rows], iter=_ITERATIONS, minit="matrix")
    return centers, clusters


def _get_wordnet_features(key: str, wordnet: WordNet) -> list[bool]:
    """Return a flag for each POS that WordNet allows for `key`, and for each of NOUN_CLASSES."""
    noun = lemmatize(key, "NNS")
    lemmas = {"noun": noun, "verb": lemmatize(key, "VBD"), "adj": key, "adv": key}
    has_pos = [not wordnet.words[pos].isdisjoint([key, lemmas[pos]]) for pos in PARTS_OF_SPEECH]
    return has_pos + [wordnet.noun_classes.get(noun) == name for name in NOUN_CLASSES]
