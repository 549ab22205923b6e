"""The false alarm rate of `contrast`, and its power for differences planted in a real corpus.

python benchmarks/contrasts.py STORE [--by FIELD...] [--groups N...] [--shuffle FIELD] [--plant TIMES...]

Each run assigns the values of the --shuffle field to groups at random, so that the null hypothesis holds. With
--groups, each value goes whole to one of N groups. With --by, the values are put in random order and cut into that
field's groups, so some are split. With --plant, randomly chosen events of one group are then rewritten, so that ten
verbs are that many times as common. The same runs are tested with the default unit, and with documents as units.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np

from polyad.search.index import ABSENT
from polyad.search.metadata_fields import NO_GROUP, Groups
from polyad.search.scope import Scope
from polyad.workflows.studies.keyness import compare_groups
from polyad.workflows.studies.study_data import find_groups_in_scope, select_matching_events
from polyad.workflows.studies.units import select_units

PLANTED_VERB_COUNT = 10  # verbs
MIN_PLANTED_COUNT, MAX_PLANTED_COUNT = 50, 500  # of a verb that may be planted
MIN_COUNT = 5  # of a verb that is tested


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--by", nargs="+", default=[])
    parser.add_argument("--groups", type=int, nargs="+", default=[])
    parser.add_argument("--shuffle", default="document")
    parser.add_argument("--where", action="append")
    parser.add_argument("--subject")
    parser.add_argument("--roles", nargs="+", default=["verb"])
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--plant", type=float, nargs="+", default=[1])
    options = parser.parse_args()
    scope = Scope.from_corpus(options.store, options.where, None, "asserted", None)
    roles = {"subject": [options.subject]} if options.subject else {}
    for by in [*options.groups, *options.by]:
        for factor in options.plant:
            rng = np.random.default_rng(1)
            alarms, detected, fields = Counter(), Counter(), Counter()
            for groups in iter_random_groups(scope, by, options.shuffle, options.runs, rng):
                events = select_matching_events(scope, roles, groups, [])
                occurrences, planted = read_occurrences(
                    scope.index, events, options.roles, groups, factor, rng
                )
                for unit in (None, "document"):
                    units = select_units(scope.index.documents, groups, unit, [])
                    significant = find_significant_words(occurrences, groups, units)
                    alarms[unit] += bool(significant - planted)
                    detected[unit] += len(significant & planted)
                    fields[units.field] += unit is None
            for unit in (None, "document"):
                line = f"{by}, unit {unit or dict(+fields)}: false alarms in {alarms[unit]} of {options.runs} runs"
                if factor > 1:
                    planted_count = PLANTED_VERB_COUNT * options.runs
                    line += f", {detected[unit]} of {planted_count} planted at {factor:g} times found"
                print(line, flush=True)


def iter_random_groups(scope: Scope, by: str | int, shuffled_field: str, run_count: int, rng):
    """Yield random groupings of the values of `shuffled_field`. `by` is a field, or a number of groups."""
    shuffled_ids = np.where(scope.document_mask, np.arange(len(scope.document_mask)), NO_GROUP)
    if shuffled_field != "document":
        shuffled_ids = find_groups_in_scope(scope, shuffled_field, []).document_group_ids
    if isinstance(by, str):
        groups = find_groups_in_scope(scope, by, [])
    else:
        groups = Groups("random group", [str(i) for i in range(by)], np.minimum(shuffled_ids, 0), None)
    documents = np.flatnonzero(groups.document_group_ids != NO_GROUP)
    value_ids = shuffled_ids[documents]
    for _ in range(run_count):
        ranks = rng.permutation(value_ids.max() + 1)[value_ids]
        labels = groups.document_group_ids.copy()
        if isinstance(by, str):
            labels[documents[np.argsort(ranks, kind="stable")]] = np.sort(labels[documents])
        else:
            labels[documents] = ranks % by
        yield replace(groups, document_group_ids=labels)


def read_occurrences(index, events, roles: list[str], groups: Groups, factor: float, rng):
    """Return the (document ids, lemma ids) of each role's words, and the set of planted verbs."""
    documents = index.read_column("document")[events]
    occurrences, planted = [], set()
    for role in roles:
        lemma_ids = index.get_lemma_ids(role, events)
        if role == "verb":
            lemma_ids, planted = insert_planted_verbs(
                lemma_ids, groups.document_group_ids[documents], factor, rng
            )
        is_word = (lemma_ids != ABSENT) & ~index.is_pronoun[lemma_ids]
        occurrences.append((documents[is_word], lemma_ids[is_word]))
    return occurrences, planted


def find_significant_words(occurrences, groups: Groups, units) -> set[int]:
    tables = [compare_groups(*role, groups, MIN_COUNT, units, 1 / len(occurrences)) for role in occurrences]
    return {item for rows in tables for item in rows.filter("significant")["item"]}


def insert_planted_verbs(verbs, labels, factor: float, rng):
    """Return `verbs` with some replaced, and the set of verbs that became `factor` times as frequent."""
    if factor == 1:
        return verbs, set()
    counts = np.bincount(verbs)
    planted = rng.choice(
        np.flatnonzero((counts >= MIN_PLANTED_COUNT) & (counts <= MAX_PLANTED_COUNT)),
        PLANTED_VERB_COUNT,
        replace=False,
    )
    in_group = np.flatnonzero((labels == rng.choice(labels)) & ~np.isin(verbs, planted))
    extra_counts = (factor - 1) * counts[planted] * len(in_group) / len(verbs)
    added = np.repeat(planted, np.round(extra_counts).astype(int))
    changed = verbs.copy()
    changed[rng.choice(in_group, len(added), replace=False)] = added
    return changed, set(planted.tolist())


if __name__ == "__main__":
    main()
