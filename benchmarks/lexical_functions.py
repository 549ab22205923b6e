"""Studies of the lexical-function recipes: corpus size, the thesis's unspecified details, and ways of fitting.

python benchmarks/lexical_functions.py CORPUS STUDY... [--recipe NAME] [--data DIR] [--workers N]

size      scores on parts of the corpus and on all, with and without the phrases seen once
details   scores with one setting changed at a time
held-out  the cosine of composed and observed vectors for phrases that no fit saw
examples  writes the verbs' examples to examples.npz, for benchmarks/solvers.py
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from polyad.corpus.store import Corpus
from polyad.evaluation.evaluate import compare, evaluate, load_tasks
from polyad.grammar.structure import Node
from polyad.models.composition import compute_cosines
from polyad.models.model import Model
from polyad.training.lexical.phrase_tables import select_phrases
from polyad.training.lexical.trainer import compute_phrase_vectors, fit_composition
from polyad.training.recipe import load_recipe
from polyad.training.run import TrainingRun, select_words
from polyad.training.word_forms import build_lexicon
from polyad.utils.parallel import Workers
from polyad.workflows.reproduction.benchmark_words import list_benchmark_words

BENCHMARKS = "ml10-an", "gs11", "ks14"
TEMPLATES = {
    "adjective": Node("noun", 1).add_dependent("adjective", Node("adjective", 0)),
    "verb": Node("verb", 0)
    .add_dependent("subject", Node("noun", 1))
    .add_dependent("object", Node("noun", 2)),
}
FULL = {"fit.rank": "full"}
PUBLISHED_FIT = {"fit.solver": "gradient", "fit.backoff_below": 0}
COUNT_DETAILS = (
    {"count.normalise": False},
    {"count.normalise": False, "unit_length": False},
    {"count.own_context": True},
    {"count.weighting": "ppmi"},
    {"phrases.least_count": 2},
    {"phrases.least_noun_count": 10},
)


@dataclass
class Study:
    corpus: Corpus
    recipe: str
    data: Path | None
    workers: Workers

    def list_words(self, *benchmarks: str) -> list[str]:
        return list_benchmark_words(task for _, parts in load_tasks(benchmarks, self.data) for task in parts)

    def load_settings(self, overrides: dict):
        as_reproduced = {"vocabulary.include": self.list_words(*BENCHMARKS), "phrases.enough_examples": 0}
        return load_recipe(self.recipe, as_reproduced | overrides).settings

    def format_scores(self, model: Model) -> str:
        rows = evaluate(model, BENCHMARKS, self.data)
        return "  ".join(f"{row['benchmark']} {row['score']:.3f} ({row['coverage']:.0%})" for row in rows)


class Vectors:
    """A recipe's vectors, to which models can be fitted in several ways and from some of the phrases."""

    def __init__(self, study: Study, overrides: dict | None = None) -> None:
        self.study = study
        self.overrides = overrides or {}
        self.run = TrainingRun(study.corpus, seed=0, workers=study.workers)
        settings = study.load_settings(self.overrides)
        vocabulary = settings.vocabulary
        self.corpus = self.run.encode_corpus(vocabulary.least_count)
        nouns = select_words(self.corpus, "noun", vocabulary.nouns, vocabulary)
        self.selected = select_phrases(self.run, self.corpus, nouns, vocabulary, settings.phrases)
        self.vectors = compute_phrase_vectors(self.run, self.corpus, self.selected, settings)
        self.lexicon = build_lexicon(self.corpus, self.selected.words, has_compounds=False)

    def mask_by_count(self, min_count: int) -> dict[str, np.ndarray]:
        """Return, by POS, a mask of the phrases that occur at least `min_count` times."""
        return {pos: counts >= min_count for pos, counts in self.selected.counts.items()}

    def fit_model(self, overrides: dict, rows: dict[str, np.ndarray] | None = None) -> Model:
        """Fit a model with `overrides` to the phrases in the mask `rows`, or to all."""
        rows = rows or self.mask_by_count(1)
        selected = self.selected._replace(phrases={k: self.selected.phrases[k][rows[k]] for k in rows})
        vectors = self.vectors | {pos: self.vectors[pos][rows[pos]] for pos in rows}
        settings = self.study.load_settings(self.overrides | overrides)
        return Model(self.lexicon, fit_composition(self.run, self.corpus, selected, vectors, settings), {})

    def get_phrase_word_ids(self, pos: str) -> np.ndarray:
        """Return the phrases of `pos` as the model's word ids."""
        phrases, words = self.selected.phrases[pos], self.selected.words
        heads, nouns = self.corpus.build_index_map(words[pos]), self.corpus.build_index_map(words["noun"])
        return np.column_stack([heads[phrases[:, 0]], nouns[phrases[:, 1:]]])

    def compute_median_examples(self, benchmark: str, rows: dict[str, np.ndarray]) -> float:
        verbs, benchmark_words = self.lexicon.words["verb"], set(self.study.list_words(benchmark))
        examples = np.bincount(self.get_phrase_word_ids("verb")[rows["verb"], 0], minlength=len(verbs))
        return np.median(examples[[f"{verb}/verb" in benchmark_words for verb in verbs]])


def run_size_study(study: Study) -> None:
    strides = (8, 4, 2, 1) if study.recipe == "fried-count" else (8, 4, 1)  # prediction is slow
    for stride in strides:
        full_corpus = study.corpus
        part = replace(
            full_corpus,
            shards=full_corpus.shards[::stride],
            fingerprint=f"{full_corpus.fingerprint}/{stride}",
        )
        embeddings = Vectors(replace(study, corpus=part) if stride > 1 else study)
        tokens = sum(shard.read("sentences", "length")["length"].sum() for shard in part.shards)
        for min_count in 2, 1:
            rows = embeddings.mask_by_count(min_count)
            print(
                f"{tokens:11,} tokens, least count {min_count}: {rows['verb'].sum():7,} triples,",
                f"{embeddings.compute_median_examples('gs11', rows):3.0f} for GS11's median verb ",
                study.format_scores(embeddings.fit_model(FULL | {"fit.backoff_below": 0}, rows)),
            )


def run_details_study(study: Study) -> None:
    embeddings = Vectors(study)
    full = embeddings.fit_model(FULL)

    def report(name: object, model: Model) -> None:
        rows = compare(model, full, BENCHMARKS, study.data)
        cells = (
            "{} {:.3f} ({:+.2f} to {:+.2f})".format(r["benchmark"], r["score"], *r["difference_interval"])
            for r in rows
        )
        print(f"{name!s:62}", *cells, sep="  ")

    print("In brackets: the 95% interval of the difference from the first row.")
    for overrides in FULL, FULL | {"unit_length": False}, {"fit.rank": 50}, PUBLISHED_FIT:
        report(overrides, embeddings.fit_model(overrides))
    report(
        "published fit, without phrases seen once",
        embeddings.fit_model(PUBLISHED_FIT, embeddings.mask_by_count(2)),
    )
    if study.recipe == "fried-count":
        for overrides in COUNT_DETAILS:
            report(overrides, Vectors(study, overrides).fit_model(FULL))


def run_held_out_study(study: Study) -> None:
    embeddings, rng = Vectors(study), np.random.default_rng(0)
    held_out = {
        pos: is_repeated & (rng.random(len(is_repeated)) < 0.1)
        for pos, is_repeated in embeddings.mask_by_count(2).items()
    }
    rest = {pos: ~rows for pos, rows in held_out.items()}

    def report(name: object, overrides: dict, rows: dict[str, np.ndarray]) -> None:
        composition, cells = embeddings.fit_model(overrides, rows).composition, []
        for pos, template in TEMPLATES.items():
            composed = composition.compose(template, embeddings.get_phrase_word_ids(pos)[held_out[pos]])
            cosine = np.nan_to_num(compute_cosines(composed, embeddings.vectors[pos][held_out[pos]])).mean()
            cells.append(
                f"{pos}s {cosine:.4f} with {embeddings.run.report[f'{pos} parameters']:10,} parameters"
            )
        print(f"{name!s:48}", *cells, sep="  ")

    print({pos: int(rows.sum()) for pos, rows in held_out.items()}, "phrases held out")
    for overrides in FULL, {"fit.rank": 50}, PUBLISHED_FIT:
        report(overrides, overrides, rest)
    report(
        "full, without phrases seen once", FULL, {k: rest[k] & embeddings.mask_by_count(2)[k] for k in rest}
    )
    for rank in 5, 20:
        for overrides in {"fit.rank": rank}, {"fit.rank": "auto", "fit.budget_rank": rank}:
            report(overrides, overrides, rest)
    for proportion in 0.02, 0.08, 0.3, 1:
        subsample = {pos: rows & (rng.random(len(rows)) < proportion) for pos, rows in rest.items()}
        for name, below in ("alone", 0), ("backing off", 10**6):
            report(f"{proportion:.0%} of the examples, {name}", {"fit.backoff_below": below}, subsample)


def export_examples(study: Study) -> None:
    embeddings = Vectors(study)
    (verbs, subjects, objects), nouns = embeddings.get_phrase_word_ids("verb").T, embeddings.vectors["noun"]
    starts = np.unique(verbs, return_index=True)[1]
    np.savez(
        "examples.npz",
        subjects=nouns[subjects],
        objects=nouns[objects],
        targets=embeddings.vectors["verb"],
        starts=starts,
    )


def main() -> None:
    studies = {
        "size": run_size_study,
        "details": run_details_study,
        "held-out": run_held_out_study,
        "examples": export_examples,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a corpus store")
    parser.add_argument("studies", nargs="+", choices=studies)
    parser.add_argument("--recipe", default="fried-count", choices=["fried-count", "fried-predict"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    study = Study(Corpus.open(options.corpus), options.recipe, options.data, Workers(options.workers))
    with threadpool_limits(1, "blas"):
        for name in options.studies:
            studies[name](study)


if __name__ == "__main__":
    main()
