"""Compositional distributional semantics: nouns are vectors, adjectives and verbs are low-rank tensors.

`load` loads a model, and `Model` has the queries. `train` creates one from a corpus.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from polyad.errors import PolyadError
from polyad.version import __version__

if TYPE_CHECKING:
    from polyad.corpus.api import index, parse
    from polyad.corpus.sentences import sentences
    from polyad.evaluation.evaluate import compare, evaluate
    from polyad.grammar.phrase import Phrase
    from polyad.models.model import Model, load
    from polyad.models.registry import register_composition
    from polyad.search.event_listing import events
    from polyad.training.trainer import train
    from polyad.workflows.stimuli.conditions import summarise
    from polyad.workflows.stimuli.matched_lists import match
    from polyad.workflows.stimuli.scoring import score
    from polyad.workflows.studies.contrast import contrast
    from polyad.workflows.studies.narratives import narratives
    from polyad.workflows.studies.profile import profile
    from polyad.workflows.studies.shift import shift

# Imported lazily, so that a query does not load the libraries that training needs.
_EXPORT_MODULES = {
    "Model": "models.model",
    "Phrase": "grammar.phrase",
    "compare": "evaluation.evaluate",
    "contrast": "workflows.studies.contrast",
    "evaluate": "evaluation.evaluate",
    "events": "search.event_listing",
    "index": "corpus.api",
    "load": "models.model",
    "match": "workflows.stimuli.matched_lists",
    "narratives": "workflows.studies.narratives",
    "parse": "corpus.api",
    "profile": "workflows.studies.profile",
    "register_composition": "models.registry",
    "score": "workflows.stimuli.scoring",
    "sentences": "corpus.sentences",
    "shift": "workflows.studies.shift",
    "summarise": "workflows.stimuli.conditions",
    "train": "training.trainer",
}
__all__ = [
    "Model",
    "Phrase",
    "PolyadError",
    "__version__",
    "compare",
    "contrast",
    "evaluate",
    "events",
    "index",
    "load",
    "match",
    "narratives",
    "parse",
    "profile",
    "register_composition",
    "score",
    "sentences",
    "shift",
    "summarise",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module 'polyad' has no attribute {name!r}")
    return getattr(import_module(f"polyad.{_EXPORT_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
