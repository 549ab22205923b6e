"""The parser's network, run with NumPy: embeddings, three bidirectional LSTM layers, and scores for arcs and labels.

`polyad.training.reader.network` is the same network in PyTorch.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from polyad.arrays import Array, Floats, Ints
from polyad.errors import ModelError
from polyad.reading.parser.features import WordTable
from polyad.reading.parser.labels import LABELS, TAGS

WEIGHTS_PATH = Path(__file__).with_name("weights.safetensors")
LAYER_COUNT = 3
# Phrases of up to this many tokens exit after the first layer if their confidence is high enough.
MAX_EARLY_EXIT_TOKENS = 6
# Arcs that are longer than this share one bias.
MAX_ARC_DISTANCE = 16


class Packing:
    """Sentences, longest first, with their tokens in time-major order: all first tokens, and so on."""

    def __init__(self, lengths: Ints) -> None:
        self.is_token = np.arange(lengths[0]) < lengths[:, None]  # (sentences, longest)
        self.position, self.sentence = np.nonzero(self.is_token.T)
        self.step_starts = np.append(0, np.cumsum(self.is_token.sum(axis=0)))
        # Each token's index when its sentence is reversed.
        self.reversed_indexes = self.get_index(self.sentence, lengths[self.sentence] - 1 - self.position)

    def get_index(self, sentence: Ints, position: Ints) -> Ints:
        indexes: Ints = self.step_starts[position] + sentence
        return indexes

    def pad(self, values: Array) -> Array:
        """Map (tokens, ...) `values` to (sentences, longest, ...), with zeros after each sentence."""
        result = np.zeros((*self.is_token.shape, *values.shape[1:]), values.dtype)
        result[self.sentence, self.position] = values
        return result


class LstmLayer(Protocol):
    """A `Layer`, or its compiled form."""

    def run(self, inputs: Floats, packing: Packing) -> Floats: ...


class Layer(NamedTuple):
    """Axes: 2 directions; 4 gates (input, forget, output, candidate); then inputs and units.

    The first three gates' weights are halved, since sigmoid(x) = (1 + tanh(x / 2)) / 2.
    """

    from_input: Floats  # (2, 4, inputs, units)
    from_state: Floats  # (2, 4, units, units)
    bias: Floats  # (2, 4, 1, units)

    def run(self, inputs: Floats, packing: Packing) -> Floats:
        """Map (tokens, inputs) to (tokens, 2 units): c = f c' + i g and h = o tanh(c), in both directions."""
        gates = np.stack([inputs, inputs[packing.reversed_indexes]])[:, None] @ self.from_input
        units = gates.shape[-1]
        states = np.empty((2, len(inputs), units), np.float32)
        cells = np.zeros((2, len(packing.is_token), units), np.float32)
        starts = packing.step_starts.tolist()
        for step in range(len(starts) - 1):
            start, stop = starts[step : step + 2]
            step_gates, cells = gates[:, :, start:stop] + self.bias, cells[:, : stop - start]
            if step:
                previous = starts[step - 1]
                step_gates += states[:, None, previous : previous + stop - start] @ self.from_state
            np.tanh(step_gates, out=step_gates)
            step_gates[:, :3] *= 0.5
            step_gates[:, :3] += 0.5
            input_gate, forget_gate, output_gate, candidate = step_gates.swapaxes(0, 1)
            cells *= forget_gate
            cells += input_gate * candidate
            np.multiply(output_gate, np.tanh(cells), out=states[:, start:stop])
        forwards, backwards = states
        return np.concatenate([forwards, backwards[packing.reversed_indexes]], axis=1)


class Logits(NamedTuple):
    """Unnormalized log probabilities, and the two halves of the labeler's hidden layer."""

    tags: Floats  # (tokens, tags)
    roles: Floats  # (tokens, labels): each token's label, whatever its head
    arcs: Floats  # (sentences, dependent, head); a root is its own head
    as_dependent: Floats  # (tokens, dimension)
    as_head: Floats


class Scorer(NamedTuple):
    """The output layers. Field names, like those of `Layer`, are keys in the weights file."""

    weights: Floats  # (2 units, tags + labels + 4 dimension)
    bias: Floats
    distances: Floats  # (2 FAR + 1,)
    pair_weights: Floats  # (width, labels)
    calibration: Floats  # see `decoder.compute_confidence`

    def compute_logits(self, states: Floats, packing: Packing) -> Logits:
        """Compute all logits, where arcs[i, j] = query_i . key_j + distances[j - i]."""
        outputs = states @ self.weights
        outputs += self.bias
        tags, roles, rest = np.split(outputs, [len(TAGS), len(TAGS) + len(LABELS)], axis=1)
        queries, keys, as_dependent, as_head = np.split(rest, 4, axis=1)
        arcs = packing.pad(queries) @ packing.pad(keys).swapaxes(1, 2)
        positions = np.arange(arcs.shape[1])
        arcs += self.distances[
            (positions - positions[:, None]).clip(-MAX_ARC_DISTANCE, MAX_ARC_DISTANCE) + MAX_ARC_DISTANCE
        ]
        return Logits(tags, roles, arcs, as_dependent, as_head)

    def score_labels(self, logits: Logits, heads: Ints) -> Floats:
        """Return (tokens, labels) scores, given the index of each token's head in `heads`."""
        hidden = logits.as_head[heads]
        hidden += logits.as_dependent
        labels: Floats = np.maximum(hidden, 0, out=hidden) @ self.pair_weights + logits.roles
        return labels


@dataclass(frozen=True, eq=False)
class Network:
    words: WordTable
    embeddings: Ints  # (rows, dimension), in 8 bits
    scales: Floats  # (rows, 1)
    hints: Floats  # (hints, dimension)
    layers: Sequence[LstmLayer]
    early: Scorer  # after the first layer
    final: Scorer

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Network":
        def load_floats(prefix: str, fields: tuple[str, ...]) -> list[Floats]:
            return [arrays[f"{prefix}.{field}"].astype(np.float32) for field in fields]

        return cls(
            WordTable(arrays["words.hashes"], arrays["words.rows"], arrays["words.clusters"]),
            arrays["embeddings"],
            arrays["scales"],
            arrays["hints"],
            [Layer(*load_floats(f"layer{index}", Layer._fields)) for index in range(LAYER_COUNT)],
            Scorer(*load_floats("early", Scorer._fields)),
            Scorer(*load_floats("final", Scorer._fields)),
        )

    def embed(self, forms: list[str]) -> Floats:
        """Return the (forms, dimension) embeddings of `forms`."""
        vectors = np.zeros((len(forms), self.embeddings.shape[1]), np.float32)
        for rows in self.words.extract_features(forms).T:
            vectors += self.embeddings[rows] * self.scales[rows]
        return vectors

    def compute_states(self, inputs: Floats, packing: Packing, depth: int) -> Floats:
        """Run `depth` layers: (tokens, dimension) -> (tokens, 2 units). Layers after the first are residual."""
        states = self.layers[0].run(inputs, packing)
        for layer in self.layers[1:depth]:
            states += layer.run(states, packing)
        return states


@cache
def load_bundled_network() -> Network:
    try:
        return Network.from_arrays(load_file(WEIGHTS_PATH))
    except (OSError, SafetensorError, KeyError) as error:
        raise ModelError(
            f"The parser's weights at {WEIGHTS_PATH} are missing or damaged. Reinstall Polyad."
        ) from error
