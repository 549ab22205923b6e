import numpy as np
import pytest

from polyad.training.default import selection_steps
from polyad.training.default.selection_steps import Learner, LinkRows, Occurrences, descend
from polyad.training.embeddings.regression import apply_back_off
from polyad.training.embeddings.sampling import create_random_state
from polyad.utils.row_products import pad_rows

# Rows: three nouns; two functions' p, q and g; two context words. Every negative is the last of its group.
P, Q, G, CONTEXT = 3, 5, 7, 9


def compute_log_likelihood(table, first, second, context_weight):
    def compose(function=0, a=first, b=second):
        x, y = (table[word] if word >= 0 else 0 for word in (a, b))
        return table[P + function] * x + table[Q + function] * y + table[G + function] * x * y

    def compute_contrast(true, false, negatives):
        return true - np.logaddexp(true, false + np.log(negatives))

    h = compose()
    total = compute_contrast(h.sum(), compose(function=1).sum(), selection_steps.FUNCTION_NEGATIVES)
    total += (first >= 0) * compute_contrast(h.sum(), compose(a=2).sum(), selection_steps.ARGUMENT_NEGATIVES)
    total += (second >= 0) * compute_contrast(h.sum(), compose(b=2).sum(), selection_steps.ARGUMENT_NEGATIVES)
    total += (min(first, second) >= 0) * 0.7 * compute_contrast(h.sum(), compose(a=second, b=first).sum(), 1)
    return total + context_weight * compute_contrast(
        h @ table[CONTEXT], h @ table[CONTEXT + 1], selection_steps.CONTEXT_NEGATIVES
    )


@pytest.mark.parametrize(("first", "second", "context_weight"), [(0, 1, 0.5), (0, -1, 0.5), (-1, 1, 0.0)])
def test_step_matches_finite_difference_gradient(first, second, context_weight):
    start = np.random.default_rng(0).normal(scale=0.4, size=(11, 20)).astype(np.float32)
    learning_rate, table = 1e-3, pad_rows(start)
    learner = Learner(
        table, np.full(11, 1e6, np.float32), np.float32(learning_rate * 1e3), create_random_state(0)
    )
    noise = np.array([[1], [2], [2], [1]], np.int32)
    occurrence = Occurrences(
        np.array([[0, first, second]], np.int32),
        np.array([[0, 1]]),
        np.full((1, 3), -1, np.int32),
        np.zeros(1, np.int32),
    )
    descend(learner, occurrence, LinkRows((P, Q, G), (0, 0), CONTEXT, noise, context_weight, 0.7))

    gradient = np.zeros(start.shape)
    for cell in np.ndindex(start.shape):
        perturbation = np.zeros(start.shape)
        perturbation[cell] = 1e-5
        up, down = (
            compute_log_likelihood(start + sign * perturbation, first, second, context_weight)
            for sign in (1, -1)
        )
        gradient[cell] = (up - down) / 2e-5
    assert np.abs(gradient).max() > 0.1
    assert np.allclose((table[:, :20] - start) / learning_rate, gradient, atol=5e-3)


def test_back_off_recovers_planted_map():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 4)).astype(np.float32)
    truth, counts = features @ rng.normal(size=(4, 6)), np.repeat([10**6, 0], [250, 50])
    rows = (truth * (counts > 0)[:, None]).astype(np.float32)
    completed = apply_back_off(rows, features, counts, half_count=10)
    assert np.allclose(completed[:250], rows[:250], atol=1e-3)
    assert np.linalg.norm(completed[250:] - truth[250:]) < 0.15 * np.linalg.norm(truth[250:])
