"""The processor time and peak memory of `profile` and `contrast`, against the same counts in pandas.

python benchmarks/studies.py STORE WORD

The groups are the documents' sources: the field `folder`. Each job runs in a process of its own, imports included,
once the search index exists. pandas gets only the five columns of `events` that it needs, and computes no interval
and no test.
"""

import resource
import subprocess
import sys
import time

import numpy as np


def run_polyad(job: str, store: str, word: str) -> None:
    import polyad

    if job == "profile":
        polyad.profile(store, word).table(50)
    else:
        polyad.contrast(store, by="folder", subject=word if job == "contrast of a word" else None).table(50)


def run_pandas(store: str, word: str) -> None:
    import pandas as pd
    import polars as pl

    from polyad.corpus.inputs import read_events
    from polyad.corpus.store import ReadOptions
    from polyad.utils.parallel import Workers

    names = ["subject", "verb", "object", "status", pl.col("document").str.extract("^(.*?)/").alias("source")]
    tables = read_events(store, ReadOptions(), Workers(1))
    events = pd.concat(pd.DataFrame(table.select(names).to_dict(as_series=False)) for table, _ in tables)
    report("reading `events` into pandas", 0)

    def log_odds(events: pd.DataFrame, role: str) -> None:
        counts = events.groupby([role, "source"]).size().unstack(fill_value=0)
        rest = counts.rsub(counts.sum(axis=1), axis=0)
        (np.log((counts + 1) / counts.sum()) - np.log((rest + 1) / rest.sum())).max(axis=1).nlargest(50)

    def compute_profile(events: pd.DataFrame) -> None:
        for role in ("subject", "object"):
            together = events.loc[events[role] == word, "verb"].value_counts()
            np.log(together / events.loc[events[role].notna(), "verb"].value_counts()).nlargest(50)

    jobs = {
        "profile": compute_profile,
        "contrast of a word": lambda events: log_odds(events[events["subject"] == word], "verb"),
        "contrast": lambda events: [log_odds(events, role) for role in ("verb", "subject", "object")],
    }
    for name, job in jobs.items():
        start = time.process_time()
        job(events[events["status"] == "asserted"])
        report(f"then {name} in pandas", start)


def report(name: str, start: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(f"{name}: {time.process_time() - start:.2f} s, {peak:,} MB", flush=True)


if __name__ == "__main__":
    store, word, *selected_jobs = sys.argv[1:]
    if not selected_jobs:
        for job in ("profile", "contrast of a word", "contrast", "pandas"):
            subprocess.run([sys.executable, __file__, store, word, job], check=True)
    elif selected_jobs == ["pandas"]:
        run_pandas(store, word)
    else:
        run_polyad(selected_jobs[0], store, word)
        report(selected_jobs[0], 0)
