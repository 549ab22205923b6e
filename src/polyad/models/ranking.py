"""Ranking the lexicon for one position in a phrase, as substitutes for its word or fillers of its role."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from polyad.arrays import Floats, Ints, find_top_k
from polyad.errors import PhraseError, SettingsError, UnsupportedError
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.phrase import Phrase
from polyad.grammar.structure import Node, describe_template, split_template
from polyad.models import batches
from polyad.models.composition import Composition, fill_slot
from polyad.reading.inputs.dispatch import PhraseLike, list_roles_and_lemmas, parse_phrase, parse_phrases
from polyad.reading.inputs.from_text import parse_text
from polyad.reading.inputs.lookup import UnknownWordPolicy
from polyad.reading.inputs.targets import TARGET_PATTERN

Ranked = list[tuple[str, float]]


# The POS of each role's filler, and of the head that has the role.
_ROLE_POS = {
    "subject": ("noun", "verb"),
    "verb": ("verb", "verb"),
    "object": ("noun", "verb"),
    "recipient": ("noun", "verb"),
    "adverb": ("adverb", "verb"),
    "adjective": ("adjective", "noun"),
    "modifier": ("noun", "noun"),
    "noun": ("noun", "noun"),
}
_GAP = -2  # the word id of the position to fill; -1 is an unknown word
_MAX_VARIED_WORDS = 4  # per phrase, when generating its neighbors
_SUBSTITUTES_PER_WORD = 5  # per varied word


@dataclass(frozen=True)
class Ranker:
    """Implements `Model.substitutes`, `Model.fillers` and `Model.neighbours`."""

    lexicon: Lexicon
    composition: Composition

    def rank_substitutes(
        self, phrase: PhraseLike, role: str | None, k: int, among: Iterable[str] | None
    ) -> Ranked:
        forest, row = self.find_target(phrase, role)
        return self._to_lemmas(forest.get_pos(row), *self._find_top_substitutes(forest, row, k, among))

    def rank_fillers(self, phrase: PhraseLike, role: str, k: int) -> Ranked:
        tree = self._insert_gap(phrase, role) if role in _ROLE_POS else self._insert_object_gap(phrase, role)
        template, words = split_template(tree)
        self.composition.space(template)
        slot = next(node for _, node in template.walk() if words[node.word] == _GAP)
        used_ids = [words[node.word] for _, node in template.walk() if node.kind == slot.kind]
        candidates = self.lexicon.get_candidates(slot.kind, without=used_ids)
        if not len(candidates):
            raise UnsupportedError(f"This model has no {slot.kind}s to offer.")
        phrases = fill_slot(np.array([words]), slot, candidates)
        scores = self.composition.score_fillers(template, phrases, slot)
        top = find_top_scores(scores, k)
        return self._to_lemmas(slot.kind, candidates[top], scores[top])

    def generate_neighbors(self, forest: Forest, k: int) -> Ranked:
        """Return the `k` most similar phrases of the same template that change at least half of the main words."""
        rows = _select_main_rows(forest)
        if not len(rows):
            return []
        count = k if len(rows) == 1 else _SUBSTITUTES_PER_WORD
        choices = []
        for row in rows.tolist():
            substitutes, _ = self._find_top_substitutes(forest, row, count, among=None)
            choices.append([forest.word_ids[row], *substitutes])
        variants = np.array(list(product(*choices)), np.int64)  # (variants, rows)
        variants = variants[(variants != forest.word_ids[rows]).sum(axis=1) >= len(rows) / 2]
        others = forest.take(np.zeros(len(variants), np.int64))
        others.word_ids[others.starts[:-1, None] + rows] = variants

        scores = batches.compare_with_query(self.composition, ParsedBatch(forest), ParsedBatch(others)).values
        neighbors = []
        for index in find_top_scores(scores, k).tolist():
            words = list_roles_and_lemmas(others.slice_phrases(slice(index, index + 1)), self.lexicon)
            neighbors.append((" ".join(lemma for _, lemma in words), float(scores[index])))
        return neighbors

    def find_target(self, phrase: PhraseLike, role: str | None) -> tuple[Forest, int]:
        """Parse `phrase`, and return it with the row of its target word, or else of the known word in `role`."""
        lexicon = self.lexicon
        if isinstance(phrase, str) and TARGET_PATTERN.search(phrase):
            phrase = parse_text(phrase, lexicon, pos=_ROLE_POS[role][0] if role in _ROLE_POS else role)
        expect = "verb" if role in ("subject", "verb", "object") else None
        batch = parse_phrases([phrase], lexicon, expect, self._unknown_word_policy)
        batch.raise_first()
        forest = batch.forest
        row = int(forest.target_rows[0])
        if row >= 0 and forest.word_ids[row] < 0:
            raise lexicon.make_unknown_word_error(forest.get_form(row).lower(), forest.get_pos(row))
        tree = forest.build_tree(0)
        assert tree is not None
        if row < 0 and (slot := tree.find_slot(role or "head")):
            row = slot.word
        if row < 0 or forest.get_pos(row) not in lexicon.words or forest.word_ids[row] < 0:
            raise PhraseError(
                f"'{phrase}' has no known {role or 'main word'}. It is read as: {describe_template(tree)}."
            )
        return forest, row

    def _find_top_substitutes(
        self, forest: Forest, row: int, k: int, among: Iterable[str] | None
    ) -> tuple[Ints, Floats]:
        """Return the ids and scores of the top `k` substitutes for `row`."""
        lexicon, pos, word = self.lexicon, forest.get_pos(row), int(forest.word_ids[row])
        if among is None:
            used_ids = forest.word_ids[forest.has_pos(pos)].tolist()
            is_name = pos == "noun" and lexicon.names[word]
            candidates = lexicon.get_candidates(pos, without=used_ids, with_names=is_name)
        else:
            texts = [text for text in among if " " not in text or pos == "verb"]  # "give up" is one word
            word_ids = {lexicon.find(pos, text, text.lower()) for text in texts}
            candidates = np.array(sorted(word_ids - {-1, word}), np.int64)
        scores = self.composition.score_substitutes(forest, row, candidates, k)
        top = find_top_scores(scores, k)
        return candidates[top], scores[top]

    def _insert_gap(self, phrase: PhraseLike, role: str) -> Node:
        """Return the tree of `phrase` with _GAP as the word in `role`."""
        pos, head_pos = _ROLE_POS[role]
        is_noun_query = role == "noun" and isinstance(phrase, str)
        if is_noun_query and self.lexicon.find_exact(str(phrase).strip().lower(), "adjective") >= 0:
            phrase = Phrase(adjective=str(phrase))  # "red" asks for the nouns that it modifies
        if isinstance(phrase, Phrase) and role == head_pos and getattr(phrase, role) is None:
            lemma = self.lexicon.words[pos][0]  # a placeholder: a Phrase needs a head to be parsed
            phrase = replace(phrase, verb=lemma) if role == "verb" else replace(phrase, noun=lemma)
        tree = parse_phrase(phrase, self.lexicon, head_pos, self._unknown_word_policy)
        if tree.kind != head_pos:
            raise PhraseError(
                f"Only a {head_pos} has a {role} to fill, but '{phrase}' is read as: {describe_template(tree)}."
            )
        if role == head_pos:
            return tree._replace(word=_GAP)
        return tree.drop_role(role).add_dependent(role, Node(pos, _GAP))

    def _insert_object_gap(self, phrase: PhraseLike, preposition: str) -> Node:
        """Return the tree of `phrase` with _GAP as the object of `preposition`."""
        if (word_id := self.lexicon.find("preposition", preposition, preposition)) < 0:
            raise SettingsError(
                f"role must be one of {', '.join(_ROLE_POS)} or a preposition, got {preposition!r}."
            )
        tree = parse_phrase(phrase, self.lexicon, None, self._unknown_word_policy)
        others = [edge for edge in tree.dependents if (edge[0], edge[1].word) != ("preposition", word_id)]
        gap_phrase = Node("preposition", word_id).add_dependent("object", Node("noun", _GAP))
        return tree._replace(dependents=(*others, ("preposition", gap_phrase)))

    @property
    def _unknown_word_policy(self) -> UnknownWordPolicy:
        return self.composition.unknown_word_policy.limit_to_back_off()

    def _to_lemmas(self, pos: str, words: Ints, scores: Floats) -> Ranked:
        lemmas = [self.lexicon.words[pos][word] for word in words]
        return list(zip(lemmas, scores.tolist(), strict=True))


def find_top_scores(scores: Floats, k: int) -> Ints:
    """Return the indexes of the `k` highest `scores` in descending order, excluding NaN."""
    top = find_top_k(scores, k)
    return top[~np.isnan(scores[top])]


def _select_main_rows(forest: Forest) -> Ints:
    """Return the rows that neighbors vary in a one-phrase forest: the target, or those nearest the head."""
    if forest.target_rows[0] >= 0:
        return forest.target_rows
    is_main = forest.has_pos("noun", "verb", "adjective") & (forest.word_ids >= 0)
    is_main &= forest.noun_types != NounType.PRONOUN
    breadth_first: Ints = np.concatenate(forest.levels)
    return np.compress(is_main[breadth_first], breadth_first)[:_MAX_VARIED_WORDS]
