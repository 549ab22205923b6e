"""Writers for labeled vectors in the word2vec, DISSECT and NumPy formats.

Each writer takes `labels` and their (labels, dimension) `vectors`, and returns the paths that it wrote.
"""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np

from polyad.arrays import Floats, split_into_slices
from polyad.utils.atomic_io import write_atomically

_MAX_VALUES_PER_BATCH = 4_000_000


def write_word2vec(labels: list[str], vectors: Floats, path: Path) -> list[Path]:
    with write_atomically(path) as staging_path, staging_path.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        _write_rows(labels, vectors, " ", file)
    return [path]


def write_word2vec_binary(labels: list[str], vectors: Floats, path: Path) -> list[Path]:
    with write_atomically(path) as staging_path, staging_path.open("wb", buffering=1 << 20) as file:
        file.write(b"%d %d\n" % vectors.shape)
        for label, vector in zip(labels, vectors.astype("<f4", copy=False), strict=True):
            file.write(b"%s %s\n" % (label.encode(), vector.tobytes()))
    return [path]


def get_dissect_paths(path: Path) -> list[Path]:
    """Return the paths of the dense matrix, its row labels and its column labels."""
    return [path.with_name(path.name.removesuffix(".dm") + suffix) for suffix in (".dm", ".rows", ".cols")]


def write_dissect(labels: list[str], vectors: Floats, path: Path) -> list[Path]:
    paths = get_dissect_paths(path)
    with ExitStack() as stack:
        matrix_path, rows_path, columns_path = map(stack.enter_context, map(write_atomically, paths))
        with matrix_path.open("wb") as file:
            _write_rows(labels, vectors, "\t", file)
        rows_path.write_bytes("".join(f"{label}\n" for label in labels).encode())
        columns_path.write_bytes(b"".join(b"d%d\n" % index for index in range(vectors.shape[1])))
    return paths


def write_numpy(labels: list[str], vectors: Floats, path: Path) -> list[Path]:
    with write_atomically(path) as staging_path, staging_path.open("wb") as file:
        np.savez(file, labels=np.array(labels), vectors=vectors)
    return [path]


def _write_rows(labels: list[str], vectors: Floats, separator: str, file: BinaryIO) -> None:
    import polars as pl  # imported lazily, because the binary formats do not need it

    for rows in split_into_slices(len(labels), max(1, _MAX_VALUES_PER_BATCH // vectors.shape[1])):
        table = pl.from_numpy(vectors[rows], orient="row").insert_column(0, pl.Series("label", labels[rows]))
        table.write_csv(file, include_header=False, separator=separator, quote_style="never")


WRITERS: dict[str, Callable[[list[str], Floats, Path], list[Path]]] = {
    "word2vec": write_word2vec,
    "word2vec-binary": write_word2vec_binary,
    "dissect": write_dissect,
    "numpy": write_numpy,
}
