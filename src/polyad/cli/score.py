"""The commands for tables of stimuli."""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import polyad
from polyad.cli import options, phrase_input
from polyad.cli.output import print_note, print_rows
from polyad.errors import SettingsError

if TYPE_CHECKING:
    from polyad.workflows.stimuli.conditions import Summary
    from polyad.workflows.stimuli.scoring import ScoredTable

_MAX_REASONS_PRINTED = 5
_TABLE_NAME = re.compile(r"\.(csv|tsv|txt|xlsx|jsonl?|ndjson)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_OUTPUT_HELP = "A .csv, .tsv, .xlsx or .jsonl file to write."

_columns = click.option(
    "--column",
    "columns",
    metavar="PART=HEADER",
    multiple=True,
    help="Where a part of the stimulus is: sentence, target, subject, verb, object, recipient, instrument, "
    "location, adjective, noun, argument or role, with 2 after it for a second version. "
    "A sentence may span columns, as in sentence=A+B+C or sentence=A..C. '#3' names the third column. May be repeated.",
)
_sheet = click.option(
    "--sheet", metavar="NAME", help="The sheet to read, if several of a workbook hold stimuli."
)
_header_row = click.option(
    "--header-row",
    metavar="N",
    type=click.IntRange(0),
    help="The row of the header, from 1, or 0 for no header. Detected if not given.",
)
_separator = click.option(
    "--separator",
    metavar="TEXT",
    help="Of a text file: ',', ';', '|', ':', tab or space. Detected if not given.",
)
_methods = click.option("--methods", is_flag=True, help="Print a methods paragraph, with citations.")
_CONDITION_HELP = (
    "The column of conditions, or `version` for versions side by side. Repeat it for crossed factors."
)


@click.command()
@click.argument("table", type=options.PATH)
@click.option("--output", "-o", type=options.PATH, help=f"{_OUTPUT_HELP} Without it, the scores are printed.")
@click.option(
    "--measure",
    "measures",
    metavar="NAME",
    multiple=True,
    help="similarity, plausibility, target-fit, target-rank, agent-fit, patient-fit, patient-fit-given-agent, "
    "role-reversal, recipient-fit, instrument-fit or location-fit. "
    "May be repeated. All that apply if not given.",
)
@click.option(
    "--by-word", is_flag=True, help="Give a row for each word, with its fit so far and its fit in all."
)
@click.option(
    "--condition", "conditions", metavar="COLUMN", multiple=True, help=f"Add a summary. {_CONDITION_HELP}"
)
@click.option("--item", metavar="COLUMN", help="The column that pairs the rows of different conditions.")
@click.option(
    "--plot",
    type=options.PATH,
    help="Where the summary's plot goes: .png, .pdf or .svg. Beside --output if not given.",
)
@_columns
@_sheet
@_header_row
@_separator
@_methods
@options.model
@phrase_input.spacy_model
@options.as_json
def score(
    table: Path,
    output: Path | None,
    measures: list[str],
    by_word: bool,
    conditions: list[str],
    item: str | None,
    plot: Path | None,
    columns: list[str],
    sheet: str | None,
    header_row: int | None,
    separator: str | None,
    methods: bool,
    model: Path | None,
    spacy_model: str | None,
    as_json: bool,
) -> None:
    """Add similarity, plausibility and thematic-fit scores to a table of stimuli.

    TABLE is a CSV, TSV, xlsx or JSON Lines file, or a list with a sentence on each line. A stimulus is in a
    column named sentence, or in regions such as Word1 to Word7, or in subject, verb and object. Mark a critical
    word as in "with a *knife*", or name it in a column called target. A row that cannot be scored is left
    empty, and its status says why.
    """
    from polyad.utils.table_writer import check_figure_suffix, check_output, write_extended
    from polyad.workflows.stimuli.input_files import open_stimuli
    from polyad.workflows.stimuli.methods_paragraph import format_scoring_paragraph
    from polyad.workflows.stimuli.scoring import score_rows

    if (item or plot) and not conditions:
        raise SettingsError("--item and --plot belong to the summary by condition. Add --condition COLUMN.")
    if plot:
        check_figure_suffix(plot)
    if output:
        check_output(table, output)
    named_columns = _parse_column_options(columns)
    loaded_model = polyad.load(model, spacy_model=spacy_model)
    source, rows = open_stimuli(table, named_columns, sheet, header_row, separator)
    scored = score_rows(rows, loaded_model, measures, named_columns, by_word)
    summary = _summarize(scored, conditions, item) if conditions else None
    if output:
        write_extended(source, scored.columns, output, scored.word_rows)

    _report_layout(scored)
    _report_statuses(scored, output)
    if as_json:
        print(scored.numbered_columns.write_ndjson(), end="")
    elif not output and not summary:
        _show_scores(scored)
    if summary:
        _show_summary(summary, as_json)
        _save_plot(summary, plot, output)
    if methods:
        _show_methods(format_scoring_paragraph(scored, summary), as_json)


class _MatchCommand(click.Command):
    """A command whose --on takes every value up to the next option or the table, which Click cannot do."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        is_after_on = False
        for argument in args:
            if argument.startswith("-") or _TABLE_NAME.search(argument):
                is_after_on = argument == "--on"
            elif is_after_on and expanded[-1] != "--on":
                expanded.append("--on")
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


@click.command(cls=_MatchCommand)
@click.argument("table", type=options.PATH)
@click.option(
    "--condition", "conditions", metavar="COLUMN", multiple=True, required=True, help=_CONDITION_HELP
)
@click.option(
    "--on",
    metavar="MEASURE...",
    multiple=True,
    required=True,
    help="What to match on: the table's own columns, any measure of `polyad score`, or frequency, length, words, "
    "target-frequency, target-length, subject-frequency, verb-frequency or object-frequency.",
)
@click.option("-n", "n", metavar="N", type=click.IntRange(1), required=True, help="How many a condition.")
@click.option("--output", "-o", required=True, type=options.PATH, help=_OUTPUT_HELP)
@click.option(
    "--item",
    metavar="COLUMN",
    help="Pick N items, each with one row in every condition, and no target twice.",
)
@click.option(
    "--seed", metavar="N", type=click.IntRange(0), default=0, help="Another seed picks another list."
)
@_columns
@_sheet
@_header_row
@_separator
@_methods
@options.model
@phrase_input.spacy_model
@options.as_json
def match(
    table: Path,
    conditions: list[str],
    on: list[str],
    n: int,
    output: Path,
    item: str | None,
    seed: int,
    columns: list[str],
    sheet: str | None,
    header_row: int | None,
    separator: str | None,
    methods: bool,
    model: Path | None,
    spacy_model: str | None,
    as_json: bool,
) -> None:
    """Pick N stimuli a condition from a larger pool, matched on the named measures.

    The conditions are made alike in the mean and the variance of each measure, and the balance is printed.
    """
    from polyad.workflows.stimuli.matched_lists import MAX_BALANCED_DIFFERENCE, match_file
    from polyad.workflows.stimuli.methods_paragraph import format_matching_paragraph

    loaded_model = polyad.load(model, spacy_model=spacy_model)
    matched = match_file(
        table,
        output,
        conditions,
        on,
        n,
        item=item,
        model=loaded_model,
        columns=_parse_column_options(columns),
        sheet=sheet,
        header_row=header_row,
        separator=separator,
        seed=seed,
    )
    print_note(f"Wrote {output}: {len(matched.rows):,} of {matched.candidate_count:,} candidates.")
    if matched.excluded_count:
        print_note(
            f"Left out {matched.excluded_count:,} more, which lack a value or whose item is incomplete."
        )
    balance = matched.balance.to_dicts()
    print_rows(balance if as_json else map(_format_p_values, balance), as_json)
    if unbalanced := dict.fromkeys(
        row["measure"] for row in balance if (row["d"] or 0) > MAX_BALANCED_DIFFERENCE
    ):
        print_note(
            f"The conditions still differ by more than {MAX_BALANCED_DIFFERENCE} standard deviations "
            f"in {', '.join(unbalanced)}. Lower -n, or add candidates."
        )
    if methods:
        _show_methods(format_matching_paragraph(matched, loaded_model), as_json)


def _parse_column_options(columns: list[str]) -> dict[str, str]:
    if invalid := [option for option in columns if "=" not in option]:
        raise SettingsError(f"--column takes PART=HEADER, as in sentence=Item, not {invalid[0]!r}.")
    return dict(option.split("=", 1) for option in columns)


def _summarize(scored: "ScoredTable", conditions: list[str], item: str | None) -> "Summary":
    """Summarize whole stimuli, even when the table is scored by word."""
    from polyad.workflows.stimuli.conditions import score_for_summary, summarize_scored

    by_stimulus = scored if scored.word_rows is None else score_for_summary(scored.materials)
    return summarize_scored(by_stimulus, conditions, item)


def _report_layout(scored: "ScoredTable") -> None:
    for parts in scored.materials.headers:
        print_note("Read " + ", ".join(f"the {part} from {header!r}" for part, header in parts.items()) + ".")
    for text in scored.materials.layout.warnings:
        print_note(text)


def _report_statuses(scored: "ScoredTable", output: Path | None) -> None:
    """Print the count of rows with status "ok", and the most frequent other statuses."""
    from polyad.workflows.stimuli.by_word import FUNCTION_WORD_STATUS
    from polyad.workflows.stimuli.status_column import OK

    statuses = scored.statuses
    is_counted = statuses != FUNCTION_WORD_STATUS
    is_flagged = is_counted & (statuses != OK)
    unit = "rows" if scored.word_rows is None else "content words"
    message = f"{(statuses == OK).sum():,} of {is_counted.sum():,} {unit} are ok"
    if warning_count := (is_flagged & scored.has_score).sum():
        message += (
            f", and {warning_count:,} more {'has' if warning_count == 1 else 'have'} a score with a remark"
        )
    print_note(f"Wrote {output}: {message}." if output else f"{message}.")
    reasons = Counter(statuses.filter(is_flagged))
    for reason, rows in reasons.most_common(_MAX_REASONS_PRINTED):
        print_note(f"  {rows:,} {'row' if rows == 1 else 'rows'}: {reason}")
    if len(reasons) > _MAX_REASONS_PRINTED:
        print_note(f"  The column {statuses.name} has the other reasons.")


def _show_scores(scored: "ScoredTable") -> None:
    """Print the scores, omitting the lemma and frequency columns of whole stimuli to fit a terminal."""
    if scored.word_rows is not None:
        print_rows(scored.numbered_columns.to_dicts(), as_json=False)
        return
    versions = scored.materials.versions
    hidden_columns = [
        name for name in scored.columns.columns if re.search("lemmas|frequency|frequencies", name)
    ]
    rows = [
        {f"stimulus{suffix}": stimuli.texts[row] for suffix, stimuli in versions.items()} | scores
        for row, scores in enumerate(scored.columns.drop(hidden_columns).to_dicts())
    ]
    print_rows(rows, as_json=False)


def _save_plot(summary: "Summary", plot: Path | None, output: Path | None) -> None:
    if not plot and output and output.is_file():  # and not beside a pipe or a device
        plot = output.with_name(f"{output.stem}-conditions.png")
    if plot and len(summary.means):
        summary.plot(plot)
        print_note(f"Wrote {plot}.")


def _show_summary(summary: "Summary", as_json: bool) -> None:
    wrong_way = summary.wrong_way
    if not as_json:
        wrong_way = wrong_way.group_by("measure", "first", "second", maintain_order=True).agg(items="item")
    tables = {
        "means": summary.means,
        "main effects and interactions": summary.effects,
        "differences": summary.differences,
        "items that go the wrong way": wrong_way,
        "frequency and length": summary.confounds,
    }
    for title, table in tables.items():
        if len(table):
            print_rows(
                table.to_dicts() if as_json else map(_format_p_values, table.to_dicts()), as_json, title
            )
    for warning in summary.warnings:
        print_note(warning)
    if summary.excluded_count:
        print_note(
            f"The summary leaves out {summary.excluded_count:,} stimuli whose condition or item is empty."
        )
    if confounded := summary.confounded:
        print_note(f"The conditions differ in {' and '.join(confounded)}. `polyad match` can even that out.")


def _format_p_values(row: dict[str, Any]) -> dict[str, Any]:
    """Replace each p-value that would be rounded to 0.000 with "<.001"."""
    return row | {
        name: "<.001" for name in ("p", "p_holm") if row.get(name) is not None and row[name] < 0.001
    }


def _show_methods(paragraph: str, as_json: bool) -> None:
    if as_json:
        print_rows([{"methods": paragraph}], as_json)
    else:
        print(f"\n{paragraph}")
