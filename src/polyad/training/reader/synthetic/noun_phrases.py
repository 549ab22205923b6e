"""Noun phrases (NP) without clauses, prepositional phrases (PP) and time phrases."""

from polyad.training.reader.synthetic.words import BaseGenerator, Word

_NOMINATIVES = "he she they I we you it he she"
_ACCUSATIVES = "him her them me us you it him her"
# For invented names, so that training includes out-of-vocabulary names.
_SYLLABLES = "ka ri mo zan tel vi sho bha nu ly qui or den fa gwe is pol ur xa che".split()


class NounPhraseGenerator(BaseGenerator):
    def build_np(
        self, noun: str, label: str, *, is_common: bool = False, has_determiner: bool = False
    ) -> Word:
        """Build a noun phrase headed by `noun` or, unless `is_common`, sometimes by a name or a pronoun.

        A plural or a mass noun may lack a determiner, unless `has_determiner`.
        """
        is_animate = noun in self.words.animate_nouns
        if not is_common and self.draw_bool(0.2 if is_animate else 0.04):
            return self.build_name(label)
        if not is_common and self.draw_bool(0.14 if is_animate else 0.06):
            if self.draw_bool(0.1):
                return Word(self.choose("someone everyone nobody something nothing everybody"), "NN", label)
            return Word(self.choose(_NOMINATIVES if "subj" in label else _ACCUSATIVES), "PRP", label)
        is_plural = self.draw_bool(0.1 + 0.5 * self.words.plural_rates.get(noun, 0))
        head = self.inflect(noun, "NNS" if is_plural else "NN", label)
        if self.words.has_collocate("modifier", noun) and self.draw_optional(0.1):
            head.left.append(self.build_noun_modifier(noun))
        while self.draw_optional(0.1 if head.left else 0.25):
            head.left.insert(0, self.build_adjective(noun))
        can_be_bare = is_plural or (not is_animate and self.words.is_mass(noun))
        if has_determiner or not (can_be_bare and self.draw_bool(0.4)):
            head.left.insert(0, self._build_determiner(head))
        return head

    def build_adjective(self, noun: str) -> Word:
        if self.draw_bool(0.1):
            form = self.words.draw_collocate("participle", noun).lower()
            return Word(form, "VBG" if form.endswith("ing") else "VBN", "amod")
        return self.add_degree(Word(self.words.draw_collocate("adjective", noun), "JJ", "amod"), 0.05)

    def add_degree(self, adjective: Word, probability: float) -> Word:
        """Add a degree adverb such as "very" to `adjective`, with `probability`."""
        if self.draw_bool(probability):
            adjective.left.append(Word(self.choose_listed("degrees"), "RB", "advmod"))
        return adjective

    def build_name(self, label: str) -> Word:
        def draw_name() -> str:
            if self.draw_bool(0.2):
                return "".join(self.random.choices(_SYLLABLES, k=self.random.randint(2, 3))).capitalize()
            return self.words.draw("name")

        head = Word(draw_name(), "NNP", label)
        if self.draw_bool(0.15):
            prefix = self.choose_listed("titles") if self.draw_bool(0.5) else draw_name()
            head.left.append(Word(prefix, "NNP", "compound"))
        return head

    def build_bare_noun(self, verb: str) -> Word:
        """Build an object of `verb` with no determiner, as in "gave the cow milk"."""
        noun = self.words.draw_collocate("object", verb) if self.draw_bool(0.5) else self.words.draw("bare")
        return self.inflect(noun, "NN" if self.words.is_mass(noun) else "NNS", "dobj")

    def _build_determiner(self, head: Word) -> Word:
        is_plural = head.tag == "NNS"
        if self.is_plain and self.draw_bool(0.4):
            return Word("the", "DT", "det")
        match self.choose_weighted(
            {"the": 62, "indefinite": 20, "other": 6, "possessive": 8, "possessor": 4}
        ):
            case "indefinite" if is_plural and self.draw_bool(0.5):
                return Word(self.choose_listed("numbers"), "CD", "nummod")
            case "indefinite" if is_plural:
                return Word(self.choose_listed("quantities"), "JJ", "amod")
            case "indefinite":
                return Word("an" if head.to_tokens()[0].form[0] in "aeiou" else "a", "DT", "det")
            case "other":
                determiners = "plural_determiners" if is_plural else "singular_determiners"
                return Word(self.choose_listed(determiners), "DT", "det")
            case "possessive":
                return Word(self.choose_listed("possessives"), "PRP$", "poss")
            case "possessor":
                noun = self.words.draw("animate")
                possessor = self.inflect(noun, "NNS" if self.draw_bool(0.15) else "NN", "poss")
                possessor.left.append(Word("the", "DT", "det"))
                if self.draw_bool(0.35):
                    possessor = self.build_name("poss")
                possessor.right.append(Word("'" if possessor.tag == "NNS" else "'s", "POS", "case"))
                return possessor
        return Word("the", "DT", "det")

    def build_pp(self, relation: str, head: str) -> Word:
        """Build a prepositional phrase for `head`. `relation` is "verb phrase" or "noun phrase"."""
        preposition, noun = self.words.draw_collocate(relation, head, attested_rate=0.9).split()
        if relation == "verb phrase" and (self.draw_bool(0.35) or preposition in ("of", "by", "than")):
            preposition = self.choose_listed("prepositions")
        return Word(preposition, "IN", "prep", right=[self.build_np(noun, "pobj")])

    def build_time_phrase(self) -> Word:
        """Build a phrase such as "yesterday", "last week", "two days ago", "in 1945" or "at noon"."""
        match self.choose_weighted({"listed": 4, "period": 5, "ago": 1, "year": 1, "hour": 0.5}):
            case "listed":  # each word is form/tag/label, and the last is the head
                *modifier_entries, head = (entry.split("/") for entry in self.choose_listed("times").split())
                modifiers = [Word(form, tag, label) for form, tag, label in modifier_entries]
                return Word(head[0], head[1], "npadvmod", modifiers)
            case "period":
                word = self.choose("last last last next this this every that each")
                period = self.choose_listed("periods")
                modifier = Word(word, "JJ", "amod") if word in ("last", "next") else Word(word, "DT", "det")
                return Word(period, "NN" if period.islower() else "NNP", "npadvmod", [modifier])
            case "ago":
                span = Word(self.choose_listed("units") + "s", "NNS", "npadvmod")
                span.left.append(Word(self.choose_listed("numbers"), "CD", "nummod"))
                return Word(self.choose("ago ago later earlier"), "RB", "advmod", [span])
            case "year":
                year = Word(str(self.random.randint(1500, 2030)), "CD", "pobj")
                return Word("in", "IN", "prep", right=[year])
        hour = Word(self.choose("noon midnight dawn night dusk"), "NN", "pobj")
        return Word("at", "IN", "prep", right=[hour])
