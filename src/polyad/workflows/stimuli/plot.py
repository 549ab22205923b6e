"""The figure of scores by condition, with the means, their 95% intervals and all items.

The first factor is on the x axis, the second is shown by color and marker, and any others by panel.
"""

import math
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from polyad.errors import InputError
from polyad.utils.atomic_io import write_atomically
from polyad.utils.table_writer import check_figure_suffix

_DPI = 300
_LINE_COLOR = "#b4bcc4"
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")  # Okabe and Ito's
_MARKERS = "osD^v"
_MAX_HORIZONTAL_LABELS = 8
_MEAN_OFFSET = 0.22  # from the items, as a fraction of the distance between adjacent conditions
# In inches.
_PAGE_WIDTH = 7.5
_PANEL_HEIGHT = 2.7
_MIN_AXES_WIDTH = 2.2
_AXIS_MARGIN = 0.7
_CONDITION_WIDTH = 0.42
_CHARACTER_WIDTH = 0.08
_LINE_HEIGHT = 0.15


class SummaryTables(Protocol):
    """The attributes of `conditions.Summary` that the figure shows."""

    @property
    def means(self) -> pl.DataFrame: ...
    @property
    def differences(self) -> pl.DataFrame: ...
    @property
    def values(self) -> pl.DataFrame: ...
    @property
    def factors(self) -> list[tuple[str, list[str]]]: ...
    @property
    def levels(self) -> dict[str, list[str]]: ...


def plot_conditions(summary: SummaryTables, path: Path) -> None:
    """Save the figure of `summary` to `path`. PDF and SVG files keep their text editable."""
    check_figure_suffix(path)
    if summary.means.is_empty():
        raise InputError("No stimulus has a score, so there is nothing to plot.")
    style = rc_context(
        {
            "font.size": 9,
            "axes.labelweight": "bold",
            "text.parse_math": False,  # a label may contain dollar signs
            "pdf.fonttype": 42,  # TrueType, since publishers reject Type 3 fonts
            "svg.fonttype": "none",
            "svg.hashsalt": "polyad",
        }
    )
    with style, write_atomically(path) as staging_path:
        build_figure(summary).savefig(staging_path, dpi=_DPI, bbox_inches="tight")


def build_figure(summary: SummaryTables) -> Figure:
    """Return a figure with a panel per measure and combination of the third and later factors."""
    (axis_name, axis_levels), *other_factors = summary.factors
    color_name, color_levels = other_factors[0] if other_factors else ("", [""])
    cells = _locate_cells(summary, axis_levels, color_levels)
    measures = _select_measures(summary)
    titles = cells["panel"].unique(maintain_order=True).to_list()

    is_rotated = len(axis_levels) > _MAX_HORIZONTAL_LABELS
    tick_labels = [_wrap_label(level, 30 if is_rotated else 16) for level in axis_levels]
    label_width, label_height = _measure_labels(tick_labels)[:: -1 if is_rotated else 1]
    title_width, title_height = _measure_labels(titles)
    level_width = max(_CONDITION_WIDTH * len(color_levels), label_width) + 0.15
    panel_width = max(_MIN_AXES_WIDTH, level_width * len(axis_levels), title_width) + _AXIS_MARGIN
    column_count = (
        len(titles) if len(titles) > 1 else min(len(measures), max(int(_PAGE_WIDTH / panel_width), 1))
    )
    row_count = math.ceil(len(measures) * len(titles) / column_count)
    legend_labels, legend_title = (
        [_wrap_label(level, 24) for level in color_levels],
        _wrap_label(color_name, 24),
    )
    legend_width = _measure_labels([legend_title, *legend_labels])[0] + 0.6 if other_factors else 0
    height = row_count * (_PANEL_HEIGHT + label_height + title_height)
    figure = Figure((column_count * panel_width + legend_width, height), layout="constrained")

    for measure in measures:
        first_axes = None
        for title in titles:
            axes = figure.add_subplot(row_count, column_count, len(figure.axes) + 1, sharey=first_axes)
            first_axes = first_axes or axes
            _draw_panel(axes, summary, measure, cells.filter(panel=title), 1 / _count_slots(color_levels))
            axes.set_xticks(range(len(axis_levels)), tick_labels, rotation=90 if is_rotated else 0)
            axes.set_title(title, fontsize="medium")
            axes.set_xlabel(_wrap_label(axis_name, int((panel_width - _AXIS_MARGIN) / _CHARACTER_WIDTH)))
            axes.set(xlim=(-0.6, len(axis_levels) - 0.4), ylabel=measure.replace("_", " ").capitalize())
            axes.spines[["top", "right"]].set_visible(False)
    if other_factors:
        styles = map(_get_style, range(len(color_levels)))
        handles = [Line2D([], [], color=color, marker=marker, linestyle="") for color, marker in styles]
        figure.legend(
            handles,
            legend_labels,
            title=legend_title,
            loc="outside right upper",
            frameon=False,
            alignment="left",
            title_fontproperties={"weight": "bold"},
        )
    return figure


def _select_measures(summary: SummaryTables) -> list[str]:
    """Return the measures that cover several levels of the last factor, or all if there are none.

    This omits the similarity of side-by-side versions, which the tables list under the first version.
    """
    levels: dict[str, set[str]] = {}
    for measure, condition in summary.means.select("measure", "condition").iter_rows():
        levels.setdefault(measure, set()).add(summary.levels[condition][-1])
    return [measure for measure in levels if len(levels[measure]) > 1] or list(levels)


def _count_slots(color_levels: list[str]) -> float:
    """Return the distance between two ticks, in units of the distance between adjacent conditions."""
    return 1 if len(color_levels) == 1 else len(color_levels) + 0.6


def _locate_cells(summary: SummaryTables, axis_levels: list[str], color_levels: list[str]) -> pl.DataFrame:
    """Return each condition's panel title, x coordinate, color index, and the condition to its right.

    With a color factor, only the conditions at one tick are adjacent.
    """
    rows = []
    for condition, levels in summary.levels.items():
        color = color_levels.index(levels[1]) if len(levels) > 1 else 0
        x = axis_levels.index(levels[0]) + (color - (len(color_levels) - 1) / 2) / _count_slots(color_levels)
        panel_levels = zip(summary.factors[2:], levels[2:], strict=True)
        title = "\n".join(_wrap_label(f"{name}: {level}", 32) for (name, _), level in panel_levels)
        order = [
            factor.index(level) for (_, factor), level in zip(summary.factors[2:], levels[2:], strict=True)
        ]
        rows.append((order, x, condition, title, color, levels[0] if len(color_levels) > 1 else ""))
    columns = ["x", "condition", "panel", "color", "group"]
    cells = pl.DataFrame([row[1:] for row in sorted(rows)], columns, orient="row")
    return cells.with_columns(next_condition=pl.col("condition").shift(-1).over("panel", "group"))


def _draw_panel(
    axes: Axes, summary: SummaryTables, measure: str, cells: pl.DataFrame, spacing: float
) -> None:
    """Draw `measure` for `cells`, whose x coordinates are `spacing` apart."""
    points = summary.values.filter(measure=measure).join(cells, on="condition", maintain_order="left")
    paired = summary.differences.filter("paired", measure=measure)
    lines = points.join(
        paired, left_on=["condition", "next_condition"], right_on=["first", "second"], how="semi"
    ).join(points, left_on=["item", "next_condition"], right_on=["item", "condition"], maintain_order="left")
    segments = lines.select("x", "value", "x_right", "value_right").to_numpy().reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(segments), colors=_LINE_COLOR, linewidths=0.5, zorder=1))
    if lines.is_empty():
        points = points.with_columns(
            pl.col("x") + spacing * np.random.default_rng(0).uniform(-0.08, 0.08, len(points))
        )

    means = summary.means.filter(measure=measure).join(cells, on="condition", maintain_order="left")
    for cell in means.iter_rows(named=True):
        color, marker = _get_style(cell["color"])
        items = points.filter(condition=cell["condition"])
        axes.scatter(items["x"], items["value"], 9, color, marker=marker, alpha=0.4, linewidths=0, zorder=2)
        margin = None if cell["high"] is None else cell["high"] - cell["mean"]
        x = cell["x"] + spacing * _MEAN_OFFSET * (-1 if cell["next_condition"] else 1)
        axes.errorbar(x, cell["mean"], margin, color=color, marker=marker, markersize=5, capsize=3, zorder=3)


def _get_style(level_index: int) -> tuple[str, str]:
    """Return a level's color and marker. The marker distinguishes levels in grayscale."""
    return _COLORS[level_index % len(_COLORS)], _MARKERS[level_index % len(_MARKERS)]


def _wrap_label(label: str, width: int) -> str:
    """Wrap `label` at spaces and hyphens, to `width` characters or more, so that it takes about 4 lines at most."""
    return textwrap.fill(label, max(width, len(label) // 4), break_long_words=False)


def _measure_labels(labels: Iterable[str]) -> tuple[float, float]:
    """Estimate the largest width and height of `labels`, in inches."""
    lines = [label.splitlines() for label in labels]
    character_count = max((len(line) for label in lines for line in label), default=0)
    return _CHARACTER_WIDTH * character_count, _LINE_HEIGHT * max(map(len, lines))
