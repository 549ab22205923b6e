"""Layout of the map of a verb's senses: one grid tile per sense, with similar senses close together."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from polyad.workflows.views.senses import Sense

_COLUMN_COUNT = 3
_NOUNS_PER_LINE = 2
_MAX_PARAPHRASES = 2
# In pixels.
_CELL_WIDTH = 240
_CELL_HEIGHT = 108
_CHARACTER_WIDTH = 8.2
_PADDING = 18
_LABEL_GAP = 4
_LINE_HEIGHT = 28
MAP_WIDTH = _COLUMN_COUNT * _CELL_WIDTH


class Label(NamedTuple):
    text: str
    phrase: str | None  # the phrase that a noun links to; None for the heading
    x: float  # of the center
    y: float
    width: float
    is_compressed: bool


class Tile(NamedTuple):
    x: float
    y: float
    labels: list[Label]


def compute_layout(senses: Sequence[Sense]) -> tuple[list[Tile], int]:
    """Assign `senses` to the grid cells nearest to their nouns' centroids. Return the tiles and the map height."""
    row_count = len(senses) // _COLUMN_COUNT + 1
    cells = list(product(range(_COLUMN_COUNT), range(row_count)))
    centroids = [(x * (_COLUMN_COUNT - 1), y * (row_count - 1)) for x, y in map(_compute_centroid, senses)]
    _, cell_indexes = linear_sum_assignment(cdist(centroids, cells, "sqeuclidean"))
    tiles = []
    for sense, cell_index in zip(senses, cell_indexes, strict=True):
        column, row = cells[cell_index]
        tiles.append(_build_tile(sense, x=(column + 0.5) * _CELL_WIDTH, y=(row + 0.5) * _CELL_HEIGHT))
    return tiles, row_count * _CELL_HEIGHT


def _compute_centroid(sense: Sense) -> tuple[float, float]:
    if not sense.pairs:
        return 0.5, 0.5
    return fmean(pair.x for pair in sense.pairs), fmean(pair.y for pair in sense.pairs)


def _build_tile(sense: Sense, x: float, y: float) -> Tile:
    """Build a tile centered on (`x`, `y`), with a heading above two lines of nouns."""
    heading = f"{sense.number}. {', '.join(sense.paraphrases[:_MAX_PARAPHRASES])}"
    nouns = [(pair.object or pair.subject or "", pair.phrase) for pair in sense.pairs]
    labels = _align_labels([(heading, None)], x, y - _LINE_HEIGHT)
    labels += _align_labels(nouns[:_NOUNS_PER_LINE], x, y)
    labels += _align_labels(nouns[_NOUNS_PER_LINE : 2 * _NOUNS_PER_LINE], x, y + _LINE_HEIGHT)
    return Tile(x, y, labels)


def _align_labels(items: Sequence[tuple[str, str | None]], center_x: float, y: float) -> list[Label]:
    """Center the (text, phrase) `items` on one line, scaled down if they exceed the cell width."""
    widths = [_CHARACTER_WIDTH * len(text) + _PADDING for text, _ in items]
    scale = min(1, (_CELL_WIDTH - _PADDING) / max(sum(widths), 1))
    labels = []
    left = center_x - scale * sum(widths) / 2
    for (text, phrase), full_width in zip(items, widths, strict=True):
        width = scale * full_width
        labels.append(
            Label(text, phrase, left + width / 2, y, width - _LABEL_GAP, is_compressed=scale < 0.95)
        )
        left += width
    return labels
