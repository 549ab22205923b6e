"""Phrases with no articles and often no inflection, such as "chef cook pasta" and "red car"."""

from polyad.training.reader.synthetic.words import BaseGenerator, Word
from polyad.training.reader.treebank import Token

_TEMPLATES = {
    "subject verb object": 30,
    "with adjectives": 16,
    "subject verb": 14,
    "verb object": 9,
    "adjective noun": 7,
    "noun noun": 8,
    "subject relative": 7,
    "object relative": 7,
    "with preposition": 6,
    "double object": 1.5,
    "longer noun": 2,
    "coordination": 1,
    "one word": 2,
}


class LemmaPhraseGenerator(BaseGenerator):
    # Both are chosen for each phrase.
    _attested_rate = 1.0  # the probability of a word that the corpus attests with its head
    _is_inflected = False

    def generate_phrase(self) -> list[Token]:
        template = self.choose_weighted(_TEMPLATES)
        # Two words have no syntax to go by, so only attested pairs are used.
        self._attested_rate = 1 if template in ("subject verb", "verb object", "noun noun") else 0.85
        self._is_inflected = self.draw_bool(0.4)
        return self._build_root(template).to_tokens()

    def _build_root(self, template: str) -> Word:
        match template:
            case "subject verb":
                pool = self.choose("intransitive intransitive_evenly transitive")
                return self._build_clause(self.words.draw(pool), has_object=False)
            case "verb object":
                return _remove_subject(self._build_clause(self.words.draw("transitive"), adjective_rate=0.15))
            case "adjective noun":
                return self._build_noun(self.words.draw("modified"), "root", adjective_rate=1)
            case "noun noun" | "longer noun":
                return self._build_compound(has_adjective=template == "longer noun")
            case "subject relative" | "object relative":
                return self._build_relative(has_subject_gap=template == "subject relative")
            case "with preposition":
                return self._build_prepositional()
            case "double object":
                return self._build_ditransitive()
            case "coordination":
                verb, conjunct = (self._build_clause(self.words.draw("transitive")) for _ in range(2))
                conjunct.label = "conj"
                verb.right += [Word("and", "CC", "cc"), conjunct]
                return verb
            case "one word":
                pool = self.choose_weighted({"noun": 6, "verb": 2, "adjective": 2})
                return Word(self.words.draw(pool), {"noun": "NN", "verb": "VB"}.get(pool, "JJ"), "root")
        lemma = self.words.draw("transitive" if self.draw_bool(0.9) else "verb")
        adjective_rate = self.choose_weighted({1: 1, 0.5: 1}) if template == "with adjectives" else 0
        return self._build_clause(lemma, adjective_rate)

    def _build_compound(self, has_adjective: bool) -> Word:
        """Build a phrase such as "tax charge", "new tax charge" or "new high charge"."""
        head = self._build_noun(self.words.draw("compounded"), "root")
        head.left.append(self.build_noun_modifier(head.lemma))
        if has_adjective:
            if not self.draw_bool(0.6):
                head.left = [self._build_adjective(head.lemma)]
            head.left.insert(0, self._build_adjective(head.lemma))
        return head

    def _build_relative(self, has_subject_gap: bool) -> Word:
        """Build a phrase such as "farmer who use tool" or "tool that farmer use"."""
        verb = self._build_clause(self.words.draw("transitive"), adjective_rate=0.04)
        if has_subject_gap and self.draw_bool(0.08):
            verb = self._build_clause(self.words.draw("intransitive"), has_object=False)
        head = verb.left.pop() if has_subject_gap else verb.right.pop()
        pronoun = "who" if head.lemma in self.words.animate_nouns and self.draw_bool(0.3) else "that"
        if self.draw_bool(0.08):
            pronoun = "which"
        verb.left.insert(0, Word(pronoun, "WP" if pronoun == "who" else "WDT", head.label))
        head.label, verb.label = "root", "relcl"
        head.right = [verb]
        return head

    def _build_prepositional(self) -> Word:
        has_object = self.draw_bool(0.6)
        lemma = self.words.draw("transitive" if has_object else "intransitive")
        verb = self._build_clause(lemma, adjective_rate=0.08, has_object=has_object)
        preposition, noun = self.words.draw_collocate("verb phrase", lemma).split()
        if preposition == "of" or self.draw_bool(0.3):
            preposition = self.choose("with with in on at")
        complement = self._build_noun(noun, "pobj", adjective_rate=0.08)
        verb.right.append(Word(preposition, "IN", "prep", right=[complement]))
        return _remove_subject(verb) if has_object and self.draw_bool(0.2) else verb

    def _build_ditransitive(self) -> Word:
        verb = self._build_clause(self.choose_listed("to_dative"))
        recipient = self._build_noun(self.words.draw("animate"), "dative")
        if self.draw_bool(0.5):
            verb.right.insert(0, recipient)
        else:
            recipient.label = "pobj"
            verb.right.append(Word("to", "IN", "dative", right=[recipient]))
        return verb

    def _build_clause(self, lemma: str, adjective_rate: float = 0, has_object: bool = True) -> Word:
        """Build a clause of the verb `lemma`. Each noun has an adjective with probability `adjective_rate`."""
        is_intransitive = not has_object and self.words.has_collocate("lone subject", lemma)
        relation, rate = "lone subject" if is_intransitive else "subject", self._attested_rate
        is_animate = self.draw_bool(0.15)
        noun = self.words.draw("animate") if is_animate else self.words.draw_collocate(relation, lemma, rate)
        subject = self._build_noun(noun, "nsubj", adjective_rate)
        present = "VBP" if subject.tag == "NNS" else "VBZ"
        tag = "VBD" if self.draw_bool(0.25) else present
        verb = self.inflect(lemma, tag if self._is_inflected else "VBP", "root")
        verb.left.append(subject)
        if has_object:
            noun = self.words.draw_collocate("object", lemma, self._attested_rate)
            verb.right.append(self._build_noun(noun, "dobj", adjective_rate))
        return verb

    def _build_noun(self, lemma: str, label: str, adjective_rate: float = 0) -> Word:
        is_plural = self._is_inflected and self.draw_bool(0.1 + 0.6 * self.words.plural_rates.get(lemma, 0))
        noun = self.inflect(lemma, "NNS" if is_plural else "NN", label)
        if self.draw_bool(adjective_rate):
            has_modifiers = label != "root" and self.words.has_collocate("modifier", lemma)
            is_compound = has_modifiers and self.draw_bool(0.08)
            modifier = self.build_noun_modifier(lemma)
            noun.left.append(modifier if is_compound else self._build_adjective(lemma))
        return noun

    def _build_adjective(self, noun: str) -> Word:
        return Word(self.words.draw_collocate("adjective", noun, self._attested_rate), "JJ", "amod")


def _remove_subject(verb: Word) -> Word:
    verb.left = []
    if verb.tag == "VBP":
        verb.tag = "VB"
    return verb
