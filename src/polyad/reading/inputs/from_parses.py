"""Convert dependency parses from any parser to forests and Sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from polyad.arrays import Ints, factorize
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.lexicon import normalize_form
from polyad.grammar.sentence import ForestSentence, Sentence, Token
from polyad.grammar.structure import fill_template
from polyad.reading.inputs.surface_forms import is_number_part, normalize_number
from polyad.reading.roles.parse_columns import Parse, has_agent_labels
from polyad.reading.roles.role_assignment import WordTypes, assign_roles
from polyad.reading.roles.scheme import PUNCTUATION_LEMMA, Scheme, Tagging
from polyad.reading.roles.tree_builder import build_trees
from polyad.reading.roles.vocabulary import Pos, Role, WordClass
from polyad.utils.lazy import lazy

_DETERMINER_ROLES = (Role.DETERMINER, Role.POSSESSOR, Role.NUMBER)


@dataclass(frozen=True, eq=False)
class ParsedTexts:
    """A Parse, with the form and the lower-case lemma of each of its distinct words."""

    parse: Parse
    forms: Sequence[str]
    lemmas: Sequence[str]
    target_tokens: Ints | None = None  # (texts,) the index of each text's target token, or -1

    @classmethod
    def from_labels(
        cls,
        starts: Ints,
        heads: Ints,
        labels: tuple[Sequence[str], Ints],
        words: tuple[Sequence[tuple[str, str, Tagging]], Ints],
        scheme: Scheme,
    ) -> "ParsedTexts":
        """Resolve the labels of a dependency parse to roles.

        Args:
            starts, heads: as in Parse.
            labels, words: the distinct values, and each token's index into them. A word is (form, lemma, tags).
        """
        (label_names, label_ids), (word_types, word_ids) = labels, words
        forms = [form for form, _, _ in word_types]
        lemmas = [
            normalize_form(form if lemma in ("", "_", PUNCTUATION_LEMMA) else lemma)
            for form, lemma, _ in word_types
        ]
        taggings, tagging_ids = factorize([tagging for _, _, tagging in word_types])
        traits = scheme.classify(lemmas, taggings, tagging_ids, [form.lower() for form in forms])
        word_table = WordTypes(traits, taggings, tagging_ids)
        arcs = assign_roles(heads, label_ids, label_names, word_ids, word_table, scheme)
        is_agent_labeled = has_agent_labels([scheme.get_default_role(name) or 0 for name in label_names])
        return cls(Parse(starts, arcs.heads, arcs.roles, word_ids, traits, is_agent_labeled), forms, lemmas)

    @lazy
    def forest(self) -> Forest:
        """The trees, with surface forms but no word ids. Positions index the tokens of all texts."""
        forest = build_trees(self.parse)
        if self.target_tokens is not None:
            token_rows = np.full(len(self.parse.word_ids) + 1, -1)  # the last is for the token -1
            token_rows[forest.positions] = np.arange(len(forest.positions))
            forest = replace(forest, target_rows=token_rows[self.target_tokens])

        # A token whose lemma differs from its word's gets an additional surface form.
        new_lemmas = dict(self._iter_phrasal_verbs())
        new_lemmas.update([*self._iter_participles(forest), *self._iter_numbers(forest)])
        tokens = np.array(list(new_lemmas), np.int64)
        words = self.parse.word_ids[tokens].tolist()
        new_words, new_ids = factorize(list(zip(words, new_lemmas.values(), strict=True)))
        surface_form_ids = self.parse.word_ids.astype(np.int64)
        surface_form_ids[tokens] = len(self.forms) + new_ids
        return replace(
            forest,
            surface_form_ids=surface_form_ids[forest.positions],
            forms=[*self.forms, *(self.forms[word] for word, _ in new_words)],
            lemmas=[*self.lemmas, *(lemma for _, lemma in new_words)],
        )

    def to_sentences(self) -> list[Sentence]:
        return [ForestSentence(self, text) for text in range(len(self.forest))]

    def build_sentence(self, text: int) -> Sentence:
        """Build the tokens and the tree of the text at index `text`."""
        start, stop = self.parse.starts[text : text + 2].tolist()
        forest = self.forest.slice_phrases(slice(text, text + 1))
        positions = (forest.positions - start).tolist()
        words = self.parse.word_ids[start:stop].tolist()
        tokens = [Token(self.forms[word], self.lemmas[word]) for word in words]
        for row, position in enumerate(positions):
            tokens[position] = Token.from_row(forest, row)
        tree, (target_row,) = forest.build_tree(0, with_numbers=True), forest.target_rows
        roles = self.parse.roles[start:stop].tolist()
        return Sentence(
            tuple(tokens),
            tree=None if tree is None else fill_template(tree, positions),
            target=None if target_row < 0 else positions[target_row],
            determiners=frozenset(index for index, role in enumerate(roles) if role in _DETERMINER_ROLES),
            particles=frozenset(index for index, role in enumerate(roles) if role == Role.PARTICLE),
        )

    def _iter_phrasal_verbs(self) -> Iterator[tuple[int, str]]:
        """Yield (token, lemma) for each verb with a particle: "give up", or German "aufgeben"."""
        verbs, particles = self.parse.find_particles()
        is_prefix = self.parse.traits.classes[self.parse.word_ids[particles]] & WordClass.PREFIX_PARTICLE
        columns = verbs.tolist(), self._get_lemmas(verbs), self._get_lemmas(particles), is_prefix.tolist()
        for token, verb, particle, is_prefixed in zip(*columns, strict=True):
            yield token, particle + verb if is_prefixed else f"{verb} {particle}"

    def _iter_participles(self, forest: Forest) -> Iterator[tuple[int, str]]:
        """Yield (token, lemma) for each verb used as another POS: "broken window", "including the roof"."""
        words = self.parse.word_ids[forest.positions]
        is_participle = (self.parse.traits.pos_ids[words] == Pos.VERB) & ~forest.has_pos("verb")
        tokens = forest.positions[is_participle].tolist()
        for token, word in zip(tokens, words[is_participle].tolist(), strict=True):
            yield token, normalize_form(self.forms[word])

    def _iter_numbers(self, forest: Forest) -> Iterator[tuple[int, str]]:
        """Yield (token, digits) for each number. A multi-token number, such as "two hundred", is at its last token."""
        is_number = forest.noun_types == NounType.NUMBER
        tokens = forest.positions[is_number].tolist()
        text_starts = self.parse.starts[forest.phrase_ids[is_number]].tolist()
        ends, words = set(tokens), self.parse.word_ids
        to_digits, is_part = cache(normalize_number), cache(is_number_part)
        for token, text_start in zip(tokens, text_starts, strict=True):
            numeral = last_word = self.lemmas[words[token]]
            for previous in range(token - 1, text_start - 1, -1):
                if previous in ends or not is_part(self.lemmas[words[previous]]):
                    break
                numeral = f"{self.lemmas[words[previous]]} {numeral}"
            digits = to_digits(numeral)
            yield token, to_digits(last_word) if " " in digits else digits

    def _get_lemmas(self, tokens: Ints) -> list[str]:
        return [self.lemmas[word] for word in self.parse.word_ids[tokens].tolist()]
