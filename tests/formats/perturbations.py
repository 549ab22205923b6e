"""Copies of a fixture with one stored array, option or column changed, and a manifest that matches."""

import json
import shutil
import zlib

import numpy as np
import polars as pl
from formats.queries import FORMATS_DIRECTORY
from safetensors.numpy import load_file, save_file

WEIGHT_FACTOR = 1.25


def copy_fixture(fixture_name, output_directory):
    shutil.copytree(FORMATS_DIRECTORY / fixture_name, output_directory, dirs_exist_ok=True)
    return output_directory


def read_manifest(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write_manifest(path, manifest):
    """Write `manifest` to `path` with the current size and checksum of each file."""
    contents = {name: (path.parent / name).read_bytes() for name in manifest["files"]}
    manifest["files"] = {name: len(content) for name, content in contents.items()}
    if "checksums" in manifest:
        manifest["checksums"] = {name: zlib.crc32(content) for name, content in contents.items()}
    path.write_text(json.dumps(manifest), encoding="utf-8")


def list_model_parameters(fixture_name):
    """Return names such as "weights/nouns", "lexicon/entries", "options/operation" and "options/mix/verb"."""
    directory = FORMATS_DIRECTORY / fixture_name
    names = [
        f"{stem}/{key}"
        for stem in ("weights", "lexicon")
        for key in sorted(load_file(directory / f"{stem}.safetensors"))
    ]
    for key, value in read_manifest(directory / "model.json")["options"].items():
        names += (
            [f"options/{key}/{name}" for name in value] if isinstance(value, dict) else [f"options/{key}"]
        )
    return names


def perturb_array(name, array):
    """Return a different array that is still valid for the stored array `name`."""
    if array.dtype.kind == "f":
        factors = np.random.default_rng(0).uniform(0.75, 1.25, array.shape)
        return (array * factors if array.any() else factors).astype(array.dtype)
    result = array.copy()
    if name == "names":
        result[len(array) // 2 :] ^= True
    elif array.dtype == bool:
        result ^= True
    elif name.endswith("_ranks") and array.max() > 1:  # the sum of the ranks must match the parameter count
        indices = np.flatnonzero(array > 1)
        pair_count = len(indices) // 2
        result[indices[:pair_count]] += 1
        result[indices[-pair_count:]] -= 1
    elif name in ("starts", "sense_starts"):  # offsets keep their order and both ends
        result[1:-1] = array[2:]
    elif name == "entries":  # columns: form, tag, word, count
        for tag in np.unique(array[:, 1]):
            result[array[:, 1] == tag, 2] = np.roll(array[array[:, 1] == tag, 2], 1)
    elif name.startswith("counts."):
        result += 1 + array // 4
    elif name == "namings":
        result = (array + 1) % 4
    elif name == "opposites":  # the first column stays sorted
        result[:, 1] = np.roll(array[:, 1], 1)
    elif name == "sense_synonyms":
        result = np.roll(array, 1, axis=0)
    elif name.startswith("frames."):
        result = np.roll(array, -1, axis=1)
    else:
        result = np.roll(array, 1, axis=-1)
    return result


def perturb_option(name, value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, float):
        return value * WEIGHT_FACTOR if value else WEIGHT_FACTOR - 1
    if name == "stand_ins":
        return [word_id + 1 for word_id in value] or [0]
    assert name == "operation", f"no perturbation is defined for the option {name!r}"
    return "multiply" if value == "add" else "add"


def perturb_model(directory, parameter):
    """Change `parameter`, a name from `list_model_parameters`, in the model at `directory`."""
    manifest = read_manifest(directory / "model.json")
    section, *parents, name = parameter.split("/")
    if section == "options":
        options = manifest["options"][parents[0]] if parents else manifest["options"]
        options[name] = perturb_option(name, options[name])
    else:
        path = directory / f"{section}.safetensors"
        arrays = {key: array.copy() for key, array in load_file(path).items()}
        arrays[name] = np.ascontiguousarray(perturb_array(name, arrays[name]))
        save_file(arrays, path)
    write_manifest(directory / "model.json", manifest)


def list_store_columns(fixture_name):
    """Return names such as "events/subject"."""
    paths = sorted((FORMATS_DIRECTORY / fixture_name / "shard-00000").glob("*.parquet"))
    return [f"{path.stem}/{column}" for path in paths for column in pl.read_parquet_schema(path)]


def perturb_store(directory, column):
    """Change `column`, a name from `list_store_columns`, in the store at `directory`."""
    table_name, name = column.split("/")
    path = directory / "shard-00000" / f"{table_name}.parquet"
    table = pl.read_parquet(path.read_bytes())
    values = table[name]
    if values.dtype == pl.Boolean:
        values = ~values
    elif column == "tokens/head":  # attach each token to an ancestor, so that the trees stay valid
        heads = np.arange(len(values)) + values.to_numpy()
        values = pl.Series(name, heads[heads[heads[heads]]] - np.arange(len(values))).cast(values.dtype)
    elif (
        column == "sentences/length"
    ):  # join the first two sentences, so that each head stays in its sentence
        table = table.head(-1)
        values = values.slice(1).scatter(0, values[0] + values[1])
    elif values.dtype == pl.String and values.n_unique() == 1:
        values = values.fill_null("") + "0"
    else:
        values = values.gather(np.roll(np.arange(len(values)), 1))
    table.with_columns(values).write_parquet(path)
    manifest = read_manifest(directory / "corpus.json")
    # The fingerprint is the cache key of derived events and of the search index.
    manifest["fingerprint"] = f"{zlib.crc32((manifest['fingerprint'] + column).encode()):032x}"
    write_manifest(directory / "corpus.json", manifest)
