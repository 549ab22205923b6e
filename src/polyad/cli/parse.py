"""The `parse` command."""

from pathlib import Path
from typing import Any

import click

from polyad.cli import options
from polyad.cli.output import print_counts, print_note, print_rows
from polyad.cli.workers import create_workers


@click.command()
@click.argument("inputs", metavar="TEXT...", nargs=-1, required=True, type=options.PATH)
@click.option("--output", "-o", required=True, type=options.PATH, help="The directory to write CoNLL-U to.")
@options.raw_text_options
@options.workers
@options.scheduler
@options.as_json
def parse(
    inputs: list[Path],
    output: Path,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    **read_options: Any,
) -> None:
    """Parse raw text into CoNLL-U.

    TEXT is plain text, TEI, WikiExtractor's output, or JSON Lines, CSV or Parquet with a text column; or directories
    of those. After an interruption, the same command resumes.
    """
    pool = create_workers(workers, scheduler)
    from polyad.corpus.inputs import parse_text
    from polyad.corpus.store import ReadOptions

    report = parse_text(inputs, output, ReadOptions(**read_options), pool)
    if as_json:
        print_rows([report], as_json)
    else:
        print_counts(report, "parsed")
    print_note(f"Saved to {output}")
