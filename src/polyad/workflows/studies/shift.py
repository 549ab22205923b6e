"""`shift`: compare a word's sense distribution between groups, or find the words whose distribution differs most.

`word_lookup.py` identifies the words, `word_occurrences.py` collects their occurrences, `shift_statistics.py` tests
them, and `shift_tables.py` reports.
"""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.errors import SettingsError, UnsupportedError
from polyad.grammar.lexicon import Lexicon
from polyad.models.model import Model
from polyad.models.protocols import SenseModel
from polyad.search.aliases import Aliases
from polyad.search.bundled_model import resolve_model
from polyad.search.external_metadata import Metadata
from polyad.search.index import EventIndex
from polyad.search.lemma_normalization import is_same_language
from polyad.search.metadata_filter import Where
from polyad.search.scope import Prepositions, Scope, Words, parse_roles, validate_words
from polyad.workflows.studies.permutations import SIGNIFICANCE_LEVEL
from polyad.workflows.studies.shift_statistics import assign_blocks, measure_shifts
from polyad.workflows.studies.shift_tables import build_change_table, build_sense_table, describe_contexts
from polyad.workflows.studies.study import Study
from polyad.workflows.studies.study_data import check_min_count, find_groups_in_scope, select_matching_events
from polyad.workflows.studies.units import DOCUMENT, describe_small_groups, select_units
from polyad.workflows.studies.word_lookup import (
    SHIFT_POS,
    LexiconWord,
    find_frequent_words,
    iter_forests,
    lookup_query_word,
)
from polyad.workflows.studies.word_occurrences import read_occurrences

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from polyad.corpus.inputs import Inputs

_MAX_TESTED_WORDS = 3_000


def shift(
    corpus: "Inputs | EventIndex",
    word: str | None = None,
    *,
    by: str,
    kind: str | None = None,
    subject: Words = None,
    verb: Words = None,
    object: Words = None,
    recipient: Words = None,
    preposition: Prepositions = None,
    where: Where = None,
    aliases: Aliases = None,
    metadata: Metadata = None,
    status: Words = None,
    min_count: int = 50,
    model: Model | str | None = None,
    unit: str | None = None,
) -> Study:
    """Compare the proportions of a word's senses between groups of documents, with one model for all groups.

    Args:
        corpus: a corpus store, or any input that `polyad.index` accepts.
        word: a noun, verb or adjective. Without one, the words that shift most are listed.
        by: the metadata field that defines the groups; "year:10" gives decades.
        kind: noun, verb or adjective. Default: the most frequent part of speech of `word` in the corpus.
        subject, verb, object, recipient, preposition, aliases, status: with a role or a status, only sentences
            that have such an event are included. See `search`.
        where, metadata: as in `search`.
        min_count: if `word` is None, words with fewer occurrences are not tested.
        model: a model of the corpus's language, or its directory. Default: the bundled model.
        unit: the metadata field whose values are the independent units of the tests, or "document". Default: the
            coarsest field that is nested in the groups, such as the author, if there is one.

    Returns:
        A Study. For a word, it has a row for each sense and group with its count, share and clearest example;
        otherwise a row for each word. A word is `significant` if its sense proportions or its contexts differ.

    Raises:
        SettingsError: if the corpus lacks the word or the field.
        UnknownWordError: if the model lacks the word.
        UnsupportedError: if the model is of another language, or has no senses.

    Example:
        shift("archive", "power", by="year:50").table()
    """
    check_min_count(min_count)
    if kind not in (None, *SHIFT_POS):
        raise SettingsError(f"kind must be one of {', '.join(SHIFT_POS)}, got {kind!r}.")
    query_words = validate_words(word, "word")
    if len(query_words) > 1:
        raise SettingsError("Give one word, or none for the words that shift most.")
    word = query_words[0] if query_words else None
    words_by_role = parse_roles(preposition, subject=subject, verb=verb, object=object, recipient=recipient)
    scope = Scope.from_corpus(corpus, where, aliases, status or "asserted", metadata)
    index = scope.index
    model = resolve_model(model)
    lexicon = model.lexicon
    notes: list[str] = []
    groups = find_groups_in_scope(scope, by, notes, min_groups=2)
    sense_model = _require_sense_model(model, index)

    test_units = select_units(index.documents, groups, unit, notes)
    block_ids, labels = assign_blocks(test_units.group_ids)
    units = np.append(block_ids, -1)[test_units.document_unit_ids][index.read_column("sentence_document")]
    if words_by_role or status:
        events = select_matching_events(scope, words_by_role, groups, notes)
        has_event = np.zeros(len(units), bool)
        has_event[index.read_column("sentence")[events]] = True
        units = np.where(has_event, units, -1)

    pos_tags = [kind] if kind else list(SHIFT_POS)
    if word:
        words = lookup_query_word(index, lexicon, word, pos_tags)
    else:
        words = _select_frequent_words(index, lexicon, pos_tags, min_count, notes)
    occurrences = read_occurrences(iter_forests(index, lexicon), sense_model, words, units, len(labels))
    totals = occurrences.counts.sum(axis=1).astype(np.int64)
    word_rows = (
        _select_dominant_pos(word, lexicon, words, totals, notes)
        if word
        else np.flatnonzero(totals >= min_count)
    )
    if not len(word_rows):
        raise SettingsError(f"No word occurs {min_count} times in the selected sentences. Lower --min-count.")
    results = _build_word_table(lexicon, words, word_rows).with_columns(count=totals[word_rows])
    results = results.hstack(measure_shifts(occurrences, word_rows, units, labels))

    table = occurrences.table.join(results.select("row"), "row", maintain_order="left")
    documents = index.read_column("sentence_document")[table["sentence"].to_numpy()]
    table = table.with_columns(
        pl.col("sense") + 1, document=documents, group=groups.document_group_ids[documents]
    )
    if test_units.field != DOCUMENT:
        notes += describe_small_groups(test_units, documents, groups)
    if word:
        (row,) = word_rows
        context_sums, counts = occurrences.contexts[row], occurrences.counts[row]
        contexts = describe_contexts(lexicon, sense_model, context_sums, counts, labels)
        rows = build_sense_table(model, results, table, groups, contexts)
        notes.append(_describe_result(results, table["document"].n_unique()))
    else:
        rows = build_change_table(model, results, table, groups)
        notes.append(f"{rows['significant'].sum():,} of {len(rows):,} words shift significantly.")

    def build_evidence() -> pl.DataFrame:
        joined = results.select("row", "word", "kind").join(table, "row", maintain_order="left_right")
        return joined.select("word", "kind", "sense", "sentence")

    def draw(rows: pl.DataFrame) -> "Figure":
        from polyad.workflows.studies import figures

        return figures.plot_senses(rows, groups) if word else figures.plot_shifts(rows)

    return Study(index, rows, build_evidence, draw, notes, test_units.field)


def _require_sense_model(model: Model, index: EventIndex) -> SenseModel:
    if not isinstance(model.composition, SenseModel):
        raise UnsupportedError("This model has no senses. Use one of the default recipe.")
    if not is_same_language(model.lexicon, index.lemmas):
        raise UnsupportedError(
            "The model has few of this corpus's verbs. Train one of its language, and name it with --model."
        )
    return model.composition


def _select_frequent_words(
    index: EventIndex, lexicon: Lexicon, pos_tags: list[str], min_count: int, notes: list[str]
) -> list[LexiconWord]:
    """Return the words to test when the caller specifies none."""
    if not (words := find_frequent_words(index, lexicon, pos_tags, min_count)):
        raise SettingsError(f"No word of the model's lexicon occurs {min_count} times. Lower --min-count.")
    if len(words) > _MAX_TESTED_WORDS:
        notes.append(f"Only the {_MAX_TESTED_WORDS:,} most frequent of {len(words):,} words were tested.")
    return words[:_MAX_TESTED_WORDS]


def _select_dominant_pos(
    query: str, lexicon: Lexicon, words: list[LexiconWord], totals: Ints, notes: list[str]
) -> Ints:
    """Return, as a one-element array, the row of the most frequent of `words`, the parts of speech of `query`."""
    if not totals.any():
        raise SettingsError(f"These documents never use {query!r}.")
    best_row = totals.argmax()
    for row, word in enumerate(words):
        if row != best_row and totals[row]:
            lemma = lexicon.get_lemma(*word)
            advice = "by that lemma" if word.pos == words[best_row].pos else f"with --kind {word.pos}"
            notes.append(f"Left out {totals[row]:,} uses of the {word.pos} {lemma!r}. Ask for them {advice}.")
    return np.array([best_row])


def _build_word_table(lexicon: Lexicon, words: list[LexiconWord], rows: Ints) -> pl.DataFrame:
    lemmas, pos_tags = [lexicon.get_lemma(*words[row]) for row in rows], [words[row].pos for row in rows]
    return pl.DataFrame({"row": rows.astype(np.int32), "word": lemmas, "kind": pos_tags})


def _describe_result(results: pl.DataFrame, document_count: int) -> str:
    """Summarize both tests of the single word in `results`."""

    def format_outcome(p_value: float) -> str:
        return f"{'differ' if p_value <= SIGNIFICANCE_LEVEL else 'do not differ'} significantly (p = {p_value:.3f})"

    (result,) = results.to_dicts()
    return (
        f"Read {result['count']:,} uses in {document_count:,} documents. The shares of its senses "
        f"{format_outcome(result['p_value'])}; its contexts {format_outcome(result['context_p_value'])}."
    )
