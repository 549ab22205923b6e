"""Precomputed counts as a corpus: tables of triples, and DISSECT's word-by-context matrices."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import polars as pl

from polyad.corpus.fingerprints import compute_digest
from polyad.corpus.formats.sources import Format, Source
from polyad.corpus.store import Corpus
from polyad.errors import InputError
from polyad.training.embeddings.dissect import read_dissect
from polyad.training.triple_tables import ROLES, has_triples, read_triples
from polyad.training.vocabulary import WORD_KEY, sum_tables

ROLE_POS = {"verb": "verb", "subject": "noun", "object": "noun"}
_CONTEXT_KEY = ["context", "context_kind"]
_POS_BY_LETTER = {"n": "noun", "v": "verb", "j": "adjective", "a": "adjective"}
_LABEL_PATTERN = r"^(?<lemma>.+)[-_/](?<kind>n|v|j|a|noun|verb|adj|adjective)$"  # as in car-n
_PHRASE_PATTERN = r"-[nvja]_.+-[nvja]$"  # as in DISSECT's peripheral spaces: red-j_car-n


@dataclass(frozen=True)
class CountedCorpus(Corpus):
    """A corpus without shards, whose tables replace the counting stages."""

    words: pl.DataFrame  # as from `count_words`
    triples: pl.DataFrame  # verb, subject, object, count
    contexts: pl.DataFrame  # lemma, kind, context, context_kind, count


def has_counts(source: Source) -> bool:
    return source.format is Format.DISSECT or has_triples(source)


def open_counts(sources: list[Source]) -> CountedCorpus:
    """Load `sources` as a corpus. Without a matrix, a word's contexts are the other two words of its triples."""
    matrices = [source for source in sources if source.format is Format.DISSECT]
    tables = [read_triples(source) for source in sources if source not in matrices]
    empty = pl.DataFrame(schema={**dict.fromkeys(ROLES, pl.String), "count": pl.Int64})
    rows = sum_tables([empty, *tables], ROLES).filter(pl.col("count") > 0)
    triples = rows.filter(pl.col(role) != "" for role in ROLES)
    skipped = {"triples with an empty role": int(rows["count"].sum()) - int(triples["count"].sum())}
    words = sum_tables((triples.select(*_select_word(role, WORD_KEY), "count") for role in ROLES), WORD_KEY)
    if matrices:
        cells = pl.concat(_read_cells(source.path) for source in matrices)
        contexts = _parse_labels(cells, words)
        skipped["rows with no part of speech"] = cells["row"].n_unique() - contexts["row"].n_unique()
        words = sum_tables(
            [words, contexts.select(*WORD_KEY, pl.col("count").ceil().cast(pl.Int64))], WORD_KEY
        )
        if contexts.is_empty():
            raise InputError(
                f"{matrices[0].path}: no row with counts has a part of speech. End the labels in -n, -v "
                "or -j, as in car-n, or name a table of triples too."
            )
    else:
        contexts = pl.concat(
            triples.select(*_select_word(role, WORD_KEY), *_select_word(other, _CONTEXT_KEY), "count")
            for role, other in permutations(ROLES, 2)
        )
    if words.is_empty():
        raise InputError(f"{sources[0].path} holds no triple with a subject, a verb and an object.")

    words = words.with_columns(name=0, pronoun=0).sort(["count", *WORD_KEY], descending=[True, False, False])
    report = {
        "read": {"tokens": int(words["count"].sum())},
        "events": {"with subject and object": int(triples["count"].sum())},
        "skipped": skipped,
    }
    contexts = sum_tables([contexts.drop("row", strict=False)], WORD_KEY + _CONTEXT_KEY)
    fingerprint = compute_digest(table.write_csv() for table in (words, triples, contexts))
    return CountedCorpus([], fingerprint, report, words, triples, contexts)


def _select_word(role: str, names: list[str]) -> list[pl.Expr]:
    """Return columns, called `names`, for the lemma and the POS of a triple's `role`."""
    lemma, pos = names
    return [pl.col(role).alias(lemma), pl.lit(ROLE_POS[role]).alias(pos)]


def _read_cells(path: Path) -> pl.DataFrame:
    """Return the columns row, context and count for the positive cells of a DISSECT matrix."""
    rows, columns, values = read_dissect(path)
    cells = values.tocoo()
    if cells.nnz and cells.data.min() < 0:
        row = rows[cells.row[cells.data.argmin()]]
        raise InputError(f"{path}: the row {row} has a value below 0. Give counts, not reduced vectors.")
    labels = {"row": pl.Series(rows).gather(cells.row), "context": pl.Series(columns).gather(cells.col)}
    return pl.DataFrame({**labels, "count": cells.data}).filter(pl.col("count") > 0)


def _parse_labels(cells: pl.DataFrame, triple_words: pl.DataFrame) -> pl.DataFrame:
    """Split the labels into lemma and POS. A row label without a POS suffix gets its POS tags in `triple_words`."""

    def split_label(column: str) -> tuple[pl.Expr, pl.Expr]:
        label = pl.col(column).str.to_lowercase()
        groups = label.str.extract_groups(_LABEL_PATTERN).struct
        pos = groups.field("kind").str.head(1).replace_strict(_POS_BY_LETTER, default=None)
        return groups.field("lemma").fill_null(label), pos

    lemma, pos = split_label("row")
    context, context_pos = split_label("context")
    cells = cells.filter(~pl.col("row").str.contains(_PHRASE_PATTERN)).select(
        "row", lemma=lemma, kind=pos, context=context, context_kind=context_pos.fill_null(""), count="count"
    )
    untagged = cells.filter(pl.col("kind").is_null()).drop("kind")
    inferred = untagged.join(triple_words.select(WORD_KEY), on="lemma", maintain_order="left_right")
    return pl.concat([cells.drop_nulls("kind"), inferred.select(cells.columns)])
