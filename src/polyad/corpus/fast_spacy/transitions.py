"""spaCy's greedy dependency parser as one compiled loop, with the same weights and output up to rounding.

The parser is arc-eager, with a buffer of unprocessed tokens and a stack of those that may still get dependents. At
each step a small network scores eight feature tokens, and the best valid move is applied:

    Shift   push the buffer's front onto the stack
    Reduce  pop the stack; if the token has no head yet, return it to the buffer
    Left    attach the top to the front, replacing any head, and pop it
    Right   attach the front to the top, and push it
    Break   start a new sentence after the front

An action is a move with its dependency label.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.pipeline import DependencyParser
from spacy.tokens import Doc

from polyad.arrays import Array, Floats, Ints
from polyad.corpus.fast_spacy.columns import read_columns
from polyad.utils.jit import compile_kernel, register_inner_function
from polyad.utils.row_products import add_combination, copy_row

_MOVES = "SDLRB"  # initial letters of spaCy's action names
_MOVE_COUNT = len(_MOVES)
_SHIFT, _REDUCE, _LEFT, _RIGHT, _BREAK = range(_MOVE_COUNT)
_FEATURES = 8  # feature tokens per step
_PIECES = 2  # of the maxout: each hidden unit is the larger of two linear functions
_NONE = -1  # no token, or no action
_BATCH_TOKENS = 150  # each takes 4 KB, and a batch should stay in the processor's cache


class _Weights(NamedTuple):
    """scores = max over pieces of (bias + sum over features f of token_f @ matrix_f) @ output + output_bias."""

    matrix: Floats  # (width, features * pieces * units)
    padding: Floats  # (features * pieces * units,) replaces token_f @ matrix_f for a missing token
    bias: Floats  # (pieces * units,)
    output: Floats  # (units, actions)
    output_bias: Floats  # (actions,)


def is_standard(component: Any, docs: list[Doc]) -> bool:
    """Return whether `component` is spaCy's default parser, and `docs` have no preset sentences or arcs."""
    if type(component) is not DependencyParser:
        return False
    parser: Any = component
    model = parser.model
    columns = read_columns(docs, ["SENT_START", "DEP"])
    return bool(
        model.name == "parser_model"
        and model.attrs["has_upper"]
        and not (model.attrs["unseen_classes"] or parser.cfg["learn_tokens"] or parser.cfg["beam_width"] > 1)
        and [model.layers[1].get_dim(name) for name in ("nF", "nP")] == [_FEATURES, _PIECES]
        and np.count_nonzero(columns["SENT_START"]) <= len(docs)  # each document's first token has one
        and not columns["DEP"].any()
    )


def parse(parser: Any, docs: list[Doc]) -> None:
    """Set the head and relation of each token of `docs`."""
    encoder, hidden_layer, output_layer = parser.model.layers
    names = list(map(parser.moves.get_class_name, range(parser.moves.n_moves)))  # such as "L-nsubj"
    moves = np.array([_MOVES.index(name[0]) for name in names])
    labels = [name[2:] or "ROOT" for name in names] + ["ROOT"]  # the last is for the action _NONE
    starts = np.cumsum([0, *map(len, docs)])
    weights = _extract_weights(hidden_layer, output_layer)
    offsets, actions = _parse_in_batches(encoder.predict(docs), starts, weights, moves)

    keys = np.array([parser.vocab.strings.add(label) for label in labels], np.uint64)
    rows = np.column_stack([offsets.view(np.uint64), keys[actions]])
    # A non-projective arc is lifted, with a label such as "relcl||dobj". spaCy's hooks deprojectivize it.
    is_lifted = np.array(["||" in label for label in labels])[actions]
    for doc, (start, end) in zip(docs, pairwise(starts.tolist()), strict=True):
        doc.from_array(["HEAD", "DEP"], rows[start:end])  # type: ignore[arg-type]
        if is_lifted[start:end].any():
            for hook in parser.postprocesses:
                hook(doc)


def _extract_weights(hidden_layer: Any, output_layer: Any) -> _Weights:
    """Convert spaCy's (features, units, pieces, width) matrix so that each piece is contiguous."""
    matrix = hidden_layer.get_param("W").transpose(3, 0, 2, 1)
    return _Weights(
        matrix=matrix.reshape(len(matrix), -1).copy(),
        padding=hidden_layer.get_param("pad").swapaxes(-1, -2).flatten(),
        bias=hidden_layer.get_param("b").T.flatten(),
        output=output_layer.get_param("W").T.copy(),
        output_bias=output_layer.get_param("b"),
    )


def _parse_in_batches(vectors: Floats, starts: Ints, weights: _Weights, moves: Ints) -> tuple[Ints, Ints]:
    """Parse (tokens, width) `vectors`. `starts` has each document's first token, then the token count."""
    offsets = np.empty(len(vectors), np.int64)
    actions = np.empty(len(vectors), np.int64)
    layer_weights = weights.bias, weights.output, weights.output_bias
    first_doc = 0
    for stop_doc in range(1, len(starts)):
        size = starts[stop_doc] - starts[first_doc]
        if size >= _BATCH_TOKENS or stop_doc == len(starts) - 1:
            tokens = slice(starts[first_doc], starts[stop_doc])
            table = np.empty((1 + size, len(weights.padding)), np.float32)
            table[0] = weights.padding
            np.matmul(vectors[tokens], weights.matrix, out=table[1:])
            table = table.reshape(-1, len(weights.bias))
            batch_starts = starts[first_doc : stop_doc + 1] - starts[first_doc]
            offsets[tokens], actions[tokens] = _parse_batch(table, batch_starts, *layer_weights, moves)
            first_doc = stop_doc
    return offsets, actions


@compile_kernel
def _parse_batch(
    table: Floats, starts: Ints, bias: Floats, output: Floats, output_bias: Floats, moves: Ints
) -> tuple[Ints, Ints]:
    """Return each token's head offset and the action that attached it; 0 and _NONE for a root.

    Row _FEATURES * (token + 1) + feature of `table` is the token's contribution to the hidden layer as that feature.
    `moves` has shape (actions,) and maps each action to its move.
    """
    size, units = starts[-1], len(output)
    # One entry per token, plus a sentinel that _NONE indexes.
    head, action = np.full((2, size + 1), _NONE)
    leftmost, rightmost = np.full((2, size + 1), _NONE)  # of its dependents
    left_sibling = np.full(size + 1, _NONE)  # of a dependent on the right
    is_sentence_start, is_unshifted = np.zeros((2, size + 1), np.bool_)
    # Both grow at the end, above enough _NONE padding for the deepest feature.
    stack, buffer = np.full(3 + size, _NONE), np.full(2 + size, _NONE)

    preactivation, scores, hidden = bias.copy(), output_bias.copy(), np.empty(units, np.float32)
    rows, ones, all_units = np.empty(_FEATURES, np.int64), np.ones(_FEATURES, np.float32), np.arange(units)
    is_valid = np.zeros(_MOVE_COUNT, np.bool_)
    for document in range(len(starts) - 1):
        stack_size, buffer_size = 0, starts[document + 1] - starts[document]
        for index in range(buffer_size):
            buffer[2 + index] = starts[document + 1] - 1 - index
        while stack_size or buffer_size:
            top, below_top, third = stack[2 + stack_size], stack[1 + stack_size], stack[stack_size]
            front, second = buffer[1 + buffer_size], buffer[buffer_size]

            features = front, second, top, below_top, third, leftmost[front], leftmost[top], rightmost[top]
            for feature in range(_FEATURES):
                rows[feature] = _FEATURES * (features[feature] + 1) + feature
            copy_row(preactivation, bias)
            add_combination(preactivation, ones, table, rows)
            for unit in range(units):
                hidden[unit] = max(preactivation[unit], preactivation[units + unit])
            copy_row(scores, output_bias)
            add_combination(scores, hidden, output, all_units)

            can_link = stack_size > 0 and buffer_size > 0 and not is_sentence_start[front]
            is_valid[_LEFT] = is_valid[_RIGHT] = can_link
            is_valid[_SHIFT] = stack_size == 0 or (can_link and buffer_size > 1 and not is_unshifted[front])
            is_valid[_REDUCE] = stack_size > 0
            is_valid[_BREAK] = buffer_size > 1 and second == front + 1 and not is_sentence_start[second]
            best = _select_action(scores, moves, is_valid)

            if moves[best] == _BREAK:
                is_sentence_start[second] = True
            elif moves[best] == _LEFT:
                if head[top] != _NONE:
                    rightmost[head[top]] = left_sibling[top]
                head[top], action[top] = front, best
                leftmost[front] = top
                is_unshifted[front] = False
                stack_size -= 1
            elif moves[best] == _REDUCE:
                if head[top] == _NONE and stack_size > 1:
                    buffer[2 + buffer_size] = top
                    is_unshifted[top] = True
                    buffer_size += 1
                stack_size -= 1
            else:
                if moves[best] == _RIGHT:
                    head[front], action[front] = top, best
                    left_sibling[front] = rightmost[top]
                    rightmost[top] = front
                stack[3 + stack_size] = front
                stack_size += 1
                buffer_size -= 1

    offsets = np.zeros(size, np.int64)
    for token in range(size):
        if head[token] != _NONE:
            offsets[token] = head[token] - token
    return offsets, action[:size]


@register_inner_function
def _select_action(scores: Floats, moves: Ints, is_valid: Array) -> int:
    """Return the highest-scoring action whose move is valid."""
    best, best_score = _NONE, np.float32(0)
    for action in range(len(moves)):
        if (best == _NONE or scores[action] > best_score) and is_valid[moves[action]]:
            best, best_score = action, scores[action]
    return best
