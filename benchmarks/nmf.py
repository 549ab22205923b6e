"""KL-NMF beside scikit-learn, on one core, on the van-de-cruys recipe's matrix.

python benchmarks/nmf.py CORPUS_STORE

scikit-learn takes 50 updates, on the dense or the sparse matrix, whichever is faster. Ours takes the fewest
updates, in fives, that reach the same divergence.
"""

import sys
import time
import warnings
from pathlib import Path

from sklearn.decomposition import non_negative_factorization
from threadpoolctl import threadpool_limits
from timing import measure_cpu_seconds

from polyad.corpus.store import Corpus
from polyad.training.counts import compute_window_associations
from polyad.training.embeddings.nmf import compute_kl_divergence, fit_nmf
from polyad.training.recipe import load_recipe
from polyad.training.run import TrainingRun, select_words
from polyad.utils.parallel import Workers


def main() -> None:
    settings = load_recipe("van-de-cruys").settings
    corpus = TrainingRun(Corpus.open(Path(sys.argv[1])), 0, Workers()).encode_corpus(
        settings.vocabulary.least_count
    )
    nouns, factors = (
        select_words(corpus, "noun", settings.vocabulary.nouns, settings.vocabulary),
        settings.nmf.factors,
    )
    v = compute_window_associations(corpus, nouns, settings.window)
    threadpool_limits(1)
    warnings.simplefilter("ignore")

    def run_peer(matrix, updates):
        options = {"init": "random", "solver": "mu", "beta_loss": 1, "tol": 0, "random_state": 0}
        return non_negative_factorization(matrix, n_components=factors, max_iter=updates, **options)[:2]

    matrix = min((v, v.toarray()), key=lambda item: measure_cpu_seconds(lambda: run_peer(item, 1)))
    start = time.process_time()
    w, h = run_peer(matrix, 50)
    peer_seconds, target = time.process_time() - start, compute_kl_divergence(v, w, h)
    print(f"{v.shape}, {v.nnz:,} non-zero. scikit-learn: {peer_seconds:.1f} s, divergence {target:,.0f}")

    fit_nmf(v, factors, 1, 0, Workers(1))  # compiles
    for step, min_updates in ((1.0, 45), (1.8, 20)):
        for updates in range(min_updates, 101, 5):
            start = time.process_time()
            w, h = fit_nmf(v, factors, updates, 0, Workers(1), step)
            seconds = time.process_time() - start
            if (reached := compute_kl_divergence(v, w, h)) <= target:
                break
        print(
            f"Step {step}: {updates} updates, {seconds:.1f} s, KL {reached:,.0f}, {peer_seconds / seconds:.1f}x"
        )


if __name__ == "__main__":
    main()
