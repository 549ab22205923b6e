"""A faster implementation of spaCy's convolutional token encoder, equal up to rounding.

Each layer adds layer_norm(maxout([previous, current, next vector] W + b)) to a token's vector. Each unique word is
embedded once, and the operations between two matrix products are fused into one compiled loop.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from spacy.tokens import Doc

from polyad.arrays import Floats
from polyad.corpus.fast_spacy.columns import build_doc, factorize_columns, read_columns
from polyad.utils.jit import compile_kernel

_LAYER_NAME = "residual(expand_window>>maxout>>layernorm>>dropout)"
# Tokens that agree in these attributes agree in all of _WORD_FEATURES, and so have one embedding.
_WORD_KEY = ["ORTH", "NORM", "SPACY"]
_WORD_FEATURES = {*_WORD_KEY, "LOWER", "PREFIX", "SUFFIX", "SHAPE", "IS_SPACE"}
_BATCH_TOKENS = 700  # so that a layer's input and output stay in the processor's cache


class _Layer(NamedTuple):
    """Weights of one layer. A maxout takes the maximum of several linear functions, called pieces."""

    matrix: Floats  # (3 * width, pieces * width)
    bias: Floats  # (pieces, width)
    scale: Floats  # (width,) of the layer normalisation
    shift: Floats  # (width,)


def is_standard(component: Any) -> bool:
    """Return whether `component` is the encoder of spaCy's sm, md and lg pipelines."""
    model = getattr(component, "model", None)
    if model is None or not (model.has_ref("embed") and model.has_ref("encode")):
        return False
    features = _find_nodes(model.get_ref("embed"), "extract_features")
    encoder = model.get_ref("encode")
    layers = encoder.layers[0].layers if encoder.layers else []
    return (
        len(features) == 1
        and set(features[0].attrs["columns"]) <= _WORD_FEATURES
        and {layer.name for layer in layers} == {_LAYER_NAME}
        and encoder.attrs.get("pad") == len(layers)
        and all(window.attrs["window_size"] == 1 for window in _find_nodes(encoder, "expand_window"))
    )


def encode(component: Any, docs: list[Doc]) -> None:
    """Set the `tensor` of each of `docs`, which the tagger and the parser read."""
    embedded = _embed(component.model.get_ref("embed"), docs)
    layers = [_extract_weights(layer) for layer in component.model.get_ref("encode").layers[0].layers]

    # As in spaCy, zero rows before each document keep the previous one out of its windows.
    padding = len(layers)
    lengths = np.array([len(doc) for doc in docs])
    ends = np.cumsum(lengths + padding).tolist()
    pad_counts = np.repeat(np.arange(1, len(docs) + 1), lengths)
    vectors = np.zeros((ends[-1] + padding, embedded.shape[1]), np.float32)
    vectors[np.arange(len(embedded)) + padding * pad_counts] = embedded

    start = 0
    for end in ends:
        if end - start >= _BATCH_TOKENS or end == ends[-1]:
            vectors[start:end] = _convolve(vectors[start : end + padding], layers)[:-padding]
            start = end
    for doc, end in zip(docs, ends, strict=True):
        doc.tensor = vectors[end - len(doc) : end]


def _embed(embedding: Any, docs: list[Doc]) -> Floats:
    """Return (tokens, width) vectors, calling spaCy's `embedding` layer once per unique word."""
    columns = read_columns(docs, _WORD_KEY)
    first_rows, word_ids = factorize_columns(list(columns.values()))
    words = build_doc(docs[0].vocab, {name: column[first_rows] for name, column in columns.items()})
    vectors: Floats = embedding.predict([words])[0]
    return vectors[word_ids]


def _convolve(vectors: Floats, layers: list[_Layer]) -> Floats:
    """Apply all `layers` to the (rows, width) `vectors`."""
    width = vectors.shape[1]
    padded = np.pad(vectors, ((1, 1), (0, 0)))
    result = padded[1:-1]
    # (rows, 3 * width): each row with its neighbors. This is a view, so it tracks `result`.
    windows = sliding_window_view(padded.reshape(-1), 3 * width)[::width]
    for layer in layers:
        _add_layer(result, windows.copy() @ layer.matrix, layer.bias, layer.scale, layer.shift)
    return result


def _find_nodes(model: Any, name: str) -> list[Any]:
    return [node for node in model.walk() if node.name == name]


def _extract_weights(layer: Any) -> _Layer:
    """Convert spaCy's (width, pieces, inputs) weights so that each piece is contiguous and the max vectorizes."""
    [maxout] = _find_nodes(layer, "maxout")
    [norm] = _find_nodes(layer, "layernorm")
    matrix = maxout.get_param("W").transpose(2, 1, 0)
    bias = maxout.get_param("b").T.copy()
    return _Layer(matrix.reshape(len(matrix), -1).copy(), bias, norm.get_param("G"), norm.get_param("b"))


@compile_kernel
def _add_layer(vectors: Floats, products: Floats, bias: Floats, scale: Floats, shift: Floats) -> None:
    """Compute vectors += layer_norm(max over pieces of (products + bias)). Overwrites `products`."""
    piece_count, width = bias.shape
    for row in range(len(vectors)):
        maxima, vector = products[row, :width], vectors[row]
        for k in range(width):
            maxima[k] += bias[0, k]
        for piece in range(1, piece_count):
            piece_values = products[row, piece * width : (piece + 1) * width]
            for k in range(width):
                value = piece_values[k] + bias[piece, k]
                maxima[k] = value if value > maxima[k] else maxima[k]
        mean = variance = np.float32(0)
        for k in range(width):
            mean += maxima[k]
        mean /= np.float32(width)
        for k in range(width):
            variance += (maxima[k] - mean) * (maxima[k] - mean)
        factor = np.float32(1 / np.sqrt(variance / width + 1e-8))
        for k in range(width):
            vector[k] += (maxima[k] - mean) * factor * scale[k] + shift[k]
