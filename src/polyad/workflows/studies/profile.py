"""`profile`: rank the verbs and descriptions associated with a noun or a name, by relation."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats, Ints, split_into_slices
from polyad.errors import SettingsError
from polyad.search.aliases import Aliases
from polyad.search.external_metadata import Metadata
from polyad.search.index import ABSENT, DESCRIPTION_TYPES, EventIndex
from polyad.search.metadata_fields import NO_GROUP, Groups
from polyad.search.metadata_filter import Where
from polyad.search.scope import Scope, Words, describe_pronouns, find_prepositional_arguments, validate_words
from polyad.search.word_matching import find_lemma_ids, has_lemma
from polyad.workflows.studies.study import Study
from polyad.workflows.studies.study_data import build_required_query, find_groups_in_scope
from polyad.workflows.studies.verb_scores import compute_mean_scores, read_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from polyad.corpus.inputs import Inputs

_POSSESSION_VERBS = ["have", "haben"]
_CHUNK_ROWS = 500_000


@dataclass(frozen=True)
class _Edges:
    """Noun-word edges in the event table or the description table. Each array has a value per row of that table."""

    column_prefix: str  # of the table's `status`, `document` and `sentence` columns in the index
    nouns: Ints  # filler ids
    words: Ints  # filler ids
    mask: Array  # the rows that are edges


def profile(
    corpus: "Inputs | EventIndex",
    word: Words,
    *,
    by: str | None = None,
    preposition: Words = None,
    scores: str | os.PathLike[str] | Mapping[str, float] | None = None,
    where: Where = None,
    aliases: Aliases = None,
    metadata: Metadata = None,
    status: Words = None,
    unit: str | None = None,
) -> Study:
    """List what a noun or a name does, undergoes, receives, is given, has, is said to be and is called.

    Args:
        corpus: a corpus store, or any input that `polyad.index` accepts.
        word: a noun or a name, or a list of them to count as one.
        by: a metadata field, for a profile in each group; "year:10" gives decades.
        preposition: also list the verbs that take it after this preposition, such as "against".
        scores: a table of verbs with scores, or a dict of them. The result is then the mean in each group.
        where, aliases, metadata: as in `search`.
        status: the statuses of the events and descriptions to include. Default: asserted.
        unit: the independent unit of the intervals of `scores`, as in `contrast`.

    Returns:
        A Study with a row for each relation and word, ranked by `association`: the log-likelihood ratio against
        all other nouns in that relation and group.

    Raises:
        SettingsError: if the corpus lacks the word or the field.
        InputError: if the table of scores cannot be read.

    Example:
        profile("archive", "immigrant", by="year:50").table()
    """
    if not (words := validate_words(word, "word")):
        raise SettingsError("Give a noun or a name to profile.")
    if unit is not None and scores is None:
        raise SettingsError(
            f"unit={unit!r} applies to the intervals of --scores. A profile itself has no test."
        )
    verb_scores = None if scores is None else read_scores(scores)
    scope = Scope.from_corpus(corpus, where, aliases, status or "asserted", metadata)
    notes: list[str] = []
    target = build_required_query(scope, "subject", words, notes)
    groups = find_groups_in_scope(scope, by, notes) if by else None
    for role in ("subject", "object"):
        notes += describe_pronouns(scope.count_pronoun_misses({role: target.fillers}))
    if verb_scores is not None:
        return compute_mean_scores(scope, target.fillers, verb_scores, groups, unit, notes)

    prepositions = [name.strip().lower() for name in validate_words(preposition, "preposition")]
    for name in prepositions:
        notes += scope.build_query(name, []).warnings
    rows, evidence = _rank_relations(
        scope, target.fillers, _list_name_words(scope.index, target.lemmas), prepositions, groups
    )
    statuses = " or ".join(scope.statuses)
    notes.append(f"Counted {len(evidence):,} {statuses} uses of {', '.join(target.lemmas)}.")

    def draw(rows: pl.DataFrame) -> "Figure":
        from polyad.workflows.studies import figures

        return figures.plot_profile(rows, ", ".join(words), groups)

    return Study(scope.index, rows, lambda: evidence, draw, notes)


def _list_name_words(index: EventIndex, names: list[str]) -> list[str]:
    """Return the modifiers in `names` and in their aliases, such as the "united" of "united states"."""
    aliases = index.aliases.name_by_alias if index.aliases else {}
    phrases = [*names, *(alias for alias, name in aliases.items() if name in names)]
    return [word for phrase in phrases for word in phrase.lower().split()[:-1]]


def _rank_relations(
    scope: Scope, is_target: Array, name_words: list[str], prepositions: list[str], groups: Groups | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the profile of the fillers in the mask `is_target`, and a row for each occurrence that it counts.

    The adjectives in `name_words` are part of the target, and do not describe it.
    """
    index = scope.index
    name_word_ids = find_lemma_ids(index, name_words, ["adjective"]).tolist()
    if groups:
        labels, group_count = groups.document_group_ids, len(groups.names)
    else:  # the selected documents form one group
        labels, group_count = np.where(scope.document_mask, 0, NO_GROUP).astype(np.int32), 1
    rows, evidence = [], []
    for relation, edge_sets in _iter_relations(index, prepositions):
        occurrences, background = _find_occurrences(scope, is_target, edge_sets, labels)
        if relation == "is called":
            occurrences = occurrences.filter(~pl.col("lemma").is_in(name_word_ids))
        associations = _compute_associations(occurrences, background, len(index.lemmas), group_count)
        words = _decode_words(index, relation, associations)
        rows.append(
            words.sort("group", "association", "count", "word", descending=[False, True, True, False])
        )
        evidence.append(_decode_words(index, relation, occurrences.drop("document")))
    return _decode_groups(pl.concat(rows), groups), _decode_groups(pl.concat(evidence), groups)


def _iter_relations(index: EventIndex, prepositions: list[str]) -> Iterator[tuple[str, list[_Edges]]]:
    """Yield each relation's name and edges lazily, to limit memory use on a large corpus."""

    def get_event_edges(noun_role: str, word_role: str, mask: Array | bool = True) -> _Edges:
        nouns = index.read_column(noun_role)
        return _Edges("", nouns, index.read_column(word_role), (nouns != ABSENT) & mask)

    def get_description_edges(*types: str) -> _Edges:
        nouns, words = index.read_column("description_noun"), index.read_column("description_word")
        mask = np.isin(DESCRIPTION_TYPES, types)[index.read_column("description_link")]
        return _Edges("description_", nouns, words, mask)

    yield "does", [get_event_edges("subject", "verb")]
    yield "undergoes", [get_event_edges("object", "verb")]
    yield "receives", [get_event_edges("recipient", "verb")]
    yield "is given", [get_event_edges("recipient", "object")]
    possession_ids = find_lemma_ids(index, _POSSESSION_VERBS, ["verb"])
    is_possession = has_lemma(index, possession_ids)[index.read_column("verb")]
    yield "has", [get_event_edges("subject", "object", is_possession), get_description_edges("possession")]
    yield "is", [get_description_edges("predicate")]
    # Apposition is symmetric: "Burns, the poet" and "the poet, Burns".
    appositions = get_description_edges("apposition")
    reversed_appositions = replace(appositions, nouns=appositions.words, words=appositions.nouns)
    yield "is called", [get_description_edges("apposition", "adjective"), reversed_appositions]
    for name in prepositions:
        yield f"is done {name}", list(_iter_preposition_edges(index, name))


def _iter_preposition_edges(index: EventIndex, preposition: str) -> Iterator[_Edges]:
    """Yield the edges from each event's verb to its first noun after `preposition`, then its second, and so on."""
    events, filler_ids = find_prepositional_arguments(index, preposition)
    verbs = index.read_column("verb")
    while True:
        distinct_events, first_rows = np.unique(events, return_index=True)
        nouns = np.full(len(verbs), ABSENT, np.int32)
        nouns[distinct_events] = filler_ids[first_rows]
        yield _Edges("", nouns, verbs, nouns != ABSENT)
        events, filler_ids = np.delete(events, first_rows), np.delete(filler_ids, first_rows)
        if not len(events):
            return


def _iter_edge_chunks(scope: Scope, edges: _Edges, labels: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Yield (rows, lemma ids, group ids) of the `edges` in scope that have a group, and a word that is no pronoun."""
    index = scope.index
    documents = index.read_column(edges.column_prefix + "document")
    statuses = index.read_column(edges.column_prefix + "status")
    is_word = ~index.is_pronoun
    is_word[ABSENT] = False
    for chunk in split_into_slices(len(documents) or 1, _CHUNK_ROWS):
        is_included = edges.mask[chunk] & scope.is_included(documents[chunk], statuses[chunk])
        rows = chunk.start + np.flatnonzero(is_included)
        lemma_ids, group_ids = index.filler_lemma_ids[edges.words[rows]], labels[documents[rows]]
        keep_mask = is_word[lemma_ids] & (group_ids != NO_GROUP)
        yield rows[keep_mask], lemma_ids[keep_mask], group_ids[keep_mask]


def _find_occurrences(
    scope: Scope, is_target: Array, edge_sets: list[_Edges], labels: Ints
) -> tuple[pl.DataFrame, list[tuple[Ints, Ints]]]:
    """Return the target's occurrences in one relation, and chunks of (lemma ids, group ids) for all nouns."""
    occurrences = []
    background: list[tuple[Ints, Ints]] = []
    for edges in edge_sets:
        for rows, lemma_ids, group_ids in _iter_edge_chunks(scope, edges, labels):
            background.append((lemma_ids, group_ids.astype(np.int16)))
            has_target = is_target[edges.nouns[rows]] & ~is_target[edges.words[rows]]
            columns = {"group": group_ids[has_target], "lemma": lemma_ids[has_target]}
            for name in ("document", "sentence"):
                columns[name] = scope.index.read_column(edges.column_prefix + name)[rows[has_target]]
            event = None if edges.column_prefix else pl.Series(rows[has_target])
            occurrences.append(pl.DataFrame(columns).with_columns(event=pl.lit(event).cast(pl.Int64)))
    return pl.concat(occurrences), background


def _compute_associations(
    occurrences: pl.DataFrame, background: list[tuple[Ints, Ints]], lemma_count: int, group_count: int
) -> pl.DataFrame:
    """Return a row for each group and lemma of `occurrences`, with its counts, `share` and `association`."""
    rows = occurrences.group_by("group", "lemma").agg(
        count=pl.len(), documents=pl.col("document").n_unique(), sentence=pl.col("sentence").min()
    )
    groups = rows["group"].to_numpy()
    joint_counts = rows["count"].to_numpy().astype(np.int64)
    distinct_ids, inverse = np.unique(rows["lemma"].to_numpy(), return_inverse=True)
    row_by_lemma = np.full(lemma_count, len(distinct_ids))  # the last row is for all other lemmas
    row_by_lemma[distinct_ids] = np.arange(len(distinct_ids))
    word_counts = np.zeros((len(distinct_ids) + 1, group_count), np.int64)
    for lemma_ids, group_ids in background:
        cells = row_by_lemma[lemma_ids] * group_count + group_ids
        word_counts += np.bincount(cells, minlength=word_counts.size).reshape(word_counts.shape)

    target_counts = np.bincount(groups, joint_counts, group_count)[groups]
    totals = word_counts.sum(axis=0)[groups]
    association = compute_signed_g2(joint_counts, target_counts, word_counts[inverse, groups], totals)
    rows = rows.with_columns(share=joint_counts / target_counts, association=association)
    return rows.select(pl.exclude("sentence"), "sentence")


def _decode_words(index: EventIndex, relation: str, table: pl.DataFrame) -> pl.DataFrame:
    """Prepend a `relation` column to `table`, and replace its lemma ids with a `word` column."""
    words = index.decode_lemmas(table["lemma"].to_numpy()).alias("word")
    relations = pl.repeat(relation, pl.len()).alias("relation")
    return table.select(relations, "group", words, pl.exclude("group", "lemma"))


def _decode_groups(table: pl.DataFrame, groups: Groups | None) -> pl.DataFrame:
    if groups is None:
        return table.drop("group")
    return table.with_columns(pl.Series("group", groups.names).gather(table["group"]))


def compute_signed_g2(joint: Array, row_sum: Array, column_sum: Array, total: Array) -> Floats:
    """Return Dunning's G2 of 2 by 2 tables with these marginals, negated where `joint` is below its expectation."""
    neither = total - row_sum - column_sum + joint
    observed = np.array([joint, row_sum - joint, column_sum - joint, neither], float)
    products = [a * b for a in (row_sum, total - row_sum) for b in (column_sum, total - column_sum)]
    ratios = np.divide(observed, np.array(products) / total, out=np.ones_like(observed), where=observed > 0)
    sign = np.sign(joint - row_sum * column_sum / total)
    signed_g2: Floats = sign * 2 * (observed * np.log(ratios)).sum(axis=0)
    return signed_g2
