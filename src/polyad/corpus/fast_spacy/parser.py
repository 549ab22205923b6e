"""Annotation of texts as token columns, with any spaCy pipeline that has a dependency parser."""

import threading
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from polyad.corpus.fast_spacy import network, rules, transitions
from polyad.corpus.fast_spacy.columns import Columns, read_columns
from polyad.errors import SettingsError
from polyad.utils.spacy_pipelines import load_pipeline

_BATCH_SIZE = 64
_MAX_NEW_WORDS = 500_000  # the vocabulary grows without bound, so reload after this many new words
_local = threading.local()


def annotate(nlp: Language, texts: list[str]) -> Columns:
    """Return the output of `nlp.pipe(texts)` as columns. Components with no fast path run in spaCy."""
    docs = [nlp.make_doc(text) for text in texts]
    components: list[Any] = [component for _, component in nlp.pipeline]
    # Only trailing rule components can run on columns, since other components need Docs.
    final_rules: list[Any] = []
    while rules.can_apply_to_columns(components[-1]):
        final_rules.insert(0, components.pop())
    for component in components:
        if network.is_standard(component):
            network.encode(component, docs)
        elif transitions.is_standard(component, docs):
            transitions.parse(component, docs)
        else:
            _run_in_spacy(component, docs)
    columns = read_columns(docs, [*rules.ATTRIBUTES, "HEAD", "SPACY"])
    for component in final_rules:
        rules.apply_rules(component, columns)
    return columns


def _run_in_spacy(component: Any, docs: list[Doc]) -> None:
    has_pipe = hasattr(component, "pipe")
    results = component.pipe(docs, batch_size=_BATCH_SIZE) if has_pipe else map(component, docs)
    if any(result is not doc for result, doc in zip(results, docs, strict=True)):
        raise SettingsError(f"{component} replaces its documents. Parse with spaCy, and index the DocBin.")


def get_thread_pipeline(name: str) -> Language:
    """Return this thread's copy of the pipeline `name` for `annotate`, loading it on first use."""
    if getattr(_local, "name", None) != name or len(_local.nlp.vocab) > _local.max_vocab_size:
        _local.nlp = _configure_pipeline(load_pipeline(name))
        _local.name, _local.max_vocab_size = name, len(_local.nlp.vocab) + _MAX_NEW_WORDS
    nlp: Language = _local.nlp
    return nlp


def _configure_pipeline(nlp: Language) -> Language:
    """Speed up the components of `nlp` in place, without changing their output."""
    numpy_blas = NumpyOps(use_blis=False)  # use NumPy's BLAS instead of BLIS
    for _, component in nlp.pipeline:
        rules.index_lemmas_as_sets(component)
        model = getattr(component, "model", None)
        if isinstance(model, Model):
            for node in model.walk():
                node.ops = numpy_blas
    return nlp
