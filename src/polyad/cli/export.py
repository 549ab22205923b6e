"""The `export` command."""

from pathlib import Path

import click

import polyad
from polyad.cli import options
from polyad.cli.output import print_note, print_rows


@click.command()
@click.option(
    "--to", required=True, metavar="FORMAT", help="word2vec, word2vec-binary, dissect, numpy or tensorly."
)
@click.option("--output", "-o", required=True, type=options.PATH, help="The file to write.")
@click.option(
    "--phrases", type=options.PATH, help="A text file of phrases, one a line. All words if not given."
)
@click.option(
    "--kind", help="Only words with this part of speech: noun, verb, adjective, adverb or preposition."
)
@options.model
@options.as_json
def export(
    to: str, output: Path, phrases: Path | None, kind: str | None, model: Path | None, as_json: bool
) -> None:
    """Write the vectors of words or phrases, or words' tensors, in another tool's format.

    For tensorly, --phrases lists single words, which are verbs unless --kind says otherwise.
    """
    from polyad.interop.export import export

    paths, count, skipped = export(polyad.load(model), to, output, phrases=phrases, kind=kind)
    if as_json:
        print_rows([{"files": list(map(str, paths)), "count": count, "left_out": skipped}], as_json)
    unit = "tensor" if to == "tensorly" else "vector"
    print_note(f"Wrote {count:,} {unit if count == 1 else unit + 's'} to {', '.join(map(str, paths))}.")
    for reason in skipped:
        print_note(f"Left out {reason}")
