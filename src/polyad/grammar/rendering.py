"""Render a derivation in CCG style: a row of words, and under each constituent a bar and its category."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from polyad.grammar.derivation import COMBINATORS, RAISING, Derivation

_GAP = 2  # columns between two words
# In pixels.
_COLUMN_WIDTH = 8.5
_LINE_HEIGHT = 14.25
_FIRST_BASELINE = 19
_MARGIN = 4


class _Constituent(NamedTuple):
    level: int  # 1 for a word, and otherwise one more than its deepest part
    first_word: int
    last_word: int
    category: str
    rule: str


class _Cell(NamedTuple):
    """A text that spans `width` columns of a line. A bar's text is its rule."""

    cell_type: Literal["word", "bar", "category"]
    line: int
    column: int
    width: int
    text: str


@dataclass(frozen=True, repr=False)
class Drawing:
    """Prints as text, and displays as SVG in a notebook."""

    derivation: Derivation
    tokens: tuple[str, ...]

    def __str__(self) -> str:
        lines: dict[int, str] = {}
        for cell_type, line, column, width, text in self._iter_cells():
            padded_text = text.rjust(width, "-") if cell_type == "bar" else text.center(width)
            lines[line] = lines.get(line, "").ljust(column) + padded_text
        return "\n".join(lines[line].rstrip() for line in sorted(lines))

    __repr__ = __str__

    def _repr_svg_(self) -> str:
        cells = list(self._iter_cells())
        width = max(cell.column + cell.width for cell in cells) * _COLUMN_WIDTH + 2 * _MARGIN
        height = max(cell.line for cell in cells) * _LINE_HEIGHT + _FIRST_BASELINE + 2 * _MARGIN
        body = "".join(map(_to_svg, cells))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            f'font-family="monospace" font-size="14" fill="currentColor" role="img">{body}</svg>'
        )

    def _iter_cells(self) -> Iterator[_Cell]:
        """Yield the cells, from left to right within each line."""
        words, constituents = self._flatten()
        widths = [len(word) for word in words]
        for span in constituents:  # widen the last word until the category and the rule fit
            span_widths = widths[span.first_word : span.last_word + 1]
            available = sum(span_widths) + _GAP * (len(span_widths) - 1)
            widths[span.last_word] += max(0, len(span.category) - available, len(span.rule) + 1 - available)
        columns = [sum(widths[:index]) + _GAP * index for index in range(len(words))]
        for column, width, word in zip(columns, widths, words, strict=True):
            yield _Cell("word", 0, column, width, word)
        for span in sorted(constituents):
            column = columns[span.first_word]
            width = columns[span.last_word] + widths[span.last_word] - column
            yield _Cell("bar", 2 * span.level - 1, column, width, span.rule)
            yield _Cell("category", 2 * span.level, column, width, span.category)

    def _flatten(self) -> tuple[list[str], list[_Constituent]]:
        """Return the words from left to right, and the constituents in post-order."""
        words: list[str] = []
        constituents = []

        def visit(node: Derivation) -> int:
            first_word = len(words)
            level = 1 + max(map(visit, node.children), default=0)
            if not node.children:
                words.append("".join(filter(str.isprintable, self.tokens[node.position])))
            rule = node.rule if node.rule in COMBINATORS or node.rule in RAISING else ""
            constituents.append(_Constituent(level, first_word, len(words) - 1, str(node.category), rule))
            return level

        visit(self.derivation)
        return words, constituents


def _to_svg(cell: _Cell) -> str:
    from html import escape  # deferred, because every query imports this module

    left = cell.column * _COLUMN_WIDTH + _MARGIN
    width = cell.width * _COLUMN_WIDTH
    baseline = cell.line * _LINE_HEIGHT + _FIRST_BASELINE
    if cell.cell_type == "bar":
        end = left + width - len(cell.text) * _COLUMN_WIDTH
        return (
            f'<path d="M{left} {baseline - 5}H{end}" stroke="currentColor" opacity=".6"/>'
            f'<text x="{end + 2}" y="{baseline - 1}" font-size="11" opacity=".7">{escape(cell.text)}</text>'
        )
    style = ' font-weight="bold"' if cell.cell_type == "word" else ""
    return (
        f'<text x="{left + width / 2}" y="{baseline}" text-anchor="middle"{style}>{escape(cell.text)}</text>'
    )
