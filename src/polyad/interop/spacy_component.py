"""A spaCy pipeline component, "polyad", that encodes a document and its sentences.

`doc._.polyad_vector` is None if the text has no vector, and `doc._.polyad_status` then gives the reason. If an
earlier component has set sentence boundaries, each sentence has the same two attributes.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from polyad.arrays import unit_rows
from polyad.errors import UnsupportedError
from polyad.models.model import Model, load
from polyad.reading.inputs.dispatch import PhraseLike

for _container_type in (Doc, Span):
    for _attribute in ("polyad_vector", "polyad_status"):
        _container_type.set_extension(_attribute, default=None, force=True)


class Encoder:
    """Encodes a sentence from its dependency parse if it has one, and otherwise from its text."""

    def __init__(self, model_directory: str | Path | None) -> None:
        self.model_directory = model_directory

    @cached_property
    def model(self) -> Model:
        """Loaded on first use, so that `from_disk` can replace a directory that only another machine had."""
        return load(self.model_directory)

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        """Save the model inside the pipeline's directory, unless it is the bundled one."""
        if self.model_directory is not None:
            self.model.save(path)

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> Self:
        if Path(path).exists():
            self.model_directory, self.model = path, load(path)
        return self

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1_000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):  # type: ignore[no-untyped-call]
            self._validate_language(batch)
            self._encode_sentences(batch)
            for doc in batch:
                spans = _get_sentence_spans(doc)
                vectors = [span._.polyad_vector for span in spans if span._.polyad_vector is not None]
                doc._.polyad_vector = unit_rows(np.sum(vectors, axis=0)) if vectors else None
                doc._.polyad_status = _summarize_status(spans, len(vectors))
                yield doc

    def _validate_language(self, docs: list[Doc]) -> None:
        languages = {doc.lang_ for doc in docs} - {"en", "xx", ""}
        if languages and self.model.lexicon.is_english:
            raise UnsupportedError(
                f"The model is English, but the Doc's language is {min(languages)!r}. "
                'Train a model on that language, and add the component with config={"model": DIRECTORY}.'
            )

    def _encode_sentences(self, docs: list[Doc]) -> None:
        # Imported lazily, because spaCy imports this module for every pipeline that it creates.
        from polyad.corpus.sentences import sentences

        parses = iter(sentences([doc for doc in docs if _has_annotation(doc, "DEP")]))
        spans: list[Span] = []
        phrases: list[PhraseLike] = []
        for doc in docs:
            is_parsed = _has_annotation(doc, "DEP")
            for span in _get_sentence_spans(doc):
                spans.append(span)
                phrases.append(next(parses) if is_parsed else span.text)
        encoded = self.model.encodings(phrases)
        for span, vector, status in zip(spans, encoded.values, encoded.statuses, strict=True):
            # A copy, so that one sentence does not keep the whole batch in memory.
            span._.polyad_vector = None if np.isnan(vector[0]) else vector.copy()
            span._.polyad_status = status


def _has_annotation(doc: Doc, annotation: str) -> bool:
    """Return False for an empty `doc`, for which spaCy reports every annotation."""
    return len(doc) > 0 and doc.has_annotation(annotation)


def _get_sentence_spans(doc: Doc) -> list[Span]:
    return list(doc.sents) if _has_annotation(doc, "SENT_START") else [doc[:]]


def _summarize_status(spans: list[Span], encoded_count: int) -> str:
    """Return "ok", or the first other status among the sentences `spans`."""
    status: str = next((span._.polyad_status for span in spans if span._.polyad_status != "ok"), "ok")
    if 0 < encoded_count < len(spans):
        return f"The vector covers {encoded_count} of the {len(spans)} sentences. {status}"
    return status


@Language.factory(
    "polyad", default_config={"model": None}, assigns=["doc._.polyad_vector", "doc._.polyad_status"]
)
def make_encoder(nlp: Language, name: str, model: str | None) -> Encoder:
    """Create the component from the directory `model`, or from the bundled model if None."""
    return Encoder(model)
