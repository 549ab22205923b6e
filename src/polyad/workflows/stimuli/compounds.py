"""Back-off from an unknown compound noun, such as "videostore", to its head noun."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from polyad.grammar.forest import NODE_POS, Forest, NounType
from polyad.grammar.lexicon import Lexicon, normalize_form

_MIN_COMPONENT_LENGTH = 3
_MAX_COMPOUND_LENGTH = 40
# Rare short words are mostly abbreviations, into which almost any misspelling could be split.
_MIN_RELATIVE_FREQUENCY = 3e-6  # relative to the noun tokens of the corpus


def replace_compounds(forest: Forest, lexicon: Lexicon) -> tuple[Forest, dict[int, str]]:
    """Return `forest` with each unknown compound replaced by its head, and a warning per affected phrase."""
    is_common_noun = (forest.pos_ids == NODE_POS.index("noun")) & (forest.noun_types == NounType.COMMON)
    rows = np.flatnonzero(is_common_noun & (forest.word_ids < 0) & (forest.surface_form_ids >= 0))
    find_head = cache(partial(_find_head, lexicon=lexicon))
    word_ids = forest.word_ids.copy()
    warnings: dict[int, str] = {}
    for row, phrase_id in zip(rows.tolist(), forest.phrase_ids[rows].tolist(), strict=True):
        form = normalize_form(forest.forms[forest.surface_form_ids[row]])
        if (head_id := find_head(form)) >= 0:
            word_ids[row] = head_id
            head = lexicon.get_lemma("noun", head_id)
            warning = f"The model does not know the word {form!r}. It is judged as {head!r}."
            warnings[phrase_id] = f"{warnings.get(phrase_id, '')} {warning}".lstrip()
    return replace(forest, word_ids=word_ids), warnings


def _find_head(form: str, lexicon: Lexicon) -> int:
    """Return the word id of the longest frequent noun that ends `form` after a frequent modifier, or -1."""
    if form in lexicon or len(form) > _MAX_COMPOUND_LENGTH:
        return -1
    min_count = _MIN_RELATIVE_FREQUENCY * lexicon.counts["noun"].sum()

    def is_frequent(component: str, pos: str) -> bool:
        if component not in lexicon or pos not in lexicon.words:
            return False
        word_id = lexicon.find_exact(component, pos)
        if word_id < 0 or (pos == "noun" and lexicon.names[word_id]):
            return False
        return bool(lexicon.counts[pos][word_id] >= min_count)

    for offset in range(_MIN_COMPONENT_LENGTH, len(form) - _MIN_COMPONENT_LENGTH + 1):
        modifier, head = form[:offset].rstrip("-"), form[offset:]
        if is_frequent(head, "noun") and (
            is_frequent(modifier, "noun") or is_frequent(modifier, "adjective")
        ):
            return -1 if _is_possible_typo(form, lexicon) else lexicon.find_exact(head, "noun")
    return -1


def _is_possible_typo(form: str, lexicon: Lexicon) -> bool:
    """Return whether `form` is within one edit of a form in `lexicon`, as "seevice" is of "service"."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    return process.extractOne(form, lexicon.forms, scorer=OSA.distance, score_cutoff=1) is not None
