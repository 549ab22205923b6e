"""Select a study's document groups and events. Each function appends a warning to `notes` for what it excludes."""

import numpy as np

from polyad.arrays import Array, Ints
from polyad.errors import SettingsError
from polyad.search.metadata_fields import NO_GROUP, Groups, group_documents
from polyad.search.scope import RoleQuery, Scope, describe_pronouns

MAX_GROUPS = 500


def find_groups_in_scope(scope: Scope, by: str, notes: list[str], min_groups: int = 1) -> Groups:
    """Group the documents in `scope` by the field `by`, in numeric order or else in order of first occurrence."""
    groups = group_documents(scope.index.documents, by)
    notes += groups.warnings
    if missing_count := int((scope.document_mask & (groups.document_group_ids == NO_GROUP)).sum()):
        notes.append(f"Left out {missing_count:,} of the documents, which have no {groups.field}.")
    labels = np.where(scope.document_mask, groups.document_group_ids, NO_GROUP)
    group_ids, first_documents = np.unique(labels[labels != NO_GROUP], return_index=True)
    if groups.values is None:  # "early", "middle" and "late" have an order that is not alphabetical
        group_ids = group_ids[np.argsort(first_documents)]
    if not min_groups <= len(group_ids) <= MAX_GROUPS:
        bin_advice = f"Use bins, as in {groups.field}:10, or choose some with --where."
        advice = bin_advice if len(group_ids) > MAX_GROUPS else "Name another field."
        raise SettingsError(
            f"by={by!r} must give {min_groups} to {MAX_GROUPS} groups, got {len(group_ids):,}. {advice}"
        )
    new_ids = np.full(len(groups.names) + 1, NO_GROUP, np.int32)  # the last element is for NO_GROUP
    new_ids[group_ids] = np.arange(len(group_ids))
    names = [groups.names[group_id] for group_id in group_ids]
    values = None if groups.values is None else groups.values[group_ids]
    return Groups(groups.field, names, new_ids[labels], values, groups.bin_width)


def build_required_query(scope: Scope, role: str, words: list[str], notes: list[str]) -> RoleQuery:
    """Return `scope.build_query(role, words)`, but raise SettingsError if the corpus has none of `words`."""
    query = scope.build_query(role, words)
    if query.warnings and len(query.warnings) >= len(words):
        raise SettingsError(" ".join(query.warnings))
    notes += query.warnings
    return query


def select_matching_events(
    scope: Scope, words_by_role: dict[str, list[str]], groups: Groups | None, notes: list[str]
) -> Ints:
    """Return the events in `scope` that match `words_by_role` and, given `groups`, belong to a group."""
    queries = {role: build_required_query(scope, role, words, notes) for role, words in words_by_role.items()}
    filler_masks = {role: query.fillers for role, query in queries.items()}
    notes += describe_pronouns(scope.count_pronoun_misses(filler_masks))
    events = scope.find_events(filler_masks)
    if groups is None:
        return events
    has_group: Array = groups.document_group_ids[scope.index.read_column("document")[events]] != NO_GROUP
    return events[has_group]


def check_min_count(min_count: int) -> None:
    if not isinstance(min_count, int | np.integer) or min_count < 1:
        raise SettingsError(f"min_count must be an integer of at least 1, got {min_count!r}.")
