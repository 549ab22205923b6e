"""The parser's network in PyTorch, for training. `polyad.reading.parser.network` has inference and the equations."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, embedding, embedding_bag

from polyad.arrays import Array, Floats
from polyad.reading.parser.features import FEATURE_OFFSETS, FEATURE_SIZES
from polyad.reading.parser.labels import HINTS, LABELS, TAGS
from polyad.reading.parser.network import LAYER_COUNT, MAX_ARC_DISTANCE, MAX_EARLY_EXIT_TOKENS

EMBEDDING_DIM, HIDDEN_DIM = 64, 96
_DROPOUT = 0.08
_GATE_ORDER, _GATE_SCALES = [0, 1, 3, 2], torch.tensor([0.5, 0.5, 0.5, 1])[:, None, None]
_PUNCTUATION_WEIGHT = 0.2  # of its arcs in the loss: treebanks disagree on them, and no role depends on them
_CLUSTER = list(FEATURE_SIZES).index("cluster")  # among a token's features
_CLUSTER_ROWS = slice(
    int(FEATURE_OFFSETS[_CLUSTER]), int(FEATURE_OFFSETS[_CLUSTER]) + FEATURE_SIZES["cluster"]
)


class Batch(NamedTuple):
    """Sentences of equal length. The leading axes are (position, sentence)."""

    features: Tensor  # rows of the table of embeddings, along a third axis
    hints: Tensor
    is_noisy: Tensor  # (sentences,): whether the parse is from the corpus, and so by a weak parser
    tags: Tensor
    labels: Tensor
    heads: Tensor  # positions; a root's is its own


class Scorer(nn.Module):
    """Maps LSTM states to scores for each token's tag, head and label."""

    def __init__(self, dimension: int) -> None:
        super().__init__()
        self.sizes = [len(TAGS), len(LABELS), dimension, dimension, dimension, dimension]
        self.linear = nn.Linear(2 * HIDDEN_DIM, sum(self.sizes))
        self.pair = nn.Linear(dimension, len(LABELS), bias=False)
        self.distances = nn.Parameter(torch.zeros(2 * MAX_ARC_DISTANCE + 1))

    def compute_loss(self, states: Tensor, batch: Batch) -> Tensor:
        """Return the cross-entropies summed over tokens. `states` is (position, sentence, 2 * HIDDEN_DIM)."""
        tags, roles, queries, keys, as_dependent, as_head = self.linear(states).split(self.sizes, dim=2)
        positions = torch.arange(len(states))
        distances = (positions - positions[:, None]).clamp(-MAX_ARC_DISTANCE, MAX_ARC_DISTANCE)
        # (sentence, dependent, head): query . key, plus a bias for the distance.
        arcs = queries.transpose(0, 1) @ keys.permute(1, 2, 0) + self.distances[distances + MAX_ARC_DISTANCE]
        # A label is scored for the true head, and `roles` scores it from the token alone.
        head_states = as_head.gather(0, batch.heads[:, :, None].expand_as(as_head))
        labels = self.pair(torch.relu(as_dependent + head_states)) + roles

        def compute_losses(scores: Tensor, targets: Tensor) -> Tensor:
            return cross_entropy(scores.flatten(0, 1), targets.flatten(), reduction="none")

        weights = torch.where(batch.labels == LABELS.index("punct"), _PUNCTUATION_WEIGHT, 1.0)
        arc_loss = (compute_losses(arcs, batch.heads.T) * weights.T.flatten()).sum()
        label_losses = 0.7 * compute_losses(labels, batch.labels) + 0.5 * compute_losses(roles, batch.labels)
        return arc_loss + (label_losses + 0.6 * compute_losses(tags, batch.tags)).sum()

    def export_arrays(self) -> dict[str, Tensor]:
        return {
            "weights": self.linear.weight.T,
            "bias": self.linear.bias,
            "distances": self.distances,
            "pair_weights": self.pair.weight.T,
            "calibration": torch.tensor([-1.0, 0, 0, 0]),  # placeholder until calibration
        }


class TrainableNetwork(nn.Module):
    def __init__(self, centers: Floats) -> None:
        """Initialize the network. A cluster's embedding is a linear function of its center, plus a residual."""
        super().__init__()
        self.centers = torch.tensor(centers, dtype=torch.float32)
        self.center_projection = nn.Parameter(0.2 * torch.randn(centers.shape[1], EMBEDDING_DIM))
        self.embeddings = nn.Parameter(0.02 * torch.randn(sum(FEATURE_SIZES.values()), EMBEDDING_DIM))
        self.hints = nn.Parameter(0.3 * torch.randn(len(HINTS), EMBEDDING_DIM))
        # Added for the weak parser's sentences only, to absorb its systematic errors.
        self.noise = nn.Parameter(0.1 * torch.randn(EMBEDDING_DIM))
        input_dims = [EMBEDDING_DIM] + [2 * HIDDEN_DIM] * (LAYER_COUNT - 1)
        self.layers = nn.ModuleList(nn.LSTM(dim, HIDDEN_DIM, bidirectional=True) for dim in input_dims)
        self.early, self.final = Scorer(32), Scorer(64)

    def compute_loss(self, batch: Batch) -> Tensor:
        rows = batch.features.flatten(0, 1)
        clusters = self.centers[rows[:, _CLUSTER] - _CLUSTER_ROWS.start] @ self.center_projection
        states = (embedding_bag(rows, self.embeddings, mode="sum") + clusters).unflatten(0, batch.hints.shape)
        states = states + embedding(batch.hints, self.hints) + batch.is_noisy[:, None] * self.noise
        first_layer, *residual_layers = self.layers
        states, _ = first_layer(_apply_dropout(states))
        loss = self.early.compute_loss(states, batch) if len(states) <= MAX_EARLY_EXIT_TOKENS else 0
        for layer in residual_layers:
            residual, _ = layer(_apply_dropout(states))
            states = states + residual
        return loss + self.final.compute_loss(_apply_dropout(states), batch)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "TrainableNetwork":
        """Invert `export_arrays`, up to quantization. The clusters' centers are already in the embeddings."""
        network = cls(np.zeros((FEATURE_SIZES["cluster"], 1)))
        tensors = {name: torch.tensor(array.astype(np.float32)) for name, array in arrays.items()}
        state = {"embeddings": tensors["embeddings"] * tensors["scales"], "hints": tensors["hints"]}
        for name in ("early", "final"):
            state[f"{name}.linear.weight"] = tensors[f"{name}.weights"].T
            state[f"{name}.linear.bias"] = tensors[f"{name}.bias"]
            state[f"{name}.pair.weight"] = tensors[f"{name}.pair_weights"].T
            state[f"{name}.distances"] = tensors[f"{name}.distances"]
        for index in range(LAYER_COUNT):
            for key, name in (("from_input", "weight_ih"), ("from_state", "weight_hh"), ("bias", "bias_ih")):
                for suffix, gates in zip(("", "_reverse"), tensors[f"layer{index}.{key}"], strict=True):
                    matrix = (gates / _GATE_SCALES)[_GATE_ORDER].transpose(1, 2).flatten(0, 1)
                    state[f"layers.{index}.{name}_l0{suffix}"] = matrix.squeeze(1)
                    state[f"layers.{index}.bias_hh_l0{suffix}"] = torch.zeros(4 * HIDDEN_DIM)
        network.load_state_dict(state, strict=False)
        return network

    @torch.no_grad()
    def export_arrays(self) -> dict[str, Array]:
        """Return the input of `Network.from_arrays`, without the word table."""
        table = self.embeddings.clone()
        table[_CLUSTER_ROWS] += self.centers @ self.center_projection
        table[FEATURE_OFFSETS[-1] :] += self.hints[0]  # every word has one shape row, which absorbs "no hint"
        # Embeddings are stored in 8 bits, and the rest in 16.
        scales = table.abs().amax(dim=1, keepdim=True) / 127
        weights = {
            f"{name}.{key}": value
            for name in ("early", "final")
            for key, value in getattr(self, name).export_arrays().items()
        }
        for index, layer in enumerate(self.layers):
            parameters = dict(layer.named_parameters())
            weights[f"layer{index}.from_input"] = _stack_gates(parameters, "weight_ih")
            weights[f"layer{index}.from_state"] = _stack_gates(parameters, "weight_hh")
            input_bias, state_bias = _stack_gates(parameters, "bias_ih"), _stack_gates(parameters, "bias_hh")
            weights[f"layer{index}.bias"] = input_bias + state_bias
        tensors = {
            "embeddings": (table / scales).round().to(torch.int8),
            "scales": scales,
            "hints": self.hints - self.hints[0],
            **{name: tensor.half() for name, tensor in weights.items()},
        }
        return {name: np.ascontiguousarray(tensor.detach().numpy()) for name, tensor in tensors.items()}


def _apply_dropout(states: Tensor) -> Tensor:
    """Apply dropout with one mask per sentence."""
    return states * dropout(torch.ones_like(states[0]), _DROPOUT)


def _stack_gates(parameters: dict[str, nn.Parameter], name: str) -> Tensor:
    """Return (directions, gates, inputs, units), with the gates in the order input, forget, output, candidate.

    PyTorch has the candidate third. The first three are halved, since sigmoid(x) = (1 + tanh(x / 2)) / 2 lets
    inference use one tanh for all four.
    """
    directions = torch.stack([parameters[f"{name}_l0"], parameters[f"{name}_l0_reverse"]])
    gates = directions.reshape(2, 4, HIDDEN_DIM, -1)[:, _GATE_ORDER].transpose(2, 3)
    return gates * _GATE_SCALES
