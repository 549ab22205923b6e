"""`Hits`: list, count and save the events that a search matched."""

import dataclasses
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polyad.arrays import Floats, Ints
from polyad.errors import SettingsError
from polyad.search.index import ROLES, STATUSES, EventIndex
from polyad.search.metadata_fields import NO_GROUP, find_field, group_documents, list_field_names, parse_bins
from polyad.search.scope import NAMED_ROLES, RoleQuery, Scope, describe_pronouns, get_role_fillers, is_role
from polyad.utils.paths import as_path
from polyad.utils.table_writer import save_tables

_BUILT_IN_FIELDS = (*ROLES, "recipient", "voice", "match", "document")
_MATCH_TYPES = ("exact", "by meaning")
_NO_VALUE = -1
CHUNK_ROWS = 500_000  # bounds the memory that sentence texts take
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QueryExpansion:
    words: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)  # role -> lemma -> cosine
    warnings: list[str] = dataclasses.field(default_factory=list)  # why a role has no words


class _FieldValues(NamedTuple):
    """The hits' values in one field. For a preposition, an event may have several values or none."""

    events: Ints
    codes: Ints  # for each of `events`, an index into `labels`, or _NO_VALUE
    labels: pl.Series
    bin_codes: range | None = (
        None  # for a binned field, the bins from the first document in scope to the last
    )


@dataclass(frozen=True)
class Hits:
    """The result of `search`: exact hits in corpus order, then near-word hits by descending score.

    Example:
        hits = search("archive", subject="police", verb="arrest")
        len(hits), hits.table(20), hits.count_by("year:10"), hits.notes
    """

    scope: Scope
    events: Ints
    scores: Floats  # the product of the roles' similarities; 1 for an exact match
    role_queries: dict[str, RoleQuery]
    is_expanded: bool = False
    find_near_words: Callable[[], QueryExpansion] = QueryExpansion

    @classmethod
    def from_queries(cls, scope: Scope, role_queries: dict[str, RoleQuery]) -> "Hits":
        """Return the exact matches of `role_queries` in `scope`."""
        events = scope.find_events({role: query.fillers for role, query in role_queries.items()})
        return cls(scope, events, np.ones(len(events)), role_queries)

    def __len__(self) -> int:
        return len(self.events)

    @property
    def index(self) -> EventIndex:
        return self.scope.index

    @property
    def query(self) -> dict[str, list[str]]:
        """The lemmas searched for in each role."""
        return {role: query.lemmas for role, query in self.role_queries.items()}

    @property
    def near(self) -> dict[str, dict[str, float]]:
        """Each role's near words, with their similarities. They are only suggestions unless `is_expanded`."""
        return {role: self.find_near_words().words.get(role, {}) for role in self.role_queries}

    @property
    def notes(self) -> list[str]:
        """Warnings about words missing from the corpus, unavailable near words, and unresolved pronouns."""
        warnings = [warning for query in self.role_queries.values() for warning in query.warnings]
        if self.is_expanded:
            warnings += self.find_near_words().warnings
        filler_masks = {role: query.fillers for role, query in self.role_queries.items()}
        return warnings + describe_pronouns(self.scope.count_pronoun_misses(filler_masks))

    @property
    def fields(self) -> list[str]:
        """The fields that `count_by` accepts, in addition to prepositions."""
        names = list_field_names(self.index.documents.drop("document"))
        return [*_BUILT_IN_FIELDS, *(f"meta_{name}" if name in _BUILT_IN_FIELDS else name for name in names)]

    def table(self, limit: int | None = None, skip: int = 0, is_flat: bool = True) -> pl.DataFrame:
        """Return a row for each hit, with its sentence, document, metadata, voice, polarity and modality.

        Args:
            limit: the maximum number of rows. Default: all.
            skip: the offset of the first row.
            is_flat: if False, `prepositions` is a list column, which CSV cannot store, and `particle` is added.
        """
        index = self.index
        rows = slice(skip, None if limit is None else skip + limit)
        events, scores = self.events[rows], self.scores[rows]

        def build_full_name(role: str) -> pl.Expr:
            """Append the final common noun, which the index omits because its lemma was not yet normalized."""
            heads = index.decode_heads(index.read_column(role)[events])
            return pl.col(f"{role}_name") + pl.when(f"{role}_lacks_lemma").then(heads).otherwise(pl.lit(""))

        return index.read_rows("events", events).select(
            *(index.decode_role(role, events) for role in ROLES),
            pl.Series("status", STATUSES).gather(index.read_column("status")[events]),
            pl.Series("exact", scores == 1),
            pl.Series("score", scores.round(3)),
            build_full_name("subject"),
            build_full_name("object"),
            index.decode_role("recipient", events),
            pl.exclude("^(subject|object)_.*$", "particle", "prepositions"),
            *index.read_sources(index.read_column("sentence")[events]),
            *([_format_prepositions()] if is_flat else ["particle", "prepositions"]),
        )

    def iter_tables(self, is_flat: bool = True) -> Iterator[pl.DataFrame]:
        """Yield `table` in chunks. Without hits, yield one empty table."""
        return (self.table(CHUNK_ROWS, offset, is_flat) for offset in range(0, len(self) or 1, CHUNK_ROWS))

    def counts(self) -> dict[str, dict[str, int]]:
        """Count the hits by match type ("exact" or "by meaning") and then by status."""
        statuses = self.index.read_column("status")[self.events]
        is_exact = self.scores == 1
        counts = {}
        for match_type, mask in zip(_MATCH_TYPES, (is_exact, ~is_exact), strict=True):
            totals = np.bincount(statuses[mask], minlength=len(STATUSES)).tolist()
            counts[match_type] = dict(zip(STATUSES, totals, strict=True))
        return counts

    def count_by(self, *fields: str) -> pl.DataFrame:
        """Count the hits for each combination of values of `fields`.

        Args:
            fields: each is one of `Hits.fields`, a preposition, or a binned field such as "year:10".

        Returns:
            A row for each combination, with a count for each status and no total. Near-word hits get separate rows.
            A bin without hits has a row of zeros.

        Raises:
            SettingsError: if a field does not exist.
        """
        if not fields:
            raise SettingsError(f"Name a field to count by. This corpus has: {', '.join(self.fields)}.")
        field_names = list(dict.fromkeys(map(str, fields)))
        if self.is_expanded and "match" not in field_names:
            field_names.append("match")
        # Intermediate columns are named by position, since a metadata field may have any name.
        values_by_column = {str(i): self._get_values(name) for i, name in enumerate(field_names)}
        counts = self._count_codes(values_by_column)
        if any(self._is_role(name) or name == "document" for name in fields):
            counts = counts.sort(pl.sum_horizontal(STATUSES), descending=True, maintain_order=True)
        else:
            counts = _add_empty_bins(counts, values_by_column)

        labels = [values.labels.gather(counts[column]) for column, values in values_by_column.items()]
        headers = [f"meta_{column.name}" if column.name in STATUSES else column.name for column in labels]
        if len(set(headers)) < len(headers):  # as with "year" and "year:10"
            headers = field_names
        return pl.DataFrame(dict(zip(headers, labels, strict=True))).hstack(counts.select(STATUSES))

    def filter_by_value(self, field: str, value: str | None) -> "Hits":
        """Return the hits with `value`, or with no value if None, in "status" or a field of `count_by`."""
        if field == "status":
            statuses = self.index.read_column("status")[self.events]
            values = _FieldValues(self.events, statuses, pl.Series(STATUSES))
        else:
            values = self._get_values(field)
        if value is None:
            keep_mask = ~np.isin(self.events, values.events[values.codes != _NO_VALUE])
        else:
            matching_codes = (values.labels == value).arg_true().to_numpy()
            keep_mask = np.isin(self.events, values.events[np.isin(values.codes, matching_codes)])
        return replace(self, events=self.events[keep_mask], scores=self.scores[keep_mask])

    def save(self, path: str | os.PathLike[str], *fields: str) -> None:
        """Write every hit or, given `fields`, the result of `count_by`, to a .csv, .tsv, .xlsx or .parquet file.

        Raises:
            OutputError: if `path` cannot be written or has another extension.
        """
        save_tables([self.count_by(*fields)] if fields else self.iter_tables(), as_path(path))

    def _count_codes(self, values_by_column: dict[str, _FieldValues]) -> pl.DataFrame:
        """Return a sorted row for each combination of value codes, with a count for each status."""
        rows = pl.DataFrame({"event": self.events, "status": self.index.read_column("status")[self.events]})
        for column, values in values_by_column.items():
            codes = pl.DataFrame({"event": values.events.astype(self.events.dtype), column: values.codes})
            rows = rows.join(codes, "event", "left")
        columns = list(values_by_column)
        totals = {name: (pl.col("status") == code).sum() for code, name in enumerate(STATUSES)}
        counts = rows.group_by(columns).agg(**totals)
        return counts.with_columns(pl.col(columns).replace(_NO_VALUE, None)).sort(columns, nulls_last=True)

    def _is_role(self, field: str) -> bool:
        is_metadata = find_field(self.index.documents, field) is not None
        return field in NAMED_ROLES or (not is_metadata and is_role(self.index, field))

    def _get_values(self, field: str) -> _FieldValues:
        index, events = self.index, self.events
        if field == "voice":
            is_passive = index.read_column("passive")[events]
            return _FieldValues(events, is_passive.astype(np.int8), pl.Series(field, ["active", "passive"]))
        if field == "match":
            return _FieldValues(events, (self.scores < 1).astype(np.int8), pl.Series(field, _MATCH_TYPES))
        if self._is_role(field):
            events, filler_ids = get_role_fillers(index, field, events)
            lemma_ids, inverse = np.unique(index.filler_lemma_ids[filler_ids], return_inverse=True)
            # Homographs with different parts of speech count as one value.
            lemmas = index.decode_lemmas(lemma_ids).alias(field)
            codes = (lemmas.rank("dense").cast(pl.Int64) - 1).fill_null(_NO_VALUE).to_numpy()
            return _FieldValues(events, codes[inverse], lemmas.drop_nulls().unique().sort())
        name, _ = parse_bins(index.documents, field)
        if find_field(index.documents, name) is None:
            available = ", ".join(self.fields)
            raise SettingsError(f"There is no field {field!r} to count by. This corpus has: {available}.")
        groups = group_documents(index.documents, field)
        for warning in groups.warnings:
            _log.warning(warning)
        codes = groups.document_group_ids[index.read_column("document")[events]]
        in_scope = groups.document_group_ids[
            self.scope.document_mask & (groups.document_group_ids != NO_GROUP)
        ]
        bin_codes = range(in_scope.min(), in_scope.max() + 1) if groups.bin_width and len(in_scope) else None
        return _FieldValues(events, codes, pl.Series(groups.field, groups.names, pl.String), bin_codes)


def _add_empty_bins(counts: pl.DataFrame, values_by_column: dict[str, _FieldValues]) -> pl.DataFrame:
    """Add rows of zeros to `counts` for bins without hits, if exactly one field is binned."""
    binned = {column: values.bin_codes for column, values in values_by_column.items() if values.bin_codes}
    if len(binned) != 1:
        return counts
    ((bin_column, bin_codes),) = binned.items()
    columns = list(values_by_column)
    grid = pl.Series(bin_column, bin_codes, counts.schema[bin_column]).to_frame()
    if len(columns) > 1:
        combinations = counts.select(columns).drop(bin_column).unique()
        if len(grid) * len(combinations) > CHUNK_ROWS:
            return counts
        grid = grid.join(combinations, how="cross")
    rows = pl.concat([counts, grid], how="diagonal").unique(columns, keep="first")
    return rows.with_columns(pl.col(STATUSES).fill_null(0)).sort(columns, nulls_last=True)


def _format_prepositions() -> pl.Expr:
    """Format the `prepositions` column as text, such as "with hammer, in garden"."""
    phrase = pl.element().struct.field("preposition") + " " + pl.element().struct.field("noun")
    return pl.col("prepositions").list.eval(phrase).list.join(", ").replace("", None)


def describe_hit_flags(hit: Mapping[str, Any]) -> list[str]:
    """Return the annotations to print beside the status of a row of `Hits.table`."""
    flags = []
    if hit["passive"]:
        flags.append("passive")
    if hit["modal"]:
        flags.append(f"with '{hit['modal']}'")
    if hit["governor"]:
        flags.append(f"under '{hit['governor']}'")
    elif hit["hypothetical"]:
        flags.append("in a condition, question or order")
    if not hit["exact"]:
        flags.append(f"by meaning, {hit['score']:.2f}")
    return flags
