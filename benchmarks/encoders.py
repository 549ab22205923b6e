"""Polyad's scores and speed beside those of two sentence encoders, on one core.

python benchmarks/encoders.py JUDGEMENTS MODEL2VEC

MODEL2VEC is a directory, into which all-MiniLM-L6-v2 is distilled if it is not there yet. Speed is sentences a
second of processor time, on all the sentences of `stsb`, typed as they are.
"""

import os

os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"], "1")

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from feature_inputs import distill_static_model
from model2vec import StaticModel
from sentence_transformers import SentenceTransformer
from timing import measure_cpu_seconds

import polyad
from polyad.evaluation.evaluate import load_tasks, score_task
from polyad.models.batches import Scores
from polyad.models.composition import compute_cosines

BENCHMARKS = ["stsb", "sts3k-adversarial", "gs11", "ks14"]


class Encoder(NamedTuple):
    """The subset of the Model interface that similarity benchmarks use."""

    encodings: Callable

    def similarities(self, a, b, marks=False) -> Scores:
        return Scores(compute_cosines(*(self.encodings(list(map(str, side))) for side in (a, b))))


def list_sentences(task) -> list[str]:
    """Return the distinct sentences that `task` passes to a model."""
    requested = []

    def record(sentences):
        requested.extend(sentences)
        return np.ones((len(sentences), 1))

    task.predict(Encoder(record))
    return list(dict.fromkeys(requested))


def main(data: Path, static: Path) -> None:
    if not static.exists():
        distill_static_model(static)
    models = {
        "Polyad": polyad.load(),
        "model2vec": Encoder(StaticModel.from_pretrained(static).encode),
        "all-MiniLM-L6-v2": Encoder(
            SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu").encode
        ),
    }
    tasks = [task for _, parts in load_tasks(BENCHMARKS, data) for task in parts]
    sentences = list_sentences(tasks[0])
    print(f"| Model | Sentences a second | {' | '.join(BENCHMARKS)} |\n|---|{'--:|' * (1 + len(tasks))}")
    for name, model in models.items():
        scores = " | ".join(f"{score_task(task, task.predict(model)).score:.2f}" for task in tasks)
        rate = len(sentences) / measure_cpu_seconds(lambda model=model: model.encodings(sentences))
        print(f"| {name} | {rate:,.0f} | {scores} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
