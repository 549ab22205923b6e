"""Edits of a phrase's text: marking a target, swapping subject and object, and replacing or adding a word.

The remaining text is preserved. In English, inflections, pronouns, articles and capitalization are updated to agree.
"""

import re
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from polyad.grammar.forest import NounType
from polyad.grammar.lexicon import PRONOUNS, Lexicon, normalize_form
from polyad.grammar.morphology import (
    INVARIANT_PAST_VERBS,
    Inflection,
    choose_indefinite_article,
    detect_inflection,
    inflect,
)
from polyad.grammar.sentence import Sentence
from polyad.grammar.structure import Node
from polyad.reading.inputs.surface_forms import ARTICLES, MODALS
from polyad.reading.inputs.targets import extract_target
from polyad.reading.parser.labels import TAGS
from polyad.reading.reader import read
from polyad.workflows.views.spans import find_spans

_TO_OBJECT_CASE = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them"}
_TO_SUBJECT_CASE = {form: "I" if pronoun == "i" else pronoun for pronoun, form in _TO_OBJECT_CASE.items()}
_PLURAL_PRONOUNS = {"we", "us", "they", "them", "you", "these", "those"}
_OBJECT_PRONOUNS = {*_TO_SUBJECT_CASE, "it"}  # these precede a particle: "gave it up"
_PARADIGMS = [("am", "is", "are"), ("was", "was", "were"), ("have", "has", "have"), ("do", "does", "do")]
_PARTICIPLE_AUXILIARIES = set("am is are was were be been being have has had having get gets got".split())
_AUXILIARIES = {*_PARTICIPLE_AUXILIARIES, *MODALS, "to", "do", "does", "did", "ca", "wo", "sha"}
# (clitic, lemma) -> full form
_CLITIC_AUXILIARIES = {
    ("'m", "be"): "am",
    ("'re", "be"): "are",
    ("'s", "be"): "is",
    ("'s", "have"): "has",
    ("'s", "do"): "does",
    ("'ve", "have"): "have",
    ("'d", "have"): "had",
    ("'d", "would"): "would",
    ("'ll", "will"): "will",
}
_WH_WORDS = {"who", "whom", "whose", "what", "which", "whoever", "whatever", "how"}
# Reflexives, reciprocals and negative polarity items are licensed only in their own position.
_POSITION_BOUND_WORD = re.compile(r"\w+sel(f|ves)|each other|one another|own|any(one|body|thing)?|much")
_TAG_QUESTION = re.compile(r", *[\w'’]+ (I|you|he|she|it|we|they)( not)? *\?", re.IGNORECASE)

Edits = dict[int, str]  # token position -> replacement text


class _Agreement(IntEnum):
    """A subject's person and number, as an index into each of _PARADIGMS."""

    FIRST_PERSON = 0
    SINGULAR = 1
    PLURAL = 2


class PhraseEditor:
    """Produces edited copies of `text`, whose parse is `sentence`. `self.text` has no target marker."""

    def __init__(self, text: str, sentence: Sentence, lexicon: Lexicon) -> None:
        self.text, _ = extract_target(text)
        self.sentence = sentence
        self.lexicon = lexicon
        self.spans = find_spans(self.text, [token.form for token in sentence.tokens])

    def mark_target(self, position: int) -> str:
        return self._apply_edits({position: f"*{self._get_text(position)}*"})

    def swap_roles(self) -> str | None:
        """Swap the subject and the object. Return None if either is missing, or the result is ungrammatical."""
        verb = self.sentence.tree
        if verb is None or not (subject := verb.get("subject")) or not (object_ := verb.get("object")):
            return None
        left, right = sorted((subject, object_), key=lambda node: node.word)
        left_range, right_range = self._find_token_range(left), self._find_token_range(right)
        if left_range.stop > right_range.start or verb.word in left_range or verb.word in right_range:
            return None
        if not self._can_swap(verb, left_range, right_range):
            return None
        is_verb_between = right.word > verb.word  # False for "the man that the dog bit"
        right_text = self._format_noun_phrase(left, left_range, _TO_OBJECT_CASE if is_verb_between else {})
        edits = dict.fromkeys([*left_range, *right_range], "")
        edits[left_range.start] = self._format_noun_phrase(right, right_range, _TO_SUBJECT_CASE)
        edits[right_range.start] = right_text
        particle = self._find_particle(verb)
        if particle is not None and particle < right_range.start and right_text in _OBJECT_PRONOUNS:
            edits |= {particle: right_text, right_range.start: self._get_text(particle)}
        new_subject, old_subject = (right, left) if is_verb_between else (left, right)
        return self._render(edits | self._inflect_verb(verb, old_subject, self._get_agreement(new_subject)))

    def replace_word(self, node: Node, lemma: str) -> str:
        """Replace the word of `node` with the matching form of `lemma`. A target word stays marked."""
        head, _, particle = lemma.partition(" ") if node.kind == "verb" else (lemma, "", "")
        old_particle = self._find_particle(node)
        edits = {} if old_particle is None else {old_particle: ""}
        if not self.lexicon.is_english:
            word = head.capitalize() if self._get_text(node.word).istitle() else head
        elif node.kind == "noun":
            word, edits = self._inflect_noun(node, lemma)
        elif lemma == self.sentence.tokens[node.word].lemma:
            word = self._get_truecased(node.word)
        else:
            word = self._inflect(head, node.kind, self._get_inflection(node))
        if node.word == self.sentence.target:
            word = re.sub(r"\S+$", r"*\g<0>*", word)
        if particle and self._get_normalized(node.word + 1) in _OBJECT_PRONOUNS:
            edits[node.word + 1] = f"{self._get_text(node.word + 1)} {particle}"
        elif particle:
            word = f"{word} {particle}"
        return self._render(edits | {node.word: word})

    def fill_role(self, role: str, lemma: str) -> str:
        """Insert `lemma` in an empty `role` of the head: "subject", "object" or "adjective"."""
        head = self.sentence.tree
        assert head is not None
        if role == "adjective":
            start = min(node.word for node_role, node in head.walk() if node_role in ("head", "modifier"))
            return self._render({start: f"{lemma} {self._get_truecased(start)}"})
        has_articles = self.lexicon.is_english and (self.sentence.determiners or self.text[:1].isupper())
        noun = f"the {lemma}" if has_articles else lemma
        if role == "object":
            verb_end = self._find_particle(head) or head.word
            return self._render({verb_end: f"{self._get_text(verb_end)} {noun}"})
        if self._get_inflection(head) is Inflection.PARTICIPLE and head.get("object"):  # passive
            return self._render({head.word: f"{self._get_text(head.word)} by {noun}"})
        edits = self._inflect_verb(head, None, _Agreement.SINGULAR)
        return self._render(edits | {0: f"{noun} {edits.get(0, self._get_truecased(0))}"})

    def _can_swap(self, verb: Node, left_range: range, right_range: range) -> bool:
        """Return False for a copula, and if a moved word or another verb depends on the original roles."""
        if not self.lexicon.is_english:
            return True
        words = list(map(self._get_normalized, [*left_range, *right_range]))
        # The preceding word is included because the tree omits the first part of "how many books" and "all of us".
        starts = (left_range.start, right_range.start)
        initial_words = {self._get_normalized(start - offset) for start in starts for offset in (0, 1)}
        recipient = verb.get("recipient")
        is_double_object = recipient is not None and verb.word < recipient.word < right_range.start
        bigrams = map(" ".join, pairwise(words))
        shares_subject = any(
            role == "conjunct" and node.get("subject") in (None, verb.get("subject"))
            for role, node in verb.dependents
        )
        return not (
            self.sentence.tokens[verb.word].lemma == "be"
            or shares_subject
            or initial_words & {*_WH_WORDS, "of"}
            or (is_double_object and words[0] in PRONOUNS and len(left_range) == 1)
            or "," in words
            or any(map(_POSITION_BOUND_WORD.fullmatch, [*words, *bigrams]))
            or "ain't" in normalize_form(self.text)
            or _TAG_QUESTION.search(self.text)
        )

    def _inflect(self, lemma: str, pos: str, inflection: Inflection) -> str:
        return inflect(lemma, inflection, self.lexicon.get_attested_forms(lemma, pos))

    def _inflect_noun(self, node: Node, lemma: str) -> tuple[str, Edits]:
        """Return the English text for `lemma` at `node`, and the edit that makes its verb agree."""
        verb = self._find_agreeing_verb(node)
        if lemma in PRONOUNS:
            word = "I" if lemma == "i" else lemma
            word = (_TO_SUBJECT_CASE if verb else _TO_OBJECT_CASE).get(lemma, word)
            agreement = _Agreement.PLURAL if lemma in _PLURAL_PRONOUNS else _Agreement.SINGULAR
            if word == "I":
                agreement = _Agreement.FIRST_PERSON
        elif self.lexicon.names[self.lexicon.find_exact(lemma, "noun")]:
            word, agreement = lemma.capitalize(), _Agreement.SINGULAR
        else:
            word = self._inflect(lemma, "noun", self._get_inflection(node))
            is_plural = detect_inflection(word, lemma, "noun") is Inflection.PLURAL
            agreement = _Agreement.PLURAL if is_plural else _Agreement.SINGULAR
            was_common = self.sentence.tokens[node.word].noun_type == NounType.COMMON
            if not (was_common or node.dependents or self._get_normalized(node.word - 1) in ARTICLES):
                word = f"the {word}"
        if verb is None or node.get("conjunct"):
            return word, {}
        return word, self._inflect_verb(verb, node, agreement)

    def _find_agreeing_verb(self, noun: Node) -> Node | None:
        assert self.sentence.tree is not None
        verbs = (node for _, node in self.sentence.tree.walk() if node.kind == "verb")
        return next((verb for verb in verbs if self._find_surface_subject(verb) == noun), None)

    def _find_surface_subject(self, verb: Node) -> Node | None:
        """Return the noun that `verb` agrees with. In a passive, that noun has the role "object"."""
        nouns = (verb.get(role) for role in ("subject", "object"))
        return next((noun for noun in nouns if noun and noun.word < verb.word), None)

    def _get_text(self, position: int) -> str:
        start, end = self.spans[position]
        return self.text[start:end]

    def _get_normalized(self, position: int) -> str:
        """Return the token in lower case with a clitic auxiliary expanded, or "" if `position` is out of range."""
        if not 0 <= position < len(self.spans):
            return ""
        form = normalize_form(self._get_text(position))
        return _CLITIC_AUXILIARIES.get((form, self.sentence.tokens[position].lemma), form)

    def _is_clitic(self, position: int) -> bool:
        return self._get_text(position).startswith(("'", "’")) and self._get_normalized(position).isalpha()

    @cached_property
    def _first_word_position(self) -> int:
        return next((i for i, token in enumerate(self.sentence.tokens) if token.form[:1].isalnum()), 0)

    @cached_property
    def _starts_with_name(self) -> bool:
        """Whether the first word is a proper noun. The tokens of a lemma phrase do not record that."""
        token = self.sentence.tokens[self._first_word_position]
        if token.noun_type != NounType.COMMON:
            return token.noun_type == NounType.NAME
        start, _ = self.spans[self._first_word_position]
        parses = read([self.text[start:]])
        return TAGS[parses.tag[0]] in ("NNP", "NNPS")

    def _get_truecased(self, position: int) -> str:
        """Return the token without any capitalization that is due only to sentence-initial position."""
        text = self._get_text(position)
        if position != self._first_word_position or not self.lexicon.is_english or not text[:1].isupper():
            return text
        is_always_capitalized = (
            text == "I" or (not text[1:].islower() and len(text) > 1) or self._starts_with_name
        )
        return text if is_always_capitalized else text.lower()

    def _find_particle(self, node: Node) -> int | None:
        """Return the position of a verb's particle, such as "up" in "gave it up"."""
        if node.kind != "verb":
            return None
        _, *particles = self.sentence.tokens[node.word].lemma.split()
        positions = sorted(position for position in self.sentence.particles if position > node.word)
        return next((position for position in positions if self._get_normalized(position) in particles), None)

    def _find_auxiliaries(self, verb: Node) -> list[int]:
        """Return the positions of the auxiliaries that directly precede `verb`, skipping adverbs and negation."""
        modifiers = {node.word for role, node in verb.dependents if role in ("adverb", "negation")}
        positions: list[int] = []
        for position in reversed(range(verb.word)):
            if self._get_normalized(position) in _AUXILIARIES:
                positions.insert(0, position)
            elif position not in modifiers and self._get_normalized(position) not in ("not", "n't"):
                break
        return positions

    def _get_inflection(self, node: Node) -> Inflection:
        word = self._get_normalized(node.word)
        token = self.sentence.tokens[node.word]
        if token.noun_type != NounType.COMMON:
            is_plural_name = token.noun_type == NounType.NAME and word == f"{token.lemma}s"
            return Inflection.PLURAL if is_plural_name or word in _PLURAL_PRONOUNS else Inflection.BASE
        lemma = token.lemma.split()[0].lower()
        if node.kind != "verb":
            return detect_inflection(word, lemma, node.kind)
        if auxiliaries := self._find_auxiliaries(node):
            auxiliary = self._get_normalized(auxiliaries[-1])
            return detect_inflection(word, lemma, "verb", auxiliary in _PARTICIPLE_AUXILIARIES)
        subject = node.get("subject")
        if word in INVARIANT_PAST_VERBS and subject and self._get_agreement(subject) == _Agreement.SINGULAR:
            return Inflection.PAST  # "she cut", because the present tense would be "cuts"
        return detect_inflection(word, lemma, "verb")

    def _get_agreement(self, noun: Node) -> _Agreement:
        if self._get_normalized(noun.word) in ("i", "me") and not noun.get("conjunct"):
            return _Agreement.FIRST_PERSON
        is_plural = noun.get("conjunct") or self._get_inflection(noun) is Inflection.PLURAL
        return _Agreement.PLURAL if is_plural else _Agreement.SINGULAR

    def _inflect_verb(self, verb: Node, old_subject: Node | None, agreement: _Agreement) -> Edits:
        """Return the edit that gives the finite verb the `agreement` of its new subject."""
        if not self.lexicon.is_english or (old_subject and self._get_agreement(old_subject) == agreement):
            return {}
        finite_position = self._find_finite_verb(verb, old_subject)
        is_question = old_subject is not None and finite_position < old_subject.word
        for paradigm in _PARADIGMS:
            if self._get_normalized(finite_position) in paradigm:
                form = paradigm[agreement]
                if form == "am" and self._get_normalized(finite_position + 1) == "n't":
                    if not is_question:
                        return {finite_position: form, finite_position + 1: " not"}
                    form = "are"  # "aren't I"
                return {finite_position: form}
        if finite_position != verb.word or self._get_inflection(verb) not in (
            Inflection.BASE,
            Inflection.THIRD_PERSON,
        ):
            return {}
        lemma = self.sentence.tokens[verb.word].lemma.split()[0]
        inflection = Inflection.THIRD_PERSON if agreement == _Agreement.SINGULAR else Inflection.BASE
        return {verb.word: self._inflect(lemma, "verb", inflection)}

    def _find_finite_verb(self, verb: Node, subject: Node | None) -> int:
        """Return the position of the auxiliary before an inverted `subject`, or else of the first one after it."""
        if subject is None:
            return min(self._find_auxiliaries(verb), default=verb.word)
        tokens = self._find_token_range(subject)
        preceding = tokens.start - (2 if self._get_normalized(tokens.start - 1) == "n't" else 1)
        positions = [preceding] if self.text.rstrip("\"'”’ ").endswith("?") or preceding == 0 else []
        positions += range(tokens.stop, verb.word)
        return next((i for i in positions if self._get_normalized(i) in _AUXILIARIES), verb.word)

    def _find_token_range(self, noun: Node) -> range:
        """Return the positions of the noun phrase headed by `noun`, including its determiners."""
        positions = [node.word for _, node in noun.walk()]
        start = min(positions)
        while start - 1 in self.sentence.determiners:
            start -= 1
        return range(start, max(positions) + 1)

    def _format_noun_phrase(self, noun: Node, positions: range, pronoun_forms: dict[str, str]) -> str:
        """Return the text of a moved noun phrase. `pronoun_forms` maps a pronoun to its case at the destination."""
        heads = {noun.word, *(node.word for role, node in noun.dependents if role == "conjunct")}
        chunks: list[str] = []
        for position in positions:
            text = self._get_truecased(position)
            if position in heads:
                text = pronoun_forms.get(self._get_normalized(position), text)
            gap = self.text[self.spans[position - 1][1] : self.spans[position][0]] if chunks else ""
            chunks.append(gap + text)
        return "".join(chunks)

    def _render(self, edits: Edits) -> str:
        """Apply `edits`, update "a" or "an" before each new word, and restore an initial capital."""
        # A clitic auxiliary is written in full if it or its host changes.
        edits = edits | {
            position: " " + edits.get(position, self._get_normalized(position))
            for position in range(1, len(self.spans))
            if (position in edits or position - 1 in edits) and edits.get(position) != ""
            if self._is_clitic(position)
        }
        article_edits = {
            position - 1: choose_indefinite_article(replacement.lstrip("*"))
            for position, replacement in edits.items()
            if self.lexicon.is_english and replacement and self._get_normalized(position - 1) in ("a", "an")
        }
        text = self._apply_edits(article_edits | edits)
        is_capitalized = self.text.lstrip("\"'“‘(")[:1].isupper()
        return re.sub(r"\w", lambda match: match[0].upper(), text, count=1) if is_capitalized else text

    def _apply_edits(self, edits: Edits) -> str:
        text = self.text
        for position in sorted(edits, reverse=True):  # right to left, so that the remaining spans stay valid
            start, end = self.spans[position]
            prefix = text[:start] if edits[position] else text[:start].rstrip()
            text = prefix + edits[position] + text[end:]
        return text
