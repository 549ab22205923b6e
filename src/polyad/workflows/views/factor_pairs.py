"""The dominant (subject factor, object factor) pairs of a clause in a latent-factor model."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats, Ints, find_top_k
from polyad.errors import PhraseError
from polyad.grammar.structure import split_template
from polyad.models.model import Model


class FactorPairs(NamedTuple):
    subject_factors: list[int]
    object_factors: list[int]
    shares: Floats  # (subject factors, object factors): proportions of the clause's squared norm


def factor_pairs(model: Model, phrase: str, size: int = 10) -> FactorPairs:
    """Return the rows and columns of a clause's matrix that contain its `size` largest cells.

    Those cells are the factor pairs of `Model.explain`. Rows and columns with the largest squared norms fill the rest.

    Args:
        model: a model with latent factors, such as one of the recipe van-de-cruys.
        phrase: a clause, such as "athlete runs race". As in `Model.explain`, a target marker is ignored.
        size: the number of subject factors, and of object factors.

    Raises:
        PhraseError: if `phrase` is not a clause.
        UnsupportedError: if `model` has no factors.
    """
    factor_count = len(model.factors(k=1))
    template, word_ids = split_template(model.tree(phrase))
    squares = model.composition.compose(template, np.array([word_ids]))[0].astype(np.float64) ** 2
    if len(squares) != factor_count**2:
        raise PhraseError(f"{phrase!r} is parsed as a noun, and only a clause has factor pairs.")
    proportions = (squares / (squares.sum() or 1)).reshape(factor_count, factor_count)
    top_rows, top_columns = np.divmod(find_top_k(proportions.ravel(), size), factor_count)
    rows = _select_factors(proportions.sum(axis=1), top_rows, size)
    columns = _select_factors(proportions.sum(axis=0), top_columns, size)
    return FactorPairs(rows, columns, proportions[np.ix_(rows, columns)])


def _select_factors(totals: Floats, required_ids: Ints, size: int) -> list[int]:
    """Return `size` factor ids that include `required_ids`, by descending value in the (factors,) `totals`."""
    factor_ids = list(dict.fromkeys([*required_ids.tolist(), *find_top_k(totals, size).tolist()]))[:size]
    return sorted(factor_ids, key=lambda factor_id: -totals[factor_id])
