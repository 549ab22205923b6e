"""Training and evaluation of every model in the papers' tables."""

import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from polyad.corpus.store import Corpus
from polyad.errors import SettingsError
from polyad.evaluation.evaluate import Row, load_tasks, score_task
from polyad.evaluation.tasks import Task
from polyad.models.latent.composition import Latent
from polyad.models.lexical.composition import Lexical
from polyad.models.model import Model
from polyad.models.pointwise.composition import Pointwise
from polyad.training.recipe import Recipe, load_recipe
from polyad.training.trainer import train_on
from polyad.utils.parallel import Workers
from polyad.workflows.reproduction.benchmark_words import list_benchmark_words

Settings = dict[str, Any]
PAPER_TABLES: dict[str, Any] = tomllib.loads(
    Path(__file__).with_name("papers.toml").read_text(encoding="utf-8")
)


class Experiment(NamedTuple):
    """One model in a paper's table. `published` has a score per task, or NaN if the paper reports none."""

    table: str
    name: str
    rank: int | str | None
    recipe: Recipe
    tasks: list[Task]
    published: list[float]


def plan_experiments(table_names: Sequence[str], overrides: Settings, data: Path | None) -> list[Experiment]:
    """Validate all settings and benchmarks before training. Each key of `overrides` starts with a recipe name."""
    if unknown_names := [name for name in table_names if name not in PAPER_TABLES]:
        raise SettingsError(
            f"There is no table {unknown_names[0]}. Choose one of: {', '.join(PAPER_TABLES)}."
        )
    tables = {name: table for name, table in PAPER_TABLES.items() if name in table_names or not table_names}
    recipes = dict.fromkeys(row["recipe"] for table in tables.values() for row in table["rows"])
    by_recipe = _group_overrides(overrides, list(recipes))
    return [experiment for name in tables for experiment in _plan_table(name, by_recipe, data)]


def _group_overrides(overrides: Settings, recipes: list[str]) -> dict[str, Settings]:
    by_recipe: dict[str, Settings] = {recipe: {} for recipe in recipes}
    for key, value in overrides.items():
        recipe, _, setting = key.partition(".")
        if recipe not in by_recipe or not setting:
            raise SettingsError(
                f"Cannot set {key}. The key must start with a recipe name ({', '.join(by_recipe)}), "
                "as in fried-predict.skipgram.passes=20."
            )
        by_recipe[recipe][setting] = value
    return by_recipe


def _plan_table(name: str, overrides: Mapping[str, Settings], data: Path | None) -> Iterator[Experiment]:
    """Yield the experiments of the table `name`. `overrides` maps a recipe name to the user's settings."""
    table = PAPER_TABLES[name]
    tasks = [task for _, subsets in load_tasks(table["benchmarks"], data) for task in subsets]
    vocabulary = {"vocabulary.include": list_benchmark_words(tasks)}
    for row in table["rows"]:
        fixed_settings = vocabulary | row.get("changes", {})
        user_settings = overrides[row["recipe"]]
        if conflicts := sorted(user_settings.keys() & fixed_settings):
            raise SettingsError(f"Cannot set {row['recipe']}.{conflicts[0]}: the table fixes its value.")
        recipe = load_recipe(row["recipe"], table.get("settings", {}) | fixed_settings | user_settings)
        published = row.get("published", [math.nan] * len(tasks))
        yield Experiment(name, row["name"], fixed_settings.get("fit.rank"), recipe, tasks, published)


def run_experiment(experiment: Experiment, corpus: Corpus, seed: int, workers: Workers) -> Iterator[Row]:
    """Train the model, and yield `evaluate`'s row per benchmark, with the published score and parameter count."""
    model = train_on(corpus, experiment.recipe, seed, workers)
    for task, published in zip(experiment.tasks, experiment.published, strict=True):
        pos = "adjective" if task.name == "ml10-an" else "verb"
        yield {
            "table": experiment.table,
            "model": experiment.name,
            "rank": experiment.rank,
            **score_task(task, task.predict(model)).to_row(),
            "published": None if math.isnan(published) else published,
            "raters_published": PAPER_TABLES[experiment.table].get("raters", {}).get(task.name),
            "kind": pos,
            "parameters": _count_word_parameters(model, pos),
        }


def _count_word_parameters(model: Model, pos: str) -> int | None:
    """Return the mean number of parameters per word of `pos`."""
    word_count = len(model.lexicon.words.get(pos, ()))
    match composition := model.composition:
        case Lexical() | Pointwise() if word_count:
            return round((composition.verbs if pos == "verb" else composition.adjectives).size / word_count)
        case Latent(core=core, mixtures=mixtures) if core is not None and mixtures is not None:
            return round((core.size + mixtures.size) / word_count)
        case Latent(nouns=nouns):
            _, factor_count = nouns.shape
            return int(factor_count**2)
    return None
