"""`Layer.run` as a compiled kernel, for batches large enough to amortize importing Numba."""

from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.reading.parser.network import Layer, Network, Packing
from polyad.utils.jit import compile_kernel, register_inner_function
from polyad.utils.row_products import BLOCK, add_product, allocate_padded, copy_row, pad_rows, round_up

# Lambert's continued fraction, cut after nine terms, is tanh(x) = x N(x^2) / D(x^2). Highest powers first.
_NUMERATOR = tuple(map(np.float32, [1, 990, 135_135, 4_729_725, 34_459_425]))
_DENOMINATOR = tuple(map(np.float32, [45, 13_860, 945_945, 16_216_200, 34_459_425]))
_SATURATION_LIMIT = np.float32(6.3)  # beyond this, tanh is within 1e-5 of 1


@lru_cache(maxsize=1)
def compile_layers(network: Network) -> Network:
    """Return `network` with compiled layers. Its scores differ only by rounding."""
    return replace(network, layers=[CompiledLayer(cast(Layer, layer)) for layer in network.layers])


class CompiledLayer:
    """For each direction, one matrix (inputs + units + 1, 4 units): the gates side by side, and the bias last."""

    def __init__(self, layer: Layer) -> None:
        stacked = np.concatenate([layer.from_input, layer.from_state, layer.bias], axis=2)
        self.unit_count = stacked.shape[-1]
        self.directions = [pad_rows(np.hstack(gates)) for gates in stacked]

    def run(self, inputs: Floats, packing: Packing) -> Floats:
        """Map (tokens, inputs) to (tokens, 2 units)."""
        states = np.empty((len(inputs), 2 * self.unit_count), np.float32)
        row_count = round_up(len(packing.is_token), BLOCK)
        for direction, order in enumerate([np.arange(len(inputs)), packing.reversed_indexes]):
            _run_direction(
                self.directions[direction],
                inputs,
                order,
                packing.step_starts,
                states,
                first_column=direction * self.unit_count,
                step_inputs=allocate_padded(row_count, inputs.shape[1] + self.unit_count),
                gates=allocate_padded(row_count, 4 * self.unit_count),
                cells=allocate_padded(row_count, self.unit_count),
            )
        return states


@compile_kernel
def _run_direction(
    weights: Floats,
    inputs: Floats,
    order: Ints,
    step_starts: Ints,
    states: Floats,
    first_column: int,
    step_inputs: Floats,
    gates: Floats,
    cells: Floats,
) -> None:
    """Fill one direction's columns of `states`, visiting the tokens in `order`.

    Args:
        step_inputs, gates, cells: buffers with a row per sentence. `step_inputs` is [input, previous state].
    """
    input_dimension = inputs.shape[1]
    for step in range(len(step_starts) - 1):
        tokens = order[step_starts[step] : step_starts[step + 1]]
        for sentence in range(len(tokens)):
            copy_row(step_inputs[sentence], inputs[tokens[sentence]])
            copy_row(gates[sentence], weights[-1])
        term_count = len(weights) - 1 if step else input_dimension  # the first step has no state yet
        padded_count = (len(tokens) + BLOCK - 1) // BLOCK * BLOCK
        add_product(gates[:padded_count], step_inputs, weights[:term_count])
        for sentence in range(len(tokens)):
            state = step_inputs[sentence, input_dimension:]
            _update_cell(gates[sentence], cells[sentence], state)
            copy_row(states[tokens[sentence], first_column:], state)


@register_inner_function
def _update_cell(gates: Floats, cell: Floats, state: Floats) -> None:
    """Compute c = f c + i g and h = o tanh(c) in place, where a gate is (1 + tanh) / 2."""
    half, units = np.float32(0.5), len(cell)
    for k in range(len(gates)):
        gates[k] = _compute_tanh(gates[k])
    input_gate, forget_gate = gates[:units], gates[units : 2 * units]
    output_gate, candidate = gates[2 * units : 3 * units], gates[3 * units :]
    for k in range(units):
        cell[k] = (half + half * forget_gate[k]) * cell[k] + (half + half * input_gate[k]) * candidate[k]
    for k in range(units):
        state[k] = (half + half * output_gate[k]) * _compute_tanh(cell[k])


@register_inner_function
def _compute_tanh(value: np.float32) -> np.float32:
    """Approximate tanh within 1e-5. Unlike `np.tanh`, this vectorizes under Numba."""
    x = min(max(value, -_SATURATION_LIMIT), _SATURATION_LIMIT)
    return x * _evaluate_polynomial(_NUMERATOR, x * x) / _evaluate_polynomial(_DENOMINATOR, x * x)


@register_inner_function
def _evaluate_polynomial(c: tuple[np.float32, ...], x: np.float32) -> np.float32:
    return (((c[0] * x + c[1]) * x + c[2]) * x + c[3]) * x + c[4]
