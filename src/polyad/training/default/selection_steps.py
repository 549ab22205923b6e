"""Learning what words select for, straight from their occurrences.

An occurrence is a function word with up to two arguments, such as a verb with its subject and object. The
function is three rows p, q and g, and the arguments are vectors a and b (zero if absent). They compose to

    h = p * a + q * b + g * a * b,

and sum(h) is how well they fit. Each step raises the fit above that of the same phrase with one of its words
replaced at random or with a and b exchanged, and has h predict the other words of the sentence. All of
these are softmax losses.

The fit is linear in each of the five rows, so a rival for one is scored by its dot product with a query:

    row     p    q    g       a          b          a word of the sentence
    query   a    b    a * b   p + g * b  q + g * a  h
"""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.training.embeddings.sampling import draw_integer
from polyad.utils.jit import compile_kernel, register_inner_function
from polyad.utils.row_products import add_combination, allocate_padded, compute_row_dots, copy_row

ARGUMENT_NEGATIVES, FUNCTION_NEGATIVES, CONTEXTS, CONTEXT_NEGATIVES = 4, 3, 4, 6

# The columns of the table above, which are called slots here.
_SLOTS = 6
_P, _Q, _G, _A, _B, _CONTEXT = range(_SLOTS)
_FUNCTION, _FIRST, _SECOND, _OF_SENTENCE = range(4)  # the columns of `words`, and the rows of `noise`
_LARGEST_EXPONENT = np.float32(20)


class Occurrences(NamedTuple):
    """Of one kind of link. Words are row numbers, counted from the offsets in `LinkRows`; -1 is absent."""

    words: Ints  # (n, 3): function, first argument, second argument
    spans: Ints  # (n, 2): the range of `text` that holds the sentence
    own: Ints  # (n, 3): the same words as `text` numbers them; they are not their own context
    text: Ints


class LinkRows(NamedTuple):
    """Where one kind of link has its rows in the table, and what its negatives are drawn from."""

    functions: tuple[int, int, int]  # the first row of p, of q and of g
    arguments: tuple[int, int]
    contexts: int
    noise: Ints  # (4, n): functions, first arguments, second arguments, contexts
    context_weight: float
    swap_weight: float


class Learner(NamedTuple):
    """AdaGrad's state, with one sum of squares for each row of the padded table."""

    table: Floats
    squares: Floats
    rate: np.float32
    state: Array


def descend(learner: Learner, occurrences: Occurrences, layout: LinkRows) -> None:
    """One step for each occurrence, in order."""
    width, most_rows = learner.table.shape[1], CONTEXTS + CONTEXT_NEGATIVES
    take_steps(
        learner,
        occurrences,
        layout,
        rows=np.zeros((_SLOTS, most_rows), np.int32),
        counts=np.zeros(_SLOTS, np.int64),
        scores=np.zeros((_SLOTS, most_rows), np.float32),
        values=allocate_padded(_SLOTS, width),
        queries=allocate_padded(_SLOTS, width),
        gradients=allocate_padded(_SLOTS, width),
        zeros=allocate_padded(1, width)[0],
    )


@compile_kernel
def take_steps(
    learner: Learner,
    occurrences: Occurrences,
    layout: LinkRows,
    rows: Ints,
    counts: Ints,
    scores: Floats,
    values: Floats,
    queries: Floats,
    gradients: Floats,
    zeros: Floats,
) -> None:
    """All but the first three are room to work in, with a row for each slot.

    rows[slot, :counts[slot]] are the true row of the table and its rivals, and `scores` are theirs. `values`
    holds the true rows, and `gradients` the gradients of the queries.
    """
    table = learner.table
    for at in range(len(occurrences.words)):
        _choose_words(learner.state, occurrences.words[at], layout, rows, counts)
        contexts = _choose_contexts(learner.state, occurrences, at, layout, rows[_CONTEXT])
        counts[_CONTEXT] = contexts + CONTEXT_NEGATIVES if contexts else 0
        for slot in range(_CONTEXT):
            copy_row(values[slot], table[rows[slot, 0]] if counts[slot] else zeros)
        _set_queries(queries, values)

        for slot in range(_SLOTS):
            compute_row_dots(scores[slot], queries[slot], table, rows[slot, : counts[slot]])
        _scores_to_gradients(scores, counts, contexts, np.float32(layout.context_weight))
        for slot in range(_SLOTS):
            copy_row(gradients[slot], zeros)
            add_combination(gradients[slot], scores[slot], table, rows[slot, : counts[slot]])
            _step(learner, rows[slot, : counts[slot]], scores[slot], queries[slot])

        # The true rows also learn from their part in the other rows' queries.
        swap = (
            np.float32(layout.swap_weight) * _compute_swap_probability(values)
            if counts[_G]
            else np.float32(0)
        )
        _chain_rule(queries, gradients, values, swap)
        for slot in range(_CONTEXT):
            scores[slot, 0] = 1
            _step(learner, rows[slot, : min(counts[slot], 1)], scores[slot], queries[slot])


@register_inner_function
def _choose_words(state: Array, words: Ints, layout: LinkRows, rows: Ints, counts: Ints) -> None:
    """Fill the slots of the function and its arguments. One that is absent gets the count 0."""
    for slot_index, slot in (_FIRST, _A), (_SECOND, _B):
        counts[slot] = 1 + ARGUMENT_NEGATIVES if words[slot_index] >= 0 else 0
        for j in range(counts[slot]):
            word = _negative(state, layout.noise[slot_index]) if j else words[slot_index]
            rows[slot, j] = layout.arguments[slot_index - _FIRST] + word
    functions = 1 + FUNCTION_NEGATIVES
    for j in range(functions):
        word = _negative(state, layout.noise[_FUNCTION]) if j else words[_FUNCTION]
        for slot in _P, _Q, _G:
            rows[slot, j] = layout.functions[slot] + word
    counts[_P] = functions if counts[_A] else 0
    counts[_Q] = functions if counts[_B] else 0
    counts[_G] = functions if counts[_A] and counts[_B] else 0


@register_inner_function
def _choose_contexts(state: Array, occurrences: Occurrences, at: int, layout: LinkRows, rows: Ints) -> int:
    """Some other words of the sentence, then negatives. Returns how many of the first there are."""
    if not layout.context_weight:
        return 0
    start, end = occurrences.spans[at, 0], occurrences.spans[at, 1]
    own, contexts = occurrences.own[at], 0
    for _ in range(min(CONTEXTS, end - start)):
        word = occurrences.text[start + draw_integer(state, end - start)]
        if word != own[_FUNCTION] and word != own[_FIRST] and word != own[_SECOND]:
            rows[contexts] = layout.contexts + word
            contexts += 1
    if contexts:
        for j in range(contexts, contexts + CONTEXT_NEGATIVES):
            rows[j] = layout.contexts + _negative(state, layout.noise[_OF_SENTENCE])
    return contexts


@register_inner_function
def _negative(state: Array, noise: Ints) -> int:
    return noise[draw_integer(state, len(noise))]  # type: ignore[no-any-return]


@register_inner_function
def _set_queries(queries: Floats, values: Floats) -> None:
    p, q, g, a, b = values[_P], values[_Q], values[_G], values[_A], values[_B]
    for k in range(len(a)):
        queries[_P, k], queries[_Q, k], queries[_G, k] = a[k], b[k], a[k] * b[k]
    for k in range(len(a)):
        queries[_A, k], queries[_B, k] = p[k] + g[k] * b[k], q[k] + g[k] * a[k]
    for k in range(len(a)):
        queries[_CONTEXT, k] = queries[_A, k] * a[k] + q[k] * b[k]


@register_inner_function
def _scores_to_gradients(scores: Floats, counts: Ints, contexts: int, context_weight: np.float32) -> None:
    """A function's score is the sum of those of its p, q and g, so the three share one softmax."""
    functions = 1 + FUNCTION_NEGATIVES
    for j in range(functions):
        fit = np.float32(0)
        for slot in _P, _Q, _G:
            fit += scores[slot, j] if counts[slot] else np.float32(0)
        scores[_G, j] = fit
    for slot in _G, _A, _B, _CONTEXT:
        count = functions if slot == _G else counts[slot]
        positives, weight = (contexts, context_weight) if slot == _CONTEXT else (1, np.float32(1))
        _softmax_gradient(scores[slot, :count], min(positives, count), weight)
    for j in range(functions):
        scores[_P, j] = scores[_Q, j] = scores[_G, j]


@register_inner_function
def _softmax_gradient(scores: Floats, positives: int, weight: np.float32) -> None:
    """Scores become the gradient of weight * sum_i log(e_i / (e_i + sum of the negatives' e)), e = exp(score).

    The positives i come first.
    """
    peak, negatives, shares = np.float32(-np.inf), np.float32(0), np.float32(0)
    for j in range(len(scores)):
        peak = max(peak, scores[j])
    for j in range(len(scores)):
        scores[j] = np.exp(max(scores[j] - peak, -_LARGEST_EXPONENT))
        negatives += scores[j] if j >= positives else np.float32(0)
    for j in range(positives):
        share = weight / (scores[j] + negatives)
        scores[j] = negatives * share
        shares += share
    for j in range(positives, len(scores)):
        scores[j] *= -shares


@register_inner_function
def _compute_swap_probability(values: Floats) -> np.float32:
    """Against the true order. The two fits differ by (p - q) . (a - b)."""
    margin = np.float32(0)
    for k in range(values.shape[1]):
        margin += (values[_P, k] - values[_Q, k]) * (values[_A, k] - values[_B, k])
    return np.float32(1 / (1 + np.exp(min(margin, _LARGEST_EXPONENT))))


@register_inner_function
def _chain_rule(out: Floats, gradients: Floats, values: Floats, swap: np.float32) -> None:
    """From the gradients of the queries, and of the margin against the swap, to those of p, q, g, a and b."""
    p, q, g, a, b = values[_P], values[_Q], values[_G], values[_A], values[_B]
    d_a, d_b, d_ab = gradients[_P], gradients[_Q], gradients[_G]
    d_for_a, d_for_b, d_h = gradients[_A], gradients[_B], gradients[_CONTEXT]
    # A loop that writes one row is vectorised; one that writes five is not.
    for k in range(len(a)):
        out[_P, k] = d_for_a[k] + d_h[k] * a[k] + swap * (a[k] - b[k])
    for k in range(len(a)):
        out[_Q, k] = d_for_b[k] + d_h[k] * b[k] - swap * (a[k] - b[k])
    for k in range(len(a)):
        out[_G, k] = d_for_a[k] * b[k] + d_for_b[k] * a[k] + d_h[k] * a[k] * b[k]
    for k in range(len(a)):
        through_h = d_h[k] * (p[k] + g[k] * b[k])
        out[_A, k] = d_a[k] + d_ab[k] * b[k] + d_for_b[k] * g[k] + through_h + swap * (p[k] - q[k])
    for k in range(len(a)):
        through_h = d_h[k] * (q[k] + g[k] * a[k])
        out[_B, k] = d_b[k] + d_ab[k] * a[k] + d_for_a[k] * g[k] + through_h - swap * (p[k] - q[k])


@register_inner_function
def _step(learner: Learner, rows: Ints, sizes: Floats, direction: Floats) -> None:
    """An AdaGrad step for each row of the table, whose gradient is sizes[j] * direction."""
    if len(rows) == 0:
        return
    mean_square = np.float32(0)
    for k in range(len(direction)):
        mean_square += direction[k] * direction[k]
    mean_square /= np.float32(len(direction))
    for j in range(len(rows)):
        row = learner.table[rows[j]]
        learner.squares[rows[j]] += sizes[j] * sizes[j] * mean_square
        step = sizes[j] * learner.rate / np.sqrt(learner.squares[rows[j]])
        for k in range(len(row)):
            row[k] += step * direction[k]
