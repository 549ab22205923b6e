"""The cache of training stages.

A *stage* is a function whose result depends only on its arguments. `run_cached` stores it on disk, keyed on a hash
of the arguments and of the stage's code.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast
from zipfile import BadZipFile

import numpy as np
import polars as pl
from pydantic import BaseModel
from scipy import sparse

from polyad.corpus.store import Corpus, serialize_parquet
from polyad.errors import InputError
from polyad.training.embeddings.checkpoints import Checkpoint
from polyad.training.vocabulary import EncodedCorpus
from polyad.utils.atomic_io import DirectoryFormat
from polyad.utils.cache_directory import get_cache_directory
from polyad.utils.file_lock import lock_for_writing
from polyad.utils.parallel import Workers
from polyad.version import compute_code_digest

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_STAGE_FORMAT = DirectoryFormat("stage", "stage.json", 1, InputError)


def run_cached(
    stage: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call `stage`, or load its cached result: an array, a sparse matrix, a data frame, or a plain tuple of those.

    Inputs and code are hashed by content, so a change reruns exactly the stages that depend on it.
    """
    directory = _get_stage_directory(stage, args, sorted(kwargs.items()))
    try:
        manifest = _STAGE_FORMAT.open(directory)
        parts = tuple(_read_value(directory / name) for name in manifest["files"])
        return cast(Result, parts if manifest["tuple"] else parts[0])
    except (InputError, OSError, EOFError, ValueError, BadZipFile, pl.exceptions.PolarsError):
        pass  # missing or corrupt
    result = stage(*args, **kwargs)
    with lock_for_writing(directory):
        shutil.rmtree(directory, ignore_errors=True)
        with _STAGE_FORMAT.create(directory) as (staging_directory, manifest):
            manifest["tuple"] = isinstance(result, tuple)
            parts = result if isinstance(result, tuple) else (result,)
            for index, part in enumerate(parts):
                _write_value(part, staging_directory / f"{index:02}")
    return result


def get_checkpoint(stage: Callable[..., object], *args: object) -> Checkpoint:
    """Return the checkpoint in which a long `stage` saves its progress. `args` must be all its arguments."""
    return Checkpoint(_get_stage_directory(stage, args).with_suffix(".unfinished"))


def _get_stage_directory(stage: Callable[..., object], *arguments: object) -> Path:
    digest = hashlib.sha256()
    for part in _iter_bytes((compute_code_digest(stage.__module__), *arguments)):
        digest.update(part)
    return get_cache_directory("stages") / f"{stage.__name__}-{digest.hexdigest()[:24]}"


def _iter_bytes(value: object) -> Iterator[Any]:
    """Yield the bytes to hash for one argument of a stage."""
    yield type(value).__name__.encode()
    match value:
        case Workers():
            pass  # they never change a result
        case Corpus():
            yield value.fingerprint.encode()
        case EncodedCorpus():
            yield from _iter_bytes((value.corpus, value.words))
        case pl.DataFrame():
            yield value.write_csv().encode()
        case np.ndarray():
            yield repr((value.dtype, value.shape)).encode()
            yield np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        case sparse.csr_array():  # fix the index dtypes, which SciPy chooses itself
            indptr, indices = value.indptr.astype(np.int64), value.indices.astype(np.int32)
            yield from _iter_bytes((value.shape, indptr, indices, value.data))
        case tuple() | list():
            yield str(len(value)).encode()
            for item in value:
                yield from _iter_bytes(item)
        case BaseModel() | str() | int() | float() | None:
            yield repr(value).encode()
        case _:
            raise TypeError(f"Cannot hash a stage argument of type {type(value).__name__}.")


def _write_value(value: Any, path: Path) -> None:
    if isinstance(value, pl.DataFrame):
        path.with_suffix(".parquet").write_bytes(serialize_parquet(value))
    elif sparse.issparse(value):
        sparse.save_npz(path.with_suffix(".npz"), value, compressed=False)
    else:
        np.save(path.with_suffix(".npy"), value, allow_pickle=False)


def _read_value(path: Path) -> Any:
    if path.suffix == ".parquet":
        return pl.read_parquet(path, glob=False)
    return sparse.load_npz(path) if path.suffix == ".npz" else np.load(path, allow_pickle=False)
