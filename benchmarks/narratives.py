"""`narratives` against k-means over all-MiniLM-L6-v2: their processor time, and members to judge.

python benchmarks/narratives.py STORE [--sample N] [--seed N]

Both get the same events, and the same kind of label. k-means has a cluster for every 20 events, and is judged only on
the members nearest to their centres, as many as Polyad puts in narratives of ten or more. Each line of a sample is
a label, a member and part of its sentence; the two methods' lines are mixed, and the key to them comes last.
"""

import argparse
import time

import numpy as np
import polars as pl

import polyad

ROLES = ["subject", "verb", "object"]
MIN_SIZE = 10
EVENTS_PER_CLUSTER = 20


def run_k_means(events: pl.DataFrame, member_count: int) -> pl.DataFrame:
    """Return the `member_count` members of large clusters nearest to their centres, with labels."""
    from sentence_transformers import SentenceTransformer
    from sklearn.cluster import KMeans

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    start = time.process_time()
    texts = events.select(pl.concat_str(ROLES, separator=" ")).to_series().to_numpy()
    distinct, inverse, counts = np.unique(texts, return_inverse=True, return_counts=True)
    vectors = encoder.encode(distinct.tolist(), batch_size=256, normalize_embeddings=True)
    fitted = KMeans(len(events) // EVENTS_PER_CLUSTER, n_init=1, random_state=0).fit(
        vectors, sample_weight=counts
    )
    print(f"k-means: {time.process_time() - start:.1f} s, without imports or loading")
    distances = np.linalg.norm(vectors - fitted.cluster_centers_[fitted.labels_], axis=1)
    members = events.select(*ROLES, "example").with_columns(
        cluster=fitted.labels_[inverse], distance=distances[inverse]
    )
    members = members.filter(pl.len().over("cluster") >= MIN_SIZE).sort("distance").head(member_count)
    return members.join(members.group_by("cluster").map_groups(make_label), "cluster")


def make_label(cluster: pl.DataFrame) -> pl.DataFrame:
    """Label as `narratives` does: each role's top words, or "(various)" if they make up under half."""
    parts = []
    for role in ROLES:
        counts = cluster[role].value_counts().sort("count", role, descending=[True, False])
        named = counts.filter(pl.col("count").cum_sum() - pl.col("count") < 0.8 * len(cluster)).head(3)
        is_open = role != "verb" and len(counts) >= 5 and named["count"].sum() < len(cluster) / 2
        parts.append("(various)" if is_open else "/".join(named[role]))
    return cluster.select(pl.col("cluster").first(), label=pl.lit(" ".join(parts)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--sample", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    polyad.narratives(options.store, verb="make")  # builds the index
    start = time.process_time()
    polyad.narratives(options.store).table()
    print(f"Polyad: {time.process_time() - start:.2f} s, without imports")
    events = polyad.narratives(options.store, min_count=1).sentences()
    clustered = events.filter(pl.len().over("narrative") >= MIN_SIZE)
    is_open = clustered["label"].str.contains("(various)", literal=True)
    print(
        f"{len(clustered):,} of {len(events):,} events are in large narratives, {is_open.sum():,} with an open role"
    )
    samples = [
        members.sort("label", *ROLES, "example")
        .sample(options.sample, seed=options.seed)
        .select("label", *ROLES, "example", method=pl.lit(name))
        for name, members in (("P", clustered), ("K", run_k_means(events, len(clustered))))
    ]
    mixed = pl.concat(samples).sample(fraction=1, shuffle=True, seed=options.seed)
    for index, (name, *words, sentence, _) in enumerate(mixed.iter_rows()):
        stem_of_object = words[-1].split()[-1][:4]
        start = max(0, sentence.lower().find(stem_of_object) - 70)
        print(index, name, "<-", *words, "|", sentence[start : start + 120])
    print("Key:", "".join(mixed["method"]))


if __name__ == "__main__":
    main()
