"""Recipes: TOML files that name a training method and give its settings."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from polyad.errors import SettingsError
from polyad.utils.paths import as_path

if TYPE_CHECKING:
    from polyad.training.run import TrainingResult, TrainingRun

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}
# Recipes and stored models contain these keys, so they never change. Each module defines `Settings` and `train`.
_METHODS = {
    "default": "polyad.training.default.trainer",
    "latent": "polyad.training.latent.trainer",
    "lexical": "polyad.training.lexical.trainer",
    "vectors": "polyad.training.vectors.trainer",
}


@dataclass(frozen=True)
class Recipe:
    name: str
    method: str
    settings: BaseModel
    train: Callable[["TrainingRun", Any], "TrainingResult"]


def read_recipe_text(name: str | os.PathLike[str]) -> str:
    try:
        return (BUILT_IN.get(str(name)) or as_path(name)).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(
            f"There is no recipe {name}. Name a TOML file, or one of: {', '.join(BUILT_IN)}."
        ) from error
    except UnicodeError as error:
        raise SettingsError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def list_recipe_summaries() -> dict[str, str]:
    """Return the first comment line of each built-in recipe."""
    return {name: read_recipe_text(name).partition("\n")[0].removeprefix("# ") for name in BUILT_IN}


def load_recipe(name: str | os.PathLike[str], changes: Mapping[str, Any] | None = None) -> Recipe:
    """Load and validate a built-in recipe or a TOML file. `changes` has dotted keys, such as {"nmf.factors": 100}."""
    try:
        table = tomllib.loads(read_recipe_text(name))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{name} is not valid TOML: {error}.") from error
    for key, value in (changes or {}).items():
        _set_dotted_key(table, key, value)

    method = table.pop("method", None)
    if not isinstance(method, str) or method not in _METHODS:
        raise SettingsError(
            f"{name}: method must be one of {', '.join(sorted(_METHODS))}, not {method!r}. If an earlier Polyad "
            "wrote this recipe, print the current one with `polyad recipes default`, and copy your changes into it."
        )
    module = import_module(_METHODS[method])
    try:
        return Recipe(Path(name).stem, method, module.Settings.model_validate(table), module.train)
    except ValidationError as error:
        raise SettingsError(f"Recipe {name}: {_describe_error(error, module.Settings)}") from error


def parse_override(text: str) -> tuple[str, Any]:
    """Parse KEY=VALUE, where the value is TOML or an unquoted string."""
    key, separator, value = (part.strip() for part in text.partition("="))
    if not (key and separator):
        raise SettingsError(f"--set takes KEY=VALUE, such as vocabulary.nouns=5000, not {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _set_dotted_key(table: dict[str, Any], key: str, value: object) -> None:
    *sections, leaf = key.split(".")
    for section in sections:
        table = table.setdefault(section, {})
        if not isinstance(table, dict):
            raise SettingsError(f"Cannot set {key}: {section} is a single setting, not a table.")
    table[leaf] = value


def _describe_error(error: ValidationError, settings: type[BaseModel]) -> str:
    """Describe one validation error. An unknown key takes precedence, since it may cause the others."""
    unknown_key_errors = [item for item in error.errors() if item["type"] == "extra_forbidden"]
    detail = (unknown_key_errors or error.errors())[0]
    key = ".".join(map(str, detail["loc"]))
    if detail["type"] == "missing":
        return f"{key} is missing."
    if not unknown_key_errors:
        return f"{key} is {detail['input']!r}. {detail['msg']}."
    keys = _list_keys(settings)
    suggestions = [item for item in keys if item.endswith(f".{key}")] or get_close_matches(key, keys)
    advice = f"Did you mean {' or '.join(suggestions)}?" if suggestions else f"It has: {', '.join(keys)}."
    return f"there is no setting {key}. {advice}"


def _list_keys(settings: type[BaseModel]) -> list[str]:
    """Return every dotted key of `settings`."""
    keys = []
    for name, field in settings.model_fields.items():
        annotation = field.annotation
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            keys += [f"{name}.{key}" for key in _list_keys(annotation)]
        else:
            keys.append(name)
    return keys
