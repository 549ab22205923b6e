"""Publication figures: at most one page wide, with editable text and a colorblind-safe palette."""

import itertools
import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from textwrap import shorten, wrap
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from polyad.errors import OutputError
from polyad.search.index import STATUSES
from polyad.search.metadata_fields import Groups
from polyad.utils.atomic_io import write_atomically
from polyad.utils.table_writer import check_figure_suffix
from polyad.workflows.studies.permutations import SIGNIFICANCE_LEVEL

_FIGURE_WIDTH = 6.5  # inches
# The Okabe-Ito palette.
_COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=_COLORS),
    "legend.frameon": False,
    "text.parse_math": False,  # corpus text may contain dollar signs
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "polyad",
}
_ROW_HEIGHT = 0.17  # inches
_MAX_ROWS = 24
_MAX_PANELS = 12
_MAX_BARS_PER_PANEL = 8
_MAX_HEATMAP_WORDS = 10
_MAX_GROUPS = 40


def apply_paper_style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def save_figure(figure: Figure, path: Path) -> None:
    check_figure_suffix(path)
    file_format = path.suffix.lower()[1:]
    # Omit the date, so that the output is reproducible.
    metadata: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    with apply_paper_style(), write_atomically(path) as staging_path:
        figure.savefig(staging_path, format=file_format, dpi=300, metadata=metadata.get(file_format))


def plot_keyness(rows: pl.DataFrame, groups: Groups) -> Figure:
    """Plot rates over a numeric field, and otherwise log odds with their confidence intervals."""
    _require_rows(rows)
    ranked_rows = rows.sort(~pl.col("significant"), maintain_order=True)
    if "trend" in rows.columns:
        return _plot_rates(ranked_rows.head(_MAX_PANELS), groups)
    return _plot_log_odds(ranked_rows.head(_MAX_ROWS), groups)


def _plot_log_odds(top_rows: pl.DataFrame, groups: Groups) -> Figure:
    is_pair = len(groups.names) == 2
    if is_pair:  # the first group's words point left
        sign = pl.when(pl.col("group") == groups.names[0]).then(-1).otherwise(1)
        top_rows = top_rows.with_columns(pl.col("effect", "low", "high") * sign).sort("effect")
    else:
        top_rows = top_rows.sort("group", "effect", descending=[True, False])
        prefix = pl.when(direction="rare").then(pl.lit("rare in ")).otherwise(pl.lit(""))
        top_rows = top_rows.with_columns(label=pl.format("{}{}: {}", prefix, "group", "label"))
    figure, axes = _create_single_panel(0.9 + _ROW_HEIGHT * len(top_rows))
    colors = dict(zip(top_rows["group"].unique(maintain_order=True), itertools.cycle(_COLORS), strict=False))
    for y, row in enumerate(top_rows.iter_rows(named=True)):
        color = colors[row["group"]]
        axes.plot([row["low"], row["high"]], [y, y], color=color, linewidth=1)
        fill = color if row["significant"] else "white"
        axes.plot(row["effect"], y, "o", color=color, markersize=4, markerfacecolor=fill)
    axes.axvline(0, color="grey", linewidth=0.6)
    axes.set_yticks(range(len(top_rows)), _truncate_labels(top_rows["label"], 70))
    comparison = "← {}     {} →".format(*groups.names) if is_pair else "Against all other groups"
    axes.set_xlabel(f"{comparison}\nLog odds, with 95% interval. Filled: significant")
    return figure


def _plot_rates(rows: pl.DataFrame, groups: Groups) -> Figure:
    figure, panels = _create_panels(len(rows), max_columns=3, row_height=1.45)
    for axes in panels[1:]:
        axes.sharex(panels[0])
    for axes, row in zip(panels, rows.iter_rows(named=True), strict=True):
        rates = np.array([row[f"rate_{name}"] for name in groups.names], float)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.plot(np.asarray(groups.values), rates, "o-", markersize=2.5, linewidth=1)
        title = "\n".join(wrap(row["label"], 26, max_lines=3)) + (" *" if row["significant"] else "")
        axes.set(title=title, ylim=(0, None))
    figure.supxlabel(f"{groups.field} (*: significant)", fontsize=8)
    figure.supylabel("Per 1,000 events", fontsize=8)
    return figure


def plot_counts(rows: pl.DataFrame) -> Figure:
    """Plot a bar for each `label`."""
    _require_rows(rows)
    top_rows = rows.head(_MAX_ROWS)
    figure, axes = _create_single_panel(0.7 + _ROW_HEIGHT * len(top_rows))
    _draw_bars(axes, _truncate_labels(top_rows["label"], 70), top_rows["count"].to_list())
    axes.set_xlabel("Events")
    return figure


def plot_hit_counts(rows: pl.DataFrame) -> Figure:
    """Plot the result of `Hits.count_by` as grouped bars, one for each status."""
    _require_rows(rows)
    top_rows = rows.head(_MAX_GROUPS)
    figure, axes = _create_single_panel(3.0)
    width = 0.8 / len(STATUSES)
    for status_index, status in enumerate(STATUSES):
        offset = (status_index - (len(STATUSES) - 1) / 2) * width
        axes.bar(np.arange(len(top_rows)) + offset, top_rows[status].to_list(), width, label=status)
    fields = top_rows.drop(STATUSES).fill_null("(none)")
    _set_group_ticks(axes, [", ".join(row) for row in fields.iter_rows()], _MAX_GROUPS)
    suffix = f" (the first {len(top_rows)} of {len(rows):,})" if len(top_rows) < len(rows) else ""
    axes.set(xlabel=", ".join(fields.columns) + suffix, ylabel="Events")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def plot_profile(rows: pl.DataFrame, word: str, groups: Groups | None) -> Figure:
    """Plot a panel for each relation: bars of its top words or, given `groups`, a heatmap of their proportions."""
    _require_rows(rows)
    relations = rows.partition_by("relation", maintain_order=True)
    max_columns, row_height = (2, 2.1) if groups else (3, 1.7)
    figure, panels = _create_panels(len(relations), max_columns, row_height)
    for axes, relation in zip(panels, relations, strict=True):
        axes.set_title(f"{shorten(word, 30, placeholder='…')} {relation['relation'][0]}")
        if groups:
            _draw_heatmap(figure, axes, relation, groups)
        else:
            top_rows = relation.head(_MAX_BARS_PER_PANEL)
            word_counts = zip(_truncate_labels(top_rows["word"], 20), top_rows["count"], strict=True)
            labels = [f"{text} ({count:,})" for text, count in word_counts]
            _draw_bars(axes, labels, top_rows["association"].to_list())
    x_label = groups.field if groups else "Association (log-likelihood), with counts in brackets"
    figure.supxlabel(x_label, fontsize=8)
    return figure


def _draw_heatmap(figure: Figure, axes: Axes, rows: pl.DataFrame, groups: Groups) -> None:
    ranked_rows = rows.sort("association", descending=True, maintain_order=True)
    words = ranked_rows["word"].unique(maintain_order=True).head(_MAX_HEATMAP_WORDS)
    totals = rows.group_by("word", "group").agg(pl.col("share").sum())
    proportions = {(word, group): proportion for word, group, proportion in totals.iter_rows()}
    grid = [[100 * proportions.get((word, group), 0) for group in groups.names] for word in words]
    figure.colorbar(axes.imshow(grid, cmap="Blues", aspect="auto", vmin=0), ax=axes, label="% of its uses")
    axes.set_yticks(range(len(words)), _truncate_labels(words, 20))
    _set_group_ticks(axes, groups.names)


def plot_mean_scores(rows: pl.DataFrame, groups: Groups | None) -> Figure:
    """Plot a panel for each score, with a series for each role."""
    _require_rows(rows.drop_nulls("mean"))
    scores = rows.partition_by("score", maintain_order=True)[:_MAX_PANELS]
    figure, panels = _create_panels(len(scores), max_columns=2, row_height=2.6)
    style = "o-" if groups and groups.values is not None else "o"
    for axes, score in zip(panels, scores, strict=True):
        x = np.arange(score["group"].n_unique())
        for offset, role in zip((-0.08, 0.08), score.partition_by("role", maintain_order=True), strict=True):
            mean = role["mean"].to_numpy()
            margin = role["high"].to_numpy() - mean
            label = f"as {role['role'][0]}"
            axes.errorbar(x + offset, mean, margin, fmt=style, markersize=3, linewidth=1, label=label)
        _set_group_ticks(axes, groups.names if groups else ["all"])
        axes.set(xlabel=groups.field if groups else "", ylabel=f"Mean {score['score'][0]}, with 95% interval")
    panels[0].legend()
    return figure


def plot_senses(rows: pl.DataFrame, groups: Groups) -> Figure:
    """Plot stacked bars of one word's senses in each group."""
    _require_rows(rows)
    figure, axes = _create_single_panel(3.6)
    bottoms = np.zeros(len(groups.names))
    for sense_index, sense in enumerate(rows.partition_by("sense", maintain_order=True)):
        by_group = dict(sense.select("group", "share").iter_rows())
        heights = 100 * np.array([by_group.get(name) or 0 for name in groups.names])
        hatch = "//" if sense_index >= len(_COLORS) else None
        synonyms, _, _ = sense["meaning"][0].partition(" (")
        axes.bar(range(len(bottoms)), heights, bottom=bottoms, hatch=hatch, label=synonyms)
        bottoms += heights
    _set_group_ticks(axes, groups.names)
    axes.set(xlabel=groups.field, ylabel=f"% of the uses of “{rows['word'][0]}”", ylim=(0, 100))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def plot_shifts(rows: pl.DataFrame) -> Figure:
    """Plot bars of both shift measures for the top-ranked words."""
    _require_rows(rows)
    top_rows = rows.head(_MAX_ROWS)
    figure, panels = _create_panels(2, max_columns=2, row_height=0.7 + _ROW_HEIGHT * len(top_rows))
    for axes, prefix, title in zip(panels, ("", "context_"), ("senses, in bits", "contexts"), strict=True):
        words = top_rows.select("word", "kind", pl.col(f"{prefix}p_value") <= SIGNIFICANCE_LEVEL).rows()
        labels = [f"{word} ({pos}){' *' if is_significant else ''}" for word, pos, is_significant in words]
        _draw_bars(axes, labels, top_rows[f"{prefix}shift"].to_list())
        axes.set_xlabel(f"Shift of {title} (*: significant)")
    return figure


def _require_rows(rows: pl.DataFrame) -> None:
    if rows.is_empty():
        raise OutputError("Cannot draw a figure: the result has no rows.")


def _create_panels(panel_count: int, max_columns: int, row_height: float) -> tuple[Figure, list[Axes]]:
    """Create a figure with a grid of axes. `row_height` is in inches."""
    column_count = min(panel_count, max_columns)
    row_count = math.ceil(panel_count / column_count)
    figure = Figure(figsize=(_FIGURE_WIDTH, row_count * row_height + 0.3), layout="constrained")
    return figure, [figure.add_subplot(row_count, column_count, i + 1) for i in range(panel_count)]


def _create_single_panel(height: float) -> tuple[Figure, Axes]:
    figure, (axes,) = _create_panels(1, 1, height)
    return figure, axes


def _draw_bars(axes: Axes, labels: Sequence[str], values: Sequence[float]) -> None:
    axes.barh(range(len(labels)), values, height=0.7)
    axes.set_yticks(range(len(labels)), labels)
    # Put the first bar on top, and keep the bar thickness fixed when there are few.
    axes.set_ylim(max(len(labels), _MAX_BARS_PER_PANEL) - 0.4, -0.6)


def _set_group_ticks(axes: Axes, names: Sequence[str], max_labels: int = 12) -> None:
    """Label the x axis with at most `max_labels` of `names`, rotated if they are long."""
    step = math.ceil(len(names) / max_labels)
    rotation: dict[str, Any] = {}
    if len("".join(names)) > 24:
        rotation = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(0, len(names), step), _truncate_labels(names[::step], 24), **rotation)


def _truncate_labels(texts: Iterable[str], max_length: int) -> list[str]:
    return [text if len(text) <= max_length else text[: max_length - 1] + "…" for text in texts]
