"""Convert Phrases, whose roles are explicit, to a forest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from polyad.errors import PhraseError, PolyadError
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.lexicon import Lexicon, normalize_user_input
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.phrase import CLAUSE_ROLES, Phrase
from polyad.grammar.sentence import Token
from polyad.grammar.structure import Node, fill_template, split_template
from polyad.reading.inputs.from_text import parse_strings
from polyad.reading.inputs.surface_forms import infer_noun_type, normalize_number, strip_punctuation
from polyad.reading.inputs.targets import extract_target

MAX_DEPTH = 20


def convert_phrases(phrases: Sequence[object], lexicon: Lexicon) -> ParsedBatch:
    """Convert `phrases`. A role may hold a noun phrase, such as "the old man", and one word may be the target."""
    builder = _PhraseTreeBuilder(lexicon)
    row_groups: dict[Node, list[int]] = {}
    entry_groups: dict[Node, list[list[int]]] = {}
    errors: dict[int, PolyadError] = {}
    for row, phrase in enumerate(phrases):
        try:
            template, entries = split_template(builder.build_tree(phrase, depth=0))
        except PolyadError as error:
            errors[row] = error
        else:
            row_groups.setdefault(template, []).append(row)
            entry_groups.setdefault(template, []).append(entries)
    chunks = [
        (np.array(rows), Forest.from_template(template, np.array(entry_groups[template])))
        for template, rows in row_groups.items()
    ]
    forest = Forest.merge(len(phrases), chunks)  # its word_ids are still entries
    # Reversed, so that a phrase's first target is assigned last.
    targets = np.flatnonzero(np.isin(forest.word_ids, builder.target_entries))[::-1]
    forest.target_rows[forest.phrase_ids[targets]] = targets
    forest = replace(
        forest,
        surface_form_ids=forest.word_ids,
        word_ids=np.array(builder.word_ids, np.int64)[forest.word_ids],
        noun_types=np.array([token.noun_type for token in builder.tokens], np.int64)[forest.word_ids],
        lemmas=[token.lemma for token in builder.tokens],
        forms=[token.form for token in builder.tokens],
    )
    return ParsedBatch(forest, errors)


class _PhraseTreeBuilder:
    """Builds trees whose words are *entries*: indexes into `tokens` and `word_ids`, one per distinct word."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.target_entries: list[int] = []
        self.tokens: list[Token] = []
        self.word_ids: list[int] = []
        self.get_word_node = cache(self._build_word_node)

    def build_tree(self, phrase: object, depth: int) -> Node:
        if isinstance(phrase, str):
            return self.get_word_node(phrase, "noun")
        if not isinstance(phrase, Phrase):
            raise PhraseError(
                "A phrase is a string, a Phrase or a result of polyad.sentences(), "
                f"not the {type(phrase).__name__} {phrase!r}."
            )
        if depth > MAX_DEPTH:
            raise PhraseError(f"A Phrase may nest {MAX_DEPTH} deep at most.")
        roles = phrase.roles()
        if "noun" in roles and "modifier" not in roles and self._is_noun_only(phrase.adjective):
            roles["modifier"] = roles.pop("adjective")  # "parish council"
        head = next((role for role in ("verb", "noun") if role in roles), None)
        if head is None and list(roles) != ["adjective"]:
            missing = "verb" if roles.keys() & CLAUSE_ROLES else "noun"
            raise PhraseError(f"{phrase!r} needs a {missing}.")
        nodes = {
            role: self.get_word_node(value, role)
            if role in ("verb", "adjective")
            else self.build_tree(value, depth + 1)
            for role, value in roles.items()
        }
        node = nodes.pop(head or "adjective")
        if depth and node.kind != "noun":
            raise PhraseError(f"{phrase!r} stands where a noun phrase must.")
        dependents = [*nodes.items(), *node.dependents]  # in surface order: the outer adjective comes first
        for preposition, noun in phrase.prepositions.items():
            parent = self.get_word_node(preposition, "preposition")
            child = self.build_tree(noun, depth + 1)
            dependents.append(("preposition", parent.add_dependent("object", child)))
        return Node(node.kind, node.word, tuple(dependents))

    def _is_noun_only(self, word: str | None) -> bool:
        if word is None or "modifier" not in self.lexicon.tags:
            return False
        is_adjective = self.lexicon.find("adjective", word, word.lower()) >= 0
        return not is_adjective and self.lexicon.find("noun", word, word.lower()) >= 0

    def _build_word_node(self, text: str, pos: str) -> Node:
        unmarked_text, span = extract_target(text)
        form = normalize_user_input(unmarked_text)
        if (word_id := self.lexicon.find_exact(form, pos)) < 0:
            form = strip_punctuation(form) or form
            word_id = self.lexicon.find_exact(form, pos)
        if not form:
            raise PhraseError(f"The {pos} is empty.")
        if word_id < 0 and pos == "noun" and " " in form:
            return self._parse_noun_phrase(text)
        lemma = self.lexicon.get_lemma(pos, word_id) if word_id >= 0 else normalize_number(form)
        noun_type = NounType.COMMON
        if pos == "noun":
            can_be_name = word_id < 0 or bool(self.lexicon.names[word_id])
            noun_type = infer_noun_type(lemma, is_name=can_be_name and unmarked_text.istitle())
        return Node(pos, self._add_entry(Token(form, lemma, noun_type), word_id, span is not None))

    def _parse_noun_phrase(self, text: str) -> Node:
        batch = parse_strings([text], self.lexicon, "noun")
        batch.raise_first()
        forest, entries = batch.forest, []
        for row in range(len(forest.heads)):
            token = Token.from_row(forest, row)
            entries.append(self._add_entry(token, int(forest.word_ids[row]), row == forest.target_rows[0]))
        tree = forest.build_tree(0, with_numbers=True)
        if tree is None or tree.kind != "noun":
            raise PhraseError(f"Cannot read {text!r} as a noun phrase. Name its parts with Phrase(...).")
        return fill_template(tree, entries)

    def _add_entry(self, token: Token, word_id: int, is_target: bool) -> int:
        if is_target:
            self.target_entries.append(len(self.tokens))
        self.tokens.append(token)
        self.word_ids.append(word_id)
        return len(self.tokens) - 1
