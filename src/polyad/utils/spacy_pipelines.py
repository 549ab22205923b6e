"""Locating and loading spaCy pipelines. spaCy is slow to import, so only `load_pipeline` imports it."""

from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from typing import Any

from polyad.errors import SettingsError, format_install_command
from polyad.utils.paths import as_path

_UNUSED_COMPONENTS = {"ner", "entity_ruler", "entity_linker", "textcat", "textcat_multilabel", "spancat"}


def require_spacy(purpose: str) -> None:
    if find_spec("spacy") is None:
        raise SettingsError(f"{purpose} needs spaCy. Install it with: {format_install_command('text')}")


def resolve_pipeline(name: str) -> tuple[str, Path]:
    """Return the argument for `spacy.load`, and the pipeline's directory."""
    if find_spec("spacy") is None:
        command = f"{format_install_command('text')}, then python -m spacy download {name}"
        raise SettingsError(f"Parsing with {name} needs spaCy. Install it and its pipeline with: {command}")
    package = find_spec(name) if name.isidentifier() else None
    if package and package.origin and Path(package.origin).with_name("meta.json").exists():
        return name, Path(package.origin).parent
    if directory := find_pipeline_directory(name):
        return str(directory), directory
    if name.isidentifier() and not Path(name).exists():
        raise SettingsError(
            f"The spaCy pipeline {name} is not installed. Install it with: python -m spacy download {name}"
        )
    raise SettingsError(f"{name} is not a spaCy pipeline: it has no config.cfg.")


def find_pipeline_directory(name: str) -> Path | None:
    """Return the absolute path of `name`, if it is a directory with a saved pipeline."""
    directory = as_path(name).absolute()
    return directory if (directory / "config.cfg").exists() else None


def load_pipeline(name: str) -> Any:
    """Load a spaCy `Language` that has a dependency parser, without the components that Polyad does not use."""
    name, directory = resolve_pipeline(name)
    import spacy

    try:
        components = spacy.util.get_model_meta(directory)["pipeline"]
        # A later component, such as merge_entities, may use their output, so only trailing ones are excluded.
        unused = takewhile(lambda component: component in _UNUSED_COMPONENTS, reversed(components))
        nlp = spacy.load(name, exclude=list(unused))
    except (OSError, ValueError, ImportError, KeyError) as error:
        raise SettingsError(f"spaCy cannot load the pipeline {name}: {error}") from error
    if not any("token.dep" in nlp.get_pipe_meta(pipe).assigns for pipe in nlp.pipe_names):
        raise SettingsError(f"The pipeline {name} has no dependency parser. Name another with --spacy-model.")
    return nlp
