"""Fit the default recipe's [weights] on development data, and print them with their scores.

    python benchmarks/fit_weights.py MODEL JUDGEMENTS RAW-C.csv [--only vectors senses plausibility substitutes]

Development data are a fixed random half of each benchmark's items, the benchmarks' own development splits, a part
of RAW-C, and contrasts.toml. The search changes one weight at a time, and keeps a change that raises the weighted
sum of the scores by more than a small cost for moving. It starts from the recipe, which it does not rewrite.
"""

import argparse
import csv
import tomllib
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import polyad
from polyad.evaluation.benchmarks import BENCHMARKS
from polyad.evaluation.files import BenchmarkFiles
from polyad.evaluation.tasks import build_rated_pairs_task
from polyad.models.model import Model
from polyad.training.recipe import load_recipe

CONTRASTS = tomllib.loads(Path(__file__).with_name("contrasts.toml").read_text(encoding="utf-8"))
DEVELOPMENT_ONLY = {"rawc", "relpron", "lexsub07-dev"}
MAY_BE_NEGATIVE = {"fit_offset", "frequency"}
CHANGE_PENALTY = 0.004  # for each weight, times the square of its relative change
CONTRAST_PENALTY = 0.3  # times the sum of their shortfalls
MARGIN_SHARPNESS = 3
SIMILARITY_MARGIN, PLAUSIBILITY_MARGIN = (
    0.08,
    4,
)  # the margins that the contrasts ask for, in cosine and in plausibility
FIRST_STEP, STEP_DECAY = (
    0.35,
    0.75,
)  # a weight's relative change in the first round, and its factor in each next
# For each group: its weights, and how much each benchmark counts.
GROUPS = {
    "vectors": (
        "frequent verb pronoun unknown name_spelling subject lone_subject relative_subject adjective modifier adverb "
        "preposition complement negation number relative relative_prediction subject_role object_role recipient_role "
        "preposition_role negation_role lone_role nested_role modifier_role binding sense "
        "long_at long_frequent long_verb long_others long_roles noun_sense frame frame_temperature "
        "fit_subject fit_object fit_both fit_offset",
        {"gs11": 1, "gs12": 1, "ks14": 1, "ml10-an": 0.5, "ml10-vo": 0.5, "ml10-nn": 0.5, "hard": 0.5}
        | {"role-swap": 0.3, "relpron": 0.7, "stsb": 3, "sts3k-all": 1, "sts3k-adversarial": 0.5},
    ),
    "senses": ("near far marked_sense marked_context", {"rawc": 1, "gs11": 0.5, "gs12": 0.5, "ml10-vo": 0.3}),
    # The weights that a model without a wordnet has for itself.
    "no-wordnet": (
        "near far sense noun_sense marked_sense frame fit_subject fit_object fit_both fit_offset",
        {
            "rawc": 0.5,
            "gs11": 1,
            "gs12": 1,
            "ks14": 1,
            "ml10-an": 0.5,
            "ml10-vo": 0.5,
            "hard": 0.2,
            "role-swap": 0.3,
        },
    ),
    "plausibility": (
        "frequency role_share misfit enough together order event_order related related_most related_to_event "
        "related_doer related_conjunct misplaced misplaced_from alike alike_from",
        {"dtfit": 1, "pep3k": 2.5, "eventsrev": 0.3, "instruments": 0.7, "gibson13": 0.3}
        | {f"sp10k-{relation}": 1 for relation in ("nsubj", "dobj", "amod")},
    ),
    "substitutes": (
        "substitute_sense substitute_synonym substitute_fit substitute_most substitute_topic substitute_rarity",
        {"lexsub07-dev": 2},
    ),
}
PARSE_CACHE = {}


@dataclass(frozen=True, eq=False, repr=False)
class CachingModel(Model):
    """A model that parses each batch once across all weight trials."""

    def readings(self, phrases, *, marks=False):
        return self._parse_cached(super().readings, phrases)

    def _parse_strictly(self, phrases, marks):
        return self._parse_cached(super()._parse_strictly, phrases)

    def _parse_cached(self, read, phrases):
        key = read.__name__, tuple(phrases)
        if key not in PARSE_CACHE:
            PARSE_CACHE[key] = read(phrases, marks=True)
        return PARSE_CACHE[key]


def replace_weights(model, weights):
    composition = replace(model.composition, mix=weights)
    for name in ("unpacked", "senses"):  # they do not depend on the weights, and are slow to fill
        vars(composition)[name] = getattr(model.composition, name)
    return CachingModel(model.lexicon, composition, model.about)


def load_raw_c(path):
    """Load RAW-C as a task: pairs of sentences with one ambiguous word, which is marked."""
    rows = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))

    def mark_target(row, column):
        before, word, after = row[column].rpartition(f" {row['string']}")
        return f"{before} *{word[1:]}*{after}"

    pairs = [
        (mark_target(r, "sentence1"), mark_target(r, "sentence2"), float(r["mean_relatedness"])) for r in rows
    ]
    return build_rated_pairs_task("rawc", pairs, marks=True)


class SplitScores(NamedTuple):
    development: float
    held_out: float
    overall: float


def compute_scores(model, name, task, smooth=False):
    """Score a benchmark. With `smooth`, an accuracy also counts margins, which gives the search a gradient."""
    values = task.predict(model)
    for_missing = np.nanmedian(values) if task.fill_value is None else task.fill_value
    values = np.where(np.isnan(values), for_missing, values)
    is_for_development = np.random.default_rng(zlib.crc32(name.encode())).permutation(len(values)) % 2 == 0
    is_for_development |= name in DEVELOPMENT_ONLY
    splits = np.array([is_for_development, ~is_for_development, np.ones(len(values))], float)
    with np.errstate(invalid="ignore"):
        if smooth and task.metric == "accuracy":
            soft_wins = (1 + np.tanh(MARGIN_SHARPNESS * values / np.abs(values).mean())) / 2
            return SplitScores(*(splits @ soft_wins / splits.sum(axis=1)))
        return SplitScores(*task.measure(values, splits))


def compute_shortfalls(model, group):
    """Return the margin violation of each contrast in `group`."""

    def score_pairs(rows, other):
        return model.similarities([row[0] for row in rows], [row[other] for row in rows]).values

    if group == "vectors":
        closer, apart, similar = (CONTRASTS[name] for name in ("closer", "apart", "alike"))
        gaps = [
            score_pairs(closer, 2) + SIMILARITY_MARGIN - score_pairs(closer, 1),
            score_pairs(apart, 1) - [row[2] for row in apart],
            [row[2] for row in similar] - score_pairs(similar, 1),
        ]
        return dict(zip(map(str, closer + apart + similar), np.maximum(0, np.concatenate(gaps)), strict=True))
    if group == "plausibility":
        likelier, unlikely = CONTRASTS["likelier"], CONTRASTS["unlikely"]
        good, bad = (model.plausibilities([row[side] for row in likelier]).values for side in (0, 1))
        above = model.percentiles([row[0] for row in unlikely]).values - [row[1] for row in unlikely]
        gaps = np.append(
            (bad + PLAUSIBILITY_MARGIN - good) / 100, above / 400
        )  # to about the scale of cosines
        return dict(zip(map(str, likelier + unlikely), np.maximum(0, gaps), strict=True))
    return {}


def fit(model, weights, group, tasks, rounds):
    """Run `rounds` of coordinate search on the weights of `group`."""
    names, importance = GROUPS[group]
    initial = dict(weights)

    def compute_objective(trial_weights):
        candidate = replace_weights(model, trial_weights)
        total = sum(
            importance_weight * compute_scores(candidate, name, tasks[name], smooth=True).development
            for name, importance_weight in importance.items()
        )
        moved = sum(
            ((trial_weights[name] - initial[name]) / get_scale(initial, name)) ** 2 for name in initial
        )
        return (
            total
            - CONTRAST_PENALTY * np.nansum(list(compute_shortfalls(candidate, group).values()))
            - CHANGE_PENALTY * moved
        )

    best = compute_objective(weights)
    for round_index in range(rounds):
        for name in names.split():
            for sign in (1, -1):
                value = weights[name] + sign * FIRST_STEP * STEP_DECAY**round_index * get_scale(weights, name)
                if name not in MAY_BE_NEGATIVE:
                    value = max(value, 0)
                trial_weights = weights | {name: float(f"{value:.2g}")}
                if trial_weights != weights and (candidate := compute_objective(trial_weights)) > best:
                    weights, best = trial_weights, candidate
                    break
    return weights


def get_scale(weights, name):
    """Return the scale of a step, which is positive for a weight of 0 too."""
    return abs(weights[name]) or 0.4


def report(model, weights, group, tasks):
    names, importance = GROUPS[group]
    candidate = replace_weights(model, weights)
    print(f"\n# {group}", *(f"{name} = {weights[name]}" for name in names.split()), sep="\n")
    print(f"\n{'':18} development  held out    all")
    for name in importance:
        print(f"{name:18}", *(f"{score:10.3f}" for score in compute_scores(candidate, name, tasks[name])))
    for contrast, gap in compute_shortfalls(candidate, group).items():
        if gap:
            print(f"Short by {gap:.3f}: {contrast}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("model", "judgements", "raw_c"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "--only", nargs="+", choices=GROUPS, default=[name for name in GROUPS if name != "no-wordnet"]
    )
    parser.add_argument("--rounds", type=int, default=3, help="0 only scores the recipe's weights")
    options = parser.parse_args()
    model = polyad.load(options.model)
    weights = load_recipe("default").settings.mix("words in the wordnet" in model.about["report"])
    names, files = (
        {name for group in options.only for name in GROUPS[group][1]},
        BenchmarkFiles(options.judgements),
    )
    tasks = {name: load_raw_c(options.raw_c) if name == "rawc" else BENCHMARKS[name](files) for name in names}
    for group in options.only:
        weights = fit(model, weights, group, tasks, options.rounds) if options.rounds else weights
        report(model, weights, group, tasks)


if __name__ == "__main__":
    main()
