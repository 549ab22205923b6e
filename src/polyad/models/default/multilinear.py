"""The default model's multilinear form, in full or in fewer dimensions.

In that form a phrase's vector is linear in each of its words, so each word is a tensor: see factoring.py.
"""

from dataclasses import asdict, fields, replace
from typing import Any, TypeVar

import numpy as np

from polyad.arrays import Floats, unit_rows
from polyad.errors import SettingsError
from polyad.models.default.quantization import QuantizedMatrix
from polyad.models.default.tables import Tables

AnyTables = TypeVar("AnyTables", bound=Tables)
_COMMON_WORDS = 5_000  # of each kind; they decide which directions are kept


def multilinear(tables: AnyTables, dimensions: int | None = None) -> AnyTables:
    """With no softmax, frames or spellings. A smaller one keeps the leading principal components."""
    absent: dict[str, Any] = {each.name: None for each in fields(tables) if each.name.startswith("frame_")}
    absent |= {"patterns": None, "intransitivity": None}
    linear = replace(tables, mix=asdict(tables.weights.multilinear()), is_multilinear=True, **absent)
    if dimensions is None:
        return linear
    if not isinstance(dimensions, int) or not 2 <= dimensions <= tables.meanings.width:
        raise SettingsError(f"dimensions must be from 2 to {tables.meanings.width}, not {dimensions!r}.")
    return _reduced(linear, dimensions)


def _reduced(tables: AnyTables, dimensions: int) -> AnyTables:
    """With meanings of this many dimensions, and selection vectors of half as many."""
    blocks = (tables.blocks[kind] for kind in ("noun", "verb", "adjective"))
    common = np.concatenate([np.arange(block.start, block.stop)[:_COMMON_WORDS] for block in blocks])
    axes = _leading_axes(tables.directions.take(common), dimensions)
    nouns = tables.selection["noun"]
    selection_axes = _leading_axes(nouns.take(np.arange(len(nouns.codes))[:_COMMON_WORDS]), dimensions // 2)

    meanings = tables.meanings.whole()
    lengths = np.linalg.norm(meanings, axis=1, keepdims=True)
    changes: dict[str, Any] = {}
    changes["meaning_codes"], changes["meaning_scales"] = QuantizedMatrix.of(
        lengths * unit_rows(meanings @ axes)
    )
    selection = QuantizedMatrix(tables.selection_codes, tables.selection_scales).whole() @ selection_axes
    changes["selection_codes"], changes["selection_scales"] = QuantizedMatrix.of(selection)
    if tables.sense_codes is not None and tables.sense_scales is not None:
        assert tables.selection_meanings is not None
        # The projected words keep this share of their length, and were scaled back up. So must their senses be.
        kept = np.linalg.norm(tables.directions.take(common) @ axes, axis=1).mean()
        offsets = QuantizedMatrix(tables.sense_codes, tables.sense_scales).whole() @ axes / kept
        changes["sense_codes"], changes["sense_scales"] = QuantizedMatrix.of(offsets)
        changes["selection_meanings"] = selection_axes.T @ tables.selection_meanings @ axes * kept
    return replace(
        tables,
        # g . (a * b) pairs the coordinates of a and b, which a rotation mixes up.
        mix=tables.mix | {"fit_both": 0.0, "together": 0.0},
        # The corpus's scores are those of the full model, so there are no percentiles.
        samples=np.zeros_like(tables.samples),
        word_samples=None,
        marks=tables.marks[:, :dimensions].copy(),
        relatives=axes.T @ tables.relatives @ axes,
        **changes,
    )


def _leading_axes(rows: Floats, count: int) -> Floats:
    """(n, d) -> (d, count) orthonormal columns, which span the directions of most variance and share it evenly."""
    _, ascending = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    leading = ascending[:, ::-1][:, :count]
    # Marks flip the signs of coordinates, which works only if no coordinate is much larger than the others.
    rotation, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((leading.shape[1], leading.shape[1])))
    axes: Floats = (leading @ rotation).astype(np.float32)
    return axes
