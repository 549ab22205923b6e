"""Reading and validation of a user's scheme file."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from polyad.errors import SettingsError

_Members = list[str] | str


class _WordClass(BaseModel):
    model_config = ConfigDict(extra="forbid")

    lemmas: _Members = []
    forms: _Members = []
    tags: _Members = []
    features: _Members = []
    unless: _Members = []


class SchemeFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    extends: str | None = None
    relations: dict[str, list[str]] = {}
    kinds: dict[str, list[str]] = {}
    words: dict[str, _WordClass] = {}
    with_infinitive: dict[str, _Members] = {}
    with_clause: dict[str, _Members] = {}


def read_scheme_file(path: Path, built_in_names: list[str]) -> dict[str, Any]:
    """Return the validated tables of the TOML file at `path`, which may extend one of `built_in_names`."""
    allowed = ", ".join(built_in_names)
    try:
        content = SchemeFile.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SettingsError(f"scheme must be {allowed}, or a readable TOML file, got {path}.") from error
    except ValidationError as error:
        detail = error.errors()[0]
        raise SettingsError(f"{path}: {'.'.join(map(str, detail['loc']))}: {detail['msg']}.") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    if content.extends is not None and content.extends not in built_in_names:
        raise SettingsError(f"{path}: extends must be one of {allowed}, got {content.extends!r}.")
    return content.model_dump()
