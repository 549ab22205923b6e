"""Writer for a reproduction's results: the papers' tables in Markdown, and a plot of score against rank."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from polyad.errors import OutputError
from polyad.evaluation.evaluate import Row
from polyad.utils.atomic_io import DirectoryFormat
from polyad.workflows.reproduction.experiments import PAPER_TABLES

REPRODUCTION_FORMAT = DirectoryFormat("reproduction", "reproduction.json", 1, OutputError)
_PLOT_FILENAME = "ranks.png"
_LEGEND = (
    "Each cell is Spearman's rho against every rater's row, its 95% interval over the items, and the published "
    "figure in bold. An item that a model cannot score stays in, at the median score. Parameters are the mean "
    "count stored for one word. Raters is the agreement between two people who rated the same item."
)


def write_report(output_directory: Path, rows: list[Row], metadata: Mapping[str, Any]) -> None:
    """Write the tables, scores and plot. `metadata` has the keys "tokens", "seed" and "changes"."""
    overrides = "".join(f", `{key} = {json.dumps(value)}`" for key, value in metadata["changes"].items())
    lines = [
        f"# Reproduction\n\n{metadata['tokens']:,} tokens, seed {metadata['seed']}{overrides}. {_LEGEND}"
    ]
    for table, table_rows in group_rows(rows, "table").items():
        lines += ["", f"## {PAPER_TABLES[table]['title']}", "", *_format_table(table_rows)]
    with REPRODUCTION_FORMAT.create(output_directory) as (staging_directory, manifest):
        manifest["about"] = metadata
        if ranked_rows := [row for row in rows if row["rank"] not in (None, "auto")]:
            _plot_ranks(ranked_rows).savefig(staging_directory / _PLOT_FILENAME, dpi=100)
            lines += ["", f"![Score against rank]({_PLOT_FILENAME})"]
        (staging_directory / "tables.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
        json_lines = "".join(json.dumps(row) + "\n" for row in rows)
        (staging_directory / "scores.jsonl").write_text(json_lines, encoding="utf-8")


def group_rows(rows: Iterable[Row], key: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def _format_table(rows: list[Row]) -> Iterator[str]:
    """Yield the lines of a Markdown table with one cell for each of `rows`, a model's score on a benchmark."""
    benchmarks, rows_by_pos = group_rows(rows, "benchmark"), group_rows(rows, "kind")
    header = ["Model", *benchmarks, "Coverage", f"Parameters, {' / '.join(rows_by_pos)}"]
    yield _format_line(header)
    yield "|---" * len(header) + "|"
    for model, model_rows in group_rows(rows, "model").items():
        coverage = " / ".join(f"{row['coverage']:.0%}" for row in model_rows)
        counts = {row["kind"]: f"{row['parameters'] or 0:,}" for row in model_rows}
        yield _format_line([model, *map(_format_cell, model_rows), coverage, " / ".join(counts.values())])
    yield _format_line(["Raters", *map(_format_cell, build_rater_agreement_rows(rows)), "", ""])


def _format_line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def build_rater_agreement_rows(rows: list[Row]) -> list[Row]:
    """Return the rater agreement on each benchmark in `rows`, in the format of a model's rows."""
    return [
        {
            "model": "Raters",
            "benchmark": benchmark,
            "score": first_row.get("raters"),
            "interval": None,
            "published": first_row["raters_published"],
        }
        for benchmark, (first_row, *_) in group_rows(rows, "benchmark").items()
    ]


def _format_correlation(value: float) -> str:
    """Format `value` as in the papers: .42 or -.05, and never -.00."""
    return f"{value:z.2f}".replace("0.", ".")


def _format_cell(row: Row) -> str:
    segments = ["no score" if row["score"] is None else _format_correlation(row["score"])]
    if row["interval"]:
        segments.append(f"({' to '.join(map(_format_correlation, row['interval']))})")
    if row["published"] is not None:
        segments.append(f"**{_format_correlation(row['published'])}**")
    return " ".join(segments)


def _plot_ranks(rows: list[Row]) -> Figure:
    benchmarks = group_rows(rows, "benchmark")
    figure = Figure(figsize=(3.6 * len(benchmarks), 3.8), layout="constrained")
    panels = figure.subplots(1, len(benchmarks), sharey=True, squeeze=False).ravel()
    for panel, (benchmark, benchmark_rows) in zip(panels, benchmarks.items(), strict=True):
        for index, (table, curve) in enumerate(group_rows(benchmark_rows, "table").items()):
            _draw_curve(panel, table, curve, f"C{index}")
        panel.set(title=benchmark, xlabel="Rank")
        panel.grid(axis="y", alpha=0.3)
    panels[0].set_ylabel("Spearman's rho, with 95% interval")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


def _draw_curve(panel: Axes, table: str, curve: list[Row], color: str) -> None:
    ranks = [str(row["rank"]) for row in curve]
    scores, published = np.array([(row["score"], row["published"]) for row in curve], float).T
    low, high = np.array([row["interval"] or [None, None] for row in curve], float).T
    panel.plot(ranks, scores, "o-", color=color, label=f"{table}, Polyad")
    panel.fill_between(ranks, low, high, color=color, alpha=0.12, linewidth=0)
    panel.plot(ranks, published, "x--", color=color, label=f"{table}, published")
