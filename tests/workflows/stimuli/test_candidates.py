"""Matching within items, compared with exhaustive search."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest

import polyad
from polyad.errors import InputError
from polyad.workflows.stimuli.methods_paragraph import format_matching_paragraph


def build_pool(item_count, groups, candidate_count, target_count, seed=0):
    rng = np.random.default_rng(seed)
    cells = list(product(range(item_count), groups, range(candidate_count)))
    pool = pl.DataFrame(cells, ["item", "group", "candidate"], orient="row")
    return pool.with_columns(
        x=rng.normal(pool["group"].rank("dense").to_numpy() / 2),
        target=pl.Series([f"w{index}" for index in rng.integers(target_count, size=len(pool))]),
    )


@pytest.mark.parametrize("seed", range(3))
def test_selection_is_optimal(seed):
    pool = build_pool(4, "ab", 2, 6, seed)
    z = ((pool["x"] - pool["x"].mean()) / pool["x"].std(ddof=0)).to_numpy()
    targets = pool["target"].to_numpy()

    def compute_imbalance(rows):
        first, second = z[rows[::2]], z[rows[1::2]]
        return abs(first.mean() - second.mean()) + abs((first**2).mean() - (second**2).mean()) / 4

    selections = [
        np.add([4 * first, 4 * first + 2, 4 * second, 4 * second + 2], offsets)
        for first, second in combinations(range(4), 2)
        for offsets in product(range(2), repeat=4)
    ]
    feasible = [rows.tolist() for rows in selections if len(set(targets[rows])) == 4]
    rows = polyad.match(pool, "group", "x", 2, item="item").rows
    assert rows in feasible
    assert compute_imbalance(rows) <= min(map(compute_imbalance, feasible)) + 0.01


def test_large_pool_is_balanced_without_repeated_targets():
    result = polyad.match(build_pool(40, "abc", 8, 120), "group", "x", 30, item="item")
    table = result.table
    assert (table["item"].n_unique(), table.n_unique(["item", "group"]), len(table)) == (30, 90, 90)
    assert table["target"].n_unique() == 90
    assert result.balance["d"][0] < 0.05 < 0.8 < result.balance["d_in_pool"][0]


def test_too_few_targets_is_an_error():
    with pytest.raises(InputError, match="no target used twice"):
        polyad.match(build_pool(4, "ab", 3, 5), "group", "x", 3, item="item")


def test_inflections_are_one_target():
    words = ["book", "letter", "letters", "poem", "song", "story"]
    pool = {
        "item": [1, 1, 2, 2, 2, 3],
        "group": list("abaaba"),
        "sentence": [f"The author wrote the *{word}*." for word in words],
        "x": [1, 1, 5, 9, 5, 1],
    }
    result = polyad.match(pool, "group", "x", 2, item="item")
    assert (result.rows, result.excluded_count) == ([0, 1, 3, 4], 1)
    assert "no two items share a target" in format_matching_paragraph(result, polyad.load())


def test_required_target_may_repeat_within_its_item():
    pool = {"item": [1] * 4, "group": list("abcc"), "target": ["pen", "pen", "Pen", "cup"], "x": [1, 1, 1, 2]}
    assert polyad.match(pool, "group", "x", 1, item="item").rows == [0, 1, 3]


def test_versions_of_a_row_are_selected_together():
    pool = {
        "item": [1, 1, 2],
        "plausible": ["The dog bit the man.", "The dog bit the boy.", "The chef ate the fish."],
        "implausible": ["The enormous man bit the dog.", "The boy bit the dog.", "The fish ate the chef."],
    }
    assert polyad.match(pool, "version", "length", 2, item="item").rows == [1, 2]


def test_partly_marked_pool_is_matched_on_sentences():
    sentences = ["The dog bit the *man*.", "The man bit the dog."]
    table = polyad.match({"group": ["a", "b"], "sentence": sentences}, "group", "plausibility", 1).table
    expected = polyad.load().plausibilities([text.replace("*", "") for text in sentences]).values
    assert table["sentence_plausibility"].to_list() == pytest.approx(expected.tolist(), abs=1e-4)
