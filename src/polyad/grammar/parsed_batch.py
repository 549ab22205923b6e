"""Parsed phrases, as one forest or grouped by template so that each group is one matrix."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from polyad.arrays import Ints
from polyad.errors import PolyadError
from polyad.grammar.forest import Forest
from polyad.grammar.structure import Node


@dataclass(frozen=True, eq=False)
class LowConfidenceWarning:
    """A warning whose message names the second-best parse, which is computed on demand."""

    format_messages: Callable[[], list[str]]  # for all warnings of the batch
    index: int

    def __str__(self) -> str:
        return self.format_messages()[self.index]

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Pickle as the message, because `format_messages` is not picklable."""
        return str, (str(self),)


@dataclass(frozen=True, eq=False)
class ParsedBatch:
    """A batch of phrases. Each row has a tree or an error, and a row with a tree may have a warning."""

    forest: Forest
    errors: dict[int, PolyadError] = field(default_factory=dict)
    low_confidence_warnings: dict[int, LowConfidenceWarning] = field(default_factory=dict)

    @classmethod
    def merge(cls, size: int, chunks: Sequence[tuple[Ints, "ParsedBatch"]]) -> "ParsedBatch":
        """Build `size` rows from (output indexes, batch) `chunks`."""
        merged = cls(Forest.merge(size, [(indexes, batch.forest) for indexes, batch in chunks]))
        for indexes, batch in chunks:
            for row, error in batch.errors.items():
                merged.errors[int(indexes[row])] = error
            for row, warning in batch.low_confidence_warnings.items():
                merged.low_confidence_warnings[int(indexes[row])] = warning
        return merged

    @property
    def size(self) -> int:
        return len(self.forest)

    def iter_groups(self) -> Iterator[tuple[Node, Ints, Ints]]:
        """Yield (template, rows, word ids) for each template; word_ids[i, slot] belongs to rows[i]."""
        return iter(self._groups)

    @cached_property
    def _groups(self) -> list[tuple[Node, Ints, Ints]]:
        groups = self.forest.group_by_template()
        return [(template, rows, self.forest.word_ids[slots]) for template, rows, slots in groups]

    def take(self, rows: Ints) -> "ParsedBatch":
        """Select `rows`, in order. The index -1 yields a row with neither a tree nor an error."""
        selected = ParsedBatch(self.forest.take(rows))
        for index in np.flatnonzero(np.isin(rows, list(self.errors))).tolist():
            selected.errors[index] = self.errors[int(rows[index])]
        for index in np.flatnonzero(np.isin(rows, list(self.low_confidence_warnings))).tolist():
            selected.low_confidence_warnings[index] = self.low_confidence_warnings[int(rows[index])]
        return selected

    def add_errors(self, errors: dict[int, PolyadError]) -> "ParsedBatch":
        """Return a batch that also has `errors`, whose rows lose their trees."""
        if not errors:
            return self
        sources = np.arange(self.size)
        sources[list(errors)] = -1
        warnings = {
            row: warning for row, warning in self.low_confidence_warnings.items() if row not in errors
        }
        return ParsedBatch(self.forest.take(sources), errors | self.errors, warnings)

    def raise_first(self) -> None:
        """Raise the error of the first row that has one."""
        if self.errors:
            raise self.errors[min(self.errors)]


class AlignedGroup(NamedTuple):
    """Rows that share a template within each of several batches. It is None where they were not parsed."""

    rows: Ints
    templates: list[Node | None]
    words: list[Ints]


def align(batches: Sequence[ParsedBatch]) -> Iterator[AlignedGroup]:
    """Group the rows of equal-sized `batches` by their templates in all batches."""
    size = batches[0].size
    if not size:
        return
    groups = [list(batch.iter_groups()) for batch in batches]
    # Both are (batches, size): each row's group and its offset in the group, or -1 if it has no tree.
    group_ids = np.full((len(batches), size), -1)
    offsets = np.full((len(batches), size), -1)
    for batch_index, batch_groups in enumerate(groups):
        for group_id, (_, rows, _) in enumerate(batch_groups):
            group_ids[batch_index, rows] = group_id
            offsets[batch_index, rows] = np.arange(len(rows))
    order = np.lexsort(group_ids)
    changes = np.flatnonzero(np.diff(group_ids[:, order]).any(axis=0)) + 1
    for rows in np.split(order, changes):
        aligned = AlignedGroup(rows, [], [])
        for batch_index, batch_groups in enumerate(groups):
            if (group_id := group_ids[batch_index, rows[0]]) < 0:
                aligned.templates.append(None)
                aligned.words.append(np.zeros((len(rows), 0), np.int64))
            else:
                template, _, words = batch_groups[group_id]
                aligned.templates.append(template)
                aligned.words.append(words[offsets[batch_index, rows]])
        yield aligned
