"""The `evaluate` command."""

from pathlib import Path

import click

import polyad
from polyad.cli import options
from polyad.cli.output import print_rows


@click.command()
@click.argument("benchmarks", metavar="[BENCHMARK]...", nargs=-1)
@options.data
@options.model
@click.option("--against", type=options.PATH, help="A second model, to compare with on the same items.")
@options.as_json
def evaluate(
    benchmarks: list[str], data: Path | None, model: Path | None, against: Path | None, as_json: bool
) -> None:
    """Score a model against human judgements, with 95% intervals and coverage.

    BENCHMARK is a table of your own with the columns phrase1, phrase2 and rating, or one of these standard
    ones. All of them if none is given.

    \b
    Verb sense:    gs11 gs12 ml08 lexsub07; with -bare after it, without the context
    Similarity:    ks14 ml10 role-swap hard relpron stsb sts3k simlex999 simverb3500 men
    Plausibility:  sp10k dtfit pep3k eventsrev instruments gibson13
    """
    loaded_model = polyad.load(model)
    if against is None:
        print_rows(polyad.evaluate(loaded_model, benchmarks, data), as_json)
    else:
        print_rows(polyad.compare(loaded_model, polyad.load(against), benchmarks, data), as_json)
