"""Row deduplication, so that slow work is done once per distinct row."""

import numpy as np
import polars as pl

from polyad.arrays import Ints


def deduplicate_rows(table: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """Return the distinct rows in order of appearance, and each row's index among them."""
    distinct = table.unique(maintain_order=True)
    lookup = distinct.with_row_index()
    indexed = table.join(lookup, table.columns, "left", maintain_order="left", nulls_equal=True)
    return distinct, indexed["index"].to_numpy().astype(np.int32)
