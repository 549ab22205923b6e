"""Load the bundled English model lazily, once per process."""

from functools import cache
from typing import TYPE_CHECKING

from polyad.search.lemma_normalization import EnglishLemmatizer

if TYPE_CHECKING:
    from polyad.models.model import Model


@cache
def load_bundled_model() -> "Model":
    from polyad.models.model import load

    return load()


@cache
def load_english_lemmatizer() -> EnglishLemmatizer:
    return EnglishLemmatizer(load_bundled_model().lexicon)


def resolve_model(model: "Model | str | None") -> "Model":
    """Return `as_model(model)`, or for None the cached model that lemma and antonym lookups also use."""
    from polyad.models.model import as_model

    return load_bundled_model() if model is None else as_model(model)
