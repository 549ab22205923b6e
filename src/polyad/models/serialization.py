"""The model directory: JSON and safetensors, validated on load. It contains no executable code."""

import json
import logging
import os
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any, get_args

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from polyad.arrays import Array
from polyad.errors import ModelError
from polyad.grammar.lexicon import FRAMES, TAGS, Lexicon
from polyad.grammar.structure import PARTS_OF_SPEECH
from polyad.models import registry
from polyad.models.composition import Composition
from polyad.utils.atomic_io import DirectoryFormat

MODEL_FORMAT = DirectoryFormat("model", "model.json", 2, ModelError)
BUNDLED_MODEL_DIRECTORY = Path(__file__).parents[1] / "english"
# What JSON, safetensors and the validation below raise on a corrupt file.
_READ_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, SafetensorError)
_BLOCK_BYTES = 64
_NO_CHECKSUM_MESSAGE = (
    "%s is from Polyad 0.1 and has no checksums, so damage to it may go unnoticed. "
    "If it is intact, add them with polyad.load(path).save(path)."
)
_SECTOR_BYTES = 512


def get_arrays(composition: Composition) -> dict[str, Array]:
    """Return the array fields of `composition` that are not None, by stored key."""
    fields = registry.get_stored_fields(type(composition))
    values = {key: getattr(composition, field.name) for key, field in fields.items()}
    arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
    return {key: np.ascontiguousarray(array) for key, array in arrays.items()}


def write_model(
    directory: str | os.PathLike[str], lexicon: Lexicon, composition: Composition, metadata: dict[str, Any]
) -> None:
    """Write the fields declared with `axes` to the weights file, and the others to the manifest as options."""
    name = registry.get_composition_name(type(composition))
    fields = registry.get_stored_fields(type(composition)).items()
    options = {key: getattr(composition, field.name) for key, field in fields if "axes" not in field.metadata}
    tables = {"entries": lexicon.entries, "names": lexicon.names}
    tables |= {f"counts.{pos}": counts for pos, counts in lexicon.counts.items()}
    tables |= {f"frames.{pos}": counts for pos, counts in lexicon.frames.items()}
    with MODEL_FORMAT.create(Path(directory)) as (staging_directory, manifest):
        manifest.update(composition=name, options=options, about=metadata)
        strings = {"words": lexicon.words, "forms": lexicon.forms, "shadowed": lexicon.shadowed}
        json_path = staging_directory / "lexicon.json"
        json_path.write_text(json.dumps(strings, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
        for stem, arrays in (("lexicon", tables), ("weights", get_arrays(composition))):
            path = staging_directory / f"{stem}.safetensors"
            try:
                save_file({key: np.ascontiguousarray(array) for key, array in arrays.items()}, path)
            except SafetensorError as error:
                raise OSError(str(error)) from error
            path.chmod(json_path.stat().st_mode)  # safetensors ignores the umask


def read_model(directory: Path) -> tuple[Lexicon, Composition, dict[str, Any]]:
    """Return the lexicon, the composition and the metadata. Raises ModelError."""
    manifest = MODEL_FORMAT.open(directory)
    path = directory / "lexicon.json"  # the file that an error message names
    try:
        strings = json.loads(path.read_bytes())
        path = directory / "lexicon.safetensors"
        lexicon = _build_lexicon(strings, load_file(path))
        path = directory / MODEL_FORMAT.manifest
        name, options = registry.upgrade_manifest(manifest["composition"], manifest["options"])
        composition_class, metadata = registry.get_composition_class(name), dict(manifest["about"])
        path = directory / "weights.safetensors"
        arrays = load_file(path, backend="pread")  # a memory-mapped file would count twice in memory
        omitted = _validate_arrays(composition_class, arrays, lexicon)
        if "checksums" not in manifest:
            _check_zeroed_blocks(arrays)
            logging.getLogger("polyad").warning(_NO_CHECKSUM_MESSAGE, directory)
        values = options | dict.fromkeys(omitted) | arrays
        return lexicon, registry.build_composition(composition_class, values), metadata
    except _READ_ERRORS as error:
        raise ModelError(f"{path} is damaged ({error}). Copy or train the model again.") from error


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _build_lexicon(strings: dict[str, Any], tables: dict[str, Array]) -> Lexicon:
    words, forms, entries, names = strings["words"], strings["forms"], tables["entries"], tables["names"]
    counts = {pos: tables[f"counts.{pos}"] for pos in words}
    frames = {pos: tables[f"frames.{pos}"] for pos in words if pos in FRAMES}
    _require(words.keys() <= set(PARTS_OF_SPEECH), "unknown part of speech")
    _require({*map(type, chain(forms, *words.values()))} <= {str}, "a word is not a string")
    _require(all(counts[pos].shape == (len(words[pos]),) for pos in words), "wrong shape of counts")
    _require(all(frames[p].shape == (len(words[p]), len(FRAMES[p])) for p in frames), "wrong shape of frames")
    _require(names.shape == counts["noun"].shape and names.dtype == bool, "wrong shape or dtype of names")
    _require(entries.ndim == 2 and entries.dtype.kind == "i" and entries.min() >= 0, "malformed entries")
    form_ids, tags, word_ids, _ = entries.T
    limits = np.array([len(words.get(pos, ())) if pos else 1 for pos in TAGS.values()])
    _require(form_ids.max() < len(forms) and (word_ids < limits[tags]).all(), "an entry is out of range")
    return Lexicon(words, counts, frames, names, forms, entries, shadowed=tuple(strings.get("shadowed", ())))


def _validate_arrays(
    composition_class: type[Composition], arrays: dict[str, Array], lexicon: Lexicon
) -> list[str]:
    """Check that each array is finite and has its declared axes. Return the keys of omitted optional arrays."""
    sizes: dict[str | int, int] = {pos: len(lexicon.words.get(pos, ())) for pos in PARTS_OF_SPEECH}
    omitted = []
    for key, field in registry.get_stored_fields(composition_class).items():
        if (axes := field.metadata.get("axes")) is None:
            continue
        if key not in arrays and (field.default is None or NoneType in get_args(field.type)):
            omitted.append(key)
            continue
        _require(arrays[key].ndim == len(axes), f"{key} has {arrays[key].ndim} axes, not {len(axes)}")
        for axis, size in zip(axes, arrays[key].shape, strict=True):
            expected = axis if isinstance(axis, int) else sizes.setdefault(axis, size)
            _require(size == expected, f"{key} has {size} along its {axis} axis, not {expected}")
        _require(is_all_finite(arrays[key]), f"{key} contains NaN or infinity")
    return omitted


def _check_zeroed_blocks(arrays: dict[str, Array]) -> None:
    """Detect a failed copy or disk in a model without checksums (Polyad 0.1) by its long runs of zeros."""
    # These two have a row of zeros for each construction that the corpus lacks.
    learned = [array for key, array in arrays.items() if key not in ("samples", "priors")]
    zeroed_bytes = sum(map(_measure_longest_zero_run, learned))
    _require(zeroed_bytes <= sum(array.nbytes for array in learned) / 3, "over a third of it is zeros")
    for row in arrays.get("samples", ()):
        _require(not row.any() or _measure_longest_zero_run(row) < _SECTOR_BYTES, "zeros in samples")


def _measure_longest_zero_run(array: Array) -> int:
    """Return its length in bytes, counting only complete blocks."""
    data = array.reshape(-1).view(np.uint8)
    blocks = data[: len(data) - len(data) % _BLOCK_BYTES].reshape(-1, _BLOCK_BYTES).view(np.uint64)
    nonzero_blocks = np.flatnonzero(np.concatenate([[True], blocks.any(axis=1), [True]]))
    return _BLOCK_BYTES * (int(np.diff(nonzero_blocks).max()) - 1)


def is_all_finite(array: Array) -> bool:
    """Test the minimum and maximum, which avoids the large mask that `np.isfinite` would allocate."""
    return array.dtype.kind != "f" or not array.size or bool(np.isfinite([array.min(), array.max()]).all())
