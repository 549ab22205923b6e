"""Parse lemma phrases such as "chef cook pasta" without the network, in any language.

The word order is subject, verb, recipient, object, with modifiers before their noun. A pattern is a sequence of
lexicon tags, and its score is prior * product of P(tag | form).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, count, product
from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints, factorize
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.lexicon import TAG_IDS, TAGS, Lexicon, normalize_form
from polyad.grammar.structure import Node
from polyad.reading.inputs.surface_forms import FUNCTION_WORDS, infer_noun_type, strip_punctuation

_MAX_WORDS, _MAX_ENGLISH_WORDS = 8, 5
_MIN_TRIPLE_PROBABILITY = 0.1  # of the tags of an English subject, verb and object that skip the network
_TRIPLE = [TAG_IDS[tag] for tag in ("noun", "verb", "noun")]
_NOUN_PHRASES = [
    f"{tags} noun".split()
    for tags in ("", "adjective", "modifier", "adjective adjective", "adjective modifier")
]
# A corpus shows few of a rare word's tags, so (target, source, weight) adds weight * the source's count.
_SMOOTHING = [("modifier", "noun", 0.01), ("noun", "modifier", 0.1), ("verb", "participle", 0.3)]


class LemmaParses(NamedTuple):
    """One row per text. A text that matches no pattern has no tree."""

    forest: Forest
    confidence: Floats  # the selected pattern's proportion of the total score
    skips_parser: Array


def parse_lemma_phrases(
    texts: Sequence[str], lexicon: Lexicon, expect: str | None, second_best: bool = False
) -> LemmaParses:
    """Match each text to its best pattern, or its `second_best`. `expect` restricts the POS of the head."""
    forms, form_ids, starts = _tokenize(texts, lexicon)
    word_ids, probabilities, is_lemma = _lookup_tags(forms, lexicon)
    is_content = np.array(
        [not lexicon.is_english or (form.isalpha() and form not in FUNCTION_WORDS) for form in forms], bool
    )
    is_simple = is_lemma | np.array([form.endswith("s") for form in forms], bool)  # "dog bites man"
    is_simple &= probabilities[:, TAG_IDS["adjective"]] < 0.5  # not "it gets dark"
    lengths, confidence, skips_parser = np.diff(starts), np.zeros(len(texts)), np.zeros(len(texts), bool)
    chunks = []
    for length in range(1, min(_MAX_WORDS, lengths.max(initial=0)) + 1):
        rows = np.flatnonzero(lengths == length)
        tokens = form_ids[starts[rows, None] + np.arange(length)]  # (rows, length)
        is_eligible = is_content[tokens].all(axis=1) | (length == 1)
        rows, tokens = rows[is_eligible], tokens[is_eligible]
        if not len(rows) or not (patterns := _build_patterns(length, expect)):
            continue
        scores = np.array([prior * probabilities[tokens, tags].prod(axis=1) for _, tags, prior in patterns]).T
        totals = scores.sum(axis=1)
        if second_best:
            scores[np.arange(len(rows)), scores.argmax(axis=1)] = 0
        best_ids = np.where(scores.any(axis=1), scores.argmax(axis=1), -1)
        confidence[rows] = scores.max(axis=1) / np.maximum(totals, 1e-30)
        for pattern_id in set(best_ids.tolist()) - {-1}:
            template, tags, _ = patterns[pattern_id]
            matched_rows, matched_tokens = rows[best_ids == pattern_id], tokens[best_ids == pattern_id]
            forest = Forest.from_template(template, matched_tokens * len(TAGS) + tags)
            positions = np.tile(np.arange(length), len(matched_rows))
            chunks.append((matched_rows, replace(forest, positions=positions)))
            if length == 1 or not (lexicon.is_english or lexicon.pipeline):
                skips_parser[matched_rows] = True
            elif lexicon.pipeline:  # spaCy is inaccurate on lemma sequences
                skips_parser[matched_rows] = is_lemma[matched_tokens].all(axis=1)
            elif tags == _TRIPLE:
                is_probable = probabilities[matched_tokens, tags].prod(axis=1) >= _MIN_TRIPLE_PROBABILITY
                skips_parser[matched_rows] = is_probable & is_simple[matched_tokens].all(axis=1)
    forest = _resolve_words(Forest.merge(len(texts), chunks), forms, word_ids, lexicon)
    return LemmaParses(forest, confidence, skips_parser)


def _tokenize(texts: Sequence[str], lexicon: Lexicon) -> tuple[list[str], Ints, Ints]:
    """Return the distinct forms, each token's form id, and each text's first token. Only English keeps articles."""
    token_lists = [
        [] if lexicon.is_english and len(tokens) > _MAX_ENGLISH_WORDS else tokens
        for tokens in map(str.split, texts)
    ]
    raw_forms, form_ids = factorize(list(chain.from_iterable(token_lists)))
    text_ids = np.repeat(np.arange(len(texts)), np.fromiter(map(len, token_lists), np.int64))
    forms = [form if form in lexicon else strip_punctuation(form) for form in map(normalize_form, raw_forms)]
    if lexicon.is_english:  # inner punctuation indicates a sentence, so that token gets a form with no tag
        is_stripped = np.array(
            [len(form) < len(raw) for form, raw in zip(forms, raw_forms, strict=True)], bool
        )
        form_ids[is_stripped[form_ids] & (np.diff(text_ids, append=len(texts)) == 0)] = len(forms)
        forms.append("the")
    else:
        keep_mask = np.array([form and form not in lexicon.articles for form in forms], bool)[form_ids]
        form_ids, text_ids = form_ids[keep_mask], text_ids[keep_mask]
    return forms, form_ids, np.append(0, np.cumsum(np.bincount(text_ids, minlength=len(texts))))


def _lookup_tags(forms: list[str], lexicon: Lexicon) -> tuple[Ints, Floats, Array]:
    """Return (forms, TAGS) word ids, (forms, TAGS) P(tag | form), and (forms,) whether each form is a lemma."""
    word_ids, counts = lexicon.lookup_forms(forms)
    is_lemma = np.zeros(len(forms), bool)
    for pos, word_counts in lexicon.counts.items():
        lemma_ids, tag = lexicon.lookup_lemmas(forms, pos), TAG_IDS[pos]
        is_lemma |= lemma_ids >= 0
        # A rare lemma may have no entry as a form. It then gets a third of its word's count.
        rows = np.flatnonzero((lemma_ids >= 0) & (word_ids[:, tag] < 0))
        word_ids[rows, tag], counts[rows, tag] = lemma_ids[rows], word_counts[lemma_ids[rows]] / 3
    for target_tag, source_tag, weight in _SMOOTHING:
        if target_tag != "modifier" or target_tag in lexicon.tags:
            target, source = TAG_IDS[target_tag], TAG_IDS[source_tag]
            counts[:, target] += weight * counts[:, source]
            word_ids[:, target] = np.where(word_ids[:, target] < 0, word_ids[:, source], word_ids[:, target])
    return word_ids, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9), is_lemma


def _resolve_words(forest: Forest, forms: list[str], word_ids: Ints, lexicon: Lexicon) -> Forest:
    """Replace the codes in `forest.word_ids`, which are flat indexes into `word_ids`, with words and surface forms."""
    codes, first_rows, surface_form_ids = np.unique(forest.word_ids, return_index=True, return_inverse=True)
    words = list(zip(map(forest.get_pos, first_rows), word_ids.take(codes).tolist(), strict=True))
    lemmas = [lexicon.words[pos][word_id] for pos, word_id in words]
    noun_types = np.array([infer_noun_type(lemma, is_name=False) for lemma in lemmas], np.int64)
    return replace(
        forest,
        word_ids=word_ids.take(forest.word_ids).astype(np.int64),
        noun_types=np.where(forest.has_pos("noun"), noun_types[surface_form_ids], NounType.COMMON),
        surface_form_ids=surface_form_ids,
        lemmas=lemmas,
        forms=[forms[code // len(TAGS)] for code in codes.tolist()],
    )


@cache
def _build_patterns(length: int, expect: str | None) -> list[tuple[Node, list[int], float]]:
    """Return (template, tag ids, prior) for each pattern of `length` words. A template's slots are word positions."""
    optional_nouns = [[], *(tags for tags in _NOUN_PHRASES if len(tags) < length)]
    outlines = [({"head": tags}, 1.0) for tags in (*_NOUN_PHRASES, ["adjective"], ["adverb"])]
    for subject, recipient, object_, adverb in product(*[optional_nouns] * 3, [[], ["adverb"]]):
        if object_ or not recipient:
            outline = {"subject": subject, "head": ["verb"], "recipient": recipient, "object": object_}
            prior = (10 if subject and object_ else 1) * (0.1 if recipient else 1)  # most input is a triple
            outlines.append(({**outline, "adverb": adverb}, prior))
    patterns = []
    for (outline, prior), noun in product(outlines, optional_nouns):
        phrases = {**outline, "preposition": ["preposition", *noun] if noun else []}
        tags = list(chain(*phrases.values()))
        if len(tags) == length and expect in (None, outline["head"][-1]):
            patterns.append((_build_template(phrases), [TAG_IDS[tag] for tag in tags], prior))
    return patterns


def _build_template(tags_by_role: dict[str, list[str]]) -> Node:
    """Attach each role's phrase, whose head is its last word, to the phrase with the role "head"."""
    nodes, positions = {}, count()
    for role, tags in tags_by_role.items():
        if words := [(tag, Node(TAGS[tag] or tag, next(positions))) for tag in tags]:
            *modifiers, (_, head) = words[1:] if role == "preposition" else words
            node = head._replace(dependents=tuple(modifiers))
            nodes[role] = words[0][1].add_dependent("object", node) if role == "preposition" else node
    root = nodes.pop("head")
    return root._replace(dependents=(*root.dependents, *nodes.items()))
