"""Arguments and options that several commands share. Each is a decorator."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def combine_options(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Combine `decorators` into one, in the order of the help."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def make_top_option(help_text: str, default: int | None = None) -> Callable[[Any], Any]:
    return click.option(
        "-k",
        "--top",
        "k",
        metavar="N",
        type=click.IntRange(1),
        default=default,
        show_default=True,
        help=help_text,
    )


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
scheme = click.option(
    "--scheme",
    metavar="NAME|FILE",
    help="Label scheme: ud, spacy, tiger, wacky, candc or a TOML file. Detected if not given.",
)
skip_bad = click.option(
    "--skip-bad", is_flag=True, help="Count malformed sentences and go on, instead of stopping."
)
workers = click.option(
    "--workers", metavar="N", type=click.IntRange(1), help="Cores to use. All of them if not given."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler has this address."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
model = click.option(
    "--model", "-m", type=PATH, help="A model directory. The bundled English model if not given."
)
data = click.option(
    "--data",
    type=PATH,
    help="A directory of benchmark files, such as gs11/GS2011data.txt. Without it they are downloaded once.",
)
seed = click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    show_default=True,
    help="The same input, settings and seed give the same model.",
)
count = make_top_option("How many to list.", default=10)

# The fields of `ReadOptions`: those that apply to raw text, and all.
raw_text_options = combine_options(
    click.option(
        "--spacy-model",
        metavar="NAME|DIR",
        help="A spaCy pipeline to parse raw text with, in place of the bundled English parser.",
    ),
    click.option("--text-column", metavar="NAME", help="The column of documents' text. `text` if not given."),
    click.option("--id-column", metavar="NAME", help="The column of documents' ids. `id` if not given."),
)
read_options = combine_options(scheme, skip_bad, raw_text_options)
