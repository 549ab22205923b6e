"""Plausibility and sentence benchmarks, on model-written files in the published layouts."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import polyad
from polyad.evaluation.sentence_benchmarks import compute_gap

FILES = {
    "pep3k/pos-all.txt": "chef cook pasta\ndog bite man\n",
    "pep3k/neg-all.txt": "pasta cook truck\ncar bite poet\n",
    "dtfit/TypicalityRatings_Triples.sentences": "h\nchef\tcook\tpasta\tT\t7\t0\tx\nchef\tcook\ttruck\tAT\t1\t0\tx\n",
    "eventsrev/clean_EventsRev_SentenceSet.csv": '"ItemNum","Sentence","Plausibility","Voice"\n'
    '"1","The officer is arresting the thief.","Plausible","active"\n"1","The thief is arresting the officer.","Implausible","active"\n'
    '"2","The zorblat is biting the man.","Plausible","active"\n"2","The man is biting the zorblat.","Implausible","active"\n',
    "ks14/emnlp2013_turk.txt": "h\n1 dog bite man hound attack person 6\n1 dog bite man chef cook pasta 1\n",
    "relpron/relpron.dev": "SBJ chef_N: person_N that cook_V pasta_N \nOBJ thief_N: person_N that police_N arrest_V\n",
    "sts3k/STS3k_all.txt": "The dog bit a man.;A man was bitten by the dog.;1\nThe dog bit a man.;The man bit a zorblat.;0.4\n"
    "Prices rose.;Chefs cook.;0.1\n",
    "sts3k/STS3k_adv_noneg_indices.txt": "0\n1\n",
    "sts3k/STS3k_non_adv_indices.txt": "0\n2\n",
    "lexsub07/lst.gold.candidates": "run.v::manage;sprint;go fast\n",
    "lexsub07/lst_all.gold": "run.v 301 :: manage 3;\nrun.v 302 :: sprint 2;go fast 1;\n",
    "lexsub07/lst_all.preprocessed": b"run.v\t301\t1\tshe ran the company \xff .\nrun.v\t302\t2\tthe athlete ran to the finish line .\n",
    **{f"sp10k/{name}_annotation.txt": rows for name, rows in {
        "nsubj": "cook\tchef\t9\ncook\tcarpet\t1\n", "dobj": "cook\tpasta\t9\ncook\tgranite\t1\n", "amod": "banana\tripe\t1\nbanana\tlegal\t9\n",
    }.items()},
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pep3k", {"pep3k": 1}),
        ("dtfit", {"dtfit": 1}),
        ("eventsrev", {"eventsrev": 0.5}),
        ("role-swap", {"role-swap": 1}),
        ("sp10k", {"sp10k-nsubj": 1, "sp10k-dobj": 1, "sp10k-amod": -1, "sp10k": 1 / 3}),
        ("relpron", {"relpron": 1}),
        ("sts3k", {"sts3k": 1, "sts3k-adversarial": 1, "sts3k-other": 1}),
        ("lexsub07", {"lexsub07": 1}),
        ("lexsub07-bare", {"lexsub07-bare": 0.75}),
    ],
)
def test_bundled_model_benchmark_scores(name, expected, write_file, tmp_path):
    for file, content in FILES.items():
        write_file(content, file)
    rows = polyad.evaluate(polyad.load(), name, tmp_path)
    assert {row["benchmark"]: row["score"] for row in rows} == pytest.approx(expected)


def test_gap_matches_average_precision():
    gains = np.array([0, 1, 1, 0, 0, 1.0])
    assert compute_gap(gains, gains) == pytest.approx(average_precision_score(gains, -np.arange(6)))
    assert compute_gap(np.array([1, 0, 3.0]), np.array([3, 1.0])) == pytest.approx((1 + 4 / 3) / (3 + 4 / 2))
