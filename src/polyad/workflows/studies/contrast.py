"""`contrast`: find the verbs, subjects and objects whose rates differ between groups of documents."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.errors import SettingsError
from polyad.search.aliases import Aliases
from polyad.search.external_metadata import Metadata
from polyad.search.index import ABSENT, EventIndex
from polyad.search.metadata_fields import NO_GROUP, Groups
from polyad.search.metadata_filter import Where
from polyad.search.scope import (
    Prepositions,
    Scope,
    Words,
    describe_pronouns,
    get_role_fillers,
    is_role,
    parse_roles,
    validate_words,
)
from polyad.workflows.studies.keyness import compare_groups
from polyad.workflows.studies.study import Study
from polyad.workflows.studies.study_data import check_min_count, find_groups_in_scope, select_matching_events
from polyad.workflows.studies.units import Units, describe_small_groups, select_units

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from polyad.corpus.inputs import Inputs

_ROLE_PRIORITY = ("verb", "object", "subject")  # the first unconstrained role is compared by default


class _RoleOccurrences(NamedTuple):
    """The events that have a word other than a pronoun in a role."""

    events: Ints
    lemma_ids: Ints
    pronoun_count: int  # excluded events


def contrast(
    corpus: "Inputs | EventIndex",
    by: str,
    *,
    subject: Words = None,
    verb: Words = None,
    object: Words = None,
    recipient: Words = None,
    preposition: Prepositions = None,
    role: Words = None,
    where: Where = None,
    aliases: Aliases = None,
    metadata: Metadata = None,
    status: Words = None,
    min_count: int = 5,
    unit: str | None = None,
) -> Study:
    """Find the words whose rates differ between groups of documents, in the events that have the given roles.

    Args:
        corpus: a corpus store, or any input that `polyad.index` accepts.
        by: the metadata field that defines the groups; "year:10" gives decades.
        subject, verb, object, recipient, preposition, where, aliases, metadata: as in `search`.
        role: the role whose words are compared: verb, subject, object, recipient or a preposition. By default the first
            of verb, object and subject that is unconstrained, or all three if no role is given.
        status: the event statuses to include. Default: asserted.
        min_count: words with fewer occurrences are not tested.
        unit: the metadata field whose values are the independent units of the test, or "document". Default: the
            coarsest field that is nested in the groups, such as the author, if there is one.

    Returns:
        A Study with a row for each word: each group's count and rate, the log odds and any trend with their
        intervals, and whether it is `significant` among all the words tested. Significant rows come first.

    Raises:
        SettingsError: if the corpus lacks a word or field, or fewer than two groups have such events.

    Example:
        contrast("archive", by="party", subject="government").table()
    """
    check_min_count(min_count)
    words_by_role = parse_roles(preposition, subject=subject, verb=verb, object=object, recipient=recipient)
    scope = Scope.from_corpus(corpus, where, aliases, status or "asserted", metadata)
    index = scope.index
    roles = _select_compared_roles(index, words_by_role, role)
    notes: list[str] = []
    groups = find_groups_in_scope(scope, by, notes, min_groups=2)
    units = select_units(index.documents, groups, unit, notes)
    events = select_matching_events(scope, words_by_role, groups, notes)

    tables = []
    for name in roles:
        role_events, lemma_ids, pronoun_count = _find_role_occurrences(index, name, events)
        notes += describe_pronouns({name: pronoun_count})
        documents = index.read_column("document")[role_events]
        # Only the first role must occur in two groups; `compare_groups` raises an error if it does not.
        if name != roles[0] and len(np.unique(groups.document_group_ids[documents])) < 2:
            continue
        keyness = compare_groups(
            documents, lemma_ids, groups, min_count, units, alpha_proportion=1 / len(roles)
        )
        examples = role_events[find_example_indexes(keyness, lemma_ids, documents, groups)]
        words = index.decode_lemmas(keyness["item"].to_numpy())
        role_columns = [(words if other == name else words.clear(len(words))).alias(other) for other in roles]
        sentences = pl.Series("sentence", index.read_column("sentence")[examples])
        tables.append(keyness.select(*role_columns, pl.exclude("item"), sentences))
    rows = pl.concat(tables, how="diagonal").sort(~pl.col("significant"), maintain_order=True)
    if rows.is_empty():
        notes.append(f"No word occurs {min_count} times in these events. Lower --min-count.")
    notes += describe_sample(scope, events, groups, units)

    def build_evidence() -> pl.DataFrame:
        role_tables = []
        for name in roles:
            role_events, lemma_ids, _ = _find_role_occurrences(index, name, events)
            sentence_ids = index.read_column("sentence")[role_events]
            occurrences = pl.DataFrame(
                {name: index.decode_lemmas(lemma_ids), "sentence": sentence_ids, "event": role_events}
            )
            role_tables.append(occurrences.join(rows.select(name), name, "semi", maintain_order="left"))
        return pl.concat(role_tables, how="diagonal")

    return Study(index, rows, build_evidence, make_keyness_plotter(roles, groups), notes, units.field)


def _find_role_occurrences(index: EventIndex, role: str, events: Ints) -> _RoleOccurrences:
    events, filler_ids = get_role_fillers(index, role, events)
    lemma_ids = index.filler_lemma_ids[filler_ids]
    is_pronoun = index.is_pronoun[lemma_ids]
    is_word = (lemma_ids != ABSENT) & ~is_pronoun
    return _RoleOccurrences(events[is_word], lemma_ids[is_word], int(is_pronoun.sum()))


def find_example_indexes(keyness: pl.DataFrame, items: Ints, documents: Ints, groups: Groups) -> Ints:
    """Return, for each row of `keyness`, the index in `items` of its first occurrence, preferably in its `group`.

    `keyness` is the result of `compare_groups` for the other three arguments.
    """
    tested_items = keyness["item"].to_numpy()
    group_ids = range(len(groups.names))
    item_groups = np.full(items.max() + 1, NO_GROUP, np.int32)
    item_groups[tested_items] = keyness["group"].replace_strict(
        groups.names, group_ids, return_dtype=pl.Int32
    )
    # Occurrences in other groups rank after all those in the item's group.
    ranks = np.arange(len(items))
    ranks[item_groups[items] != groups.document_group_ids[documents]] += len(items)
    best_ranks = np.full(len(item_groups), 2 * len(items))
    np.minimum.at(best_ranks, items, ranks)
    indexes: Ints = best_ranks[tested_items] % len(items)
    return indexes


def describe_sample(scope: Scope, events: Ints, groups: Groups, units: Units) -> list[str]:
    """Return a note of the sample size, and a warning if there are too few units for a test."""
    documents = np.flatnonzero(np.bincount(scope.index.read_column("document")[events]))
    note = f"Counted {len(events):,} {' or '.join(scope.statuses)} events in {len(documents):,} documents."
    return [note, *describe_small_groups(units, documents, groups)]


def make_keyness_plotter(columns: list[str], groups: Groups) -> Callable[[pl.DataFrame], "Figure"]:
    """Return a function that plots rows, each labeled by the one of `columns` that is not null in it."""
    label = pl.coalesce(pl.col(name) + (f" ({name})" if len(columns) > 1 else "") for name in columns)

    def draw(rows: pl.DataFrame) -> "Figure":
        from polyad.workflows.studies import figures

        return figures.plot_keyness(rows.with_columns(label=label), groups)

    return draw


def _select_compared_roles(index: EventIndex, words_by_role: dict[str, list[str]], role: Words) -> list[str]:
    roles = list(dict.fromkeys(name.strip().lower() for name in validate_words(role, "role")))
    if invalid := [name for name in roles if not is_role(index, name)]:
        raise SettingsError(
            f"There is no role {invalid[0]!r}. Use verb, subject, object, recipient, or a preposition of the corpus."
        )
    if roles or not words_by_role:
        return roles or ["verb", "subject", "object"]
    open_roles = [name for name, words in words_by_role.items() if not words]  # prepositions without a noun
    open_roles += [name for name in _ROLE_PRIORITY if name not in words_by_role]
    if not open_roles:
        raise SettingsError("Leave a role open to compare its words. `search --by` counts one whole event.")
    return open_roles[:1]
