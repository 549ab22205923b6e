"""Options that corpus commands share, and the function that opens a corpus with them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from polyad.cli import options
from polyad.cli.workers import create_workers
from polyad.errors import OutputError

if TYPE_CHECKING:
    from polyad.search.index import EventIndex

ROLES = ("subject", "verb", "object", "recipient", "preposition")
FILTERS = (*ROLES, "where", "status", "aliases", "metadata")
READ_OPTION_NAMES = ("scheme", "skip_bad", "spacy_model", "text_column", "id_column")


def _make_repeated_option(name: str, help_text: str, metavar: str = "WORD") -> Callable[[Any], Any]:
    return click.option(f"--{name}", metavar=metavar, multiple=True, help=f"{help_text} May be repeated.")


roles = options.combine_options(
    _make_repeated_option("subject", "Who acts, in a passive too."),
    _make_repeated_option("verb", "What is done."),
    _make_repeated_option("object", "To whom or what it is done."),
    _make_repeated_option("recipient", "To whom it is given or told."),
    _make_repeated_option(
        "preposition", 'A preposition, alone or with its noun, as in "against king".', "PHRASE"
    ),
)
BY_HELP = "Group documents by a metadata field. year:10 gives decades."
by = click.option("--by", metavar="FIELD", help=BY_HELP)


def make_filter_options(statuses: str) -> Callable[[options.Command], options.Command]:
    """Return the options that filter documents and events. `statuses` describes the default of --status."""
    return options.combine_options(
        _make_repeated_option(
            "where", "Only documents with this value, or range: party=Whig, year=1900..1950.", "FIELD=VALUE"
        ),
        _make_repeated_option(
            "status", f"asserted, negated, hypothetical, reported or all. By default {statuses}.", "STATUS"
        ),
        click.option("--aliases", type=options.PATH, help="A table with a name and its aliases in each row."),
        click.option(
            "--metadata", type=options.PATH, help="A table of more fields, with a column id or file."
        ),
    )


output = click.option(
    "--output", "-o", type=options.PATH, help="Save every row as .csv, .tsv, .xlsx or .parquet."
)
figure = click.option("--figure", type=options.PATH, help="Save a figure as .pdf, .svg or .png.")
run_options = options.combine_options(options.read_options, options.workers, options.as_json)


def open_corpus(
    corpus: list[Path], arguments: dict[str, Any], tables: list[Path | None], figure: Path | None = None
) -> "EventIndex":
    """Open the corpus's search index, removing `workers` and the read options from `arguments`.

    `tables` and `figure` are the output paths, which are validated before any work.
    """
    workers = create_workers(arguments.pop("workers"))
    from polyad.corpus.store import ReadOptions
    from polyad.search.index_cache import open_index

    if any(tables) or figure:
        inputs = [*corpus, *(path for path in arguments.values() if isinstance(path, Path))]
        _check_outputs([path for path in tables if path], figure, inputs)
    return open_index(
        list(corpus), workers, ReadOptions(**{name: arguments.pop(name) for name in READ_OPTION_NAMES})
    )


def _check_outputs(tables: list[Path], figure: Path | None, inputs: list[Path]) -> None:
    from polyad.utils.atomic_io import check_file_target
    from polyad.utils.table_writer import check_figure_suffix, check_table_suffix

    for path in tables:
        check_table_suffix(path)
    if figure:
        check_figure_suffix(figure)
    outputs = [*tables, figure] if figure else tables
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise OutputError("Two outputs have the same path. Give each a different file name.")
    for path in outputs:
        check_file_target(path, *inputs)
        if any(_is_corpus_file(directory, path) for directory in inputs):
            raise OutputError(f"{path} is part of the corpus. Name another file for the results.")


def _is_corpus_file(directory: Path, path: Path) -> bool:
    """Return whether indexing `directory` would read `path`. An earlier result file there is not read."""
    from polyad.corpus.formats.sources import PARSED_FORMATS, RAW_FORMATS, find_sources
    from polyad.corpus.store import STORE_FORMAT

    if (
        not path.exists()
        or directory.resolve() not in path.resolve().parents
        or STORE_FORMAT.has_manifest(directory)
    ):
        return False
    return any(path.samefile(source.path) for source in find_sources(directory, PARSED_FORMATS | RAW_FORMATS))
