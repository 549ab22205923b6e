"""Writer for word tensors in TensorLy's CP form, (weights, factors), as a NumPy archive."""

from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from polyad.errors import UnsupportedError
from polyad.models.model import Model
from polyad.tensors import Tensor
from polyad.utils.atomic_io import write_atomically

CATEGORY_BY_POS = {"noun": "N", "adjective": "N/N", "verb": r"(S\NP)/NP"}


def write_cp(model: Model, lemmas: Iterable[str], pos: str, path: Path) -> list[Path]:
    """Write the arrays "LEMMA/POS/weights", "LEMMA/POS/factor0", "LEMMA/POS/factor1", ... for each of `lemmas`."""
    with write_atomically(path) as staged, ZipFile(staged, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for lemma in lemmas:
            tensor = model.tensor(lemma, CATEGORY_BY_POS[pos])
            if not isinstance(tensor, Tensor):
                raise UnsupportedError(
                    f"The {pos} {lemma!r} is a product of tensors, with no single CP form."
                )
            factors = tensor.factored().arrays
            _, rank = factors[0].shape
            arrays = {"weights": np.ones(rank, factors[0].dtype)}
            arrays |= {f"factor{axis}": factor for axis, factor in enumerate(factors)}
            for name, array in arrays.items():
                # Streamed, because np.savez needs every tensor in memory at once.
                with archive.open(f"{lemma}/{pos}/{name}.npy", "w", force_zip64=True) as file:
                    np.save(file, array)
    return [path]
