"""The `reproduce` command."""

from pathlib import Path
from typing import Any

import click

from polyad.cli import options
from polyad.cli.output import print_note, print_rows
from polyad.cli.workers import create_workers

_PRINTED_COLUMNS = "model", "benchmark", "published", "score", "interval", "coverage", "parameters"


@click.command()
@click.argument("inputs", metavar="CORPUS...", nargs=-1, required=True, type=options.PATH)
@options.data
@click.option(
    "--output",
    "-o",
    type=options.PATH,
    default="reproduction",
    show_default=True,
    help="The directory for the tables and the plot.",
)
@click.option(
    "--only",
    "tables",
    metavar="TABLE",
    multiple=True,
    help="fried-count, fried-predict or van-de-cruys. All three if not given.",
)
@click.option(
    "--set", "overrides", metavar="RECIPE.KEY=VALUE", multiple=True, help="Change one setting of one recipe."
)
@options.seed
@options.read_options
@options.workers
@options.scheduler
@options.as_json
def reproduce(
    inputs: list[Path],
    data: Path | None,
    output: Path,
    tables: list[str],
    overrides: list[str],
    seed: int,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    **read_options: Any,
) -> None:
    """Rerun both papers on a corpus, and write their tables with our figures beside theirs.

    CORPUS is raw text, parsed files, directories or corpus stores. If you stop it, the same command resumes from
    the last finished stage.
    """
    pool = create_workers(workers, scheduler)
    from polyad.corpus.inputs import open_corpus
    from polyad.corpus.store import ReadOptions
    from polyad.training.recipe import parse_override
    from polyad.workflows.reproduction.experiments import plan_experiments, run_experiment
    from polyad.workflows.reproduction.report import REPRODUCTION_FORMAT, write_report

    REPRODUCTION_FORMAT.check_target(output)
    settings = dict(map(parse_override, overrides))
    experiments = plan_experiments(tables, settings, data)
    corpus = open_corpus(inputs, ReadOptions(**read_options), pool)
    metadata = {"corpus": corpus.fingerprint, "tokens": corpus.token_count, "seed": seed, "changes": settings}
    rows = []
    for position, experiment in enumerate(experiments, 1):
        print_note(f"Model {position} of {len(experiments)}: {experiment.table}, {experiment.name}")
        experiment_rows = list(run_experiment(experiment, corpus, seed, pool))
        rows += experiment_rows
        write_report(output, rows, metadata)
        if as_json:
            print_rows(experiment_rows, as_json)
    if not as_json:
        _show_tables(rows)
    print_note(f"Wrote the tables to {output / 'tables.md'}")


def _show_tables(rows: list[dict[str, Any]]) -> None:
    from polyad.workflows.reproduction.experiments import PAPER_TABLES
    from polyad.workflows.reproduction.report import build_rater_agreement_rows, group_rows

    for table, scores in group_rows(rows, "table").items():
        print(f"\n{PAPER_TABLES[table]['title']}")
        print_rows(
            [
                {key: row.get(key) for key in _PRINTED_COLUMNS}
                for row in scores + build_rater_agreement_rows(scores)
            ],
            as_json=False,
        )
