"""Conversion of spaCy's English parses to the treebank's conventions, where their argument structures differ."""

import numpy as np
import polars as pl

from polyad.arrays import Array
from polyad.grammar.morphology import INVARIANT_PAST_VERBS
from polyad.reading.parser.tokenizer import PREFIXES
from polyad.training.reader.treebank import filter_sentences, get_head_rows, get_sentence_ids

# Verbs whose object spaCy labels as the subject of the next verb or adjective.
_RAISING_VERBS = """allow allowed allowing allows cause caused causes causing consider considered considers enable
    enabled enables enabling expect expected expects feel feels felt find finding finds found get gets getting got had
    has have having hear heard hears help helped helping helps keep keeping keeps kept leave leaves leaving left let
    lets letting like made make makes making need needed needs notice noticed saw see seeing seen sees want wanted
    wanting wants watch watched watches watching""".split()
# Verbs that may have an object and a reported clause too.
_ADDRESSING_VERBS = "tell tells told ask asks asked assure assured warned informed".split()
# Participles that form a perfect with "be" in older English, and have no passive.
_MUTATIVE_PARTICIPLES = "arisen arrived become come departed elapsed fallen fled gone risen vanished".split()


def harmonize_parses(table: pl.DataFrame) -> pl.DataFrame:
    """Convert `table`, dropping sentences with several roots or with tokens that our tokenizer would not produce."""
    is_split_prefix = pl.col("form").str.to_lowercase().is_in(PREFIXES) & (pl.col("form").shift(-1) == "-")
    is_invalid = table.select((is_split_prefix | (pl.col("tag") == "_SP")).fill_null(False)).to_series()
    sentence_ids = get_sentence_ids(table)
    has_one_root = np.bincount(sentence_ids, table["head"].to_numpy() == 0) == 1
    table = filter_sentences(table, has_one_root & (np.bincount(sentence_ids, is_invalid.to_numpy()) == 0))
    return _mark_perfects(_promote_first_clause(_raise_subjects(table)))


def _is_in(table: pl.DataFrame, column: str, values: list[str]) -> Array:
    return table[column].str.to_lowercase().is_in([value.lower() for value in values]).to_numpy()


def _has_dependent(table: pl.DataFrame, token_mask: Array) -> Array:
    """Return (tokens,): whether each token has a dependent in the boolean `token_mask`, (tokens,)."""
    has_dependent = np.zeros(len(table), bool)
    has_dependent[get_head_rows(table)[token_mask]] = True
    return has_dependent


def _update_arcs(table: pl.DataFrame, heads: Array, label_masks: dict[str, Array]) -> pl.DataFrame:
    """Return `table` with the head rows `heads`, and each label of `label_masks` on the tokens that it selects."""
    column = pl.col("label")
    for label, token_mask in label_masks.items():
        column = pl.when(pl.Series(token_mask)).then(pl.lit(label)).otherwise(column)
    return table.with_columns(label=column, head=(heads - np.arange(len(table))).astype(np.int32))


def _raise_subjects(table: pl.DataFrame) -> pl.DataFrame:
    """Make the pronoun in "let me know" and "made him happy" the object of the first verb."""
    rows, heads = np.arange(len(table)), get_head_rows(table)
    is_tensed = _is_in(table, "tag", ["VBD", "VBP", "VBZ", "MD"])
    is_nominative = _is_in(table, "form", ["I", "he", "she", "we", "they"])
    is_subject = _is_in(table, "label", ["nsubj", "nsubjpass"])
    is_auxiliary = _is_in(table, "label", ["aux", "auxpass"])
    is_finite_marker = (is_tensed & is_auxiliary) | _is_in(table, "label", ["mark", "expl"])
    is_small_clause = (
        _is_in(table, "label", ["ccomp"])
        & _is_in(table, "form", _RAISING_VERBS)[heads]
        & ~is_tensed
        & ~_has_dependent(table, is_finite_marker | (is_subject & is_nominative))
    )
    is_raised = is_subject & is_small_clause[heads] & (heads[heads] < rows)
    is_predicate = _has_dependent(table, is_raised)
    is_verb = table["tag"].str.starts_with("VB").to_numpy()
    labels = {"dobj": is_raised, "xcomp": is_predicate & is_verb, "oprd": is_predicate & ~is_verb}
    return _update_arcs(table, np.where(is_raised, heads[heads], heads), labels)


def _promote_first_clause(table: pl.DataFrame) -> pl.DataFrame:
    """Make the first verb the root of "They burned it; we fled", where spaCy makes it a complement."""
    rows, heads, sentence_ids = np.arange(len(table)), get_head_rows(table), get_sentence_ids(table)
    # The second verb reports nothing if a semicolon comes between, or if it has its object and nothing is quoted.
    semicolons = np.cumsum(_is_in(table, "form", [";", ":"]))
    is_complete = _has_dependent(table, _is_in(table, "label", ["dobj", "attr", "acomp", "auxpass"]))
    is_complete &= ~_is_in(table, "form", _ADDRESSING_VERBS)
    is_quoted = np.bincount(sentence_ids, _is_in(table, "tag", ["``", "''"]))[sentence_ids] > 0
    is_earlier_clause = _is_in(table, "label", ["ccomp"]) & (heads > rows) & (heads[heads] == heads)
    is_earlier_clause &= (semicolons[heads] > semicolons) | (is_complete[heads] & ~is_quoted)

    # The first such clause becomes the root. The old root, the other clauses and the final punctuation attach to it.
    clauses = np.flatnonzero(is_earlier_clause)
    old_roots, first_indices = np.unique(heads[clauses], return_index=True)
    new_roots = np.full(len(table), -1)
    new_roots[old_roots] = clauses[first_indices]
    is_moved = is_earlier_clause | (new_roots >= 0)
    is_final_punct = _is_in(table, "tag", ["."]) & (new_roots[heads] >= 0)
    heads = np.where(is_moved | is_final_punct, new_roots[heads], heads)
    return _update_arcs(table, heads, {"parataxis": is_moved, "root": is_moved & (heads == rows)})


def _mark_perfects(table: pl.DataFrame) -> pl.DataFrame:
    """Label "was come", "he's stolen the horse" and "he'd hit it" as perfects, not as passives or conditionals."""
    heads, sentence_ids = get_head_rows(table), get_sentence_ids(table)
    is_passive_auxiliary = _is_in(table, "label", ["auxpass"])
    is_perfect = _has_dependent(table, is_passive_auxiliary & _is_in(table, "form", ["'s", "’s"]))
    is_perfect &= _has_dependent(table, _is_in(table, "label", ["dobj"]))
    is_perfect |= _is_in(table, "form", _MUTATIVE_PARTICIPLES)
    is_perfect &= ~_has_dependent(table, _is_in(table, "label", ["agent"]))
    is_subject = _is_in(table, "label", ["nsubjpass"])
    labels = {"aux": is_passive_auxiliary & is_perfect[heads], "nsubj": is_subject & is_perfect[heads]}

    # Where the participle is spelled like the base form, only a condition or a second auxiliary shows "would".
    is_conditional = (
        np.bincount(sentence_ids, _is_in(table, "form", ["if", "unless", "rather", "sooner"])) > 0
    )
    is_invariant = _is_in(table, "form", [*INVARIANT_PAST_VERBS, "become", "come", "run"])
    is_had = _is_in(table, "form", ["'d", "’d"]) & is_invariant[heads] & ~is_conditional[sentence_ids]
    is_had &= np.bincount(heads, _is_in(table, "label", ["aux", "auxpass"]), len(table))[heads] == 1
    tag = pl.when(pl.Series(is_had)).then(pl.lit("VBD")).when(pl.Series(_has_dependent(table, is_had)))
    return _update_arcs(table, heads, labels).with_columns(tag=tag.then(pl.lit("VBN")).otherwise("tag"))
