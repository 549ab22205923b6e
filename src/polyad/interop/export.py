"""Export of word or phrase vectors, and of word tensors, to other tools' formats."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats, unit_rows
from polyad.errors import InputError, OutputError, PolyadError, SettingsError, UnsupportedError
from polyad.grammar.structure import Node
from polyad.interop.cp_files import CATEGORY_BY_POS, write_cp
from polyad.interop.vector_formats import WRITERS, get_dissect_paths
from polyad.models.batches import MAX_ENCODED_BYTES
from polyad.models.model import Model, as_model
from polyad.models.serialization import MODEL_FORMAT
from polyad.reading.inputs.dispatch import PhraseLike
from polyad.utils.atomic_io import check_file_target
from polyad.utils.paths import as_path
from polyad.utils.table_reader import read_text

FORMATS = [*WRITERS, "tensorly"]
_BYTES_PER_FLOAT = 4


class ExportResult(NamedTuple):
    paths: list[Path]
    size: int  # number of words or phrases
    left_out: list[str]  # the excluded words, with the reason


class _LabeledVectors(NamedTuple):
    labels: list[str]
    vectors: Floats  # (labels, dimension), with unit norm
    exclusions: list[str]


def export(
    model: Model | str | os.PathLike[str] | None,
    to: str,
    path: str | os.PathLike[str],
    *,
    phrases: Iterable[PhraseLike] | str | os.PathLike[str] | None = None,
    kind: str | None = None,
) -> ExportResult:
    """Write vectors or tensors in another tool's format. By default, export every word.

    Args:
        model: a Model or its directory; the bundled model if None.
        to: "word2vec", "word2vec-binary", "dissect", "numpy" or "tensorly".
        path: the output file.
        phrases: a list, or a file with one phrase per line. For "tensorly", single words of one part of speech.
        kind: export only this part of speech, such as "noun". For "tensorly", the default is "verb".

    Returns:
        The `paths` written, their `size` in words or phrases, and what was `left_out` and why.

    Raises:
        SettingsError: if `to` or `kind` is unknown.
        InputError: if one of `phrases` has no vector, or two would get the same label.
        UnsupportedError: if the model has no such vectors or tensors.
        OutputError: if `path` cannot be written, or is an input or part of a model.

    Example:
        export(None, "word2vec", "nouns.txt", kind="noun")
    """
    output_path = as_path(path)
    model = as_model(model)
    if to not in FORMATS:
        raise SettingsError(f"The format must be one of {', '.join(FORMATS)}, got {to!r}.")
    if kind is not None and kind not in model.lexicon.words:
        raise SettingsError(
            f"For this model, kind must be one of {', '.join(model.lexicon.words)}, got {kind!r}."
        )
    if output_path.is_dir() or MODEL_FORMAT.has_manifest(output_path.parent):
        raise OutputError(f"{output_path} is a directory, or is in a model directory. Choose another path.")
    input_paths = [as_path(phrases)] if isinstance(phrases, str | os.PathLike) else []
    for file_path in get_dissect_paths(output_path) if to == "dissect" else [output_path]:
        check_file_target(file_path, *input_paths)
    locations = None if phrases is None else _read_phrases(phrases)
    if to == "tensorly":
        pos = kind or "verb"
        lemmas = _lookup_tensor_lemmas(model, locations, pos)
        return ExportResult(write_cp(model, lemmas, pos, output_path), len(lemmas), [])
    if locations is not None and kind is not None:
        raise SettingsError("Set either kind or phrases, not both.")
    encoded = _encode_words(model, kind) if locations is None else _encode_phrases(model, locations)
    labels = encoded.labels if to == "numpy" else _replace_spaces(encoded.labels)
    return ExportResult(WRITERS[to](labels, encoded.vectors, output_path), len(labels), encoded.exclusions)


def _read_phrases(phrases: Iterable[PhraseLike] | str | os.PathLike[str]) -> dict[PhraseLike, str]:
    """Map each distinct phrase to the location of its first occurrence, for error messages."""
    locations: dict[PhraseLike, str] = {}
    if isinstance(phrases, str | os.PathLike):
        for line_number, line in enumerate(read_text(as_path(phrases)).splitlines(), 1):
            if line.strip():
                locations.setdefault(" ".join(line.split()), f"{phrases}, line {line_number}")
    else:
        for position, phrase in enumerate(phrases, 1):
            locations.setdefault(phrase, f"Phrase {position}")
    if not locations:
        raise InputError("The list of phrases is empty. Give one phrase per line.")
    return locations


def _encode_phrases(model: Model, locations: Mapping[PhraseLike, str]) -> _LabeledVectors:
    encoded = model.encodings(list(locations))
    if errors := encoded.problems:
        row = min(errors)
        others = f", and {len(errors) - 1:,} more that have no vector" if len(errors) > 1 else ""
        raise InputError(f"{list(locations.values())[row]}: {errors[row]} Correct or remove it{others}.")
    return _LabeledVectors(list(map(str, locations)), encoded.values, [])


def _encode_words(model: Model, selected_pos: str | None) -> _LabeledVectors:
    """Encode the words of `selected_pos`. If None, encode all in the noun space, with labels such as "run/verb"."""
    composition, lemmas = model.composition, model.lexicon.words
    space = composition.space(Node(selected_pos or "noun", 0))
    labels, blocks, exclusions = [], [], []
    for pos in [selected_pos] if selected_pos else lemmas:
        template, word_count = Node(pos, 0), len(lemmas[pos])
        try:
            if composition.space(template) != space:
                raise UnsupportedError(f"They are not in the noun space; export them with --kind {pos}.")
        except UnsupportedError as error:
            exclusions.append(f"{word_count:,} {pos}s. {error}")
            continue
        if _BYTES_PER_FLOAT * word_count * space.width > MAX_ENCODED_BYTES:
            raise UnsupportedError(
                f"The {pos}s exceed {MAX_ENCODED_BYTES >> 30} GB. Select some with --phrases."
            )
        word_ids = np.arange(word_count)[:, None]
        batches = (composition.compose(template, word_ids[rows]) for rows in space.split_batches(word_count))
        vectors = np.concatenate([unit_rows(batch) for batch in batches])
        nonzero_ids = np.flatnonzero(vectors.any(axis=1))
        if len(nonzero_ids) < word_count:
            exclusions.append(f"{word_count - len(nonzero_ids):,} {pos}s whose vectors are zero.")
        suffix = "" if selected_pos or pos == "noun" else f"/{pos}"
        labels += [lemmas[pos][word_id] + suffix for word_id in nonzero_ids]
        blocks.append(vectors[nonzero_ids])
    return _LabeledVectors(labels, np.concatenate(blocks), exclusions)


def _lookup_tensor_lemmas(model: Model, locations: Mapping[PhraseLike, str] | None, pos: str) -> list[str]:
    """Return the distinct lemmas of the words that key `locations`."""
    if pos not in CATEGORY_BY_POS:
        raise SettingsError(f"For CP tensors, kind must be one of {', '.join(CATEGORY_BY_POS)}, got {pos!r}.")
    if locations is None:
        raise SettingsError("One tensor can take megabytes, so list the words in a file: --phrases FILE.")
    lemmas = []
    for word, location in locations.items():
        try:
            lemmas.append(model.lexicon.words[pos][model.lexicon.get_word_id(str(word), pos)])
        except PolyadError as error:
            raise InputError(f"{location}: {error} Correct or remove it, or set --kind.") from error
    return list(dict.fromkeys(lemmas))


def _replace_spaces(labels: Sequence[str]) -> list[str]:
    """Join the words of each label with "_", because word2vec and DISSECT end a label at the first space."""
    originals: dict[str, str] = {}
    for label in labels:
        if (key := "_".join(label.split())) in originals:
            raise InputError(f"{label!r} and {originals[key]!r} both get the label {key}. Export to numpy.")
        originals[key] = label
    return list(originals)
