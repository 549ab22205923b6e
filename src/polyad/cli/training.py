"""The commands `train` and `recipes`."""

from pathlib import Path
from typing import Any

import click

from polyad.cli import options
from polyad.cli.output import print_counts, print_note, print_rows
from polyad.cli.workers import create_workers


@click.command()
@options.inputs
@click.option("--output", "-o", required=True, type=options.PATH, help="The directory to write the model to.")
@click.option(
    "--recipe",
    metavar="NAME|FILE",
    default="default",
    show_default=True,
    help="One that `polyad recipes` lists, or a TOML file.",
)
@click.option(
    "--set",
    "overrides",
    metavar="KEY=VALUE",
    multiple=True,
    help="Change a setting, which `polyad recipes NAME` shows. May be repeated.",
)
@click.option(
    "--from",
    "from_model",
    metavar="MODEL|english",
    help="Adapt this model to the corpus, and add its new words. Best below some tens of millions of words.",
)
@click.option(
    "--wordnet", type=options.PATH, help="Seed the senses from a wordnet: a directory or a WN-LMF file."
)
@options.seed
@options.read_options
@options.workers
@options.scheduler
@options.as_json
def train(
    inputs: list[Path],
    output: Path,
    recipe: str,
    overrides: list[str],
    from_model: str | None,
    wordnet: Path | None,
    seed: int,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    **read_options: Any,
) -> None:
    """Train a model on a corpus.

    INPUT is raw text, parsed files, directories, corpus stores or ready-made counts (a table with the columns
    subject, verb, object and count, or a DISSECT matrix).

    Stages are cached, so an interrupted run resumes, and a changed setting reruns only
    what depends on it.
    """
    create_workers(workers, scheduler)
    from polyad.models.serialization import MODEL_FORMAT
    from polyad.training.recipe import parse_override
    from polyad.training.trainer import train as train_model

    MODEL_FORMAT.check_target(output)
    settings = dict(map(parse_override, overrides))
    model = train_model(
        inputs,
        recipe,
        settings=settings,
        seed=seed,
        wordnet=wordnet,
        from_model=from_model,
        workers=workers,
        scheduler=scheduler,
        progress=True,
        **read_options,
    )
    model.save(output)
    if as_json:
        print_rows([model.about], as_json)
    else:
        print_counts(model.about["report"], "model")
    print_note(f"Saved to {output}")


@click.command()
@click.argument("name", required=False)
@options.as_json
def recipes(name: str | None, as_json: bool) -> None:
    """List the recipes, or print the one called NAME to save and edit."""
    from polyad.training.recipe import list_recipe_summaries, read_recipe_text

    if name is None:
        print_rows(
            [{"recipe": recipe, "summary": summary} for recipe, summary in list_recipe_summaries().items()],
            as_json,
        )
    elif as_json:
        print_rows([{"recipe": name, "text": read_recipe_text(name)}], as_json)
    else:
        print(read_recipe_text(name), end="")
