"""The `search` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from polyad.cli import corpus_options, options
from polyad.cli.output import print_note, print_rows, strip_control_characters
from polyad.errors import SettingsError

if TYPE_CHECKING:
    from polyad.search.hits import Hits

_DEFAULT_HIT_LIMIT = 20
_DEFAULT_COUNT_LIMIT = 200


@click.command()
@click.argument("corpus", metavar="CORPUS", nargs=-1, required=True, type=options.PATH)
@corpus_options.roles
@corpus_options.make_filter_options("all, counted apart")
@click.option(
    "--near",
    metavar="[N]",
    type=int,
    is_flag=False,
    flag_value=10,
    default=0,
    help="Also match words that mean much the same: up to N a word, or 10. Their hits are counted apart.",
)
@click.option("--least", metavar="COSINE", default=0.5, show_default=True, help="How near they must be.")
@click.option("--without", metavar="WORD", multiple=True, help="A near word to leave out. May be repeated.")
@click.option("--exact", is_flag=True, help="Neither match nor offer near words.")
@click.option(
    "--by",
    "--count-by",
    "fields",
    metavar="FIELD",
    multiple=True,
    help="Count by a metadata field (year:10 gives decades), a role, voice or document. May be repeated.",
)
@corpus_options.output
@corpus_options.figure
@options.make_top_option(f"How many to list: {_DEFAULT_HIT_LIMIT}, or all as JSON.")
@options.model
@corpus_options.run_options
def search(
    corpus: list[Path],
    fields: list[str],
    output: Path | None,
    figure: Path | None,
    k: int | None,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Find who did what to whom in a corpus.

    CORPUS is a corpus store, or files that `polyad index` takes. Give any of the roles. A word is found in all
    its forms, and near words are only offered. Negated, hypothetical and merely reported events are marked and
    counted apart from asserted ones.
    """
    if not any(arguments[role] for role in corpus_options.ROLES):
        raise SettingsError("Give a subject, a verb or an object to search for.")
    if figure and not fields:
        raise SettingsError("A figure shows counts. Say by what, as in --by year:10.")
    index = corpus_options.open_corpus(corpus, arguments, [output], figure)
    from polyad.search import query

    hits = query.search(index, **arguments)
    if figure:
        from polyad.workflows.studies import figures

        with figures.apply_paper_style():
            figures.save_figure(figures.plot_hit_counts(hits.count_by(*fields)), figure)
    if output:
        hits.save(output, *fields)
    elif fields:
        _show_counts(hits, fields, k, as_json)
    elif as_json:
        for table in [hits.table(k)] if k else hits.iter_tables():
            print(table.write_ndjson(), end="")
    else:
        _show_hits(hits, k or _DEFAULT_HIT_LIMIT)
    _report_totals(hits)
    for path in filter(None, (output, figure)):
        print_note(f"Wrote {path}.")


def _show_counts(hits: "Hits", fields: list[str], k: int | None, as_json: bool) -> None:
    counts = hits.count_by(*fields)
    limit = k or (len(counts) if as_json else _DEFAULT_COUNT_LIMIT)
    print_rows(counts.head(limit).to_dicts(), as_json)
    if len(counts) > limit:
        print_note(f"These are the first {limit:,} of {len(counts):,} rows. Save them all with -o FILE.csv.")


def _show_hits(hits: "Hits", limit: int) -> None:
    from polyad.search.hits import describe_hit_flags

    for hit in hits.table(limit).to_dicts():
        event = " | ".join(hit[name] or "-" for name in ("subject_name", "verb", "object_name"))
        source = [f"{hit['document']}, sentence {hit['sentence_id']}"]
        for name, value in hit.items():
            if name.startswith("meta_") and value:
                source.append(f"{name.removeprefix('meta_')}: {value}")
        print(strip_control_characters(f"{event}  [{', '.join([hit['status'], *describe_hit_flags(hit)])}]"))
        print(strip_control_characters(f"  {hit['text']}"))
        print(strip_control_characters(f"  {'; '.join(source)}"), end="\n\n")
    if len(hits) > limit:
        print_note(f"These are the first {limit:,} hits. List more with -k, or save all with -o FILE.csv.")


def _report_totals(hits: "Hits") -> None:
    """Print the query terms, the notes on excluded events, and the hit counts."""
    for role, words in hits.query.items():
        line = f"{role.capitalize()}: {', '.join(words) or 'any noun'}"
        if near := ", ".join(hits.near[role]):
            line += (
                f"; by meaning also {near}" if hits.is_expanded else f". Not counted without --near: {near}"
            )
        print_note(line)
    for text in hits.notes:
        print_note(text)
    for match, counts in hits.counts().items():
        if match == "exact" or hits.is_expanded:
            print_note(
                f"Matches, {match}: " + ", ".join(f"{count:,} {status}" for status, count in counts.items())
            )
