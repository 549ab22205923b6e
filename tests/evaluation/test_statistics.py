from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from polyad.evaluation.evaluate import score_task
from polyad.evaluation.statistics import compute_rater_agreement, compute_roc_auc, compute_spearman
from polyad.evaluation.tasks import build_rated_pairs_task

ROWS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), max_size=25)


@given(ROWS)
def test_weights_equal_repeated_rows(rows):
    x, y, weights = np.array([*rows, (0, 4, 1), (4, 0, 1)]).T
    repeated = np.repeat(x, weights), np.repeat(y, weights)
    assert compute_spearman(x, y, weights[None] * 1.0)[0] == pytest.approx(spearmanr(*repeated)[0], abs=1e-9)
    assert compute_roc_auc(x, y > 2, weights[None] * 1.0)[0] == pytest.approx(
        roc_auc_score(repeated[1] > 2, repeated[0])
    )


def test_score_task_imputes_median_and_bootstraps():
    rng = np.random.default_rng(0)
    true_scores = rng.normal(size=60)
    ratings = np.round(true_scores[:, None] + rng.normal(size=(60, 7)))
    task = build_rated_pairs_task("x", [(f"a{i}", "b", rating) for i in range(60) for rating in ratings[i]])
    predictions = np.where(np.arange(60) < 6, np.nan, true_scores)
    row, filled = (
        score_task(task, predictions).to_row(),
        np.nan_to_num(predictions, nan=np.nanmedian(predictions)),
    )
    assert row["score"] == pytest.approx(spearmanr(np.repeat(filled, 7), ratings.ravel())[0])
    assert row["score_averaged"] == pytest.approx(spearmanr(filled, ratings.mean(axis=1))[0])
    assert row["coverage"] == 0.9
    resamples = rng.integers(0, 60, (500, 60))
    expected_samples = [
        spearmanr(np.repeat(filled[items], 7), ratings[items].ravel())[0] for items in resamples
    ]
    assert row["interval"] == pytest.approx(np.quantile(expected_samples, [0.025, 0.975]), abs=0.03)


@given(ROWS)
def test_rater_agreement_matches_pairwise_spearman(rows):
    rows = [(item, rating) for item, rating, _ in rows] + [(0, 0), (0, 4)]
    pairs = [(a[1], b[1]) for a, b in permutations(rows, 2) if a[0] == b[0]]
    items, ratings = np.array(rows).T
    assert compute_rater_agreement(items, ratings) == pytest.approx(spearmanr(pairs)[0], abs=1e-9)
    assert compute_rater_agreement(np.arange(len(rows)), ratings) is None
