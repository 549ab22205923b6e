"""The source sentences of a count, with the counted words highlighted."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from polyad.arrays import Ints
from polyad.search.index import STATUSES, EventIndex
from polyad.search.metadata_fields import group_documents
from polyad.search.scope import NAMED_ROLES
from polyad.workflows.studies.study import Study
from polyad.workflows.views.sentence_tokens import SentenceTokens
from polyad.workflows.views.spans import TextRun

WordsByRole = dict[str, list[str]]

# A profile's event relation -> (role of the profiled noun, role of the row's word).
_RELATION_ROLES = {
    "does": ("subject", "verb"),
    "undergoes": ("object", "verb"),
    "receives": ("recipient", "verb"),
    "is given": ("recipient", "object"),
    "has": ("subject", "object"),
}
# A profile's description relation -> its types, from DESCRIPTION_TYPES.
_RELATION_DESCRIPTIONS = {
    "has": ["possession"],
    "is": ["predicate"],
    "is called": ["apposition", "adjective"],
}
_PREPOSITION_RELATION_PREFIX = "is done "
_KEY_COLUMNS = ("relation", "word", "kind", "narrative", "role")  # identify a row of a study
_NON_ROLE_COLUMNS = ("narrative", "label", "sentence", "event")


def highlight_events(
    index: EventIndex, event_ids: Ints, texts: Iterable[str], query: WordsByRole
) -> list[list[TextRun]]:
    """Highlight the named roles of each of `event_ids`, and the prepositions of `query`, in the item of `texts`."""
    sentence_ids = index.read_column("sentence")[event_ids].tolist()
    words_by_role = {**query, **{role: [] for role in NAMED_ROLES}}
    sentences = []
    for sentence_id, text, event_id in zip(sentence_ids, texts, event_ids.tolist(), strict=True):
        tokens = SentenceTokens(index, sentence_id)
        sentences.append(tokens.split_text(text, tokens.find_event_roles(event_id, words_by_role)))
    return sentences


def select_row_evidence(study: Study, row_index: int, by: str | None, group: str | None) -> pl.DataFrame:
    """Return the rows of `Study.evidence` that one row of `study` counts, optionally in one `group` of `by`."""
    row = study.rows.row(row_index, named=True)
    evidence = study.build_evidence()
    shared_columns = [name for name in evidence.columns if name in row and name != "sentence"]
    # A narrative's row has only its most frequent words, so its key is its id. A contrast's key is its words.
    key_columns = [name for name in shared_columns if name in _KEY_COLUMNS] or shared_columns
    evidence = evidence.filter(pl.col(name).eq_missing(row[name]) for name in key_columns)
    if "sense" in row and "group" in row:
        if row["sense"] in evidence["sense"]:
            evidence = evidence.filter(sense=row["sense"])
        else:  # the row "other senses" counts the senses that have no row
            evidence = evidence.join(study.rows, on="sense", how="anti", maintain_order="left")
    if by and group is not None:
        documents = study.index.read_column("sentence_document")[evidence["sentence"].to_numpy()]
        evidence = evidence.filter(group_documents(study.index.documents, by).get_labels(documents) == group)
    return evidence


def highlight_evidence(
    index: EventIndex, evidence: pl.DataFrame, texts: Iterable[str], query: WordsByRole, statuses: list[str]
) -> list[list[TextRun]]:
    """Highlight the tokens that each row of `evidence` counts, and those that matched `query`.

    Args:
        texts: the sentence of each row.
        query: the study's query words by role, with those of a profile under "word".
        statuses: those of the descriptions that a profile counts.
    """
    status_codes = [code for code, name in enumerate(STATUSES) if name in statuses or "all" in statuses]
    sentences = []
    for row, text in zip(evidence.iter_rows(named=True), texts, strict=True):
        tokens = SentenceTokens(index, row["sentence"])
        if row.get("event") is not None:
            roles = tokens.find_event_roles(row["event"], _get_counted_roles(row, query))
        elif "relation" in row:
            types = _RELATION_DESCRIPTIONS[row["relation"]]
            roles = tokens.find_descriptions(query["word"], row["word"], types, status_codes)
        else:
            roles = tokens.find_term(row["word"], row["kind"])
        sentences.append(tokens.split_text(text, roles))
    return sentences


def _get_counted_roles(row: Mapping[str, Any], query: WordsByRole) -> WordsByRole:
    """Return the words by role that the event of an evidence `row` was counted for."""
    if (relation := row.get("relation")) is None:
        return query | {role: [word] for role, word in row.items() if word and role not in _NON_ROLE_COLUMNS}
    prepositional_roles = relation.removeprefix(_PREPOSITION_RELATION_PREFIX), "verb"
    query_role, row_role = _RELATION_ROLES.get(relation, prepositional_roles)
    return {query_role: query["word"], row_role: [row["word"]]}
