"""The commands `index` and `events`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from polyad.cli import corpus_options, options
from polyad.cli.output import print_counts, print_note, print_rows
from polyad.cli.workers import create_workers

if TYPE_CHECKING:
    import polars as pl


@click.command()
@options.inputs
@click.option(
    "--output", "-o", required=True, type=options.PATH, help="The directory to write the corpus store to."
)
@options.read_options
@options.workers
@options.scheduler
@options.as_json
def index(
    inputs: list[Path],
    output: Path,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    **read_options: Any,
) -> None:
    """Turn parsed files or raw text into a corpus store, and report what they yield.

    INPUT is parsed files (CoNLL-U, CoNLL-X, WaCky, C&C, DocBin), raw text, directories, or corpus stores.
    """
    pool = create_workers(workers, scheduler)
    from polyad.corpus.inputs import index_corpus
    from polyad.corpus.store import ReadOptions

    report = index_corpus(inputs, output, ReadOptions(**read_options), pool).report
    if as_json:
        print_rows([report], as_json)
        return
    for section, counts in report.items():
        print_counts({name: count for name, count in counts.items() if count or section == "events"}, section)


@click.command()
@options.inputs
@corpus_options.roles
@corpus_options.make_filter_options("all")
@click.option("--by", "fields", metavar="FIELD", multiple=True, help="Count them by this, as `search` does.")
@corpus_options.output
@corpus_options.run_options
def events(
    inputs: list[Path], fields: list[str], output: Path | None, as_json: bool, **arguments: Any
) -> None:
    """List who did what to whom, one row each.

    INPUT is parsed files (CoNLL-U, CoNLL-X, WaCky, C&C, DocBin), raw text, directories, or corpus stores.
    """
    if not (fields or output or any(arguments[name] for name in corpus_options.FILTERS)):
        _print_events(_stream_events(inputs, arguments), as_json)
        return
    index = corpus_options.open_corpus(inputs, arguments, [output])
    from polyad.search.event_listing import iter_event_tables, select_events

    hits = select_events(index, **arguments)
    if output:
        hits.save(output, *fields)
    elif fields:
        print_rows(hits.count_by(*fields).to_dicts(), as_json)
    else:
        _print_events(iter_event_tables(hits), as_json)
    for text in hits.notes:
        print_note(text)
    if output:
        print_note(f"Wrote {output}.")


def _stream_events(inputs: list[Path], arguments: dict[str, Any]) -> Iterator["pl.DataFrame"]:
    """Yield event tables while reading `inputs`, without a store or a search index."""
    pool = create_workers(arguments["workers"])
    from polyad.corpus.inputs import read_events
    from polyad.corpus.store import ReadOptions
    from polyad.utils.parallel import Workers

    read_options = ReadOptions(**{name: arguments[name] for name in corpus_options.READ_OPTION_NAMES})
    workers = Workers(pool.count, progress=not sys.stdout.isatty())  # a bar would garble the rows
    skipped_count = 0
    for table, malformed_count in read_events(inputs, read_options, workers):
        yield table
        skipped_count += malformed_count
    if skipped_count:
        print_note(
            f"Skipped {skipped_count:,} malformed {'sentence' if skipped_count == 1 else 'sentences'}."
        )


def _print_events(tables: Iterator["pl.DataFrame"], as_json: bool) -> None:
    if not as_json:
        print(f"{'subject':16}{'verb':16}{'object':16}{'notes':32}sentence")
    for table in tables:
        sys.stdout.write(table.write_ndjson() if as_json else _format_event_lines(table))


def _format_event_lines(table: "pl.DataFrame") -> str:
    """Format one line per event, aligned with the header of `_print_events`."""
    import polars as pl

    field = pl.element().struct.field
    phrases = pl.col("prepositions").list.eval(field("preposition") + " " + field("noun")).list.join(", ")
    notes = pl.concat_str(
        "to " + pl.col("recipient"),
        phrases.replace("", None),
        *(pl.when(flag).then(pl.lit(flag)) for flag in ("passive", "negated", "hypothetical", "coordinated")),
        "modal",
        "under " + pl.col("governor"),
        separator=", ",
        ignore_nulls=True,
    )
    roles = [pl.col(role).fill_null("-").str.pad_end(15) for role in ("subject", "verb", "object")]
    line = pl.concat_str(*roles, notes.str.pad_end(31), "text", separator=" ").str.replace_all(r"\p{Cc}", " ")
    return str(table.select((line + "\n").str.join("")).item())
