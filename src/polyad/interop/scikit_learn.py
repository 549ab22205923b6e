"""A scikit-learn transformer from phrases to their vectors."""

import os
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from polyad.arrays import Array, Floats
from polyad.errors import InputError, SettingsError
from polyad.models.model import Model, as_model
from polyad.reading.inputs.dispatch import PhraseLike

_DIMENSION_SAMPLE_SIZE = 100


class PhraseEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from a list or a column of phrases to their vectors.

    Args:
        model: a Model or its directory; the bundled model if None.
        unknown: for a phrase without a vector, "raise" an error, or return a row of "nan" for an imputer.

    Raises:
        InputError: if `X` is a single phrase, or has several columns.
        PhraseError, UnknownWordError: if a phrase has no vector, and `unknown` is "raise".

    Example:
        make_pipeline(PhraseEncoder(), LogisticRegression()).fit(["dog bites man", "man bites dog"], [0, 1])
    """

    def __init__(
        self, model: Model | str | os.PathLike[str] | None = None, unknown: Literal["raise", "nan"] = "raise"
    ) -> None:
        self.model = model
        self.unknown = unknown

    def fit(self, X: Iterable[PhraseLike], y: object = None) -> Self:
        """Load the model and record the vector dimension of `X`, which in some models depends on the construction."""
        if self.unknown not in ("raise", "nan"):
            raise SettingsError(f"unknown must be 'raise' or 'nan', got {self.unknown!r}.")
        self.model_ = as_model(self.model)
        self.dimension_ = self.model_.encodings(_to_phrase_list(X)[:_DIMENSION_SAMPLE_SIZE]).values.shape[1]
        return self

    def fit_transform(self, X: Iterable[PhraseLike], y: object = None) -> Floats:
        """Fit and transform, reading `X` once, since it may be a generator."""
        phrases = _to_phrase_list(X)
        return self.fit(phrases).transform(phrases)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def transform(self, X: Iterable[PhraseLike]) -> Floats:
        """Return the (phrases, dimension) vectors of `X`, as `Model.encode` does."""
        check_is_fitted(self)
        if self.unknown == "raise":
            return self.model_.encode(_to_phrase_list(X))
        return self.model_.encodings(_to_phrase_list(X)).values

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array([f"polyad{index}" for index in range(self.dimension_)], object)


def _to_phrase_list(column: Any) -> list[PhraseLike]:
    """Convert a list, a series or a one-column table. Iterating over a table would yield its headers."""
    if isinstance(column, PhraseLike):
        raise InputError(f"X must be a list of phrases, got the single phrase {column!r}.")
    if len(getattr(column, "shape", ())) < 2:
        return list(column)
    if column.shape[1] != 1:
        raise InputError(f"X must have one column of phrases, got {column.shape[1]}.")
    return list(np.asarray(column)[:, 0])
