"""`python -m polyad.training.reader`: rebuild the bundled parser."""

import logging
from importlib.util import find_spec
from pathlib import Path

import click

from polyad.errors import PolyadError, format_install_command
from polyad.training.reader.wordnet import read_wordnet

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_DIRECTORY = click.Path(file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("parses", nargs=-1, required=True, type=_FILE)
@click.option("--treebank", required=True, type=_FILE, help="Gold CoNLL-U with UD labels and Penn tags.")
@click.option("--wordnet", required=True, type=_DIRECTORY, help="Directory with WordNet's index.noun.")
@click.option("--work", required=True, type=_DIRECTORY, help="Cache directory; change it for new inputs.")
@click.option("--teacher", default="en_core_web_trf", help="spaCy pipeline that reparses a sample.")
@click.option("--teacher-tokens", default=2_000_000, type=click.IntRange(1_000), help="Size of that sample.")
@click.option("--rounds", default=64, type=click.IntRange(1), help="Millions of tokens to train on.")
@click.option("--update", is_flag=True, help="Train the bundled weights further, with no teacher.")
def main(
    parses: tuple[Path, ...],
    treebank: Path,
    wordnet: Path,
    work: Path,
    teacher: str,
    teacher_tokens: int,
    rounds: int,
    update: bool,
) -> None:
    """Train the parser and replace its weights and lemma table. PARSES are CoNLL-U with spaCy's English labels."""
    if not (find_spec("torch") and find_spec("spacy")):
        raise click.ClickException(
            f"PyTorch and spaCy are required: {format_install_command('reader-training')}"
        )
    from polyad.training.reader.build import ParserBuild

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        ParserBuild(
            parses, treebank, read_wordnet(wordnet), work, teacher, teacher_tokens, rounds, update
        ).run()
    except PolyadError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
