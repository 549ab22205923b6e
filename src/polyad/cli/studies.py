"""The commands that study a corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import polyad
from polyad.cli import corpus_options, options
from polyad.cli.output import print_note

if TYPE_CHECKING:
    from polyad.workflows.studies.study import Study

_corpus = click.argument("corpus", type=options.PATH)
_by = click.option("--by", metavar="FIELD", required=True, help=corpus_options.BY_HELP)
_unit = click.option(
    "--unit",
    metavar="FIELD",
    help="The independent unit of the test: a field such as author, or document. "
    "By default the coarsest field that is nested in the groups.",
)
_output_options = options.combine_options(
    corpus_options.output,
    click.option(
        "--sentences",
        type=options.PATH,
        help="Save every sentence that was counted, with its row, as -o does.",
    ),
    corpus_options.figure,
    options.make_top_option("How many rows to print."),
    corpus_options.run_options,
)


def _run_study(
    name: str,
    corpus: Path,
    *,
    output: Path | None,
    sentences: Path | None,
    figure: Path | None,
    k: int | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Call `polyad.<name>` with `arguments`, and save or print the result."""
    index = corpus_options.open_corpus([corpus], arguments, [output, sentences], figure)
    from polyad.cli.study_output import select_top_rows, show_study

    study: Study = getattr(polyad, name)(index, **arguments)
    if output:
        study.save(output)
    if sentences:
        study.save_sentences(sentences)
    if figure:
        study.save_figure(figure)
    if as_json:
        print(study.attach_examples(select_top_rows(study.rows, k)).write_ndjson(), end="")
    elif not output and len(study):
        show_study(study, k)
    for text in study.notes:
        print_note(text)
    for path in filter(None, (output, sentences, figure)):
        print_note(f"Wrote {path}.")


@click.command()
@_corpus
@click.argument("word", nargs=-1, required=True)
@corpus_options.by
@_unit
@click.option(
    "--preposition", multiple=True, metavar="WORD", help="Also list what is done with, for or against it."
)
@click.option(
    "--scores", type=options.PATH, help="A table of verbs with scores. Gives their mean in each group."
)
@corpus_options.make_filter_options("asserted")
@_output_options
def profile(corpus: Path, **arguments: Any) -> None:
    """List what a word or a name does, undergoes, is given, has and is called.

    CORPUS is a corpus store, or a file or directory that `polyad index` takes. Several words count as one, so put
    a name of two words in quotation marks. Words are ranked by association, with their counts.
    """
    _run_study("profile", corpus, **arguments)


@click.command()
@_corpus
@_by
@_unit
@corpus_options.roles
@click.option(
    "--role",
    metavar="ROLE",
    multiple=True,
    help="Whose words to compare: verb, subject, object, recipient or a preposition. The first left open if not given.",
)
@click.option("--min-count", metavar="N", default=5, show_default=True, help="Rarer words are not tested.")
@corpus_options.make_filter_options("asserted")
@_output_options
def contrast(corpus: Path, **arguments: Any) -> None:
    """Find the verbs, subjects or objects that set groups of documents apart.

    CORPUS is a corpus store, or a file or directory that `polyad index` takes. Rates are per 1,000 events. The
    effect is the log odds in one group against the rest; over numbers, such as years, there is a trend too.
    Every test is corrected for the number of words. Its units are documents, or a field such as the author.
    """
    _run_study("contrast", corpus, **arguments)


@click.command()
@_corpus
@corpus_options.by
@_unit
@corpus_options.roles
@click.option(
    "--min-count", metavar="N", default=2, show_default=True, help="Smaller narratives are not listed."
)
@click.option("--strict", is_flag=True, help='Never leave a role open, as in "(various) raise tax".')
@corpus_options.make_filter_options("asserted")
@options.model
@_output_options
def narratives(corpus: Path, **arguments: Any) -> None:
    """Group the events that say the same in other words.

    CORPUS is a corpus store, or a file or directory that `polyad index` takes. Opposite roles, opposite verbs and
    denials are never merged. With --by, the narratives are contrasted between the groups.
    """
    _run_study("narratives", corpus, **arguments)


@click.command()
@_corpus
@click.argument("word", required=False)
@_by
@_unit
@click.option(
    "--kind", type=click.Choice(["noun", "verb", "adjective"]), help="The word's commonest if not given."
)
@click.option(
    "--min-count",
    metavar="N",
    default=50,
    show_default=True,
    help="Without a WORD, rarer ones are not tested.",
)
@corpus_options.roles
@corpus_options.make_filter_options("every sentence is read")
@options.model
@_output_options
def shift(corpus: Path, **arguments: Any) -> None:
    """Compare a word's senses between groups of documents, or find the words that shift most.

    CORPUS is a corpus store, or a file or directory that `polyad index` takes. One model reads every group, so a
    million words are enough. With a role or a status, only sentences that have such an event are read.
    """
    _run_study("shift", corpus, **arguments)
