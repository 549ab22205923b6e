"""Map aliases, such as "Lizzy" and "Miss Bennet", to one canonical name."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
import polars as pl

from polyad.errors import InputError, SettingsError
from polyad.grammar.lexicon import normalize_user_input
from polyad.search.index import AliasOverlay, EventIndex
from polyad.search.metadata_types import format_examples
from polyad.search.word_matching import match_word
from polyad.utils.paths import as_path
from polyad.utils.table_reader import normalize_header, read_table

Aliases: TypeAlias = str | os.PathLike[str] | Mapping[str, str | Iterable[str]] | None

_NAME_HEADERS = {"name", "canonical", "canonicalname", "character", "person", "entity", "label", "group"}
_ALIAS_HEADERS = ("alias", "variant", "nickname", "synonym")
_log = logging.getLogger(__name__)


def read_aliases(aliases: Aliases) -> dict[str, str]:
    """Return a lower-case map from each alias, and each canonical name, to its canonical name."""
    if aliases is None:
        return {}
    if isinstance(aliases, str | os.PathLike):
        rows = _read_alias_rows(as_path(aliases))
    elif isinstance(aliases, Mapping):
        rows = [
            ("aliases", [name, variants] if isinstance(variants, str) else [name, *variants])
            for name, variants in aliases.items()
        ]
    else:
        raise SettingsError(f"aliases must be a path or a dict from names to their aliases, got {aliases!r}.")
    name_by_alias: dict[str, str] = {}
    name_by_key: dict[str, str] = {}  # "Ada." and "Ada" are one name
    for location, cells in rows:
        forms = [normalize_user_input(normalize("NFKC", str(cell))) for cell in cells]
        if not (name := forms[0]):
            raise InputError(f"{location}: the name is missing.")
        name = name_by_key.setdefault(name.rstrip("."), name)
        for alias in filter(None, forms):
            if name_by_alias.setdefault(alias, name) != name:
                raise InputError(
                    f"{location}: {alias!r} is listed under both {name_by_alias[alias]!r} and {name!r}. Each row "
                    "must have a name followed by its aliases, unless a header such as alias,name sets the order."
                )
    return name_by_alias


def _read_alias_rows(path: Path) -> list[tuple[str, list[str]]]:
    """Return (file location, [name, *aliases]) for each non-empty row."""
    table = read_table(path, lambda row: sum(bool(cell.strip()) for cell in row) > 1, "a name and an alias")
    keys = [normalize_header(cell) for cell in table.rows[table.header_index]]
    alias_columns = [column for column, key in enumerate(keys) if key.startswith(_ALIAS_HEADERS)]
    if alias_columns:
        first_row = table.header_index + 1
        default_column = 1 if alias_columns == [0] else 0
        name_column = next((i for i, key in enumerate(keys) if key in _NAME_HEADERS), default_column)
        # Columns with other headers hold the name or comments. Those without a header hold more aliases.
        skipped_columns = {column for column, key in enumerate(keys) if key and column not in alias_columns}
    else:  # no header
        first_row, name_column, skipped_columns = table.header_index, 0, {0}
    rows = []
    for row_index in range(first_row, len(table.rows)):
        cells = table.rows[row_index] + [""] * len(keys)
        if any(map(str.isalnum, "".join(cells))):
            text = ",".join(cell for column, cell in enumerate(cells) if column not in skipped_columns)
            rows.append((table.format_location(row_index), [cells[name_column], *re.split(r"[,;|\n]", text)]))
    if not rows:
        raise InputError(f"{path} has a header but no aliases.")
    return rows


def apply_aliases(index: EventIndex, name_by_alias: Mapping[str, str]) -> EventIndex:
    """Return `index` with each alias's fillers mapped to its canonical name. The longest matching alias wins."""
    if not name_by_alias:
        return index
    names = list(dict.fromkeys(name_by_alias.values()))
    lemma_ids = np.array(index.filler_lemma_ids)
    missing_aliases = []
    for alias in sorted(name_by_alias, key=lambda alias: len(alias.split())):
        name_id = len(index.lemmas) + names.index(name_by_alias[alias])
        filler_mask = match_word(index, alias, "noun").fillers
        lemma_ids[filler_mask] = name_id
        if alias != name_by_alias[alias] and not filler_mask.any():
            missing_aliases.append(alias)
    if missing_aliases:
        _log.warning(f"These aliases match nothing in the corpus: {format_examples(missing_aliases)}.")
    name_rows = pl.DataFrame({"kind": "noun", "lemma": names, "count": 0}, schema=index.lemmas.schema)
    overlay = AliasOverlay(pl.concat([index.lemmas, name_rows]), lemma_ids, dict(name_by_alias))
    return replace(index, aliases=overlay)
